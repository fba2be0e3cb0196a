//! Makes one folder a copy of another, touching only what differs. Links are copied, never followed.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

/// Tools write these inside `node_modules` as they run, so a copy makes its own.
const TOOL_CACHES: [&str; 4] = [".cache", ".tmp", ".vite", ".vite-temp"];

/// Makes `to` a copy of `from`, in which the folders in `shared` are links into `from`.
pub(super) fn mirror(from: &Path, to: &Path, shared: &HashSet<PathBuf>) -> io::Result<()> {
    let source = from.symlink_metadata()?;
    if source.is_symlink() {
        link(&from.read_link()?, to)
    } else if source.is_file() {
        copy(from, to, &source)
    } else if !source.is_dir() {
        remove(to)
    } else if !shared.contains(from) {
        each_entry(from, to, |from, to| mirror(from, to, shared))?;
        // PostgreSQL, for one, refuses a data folder that others may read.
        fs::set_permissions(to, Permissions::from_mode(source.permissions().mode() | 0o700))
    } else if from.ends_with("node_modules") {
        packages(from, to)
    } else {
        link(from, to)
    }
}

/// Copies what is in `from` into `to`, beside what is there.
pub(super) fn overlay(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let to = to.join(entry.file_name());
        if entry.file_type()?.is_dir() && is_folder(&to) {
            overlay(&entry.path(), &to)?;
        } else {
            mirror(&entry.path(), &to, &HashSet::new())?;
        }
    }
    Ok(())
}

/// Removes all that is in a folder, but for the folders in `kept`.
pub(super) fn empty(folder: &Path, kept: &[PathBuf]) -> io::Result<()> {
    make_folder(folder)?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if !kept.iter().any(|kept| kept.starts_with(&path)) {
            remove(&path)?;
        } else if !kept.contains(&path) {
            empty(&path, kept)?;
        }
    }
    Ok(())
}

/// Removes whatever is at a path, even a folder that an app has made read-only.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => empty(path, &[]).and_then(|()| fs::remove_dir(path)),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// A `node_modules` of its own, with a link for each package. A workspace's relative link stays relative, so that it
/// leads to the copy's own source.
fn packages(from: &Path, to: &Path) -> io::Result<()> {
    each_entry(from, to, |from, to| {
        let name = from.file_name().unwrap_or_default().to_string_lossy();
        match from.read_link() {
            Ok(target) => link(&target, to),
            Err(_) if TOOL_CACHES.contains(&&*name) => remove(to),
            Err(_) if name.starts_with('@') && from.is_dir() => packages(from, to),
            Err(_) => link(from, to),
        }
    })
}

/// Makes `to` a folder with no names but those in `from`, and visits each.
fn each_entry(from: &Path, to: &Path, visit: impl Fn(&Path, &Path) -> io::Result<()>) -> io::Result<()> {
    make_folder(to)?;
    let wanted = names(from)?;
    names(to)?.difference(&wanted).try_for_each(|name| remove(&to.join(name)))?;
    wanted.iter().try_for_each(|name| visit(&from.join(name), &to.join(name)))
}

fn names(folder: &Path) -> io::Result<HashSet<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

/// A real folder that we can change.
fn make_folder(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() && metadata.permissions().mode() & 0o700 == 0o700 => Ok(()),
        Ok(metadata) if metadata.is_dir() => fs::set_permissions(path, Permissions::from_mode(0o700)),
        _ => remove(path).and_then(|()| fs::create_dir(path)),
    }
}

fn link(target: &Path, to: &Path) -> io::Result<()> {
    if to.read_link().is_ok_and(|present| present == target) {
        return Ok(());
    }
    remove(to)?;
    symlink(target, to)
}

/// A copy gets its source's time, so any later write shows.
fn copy(from: &Path, to: &Path, source: &Metadata) -> io::Result<()> {
    let identity = |file: &Metadata| (file.len(), file.modified().ok(), file.permissions());
    if to.symlink_metadata().is_ok_and(|present| identity(&present) == identity(source)) {
        return Ok(());
    }
    remove(to)?;
    fs::copy(from, to)?;
    File::open(to)?.set_modified(source.modified()?)
}

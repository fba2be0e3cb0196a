//! Turns a folder that holds one git tree into one that holds another. Links are written, never followed.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use git2::{FileMode, ObjectType, Tree, TreeEntry};

use super::error::{At, Error};
use super::store::Store;

/// Files that neither tree holds, such as installed packages, stay.
pub(super) fn update(store: &Store, path: &Path, old: Option<&Tree>, new: &Tree) -> Result<(), Error> {
    let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority()).at(path)?;
    folder(store, &dir, path, old, Some(new))
}

fn folder(store: &Store, dir: &Dir, path: &Path, old: Option<&Tree>, new: Option<&Tree>) -> Result<(), Error> {
    for gone in old.into_iter().flatten().filter(|entry| counterpart(new, entry).is_none()) {
        let name = OsStr::from_bytes(gone.name_bytes());
        let path = path.join(name);
        match store.subtree(Some(&gone))? {
            Some(tree) => {
                folder(store, &enter(dir, name).at(&path)?, &path, Some(&tree), None)?;
                // It stays if it still holds something that was never committed.
                let _ = dir.remove_dir(name);
            }
            None if gone.kind() == Some(ObjectType::Blob) => clear(dir, name).at(&path)?,
            None => {}
        }
    }
    for entry in new.into_iter().flatten() {
        let before = counterpart(old, &entry);
        if before.as_ref().is_some_and(|before| before.id() == entry.id() && before.filemode() == entry.filemode()) {
            continue;
        }
        let name = OsStr::from_bytes(entry.name_bytes());
        let path = path.join(name);
        if let Some(tree) = store.subtree(Some(&entry))? {
            let before = store.subtree(before.as_ref())?;
            folder(store, &enter(dir, name).at(&path)?, &path, before.as_ref(), Some(&tree))?;
        } else if entry.kind() == Some(ObjectType::Blob) {
            write(dir, name, entry.filemode(), store.repo.find_blob(entry.id())?.content()).at(&path)?;
        }
    }
    Ok(())
}

/// The entry of the same name in another tree.
pub(super) fn counterpart<'a>(tree: Option<&'a Tree>, entry: &TreeEntry) -> Option<TreeEntry<'a>> {
    tree?.get_name_bytes(entry.name_bytes())
}

/// Opens a real folder, in place of a link or file of that name.
fn enter(dir: &Dir, name: &OsStr) -> io::Result<Dir> {
    if !dir.symlink_metadata(name).is_ok_and(|metadata| metadata.is_dir()) {
        clear(dir, name)?;
        dir.create_dir(name)?;
    }
    dir.open_dir(name)
}

fn write(dir: &Dir, name: &OsStr, mode: i32, contents: &[u8]) -> io::Result<()> {
    clear(dir, name)?;
    if mode == i32::from(FileMode::Link) {
        return dir.symlink_contents(OsStr::from_bytes(contents), name);
    }
    let permissions = if mode == i32::from(FileMode::BlobExecutable) { 0o777 } else { 0o666 };
    dir.open_with(name, OpenOptions::new().write(true).create_new(true).mode(permissions))?.write_all(contents)
}

fn clear(dir: &Dir, name: &OsStr) -> io::Result<()> {
    match dir.symlink_metadata(name) {
        Ok(metadata) if metadata.is_dir() => dir.remove_dir_all(name),
        Ok(_) => dir.remove_file(name),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

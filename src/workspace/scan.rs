//! Turns a folder on disk into a git tree. Links are stored, never followed.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, OpenOptions, OpenOptionsExt, PermissionsExt};
use git2::{FileMode, ObjectType, Oid, Tree, TreeEntry};
use ignore::gitignore::Gitignore;

use super::error::{At, Error};
use super::omit::{self, LeftOut, MAX_FILE_BYTES, Reason};
use super::store::Store;
use super::{APP, REPORT, STATE};
use crate::config::ignore_rules;

const MAX_DEPTH: usize = 100;
const MAX_COPIED_FILES: u64 = 100_000;
const MAX_COPIED_BYTES: u64 = 2 << 30;

pub(super) struct Scan {
    pub tree: Oid,
    pub left_out: Vec<LeftOut>,
}

/// What the repository around a user's folder says about it.
#[derive(Default)]
pub(super) struct Surroundings {
    /// Rules from above the folder, outermost first.
    pub ignores: Vec<Gitignore>,
    /// Files and folders that are tracked, which no ignore rule hides. Absolute.
    pub tracked: HashSet<PathBuf>,
    /// Whether it is a run's `app/`, whose copy must hold what its next commit would.
    pub is_runs_app: bool,
}

/// A run's folder. What `HEAD` holds stays in, whatever the rules say, since somebody chose to commit it.
pub(super) fn run_folder(store: &Store, dir: &Path) -> Result<Scan, Error> {
    let head = store.head()?.map(|commit| commit.tree()).transpose()?;
    Scanner::new(store, dir, Subject::Run, Surroundings::default()).scan(head.as_ref())
}

/// A user's folder.
pub(super) fn user_folder(store: &Store, dir: &Path, around: Surroundings) -> Result<Scan, Error> {
    Scanner::new(store, dir, Subject::UserFolder, around).scan(None)
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Run,
    UserFolder,
}

enum Found {
    Object(Oid, i32),
    Omitted(Reason),
    Nothing,
}

struct Scanner<'a> {
    store: &'a Store,
    root: &'a Path,
    subject: Subject,
    around: Surroundings,
    left_out: Vec<LeftOut>,
    files: u64,
    bytes: u64,
}

/// One entry of a folder.
struct Entry<'a> {
    parent: &'a Dir,
    name: &'a OsStr,
    path: &'a Path,
    committed: Option<&'a TreeEntry<'a>>,
    /// Set within a folder that is left out but for its tracked files.
    inherited: Option<Reason>,
}

impl<'a> Scanner<'a> {
    fn new(store: &'a Store, root: &'a Path, subject: Subject, around: Surroundings) -> Self {
        Self { store, root, subject, around, left_out: Vec::new(), files: 0, bytes: 0 }
    }

    fn scan(mut self, committed: Option<&Tree>) -> Result<Scan, Error> {
        let dir = Dir::open_ambient_dir(self.root, cap_std::ambient_authority()).at(self.root)?;
        let tree = self.folder(&dir, self.root, committed, None)?;
        self.left_out.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Scan { tree, left_out: self.left_out })
    }

    fn folder(&mut self, dir: &Dir, path: &Path, head: Option<&Tree>, inherited: Option<Reason>) -> Result<Oid, Error> {
        let rules = read(dir, ".gitignore".as_ref()).unwrap_or_default();
        self.around.ignores.push(ignore_rules(path, &rules));
        let mut builder = self.store.repo.treebuilder(None)?;
        for entry in dir.entries().at(path)? {
            let name = entry.at(path)?.file_name();
            if path == self.root && (name == ".git" || name == STATE || self.subject == Subject::Run && name == REPORT)
            {
                continue;
            }
            let path = path.join(&name);
            let committed = head.and_then(|tree| tree.get_name_bytes(name.as_bytes()));
            let entry = Entry { parent: dir, name: &name, path: &path, committed: committed.as_ref(), inherited };
            match self.entry(&entry)? {
                Found::Object(id, mode) => {
                    if builder.insert(&name, id, mode).is_err() {
                        self.omit(&path, Reason::Unstorable);
                    }
                }
                Found::Omitted(reason) => {
                    self.omit(&path, reason);
                    // A file that has grown huge or unreadable keeps its last version, rather than count as deleted.
                    if let Some(committed) = &committed {
                        builder.insert(&name, committed.id(), committed.filemode())?;
                    }
                }
                Found::Nothing => {}
            }
        }
        self.around.ignores.pop();
        self.store.tree(&builder)
    }

    fn entry(&mut self, entry: &Entry) -> Result<Found, Error> {
        let metadata = match entry.parent.symlink_metadata(entry.name) {
            Ok(metadata) => metadata,
            Err(error) => return unreadable(error, entry.path),
        };
        let excluded = self.excluded(entry, metadata.is_dir());
        let tracked = excluded == Some(Reason::Ignored) && self.around.tracked.contains(entry.path);
        if let (Some(reason), None, false) = (excluded, entry.committed, tracked) {
            return Ok(Found::Omitted(reason));
        }
        if metadata.is_dir() { self.subfolder(entry, excluded) } else { self.file(entry, &metadata) }
    }

    fn excluded(&self, entry: &Entry, is_folder: bool) -> Option<Reason> {
        if self.subject == Subject::Run && entry.path == self.root.join(APP) {
            return None;
        }
        let marked = || {
            let holds = |marker| entry.parent.symlink_metadata(Path::new(entry.name).join(marker)).is_ok();
            omit::MARKERS.iter().find(|(marker, _)| is_folder && holds(marker)).map(|(_, reason)| *reason)
        };
        let ignored = || {
            let mut verdicts = self.around.ignores.iter().rev().map(|rules| rules.matched(entry.path, is_folder));
            let named = verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore());
            entry.inherited.or(named.then_some(Reason::Ignored))
        };
        let is_this_run = self.subject == Subject::UserFolder && self.store.repo.path().parent() == Some(entry.path);
        omit::by_name(&entry.name.to_string_lossy(), is_folder)
            .or(is_this_run.then_some(Reason::Repository))
            .or_else(marked)
            .or_else(ignored)
    }

    fn subfolder(&mut self, entry: &Entry, excluded: Option<Reason>) -> Result<Found, Error> {
        if entry.committed.is_some_and(|committed| committed.kind() == Some(ObjectType::Commit)) {
            return Ok(Found::Omitted(Reason::Repository));
        }
        if self.around.ignores.len() > MAX_DEPTH {
            return Ok(Found::Omitted(Reason::Unstorable));
        }
        let dir = match entry.parent.open_dir(entry.name).and_then(|dir| dir.entries().map(|_| dir)) {
            Ok(dir) => dir,
            Err(error) => return unreadable(error, entry.path),
        };
        let store = self.store;
        let id = self.folder(&dir, entry.path, store.subtree(entry.committed)?.as_ref(), excluded)?;
        Ok(if store.repo.find_tree(id)?.is_empty() { Found::Nothing } else { Found::Object(id, FileMode::Tree.into()) })
    }

    fn file(&mut self, entry: &Entry, metadata: &Metadata) -> Result<Found, Error> {
        let (contents, mode) = if metadata.is_symlink() {
            let target = entry.parent.read_link_contents(entry.name);
            (target.map(|target| target.into_os_string().into_encoded_bytes()), FileMode::Link)
        } else if !metadata.is_file() {
            return Ok(Found::Omitted(Reason::Unstorable));
        } else if metadata.len() > MAX_FILE_BYTES {
            return Ok(Found::Omitted(Reason::Huge));
        } else {
            let executable = metadata.permissions().mode() & 0o100 != 0;
            (read(entry.parent, entry.name), if executable { FileMode::BlobExecutable } else { FileMode::Blob })
        };
        let bytes = match contents {
            Ok(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => return Ok(Found::Omitted(Reason::Huge)),
            Ok(bytes) => bytes,
            Err(error) => return unreadable(error, entry.path),
        };
        match (self.subject, entry.committed) {
            (Subject::UserFolder, _) if !self.around.is_runs_app || self.around.tracked.contains(entry.path) => {
                self.count(bytes.len())?;
            }
            (Subject::Run, Some(committed)) => {
                if Oid::hash_object_ext(ObjectType::Blob, &bytes, self.store.repo.object_format())? == committed.id() {
                    return Ok(Found::Object(committed.id(), mode.into()));
                }
            }
            // What the generator typed in while testing must not become every check's seed data.
            _ => {
                if omit::is_database(&entry.name.to_string_lossy(), &bytes) {
                    return Ok(Found::Omitted(Reason::Database));
                }
            }
        }
        Ok(Found::Object(self.store.blob(&bytes)?, mode.into()))
    }

    fn count(&mut self, bytes: usize) -> Result<(), Error> {
        self.files += 1;
        self.bytes += bytes as u64;
        let limit = match (self.files > MAX_COPIED_FILES, self.bytes > MAX_COPIED_BYTES) {
            (true, _) => "100,000 files",
            (_, true) => "2 GiB",
            _ => return Ok(()),
        };
        Err(Error::TooLarge { path: self.root.into(), limit })
    }

    fn omit(&mut self, path: &Path, reason: Reason) {
        let app = if self.subject == Subject::Run { self.root.join(APP) } else { self.root.into() };
        if let Ok(path) = path.strip_prefix(app) {
            let is_output = reason == Reason::Ignored && omit::is_usual_output(path);
            let reason = if is_output { Reason::Generated } else { reason };
            self.left_out.push(LeftOut { path: path.to_string_lossy().into(), reason });
        }
    }
}

/// A running app may remove or lock its files at any moment. Any other failure is the disk's, and must be heard.
fn unreadable(error: io::Error, path: &Path) -> Result<Found, Error> {
    match error.kind() {
        io::ErrorKind::NotFound => Ok(Found::Nothing),
        io::ErrorKind::PermissionDenied => Ok(Found::Omitted(Reason::Unstorable)),
        _ => Err(error).at(path),
    }
}

/// Reads up to just past the limit, and does not wait on a pipe.
fn read(dir: &Dir, name: &OsStr) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = dir.open_with(name, OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK))?;
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

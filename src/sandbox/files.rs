//! Our own access to a folder that untrusted code can write to.
//!
//! A path is first resolved, to judge it and to explain a refusal. The access itself goes through `cap-std`, so a link
//! that is swapped in between still cannot lead outside.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, MetadataExt, OpenOptions, OpenOptionsExt};

use super::view::resolve;

/// The largest file that is read into memory.
pub const MAX_READ_BYTES: u64 = 64 << 20;

/// Whether a [`Files`] may change anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It only reads.
    ReadOnly,
    /// It also writes and removes.
    ReadWrite,
}

/// Why a path could not be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct FilesError {
    /// The path as it was given.
    pub path: PathBuf,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with a path.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// It leads outside the root, or to something hidden.
    #[error("it is outside the app's folder")]
    Outside,
    /// It does not exist.
    #[error("no such file")]
    NotFound,
    /// It may not be changed.
    #[error("it is read-only")]
    ReadOnly,
    /// A file was expected.
    #[error("it is a folder")]
    Folder,
    /// A pipe, a socket or a device.
    #[error("it is not a regular file")]
    Special,
    /// It is past [`MAX_READ_BYTES`].
    #[error("it is larger than the limit of 64 MiB")]
    TooLarge,
    /// Text was expected.
    #[error("it is not UTF-8 text")]
    NotText,
    /// Anything else that the system said.
    #[error("{0}")]
    Io(io::Error),
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            io::ErrorKind::IsADirectory => Self::Folder,
            _ => Self::Io(error),
        }
    }
}

impl FilesError {
    /// Whether the machine is at fault, as with a full disk, rather than whoever chose the path.
    pub fn is_ours(&self) -> bool {
        let ours = [libc::ENOSPC, libc::EDQUOT, libc::EIO, libc::EROFS, libc::EMFILE, libc::ENFILE, libc::ENOMEM];
        matches!(&self.problem, Problem::Io(error) if error.raw_os_error().is_some_and(|code| ours.contains(&code)))
    }
}

/// The files below one folder. Paths are relative to it, or absolute and inside it. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Files {
    root: PathBuf,
    access: Access,
    read_only: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
}

impl Files {
    /// Opens a folder that exists.
    pub fn open(root: impl AsRef<Path>, access: Access) -> Result<Self, FilesError> {
        about(root.as_ref(), |root| {
            let files = Self { root: root.canonicalize()?, access, read_only: Vec::new(), hidden: Vec::new() };
            files.dir()?;
            Ok(files)
        })
    }

    /// Takes in those of a policy's real paths that lie inside the root.
    pub(super) fn restricted(mut self, read_only: &[PathBuf], hidden: &[PathBuf]) -> Self {
        let inside = |path: &PathBuf| Some(path.strip_prefix(&self.root).ok()?.to_owned());
        self.read_only = read_only.iter().filter_map(inside).collect();
        self.hidden = hidden.iter().filter(|path| **path != self.root).filter_map(inside).collect();
        self
    }

    /// The folder's real path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where a path leads, relative to the root. It need not exist.
    pub fn relative(&self, path: impl AsRef<Path>) -> Result<PathBuf, FilesError> {
        about(path.as_ref(), |path| self.locate(path))
    }

    /// The real, absolute path of something that exists, for programs that must open it themselves.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<PathBuf, FilesError> {
        about(path.as_ref(), |path| {
            let inside = self.locate(path)?;
            let metadata = self.dir()?.metadata(or_dot(&inside))?;
            if metadata.is_file() || metadata.is_dir() { Ok(self.root.join(inside)) } else { Err(Problem::Special) }
        })
    }

    /// Whether a path leads to something inside the root.
    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.locate(path.as_ref()).is_ok_and(|inside| self.dir().is_ok_and(|dir| dir.exists(or_dot(&inside))))
    }

    /// Opens a regular file, of any size, for reading.
    pub fn open_file(&self, path: impl AsRef<Path>) -> Result<std::fs::File, FilesError> {
        about(path.as_ref(), |path| self.open_regular(path))
    }

    /// A file's bytes.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<u8>, FilesError> {
        about(path.as_ref(), |path| {
            let file = self.open_regular(path)?;
            let length = file.metadata()?.len();
            if length > MAX_READ_BYTES {
                return Err(Problem::TooLarge);
            }
            let mut bytes = Vec::with_capacity(length as usize);
            file.take(MAX_READ_BYTES + 1).read_to_end(&mut bytes)?;
            if bytes.len() as u64 > MAX_READ_BYTES { Err(Problem::TooLarge) } else { Ok(bytes) }
        })
    }

    /// A file's text exactly as it is, line ends and byte-order mark included, so that it can be written back.
    pub fn read_text(&self, path: impl AsRef<Path>) -> Result<String, FilesError> {
        let bytes = self.read(&path)?;
        about(path.as_ref(), |_| String::from_utf8(bytes).map_err(|_| Problem::NotText))
    }

    /// Replaces a file in one step, keeping mode and owner, or creates it and its folders. Writes through a link.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<(), FilesError> {
        about(path.as_ref(), |path| {
            let inside = self.locate(path)?;
            self.may_change(&inside)?;
            let (Some(parent), Some(name)) = (inside.parent(), inside.file_name()) else { return Err(Problem::Folder) };
            self.dir()?.create_dir_all(parent)?;
            let folder = self.dir()?.open_dir(or_dot(parent))?;
            let old = match folder.symlink_metadata(name) {
                Ok(old) if old.is_dir() => return Err(Problem::Folder),
                Ok(old) if old.is_file() => Some(old),
                _ => None,
            };
            let draft = format!(".harness-{:016x}.tmp", fastrand::u64(..));
            let mut file = folder.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
            if let Some(old) = &old {
                // Only root can give a file back to another owner, and for anyone else it is no reason to fail.
                let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
            }
            let written = old
                .map_or(Ok(()), |old| file.set_permissions(old.permissions()))
                .and_then(|()| file.write_all(contents.as_ref()))
                .and_then(|()| folder.rename(&draft, &folder, name));
            if written.is_err() {
                // The first error is the one to report.
                let _ = folder.remove_file(&draft);
            }
            Ok(written?)
        })
    }

    /// Removes a file, a link (not its target), or a folder with all that is in it.
    pub fn remove(&self, path: impl AsRef<Path>) -> Result<(), FilesError> {
        about(path.as_ref(), |path| {
            let inside = match (path.parent(), path.file_name()) {
                (Some(parent), Some(name)) if path != self.root => self.locate(parent)?.join(name),
                _ => self.locate(path)?,
            };
            self.may_change(&inside)?;
            let holds_protected = self.read_only.iter().chain(&self.hidden).any(|kept| is_within(kept, &inside));
            if holds_protected || inside.as_os_str().is_empty() {
                return Err(Problem::ReadOnly);
            }
            let is_folder = self.dir()?.symlink_metadata(&inside)?.is_dir();
            Ok(if is_folder { self.dir()?.remove_dir_all(&inside) } else { self.dir()?.remove_file(&inside) }?)
        })
    }

    /// Opened for each use, since a checkout may replace the folder.
    pub(super) fn dir(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())
    }

    fn locate(&self, path: &Path) -> Result<PathBuf, Problem> {
        let real = resolve(&self.root.join(path), |_, _| {}).ok_or(io::Error::from_raw_os_error(libc::ELOOP))?;
        match real.strip_prefix(&self.root) {
            Ok(inside) if !self.is_hidden(inside) => Ok(inside.to_owned()),
            _ => Err(Problem::Outside),
        }
    }

    pub(super) fn is_hidden(&self, inside: &Path) -> bool {
        self.hidden.iter().any(|hidden| is_within(inside, hidden))
    }

    fn may_change(&self, inside: &Path) -> Result<(), Problem> {
        let is_protected = self.read_only.iter().any(|kept| is_within(inside, kept));
        if self.access == Access::ReadOnly || is_protected { Err(Problem::ReadOnly) } else { Ok(()) }
    }

    fn open_regular(&self, path: &Path) -> Result<std::fs::File, Problem> {
        // Opening a named pipe would otherwise wait for a writer.
        let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        let file =
            self.dir()?.open_with(or_dot(&self.locate(path)?), OpenOptions::new().read(true).custom_flags(flags))?;
        match file.metadata()? {
            metadata if metadata.is_file() => Ok(file.into_std()),
            metadata if metadata.is_dir() => Err(Problem::Folder),
            _ => Err(Problem::Special),
        }
    }
}

pub(super) fn about<T>(path: &Path, work: impl FnOnce(&Path) -> Result<T, Problem>) -> Result<T, FilesError> {
    work(path).map_err(|problem| FilesError { path: path.to_owned(), problem })
}

pub(super) fn or_dot(inside: &Path) -> &Path {
    if inside.as_os_str().is_empty() { Path::new(".") } else { inside }
}

/// Ignores case, as macOS's file systems do.
fn is_within(path: &Path, folder: &Path) -> bool {
    let mut names = path.iter();
    folder.iter().all(|expected| names.next().is_some_and(|name| name.eq_ignore_ascii_case(expected)))
}

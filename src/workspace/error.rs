//! What can go wrong with a run's repository. None of it is the app's fault or a model's.

use std::io;
use std::path::{Path, PathBuf};

use crate::domain::id::Commit;

/// Why the repository could not be made, read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The folder holds something that is not ours to replace.
    #[error("{} already holds files; choose a new or empty folder", .0.display())]
    Occupied(PathBuf),
    /// There is no usable repository at the path.
    #[error("{} is not a git repository that can be opened: {cause}", path.display())]
    NoRepository {
        /// Where one was expected.
        path: PathBuf,
        /// What git said.
        cause: String,
    },
    /// The user's folder has no committed files to start from.
    #[error("nothing in {} is committed at HEAD; commit the app first", .0.display())]
    NothingCommitted(PathBuf),
    /// The user's folder is past the limits of a copy.
    #[error("{} holds more than {limit} that git would not ignore; name the app's own folder", path.display())]
    TooLarge {
        /// The folder.
        path: PathBuf,
        /// The limit that it passed.
        limit: &'static str,
    },
    /// A commit that the run knows is no longer there.
    #[error("commit {0} is not in the repository; if its history was rewritten, bring it back with `git reflog`")]
    NoCommit(Commit),
    /// The path leads out of the run's folder.
    #[error("{} is not a path inside the run's folder", .0.display())]
    Outside(PathBuf),
    /// The disk refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Git refused.
    #[error("git: {}", .0.message())]
    Git(git2::Error),
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::Git(error)
    }
}

/// Names the path in an I/O error.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { path: path.into(), cause })
    }
}

//! What a caller allows commands to touch.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::Error;

/// The folders of a sandbox. Besides these, commands can read only the system's software and the user's toolchains.
/// Where paths nest, the innermost decides.
#[derive(Debug, Clone)]
pub struct Policy {
    /// The app's folder: writable, and where commands start.
    pub root: PathBuf,
    /// Holds the private home and temporary folder. Keep it short: the path of a Unix socket ends at about 100 bytes.
    pub scratch: PathBuf,
    /// Package caches, which are kept between runs. Never the user's own.
    pub cache: PathBuf,
    /// More writable folders, such as an app's data.
    pub writable: Vec<PathBuf>,
    /// Paths to read but not change. They may lie inside the root, as a target's own `.git` does.
    pub read_only: Vec<PathBuf>,
    /// Paths that stay out of reach wherever they lie, such as the run's folder.
    pub hidden: Vec<PathBuf>,
}

impl Policy {
    /// A policy with no extra paths.
    pub fn new(root: impl Into<PathBuf>, scratch: impl Into<PathBuf>, cache: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            scratch: scratch.into(),
            cache: cache.into(),
            writable: Vec::new(),
            read_only: Vec::new(),
            hidden: Vec::new(),
        }
    }

    pub(super) fn home(&self) -> PathBuf {
        self.scratch.join("home")
    }

    pub(super) fn tmp(&self) -> PathBuf {
        self.scratch.join("tmp")
    }

    /// Creates the writable folders, and gives the same policy with real paths.
    pub(super) fn realize(&self) -> Result<Self, Error> {
        let root = create(&self.root, 0o777)?;
        // A stranger's `.git` may be a link to anywhere, and protecting it must not expose that place.
        let stays_put = |named: &PathBuf| {
            let real = named.canonicalize().ok()?;
            let named_inside = named.starts_with(&self.root) || named.starts_with(&root);
            (!named_inside || real.starts_with(&root)).then_some(real)
        };
        let real = Self {
            scratch: create(&self.scratch, 0o700)?,
            cache: create(&self.cache, 0o700)?,
            writable: self.writable.iter().map(|folder| create(folder, 0o700)).collect::<Result<_, _>>()?,
            read_only: self.read_only.iter().filter_map(stays_put).collect(),
            hidden: self.hidden.iter().filter_map(stays_put).collect(),
            root,
        };
        create(&real.home(), 0o700)?;
        create(&real.tmp(), 0o700)?;
        Ok(real)
    }
}

fn create(folder: &Path, mode: u32) -> Result<PathBuf, Error> {
    DirBuilder::new()
        .recursive(true)
        .mode(mode)
        .create(folder)
        .and_then(|()| folder.canonicalize())
        .map_err(|cause| Error::setup(format!("create {}", folder.display()), cause))
}

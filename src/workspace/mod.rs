//! A run's folder as a git repository.
//!
//! Commits are built straight from the files on disk, so the user's git settings, hooks, filters and identity play no
//! part, and neither does the index, which is only kept in step for the user's own `git status`.

mod checkout;
mod deliver;
mod diff;
mod error;
mod import;
mod omit;
mod scan;
mod store;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use git2::Oid;

pub use diff::{Change, ChangeKind};
pub use error::Error;
pub use import::Source;
pub use omit::{LeftOut, Reason};

use crate::domain::id::Commit;
use error::At;
use store::Store;

/// The product's folder within a run.
const APP: &str = "app";
/// The harness's own state within a run.
const STATE: &str = ".harness";
const REPORT: &str = "report.html";

/// A run's folder. Where it takes a commit, a tag's name will do.
#[derive(Debug, Clone)]
pub struct Workspace {
    dir: PathBuf,
}

/// The commit that holds the folder as it is now.
#[derive(Debug, Clone)]
pub struct Committed {
    /// Its id.
    pub id: Commit,
    /// False when nothing had changed, so that this is the commit from before.
    pub new: bool,
    /// What is on disk in `app/` but not in the commit.
    pub left_out: Vec<LeftOut>,
}

impl Workspace {
    /// Makes a repository with an empty `app/` and a first commit. `dir` must be absent, or hold at most `.harness/`.
    pub fn create(dir: &Path) -> Result<Self, Error> {
        fs::create_dir_all(dir).at(dir)?;
        let occupied = fs::read_dir(dir).at(dir)?.any(|entry| entry.map_or(true, |entry| entry.file_name() != STATE));
        if occupied {
            return Err(Error::Occupied(dir.into()));
        }
        let workspace = Self { dir: dir.canonicalize().at(dir)? };
        // Of two harnesses that chose the same name, only one gets past this.
        fs::create_dir(workspace.app_dir()).map_err(|_| Error::Occupied(dir.into()))?;
        Store::init(&workspace.dir)?;
        workspace.write(".gitignore", include_str!("gitignore"))?;
        // The number makes the first commit's id this run's alone, which is how it knows its own branch.
        workspace.commit(&format!("Start the run\n\n{:016x}", fastrand::u64(..)))?;
        Ok(workspace)
    }

    /// Opens the repository at `dir` itself, never one around it.
    pub fn open(dir: &Path) -> Result<Self, Error> {
        let workspace = Self { dir: dir.canonicalize().at(dir)? };
        workspace.store()?;
        Ok(workspace)
    }

    /// The run's folder, as an absolute path.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The product's folder.
    pub fn app_dir(&self) -> PathBuf {
        self.dir.join(APP)
    }

    /// Writes one of the harness's own files, atomically. `path` is relative to the run's folder.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        let path = path.as_ref();
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Error::Outside(path.into()));
        }
        let path = self.dir.join(path);
        let parent = path.parent().unwrap_or(&self.dir);
        fs::create_dir_all(parent).at(parent)?;
        // Staged where a kill cannot leave it for the next commit to pick up.
        let staging = self.dir.join(".git");
        let mut file = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(if staging.is_dir() { &staging } else { parent })
            .at(&path)?;
        file.write_all(contents.as_ref()).at(&path)?;
        file.persist(&path).map_err(|failure| failure.error).at(&path)?;
        Ok(())
    }

    /// Commits everything that belongs in a commit, on top of whatever `HEAD` is. Makes no empty commit.
    pub fn commit(&self, message: &str) -> Result<Committed, Error> {
        let store = self.store()?;
        let scan = scan::run_folder(&store, &self.dir)?;
        let (id, new) = store.commit(scan.tree, message)?;
        Ok(Committed { id: Commit(id.to_string()), new, left_out: scan.left_out })
    }

    /// The latest commit.
    pub fn head(&self) -> Result<Commit, Error> {
        Ok(Commit(self.store()?.find(&"HEAD".into())?.id().to_string()))
    }

    /// The id of `app/` at a commit. Two commits with the same id hold the same product.
    pub fn app_tree(&self, commit: &Commit) -> Result<String, Error> {
        Ok(self.store()?.app_at(commit)?.id().to_string())
    }

    /// Writes `app/` at a commit into `dest`, which must be absent or empty. Links are written, never followed.
    pub fn export(&self, commit: &Commit, dest: &Path) -> Result<(), Error> {
        let store = self.store()?;
        let tree = store.app_at(commit)?;
        fs::create_dir_all(dest).at(dest)?;
        if fs::read_dir(dest).at(dest)?.next().is_some() {
            return Err(Error::Occupied(dest.into()));
        }
        checkout::update(&store, dest, None, &tree)
    }

    /// Points a tag at a commit, moving the tag if it exists.
    pub fn tag(&self, name: &str, commit: &Commit) -> Result<(), Error> {
        let store = self.store()?;
        let id = store.find(commit)?.id();
        store.set_reference(&format!("refs/tags/{name}"), id, "tag")
    }

    /// Puts `app/` back as it was at an earlier commit, as a new commit. Work not yet committed is committed first.
    pub fn restore(&self, commit: &Commit, message: &str) -> Result<Committed, Error> {
        let store = self.store()?;
        let app = store.app_at(commit)?.id();
        self.replace_app(&store, app, message, Vec::new())
    }

    /// Makes `app/` the given tree, on disk and in a commit.
    fn replace_app(&self, store: &Store, app: Oid, message: &str, left_out: Vec<LeftOut>) -> Result<Committed, Error> {
        let before = self.commit("Keep uncommitted work")?.id;
        let app = store.repo.find_tree(app)?;
        fs::create_dir_all(self.app_dir()).at(&self.app_dir())?;
        checkout::update(store, &self.app_dir(), Some(&store.app_at(&before)?), &app)?;
        let root = store.with_subtree(Some(&store.find(&before)?.tree()?), Path::new(APP), app.id())?;
        let (id, new) = store.commit(root, message)?;
        Ok(Committed { id: Commit(id.to_string()), new, left_out })
    }

    fn store(&self) -> Result<Store, Error> {
        Store::open(&self.dir)
    }
}

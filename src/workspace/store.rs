//! Writes git objects and references in a way that survives what a killed harness left behind.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use git2::{
    Commit, Config, ErrorCode, FileMode, ObjectType, Oid, Repository, RepositoryInitOptions, RepositoryOpenFlags,
    Signature, Tree, TreeBuilder, TreeEntry,
};

use super::APP;
use super::error::{At, Error};
use crate::domain::id;

const AUTHOR: &str = "harness";
const AUTHOR_EMAIL: &str = "harness@localhost";
/// Git holds a reference's lock for microseconds, so one that lasts this long has lost its owner.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// A repository, seen without its working tree and without anybody's settings.
pub(super) struct Store {
    pub repo: Repository,
}

/// An amended or rebased commit keeps its author and message, but not its committer.
pub(super) fn is_ours(commit: &Commit) -> bool {
    commit.committer().email_bytes() == AUTHOR_EMAIL.as_bytes()
}

impl Store {
    pub fn init(dir: &Path) -> Result<(), Error> {
        let mut options = RepositoryInitOptions::new();
        options.no_reinit(true).external_template(false).initial_head("main")?;
        Repository::init_opts(dir, &options)?;
        Ok(())
    }

    pub fn open(dir: &Path) -> Result<Self, Error> {
        let flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::BARE;
        let repo = Repository::open_ext(dir.join(".git"), flags, None::<&OsStr>)
            .map_err(|error| Error::NoRepository { path: dir.into(), cause: error.message().into() })?;
        let settings = format!("[user]\nname={AUTHOR}\nemail={AUTHOR_EMAIL}\n[core]\nlogAllRefUpdates=true\n");
        repo.set_config(&Config::create_from_str(&settings)?)?;
        Ok(Self { repo })
    }

    pub fn find(&self, name: &id::Commit) -> Result<Commit<'_>, Error> {
        let commit = self.repo.revparse_single(&name.0).and_then(|object| object.peel_to_commit());
        commit.map_err(|_| Error::NoCommit(name.clone()))
    }

    /// The commit at `HEAD`, unless there is none yet.
    pub fn head(&self) -> Result<Option<Commit<'_>>, Error> {
        match self.repo.head() {
            Ok(head) => Ok(Some(head.peel_to_commit()?)),
            Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// `app/` at a commit. Git has no empty folders, so a missing one is the empty tree.
    pub fn app_at(&self, commit: &id::Commit) -> Result<Tree<'_>, Error> {
        match self.subtree(self.find(commit)?.tree()?.get_name(APP).as_ref())? {
            Some(tree) => Ok(tree),
            None => Ok(self.repo.find_tree(self.tree(&self.repo.treebuilder(None)?)?)?),
        }
    }

    /// The tree that an entry names, if it names one.
    pub fn subtree(&self, entry: Option<&TreeEntry>) -> Result<Option<Tree<'_>>, Error> {
        let entry = entry.filter(|entry| entry.kind() == Some(ObjectType::Tree));
        Ok(entry.map(|entry| self.repo.find_tree(entry.id())).transpose()?)
    }

    /// `root` with `subtree` at `path`, and with no folder left empty.
    pub fn with_subtree(&self, root: Option<&Tree>, path: &Path, subtree: Oid) -> Result<Oid, Error> {
        let mut parts = path.iter();
        let Some(name) = parts.next() else { return Ok(subtree) };
        let mut builder = self.repo.treebuilder(root)?;
        let before = self.subtree(builder.get(name)?.as_ref())?;
        let after = self.with_subtree(before.as_ref(), parts.as_path(), subtree)?;
        if !self.repo.find_tree(after)?.is_empty() {
            builder.insert(name, after, FileMode::Tree.into())?;
        } else if before.is_some() {
            builder.remove(name)?;
        }
        self.tree(&builder)
    }

    pub fn blob(&self, bytes: &[u8]) -> Result<Oid, Error> {
        self.intact(|| self.repo.blob(bytes))
    }

    pub fn tree(&self, builder: &TreeBuilder) -> Result<Oid, Error> {
        self.intact(|| builder.write())
    }

    /// A commit that no reference leads to yet.
    pub fn detached_commit(&self, tree: Oid, parent: Option<&Commit>, message: &str) -> Result<Oid, Error> {
        let author = Signature::now(AUTHOR, AUTHOR_EMAIL)?;
        let message = format!("{}\n", message.replace('\0', "").trim());
        let tree = self.repo.find_tree(tree)?;
        self.intact(|| self.repo.commit(None, &author, &author, &message, &tree, parent.as_slice()))
    }

    /// Moves `HEAD` to a commit of `tree`, and says whether that took a new one.
    pub fn commit(&self, tree: Oid, message: &str) -> Result<(Oid, bool), Error> {
        let parent = self.head()?;
        let unchanged = parent.as_ref().filter(|parent| parent.tree_id() == tree).map(Commit::id);
        let id = match unchanged {
            Some(id) => id,
            None => {
                let id = self.detached_commit(tree, parent.as_ref(), message)?;
                let head = self.repo.find_reference("HEAD")?;
                self.set_reference(head.symbolic_target()?.unwrap_or("HEAD"), id, "commit")?;
                id
            }
        };
        self.replace_index(tree)?;
        Ok((id, unchanged.is_none()))
    }

    pub fn set_reference(&self, name: &str, id: Oid, why: &str) -> Result<(), Error> {
        let started = Instant::now();
        loop {
            match self.repo.reference(name, id, true, why) {
                Err(error) if error.code() == ErrorCode::Locked => {}
                result => return Ok(result.map(drop)?),
            }
            if started.elapsed() > LOCK_PATIENCE {
                let lock = self.repo.commondir().join(format!("{name}.lock"));
                fs::remove_file(&lock).at(&lock)?;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Swaps the index in whole. `index.lock` is never taken, so it is never left behind nor waited for.
    fn replace_index(&self, tree: Oid) -> Result<(), Error> {
        let git_dir = self.repo.path();
        let scratch = tempfile::tempdir_in(git_dir).at(git_dir)?;
        let fresh = scratch.path().join("index");
        let mut index = git2::Index::open_ext(&fresh, self.repo.object_format())?;
        index.read_tree(&self.repo.find_tree(tree)?)?;
        index.write()?;
        fs::rename(&fresh, git_dir.join("index")).at(git_dir)
    }

    /// Git skips writing an object whose file exists, even when a crash left that file cut short.
    fn intact(&self, write: impl Fn() -> Result<Oid, git2::Error>) -> Result<Oid, Error> {
        let id = write()?;
        if self.repo.odb()?.read(id).is_ok() {
            return Ok(id);
        }
        let name = id.to_string();
        let file = self.repo.commondir().join("objects").join(&name[..2]).join(&name[2..]);
        fs::remove_file(&file).at(&file)?;
        Ok(write()?)
    }
}

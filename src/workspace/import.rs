//! Fills `app/` from a user's folder or repository, which is only ever read.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid, Repository, StatusOptions, Tree, TreeEntry};

use super::error::{At, Error};
use super::omit::{self, LeftOut, MAX_FILE_BYTES, Reason};
use super::scan::{self, Surroundings};
use super::store::Store;
use super::{APP, Committed, Workspace};
use crate::config::ignore_rules;
use crate::domain::id::Commit;

/// A user's repository, or a folder in one, as it was when it was looked at.
#[derive(Debug, Clone)]
pub struct Source {
    /// Its real, absolute path.
    pub path: PathBuf,
    /// The commit that is checked out there.
    pub head: Commit,
    /// Files in the folder that differ from `HEAD`, and so will not be in `app/`.
    pub uncommitted: Vec<String>,
}

impl Source {
    /// Looks at `path`, which is a repository's working tree or a folder in it. Needs no workspace, so that a wrong
    /// path is refused before a run is made.
    pub fn inspect(path: &Path) -> Result<Self, Error> {
        let (repo, top, folder) = discover(path)?;
        let nothing = |_| Error::NothingCommitted(path.into());
        let head = repo.head().and_then(|head| head.peel_to_commit()).map_err(nothing)?;
        if tree_at(&repo, head.tree()?, &folder).map_err(nothing)?.is_empty() {
            return Err(Error::NothingCommitted(path.into()));
        }
        let mut options = StatusOptions::new();
        options.include_untracked(true).exclude_submodules(true).update_index(false);
        let statuses = repo.statuses(Some(&mut options))?;
        let uncommitted = statuses.iter().filter_map(|status| {
            let path = Path::new(OsStr::from_bytes(status.path_bytes()));
            Some(path.strip_prefix(&folder).ok()?.to_string_lossy().into_owned())
        });
        Ok(Self {
            uncommitted: uncommitted.collect(),
            head: Commit(head.id().to_string()),
            path: top.join(&folder).components().collect(),
        })
    }
}

impl Workspace {
    /// Makes `app/` a copy of a user's folder as it is on disk, without ignored files and secrets, and commits it.
    pub fn import_folder(&self, folder: &Path) -> Result<Committed, Error> {
        let folder = folder.canonicalize().at(folder)?;
        let store = self.store()?;
        let scan = scan::user_folder(&store, &folder, surroundings(&folder).unwrap_or_default())?;
        self.replace_app(&store, scan.tree, "Copy the app", scan.left_out)
    }

    /// Makes `app/` the folder `path` of a user's repository at their commit `head`, without secrets and submodules,
    /// and commits it.
    pub fn import_head(&self, path: &Path, head: &Commit) -> Result<Committed, Error> {
        let (_, top, folder) = discover(path)?;
        let (ours, theirs) = (self.store()?, Store::open(&top)?);
        let tree = tree_at(&theirs.repo, theirs.find(head)?.tree()?, &folder)?;
        let mut left_out = Vec::new();
        let app = copy(&theirs, &ours, &tree, Path::new(""), &mut left_out)?;
        self.replace_app(&ours, app, &format!("Start from {head}"), left_out)
    }
}

/// The repository around `path`, the top of its working tree, and `path` from there.
pub(super) fn discover(path: &Path) -> Result<(Repository, PathBuf, PathBuf), Error> {
    let real = path.canonicalize().at(path)?;
    let refuse = |cause: &str| Error::NoRepository { path: path.into(), cause: cause.into() };
    let repo = Repository::discover(&real).map_err(|error| refuse(error.message()))?;
    let top =
        repo.workdir().ok_or_else(|| refuse("it has no working tree; clone it first"))?.canonicalize().at(path)?;
    let folder = real.strip_prefix(&top).map_err(|_| refuse("it is outside the working tree"))?.to_owned();
    Ok((repo, top, folder))
}

pub(super) fn tree_at<'r>(repo: &'r Repository, root: Tree<'r>, folder: &Path) -> Result<Tree<'r>, git2::Error> {
    if folder.as_os_str().is_empty() { Ok(root) } else { repo.find_tree(root.get_path(folder)?.id()) }
}

/// `None` when no repository has a say: there is none, or it ignores the whole folder that the user named.
fn surroundings(folder: &Path) -> Option<Surroundings> {
    let (repo, top, within) = discover(folder).ok()?;
    if folder != top && repo.is_path_ignored(&within).ok()? {
        return None;
    }
    let mut above: Vec<_> = folder.ancestors().skip(1).take_while(|dir| dir.starts_with(&top)).collect();
    above.reverse();
    let files = above.into_iter().map(|dir| (dir, dir.join(".gitignore")));
    let ignores = [(top.as_path(), repo.commondir().join("info/exclude"))].into_iter().chain(files);
    let mut around = Surroundings {
        ignores: ignores.filter_map(|(dir, file)| Some(ignore_rules(dir, &std::fs::read(file).ok()?))).collect(),
        is_runs_app: folder == top.join(APP) && top.join("sprints/01").is_dir(),
        ..Surroundings::default()
    };
    for entry in repo.index().ok()?.iter() {
        let file = top.join(OsStr::from_bytes(&entry.path));
        around.tracked.extend(file.ancestors().take_while(|path| path.starts_with(folder)).map(Path::to_owned));
    }
    Some(around)
}

/// Copies a tree between repositories, but for what is never imported.
pub(super) fn copy(
    from: &Store,
    to: &Store,
    tree: &Tree,
    path: &Path,
    left_out: &mut Vec<LeftOut>,
) -> Result<Oid, Error> {
    let mut builder = to.repo.treebuilder(None)?;
    for entry in tree {
        let path = path.join(OsStr::from_bytes(entry.name_bytes()));
        let subtree = from.subtree(Some(&entry))?;
        if let Some(reason) = omitted(from, &entry, subtree.as_ref())? {
            left_out.push(LeftOut { path: path.to_string_lossy().into(), reason });
            continue;
        }
        let id = match subtree {
            Some(subtree) => copy(from, to, &subtree, &path, left_out)?,
            None => to.blob(from.repo.find_blob(entry.id())?.content())?,
        };
        if !to.repo.find_tree(id).is_ok_and(|tree| tree.is_empty()) {
            builder.insert(entry.name_bytes(), id, entry.filemode())?;
        }
    }
    to.tree(&builder)
}

fn omitted(store: &Store, entry: &TreeEntry, subtree: Option<&Tree>) -> Result<Option<Reason>, Error> {
    let by_contents = match subtree {
        Some(tree) => omit::MARKERS.iter().find(|(name, _)| tree.get_name(name).is_some()).map(|(_, reason)| *reason),
        None if entry.kind() == Some(ObjectType::Commit) => Some(Reason::Repository),
        None => (store.repo.odb()?.read_header(entry.id())?.0 as u64 > MAX_FILE_BYTES).then_some(Reason::Huge),
    };
    Ok(omit::by_name(&String::from_utf8_lossy(entry.name_bytes()), subtree.is_some()).or(by_contents))
}

//! What changed in `app/`: as a list of files, and as a patch of bounded length.

use std::fmt;

use git2::{Delta, DiffOptions, Patch, Tree};
use serde::Serialize;

use super::store::{Store, is_ours};
use super::{APP, Error, Workspace, scan};
use crate::config::is_lock_file;
use crate::domain::id::Commit;

/// Larger files are compared as binary, which keeps a diff quick.
const MAX_TEXT_BYTES: i64 = 2 << 20;

/// One changed file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    /// Relative to the app's folder.
    pub path: String,
    /// What happened to it.
    pub kind: ChangeKind,
    /// Lines added; none for a binary file.
    pub added: usize,
    /// Lines removed; none for a binary file.
    pub removed: usize,
}

/// What happened to a file. A renamed file is one deleted and one added.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// Its contents, type or mode changed.
    Modified,
    /// It is gone.
    Deleted,
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { path, added, removed, .. } = self;
        match self.kind {
            ChangeKind::Added => write!(formatter, "{path} (new, +{added})"),
            ChangeKind::Modified => write!(formatter, "{path} (+{added} -{removed})"),
            ChangeKind::Deleted => write!(formatter, "{path} (deleted)"),
        }
    }
}

impl Workspace {
    /// The files of `app/` that differ between two commits, by path.
    pub fn changes(&self, from: &Commit, to: &Commit) -> Result<Vec<Change>, Error> {
        let store = self.store()?;
        changes(&store, &store.app_at(from)?, Some(&store.app_at(to)?))
    }

    /// What the next commit would change in `app/`. Writes nothing.
    pub fn uncommitted(&self) -> Result<Vec<Change>, Error> {
        let store = self.store()?;
        let objects = store.repo.odb()?;
        let _in_memory = objects.add_new_mempack_backend(i32::MAX)?;
        let root = store.repo.find_tree(scan::run_folder(&store, &self.dir)?.tree)?;
        changes(&store, &store.app_at(&"HEAD".into())?, store.subtree(root.get_name(APP).as_ref())?.as_ref())
    }

    /// Whether somebody else has changed `app/` since a commit: on disk, or in a commit that is not the harness's.
    pub fn has_foreign_edits(&self, since: &Commit) -> Result<bool, Error> {
        let store = self.store()?;
        let (mut history, start) = (store.repo.revwalk()?, store.find(since)?.id());
        let head = store.find(&"HEAD".into())?.id();
        history.push(head)?;
        history.hide(start)?;
        let app = |commit: &git2::Commit| commit.tree().ok()?.get_name(APP).map(|entry| entry.id());
        for id in history {
            let commit = store.repo.find_commit(id?)?;
            if !is_ours(&commit) && app(&commit) != commit.parent(0).ok().as_ref().and_then(app) {
                return Ok(true);
            }
        }
        let was_rewound = head != start && !store.repo.graph_descendant_of(head, start)?;
        Ok(was_rewound && self.app_tree(since)? != self.app_tree(&self.head()?)? || !self.uncommitted()?.is_empty())
    }

    /// The [`changes`](Self::changes), each with its hunks, as far as `max_bytes` for all of them allows. A lock file,
    /// a binary one and one that does not fit whole have none.
    pub fn patches(&self, from: &Commit, to: &Commit, max_bytes: usize) -> Result<Vec<(Change, String)>, Error> {
        let store = self.store()?;
        let (mut patches, mut room) = (Vec::new(), max_bytes);
        each_file(&store, &store.app_at(from)?, Some(&store.app_at(to)?), |change, patch| {
            let bytes = patch.to_buf()?;
            let text = String::from_utf8_lossy(&bytes);
            let hunks = text.find("\n@@").map(|at| &text[at + 1..]);
            let hunks =
                hunks.filter(|hunks| !is_lock_file(change.path.as_ref()) && hunks.len() <= room).unwrap_or_default();
            room -= hunks.len();
            patches.push((change, hunks.into()));
            Ok(())
        })?;
        Ok(patches)
    }
}

fn changes(store: &Store, old: &Tree, new: Option<&Tree>) -> Result<Vec<Change>, Error> {
    let mut changes = Vec::new();
    each_file(store, old, new, |change, _| {
        changes.push(change);
        Ok(())
    })?;
    Ok(changes)
}

fn each_file(
    store: &Store,
    old: &Tree,
    new: Option<&Tree>,
    mut visit: impl FnMut(Change, &mut Patch) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut options = DiffOptions::new();
    options.include_typechange(true).max_size(MAX_TEXT_BYTES);
    let diff = store.repo.diff_tree_to_tree(Some(old), new, Some(&mut options))?;
    for (index, delta) in diff.deltas().enumerate() {
        let Some(mut patch) = Patch::from_diff(&diff, index)? else { continue };
        let (_, added, removed) = patch.line_stats()?;
        let kind = match delta.status() {
            Delta::Added => ChangeKind::Added,
            Delta::Deleted => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        let path = String::from_utf8_lossy(delta.new_file().path_bytes().unwrap_or_default()).into_owned();
        visit(Change { path, kind, added, removed }, &mut patch)?;
    }
    Ok(())
}

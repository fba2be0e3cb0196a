//! Hands a run's result back to the repository that it came from, as a branch. Only objects and that branch are
//! written there.

use std::path::Path;

use git2::{Commit, ErrorCode, FileMode, ObjectType, Oid, Repository, Tree};

use super::checkout::counterpart;
use super::import::{copy, discover, tree_at};
use super::store::{Store, is_ours};
use super::{Error, Workspace};
use crate::domain::id;

impl Workspace {
    /// Puts `app/` at `commit` on the branch `harness/<name>`, on top of the commit that the run started from, and
    /// returns the branch's name. Delivering again adds a commit if anything changed. A branch that somebody else made,
    /// added to or has checked out is left alone, and the next free name (`harness/<name>-2`) is used.
    ///
    /// `path` and `head` are those given to [`Workspace::import_head`].
    pub fn deliver(
        &self,
        path: &Path,
        head: &id::Commit,
        commit: &id::Commit,
        name: &str,
        message: &str,
    ) -> Result<String, Error> {
        let (_, top, within) = discover(path)?;
        let (ours, theirs) = (self.store()?, Store::open(&top)?);
        let base = theirs.find(head)?;
        let original = tree_at(&theirs.repo, base.tree()?, &within)?;
        let imported = ours.repo.find_tree(copy(&theirs, &ours, &original, Path::new(""), &mut Vec::new())?)?;
        let result = ours.app_at(commit)?;
        let folder = overlay(&ours, &theirs, Some(&original), Some(&imported), Some(&result))?;
        let tree = theirs.with_subtree(Some(&base.tree()?), &within, folder)?;

        let mut first = ours.find(commit)?;
        while let Ok(parent) = first.parent(0) {
            first = parent;
        }
        let trailer = format!("Harness-Run: {}", first.id());
        // Git cannot have both a branch `harness` and branches below `harness/`.
        let stem = format!("harness{}{name}", if tip(&theirs, "harness")?.is_some() { '-' } else { '/' });
        let mut branch = stem.clone();
        let mut attempt = 1;
        let parent = loop {
            match tip(&theirs, &branch)? {
                None => break base,
                Some(tip) if is_delivery(&tip, &trailer) && tip.tree_id() == tree => return Ok(branch),
                Some(tip) if is_delivery(&tip, &trailer) && !is_checked_out(&theirs.repo, &branch)? => break tip,
                Some(_) => attempt += 1,
            }
            branch = format!("{stem}-{attempt}");
        };
        let id = theirs.detached_commit(tree, Some(&parent), &format!("{}\n\n{trailer}", message.trim()))?;
        theirs.set_reference(&format!("refs/heads/{branch}"), id, "harness: deliver")?;
        Ok(branch)
    }
}

/// Their tree with the run's changes applied. What they have and the run never saw stays as it is.
fn overlay(
    ours: &Store,
    theirs: &Store,
    original: Option<&Tree>,
    imported: Option<&Tree>,
    result: Option<&Tree>,
) -> Result<Oid, Error> {
    let mut builder = theirs.repo.treebuilder(original)?;
    let deleted = imported.into_iter().flatten().filter(|entry| counterpart(result, entry).is_none());
    for entry in result.into_iter().flatten().chain(deleted) {
        let name = entry.name_bytes();
        let [own, before, after] = [original, imported, result].map(|tree| counterpart(tree, &entry));
        let identity = |entry: &Option<git2::TreeEntry>| entry.as_ref().map(|entry| (entry.id(), entry.filemode()));
        let own_tree = theirs.subtree(own.as_ref())?;
        let never_seen = own.is_some() && before.is_none() && own_tree.is_none();
        if identity(&before) == identity(&after) || never_seen {
            continue;
        }
        let (before_tree, after_tree) = (ours.subtree(before.as_ref())?, ours.subtree(after.as_ref())?);
        let folder = overlay(ours, theirs, own_tree.as_ref(), before_tree.as_ref(), after_tree.as_ref())?;
        if !theirs.repo.find_tree(folder)?.is_empty() {
            builder.insert(name, folder, FileMode::Tree.into())?;
        } else if let Some(file) = after.filter(|entry| entry.kind() == Some(ObjectType::Blob)) {
            builder.insert(name, theirs.blob(ours.repo.find_blob(file.id())?.content())?, file.filemode())?;
        } else if own.is_some() {
            builder.remove(name)?;
        }
    }
    theirs.tree(&builder)
}

fn tip<'a>(store: &'a Store, branch: &str) -> Result<Option<Commit<'a>>, Error> {
    match store.repo.find_reference(&format!("refs/heads/{branch}")) {
        Ok(reference) => Ok(Some(reference.peel_to_commit()?)),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn is_delivery(commit: &Commit, trailer: &str) -> bool {
    is_ours(commit) && commit.message().is_ok_and(|message| message.trim_end().ends_with(trailer))
}

/// Moving a branch under a working tree would make its files look edited.
fn is_checked_out(repo: &Repository, branch: &str) -> Result<bool, Error> {
    let main = Repository::open(repo.commondir())?;
    let names = main.worktrees()?;
    let linked =
        names.iter().flatten().filter_map(|name| Repository::open_from_worktree(&main.find_worktree(name).ok()?).ok());
    let is_on_branch = |repo: &Repository| repo.head().is_ok_and(|head| head.shorthand_bytes() == branch.as_bytes());
    Ok(is_on_branch(&main) || linked.into_iter().any(|repo| is_on_branch(&repo)))
}

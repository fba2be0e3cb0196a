//! Lists the files that make up an app's source.
//!
//! The `ignore` crate's own walker would open a `.gitignore` that is a pipe, or a link to outside, so only its matcher
//! is used.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use super::files::{about, or_dot};
use super::{Files, FilesError, Problem};
use crate::config::ignore_rules;

/// Never source, whatever `.gitignore` says.
const SKIPPED: &[&str] = &[".git", ".harness", "node_modules", "__pycache__"];

/// Folders below this depth are left out.
const MAX_DEPTH: usize = 100;

impl Files {
    /// Every regular file, sorted and relative to the root. Leaves out links, what `.gitignore` files name,
    /// dependencies, virtual environments and `.git`.
    pub fn walk(&self) -> Result<Vec<PathBuf>, FilesError> {
        self.walk_from("")
    }

    /// As [`Files::walk`], below one folder. Since that was asked for by name, it may itself be an ignored one.
    pub fn walk_from(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, FilesError> {
        let start = self.relative(&folder)?;
        let above: Vec<&Path> = start.ancestors().skip(1).collect();
        let mut ignores = above.into_iter().rev().map(|folder| self.ignores_in(folder)).collect();
        let mut found = Vec::new();
        about(folder.as_ref(), |_| self.descend(&start, &mut ignores, &mut found))?;
        found.sort();
        Ok(found)
    }

    fn descend(&self, folder: &Path, ignores: &mut Vec<Gitignore>, found: &mut Vec<PathBuf>) -> Result<(), Problem> {
        let dir = self.dir()?;
        let entries: Vec<_> = dir.read_dir(or_dot(folder))?.flatten().collect();
        ignores.push(self.ignores_in(folder));
        for entry in entries {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            let path = folder.join(&name);
            let innermost =
                ignores.iter().rev().map(|rules| rules.matched(&path, kind.is_dir())).find(|m| !m.is_none());
            let is_ignored = innermost.is_some_and(|rule| rule.is_ignore());
            if is_ignored || SKIPPED.iter().any(|skipped| name == *skipped) || self.is_hidden(&path) {
                continue;
            }
            if kind.is_file() {
                found.push(path);
            } else if kind.is_dir() && ignores.len() < MAX_DEPTH && !dir.exists(path.join("pyvenv.cfg")) {
                // A folder that has just gone, or cannot be read, is no reason to list nothing.
                let _ = self.descend(&path, ignores, found);
            }
        }
        ignores.pop();
        Ok(())
    }

    fn ignores_in(&self, folder: &Path) -> Gitignore {
        ignore_rules(or_dot(folder), &self.read(folder.join(".gitignore")).unwrap_or_default())
    }
}

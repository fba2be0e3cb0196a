//! The files that git and package managers keep in a project.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[rustfmt::skip]
const LOCK_FILES: &[&str] = &[
    "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "uv.lock",
    "poetry.lock", "Pipfile.lock", "go.sum", "Cargo.lock", "Gemfile.lock", "composer.lock",
];

/// Whether this is a package manager's record of the versions that it chose.
pub fn is_lock_file(path: &Path) -> bool {
    LOCK_FILES.iter().any(|name| path.ends_with(name))
}

/// The rules in the bytes of a `.gitignore`, which apply below `dir`.
pub fn ignore_rules(dir: &Path, bytes: &[u8]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(dir);
    for line in encoding_rs::UTF_8.decode(bytes).0.lines() {
        // Git passes over a line that it cannot parse.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

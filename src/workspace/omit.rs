//! What never goes into a commit or a copy, and why.

use std::fmt;
use std::path::Path;

use crate::domain::id;

const MAX_NAMED: usize = 10;
/// The largest file that is committed or copied.
pub(super) const MAX_FILE_BYTES: u64 = 50 << 20;

/// A file or folder that is on disk but not in the commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOut {
    /// Relative to the app's folder.
    pub path: String,
    /// Why it was left out.
    pub reason: Reason,
}

/// Why something was left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// A `.gitignore` names it, and it is not the usual output of a tool.
    Ignored,
    /// Installed packages, a virtual environment, a tool's cache, or build output and logs that a `.gitignore` names.
    Generated,
    /// A `.git` folder, a submodule or another run.
    Repository,
    /// An `.env` file.
    Secret,
    /// An SQLite database that the app wrote beside its code.
    Database,
    /// Over 50 MiB.
    Huge,
    /// A socket, a pipe or a device, or something that cannot be read or that git cannot name.
    Unstorable,
}

impl LeftOut {
    /// Names, for a message, those that the app may miss. `None` if there are none.
    pub fn name_notable<'a>(all: impl IntoIterator<Item = &'a Self>) -> Option<String> {
        let names = id::abridge(all.into_iter().filter(|it| it.reason.is_notable()), MAX_NAMED);
        (!names.is_empty()).then(|| id::list(names))
    }
}

impl Reason {
    /// Whether the app may miss it when it is built from the commit, so that its author should hear of it.
    pub fn is_notable(self) -> bool {
        self != Self::Generated
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let why = match self.reason {
            Reason::Ignored => "named in .gitignore",
            Reason::Generated => "installed, built or cached",
            Reason::Repository => "a repository of its own",
            Reason::Secret => "may hold secrets",
            Reason::Database => "a database; create and seed it at start-up, in $DATA_DIR",
            Reason::Huge => "over 50 MiB",
            Reason::Unstorable => "not a file that git can store",
        };
        write!(formatter, "{} ({why})", self.path)
    }
}

/// Files whose presence marks their folder as a virtual environment, a cache or a run, whatever its name.
pub(super) const MARKERS: [(&str, Reason); 4] = [
    ("pyvenv.cfg", Reason::Generated),
    ("conda-meta", Reason::Generated),
    ("CACHEDIR.TAG", Reason::Generated),
    (super::STATE, Reason::Repository),
];

/// What a name alone rules out.
pub(super) fn by_name(name: &str, is_folder: bool) -> Option<Reason> {
    const GENERATED: [&str; 9] = [
        "node_modules",
        "__pycache__",
        ".next",
        ".nuxt",
        ".svelte-kit",
        ".vite",
        ".turbo",
        ".parcel-cache",
        ".DS_Store",
    ];
    if name.eq_ignore_ascii_case(".git") || name == super::STATE {
        Some(Reason::Repository)
    } else if GENERATED.contains(&name) {
        Some(Reason::Generated)
    } else {
        (!is_folder && is_secret(name)).then_some(Reason::Secret)
    }
}

/// Whether a path in the app is one that builds, tests or logs usually write. That leaves nothing out by itself.
pub(super) fn is_usual_output(path: &Path) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "dist", "dist-ssr", "build", "out", "target", "_site", ".output", ".astro", ".angular", ".cache", ".eslintcache",
        "next-env.d.ts", "coverage", ".coverage", "htmlcov", "test-results", "playwright-report", "logs",
    ];
    const ENDINGS: &[&str] = &["log", "pyc", "tsbuildinfo", "egg-info"];
    // Among the source, a folder named `build` or `logs` is a feature that a broad rule has caught.
    let is_among_source = path.iter().any(|name| name == "src");
    ENDINGS.iter().any(|ending| path.extension() == Some(ending.as_ref()))
        || !is_among_source && NAMES.iter().any(|name| path.ends_with(name))
}

fn is_secret(name: &str) -> bool {
    const TEMPLATES: [&str; 5] = ["example", "sample", "template", "dist", "defaults"];
    let is_env = name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc";
    is_env && !name.split('.').any(|part| TEMPLATES.contains(&part))
}

/// Whether this is an SQLite file or one of its journals.
pub(super) fn is_database(name: &str, bytes: &[u8]) -> bool {
    let journal_of = ["-wal", "-shm", "-journal"].iter().find_map(|suffix| name.strip_suffix(suffix));
    bytes.starts_with(b"SQLite format 3\0") || journal_of.is_some_and(|database| database.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn env_files_are_secret_but_their_templates_are_not() {
        for name in [".env", ".env.local", ".env.production", "prod.env", ".envrc"] {
            assert_eq!(by_name(name, false), Some(Reason::Secret), "{name}");
        }
        for name in [".env.example", ".env.local.sample", "example.env", "env.ts", "vite-env.d.ts", ".environment"] {
            assert_eq!(by_name(name, false), None, "{name}");
        }
    }
}

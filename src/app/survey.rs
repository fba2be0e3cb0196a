//! One look at an app's folder, which tells its own files from what a package manager put there.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

const MAX_DEPTH: usize = 100;
/// Nobody's source, and not needed to run.
const SKIPPED: [&str; 3] = [".git", ".harness", "__pycache__"];
/// Marks Cargo's `target`.
const COMPILED_MARKER: &str = ".rustc_info.json";
/// A folder that holds one of these is a virtual environment, or Cargo's `target`.
const INSTALLED_MARKERS: [&str; 3] = ["pyvenv.cfg", "conda-meta", COMPILED_MARKER];
/// An app may keep its data beside its code, so only these count as an edit.
const CODE: &[&str] = &[
    "py", "js", "mjs", "cjs", "jsx", "ts", "mts", "tsx", "vue", "svelte", "html", "css", "scss", "go", "rs", "rb",
    "php", "java", "kt", "cs", "ex", "sql", "sh", "toml", "ejs", "hbs", "pug", "jinja", "j2", "erb",
];

/// Paths are relative and sorted. Links are not followed.
#[derive(Default)]
pub(super) struct Survey {
    /// Regular files.
    pub files: Vec<(PathBuf, Metadata)>,
    /// Folders of installed packages, which are not entered.
    pub installed: Vec<PathBuf>,
}

/// Whether a folder holds installed packages.
fn is_installed(folder: &Path) -> bool {
    folder.ends_with("node_modules") || INSTALLED_MARKERS.iter().any(|marker| folder.join(marker).exists())
}

/// Whether such a folder also holds the app's own code, compiled.
pub(super) fn is_compiled(folder: &Path) -> bool {
    folder.join(COMPILED_MARKER).exists()
}

impl Survey {
    pub fn of(root: &Path) -> Self {
        let mut survey = Self::default();
        survey.descend(root, Path::new(""), 0);
        survey.files.sort_by(|a, b| a.0.cmp(&b.0));
        survey.installed.sort();
        survey
    }

    /// Changes when code is edited. Hidden folders are left out, since development servers write theirs as they run.
    pub fn code_signature(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (path, metadata) in &self.files {
            let is_code = path.extension().is_some_and(|ending| CODE.iter().any(|code| ending == *code));
            if is_code && !path.iter().any(|name| name.as_encoded_bytes().starts_with(b".")) {
                (path, metadata.len(), metadata.modified().ok()).hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    fn descend(&mut self, root: &Path, folder: &Path, depth: usize) {
        for entry in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
            let (name, Ok(metadata)) = (entry.file_name(), entry.metadata()) else { continue };
            let path = folder.join(&name);
            if metadata.is_file() {
                self.files.push((path, metadata));
            } else if !metadata.is_dir() || SKIPPED.iter().any(|skipped| name == *skipped) {
                continue;
            } else if is_installed(&entry.path()) {
                self.installed.push(path);
            } else if depth < MAX_DEPTH {
                self.descend(root, &path, depth + 1);
            }
        }
    }
}

//! Runs `install` and `build`, and knows when an install still stands.
//!
//! Each folder of installed packages gets a stamp, so deleting or moving one is enough to have it installed again.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::survey::Survey;
use super::{Error, toolchain};
use crate::config::is_lock_file;
use crate::sandbox::{Access, Command, Files, Sandbox};

const STAMP: &str = ".harness-installed";
const TIMEOUT: Duration = Duration::from_secs(15 * 60);
#[rustfmt::skip]
const DEPENDENCY_FILES: &[&str] = &[
    "package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile",
    "constraints.txt", "go.mod", "Cargo.toml", "Gemfile", "composer.json",
];
const INSTALL_SCRIPTS: [&str; 4] = ["preinstall", "install", "postinstall", "prepare"];
/// How npm and pip say that their registry cannot be reached.
const NO_NETWORK: [&str; 4] = ["npm error network", "npm ERR! network", "npm error code ECONN", "NewConnectionError"];

/// All that decides what an install command puts in place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Fingerprint(String);

impl Fingerprint {
    pub fn of(command: &str, files: &Files, survey: &Survey) -> Self {
        let mut hasher = Sha256::new_with_prefix(command);
        let named = named_paths(command);
        for (path, _) in &survey.files {
            let is_hidden_folder = path.iter().rev().skip(1).any(|name| name.as_encoded_bytes().starts_with(b"."));
            // The command may have changed folder before it names a path.
            let is_named = |path: &Path| named.iter().any(|name| path.ends_with(name));
            if !is_hidden_folder && (lists_dependencies(path) || path.ancestors().any(is_named)) {
                let bytes = files.read(path).unwrap_or_default();
                let relevant = path.ends_with("package.json").then(|| what_npm_installs(&bytes)).flatten();
                hasher.update(path.as_os_str().as_encoded_bytes());
                hasher.update(Sha256::digest(relevant.unwrap_or(bytes)));
            }
        }
        Self(hex::encode(hasher.finalize()))
    }

    /// Whether these folders are exactly what an install with this fingerprint left here.
    pub fn is_stamped_on(&self, files: &Files, installed: &[PathBuf]) -> bool {
        let expected = self.stamp_text(files, installed);
        let is_stamped = |folder: &PathBuf| files.read_text(folder.join(STAMP)).is_ok_and(|text| text == expected);
        !installed.is_empty() && installed.iter().all(is_stamped)
    }

    pub fn stamp(&self, files: &Files, installed: &[PathBuf]) -> Result<(), Error> {
        let text = self.stamp_text(files, installed);
        Ok(installed.iter().try_for_each(|folder| files.write(folder.join(STAMP), &text))?)
    }

    fn stamp_text(&self, files: &Files, installed: &[PathBuf]) -> String {
        format!("{}\n{} {}\n", files.root().display(), self.0, installed.len())
    }
}

/// Leaves out the folders that something other than `install` made, such as Cargo's `target` or a tool's cache.
pub(super) fn stamped(files: &Files, installed: &[PathBuf]) -> Vec<PathBuf> {
    installed.iter().filter(|folder| files.exists(folder.join(STAMP))).cloned().collect()
}

/// Voids the stamps before an install that may fail halfway. A virtual environment holds absolute paths, so one that
/// was installed elsewhere goes altogether.
pub(super) fn unstamp(files: &Files, installed: &[PathBuf]) -> Result<(), Error> {
    for folder in installed {
        let Ok(stamp) = files.read_text(folder.join(STAMP)) else { continue };
        let has_moved = stamp.lines().next().map(Path::new) != Some(files.root());
        let is_spoilt = has_moved && files.exists(folder.join("pyvenv.cfg"));
        files.remove(if is_spoilt { folder.clone() } else { folder.join(STAMP) })?;
    }
    Ok(())
}

/// Whether package managers write this outside their own folders, as a record only.
pub(super) fn is_bookkeeping(path: &Path) -> bool {
    is_lock_file(path) || path.iter().any(|name| name.as_encoded_bytes().ends_with(b".egg-info"))
}

/// Whether the command failed for want of its registry.
pub(super) fn is_offline(message: &str) -> bool {
    NO_NETWORK.iter().any(|sign| message.contains(sign))
}

/// Runs `install` or `build`. Builds often load code that reads `$DATA_DIR`, so they get one, to be thrown away.
pub(super) fn run(step: &str, script: &str, sandbox: &Sandbox, cancel: &CancellationToken) -> Result<(), Error> {
    let data = tempfile::tempdir_in(sandbox.tmp()).map_err(Error::io(&sandbox.tmp()))?;
    let command = Command::new(toolchain::with_path(&format!("exec 2>&1; {script}"))).timeout(TIMEOUT);
    let output = sandbox.run(&command.env("DATA_DIR", data.path().to_string_lossy()), cancel)?;
    let outcome = match &output {
        output if output.success() => return Ok(()),
        output if output.timed_out => "did not end within 15 minutes".into(),
        output if output.flooded => "printed more than 256 MiB".into(),
        output => format!("exited with status {}", output.code),
    };
    Err(Error::with_output(&format!("{step} (`{}`) {outcome}", script.trim()), &(output.stdout + &output.stderr)))
}

/// The sandbox's root, for stamps.
pub(super) fn files(sandbox: &Sandbox) -> Result<Files, Error> {
    sandbox.files(Access::ReadWrite).map_err(|error| Error::Ours(error.to_string()))
}

fn lists_dependencies(path: &Path) -> bool {
    let text = path.to_string_lossy();
    is_lock_file(path)
        || DEPENDENCY_FILES.iter().any(|name| path.ends_with(name))
        || text.contains("requirements") && text.ends_with(".txt")
        || text.ends_with(".prisma")
        || text.ends_with(".patch")
}

/// The files that a command names, and the folders that it installs a copy of, as `pip install ./api` does.
fn named_paths(command: &str) -> Vec<PathBuf> {
    const TAKE_A_FOLDER: [&str; 9] =
        ["cd", "-e", "--editable", "--prefix", "--cwd", "--dir", "-C", "--project", "venv"];
    let words: Vec<_> = command.split(|letter: char| letter.is_whitespace() || ";&|()\"'".contains(letter)).collect();
    let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
    let named = words.iter().enumerate().filter_map(|(index, word)| {
        let before = index.checked_sub(1).map(|index| words[index]);
        let word = word.split('[').next().filter(|word| word.contains(['.', '/']))?;
        // At the start of a command, a dot is the shell's `source`.
        let is_source = word == "." && before != Some("install");
        (!is_source && !before.is_some_and(|before| TAKE_A_FOLDER.contains(&before))).then_some(word)
    });
    let is_name = |part: &Component| matches!(part, Component::Normal(_));
    named.map(|word| Path::new(word).components().filter(is_name).collect()).collect()
}

/// A `package.json` without the parts that change often and have no bearing on an install.
fn what_npm_installs(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut package: Map<String, Value> = serde_json::from_slice(bytes).ok()?;
    package.retain(|key, _| key != "description" && key != "version");
    let scripts = package.shift_remove("scripts").unwrap_or_default();
    serde_json::to_vec(&(package, INSTALL_SCRIPTS.map(|name| scripts.get(name)))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_depends_on_the_scripts_it_runs_and_the_folders_it_copies() {
        assert_eq!(named_paths("cd ./web && sh scripts/setup.sh"), [Path::new("scripts/setup.sh")]);
        assert_eq!(named_paths("cd web && sh ../setup.sh"), [Path::new("setup.sh")]);
        assert_eq!(named_paths("pip install '.[dev]' ./api"), [Path::new(""), Path::new("api")]);
        assert_eq!(named_paths("python3 -m venv .venv && . env/on && pip install -e ."), [Path::new("env/on")]);
    }
}

//! A shell command, and what came of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Error;
use super::view::{Reach, View};

/// The script travels in one environment variable, which Linux limits to 128 KiB.
const MAX_SCRIPT_BYTES: usize = 120 << 10;

/// A script for `bash`, or for `sh` on a machine without it.
#[derive(Debug, Clone)]
pub struct Command {
    /// The script's text.
    pub script: String,
    /// Where it starts, relative to the root.
    pub cwd: PathBuf,
    /// Variables on top of the scrubbed environment.
    pub env: Vec<(String, String)>,
    /// How long [`Sandbox::run`](super::Sandbox::run) lets it take.
    pub timeout: Duration,
}

impl Command {
    /// The time-out of a command that names none.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

    /// A script that starts in the root.
    pub fn new(script: impl Into<String>) -> Self {
        Self { script: script.into(), cwd: PathBuf::new(), env: Vec::new(), timeout: Self::DEFAULT_TIMEOUT }
    }

    /// Sets the folder to start in.
    #[must_use]
    pub fn cwd(mut self, cwd: impl Into<PathBuf>) -> Self {
        self.cwd = cwd.into();
        self
    }

    /// Adds a variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Sets the time-out.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        let unusable = |text: &String| text.contains('\0') || text.len() > MAX_SCRIPT_BYTES;
        let variable = self.env.iter().find(|(name, value)| name.contains('=') || unusable(name) || unusable(value));
        let problem = if self.script.len() > MAX_SCRIPT_BYTES {
            "the command is longer than the limit of 120 KiB; put it in a file and run that".into()
        } else if self.script.contains('\0') {
            "the command holds a NUL character, which a shell cannot take".into()
        } else if let Some((name, _)) = variable {
            format!("the variable {name:?} has `=` in its name, holds a NUL character or is longer than 120 KiB")
        } else {
            return Ok(());
        };
        Err(Error::Command(problem))
    }

    pub(super) fn start_folder(&self, root: &Path, view: &View) -> Result<PathBuf, Error> {
        match root.join(&self.cwd).canonicalize() {
            Ok(real) if real.is_dir() && (view.reach(&real) == Reach::Write || real == root) => Ok(real),
            _ => Err(Error::Command(format!("cwd {:?} is not a folder inside the app's folder", self.cwd))),
        }
    }
}

/// What a command did. Past 2 MiB, each stream keeps its start and its end, and says how much it left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Output {
    /// The exit status, or 128 plus the number of the signal that ended it.
    pub code: i32,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// We ended it, because its time was up.
    pub timed_out: bool,
    /// We ended it, because it had printed more than 256 MiB.
    pub flooded: bool,
}

impl Output {
    /// Whether it ended by itself with status 0.
    pub fn success(&self) -> bool {
        self.code == 0 && !self.timed_out && !self.flooded
    }
}

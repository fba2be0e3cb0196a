//! Whose fault it is when an app does not run.

use std::io;
use std::path::Path;

use crate::config::FileError;
use crate::sandbox::{self, FilesError};

/// Why an app could not be started, reset or asked.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The app is at fault: its manifest, install, build or a service. This is evidence.
    #[error("{0}")]
    App(String),
    /// The caller asked for what is not there, such as an unknown service or a toolchain that is not installed.
    #[error("{0}")]
    Misuse(String),
    /// The caller's token was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// Our own fault, or the machine's. It is never held against the app.
    #[error("{0}")]
    Ours(String),
}

impl Error {
    /// The app's fault, with its output. A full disk is the machine's, whoever ran into it.
    pub(super) fn with_output(what: &str, output: &str) -> Self {
        let message = format!("{what}{}", quote(output));
        let disk_is_full = ["No space left on device", "no space left on device", "Disk quota exceeded"];
        if disk_is_full.iter().any(|sign| output.contains(sign)) { Self::Ours(message) } else { Self::App(message) }
    }

    pub(super) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Ours(format!("{}: {cause}", path.display()))
    }

    pub(super) fn not_started() -> Self {
        Self::Misuse("the app has not been started".into())
    }
}

impl From<sandbox::Error> for Error {
    fn from(error: sandbox::Error) -> Self {
        match error {
            sandbox::Error::Cancelled => Self::Cancelled,
            sandbox::Error::Command(message) => Self::App(message),
            other => Self::Ours(other.to_string()),
        }
    }
}

impl From<FilesError> for Error {
    fn from(error: FilesError) -> Self {
        if error.is_ours() { Self::Ours(error.to_string()) } else { Self::App(error.to_string()) }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::App(error.to_string())
    }
}

/// Ends a sentence with a command's output.
pub(super) fn quote(output: &str) -> String {
    match output.trim() {
        "" => ", and printed nothing".into(),
        output => format!(":\n{}", crate::domain::excerpt::of_output(output)),
    }
}

//! What can go wrong below a program, by whose fault it is.

use std::fmt::Display;

use crate::{app, browser, sandbox};

/// Why an app could not be worked on.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Trouble {
    /// The app's own fault. It is evidence.
    #[error("{0}")]
    App(String),
    /// Ours, or the machine's. It pauses a run, and fails nothing.
    #[error("{0}")]
    Ours(String),
    /// The work was cancelled.
    #[error("cancelled")]
    Cancelled,
}

impl Trouble {
    /// A fault of ours with this cause.
    pub fn ours(cause: impl Display) -> Self {
        Self::Ours(cause.to_string())
    }
}

impl From<app::Error> for Trouble {
    fn from(error: app::Error) -> Self {
        match error {
            app::Error::App(_) | app::Error::Misuse(_) => Self::App(error.to_string()),
            app::Error::Cancelled => Self::Cancelled,
            _ => Self::ours(error),
        }
    }
}

impl From<browser::Error> for Trouble {
    fn from(error: browser::Error) -> Self {
        match error.kind {
            browser::ErrorKind::Cancelled => Self::Cancelled,
            browser::ErrorKind::Browser => Self::Ours(error.message),
            _ => Self::App(error.message),
        }
    }
}

impl From<sandbox::Error> for Trouble {
    fn from(error: sandbox::Error) -> Self {
        if matches!(error, sandbox::Error::Cancelled) { Self::Cancelled } else { Self::ours(error) }
    }
}

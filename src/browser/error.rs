//! What can go wrong, and whose fault it is.

use serde::Deserialize;

/// The result of a browser call.
pub type Result<T> = std::result::Result<T, Error>;

/// A failed browser call.
#[derive(Clone, Debug, thiserror::Error, Deserialize)]
#[error("{message}")]
pub struct Error {
    /// Which sort of failure.
    pub kind: ErrorKind,
    /// What happened, and what is there instead.
    pub message: String,
}

/// The sorts of failure that callers treat differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ErrorKind {
    /// The call itself is wrong: a bad selector, an unknown key, an address outside the app.
    Usage,
    /// No element matched. The locator may be stale.
    NoMatch,
    /// Several elements matched. The locator may be stale.
    Ambiguous,
    /// The element is there but hidden, disabled or covered.
    NotActionable,
    /// An assertion found its subject, with a wrong value.
    Mismatch,
    /// The app's page crashed, hung or did not load.
    Page,
    /// The browser is missing, died or stopped answering. This is never the app's fault; the next call restarts it.
    Browser,
    /// The caller's token was cancelled.
    Cancelled,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(super) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(super) fn page(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Page, message)
    }

    pub(super) fn browser(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Browser, message)
    }

    /// Whether it says nothing about the app or the call, so that work must pause instead of failing.
    pub fn is_ours(&self) -> bool {
        matches!(self.kind, ErrorKind::Browser | ErrorKind::Cancelled)
    }
}

//! Why a command stopped short, and the status that it exits with.

use std::fmt::Display;

use crate::agent::Pause;
use crate::domain::event::Status;

/// The exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    Usage = 2,
    Unverified = 3,
    Interrupted = 130,
}

/// A cause, with the next step where there is one.
#[derive(Debug)]
pub struct Error {
    pub message: String,
    pub exit: Exit,
}

impl Error {
    /// Bad usage or set-up.
    pub fn usage(message: impl Display) -> Self {
        Self { message: message.to_string(), exit: Exit::Usage }
    }

    /// Our own fault, once work has begun.
    pub fn ours(message: impl Display) -> Self {
        Self { message: message.to_string(), exit: Exit::Unverified }
    }
}

/// An error that reaches a command unexplained was met while setting up.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::usage(error)
    }
}

impl From<Pause> for Error {
    fn from(pause: Pause) -> Self {
        match pause {
            Pause::Interrupted => Self { message: "interrupted".into(), exit: Exit::Interrupted },
            Pause::Because(cause) => Self::usage(cause),
        }
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => Self::Passed,
            Status::Failed => Self::Failed,
            Status::Unverified | Status::Paused => Self::Unverified,
        }
    }
}

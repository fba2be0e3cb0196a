//! What happens in a run: events, which are stored, and live news, which is not.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::book::Note;
use super::conversation::Talk;
use super::id::Commit;
use super::job::{Job, Settings};
use super::ledger::Bill;
use super::plan::Spec;
use super::sprint::Inspection;
use super::step::Step;
use super::verdict::{Outcome, Verdict};

/// The version of the journal's format.
pub const FORMAT: u32 = 1;

/// One line of the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Its line number.
    pub seq: u64,
    /// When it happened.
    pub at: Timestamp,
    /// What happened.
    pub event: Event,
}

/// Something that happened and must not be forgotten.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The first event of every run.
    Started {
        /// The [`FORMAT`] of the journal.
        format: u32,
        /// What is to be done.
        job: Box<Job>,
        /// How.
        settings: Settings,
    },
    /// The run carries on, with these settings.
    Resumed(Settings),
    /// The user left a message.
    Steering {
        /// Its name in the inbox, which keeps it from being taken twice.
        id: String,
        /// The message.
        text: String,
    },
    /// The spec was written, or the user edited it.
    Specified(Spec),
    /// The user edited the app, so the latest round is to be committed and judged again.
    Amended,
    /// Work on a step began.
    Began(Step),
    /// Something was said in the conversation of the step at work.
    Talk(Talk),
    /// A request was paid for and its reply was lost.
    Wasted(Bill),
    /// The built app made a request through the gateway.
    AppSpent(Bill),
    /// The evidence grew.
    Noted(Note),
    /// The workspace was committed.
    Committed(Commit),
    /// What an existing app already did wrong, and is excused for.
    Baseline(Vec<String>),
    /// The gates, the sensors and the earlier checks have run.
    Inspected(Inspection),
    /// A commit was decided.
    Decided(Verdict),
    /// A design round took the lead, or did not.
    Ranked {
        /// Whether it is the best so far.
        leads: bool,
    },
    /// The best design round was put back as the app.
    Restored(Commit),
    /// The run ended or paused.
    Ended(Ending),
}

/// Why a run is not running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    /// The result.
    pub status: Status,
    /// The cause and the next step, where the verdict does not say it all.
    pub reason: String,
}

/// The result of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Everything is shown to hold.
    Passed,
    /// Something failed.
    Failed,
    /// Nothing failed, and something is unproven.
    Unverified,
    /// A limit was reached, or the fault is ours.
    Paused,
}

/// News for whoever is watching. It is never stored.
#[derive(Clone, Debug, PartialEq)]
pub enum Live {
    /// What is going on now: a program's `@step`, or a task of the harness.
    Doing(String),
    /// A request will be tried again.
    Waiting {
        /// Why it failed.
        cause: String,
        /// How long until the next try.
        delay: Duration,
    },
    /// Something that the user should know.
    Notice(String),
}

impl Ending {
    /// A pause.
    pub fn paused(reason: impl fmt::Display) -> Self {
        Self { status: Status::Paused, reason: reason.to_string() }
    }
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Passed,
            Outcome::Fail => Self::Failed,
            Outcome::Unverified => Self::Unverified,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

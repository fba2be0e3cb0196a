//! A check, and what came of running it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::id::{Commit, ItemId};
use super::message::Picture;
use super::verdict::Outcome;

/// The evidence for one item, with all that is needed to run it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// The item or finding that it proves.
    pub item: ItemId,
    /// What the item says.
    pub behavior: String,
    /// The date that the page sees on every run.
    pub date: Timestamp,
    /// The JavaScript: the fixtures that it uses, then one call of `check`.
    pub source: String,
    /// The model replies that the app got when it first ran, as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tape: Option<String>,
}

/// The source of each function that the evaluator gave to `check`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Steps {
    /// Sets the scene.
    pub arrange: Option<String>,
    /// What the user does.
    pub act: Option<String>,
    /// Stands in for `act` in the knockout.
    pub control: Option<String>,
    /// What must then be so.
    pub assert: String,
}

/// The sources of the functions that checks share, by name.
pub type Fixtures = BTreeMap<String, String>;

/// What running a check showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    /// A new check passed twice and failed its knockout.
    Admitted,
    /// A new check failed.
    Failed,
    /// A new check proves nothing.
    Unproven,
    /// An admitted check passed again.
    Held,
    /// An admitted check got a wrong value, and passes on its last good commit.
    Regressed,
    /// An admitted check no longer finds its element, which may be a redesign.
    Stale,
    /// An admitted check both passed and failed on one commit.
    Flaky,
    /// An admitted check cannot tell: it fails on its last good commit too, or lacks a recorded reply.
    Broken,
}

/// The record of one trial of a check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// The item or finding.
    pub item: ItemId,
    /// What it ran on.
    pub commit: Commit,
    /// What that showed.
    pub ruling: Ruling,
    /// The phase and statement, with expected against received; or what matched.
    pub message: String,
    /// The check, when it is new.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// The evaluator's reason for replacing an earlier check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The page at the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
    /// The findings that it shows to be mended, having failed on their commits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closes: Vec<ItemId>,
}

impl Attempt {
    /// A record with nothing attached.
    pub fn new(item: ItemId, commit: Commit, ruling: Ruling, message: String) -> Self {
        Self { item, commit, ruling, message, check: None, why: None, picture: None, closes: Vec::new() }
    }
}

impl Ruling {
    /// What it means for the item.
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Admitted | Self::Held => Outcome::Pass,
            Self::Failed | Self::Regressed | Self::Stale => Outcome::Fail,
            Self::Unproven | Self::Flaky | Self::Broken => Outcome::Unverified,
        }
    }
}

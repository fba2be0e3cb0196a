//! A sprint as far as it has come: its negotiation, and its rounds of building and evaluating.

use serde::{Deserialize, Serialize};

use super::contract::{Contract, Review};
use super::id::{Commit, ItemId};
use super::message::Picture;
use super::sensor::Observation;
use super::submission::{Grading, Handoff, Handover, Preference, Side};
use super::verdict::Verdict;

/// One sprint. The modes without sprints have one.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Sprint {
    /// The generator's offers.
    pub proposals: Vec<Contract>,
    /// The evaluator's answers.
    pub reviews: Vec<Review>,
    /// What was agreed.
    pub contract: Option<Contract>,
    /// The items and findings that the sprint before left open.
    pub carried: Vec<ItemId>,
    /// The builds.
    pub rounds: Vec<Round>,
    /// What conversations left to their successors.
    pub handoffs: Vec<Handoff>,
    /// How many rounds had been built when the user last granted more.
    pub reopened_after: usize,
}

/// One build, and all that was found out about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Round {
    /// The generator's account.
    pub handover: Handover,
    /// The commit, once it is made.
    pub commit: Option<Commit>,
    /// What the harness found with no model.
    pub inspection: Option<Inspection>,
    /// The screenshots that the evaluator took and saw.
    pub pictures: Vec<Picture>,
    /// The evaluator's gradings; the last one counts.
    pub gradings: Vec<Grading>,
    /// The decision on the evidence so far, unless newer evidence waits for one.
    pub verdict: Option<Verdict>,
    /// The comparisons with the best earlier round: first as B, then as A.
    pub preferences: Vec<Preference>,
    /// Whether it was the best design round when it ended.
    pub took_lead: Option<bool>,
}

/// What the harness finds on a commit with no model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// The gates that failed.
    pub gates: Vec<String>,
    /// What the sensors noticed, unless the app did not start.
    pub observations: Option<Vec<Observation>>,
    /// The first page at desktop width, then at phone width.
    pub pictures: Vec<Picture>,
    /// The first page's outline.
    pub snapshot: String,
}

impl Sprint {
    /// The number, from 1, of the best design round so far.
    pub fn leader(&self) -> Option<usize> {
        self.rounds.iter().rposition(|round| round.took_lead == Some(true)).map(|index| index + 1)
    }
}

impl Round {
    /// In how many of its comparisons it was preferred.
    pub fn wins(&self) -> usize {
        self.preferences.iter().zip([Side::B, Side::A]).filter(|(preference, own)| preference.better == *own).count()
    }
}

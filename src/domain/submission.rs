//! The results that end a step, and what each must hold.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::contract::{Contract, Review};
use super::id::{self, CriterionId, ItemId};
use super::plan::Plan;
use super::rubric::{Rubric, Score};

/// What an agent gave to `submit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Submission {
    /// Ends planning.
    Plan(Plan),
    /// Ends proposing, or exploring.
    Proposal(Contract),
    /// Ends reviewing.
    Review(Review),
    /// Ends building.
    Handover(Handover),
    /// Ends evaluating.
    Grading(Grading),
    /// Ends comparing.
    Preference(Preference),
    /// Ends a conversation, not its step.
    Handoff(Handoff),
}

/// The generator's account of a build. The evaluator never sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Handover {
    /// What was built.
    pub summary: String,
    /// What is known to be missing.
    #[serde(default)]
    pub gaps: Vec<String>,
    /// In a design round, what became of the earlier direction.
    #[serde(default)]
    pub strategy: Option<Strategy>,
}

/// The generator's choice in a design round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// The same direction, done better.
    Refine,
    /// Another direction.
    Pivot,
}

/// The evaluator's judgement of what no check can show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grading {
    /// One for each judged criterion.
    #[serde(default)]
    pub scores: BTreeMap<CriterionId, Score>,
    /// One for each judged item that is due.
    #[serde(default)]
    pub judged: BTreeMap<ItemId, Judgement>,
    /// What to improve.
    pub critique: String,
}

/// The grade of a judged item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judgement {
    /// Whether it is met.
    pub pass: bool,
    /// What the screenshot showed.
    pub reason: String,
}

/// The evaluator's choice between two designs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preference {
    /// The better one.
    pub better: Side,
    /// Why.
    pub reason: String,
}

/// A place in a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// Shown first.
    A,
    /// Shown second.
    B,
}

/// What one conversation leaves to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Handoff {
    /// Where the work stands.
    pub state: String,
    /// What is left to do.
    #[serde(default)]
    pub next: Vec<String>,
}

impl Grading {
    /// Checks that exactly the rubric's criteria are scored, and that the judged items that are due are graded.
    pub fn validate(&self, rubric: &Rubric, due: &[&ItemId]) -> Result<(), String> {
        let criteria: Vec<&CriterionId> = rubric.judged().map(|criterion| &criterion.id).collect();
        if let Some(unknown) = self.scores.keys().find(|id| !criteria.contains(id)) {
            return Err(format!("`scores` has {unknown}, but the criteria to score are: {}", id::list(criteria)));
        }
        let missing = id::list(criteria.iter().filter(|id| !self.scores.contains_key(id)));
        if !missing.is_empty() {
            return Err(format!("`scores` lacks: {missing}"));
        }
        if let Some((id, _)) = self.scores.iter().find(|(_, score)| score.reason.trim().is_empty()) {
            return Err(format!("the score for {id} has no reason"));
        }
        let missing = id::list(due.iter().filter(|id| !self.judged.contains_key(id)));
        if missing.is_empty() { Ok(()) } else { Err(format!("`judged` lacks: {missing}")) }
    }
}

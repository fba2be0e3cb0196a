//! The decision on a commit. It follows from the evidence alone.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::book::Book;
use super::contract::{Item, Kind};
use super::id::{CriterionId, ItemId};
use super::rubric::{Criterion, Measure, Rubric};
use super::sensor::{Observation, Sensor};
use super::submission::{Grading, Judgement};

/// The result for one item or criterion, or for all. The greater is the worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Shown to hold.
    Pass,
    /// Not shown either way. It is never a pass.
    Unverified,
    /// Shown not to hold.
    Fail,
}

/// All that a verdict rests on.
#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    /// The gates that failed.
    pub gates: &'a [String],
    /// What the sensors noticed, if the app could be surveyed.
    pub observations: Option<&'a [Observation]>,
    /// Whether the app's data could be thrown away, without which no control is probed.
    pub disposable: bool,
    /// Checks and findings.
    pub book: &'a Book,
    /// The evaluator's grading of this commit, if it was asked.
    pub grading: Option<&'a Grading>,
    /// The grades of judged items that are not due again.
    pub settled: &'a BTreeMap<ItemId, Judgement>,
    /// Whether the evaluator has seen a screenshot that it took of this commit.
    pub looked: bool,
    /// Whether the evaluator can see pictures at all.
    pub sighted: bool,
}

/// The decision, and its grounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The worst of its parts.
    pub outcome: Outcome,
    /// The gates that failed.
    pub gates: Vec<String>,
    /// Every item in force.
    pub items: Vec<ItemVerdict>,
    /// Every criterion.
    pub criteria: Vec<CriterionVerdict>,
    /// The blocking findings that are open.
    pub findings: Vec<ItemId>,
    /// The evaluator's critique.
    pub critique: String,
}

/// The decision on one item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemVerdict {
    /// Which item.
    pub id: ItemId,
    /// Its result.
    pub status: Outcome,
    /// The evidence, or what is missing.
    pub note: String,
}

/// The decision on one criterion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CriterionVerdict {
    /// Which criterion.
    pub id: CriterionId,
    /// Its result.
    pub status: Outcome,
    /// Its score, or the count of its sensor.
    pub value: Option<f64>,
    /// The evaluator's reason, or what the sensor noticed.
    pub note: String,
}

/// How many of a sensor's observations a verdict quotes.
const QUOTED_OBSERVATIONS: usize = 8;

/// Decides a commit. It passes only if the gates hold, no blocking finding is open, and every item and every
/// criterion is shown to hold.
pub fn decide(items: &[Item], rubric: &Rubric, evidence: Evidence<'_>) -> Verdict {
    let items: Vec<_> = items.iter().map(|item| decide_item(item, evidence)).collect();
    let criteria: Vec<_> = rubric.criteria.iter().map(|criterion| decide_criterion(criterion, evidence)).collect();
    let blocking = evidence.book.open_findings().filter(|finding| finding.defect.blocking);
    let findings: Vec<_> = blocking.map(|finding| finding.id.clone()).collect();
    let parts = items.iter().map(|item| item.status).chain(criteria.iter().map(|criterion| criterion.status));
    let blocked = !evidence.gates.is_empty() || !findings.is_empty();
    Verdict {
        outcome: if blocked { Outcome::Fail } else { parts.max().unwrap_or(Outcome::Unverified) },
        gates: evidence.gates.to_vec(),
        items,
        criteria,
        findings,
        critique: evidence.grading.map(|grading| grading.critique.clone()).unwrap_or_default(),
    }
}

fn decide_item(item: &Item, evidence: Evidence<'_>) -> ItemVerdict {
    let Evidence { book, grading, settled, looked, sighted, .. } = evidence;
    let blocker = book.blocker(&item.id);
    let fresh = grading.and_then(|grading| grading.judged.get(&item.id));
    // A user's item of no kind may be graded by eye, but only a check can make it pass if it has one.
    let checked = book.latest(&item.id).filter(|_| item.kind != Some(Kind::Judged));
    let by_eye = matches!(item.kind, Some(Kind::Judged) | None);
    let (status, note) = match (blocker, checked, fresh.or(settled.get(&item.id)).filter(|_| by_eye)) {
        (_, Some(attempt), _) if attempt.ruling.outcome() == Outcome::Fail => (Outcome::Fail, attempt.message.clone()),
        (Some(finding), ..) => (Outcome::Fail, format!("{}: {}", finding.id, finding.defect.summary)),
        (_, _, Some(Judgement { pass: false, reason })) if looked => (Outcome::Fail, reason.clone()),
        (None, Some(attempt), _) => (attempt.ruling.outcome(), attempt.message.clone()),
        _ if item.kind != Some(Kind::Judged) => (Outcome::Unverified, "no check was run for it".into()),
        _ if !sighted => (Outcome::Unverified, BLIND.into()),
        (None, None, Some(Judgement { pass: true, reason })) if looked || fresh.is_none() => {
            (Outcome::Pass, reason.clone())
        }
        (None, None, Some(_)) => (Outcome::Unverified, "it was graded with no screenshot seen".into()),
        (None, None, None) => (Outcome::Unverified, "it was not graded".into()),
    };
    ItemVerdict { id: item.id.clone(), status, note }
}

const BLIND: &str = "it is judged by eye, and the evaluator's model cannot see pictures";

fn decide_criterion(criterion: &Criterion, evidence: Evidence<'_>) -> CriterionVerdict {
    let unverified = |note: &str| (Outcome::Unverified, None, note.to_owned());
    let (status, value, note) = match &criterion.measure {
        Measure::Judged { visual: true, .. } if !evidence.sighted => unverified(BLIND),
        Measure::Judged { threshold, .. } => {
            match evidence.grading.and_then(|grading| grading.scores.get(&criterion.id)) {
                Some(given) => (Outcome::of(given.score >= *threshold), Some(given.score), given.reason.clone()),
                None => unverified("it was not scored"),
            }
        }
        Measure::Sensed { sensor: Sensor::DeadControl, .. } if !evidence.disposable => {
            unverified("controls are never probed on a bare URL; grade the app's folder")
        }
        Measure::Sensed { sensor, max } => match evidence.observations {
            Some(all) => {
                let seen: Vec<_> = all.iter().filter(|observation| observation.sensor == *sensor).collect();
                let quoted: Vec<_> = seen.iter().take(QUOTED_OBSERVATIONS).map(ToString::to_string).collect();
                (Outcome::of(seen.len() as u64 <= *max), Some(seen.len() as f64), quoted.join("\n"))
            }
            None => unverified("the app could not be surveyed"),
        },
    };
    CriterionVerdict { id: criterion.id.clone(), status, value, note }
}

impl Outcome {
    fn of(holds: bool) -> Self {
        if holds { Self::Pass } else { Self::Fail }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Unverified => "unverified",
            Self::Fail => "fail",
        })
    }
}

impl Verdict {
    /// The ids of the items, criteria and findings that have this outcome.
    pub fn ids(&self, outcome: Outcome) -> Vec<&str> {
        let items = self.items.iter().filter(|item| item.status == outcome).map(|item| item.id.0.as_str());
        let criteria = self.criteria.iter().filter(|it| it.status == outcome).map(|it| it.id.0.as_str());
        let findings = self.findings.iter().filter(|_| outcome == Outcome::Fail).map(|id| id.0.as_str());
        items.chain(criteria).chain(findings).collect()
    }

    /// How many items pass.
    pub fn passed(&self) -> usize {
        self.items.iter().filter(|item| item.status == Outcome::Pass).count()
    }

    /// Whether evaluating the same commit again could prove what is unproven.
    pub fn has_provable_gaps(&self) -> bool {
        self.items.iter().any(|item| item.status == Outcome::Unverified && item.note != BLIND)
    }

    /// The weighted mean of the scores. It ranks rounds, and decides nothing.
    pub fn mean(&self, rubric: &Rubric) -> Option<f64> {
        let weighted =
            rubric.criteria.iter().zip(&self.criteria).filter_map(|(criterion, given)| match criterion.measure {
                Measure::Judged { weight, .. } => Some((given.value? * weight, weight)),
                Measure::Sensed { .. } => None,
            });
        weighted.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map(|(sum, weights)| sum / weights)
    }
}

#[cfg(test)]
mod tests;

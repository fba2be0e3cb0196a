//! The evaluator's evidence so far: the checks that stand, those that wait for a fix, and the findings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::check::{Attempt, Check, Fixtures, Ruling};
use super::contract::FINDING_PREFIX;
use super::id::{Commit, ItemId};
use super::verdict::Outcome;

/// All evidence that outlives a round.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Book {
    /// The commit under test.
    pub commit: Commit,
    /// The checks of each item and finding.
    pub slots: BTreeMap<ItemId, Slot>,
    /// The shared steps that new checks can use.
    pub fixtures: Fixtures,
    /// Every finding, open or not.
    pub findings: Vec<Finding>,
}

/// The checks of one item.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slot {
    /// The admitted check.
    pub standing: Option<Check>,
    /// The last commit on which it passed.
    pub last_good: Option<Commit>,
    /// Whether it needs three straight passes to count again.
    pub flaky: bool,
    /// A check that failed when it was written. It is tried on each new commit until it is admitted.
    pub candidate: Option<Check>,
    /// The commits on which the [`current`](Self::current) check failed.
    pub failed_on: Vec<Commit>,
    /// The attempt that counts on the commit under test.
    pub latest: Option<Attempt>,
}

/// A defect as the evaluator describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defect {
    /// What is wrong.
    pub summary: String,
    /// Whether it fails the sprint.
    pub blocking: bool,
    /// The items that it fails, if it is blocking.
    #[serde(default)]
    pub items: Vec<ItemId>,
    /// The place in the app or its source.
    #[serde(default, rename = "where")]
    pub place: Option<String>,
    /// How it might be mended.
    #[serde(default)]
    pub fix: Option<String>,
}

/// A defect on record.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// `finding-1`, and so on.
    pub id: ItemId,
    /// Where it was seen.
    pub commit: Commit,
    /// What was seen.
    #[serde(flatten)]
    pub defect: Defect,
    /// How it ended, once it has.
    pub closed: Option<Closure>,
}

/// The two ways in which a finding ends.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Closure {
    /// The evaluator took it back, for this reason.
    Retracted(String),
    /// The check of this item showed the fix.
    Mended(ItemId),
}

/// A change to the book.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// A check ran.
    Attempt(Box<Attempt>),
    /// A fixture was saved.
    Fixture {
        /// Its name.
        name: String,
        /// Its function.
        source: String,
    },
    /// A finding was filed.
    Finding(Defect),
    /// A finding was taken back.
    Retraction {
        /// Which one.
        finding: ItemId,
        /// Why.
        why: String,
    },
}

impl Book {
    /// A book that starts with checks admitted elsewhere.
    pub fn with_checks(checks: &[Check]) -> Self {
        let slot = |check: &Check| (check.item.clone(), Slot { standing: Some(check.clone()), ..Slot::default() });
        Self { slots: checks.iter().map(slot).collect(), ..Self::default() }
    }

    /// Turns to a new commit, on which nothing has been shown yet.
    pub fn turn_to(&mut self, commit: Commit) {
        self.commit = commit;
        self.slots.values_mut().for_each(|slot| slot.latest = None);
    }

    /// The id that the next finding gets.
    pub fn next_finding(&self) -> ItemId {
        ItemId(format!("{FINDING_PREFIX}{}", self.findings.len() + 1))
    }

    /// The findings that are neither retracted nor mended.
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.closed.is_none())
    }

    /// An open finding that fails this item.
    pub fn blocker(&self, item: &ItemId) -> Option<&Finding> {
        self.open_findings().find(|finding| finding.defect.blocking && finding.concerns(item))
    }

    /// The findings that were closed on the commit under test by a check other than their own.
    pub fn closed_by_items(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| match &finding.closed {
            Some(Closure::Mended(item)) if *item != finding.id => {
                self.latest(item).is_some_and(|attempt| attempt.closes.contains(&finding.id))
            }
            _ => false,
        })
    }

    /// The attempt that counts for an item on the commit under test.
    pub fn latest(&self, item: &ItemId) -> Option<&Attempt> {
        self.slots.get(item)?.latest.as_ref()
    }

    /// Records a change.
    pub fn apply(&mut self, note: Note) {
        match note {
            Note::Attempt(attempt) => {
                for finding in &attempt.closes {
                    self.close(finding, Closure::Mended(attempt.item.clone()));
                }
                self.slots.entry(attempt.item.clone()).or_default().apply(*attempt);
            }
            Note::Fixture { name, source } => drop(self.fixtures.insert(name, source)),
            Note::Finding(defect) => {
                self.findings.push(Finding {
                    id: self.next_finding(),
                    commit: self.commit.clone(),
                    defect,
                    closed: None,
                });
            }
            Note::Retraction { finding, why } => self.close(&finding, Closure::Retracted(why)),
        }
    }

    fn close(&mut self, id: &ItemId, closure: Closure) {
        if let Some(finding) = self.findings.iter_mut().find(|finding| finding.id == *id) {
            finding.closed = Some(closure);
        }
    }
}

impl Finding {
    /// Whether a check of this item could show it to be mended.
    pub fn concerns(&self, item: &ItemId) -> bool {
        self.id == *item || self.defect.items.contains(item)
    }
}

impl Slot {
    /// The check that speaks for the item on a new commit.
    pub fn current(&self) -> Option<&Check> {
        self.candidate.as_ref().or(self.standing.as_ref())
    }

    /// Whether another check may take this item only with a reason: the present one failed, or is admitted and in doubt.
    pub fn needs_reason(&self) -> bool {
        self.latest.as_ref().is_some_and(|attempt| match attempt.ruling.outcome() {
            Outcome::Pass => false,
            Outcome::Fail => true,
            Outcome::Unverified => self.standing.is_some(),
        })
    }

    fn apply(&mut self, attempt: Attempt) {
        let passes = self.latest.as_ref().is_some_and(|latest| latest.ruling.outcome() == Outcome::Pass);
        let is_other = attempt.check.as_ref().is_some_and(|check| Some(check) != self.current());
        match attempt.ruling {
            // A check that passes here is not displaced by one that proves nothing, nor silently by another.
            Ruling::Unproven if passes => return,
            Ruling::Admitted if passes && attempt.why.is_none() && attempt.closes.is_empty() => return,
            Ruling::Admitted => {
                *self =
                    Self { standing: attempt.check.clone(), last_good: Some(attempt.commit.clone()), ..Self::default() }
            }
            Ruling::Failed => self.candidate = attempt.check.clone(),
            Ruling::Unproven => self.candidate = None,
            Ruling::Held => (self.last_good, self.flaky) = (Some(attempt.commit.clone()), false),
            Ruling::Flaky => self.flaky = true,
            Ruling::Regressed | Ruling::Stale | Ruling::Broken => {}
        }
        if is_other || attempt.ruling == Ruling::Unproven {
            self.failed_on.clear();
        }
        if attempt.ruling.outcome() == Outcome::Fail {
            self.failed_on.push(attempt.commit.clone());
        }
        self.latest = Some(attempt);
    }
}

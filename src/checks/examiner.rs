//! Applies admission and replay to the evidence in a journal.

use std::sync::Arc;

use jiff::Timestamp;

use super::admission::{self, Judgment};
use super::lab::{Lab, Subject};
use super::rig::Rig;
use super::trial::{Fate, Variant};
use super::{Trouble, each, replay, source};
use crate::domain::book::{Note, Slot};
use crate::domain::check::{Attempt, Check, Ruling, Steps};
use crate::domain::contract::{Item, Kind};
use crate::domain::event::{Event, Live};
use crate::domain::id::{self, Commit, ItemId};
use crate::domain::verdict::Outcome;
use crate::journal::Journal;

/// Rules on checks against one version of an app.
pub struct Examiner {
    journal: Arc<Journal>,
    lab: Arc<Lab>,
    rig: Arc<Rig>,
}

/// Why a check was not tried. Nothing is recorded.
#[derive(Debug)]
pub struct Refusal {
    /// How the item stands.
    pub outcome: Outcome,
    /// What to do about it.
    pub message: String,
}

impl Examiner {
    /// Builds the subject, unless the lab has it.
    pub fn new(journal: &Arc<Journal>, lab: &Arc<Lab>, subject: &Subject) -> Result<Self, Trouble> {
        Ok(Self { journal: Arc::clone(journal), lab: Arc::clone(lab), rig: lab.rig(subject)? })
    }

    /// Tries a new check for an item or a finding, and records what that shows.
    pub fn examine(
        &self,
        item: &ItemId,
        steps: &Steps,
        why: Option<String>,
    ) -> Result<Result<Attempt, Refusal>, Trouble> {
        let why = why.filter(|why| !why.trim().is_empty());
        let check = match self.draft(item, steps, why.is_some()) {
            Ok(check) => check,
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.journal.tell(Live::Doing(format!("checking {item}")));
        let attempt = self.admit(check, why)?;
        self.record(&attempt)?;
        Ok(Ok(attempt))
    }

    /// Tries again each check that does not pass and holds the fixture's old text, now with its new one.
    pub fn refit(&self, name: &str, old: &str) -> Result<Vec<Attempt>, Trouble> {
        let book = self.journal.state().book.clone();
        let failing = book.slots.values().filter(|slot| slot.needs_reason()).filter_map(Slot::current);
        let refit = |check: &Check| {
            Some(Check { source: source::refit(&check.source, name, old, &book.fixtures)?, ..check.clone() })
        };
        let why = format!("the evaluator saved its fixture \"{name}\" again");
        let checks: Vec<Check> = failing.filter_map(refit).collect();
        let attempts = each(&checks, self.rig.width(), |check| self.admit(check.clone(), Some(why.clone())))?;
        attempts.iter().try_for_each(|attempt| self.record(attempt))?;
        Ok(attempts)
    }

    /// Replays the checks of these items, and records what that shows.
    ///
    /// One that has just held on these very files, when the generator ran it, is not run again. That is not so once it
    /// has faltered, or a generator could get a flaky check through by trying until it passes.
    pub fn guard(&self, items: &[ItemId]) -> Result<(), Trouble> {
        let mut to_run = Vec::new();
        for item in items {
            let slot = self.journal.state().book.slots.get(item).cloned().unwrap_or_default();
            let is_trusted = !slot.flaky && !self.rig.shared.faltered.lock().contains(item);
            match slot.current().filter(|check| is_trusted && self.rig.held.lock().contains(&check.source)) {
                Some(check) => self.record(&self.attempt(check, Judgment::held())?)?,
                None => to_run.push(item.clone()),
            }
        }
        self.replay(&to_run)?.iter().try_for_each(|attempt| self.record(attempt))
    }

    /// Runs the saved checks of these items in parallel. One that has never passed is tried for admission.
    pub fn replay(&self, items: &[ItemId]) -> Result<Vec<Attempt>, Trouble> {
        let slots: Vec<Slot> =
            items.iter().filter_map(|item| self.journal.state().book.slots.get(item).cloned()).collect();
        let attempts = each(&slots, self.rig.width(), |slot| {
            let Some(check) = slot.current() else { return Ok(None) };
            self.journal.tell(Live::Doing(format!("replaying {}", check.item)));
            if slot.candidate.is_some() {
                let why = slot.standing.as_ref().map(|_| "it found a fault that the earlier check missed".to_owned());
                return self.admit(check.clone(), why).map(Some);
            }
            let judgment = replay::replay(&self.rig, check, slot.flaky)?;
            match judgment.ruling {
                Ruling::Held => self.rig.held.lock().insert(check.source.clone()),
                _ => self.rig.shared.faltered.lock().insert(check.item.clone()),
            };
            self.attempt(check, judgment).map(Some)
        })?;
        let mut attempts: Vec<_> =
            slots.iter().zip(attempts).filter_map(|(slot, attempt)| Some((slot, attempt?))).collect();
        attempts.iter_mut().try_for_each(|(slot, attempt)| self.look_back(slot, attempt))?;
        Ok(attempts.into_iter().map(|(_, attempt)| attempt).collect())
    }

    /// Makes an attempt count.
    pub fn record(&self, attempt: &Attempt) -> Result<(), Trouble> {
        self.journal.append(Event::Noted(Note::Attempt(Box::new(attempt.clone())))).map_err(Trouble::ours)
    }

    /// The check to try, if there is one to try. Outside a run there is no contract, so any id will do.
    fn draft(&self, id: &ItemId, steps: &Steps, has_reason: bool) -> Result<Check, Refusal> {
        let state = self.journal.state();
        let (book, items) = (&state.book, state.items());
        let refuse = |message: String| Refusal { outcome: Outcome::Unverified, message };
        let finding = book.findings.iter().find(|finding| finding.id == *id);
        let item = match (items.iter().find(|item| item.id == *id), finding) {
            (Some(item), _) => item.clone(),
            (None, Some(finding)) => {
                Item { behavior: format!("This no longer happens: {}", finding.defect.summary), ..Item::default() }
            }
            (None, None) if state.step.is_none() => Item::default(),
            (None, None) => {
                let known = id::list(items.iter().map(|item| &item.id).chain(book.open_findings().map(|it| &it.id)));
                return Err(refuse(format!("there is no such item or finding; there are: {known}")));
            }
        };
        match (item.kind, &steps.act, &steps.control) {
            (Some(Kind::Judged), ..) => return Err(refuse("it is a judged item: grade it in `submit`".into())),
            (Some(Kind::Action), None, _) => {
                return Err(refuse("it is an action item, so its check needs `act`".into()));
            }
            (Some(Kind::Presence), Some(_), _) => {
                return Err(refuse("it is a presence item, so it takes no `act`; get there in `arrange`".into()));
            }
            (_, None, Some(_)) => return Err(refuse("`control` stands in for `act`, which is missing".into())),
            _ => {}
        }
        let source = source::compose(id, steps, &book.fixtures);
        let slot = book.slots.get(id).filter(|_| state.step.is_some());
        let is_same = slot.and_then(Slot::current).is_some_and(|check| check.source == source);
        match slot.and_then(|slot| Some((slot.needs_reason(), slot.latest.as_ref()?))) {
            // No reason undoes a failure of the very same check: that would be trying until it passes.
            Some((_, latest)) if is_same && (!has_reason || latest.ruling.outcome() == Outcome::Fail) => {
                Err(Refusal { outcome: latest.ruling.outcome(), message: latest.message.clone() })
            }
            Some((true, latest)) if !has_reason => Err(Refusal {
                outcome: latest.ruling.outcome(),
                message: "not run: it replaces a check that did not pass on this commit, so it needs `why`".into(),
            }),
            _ => {
                let date = self.lab.supplies().machine.date.get().copied().unwrap_or_else(Timestamp::now);
                Ok(Check { item: id.clone(), behavior: item.behavior, date, source, tape: None })
            }
        }
    }

    fn admit(&self, mut check: Check, why: Option<String>) -> Result<Attempt, Trouble> {
        let judgment = admission::admit(&self.rig, &mut check)?;
        let attempt = self.attempt(&check, judgment)?;
        Ok(Attempt { check: Some(check), why, ..attempt })
    }

    fn attempt(&self, check: &Check, Judgment { ruling, message, picture }: Judgment) -> Result<Attempt, Trouble> {
        let commit = self.journal.state().book.commit.clone();
        let picture = picture.map(|bytes| self.journal.blobs().put(&bytes)).transpose().map_err(Trouble::ours)?;
        let mut attempt = Attempt { picture, ..Attempt::new(check.item.clone(), commit, ruling, message) };
        if ruling.outcome() == Outcome::Pass {
            self.close_findings(check, &mut attempt)?;
        }
        Ok(attempt)
    }

    /// A check that passes closes the findings on whose commits it does not.
    fn close_findings(&self, check: &Check, attempt: &mut Attempt) -> Result<(), Trouble> {
        let book = self.journal.state().book.clone();
        let slot =
            book.slots.get(&check.item).filter(|slot| slot.current().is_some_and(|it| it.source == check.source));
        for finding in book.open_findings().filter(|finding| finding.concerns(&check.item)) {
            let failed_there = slot.is_some_and(|slot| slot.failed_on.contains(&finding.commit));
            let is_untried = attempt.ruling == Ruling::Admitted && finding.commit != book.commit;
            if failed_there || (is_untried && self.passes_on(&finding.commit, check)? == Some(false)) {
                attempt.closes.push(finding.id.clone());
            } else if attempt.ruling == Ruling::Admitted {
                let note =
                    format!("{} stays open: this check passes on the commit where it was filed, too.", finding.id);
                attempt.message = format!("{}\n{note}", attempt.message).trim().into();
            }
        }
        Ok(())
    }

    /// A check that fails on its last good commit too says nothing about this one.
    fn look_back(&self, slot: &Slot, attempt: &mut Attempt) -> Result<(), Trouble> {
        let failed = matches!(attempt.ruling, Ruling::Regressed | Ruling::Stale);
        let (Some(check), Some(good), true) = (&slot.standing, &slot.last_good, failed) else { return Ok(()) };
        self.journal.tell(Live::Doing(format!("replaying {} on its last good commit", check.item)));
        if self.passes_on(good, check)? != Some(true) {
            attempt.ruling = Ruling::Broken;
            attempt.message = format!("it now fails on its last good commit too: {}", attempt.message);
        }
        Ok(())
    }

    /// None if the trial shows nothing.
    fn passes_on(&self, commit: &Commit, check: &Check) -> Result<Option<bool>, Trouble> {
        match self.lab.on_earlier(commit, |rig| rig.trial(check, Variant::Again)) {
            Ok(trial) => Ok(match trial.fate {
                Fate::Passed => Some(true),
                Fate::Failed(..) => Some(false),
                Fate::Void(_) => None,
            }),
            Err(Trouble::App(_)) => Ok(None),
            Err(ours) => Err(ours),
        }
    }
}

//! What the page tells of a run's past, and the run's state has let go of.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::domain::book::Note;
use crate::domain::check::{Attempt, Check};
use crate::domain::event::{Entry, Event};
use crate::domain::id::{Commit, ItemId};
use crate::domain::state::State;
use crate::domain::step::{Phase, Step};

#[derive(Default)]
pub(super) struct History {
    /// The trials of each item's checks, oldest first.
    pub trials: BTreeMap<ItemId, Vec<Trial>>,
    pub steering: Vec<Steer>,
    /// The commit that each sprint's first build started from, by the sprint's number.
    pub bases: BTreeMap<u32, Commit>,
    head: Option<Commit>,
}

/// An attempt, which also stands for the like ones just before it: a check is replayed on every commit.
pub(super) struct Trial {
    pub attempt: Attempt,
    pub step: Option<Step>,
    pub times: usize,
}

/// A message from the user.
pub(super) struct Steer {
    pub at: Timestamp,
    pub step: Option<Step>,
    pub text: String,
}

impl History {
    pub fn visit(&mut self, entry: &Entry, before: &State) {
        match &entry.event {
            Event::Noted(Note::Attempt(attempt)) => self.tried(attempt, before.step),
            Event::Steering { text, .. } => {
                self.steering.push(Steer { at: entry.at, step: before.step, text: text.clone() });
            }
            Event::Committed(commit) => self.head = Some(commit.clone()),
            Event::Began(Step { phase: Phase::Build, sprint, .. }) => {
                if let Some(head) = &self.head {
                    self.bases.entry(*sprint).or_insert_with(|| head.clone());
                }
            }
            _ => {}
        }
    }

    fn tried(&mut self, attempt: &Attempt, step: Option<Step>) {
        // The recorded replies of the app's model can be large, and the page does not show them.
        let check = attempt.check.clone().map(|check| Check { tape: None, ..check });
        let trial = Trial { attempt: Attempt { check, ..attempt.clone() }, step, times: 1 };
        let trials = self.trials.entry(attempt.item.clone()).or_default();
        match trials.last_mut().filter(|last| repeats(&trial.attempt, &last.attempt)) {
            Some(last) => *last = Trial { times: last.times + 1, ..trial },
            None => trials.push(trial),
        }
    }
}

fn repeats(new: &Attempt, old: &Attempt) -> bool {
    (new.ruling, &new.message, &new.check, &new.why, &new.closes)
        == (old.ruling, &old.message, &old.check, &old.why, &old.closes)
}

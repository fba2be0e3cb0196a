//! The model replies of a run, kept so that a live harness can be fed them again.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::book::Note;
use super::conversation::{Stage, Talk, TurnEnd};
use super::event::{Entry, Event, FORMAT};
use super::id::ItemId;
use super::job::{Job, Settings};
use super::money::Usage;
use super::state::State;
use super::step::Step;
use super::verdict::{Outcome, Verdict};

/// What a replay needs of a run: no results, prompts or pictures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// The format of the journal that it came from.
    pub format: u32,
    /// When the run began.
    pub began: Timestamp,
    /// What the run was asked.
    pub job: Job,
    /// Its last settings.
    pub settings: Settings,
    /// The replies, in order.
    pub takes: Vec<Take>,
    /// The verdicts, in order.
    pub verdicts: Vec<Summary>,
    /// The replies that the app itself got during each check.
    pub tapes: BTreeMap<ItemId, String>,
}

/// One reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Take {
    /// The step that it was for.
    pub step: Step,
    /// Whether it answered a request to close the conversation.
    pub closing: bool,
    /// Its prose.
    pub text: String,
    /// Its program.
    pub program: Option<String>,
    /// Whether the program broke off.
    pub cut: bool,
    /// Its tokens.
    pub usage: Usage,
    /// The replies that the app itself got while its program ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tape: Option<String>,
}

/// A verdict, without the words that vary from run to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The decision.
    pub outcome: Outcome,
    /// What failed.
    pub failed: Vec<String>,
    /// What was unproven.
    pub unverified: Vec<String>,
}

impl From<&Verdict> for Summary {
    fn from(verdict: &Verdict) -> Self {
        let ids = |outcome| verdict.ids(outcome).into_iter().map(String::from).collect();
        Self { outcome: verdict.outcome, failed: ids(Outcome::Fail), unverified: ids(Outcome::Unverified) }
    }
}

impl Recording {
    /// Takes what it needs from an entry, given the state before it.
    pub fn observe(&mut self, entry: &Entry, state: &State) {
        match (&entry.event, state.step) {
            (Event::Started { job, settings, .. }, _) => {
                (self.format, self.began, self.job) = (FORMAT, entry.at, (**job).clone());
                self.keep(settings);
            }
            (Event::Resumed(settings), _) => self.keep(settings),
            (Event::Talk(Talk::Turn(turn)), Some(step)) => {
                let conversation = step.phase.role().and_then(|role| state.conversations.get(&role));
                self.takes.push(Take {
                    step,
                    closing: conversation.is_some_and(|it| matches!(it.stage, Stage::Closing(_))),
                    text: turn.reply.text(),
                    program: turn.reply.calls().next().map(|call| call.program.clone()),
                    cut: turn.end == TurnEnd::Interrupted,
                    usage: turn.bill.usage,
                    tape: turn.tape.clone(),
                });
            }
            (Event::Noted(Note::Attempt(attempt)), _) => {
                let tape = attempt.check.as_ref().and_then(|check| check.tape.clone());
                self.tapes.extend(tape.map(|tape| (attempt.item.clone(), tape)));
            }
            (Event::Decided(verdict), _) => self.verdicts.push(verdict.into()),
            _ => {}
        }
    }

    /// The reply for the next turn of the step at work.
    pub fn take(&self, state: &State) -> Option<&Take> {
        self.takes_left(state).next()
    }

    /// The replies for that turn and for the rest of the step.
    pub fn takes_left(&self, state: &State) -> impl Iterator<Item = &Take> + use<'_> {
        let step = state.step;
        self.takes.iter().filter(move |take| Some(take.step) == step).skip(state.step_turns as usize)
    }

    /// The endpoint is left out, since a recording is made to be passed on.
    fn keep(&mut self, settings: &Settings) {
        self.settings = Settings { base_url: None, sandbox: None, ..settings.clone() };
    }
}

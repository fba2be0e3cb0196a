//! Follows the calls of a check: what each phase may do, which inputs it sent, and how its assertions went.
//! Outside a check it allows everything.

use std::fmt;

use serde::Deserialize;

use crate::domain::excerpt;
use crate::script::Fault;

/// How many descriptions of what matched are kept.
const MAX_MATCHES: usize = 4;
/// How much of each.
const MATCH_CHARS: usize = 200;

/// What a host call does to the app.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Looks at the page, a response or the database.
    Read,
    /// Neither looks nor acts: the clock, the viewport, the answer to a dialog.
    Neutral,
    /// A whole gesture, or a request that writes.
    Input,
    /// A key or button goes down. All that follows, up to its release, is the same input.
    Press,
    /// A key or button comes up.
    Release,
    /// Loads a page, or restarts the app on its data.
    Navigate,
    /// Runs the caller's code in the page. It counts as a read.
    Evaluate,
    /// Changes the app behind the user's back: a command, a reset of its data.
    Shell,
}

/// The part of a check that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Anything goes.
    Arrange,
    /// Only what a user can do.
    Act,
    /// The same, in place of `act`.
    Control,
    /// Only reading.
    Assert,
}

/// Why a call about the app failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// No element matched, which may be a redesign.
    Absent,
    /// Several elements matched, which is the locator's fault.
    Ambiguous,
    /// The app gave a wrong value, refused the input, hung or crashed.
    Wrong,
}

/// What was seen of one run of a check.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The phase that began last.
    pub phase: Option<Phase>,
    /// For each gesture of `act` or `control`, whether it was an input and not a navigation.
    gestures: Vec<bool>,
    /// The gesture that was left out.
    pub left_out: Option<usize>,
    /// The call with which it began.
    pub left_out_call: String,
    /// How often `act` stepped the clock, slept or the like.
    pub waits: usize,
    /// Whether `act` threw once an input had been left out.
    pub stumbled: bool,
    /// Whether `assert` read from the app.
    pub read: bool,
    /// Whether `assert` ran an assertion.
    pub asserted: bool,
    /// What the assertions of `assert` matched.
    pub matched: Vec<String>,
    /// The first assertion that failed, caught or not.
    pub failure: Option<(Phase, Miss, String)>,
    /// The latest failed call of this phase.
    pub miss: Option<Miss>,
    /// The first call that its phase did not allow, caught or not.
    pub refusal: Option<String>,
}

/// The watch on one host.
#[derive(Debug, Default)]
pub struct Watch {
    trace: Trace,
    omit: Omit,
    held: usize,
}

/// Which gestures of `act` are not sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Omit {
    /// All are sent.
    #[default]
    Nothing,
    /// The one at this place.
    One(usize),
    /// None is sent, so that they can be counted without effect.
    All,
}

impl Trace {
    /// The gesture that a knockout leaves out: the last input, or the last navigation where there is no other.
    pub fn last_input(&self) -> Option<usize> {
        self.gestures.iter().rposition(|is_input| *is_input).or(self.gestures.len().checked_sub(1))
    }
}

impl Watch {
    /// A watch for one run of a check.
    pub fn new(omit: Omit) -> Self {
        Self { omit, ..Self::default() }
    }

    /// What has been seen so far.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Begins a phase.
    pub fn enter(&mut self, phase: Phase) {
        (self.trace.phase, self.trace.miss, self.held) = (Some(phase), None, 0);
    }

    /// Rules on a call before it is made. False means that the knockout leaves it out, and it must do nothing.
    pub fn admit(&mut self, effect: Effect, call: &str) -> Result<bool, Fault> {
        match (self.trace.phase, effect) {
            (Some(Phase::Act), Effect::Neutral) => {
                self.trace.waits += 1;
                Ok(true)
            }
            (None | Some(Phase::Arrange), _) | (_, Effect::Neutral) => Ok(true),
            (Some(Phase::Assert), Effect::Read | Effect::Evaluate) => {
                self.trace.read = true;
                Ok(true)
            }
            (Some(Phase::Assert), _) => self.refuse(format!("`assert` only reads; move {call} to `act`")),
            (Some(_), Effect::Read) => Ok(true),
            (Some(phase), Effect::Evaluate | Effect::Shell) => {
                self.refuse(format!("`{phase}` may do only what a user can; move {call} to `arrange`"))
            }
            (Some(_), _) => Ok(self.count_gesture(effect, call)),
        }
    }

    /// Notes an assertion that held. `matched` describes its subject, and may be empty.
    pub fn held(&mut self, matched: String) {
        if self.trace.phase == Some(Phase::Assert) {
            self.trace.asserted = true;
            let (matched, known) = (excerpt::start(&matched, MATCH_CHARS), &mut self.trace.matched);
            if !matched.is_empty() && known.len() < MAX_MATCHES && !known.contains(&matched) {
                known.push(matched);
            }
        }
    }

    /// Notes an assertion that failed. It stays failed even if the check catches it.
    pub fn broke(&mut self, miss: Miss, message: &str) {
        self.missed(miss);
        if let Some(phase) = self.trace.phase {
            self.trace.asserted |= phase == Phase::Assert;
            self.trace.failure.get_or_insert_with(|| (phase, miss, message.to_owned()));
        }
    }

    /// Notes an action or a read that failed because of what the app showed. Call it before throwing.
    pub fn missed(&mut self, miss: Miss) {
        self.trace.miss = Some(miss);
    }

    /// Notes that the rest of a knockout's `act` did not run.
    pub fn stumbled(&mut self) {
        self.trace.stumbled = true;
    }

    /// Forgets an assertion that failed before `assert`, as one may once an input has been left out.
    pub fn excuse(&mut self) {
        self.trace.failure = None;
    }

    fn count_gesture(&mut self, effect: Effect, call: &str) -> bool {
        // A release of what `arrange` pressed is an input of its own.
        if self.held == 0 {
            self.trace.gestures.push(effect != Effect::Navigate);
        }
        match effect {
            Effect::Press => self.held += 1,
            Effect::Release => self.held = self.held.saturating_sub(1),
            _ => {}
        }
        let gesture = self.trace.gestures.len() - 1;
        if self.omit == Omit::One(gesture) && self.trace.left_out.is_none() {
            (self.trace.left_out, self.trace.left_out_call) = (Some(gesture), call.to_owned());
        }
        ![Omit::All, Omit::One(gesture)].contains(&self.omit)
    }

    fn refuse(&mut self, reason: String) -> Result<bool, Fault> {
        Err(Fault::Throw(self.trace.refusal.get_or_insert(reason).clone()))
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Arrange => "arrange",
            Self::Act => "act",
            Self::Control => "control",
            Self::Assert => "assert",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Effect::{Input, Navigate, Neutral, Press, Release};
    use super::*;

    /// Which calls of `act` the knockout still makes.
    fn knocked_out(act: &[Effect]) -> Vec<bool> {
        let run = |omit| {
            let mut watch = Watch::new(omit);
            watch.enter(Phase::Act);
            let made: Vec<bool> = act.iter().map(|effect| watch.admit(*effect, "it").unwrap()).collect();
            (made, watch.trace().last_input())
        };
        run(Omit::One(run(Omit::All).1.unwrap())).0
    }

    #[test]
    fn only_the_last_input_is_left_out_and_a_reload_after_it_stays() {
        assert_eq!(knocked_out(&[Input, Input, Navigate]), [true, false, true]);
    }

    #[test]
    fn a_press_through_to_its_release_is_one_input_and_the_clock_still_runs() {
        assert_eq!(knocked_out(&[Input, Press, Neutral, Input, Release]), [true, false, true, false, false]);
    }

    #[test]
    fn navigation_is_the_input_when_there_is_no_other() {
        assert_eq!(knocked_out(&[Navigate, Neutral, Navigate]), [true, true, false]);
    }
}

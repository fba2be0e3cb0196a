//! The one line that an event leaves behind, if any.

use super::text::counted;
use crate::domain::book::Note;
use crate::domain::conversation::{Talk, Turn, TurnEnd};
use crate::domain::event::Event;
use crate::domain::id;
use crate::domain::job::{Context, Mode};
use crate::domain::ledger::{self, Spend};
use crate::domain::message::{Message, Part};
use crate::domain::state::State;
use crate::domain::step::{Phase, Step};
use crate::domain::submission::Submission;
use crate::domain::verdict::{Outcome, Verdict};

/// A finished piece of work.
pub(super) struct Line {
    pub label: String,
    pub text: String,
    /// Given where something was decided.
    pub outcome: Option<Outcome>,
    /// Given where a step ended.
    pub spend: Option<Spend>,
}

/// "sprint 2/4, round 1", or as much of that as the mode has.
pub(super) fn place(state: &State, step: Step) -> String {
    match (state.job.mode, step.sprint) {
        (Mode::Eval | Mode::Solo, _) | (_, 0) => String::new(),
        (Mode::Sprints, sprint) => format!("sprint {sprint}/{}, round {}", state.goals().len(), step.round),
        (Mode::Continuous | Mode::Design, _) => format!("round {}", step.round),
    }
}

pub(super) fn finished(event: &Event, state: &State) -> Option<Line> {
    let (step, spend) = state.ledger.steps.last().copied()?;
    let number = match (state.job.mode, step.sprint) {
        (Mode::Eval | Mode::Solo, _) | (_, 0) => String::new(),
        (Mode::Sprints, sprint) => format!(" {sprint}.{}", step.round),
        _ => format!(" {}", step.round),
    };
    let of_step = |text, outcome| Line { label: format!("{}{number}", step.phase), text, outcome, spend: Some(spend) };
    let aside = |label: &str, text, outcome| Line { label: label.into(), text, outcome, spend: None };
    Some(match event {
        Event::Talk(Talk::Turn(turn)) => match turn.submission.as_ref()? {
            Submission::Handoff(_) if state.settings.context == Context::Reset => {
                aside("context", "reset".into(), None)
            }
            Submission::Handoff(_) => aside("context", "compacted".into(), None),
            submission => of_step(submitted(submission, step, state), None),
        },
        Event::Baseline(excused) if !excused.is_empty() => {
            of_step(format!("{} excused", counted(excused.len(), "earlier error")), None)
        }
        Event::Inspected(inspection) => match inspection.gates.first() {
            Some(gate) => of_step(gate.clone(), Some(Outcome::Fail)),
            None => of_step(replayed(state), None),
        },
        Event::Decided(verdict) => aside(&format!("verdict{number}"), decided(verdict, state), Some(verdict.outcome)),
        Event::Ranked { .. } => aside("best", format!("round {}", state.sprints.last()?.leader()?), None),
        Event::Steering { text, .. } => aside("steer", text.clone(), None),
        _ => return None,
    })
}

fn submitted(submission: &Submission, step: Step, state: &State) -> String {
    let agreed = state.sprints.last().and_then(|sprint| sprint.contract.as_ref());
    match submission {
        Submission::Plan(plan) => {
            format!(
                "{}: {} in {}",
                plan.name,
                counted(plan.features.len(), "feature"),
                counted(plan.sprints.len(), "sprint")
            )
        }
        Submission::Proposal(contract) if step.phase == Phase::Explore => counted(contract.items.0.len(), "item"),
        Submission::Proposal(contract) => {
            format!("{}: {}", state.goal().title, counted(contract.items.0.len(), "item"))
        }
        Submission::Review(review) => match agreed {
            Some(contract) => format!("agreed on {}", counted(contract.items.0.len(), "item")),
            None => format!("refused: {}", review.comments),
        },
        Submission::Handover(handover) => handover.summary.clone(),
        Submission::Grading(grading) => grading.critique.clone(),
        Submission::Preference(preference) => preference.reason.clone(),
        Submission::Handoff(handoff) => handoff.state.clone(),
    }
}

fn replayed(state: &State) -> String {
    let attempts: Vec<_> = state.book.slots.values().filter_map(|slot| slot.latest.as_ref()).collect();
    let passed = attempts.iter().filter(|attempt| attempt.ruling.outcome() == Outcome::Pass).count();
    match attempts.len() {
        0 => "gates hold".into(),
        all => format!("gates hold; {passed} of {} pass", counted(all, "saved check")),
    }
}

fn decided(verdict: &Verdict, state: &State) -> String {
    let items = (!verdict.items.is_empty()).then(|| format!("{}/{} items", verdict.passed(), verdict.items.len()));
    let score = verdict.mean(&state.job.rubric).map(|mean| format!("score {mean:.1}"));
    let open = match verdict.outcome {
        Outcome::Pass => Some("passed".into()),
        _ if !verdict.gates.is_empty() => return "a gate failed".into(),
        Outcome::Fail => Some(format!("failed: {}", id::list(verdict.ids(Outcome::Fail)))),
        Outcome::Unverified => Some(format!("unproven: {}", id::list(verdict.ids(Outcome::Unverified)))),
    };
    id::list([items, score, open].into_iter().flatten())
}

/// What `--verbose` adds.
pub(super) fn detail(event: &Event) -> Option<String> {
    match event {
        Event::Talk(Talk::Turn(turn)) => Some(turn_taken(turn)),
        Event::Noted(Note::Attempt(attempt)) => {
            Some(format!("check {}: {} {}", attempt.item, attempt.ruling.outcome(), attempt.message))
        }
        Event::Noted(Note::Finding(defect)) => Some(format!("finding: {}", defect.summary)),
        Event::Committed(commit) => Some(format!("commit {}", commit.short())),
        _ => None,
    }
}

fn turn_taken(turn: &Turn) -> String {
    let usage = turn.bill.usage;
    let tokens = format!("turn: {} in, {} out", ledger::count(usage.prompt()), ledger::count(usage.output));
    let result = turn.answers.iter().find_map(|answer| match answer {
        Message::Result { parts, .. } => parts.first(),
        _ => None,
    });
    match (turn.end, result) {
        (TurnEnd::Threw, Some(Part::Text(text))) => {
            format!("{tokens}; {}", text.lines().rfind(|line| line.starts_with("line ")).unwrap_or("threw"))
        }
        (TurnEnd::Interrupted, _) => format!("{tokens}; broke off"),
        (TurnEnd::NoCall, _) => format!("{tokens}; no program"),
        _ => tokens,
    }
}

//! A run as the templates in `page/` see it: one file here for each part of the page.

mod evidence;
mod rounds;
mod scores;
mod spend;
mod summary;

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use self::evidence::{Clause, Fault};
use self::rounds::{Build, Chapter};
use self::scores::Scores;
use self::spend::Account;
use self::summary::Summary;
use super::history::History;
use super::transcript::{Tally, Written};
use crate::domain::job::{Job, Mode, Role};
use crate::domain::ledger;
use crate::domain::message::Picture;
use crate::domain::sprint::{Inspection, Round};
use crate::domain::state::State;
use crate::domain::step::{Phase, Step};
use crate::domain::verdict::Verdict;

/// The most of the evaluator's screenshots that stand beside a judged item or a design round.
const MAX_SEEN: usize = 4;

#[derive(Serialize)]
pub(super) struct View<'a> {
    summary: Summary<'a>,
    /// What the harness found on the commit that the page is about.
    inspection: Option<&'a Inspection>,
    excused: &'a [String],
    items: Vec<Clause<'a>>,
    findings: Vec<Fault<'a>>,
    scores: Option<Scores<'a>>,
    gallery: Vec<Build<'a>>,
    spec: Option<&'a str>,
    sprints: Vec<Chapter<'a>>,
    account: Option<Account>,
    steering: Vec<Remark<'a>>,
    transcripts: Vec<Transcript>,
}

#[derive(Serialize)]
struct Remark<'a> {
    at: Moment,
    during: Option<String>,
    text: &'a str,
    delivered: bool,
}

/// The heading of one step's transcript.
#[derive(Serialize)]
struct Transcript {
    index: usize,
    name: String,
    role: Option<Role>,
    #[serde(flatten)]
    tally: Tally,
    time: String,
    cost: String,
}

#[derive(Serialize)]
struct Moment {
    iso: Timestamp,
    text: String,
}

/// A round with its place in the run.
#[derive(Clone, Copy)]
struct Placed<'a> {
    sprint: usize,
    number: usize,
    round: &'a Round,
}

impl<'a> View<'a> {
    pub fn new(run_dir: &Path, state: &'a State, history: &'a History, written: &'a Written, is_held: bool) -> Self {
        let steering = history.steering.iter().enumerate().map(|(index, steer)| Remark {
            at: steer.at.into(),
            during: steer.step.map(|step| step_name(&state.job, step)),
            text: &steer.text,
            delivered: index < state.steering_delivered,
        });
        let transcripts = written.tallies.iter().filter_map(|(&index, &tally)| {
            let (step, spend) = state.ledger.steps.get(index)?;
            let (name, role) = (step_name(&state.job, *step), step.phase.role());
            Some(Transcript { index, name, role, tally, time: ledger::time(spend.time), cost: spend.to_string() })
        });
        Self {
            summary: Summary::new(state, written.pictures.front(), is_held),
            inspection: shown_round(state).and_then(|shown| shown.round.inspection.as_ref()),
            excused: state.excused.as_deref().filter(|_| state.job.mode != Mode::Eval).unwrap_or_default(),
            items: evidence::clauses(state, history),
            findings: evidence::faults(state, history),
            scores: Scores::new(state),
            gallery: rounds::gallery(state),
            spec: state.spec.as_ref().map(|spec| spec.text.as_str()),
            sprints: rounds::chapters(run_dir, state, history),
            account: Account::new(state),
            steering: steering.collect(),
            transcripts: transcripts.collect(),
        }
    }

    /// The picture that the page leads with.
    pub fn portrait(&self) -> Option<&'a Picture> {
        self.summary.pictures.first()
    }

    /// The pictures of all but the transcripts, those that matter most first.
    pub fn pictures(&self) -> impl Iterator<Item = &'a Picture> {
        let evidence = || {
            let of_findings = self.findings.iter().map(|finding| &finding.trials);
            self.items.iter().map(|item| &item.trials).chain(of_findings)
        };
        let builds = || self.gallery.iter().chain(self.sprints.iter().rev().flat_map(|sprint| &sprint.builds));
        (self.summary.pictures.iter())
            .chain(self.gallery.iter().filter_map(|build| build.picture))
            .chain(evidence().filter_map(|trials| trials.last()?.picture))
            .chain(self.items.iter().flat_map(|item| item.seen))
            .chain(builds().filter_map(|build| build.picture))
            .chain(evidence().flatten().filter_map(|trial| trial.picture))
            .chain(builds().flat_map(|build| build.seen))
    }
}

impl From<Timestamp> for Moment {
    fn from(iso: Timestamp) -> Self {
        Self { iso, text: iso.strftime("%-d %B %Y, %H:%M UTC").to_string() }
    }
}

impl<'a> Placed<'a> {
    /// What the evaluator looked at last.
    fn seen(self) -> &'a [Picture] {
        last(&self.round.pictures, MAX_SEEN)
    }

    /// "2.1" where there are sprints, else "1".
    fn short(&self, job: &Job) -> String {
        if job.mode == Mode::Sprints { format!("{}.{}", self.sprint, self.number) } else { self.number.to_string() }
    }

    fn name(&self, job: &Job) -> Option<String> {
        place(job, Phase::Build.at(self.sprint, self.number, 0))
    }
}

fn rounds(state: &State) -> impl Iterator<Item = Placed<'_>> {
    (1..)
        .zip(&state.sprints)
        .flat_map(|(sprint, it)| (1..).zip(&it.rounds).map(move |(number, round)| Placed { sprint, number, round }))
}

fn decided(state: &State) -> Vec<(Placed<'_>, &Verdict)> {
    rounds(state).filter_map(|placed| Some((placed, placed.round.verdict.as_ref()?))).collect()
}

fn last<T>(all: &[T], count: usize) -> &[T] {
    &all[all.len().saturating_sub(count)..]
}

/// The round whose verdict is the run's or, before there is one, the latest that was inspected.
fn shown_round(state: &State) -> Option<Placed<'_>> {
    match state.deciding_round() {
        Some(deciding) => rounds(state).find(|placed| std::ptr::eq(placed.round, deciding)),
        None => rounds(state).filter(|placed| placed.round.inspection.is_some()).last(),
    }
}

/// "sprint 2, round 1", or as much of that as the mode has.
fn place(job: &Job, step: Step) -> Option<String> {
    match (job.mode, step.sprint) {
        (Mode::Eval | Mode::Solo, _) | (_, 0) => None,
        (Mode::Sprints, sprint) => Some(format!("sprint {sprint}, round {}", step.round)),
        (Mode::Continuous | Mode::Design, _) => Some(format!("round {}", step.round)),
    }
}

/// "evaluate (2) · sprint 2, round 1".
fn step_name(job: &Job, step: Step) -> String {
    let again = if step.attempt > 1 { format!(" ({})", step.attempt) } else { String::new() };
    let place = place(job, step).map(|place| format!(" · {place}")).unwrap_or_default();
    format!("{}{again}{place}", step.phase)
}

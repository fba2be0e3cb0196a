//! The work itself: each sprint with its contract, builds and changes, and a design run's rounds as a gallery.

use std::path::Path;

use serde::Serialize;

use super::{Placed, rounds};
use crate::domain::contract::{Contract, Review};
use crate::domain::id::{Commit, ItemId};
use crate::domain::job::Mode;
use crate::domain::message::Picture;
use crate::domain::state::State;
use crate::domain::submission::{Handover, Side};
use crate::domain::verdict::Outcome;
use crate::report::history::History;
use crate::workspace::{Change, Workspace};

/// The most that all sprints' patches come to.
const PATCH_BYTES: usize = 600_000;
/// The most files that are listed for one sprint.
const MAX_FILES: usize = 200;

#[derive(Serialize)]
pub(super) struct Chapter<'a> {
    number: usize,
    title: String,
    outcome: Option<Outcome>,
    /// Whether the run has come this far.
    begun: bool,
    carried: &'a [ItemId],
    contract: Option<&'a Contract>,
    reviews: &'a [Review],
    pub builds: Vec<Build<'a>>,
    changes: Option<Changes>,
}

#[derive(Serialize)]
pub(super) struct Build<'a> {
    number: usize,
    commit: Option<&'a str>,
    handover: &'a Handover,
    outcome: Option<Outcome>,
    gates: &'a [String],
    failed: Vec<&'a str>,
    unproven: Vec<&'a str>,
    mean: Option<f64>,
    critique: &'a str,
    best: bool,
    comparisons: Vec<Comparison<'a>>,
    pub picture: Option<&'a Picture>,
    pub seen: &'a [Picture],
}

/// One look at a design round beside the best before it.
#[derive(Serialize)]
struct Comparison<'a> {
    /// The rounds that the reason calls A and B.
    a: usize,
    b: usize,
    preferred: usize,
    reason: &'a str,
}

#[derive(Serialize)]
struct Changes {
    from: String,
    to: String,
    count: usize,
    added: usize,
    removed: usize,
    /// Each with its hunks, where they are shown.
    files: Vec<(Change, String)>,
}

pub(super) fn chapters<'a>(run_dir: &Path, state: &'a State, history: &History) -> Vec<Chapter<'a>> {
    let mode = state.job.mode;
    if mode == Mode::Eval || (state.sprints.is_empty() && state.spec.is_none()) {
        return Vec::new();
    }
    let (goals, workspace) = (state.goals(), Workspace::open(run_dir).ok());
    let chapter = |number: usize| {
        let sprint = state.sprints.get(number - 1);
        let own = || rounds(state).filter(|placed| placed.sprint == number);
        let kept = own().filter(|it| sprint.and_then(|sprint| sprint.leader()).is_none_or(|best| it.number == best));
        let kept: Vec<_> = kept.map(|placed| placed.round).collect();
        let changes = || {
            let (from, to) =
                (history.bases.get(&(number as u32))?, kept.iter().rev().find_map(|it| it.commit.as_ref())?);
            Changes::between(workspace.as_ref()?, from, to, PATCH_BYTES / goals.len().max(state.sprints.len()))
        };
        Chapter {
            number,
            title: goals.get(number - 1).map(|goal| goal.title.clone()).unwrap_or_default(),
            outcome: kept.last().and_then(|round| Some(round.verdict.as_ref()?.outcome)),
            begun: sprint.is_some(),
            carried: sprint.map_or(&[], |sprint| &sprint.carried),
            contract: sprint.and_then(|sprint| sprint.contract.as_ref()),
            reviews: sprint.map_or(&[], |sprint| &sprint.reviews),
            builds: own().filter(|_| mode != Mode::Design).map(|placed| Build::new(state, placed)).collect(),
            changes: changes(),
        }
    };
    let planned = if mode == Mode::Sprints { goals.len() } else { 0 };
    let chapters = (1..=planned.max(state.sprints.len())).map(chapter);
    let tells = |it: &Chapter<'_>| it.contract.is_some() || it.changes.is_some() || !it.builds.is_empty();
    chapters.filter(|chapter| mode == Mode::Sprints || tells(chapter)).collect()
}

pub(super) fn gallery(state: &State) -> Vec<Build<'_>> {
    let best = state.sprints.last().and_then(|sprint| sprint.leader());
    let mut holder = 0;
    let build = |placed @ Placed { number, round, .. }| {
        let orders = [(holder, number), (number, holder)];
        let comparisons = round.preferences.iter().zip(orders).map(|(preference, (a, b))| Comparison {
            a,
            b,
            preferred: if preference.better == Side::A { a } else { b },
            reason: &preference.reason,
        });
        if round.took_lead == Some(true) {
            holder = number;
        }
        let (best, seen) = (best == Some(number), placed.seen());
        Build { best, seen, comparisons: comparisons.collect(), ..Build::new(state, placed) }
    };
    rounds(state).filter(|_| state.job.mode == Mode::Design).map(build).collect()
}

impl<'a> Build<'a> {
    fn new(state: &State, Placed { number, round, .. }: Placed<'a>) -> Self {
        let (verdict, inspection) = (round.verdict.as_ref(), round.inspection.as_ref());
        let ids = |outcome| verdict.map(|verdict| verdict.ids(outcome)).unwrap_or_default();
        let gates = inspection.map_or(&[][..], |inspection| &inspection.gates);
        Self {
            number,
            commit: round.commit.as_ref().map(Commit::short),
            handover: &round.handover,
            outcome: verdict.map(|verdict| verdict.outcome),
            gates,
            failed: ids(Outcome::Fail),
            // Behind a failed gate nothing is tried, which is no news.
            unproven: if gates.is_empty() { ids(Outcome::Unverified) } else { Vec::new() },
            mean: verdict.and_then(|verdict| verdict.mean(&state.job.rubric)),
            critique: verdict.map_or("", |verdict| &verdict.critique),
            best: false,
            comparisons: Vec::new(),
            picture: inspection.and_then(|inspection| inspection.pictures.first()),
            seen: &[],
        }
    }
}

impl Changes {
    /// None where git cannot tell, as in a run that was copied without its repository. The rest of the page stands.
    fn between(workspace: &Workspace, from: &Commit, to: &Commit, patch_bytes: usize) -> Option<Self> {
        let files = workspace.patches(from, to, patch_bytes).ok().filter(|files| !files.is_empty())?;
        Some(Self {
            from: from.short().into(),
            to: to.short().into(),
            count: files.len(),
            added: files.iter().map(|(file, _)| file.added).sum(),
            removed: files.iter().map(|(file, _)| file.removed).sum(),
            files: files.into_iter().take(MAX_FILES).collect(),
        })
    }
}

//! Each item and each finding, with its check and what came of every trial of it.

use std::collections::HashMap;

use serde::Serialize;

use super::{Placed, decided, last, place, shown_round};
use crate::domain::book::{Closure, Defect};
use crate::domain::check::Ruling;
use crate::domain::contract::{Item, Kind};
use crate::domain::id::ItemId;
use crate::domain::message::Picture;
use crate::domain::state::State;
use crate::domain::verdict::{ItemVerdict, Outcome, Verdict};
use crate::report::history::History;

/// The most verdicts that an item's row of marks shows.
const MAX_MARKS: usize = 12;

#[derive(Serialize)]
pub(super) struct Clause<'a> {
    id: ItemId,
    behavior: String,
    kind: Option<Kind>,
    /// The sprint whose contract has it. A check of a finding has none.
    sprint: Option<usize>,
    /// What the run's verdict says of it, if that came after it and it is still in force.
    verdict: Option<&'a ItemVerdict>,
    retired_by: Option<&'a ItemId>,
    /// Its result in each of the latest verdicts, with their rounds.
    marks: Vec<(String, Option<Outcome>)>,
    source: Option<&'a str>,
    pub trials: Vec<Entry<'a>>,
    /// What the evaluator looked at, where it is judged by eye.
    pub seen: &'a [Picture],
}

#[derive(Serialize)]
pub(super) struct Entry<'a> {
    ruling: Ruling,
    outcome: Outcome,
    message: &'a str,
    times: usize,
    place: Option<String>,
    commit: &'a str,
    why: Option<&'a str>,
    closes: &'a [ItemId],
    /// The check that it tried, where that is not the item's present one.
    source: Option<&'a str>,
    pub picture: Option<&'a Picture>,
}

#[derive(Serialize)]
pub(super) struct Fault<'a> {
    id: &'a ItemId,
    commit: &'a str,
    summary: &'a str,
    blocking: bool,
    items: &'a [ItemId],
    place: Option<&'a str>,
    fix: Option<&'a str>,
    retracted: Option<&'a str>,
    mended_by: Option<&'a ItemId>,
    /// Those of its own check, until that is admitted and stands among the items.
    pub trials: Vec<Entry<'a>>,
}

pub(super) fn clauses<'a>(state: &'a State, history: &'a History) -> Vec<Clause<'a>> {
    let by_id = |verdict: &'a Verdict| verdict.items.iter().map(|item| (&item.id, item)).collect::<HashMap<_, _>>();
    let decided = decided(state);
    let latest = last(&decided, MAX_MARKS).iter();
    let latest: Vec<_> = latest.map(|(placed, verdict)| (placed.short(&state.job), by_id(verdict))).collect();
    let verdict = state.verdict().map(by_id).unwrap_or_default();
    let retired: HashMap<_, _> = state.contracted().filter_map(|it| Some((it.supersedes.as_ref()?, &it.id))).collect();
    let seen = shown_round(state).map(Placed::seen).unwrap_or_default();

    let contracted = (1..).zip(&state.sprints).flat_map(|(number, sprint)| {
        sprint.contract.iter().flat_map(|contract| &contract.items.0).map(move |item| (Some(number), item.clone()))
    });
    let guards = state.items().into_iter().filter(|item| state.book.findings.iter().any(|it| it.id == item.id));
    let clause = |(sprint, Item { id, behavior, kind, .. })| {
        let source = state.book.slots.get(&id).and_then(|slot| slot.current()).map(|check| check.source.as_str());
        let retired_by = retired.get(&id).copied();
        let verdict = verdict.get(&id).copied().filter(|_| retired_by.is_none());
        Clause {
            marks: latest.iter().map(|(round, items)| (round.clone(), items.get(&id).map(|it| it.status))).collect(),
            trials: entries(state, history, &id, source),
            seen: if kind == Some(Kind::Judged) && verdict.is_some() { seen } else { &[] },
            id,
            behavior,
            kind,
            sprint,
            verdict,
            retired_by,
            source,
        }
    };
    contracted.chain(guards.map(|item| (None, item))).map(clause).collect()
}

/// The findings: the open ones first, and of those the blocking ones.
pub(super) fn faults<'a>(state: &'a State, history: &'a History) -> Vec<Fault<'a>> {
    let mut findings: Vec<_> = state.book.findings.iter().collect();
    findings.sort_by_key(|finding| (finding.closed.is_some(), !finding.defect.blocking));
    let faults = findings.into_iter().map(|finding| {
        let Defect { summary, blocking, items, place, fix } = &finding.defect;
        let is_item = state.book.slots.get(&finding.id).is_some_and(|slot| slot.standing.is_some());
        let (retracted, mended_by) = match &finding.closed {
            Some(Closure::Retracted(why)) => (Some(why.as_str()), None),
            Some(Closure::Mended(item)) => (None, Some(item)),
            None => (None, None),
        };
        Fault {
            id: &finding.id,
            commit: finding.commit.short(),
            summary,
            blocking: *blocking,
            items,
            place: place.as_deref(),
            fix: fix.as_deref(),
            retracted,
            mended_by,
            trials: if is_item { Vec::new() } else { entries(state, history, &finding.id, None) },
        }
    });
    faults.collect()
}

fn entries<'a>(state: &State, history: &'a History, id: &ItemId, present: Option<&str>) -> Vec<Entry<'a>> {
    let entries = history.trials.get(id).into_iter().flatten().map(|trial| {
        let attempt = &trial.attempt;
        Entry {
            ruling: attempt.ruling,
            outcome: attempt.ruling.outcome(),
            message: &attempt.message,
            times: trial.times,
            place: trial.step.and_then(|step| place(&state.job, step)),
            commit: attempt.commit.short(),
            why: attempt.why.as_deref(),
            closes: &attempt.closes,
            source: attempt.check.as_ref().map(|check| check.source.as_str()).filter(|own| Some(*own) != present),
            picture: attempt.picture.as_ref(),
        }
    });
    entries.collect()
}

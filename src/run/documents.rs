//! The Markdown files through which the agents talk. They are rendered from the journal, and never read back.

use include_dir::{Dir, include_dir};
use serde::Serialize;

use crate::config::FileError;
use crate::domain::book::Finding;
use crate::domain::check::Ruling;
use crate::domain::contract::{Contract, Items, Review};
use crate::domain::id::ItemId;
use crate::domain::job::Mode;
use crate::domain::plan::{Plan, Spec};
use crate::domain::rubric::Measure;
use crate::domain::sprint::Round;
use crate::domain::state::State;
use crate::domain::verdict::{CriterionVerdict, ItemVerdict, Outcome};
use crate::prompts::Templates;

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/run/documents");

pub(super) struct Documents(Templates);

#[derive(Serialize)]
struct ContractView<'a> {
    title: String,
    approach: &'a str,
    items: &'a Items,
    carried: &'a [ItemId],
}

#[derive(Serialize)]
struct VerdictView<'a> {
    outcome: Outcome,
    commit: &'a str,
    total: usize,
    passed: Vec<&'a ItemId>,
    gates: &'a [String],
    failures: Vec<Failure<'a>>,
    unverified: Vec<&'a ItemVerdict>,
    findings: Vec<&'a Finding>,
    criteria: Vec<Graded<'a>>,
    critique: &'a str,
}

#[derive(Serialize)]
struct Failure<'a> {
    id: &'a ItemId,
    behavior: &'a str,
    note: &'a str,
    regressed: bool,
    source: Option<&'a str>,
}

#[derive(Serialize)]
struct Graded<'a> {
    #[serde(flatten)]
    verdict: &'a CriterionVerdict,
    bound: String,
}

/// The folder of the sprint at work.
pub(super) fn sprint_dir(state: &State) -> String {
    format!("sprints/{:02}", state.sprints.len())
}

impl Documents {
    pub(super) fn new() -> Result<Self, FileError> {
        Templates::embedded(&TEMPLATES).map(Self)
    }

    pub(super) fn spec(&self, plan: &Plan) -> Result<Spec, FileError> {
        Ok(Spec { text: self.0.render("spec.md", plan)?, goals: plan.sprints.clone() })
    }

    /// A proposal or the contract of the sprint at work.
    pub(super) fn contract(&self, state: &State, contract: &Contract) -> Result<String, FileError> {
        let carried = state.sprints.last().map_or(&[][..], |sprint| &sprint.carried);
        let view =
            ContractView { title: state.goal().title, approach: &contract.approach, items: &contract.items, carried };
        self.0.render("contract.md", &view)
    }

    pub(super) fn review(&self, review: &Review) -> Result<String, FileError> {
        self.0.render("review.md", review)
    }

    /// The verdict on a round. It quotes the checks that failed while the book is still open at that round's commit.
    pub(super) fn verdict(&self, state: &State, round: &Round) -> Result<Option<String>, FileError> {
        let (Some(verdict), Some(commit)) = (&round.verdict, &round.commit) else { return Ok(None) };
        let items = state.items();
        let with = |outcome: Outcome| verdict.items.iter().filter(move |item| item.status == outcome);
        let failures = with(Outcome::Fail).map(|ItemVerdict { id, note, .. }| {
            let slot = state.book.slots.get(id).filter(|_| state.book.commit == *commit);
            let ruling = slot.and_then(|slot| slot.latest.as_ref()).map(|attempt| attempt.ruling);
            let failed = slot.filter(|_| ruling.is_some_and(|ruling| ruling.outcome() == Outcome::Fail));
            Failure {
                id,
                behavior: items.iter().find(|item| item.id == *id).map_or("", |item| &item.behavior),
                note,
                regressed: ruling == Some(Ruling::Regressed),
                source: failed.and_then(|slot| slot.current()).map(|check| check.source.as_str()),
            }
        });
        let graded = state.job.rubric.criteria.iter().zip(&verdict.criteria).filter(|(_, given)| given.value.is_some());
        let criteria = graded.filter_map(|(criterion, verdict)| match criterion.measure {
            Measure::Judged { threshold, .. } => Some(Graded { verdict, bound: format!("needs {threshold}") }),
            Measure::Sensed { .. } if verdict.status == Outcome::Pass => None,
            Measure::Sensed { max, .. } => Some(Graded { verdict, bound: format!("at most {max}") }),
        });
        let view = VerdictView {
            outcome: verdict.outcome,
            commit: commit.short(),
            total: verdict.items.len(),
            passed: with(Outcome::Pass).map(|item| &item.id).collect(),
            gates: &verdict.gates,
            failures: failures.collect(),
            unverified: with(Outcome::Unverified).collect(),
            findings: state.book.open_findings().collect(),
            criteria: criteria.collect(),
            critique: &verdict.critique,
        };
        self.0.render("verdict.md", &view).map(Some)
    }

    /// The newest file of each kind in the sprint at work, by its path in the workspace.
    pub(super) fn newest(&self, state: &State) -> Result<Vec<(String, String)>, FileError> {
        let Some(sprint) = state.sprints.last() else { return Ok(Vec::new()) };
        let (dir, mut files) = (sprint_dir(state), Vec::new());
        let mut add = |kind: &str, number: usize, text: String| files.push((format!("{dir}/{kind}-{number}.md"), text));
        if let Some(proposal) = sprint.proposals.last() {
            add("proposal", sprint.proposals.len(), self.contract(state, proposal)?);
        }
        if let Some(review) = sprint.reviews.last() {
            add("review", sprint.reviews.len(), self.review(review)?);
        }
        for (index, handoff) in sprint.handoffs.iter().enumerate() {
            add("handoff", index + 1, self.0.render("handoff.md", handoff)?);
        }
        if let Some(round) = sprint.rounds.last() {
            if state.job.mode != Mode::Eval {
                add("handover", sprint.rounds.len(), self.0.render("handover.md", &round.handover)?);
            }
            if let Some(verdict) = self.verdict(state, round)? {
                add("verdict", sprint.rounds.len(), verdict);
            }
        }
        if let Some(contract) = &sprint.contract {
            files.push((format!("{dir}/contract.md"), self.contract(state, contract)?));
        }
        Ok(files)
    }
}

//! `check`, `checks`, `fixture`, `finding` and `retract`: how evidence gets into the journal.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Tool;
use crate::checks::{Examiner, Lab, Refusal, Subject};
use crate::domain::book::{Defect, Note, Slot};
use crate::domain::check::{Attempt, Steps};
use crate::domain::event::Event;
use crate::domain::id::{self, ItemId};
use crate::domain::job::Role;
use crate::domain::step::Phase;
use crate::domain::verdict::Outcome;
use crate::script::{Fault, Global};

/// Where a tool's checks run.
#[derive(Clone)]
pub struct Bench {
    /// What keeps the built copies.
    pub lab: Arc<Lab>,
    /// The version of the app to check.
    pub subject: Subject,
}

/// The latest result of each check that a program ran.
pub(super) type Tally = Arc<Mutex<BTreeMap<ItemId, Outcome>>>;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
enum Call {
    IsEvaluator,
    Replay { items: Option<Vec<ItemId>> },
    Source { item: ItemId },
    Check { item: ItemId, steps: Steps, why: Option<String> },
    ReadFixture { name: String },
    SaveFixture { name: String, source: String },
    Finding { defect: Defect },
    Retract { finding: ItemId, why: String },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Flag(bool),
    Text(String),
    One(CheckResult),
    Many(Vec<CheckResult>),
}

#[derive(Serialize)]
struct CheckResult {
    item: ItemId,
    status: Outcome,
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
}

struct Desk {
    tool: Tool,
    bench: Bench,
    tally: Tally,
    examiner: OnceCell<Arc<Examiner>>,
}

pub(super) fn global(tool: &Tool, bench: &Bench, tally: &Tally) -> Global {
    let desk = Desk { tool: tool.clone(), bench: bench.clone(), tally: Arc::clone(tally), examiner: OnceCell::new() };
    Global::new(include_str!("evidence.js"), move |call| desk.handle(call))
}

impl Desk {
    fn handle(&self, call: Call) -> Result<Reply, Fault> {
        match call {
            Call::IsEvaluator => Ok(Reply::Flag(self.is_evaluator())),
            Call::Replay { items } => self.replay(items).map(Reply::Many),
            Call::Source { item } => self.source(&item).map(Reply::Text),
            Call::Check { item, steps, why } => self.check(item, &steps, why).map(Reply::One),
            Call::ReadFixture { name } => self.read_fixture(&name).map(Reply::Text),
            Call::SaveFixture { name, source } => self.save_fixture(name, source).map(Reply::Many),
            Call::Finding { defect } => self.file(defect).map(|id| Reply::Text(id.0)),
            Call::Retract { finding, why } => self.retract(finding, why).map(Reply::Flag),
        }
    }

    fn is_evaluator(&self) -> bool {
        self.tool.host.role() == Role::Evaluator
    }

    /// The generator may have changed the app since its last call, so its copy is made anew each time.
    fn examiner(&self) -> Result<Arc<Examiner>, Fault> {
        if let Some(examiner) = self.examiner.get().filter(|_| self.is_evaluator()) {
            return Ok(Arc::clone(examiner));
        }
        self.bench.lab.set_cancel(self.tool.host.cancel());
        let examiner = Examiner::new(&self.tool.journal, &self.bench.lab, &self.bench.subject);
        let examiner = Arc::new(examiner.map_err(|trouble| self.tool.host.fault(trouble))?);
        self.examiner.get_or_init(|| Arc::clone(&examiner));
        Ok(examiner)
    }

    fn allow_evidence(&self, call: &str) -> Result<(), Fault> {
        match self.tool.journal.state().step.map(|step| step.phase) {
            None | Some(Phase::Evaluate) => Ok(()),
            Some(Phase::Explore) if call != "check" => Ok(()),
            Some(_) => Err(Fault::Throw(format!("{call} belongs to the evaluation, which comes after this step"))),
        }
    }

    fn note(&self, note: Note) -> Result<(), Fault> {
        self.tool.journal.append(Event::Noted(note)).map_err(|error| self.tool.host.halt(error))
    }

    fn result(&self, item: ItemId, status: Outcome, message: String) -> CheckResult {
        self.tally.lock().insert(item.clone(), status);
        CheckResult { item, status, message }
    }

    fn result_of(&self, attempt: Attempt) -> CheckResult {
        let closed = if attempt.closes.is_empty() {
            String::new()
        } else {
            format!("\nIt closes {}.", id::list(&attempt.closes))
        };
        self.result(attempt.item, attempt.ruling.outcome(), format!("{}{closed}", attempt.message).trim().into())
    }

    fn check(&self, item: ItemId, steps: &Steps, why: Option<String>) -> Result<CheckResult, Fault> {
        self.allow_evidence("check")?;
        Ok(match self.examiner()?.examine(&item, steps, why).map_err(|trouble| self.tool.host.fault(trouble))? {
            Ok(attempt) => self.result_of(attempt),
            Err(Refusal { outcome, message }) => self.result(item, outcome, message),
        })
    }

    fn source(&self, item: &ItemId) -> Result<String, Fault> {
        let state = self.tool.journal.state();
        let saved = state.checked();
        let check = state.book.slots.get(item).and_then(Slot::current).filter(|_| saved.contains(item));
        let missing = || Fault::Throw(format!("{item} has no saved check; these have: {}", id::list(&saved)));
        check.map(|check| check.source.clone()).ok_or_else(missing)
    }

    /// Only the evaluator's replays count, and only for a flaky check: no failure is undone by trying until it passes.
    fn replay(&self, named: Option<Vec<ItemId>>) -> Result<Vec<CheckResult>, Fault> {
        let saved = self.tool.journal.state().checked();
        named.iter().flatten().try_for_each(|item| self.source(item).map(drop))?;
        let items = named.unwrap_or(saved);
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let examiner = self.examiner()?;
        let attempts = examiner.replay(&items).map_err(|trouble| self.tool.host.fault(trouble))?;
        for attempt in attempts.iter().filter(|_| self.is_evaluator() && self.allow_evidence("check").is_ok()) {
            let is_flaky = self.tool.journal.state().book.slots.get(&attempt.item).is_some_and(|slot| slot.flaky);
            if is_flaky && attempt.check.is_none() {
                self.note(Note::Attempt(Box::new(attempt.clone())))?;
            }
        }
        Ok(attempts.into_iter().map(|attempt| self.result_of(attempt)).collect())
    }

    fn read_fixture(&self, name: &str) -> Result<String, Fault> {
        let fixtures = &self.tool.journal.state().book.fixtures;
        let missing =
            || Fault::Throw(format!("there is no fixture {name:?}; there are: {}", id::list(fixtures.keys())));
        fixtures.get(name).cloned().ok_or_else(missing)
    }

    fn save_fixture(&self, name: String, source: String) -> Result<Vec<CheckResult>, Fault> {
        self.allow_evidence("fixture")?;
        id::validate(&name).map_err(Fault::Throw)?;
        let old = self.read_fixture(&name).ok();
        if old.as_ref() == Some(&source) {
            return Ok(Vec::new());
        }
        self.note(Note::Fixture { name: name.clone(), source })?;
        let Some(old) = old else { return Ok(Vec::new()) };
        let attempts = self.examiner()?.refit(&name, &old).map_err(|trouble| self.tool.host.fault(trouble))?;
        Ok(attempts.into_iter().map(|attempt| self.result_of(attempt)).collect())
    }

    fn file(&self, defect: Defect) -> Result<ItemId, Fault> {
        self.allow_evidence("finding")?;
        let state = self.tool.journal.state();
        let items: Vec<ItemId> = state.items().into_iter().map(|item| item.id).collect();
        if defect.summary.trim().is_empty() {
            return Err(Fault::Throw("finding: `summary` is empty".into()));
        }
        if let Some(unknown) = defect.items.iter().find(|item| state.step.is_some() && !items.contains(item)) {
            return Err(Fault::Throw(format!(
                "finding: {unknown} is not an item; the items are: {}",
                id::list(&items)
            )));
        }
        if let Some(same) = state.book.open_findings().find(|finding| finding.defect == defect) {
            return Ok(same.id.clone());
        }
        let id = state.book.next_finding();
        drop(state);
        self.note(Note::Finding(defect)).map(|()| id)
    }

    fn retract(&self, finding: ItemId, why: String) -> Result<bool, Fault> {
        self.allow_evidence("retract")?;
        let known =
            self.tool.journal.state().book.findings.iter().find(|it| it.id == finding).map(|it| it.closed.is_none());
        match known {
            None => Err(Fault::Throw(format!("retract: there is no {finding}"))),
            Some(_) if why.trim().is_empty() => Err(Fault::Throw("retract: say why".into())),
            Some(false) => Ok(false),
            Some(true) => self.note(Note::Retraction { finding, why }).map(|()| true),
        }
    }
}

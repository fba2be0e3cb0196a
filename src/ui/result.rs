//! The result of a run or of a replay: as a table, as JSON and as JUnit XML.

use std::path::PathBuf;

use console::style;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use super::table::table;
use super::text::{self, counted, line, mark, tinted};
use crate::domain::book::Finding;
use crate::domain::event::{Ending, Status};
use crate::domain::ledger::Spend;
use crate::domain::money::{Usage, Usd};
use crate::domain::rubric::Measure;
use crate::domain::state::State;
use crate::domain::verdict::Outcome;

/// The most lines of evidence under a row of the table.
const NOTE_LINES: usize = 3;

/// What `--json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The result.
    pub status: Status,
    /// Why it paused, or what else the rows do not say.
    pub reason: String,
    /// The run's folder.
    pub run_dir: PathBuf,
    /// Null when a model's price is unknown.
    pub cost_usd: Option<Usd>,
    /// Requests to models.
    pub requests: u64,
    /// Their tokens.
    pub tokens: Usage,
    /// Working time.
    pub seconds: f64,
    /// The gates that failed.
    pub gates: Vec<String>,
    /// Every item in force.
    pub items: Vec<Row>,
    /// Every criterion.
    pub criteria: Vec<Row>,
    /// The open findings.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    spend: Spend,
}

/// The result for one item or criterion.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// Its id.
    pub id: String,
    /// Its result.
    pub status: Outcome,
    /// An item's behaviour, or a criterion's score against its bound.
    pub summary: String,
    /// A criterion's score or count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// The evidence.
    pub note: String,
}

impl Results {
    /// The results of a run. What has not been decided yet is unverified.
    pub fn of_run(run_dir: PathBuf, state: &State, ending: Ending) -> Self {
        let verdict = state.verdict();
        let undecided = || (Outcome::Unverified, None, "not evaluated".to_owned());
        let items = state.items().into_iter().map(|item| {
            let given = verdict.and_then(|verdict| verdict.items.iter().find(|given| given.id == item.id));
            let (status, value, note) = given.map_or_else(undecided, |given| (given.status, None, given.note.clone()));
            Row { id: item.id.0, status, summary: item.behavior, value, note }
        });
        let criteria = state.job.rubric.criteria.iter().enumerate().map(|(index, criterion)| {
            let given = verdict.and_then(|verdict| verdict.criteria.get(index));
            let (status, value, note) = given.map_or_else(undecided, |it| (it.status, it.value, it.note.clone()));
            let shown = value.map_or("-".into(), |value| value.to_string());
            let summary = match criterion.measure {
                Measure::Judged { threshold, .. } => format!("{shown} (needs {threshold})"),
                Measure::Sensed { sensor, max } => format!("{shown} {sensor} (at most {max})"),
            };
            Row { id: criterion.id.0.clone(), status, summary, value, note }
        });
        Self {
            gates: verdict.map(|verdict| verdict.gates.clone()).unwrap_or_default(),
            items: items.collect(),
            criteria: criteria.collect(),
            findings: state.book.open_findings().cloned().collect(),
            ..Self::new(run_dir, ending, state.ledger.total)
        }
    }

    /// Results with no rows yet.
    pub fn new(run_dir: PathBuf, Ending { status, reason }: Ending, spend: Spend) -> Self {
        Self {
            status,
            reason,
            run_dir,
            cost_usd: spend.cost(),
            requests: spend.requests,
            tokens: spend.usage,
            seconds: spend.time.as_secs_f64(),
            gates: Vec::new(),
            items: Vec::new(),
            criteria: Vec::new(),
            findings: Vec::new(),
            spend,
        }
    }

    /// The rows that `shown` picks, with the evidence under each that did not pass.
    pub fn table(&self, width: usize, shown: impl Fn(Outcome) -> bool) -> String {
        let entry = |outcome: Outcome, id: &str, summary: &str, note: &str| {
            let first = vec![format!("{} {}", tinted(mark(outcome), outcome), line(id, 24)), line(summary, width)];
            let notes = note.lines().filter(|note| outcome != Outcome::Pass && !note.trim().is_empty());
            let mut notes: Vec<&str> = notes.take(NOTE_LINES).collect();
            // The heading of what is cut off would say nothing.
            notes
                .truncate(notes.len() - usize::from(notes.get(NOTE_LINES - 1).is_some_and(|last| last.ends_with(':'))));
            let notes = notes.into_iter().map(|note| vec![String::new(), style(line(note, width)).dim().to_string()]);
            std::iter::once(first).chain(notes).filter(|_| shown(outcome)).collect::<Vec<_>>()
        };
        let gates = self.gates.iter().map(|gate| {
            let (first, rest) = gate.split_once('\n').unwrap_or((gate, ""));
            entry(Outcome::Fail, "gate", first, rest)
        });
        let rows =
            self.items.iter().chain(&self.criteria).map(|row| entry(row.status, &row.id, &row.summary, &row.note));
        let findings = self.findings.iter().map(|Finding { id, defect, .. }| {
            entry(if defect.blocking { Outcome::Fail } else { Outcome::Unverified }, &id.0, &defect.summary, "")
        });
        table(&gates.chain(rows).chain(findings).flatten().collect::<Vec<_>>(), width)
    }

    /// The result in a line, and its reason.
    pub fn headline(&self) -> String {
        let outcome = match self.status {
            Status::Passed => Outcome::Pass,
            Status::Failed => Outcome::Fail,
            Status::Unverified | Status::Paused => Outcome::Unverified,
        };
        let share = |rows: &[Row], noun: &str| {
            let passed = rows.iter().filter(|row| row.status == Outcome::Pass).count();
            // A run that pauses before its first verdict has failed nothing.
            let is_untried = self.status == Status::Paused && rows.iter().all(|row| row.status == Outcome::Unverified);
            (!rows.is_empty() && !is_untried).then(|| format!("{passed}/{} {noun}", rows.len()))
        };
        let spent =
            (self.requests > 0).then(|| format!("{} · {}", counted(self.requests as usize, "request"), self.spend));
        let facts =
            [share(&self.items, "items"), share(&self.criteria, "criteria"), Some(text::time(self.spend.time)), spent];
        let facts: Vec<String> = facts.into_iter().flatten().collect();
        let reason = if self.reason.is_empty() { String::new() } else { format!("{}\n", text::clean(&self.reason)) };
        format!("{}: {}\n{reason}", tinted(self.status, outcome).bold(), facts.join(" · "))
    }

    /// JUnit XML. What is unverified is an error there, since CI systems count a skipped test as green.
    pub fn junit(&self) -> Result<String, quick_junit::SerializeError> {
        let case = |suite: &str, name: String, outcome: Outcome, note: &str| {
            let mut status = match outcome {
                Outcome::Pass => TestCaseStatus::success(),
                Outcome::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Outcome::Unverified => TestCaseStatus::non_success(NonSuccessKind::Error),
            };
            status.set_message(line(note, 200)).set_description(text::clean(note));
            let mut case = TestCase::new(line(&name, 500), status);
            case.set_classname(suite);
            case
        };
        let blocking = self.findings.iter().filter(|finding| finding.defect.blocking);
        let paused = Some(&self.reason).filter(|_| self.status == Status::Paused);
        let suites: [(&str, Vec<_>); 5] = [
            ("run", paused.map(|reason| ("paused".into(), Outcome::Unverified, reason)).into_iter().collect()),
            ("gates", self.gates.iter().map(|gate| (line(gate, 80), Outcome::Fail, gate)).collect()),
            (
                "items",
                self.items.iter().map(|row| (format!("{}: {}", row.id, row.summary), row.status, &row.note)).collect(),
            ),
            ("criteria", self.criteria.iter().map(|row| (row.id.clone(), row.status, &row.note)).collect()),
            ("findings", blocking.map(|it| (it.id.0.clone(), Outcome::Fail, &it.defect.summary)).collect()),
        ];
        let mut report = Report::new("harness");
        for (name, rows) in suites.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let mut suite = TestSuite::new(name);
            suite.add_test_cases(rows.into_iter().map(|(id, outcome, note)| case(name, id, outcome, note)));
            report.add_test_suite(suite);
        }
        report.to_string()
    }
}

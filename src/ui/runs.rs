//! Runs in a list, side by side, and one by phase.

use std::path::PathBuf;

use console::style;

use super::table::table;
use super::text::{self, line, quote};
use crate::domain::id::{self, CriterionId};
use crate::domain::job::Role;
use crate::domain::ledger::{Spend, count};
use crate::domain::state::State;

const CELL: usize = 200;

/// A run that was read for showing.
pub struct Listed {
    /// Its folder.
    pub dir: PathBuf,
    /// Its fold.
    pub state: State,
    /// Whether a harness holds it now.
    pub running: bool,
}

impl Listed {
    /// Its result, or why it has none.
    pub fn status(&self) -> String {
        match &self.state.ending {
            _ if self.running => "running".into(),
            Some(ending) => ending.status.to_string(),
            None => "interrupted".into(),
        }
    }

    fn name(&self) -> String {
        line(&self.dir.file_name().unwrap_or_default().to_string_lossy(), CELL)
    }

    fn items(&self) -> String {
        match (self.state.verdict().map_or(0, |verdict| verdict.passed()), self.state.items().len()) {
            (_, 0) => "-".into(),
            (passed, all) => format!("{passed}/{all}"),
        }
    }

    fn score(&self, id: &CriterionId) -> String {
        let given = self.state.verdict().and_then(|verdict| verdict.criteria.iter().find(|given| given.id == *id));
        given.and_then(|given| given.value).map_or("-".into(), |value| value.to_string())
    }
}

fn heading(cells: &[&str]) -> Vec<String> {
    cells.iter().map(|cell| style(cell).bold().to_string()).collect()
}

/// One line for each run.
pub fn list(runs: &[Listed], width: usize) -> String {
    let mut rows = vec![heading(&["run", "mode", "status", "items", "time", "cost"])];
    rows.extend(runs.iter().map(|run| {
        let (spent, mode) = (run.state.ledger.total, run.state.job.mode);
        vec![quote(&run.dir), mode.to_string(), run.status(), run.items(), text::time(spent.time), spent.to_string()]
    }));
    table(&rows, width)
}

/// One column for each run.
pub fn side_by_side(runs: &[Listed], width: usize) -> String {
    let mut rows = Vec::new();
    let mut add = |label: &str, cell: &dyn Fn(&Listed) -> String| {
        let cells: Vec<String> = runs.iter().map(cell).collect();
        if cells.iter().any(|cell| cell != "-") {
            rows.push([heading(&[&line(label, CELL)]), cells].concat());
        }
    };
    add("run", &Listed::name);
    add("status", &Listed::status);
    add("mode", &|run| run.state.job.mode.to_string());
    for role in [Role::Planner, Role::Generator, Role::Evaluator] {
        add(&role.to_string(), &|run| {
            run.state.settings.models.get(&role).map_or("-".into(), |it| line(&it.name, CELL))
        });
    }
    add("time", &|run| text::time(run.state.ledger.total.time));
    add("cost", &|run| run.state.ledger.total.to_string());
    add("requests", &|run| run.state.ledger.total.requests.to_string());
    add("rounds", &|run| match &run.state.sprints[..] {
        [] => "-".into(),
        sprints => id::list(sprints.iter().map(|sprint| sprint.rounds.len())),
    });
    add("items passed", &Listed::items);
    let mut seen = Vec::new();
    for criterion in runs.iter().flat_map(|run| &run.state.job.rubric.criteria) {
        if !seen.contains(&&criterion.id) {
            seen.push(&criterion.id);
            add(&criterion.id.0, &|run| run.score(&criterion.id));
        }
    }
    table(&rows, width)
}

/// Time, requests, tokens and cost for each phase of a run.
pub fn by_phase(state: &State, width: usize) -> String {
    let row = |name: String, role: Option<Role>, spend: Spend| {
        let usage = spend.usage;
        let tokens = [usage.input, usage.cache_read, usage.cache_write, usage.output].map(count);
        let who = role.map_or(String::new(), |role| role.to_string());
        [&[name, who, text::time(spend.time), spend.requests.to_string()][..], &tokens, &[spend.to_string()]].concat()
    };
    let mut rows = vec![heading(&["phase", "role", "time", "calls", "input", "cached", "stored", "output", "cost"])];
    rows.extend(state.ledger.by_phase().into_iter().map(|(phase, spend)| row(phase.to_string(), phase.role(), spend)));
    rows.extend((state.ledger.app.requests > 0).then(|| row("the app".into(), None, state.ledger.app)));
    rows.push(row("total".into(), None, state.ledger.total));
    table(&rows, width)
}

//! `harness status`: lists runs, shows one by phase, or sets several side by side.

use std::path::{Path, PathBuf};

use super::process::{print, tell, width};
use super::{Error, Exit, target};
use crate::domain::event::Ending;
use crate::domain::verdict::Outcome;
use crate::journal;
use crate::ui::{self, Listed, Results};

#[derive(clap::Args)]
pub struct Args {
    /// The runs to show [default: a list of those under ./workspaces]
    runs: Vec<PathBuf>,
    /// Print one run's result as a JSON object, or several as {"runs": [...]}
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let named: Vec<Listed> = args.runs.iter().map(|dir| read(dir)).collect::<Result<_, _>>()?;
    // One run that cannot be read must not hide the others.
    let readable =
        |dir: PathBuf| read(&dir).inspect_err(|error| tell(&format!("{}\n", ui::clean(&error.to_string())))).ok();
    let runs = if named.is_empty() { target::runs().into_iter().filter_map(readable).collect() } else { named };
    print(&match (args.json, args.runs.len()) {
        (true, 1) => format!("{}\n", serde_json::to_string_pretty(&results(&runs[0]))?),
        (true, _) => format!("{:#}\n", serde_json::json!({ "runs": runs.iter().map(results).collect::<Vec<_>>() })),
        (false, 0) if runs.is_empty() => {
            "There is no run under ./workspaces. `harness build` or `harness demo` makes one.\n".into()
        }
        (false, 0) => ui::list(&runs, width()),
        (false, 1) => {
            let results = results(&runs[0]);
            let open = results.table(width(), |outcome| outcome == Outcome::Fail);
            let parts = [
                ui::side_by_side(&runs, width()),
                ui::by_phase(&runs[0].state, width()),
                open,
                ui::clean(&results.reason),
            ];
            format!(
                "{}\n",
                parts
                    .map(|part| part.trim_end().to_owned())
                    .into_iter()
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join("\n\n")
            )
        }
        (false, _) => ui::side_by_side(&runs, width()),
    });
    Ok(Exit::Passed)
}

pub(super) fn read(dir: &Path) -> Result<Listed, journal::Error> {
    let state = journal::read(dir, |_, _| ())?;
    // `harness open` holds a run too, to book what its app spends.
    let running = state.ending.is_none() && journal::is_running(dir);
    Ok(Listed { dir: dir.canonicalize().unwrap_or(dir.to_owned()), running, state })
}

fn results(run: &Listed) -> Results {
    let at = run.state.step.map_or(String::new(), |step| format!(" at {step}"));
    let ending = run.state.ending.clone().unwrap_or_else(|| Ending::paused(format!("{}{at}", run.status())));
    Results::of_run(run.dir.clone(), &run.state, ending)
}

//! `harness eval`: grades any app.

use std::path::{Path, PathBuf};

use super::conduct::{Launch, RunArgs};
use super::process::Process;
use super::target::{self, Target};
use super::{Error, Exit};
use crate::app::{self, App};
use crate::config::{self, FileError};
use crate::domain::contract::{FINDING_PREFIX, Item, Items};
use crate::domain::job::{Job, Mode, Origin};
use crate::domain::state::State;
use crate::prompts;
use crate::run::Seed;

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a run or a URL [default: the current folder if it holds an app, else the latest run]
    target: Option<String>,
    /// A path, or a name in ./rubrics or built in; smoke.yaml needs no model [default: fullstack.yaml]
    #[arg(long, env = "HARNESS_RUBRIC")]
    rubric: Option<PathBuf>,
    /// Items to test: a YAML or Markdown list, or a run whose items to take
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// Where the results go; it must be new or empty [default: workspaces/evals/<name>]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Let requests that write go to a URL that is off loopback
    #[arg(long)]
    allow_writes: bool,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args, process: &Process) -> Result<Exit, Error> {
    let rubric = args
        .rubric
        .as_deref()
        .map_or_else(|| prompts::built_in_rubric(Path::new("fullstack")), prompts::find_rubric)?;
    let items = args.contract.as_deref().map(read_contract).transpose()?.unwrap_or_default();
    let mut job = Job { mode: Mode::Eval, rubric, items, ..Job::default() };
    let mut target = args.target.as_deref().map_or_else(Target::by_default, Target::parse)?;
    let mut name = None;
    if let Target::Run(dir) = &target {
        let state = target::read_run(dir)?;
        name = Some(target::slug_of_folder(dir, "app"));
        inherit(&mut job, &state)?;
        target = target::app_of(dir, &state)?;
    }
    let seed = match target {
        Target::Url(url) => {
            App::at_url(url.as_str(), false)?;
            job.name = target::slug(url.authority());
            job.origin = Some(Origin::Url { url: url.into(), allow_writes: args.allow_writes });
            Seed::Empty
        }
        Target::Folder(folder) | Target::Run(folder) if app::holds_app(&folder) => {
            job.name = name.unwrap_or_else(|| target::slug_of_folder(&folder, "app"));
            job.origin = Some(Origin::Folder(folder.clone()));
            Seed::Folder(folder)
        }
        Target::Folder(folder) | Target::Run(folder) => {
            return Err(Error::usage(format!(
                "{} holds no app: it needs an index.html, a package.json or a harness-app.yaml",
                folder.display()
            )));
        }
    };
    Launch { job, seed, dir: args.dir, recording: None, notices: Vec::new() }.start(args.run, process)
}

/// A run is graded against its own spec and items too, unless no model takes part.
fn inherit(job: &mut Job, state: &State) -> Result<(), Error> {
    if job.roles().is_empty() {
        return Ok(());
    }
    let mut items = contracted(state);
    let added = job.items.0.drain(..).filter(|item| !items.contains(item)).collect::<Vec<_>>();
    if let Some(clash) = added.iter().find(|item| items.iter().any(|own| own.id.0.eq_ignore_ascii_case(&item.id.0))) {
        return Err(Error::usage(format!(
            "the run has another item with the id {}; rename it in your contract",
            clash.id
        )));
    }
    job.checks = items.iter().filter_map(|item| state.book.slots.get(&item.id)?.standing.clone()).collect();
    items.extend(added);
    (job.items, job.spec, job.prompt) = (Items(items), state.spec.clone(), state.job.prompt.clone());
    job.ai_features = state.job.ai_features;
    Ok(())
}

/// The items of a run that are in force. A new run numbers its own findings, so the old ones stay behind.
fn contracted(state: &State) -> Vec<Item> {
    let own = state.items().into_iter().filter(|item| !item.id.0.starts_with(FINDING_PREFIX));
    own.map(|item| Item { supersedes: None, ..item }).collect()
}

fn read_contract(path: &Path) -> Result<Items, Error> {
    let place = path.display().to_string();
    let is_yaml =
        path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it.eq_ignore_ascii_case(known)));
    let items = if path.is_dir() {
        Items(contracted(&target::read_run(&target::run_dir(Some(path))?)?))
    } else if is_yaml {
        config::read_yaml(path)?
    } else {
        let items = Items::from_markdown(&console::strip_ansi_codes(&config::read_text(path)?));
        items.map_err(|(line, cause)| FileError { place: format!("{place}:{line}"), cause })?
    };
    let valid = match items.0.iter().find(|item| item.supersedes.is_some()) {
        Some(item) => {
            Err(format!("item {} has `supersedes`, which only a sprint's contract can; remove the old item", item.id))
        }
        None => items.validate(),
    };
    valid.map_err(|cause| FileError { place, cause })?;
    Ok(items)
}

//! `harness resume`: carries on where a run stopped.

use std::path::PathBuf;

use super::choices::Layers;
use super::conduct::{self, RunArgs};
use super::process::Process;
use super::{Error, Exit};
use crate::domain::event::Event;
use crate::journal::Journal;
use crate::run;

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    run_dir: PathBuf,
    #[command(flatten)]
    run: RunArgs,
}

/// Only flags change a run's settings. Variables and the settings file were frozen into it when it began.
pub fn run(Args { run_dir, run: args }: Args, process: &Process) -> Result<Exit, Error> {
    let journal = Journal::open(&run_dir.canonicalize().unwrap_or(run_dir))?;
    let (dir, state) = (journal.run_dir().to_owned(), journal.state().clone());
    let mut settings = args.settings.applied_to(state.settings.clone(), &state.job.roles())?;
    if let Some(ending) = state.ending.clone().filter(|_| run::is_over(&state, &settings)) {
        return args.output.conclude(&dir, &state, ending);
    }
    let recording = state.job.replay.then(|| run::frozen_recording(&dir)).transpose()?;
    let sources = conduct::cast(&state.job, &settings, recording, process)?;
    let machine = process.machine(&args.machine, &Layers::load()?)?;
    machine.check_browser()?;
    if args.settings.models.prompts.is_some() {
        let prompts = args.settings.prompts()?;
        run::check_prompts(&prompts, &state.job, &settings)?;
        run::freeze_prompts(&dir, &prompts)?;
    }
    settings.sandbox = conduct::sandbox_name(&machine);
    drop(state);
    journal.append(Event::Resumed(settings)).map_err(Error::ours)?;
    conduct::drive(journal, machine, sources, &[], &args.output)
}

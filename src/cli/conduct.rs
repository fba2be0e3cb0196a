//! Takes a run from its start, or its resumption, to its printed result: what `build`, `eval` and `resume` share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::casting::{self, SettingsArgs};
use super::choices::Layers;
use super::process::{MachineArgs, Process, print, tell, width};
use super::{Error, Exit, target};
use crate::agent::Source;
use crate::domain::event::{Ending, Status};
use crate::domain::job::{Job, Mode, Role, Settings};
use crate::domain::recording::Recording;
use crate::domain::state::State;
use crate::domain::verdict::Outcome;
use crate::host::Machine;
use crate::journal::{Journal, Signal};
use crate::run::{self, Run, Seed};
use crate::sandbox::Backend;
use crate::ui::{self, Progress, Results, Verbosity};
use crate::{app, report};

/// The flags of every command that gives a result.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show no progress
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,
    /// Also show each turn, check and commit
    #[arg(short, long)]
    verbose: bool,
}

/// The flags of every command that starts or resumes a run.
#[derive(Args, Clone, Debug, Default)]
pub struct RunArgs {
    #[command(flatten)]
    pub settings: SettingsArgs,
    #[command(flatten)]
    pub machine: MachineArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

/// A run that is about to be made.
pub struct Launch {
    pub job: Job,
    pub seed: Seed,
    pub dir: Option<PathBuf>,
    pub recording: Option<Recording>,
    /// What the user should know before it starts.
    pub notices: Vec<String>,
}

impl OutputArgs {
    pub fn verbosity(&self) -> Verbosity {
        match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        }
    }

    /// With `--json`, the text goes to standard error.
    pub fn give(&self, results: &Results, text: &str) -> Result<Exit, Error> {
        if self.json {
            tell(&console::strip_ansi_codes(text));
            print(&format!("{}\n", serde_json::to_string_pretty(results).map_err(Error::ours)?));
        } else {
            print(text);
        }
        if let Some(file) = &self.junit {
            let xml = results.junit().map_err(Error::ours)?;
            let written =
                std::fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| std::fs::write(file, xml));
            written.map_err(|cause| Error::usage(format!("cannot write {}: {cause}", file.display())))?;
        }
        Ok(results.status.into())
    }

    /// The last lines of a run: what did not pass, the result, and what to do next.
    pub fn conclude(&self, dir: &Path, state: &State, ending: Ending) -> Result<Exit, Error> {
        let results = Results::of_run(dir.to_owned(), state, ending);
        let is_evaluation = state.job.mode == Mode::Eval;
        let rows = match (state.verdict(), results.status) {
            (None, _) => String::new(),
            (Some(_), Status::Paused) => results.table(width(), |outcome| outcome == Outcome::Fail),
            (Some(_), _) => results.table(width(), |outcome| is_evaluation || outcome != Outcome::Pass),
        };
        let (dir, more_rounds) = (ui::quote(dir), state.settings.limits.max_rounds + 3);
        let can_reopen = !is_evaluation && results.status == Status::Failed;
        let commands = [
            (results.status == Status::Paused).then(|| format!("go on     harness resume {dir}")),
            can_reopen.then(|| format!("go on     harness resume {dir} --max-rounds {more_rounds}")),
            (!is_evaluation && state.sprints.iter().any(|it| !it.rounds.is_empty()))
                .then(|| format!("try it    harness open {dir}")),
            Some(format!("report    harness open {dir} --report")),
            state
                .book
                .slots
                .values()
                .any(|slot| slot.standing.is_some())
                .then(|| format!("recheck   harness check {dir}")),
        ];
        let commands: String = commands.into_iter().flatten().map(|command| format!("  {command}\n")).collect();
        let gap = if rows.is_empty() { "" } else { "\n" };
        self.give(&results, &format!("\n{rows}{gap}{}{commands}", results.headline()))
    }
}

impl Launch {
    /// Everything that can be wrong with the set-up is found before the run's folder is made.
    pub fn start(self, args: RunArgs, process: &Process) -> Result<Exit, Error> {
        let Self { mut job, seed, dir, recording, mut notices } = self;
        target::check_vacant(dir.as_deref())?;
        let layers = Layers::load()?;
        let flags = args.settings.over(&layers);
        let mut settings =
            recording.as_ref().map_or_else(|| flags.settings(&job), |recording| Ok(recording.settings.clone()))?;
        let sources = cast(&job, &settings, recording.clone(), process)?;
        let prompts = flags.prompts()?;
        run::check_prompts(&prompts, &job, &settings)?;
        let machine = process.machine(&args.machine, &layers)?;
        if matches!(seed, Seed::Empty) {
            let found =
                app::check_toolchains(&job.stack, &machine.sandbox(&machine.scratch(), |_| ())?, &process.cancel);
            found.map_err(|cause| Error::usage(format!("{cause}\nOr choose another --stack.")))?;
        }
        machine.check_browser()?;
        settings.sandbox = sandbox_name(&machine);

        let dir = dir.map_or_else(|| target::claim(&job.name, job.mode == Mode::Eval), Ok)?;
        job.name = target::slug_of_folder(&dir, &job.name);
        let (journal, left_out) = run::create(&dir, (job, settings), &seed, &prompts, recording.as_ref())?;
        notices.extend(left_out);
        drive(journal, machine, sources, &notices, &args.output)
    }
}

pub fn sandbox_name(machine: &Machine) -> Option<String> {
    (machine.backend != Backend::None).then(|| machine.backend.to_string())
}

/// Where each role's replies come from.
pub fn cast(
    job: &Job,
    settings: &Settings,
    recording: Option<Recording>,
    process: &Process,
) -> Result<BTreeMap<Role, Source>, Error> {
    if job.mode == Mode::Design && !settings.evaluator_sees() {
        return Err(Error::usage(
            "design mode needs an evaluator that can see pictures; choose another --evaluator-model",
        ));
    }
    match recording.map(Arc::new) {
        Some(recording) => {
            Ok(job.roles().into_iter().map(|role| (role, Source::Recorded(Arc::clone(&recording)))).collect())
        }
        None => casting::sources(settings, process),
    }
}

/// Works on a run until it ends or pauses, and gives its result.
pub fn drive(
    mut journal: Journal,
    machine: Arc<Machine>,
    sources: BTreeMap<Role, Source>,
    notices: &[String],
    output: &OutputArgs,
) -> Result<Exit, Error> {
    let progress = Progress::start(output.verbosity());
    progress.introduce(&journal.state(), sources.values().all(Source::is_priced));
    warnings(&journal.state().settings).iter().chain(notices).for_each(|notice| progress.notice(notice));
    let (display, keeper) = (progress.clone(), report::Keeper::start(journal.run_dir()));
    let reporter = keeper.clone();
    keeper.nudge();
    journal.watch(Box::new(move |signal, state| display.show(signal, state)));
    journal.watch(Box::new(move |signal, _| {
        matches!(signal, Signal::Stored(_)).then(|| reporter.nudge()).unwrap_or_default()
    }));
    let journal = Arc::new(journal);
    let ending = Run::new(Arc::clone(&journal), machine, sources).map(|run| run.drive());
    if let Err(error) = keeper.finish() {
        progress.notice(&format!("the report was not written: {error}"));
    }
    progress.finish();
    output.conclude(journal.run_dir(), &journal.state(), ending?)
}

fn warnings(settings: &Settings) -> Vec<String> {
    let blind = settings.models.iter().filter(|(role, model)| model.blind && **role != Role::Planner);
    let blind = blind.map(|(role, model)| match role {
        Role::Evaluator => {
            format!("{} cannot see pictures, so all that is judged by eye will stay unverified", model.name)
        }
        _ => format!("{} cannot see pictures, so the {role} cannot look at its work", model.name),
    });
    let unconfined =
        settings.sandbox.is_none().then(|| "there is no sandbox: generated code runs with all your rights".into());
    blind.chain(unconfined).collect()
}

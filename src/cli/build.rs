//! `harness build`: a new run.

use std::path::{Path, PathBuf};

use super::conduct::{Launch, RunArgs};
use super::process::Process;
use super::{Error, Exit, target};
use crate::domain::event::FORMAT;
use crate::domain::id;
use crate::domain::job::{Job, Mode};
use crate::domain::plan::Spec;
use crate::domain::recording::Recording;
use crate::run::{self, Seed};
use crate::{config, journal, prompts, workspace};

pub const DEFAULT_STACK: &str = "React, Vite, FastAPI and SQLite";
const DESIGN_STACK: &str = "plain HTML, CSS and JavaScript with no build step";
const MAX_PROMPT_BYTES: usize = 20_000;
const RECORDING_FILE: &str = "recording.json";

#[derive(clap::Args)]
pub struct Args {
    /// What to build, in a sentence or a few
    #[arg(required_unless_present_any = ["spec", "replay"])]
    prompt: Option<String>,
    /// Where the run goes; it must be new or empty [default: workspaces/<name>]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// The preset of the loop
    #[arg(long, default_value = "sprints", env = "HARNESS_MODE")]
    mode: Mode,
    /// What to build with, as free text [default: React, Vite, FastAPI and SQLite; plain HTML in design mode]
    #[arg(long, env = "HARNESS_STACK")]
    stack: Option<String>,
    /// Your own spec, in place of the planner's
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Add to the app in a git repository; the result arrives there as a branch
    #[arg(long, value_name = "REPO")]
    from: Option<PathBuf>,
    /// A path, or a name in ./rubrics or built in [default: fullstack.yaml; design.yaml in design mode]
    #[arg(long, env = "HARNESS_RUBRIC")]
    rubric: Option<PathBuf>,
    /// Take the prompt as the spec
    #[arg(long)]
    no_planner: bool,
    /// Plan no feature that uses a model, and give the app no way to reach one
    #[arg(long)]
    no_ai_features: bool,
    /// Pause once the spec is written, so that you can edit it
    #[arg(long, conflicts_with_all = ["no_planner", "spec"])]
    review_plan: bool,
    /// Take the task and the models' replies from a run or a recording; all else is live
    #[arg(long, value_name = "RUN", conflicts_with_all = ["spec", "no_planner", "review_plan"])]
    replay: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args, process: &Process) -> Result<Exit, Error> {
    let source = args.from.as_deref().map(workspace::Source::inspect).transpose()?;
    let uncommitted = source.iter().filter(|source| !source.uncommitted.is_empty());
    let notices = uncommitted
        .map(|source| {
            format!("the run starts from HEAD, without your uncommitted changes to: {}", id::list(&source.uncommitted))
        })
        .collect();
    let recording = args.replay.as_deref().map(read_recording).transpose()?;
    let job = recording.as_ref().map_or_else(|| job(&args), |recording| replay_job(recording, source.is_some()))?;
    Launch { job, seed: source.map_or(Seed::Empty, Seed::Repository), dir: args.dir, recording, notices }
        .start(args.run, process)
}

fn job(args: &Args) -> Result<Job, Error> {
    let prompt = args.prompt.as_deref().unwrap_or_default().trim();
    let own_spec = args.spec.as_deref().map(config::read_text).transpose()?;
    match (&args.spec, &own_spec) {
        (Some(file), Some(text)) if text.trim().is_empty() => {
            return Err(Error::usage(format!("{}: it is empty", file.display())));
        }
        (None, _) if prompt.is_empty() => {
            return Err(Error::usage(
                "the prompt is empty; say what to build, as in: harness build \"make a pixel art editor\"",
            ));
        }
        _ if prompt.len() > MAX_PROMPT_BYTES => {
            return Err(Error::usage("the prompt is over the limit of 20,000 bytes; give a long text as --spec FILE"));
        }
        _ if args.review_plan && args.mode == Mode::Solo => {
            return Err(Error::usage("solo mode has no plan to review"));
        }
        _ => {}
    }
    let (stack, rubric) =
        if args.mode == Mode::Design { (DESIGN_STACK, "design") } else { (DEFAULT_STACK, "fullstack") };
    let rubric =
        args.rubric.as_deref().map_or_else(|| prompts::built_in_rubric(Path::new(rubric)), prompts::find_rubric)?;
    if args.mode == Mode::Design && rubric.judged().next().is_none() {
        return Err(Error::usage("design mode needs a rubric with a criterion that the evaluator scores"));
    }
    let title = Some(prompt)
        .filter(|prompt| !prompt.is_empty())
        .or(own_spec.as_deref().and_then(|text| text.trim().lines().next()));
    let unplanned = (args.no_planner || args.mode == Mode::Solo).then(|| prompt.to_owned());
    Ok(Job {
        name: target::slug(title.unwrap_or_default()),
        prompt: prompt.into(),
        mode: args.mode,
        rubric,
        stack: args.stack.as_deref().map(str::trim).filter(|stack| !stack.is_empty()).unwrap_or(stack).into(),
        spec: own_spec.or(unplanned).map(Spec::read),
        ai_features: !args.no_ai_features && args.mode != Mode::Design,
        review_plan: args.review_plan,
        ..Job::default()
    })
}

/// The job that a recording answers.
pub fn replay_job(recording: &Recording, has_repository: bool) -> Result<Job, Error> {
    match &recording.job {
        job if job.mode == Mode::Eval => Err(Error::usage("that is an evaluation; `harness check` replays its checks")),
        job if job.origin.is_some() != has_repository => {
            Err(Error::usage("a replay needs --from if, and only if, its run had it"))
        }
        job => Ok(Job { replay: true, review_plan: false, origin: None, ..job.clone() }),
    }
}

fn read_recording(path: &Path) -> Result<Recording, Error> {
    if journal::exists(path) {
        return Ok(run::recording_of(path)?);
    }
    let file = if path.is_dir() { path.join(RECORDING_FILE) } else { path.to_owned() };
    let bytes =
        std::fs::read(&file).map_err(|_| Error::usage(format!("{} is not a run or a recording", path.display())))?;
    parse_recording(&bytes).map_err(|cause| Error::usage(format!("{}: {cause}", file.display())))
}

pub fn parse_recording(json: &[u8]) -> Result<Recording, String> {
    match serde_json::from_slice::<Recording>(json) {
        Ok(recording) if recording.format > FORMAT => Err("a newer harness recorded it; upgrade harness".into()),
        parsed => parsed.map_err(|cause| format!("it is not a recording: {cause}")),
    }
}

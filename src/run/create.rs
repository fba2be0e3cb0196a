//! Makes the folder of a new run, with all that it needs to resume after an upgrade or a move.

use std::path::{Path, PathBuf};

use super::brief::{Brief, Surroundings};
use super::documents::Documents;
use super::resume::{RECORDING_FILE, freeze_prompts};
use crate::agent::Pause;
use crate::config::FileError;
use crate::domain::job::{Job, Origin, Settings};
use crate::domain::recording::Recording;
use crate::domain::state::State;
use crate::domain::step::Phase;
use crate::journal::{self, Journal};
use crate::prompts::Templates;
use crate::tool;
use crate::workspace::{self, Committed, LeftOut, Reason, Workspace};

/// What `app/` starts as.
pub enum Seed {
    /// Nothing.
    Empty,
    /// A copy of a folder.
    Folder(PathBuf),
    /// The HEAD of a repository, which will get the result.
    Repository(workspace::Source),
}

/// Fills every prompt in once, so that a wrong name in a user's own is found before anything is spent.
pub fn check_prompts(prompts: &Templates, job: &Job, settings: &Settings) -> Result<(), FileError> {
    let state = State { job: job.clone(), settings: settings.clone(), ..State::default() };
    let (around, documents) = (Surroundings::default(), Documents::new()?);
    let brief = Brief::new(&state, Phase::Build.at(1, 1, 1), &around, &documents)?;
    let is_api = |name: &str| name == "tool.md" || name.starts_with("api/");
    prompts.names().filter(|name| !is_api(name)).try_for_each(|name| prompts.render(name, &brief).map(drop))?;
    job.roles().into_iter().try_for_each(|role| tool::description(prompts, role, true).map(drop))
}

/// Gives the run's journal, and a notice of what was left out of the seed. The journal is made last: until it is there,
/// the folder is not a run.
pub fn create(
    dir: &Path,
    (mut job, settings): (Job, Settings),
    seed: &Seed,
    prompts: &Templates,
    recording: Option<&Recording>,
) -> Result<(Journal, Option<String>), Pause> {
    let workspace = Workspace::create(dir)?;
    let left_out = match seed {
        Seed::Empty => Vec::new(),
        Seed::Folder(folder) => {
            // Its owner knows what they ignore, and the folder may hold this very run.
            let is_news = |it: &LeftOut| !matches!(it.reason, Reason::Ignored | Reason::Repository);
            workspace.import_folder(folder)?.left_out.into_iter().filter(is_news).collect()
        }
        Seed::Repository(source) => {
            let Committed { id: imported, left_out, .. } = workspace.import_head(&source.path, &source.head)?;
            job.origin = Some(Origin::Repository { path: source.path.clone(), head: source.head.clone(), imported });
            left_out
        }
    };
    freeze_prompts(workspace.dir(), prompts)?;
    if let Some(recording) = recording {
        std::fs::write(journal::private_dir(workspace.dir()).join(RECORDING_FILE), serde_json::to_vec(recording)?)?;
    }
    let notice = LeftOut::name_notable(&left_out).map(|names| format!("left out of the copy: {names}"));
    Ok((Journal::create(workspace.dir(), job, settings)?, notice))
}

/// The replies and verdicts of a run.
pub fn recording_of(run_dir: &Path) -> Result<Recording, journal::Error> {
    let mut recording = Recording::default();
    journal::read(run_dir, |entry, state| recording.observe(entry, state))?;
    Ok(recording)
}

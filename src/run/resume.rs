//! Picks a run up again: what was frozen into it, and what the user changed meanwhile.

use std::path::Path;

use super::record::SPEC_FILE;
use super::{Move, Run, next};
use crate::agent::Pause;
use crate::config::{self, FileError};
use crate::domain::event::{Entry, Event, Live, Status};
use crate::domain::job::{Mode, Settings};
use crate::domain::plan::Spec;
use crate::domain::recording::Recording;
use crate::domain::state::State;
use crate::domain::step::Phase;
use crate::journal;
use crate::prompts::Templates;

const PROMPTS_DIR: &str = "prompts";
pub(super) const RECORDING_FILE: &str = "recording.json";

/// Keeps prompts with a run, so that an upgrade does not change them.
pub fn freeze_prompts(run_dir: &Path, prompts: &Templates) -> std::io::Result<()> {
    prompts.freeze(&journal::private_dir(run_dir).join(PROMPTS_DIR))
}

pub(super) fn frozen_prompts(run_dir: &Path) -> Result<Templates, FileError> {
    Templates::frozen(&journal::private_dir(run_dir).join(PROMPTS_DIR))
}

/// The recording that a run replays.
pub fn frozen_recording(run_dir: &Path) -> Result<Recording, Pause> {
    Ok(serde_json::from_slice(&std::fs::read(journal::private_dir(run_dir).join(RECORDING_FILE))?)?)
}

/// Whether a run has ended, and these settings would not reopen it.
pub fn is_over(state: &State, settings: &Settings) -> bool {
    let has_ended = state.ending.as_ref().is_some_and(|ending| ending.status != Status::Paused);
    let mut resumed = state.clone();
    resumed.apply(Entry { seq: 0, at: jiff::Timestamp::now(), event: Event::Resumed(settings.clone()) });
    has_ended
        && (settings.limits.max_rounds <= state.settings.limits.max_rounds || matches!(next(&resumed), Move::End(_)))
}

impl Run {
    /// An edited spec becomes the spec. An edited app is judged again, unless the generator is about to take it up.
    pub(super) fn take_edits(&self) -> Result<(), Pause> {
        let state = self.journal.state().clone();
        let file = self.workspace.dir().join(SPEC_FILE);
        if let Some(spec) = state.spec.as_ref().filter(|_| file.exists()) {
            let text = config::read_text(&file)?;
            if text != spec.text.replace("\r\n", "\n").replace('\r', "\n") {
                self.journal.tell(Live::Notice("spec.md was edited, and is now the spec".into()));
                self.journal.append(Event::Specified(Spec::read(text)))?;
            }
        }
        let Some(commit) = state.round().and_then(|round| round.commit.as_ref()) else { return Ok(()) };
        let builds_next =
            matches!(next(&state), Move::Work(step) if matches!(step.phase, Phase::Build | Phase::Propose));
        let is_building = state.step.is_some_and(|step| step.phase == Phase::Build && !state.step_done);
        if !builds_next && !is_building && state.job.mode != Mode::Design && self.workspace.has_foreign_edits(commit)? {
            self.amend()?;
        }
        Ok(())
    }

    /// Whether the app that was committed with the verdict is not the one that was judged.
    pub(super) fn was_edited_meanwhile(&self) -> Result<bool, Pause> {
        let state = self.journal.state();
        let judged = state.round().filter(|_| matches!(state.job.mode, Mode::Sprints | Mode::Continuous));
        let Some(commit) = judged.and_then(|round| round.commit.as_ref()) else { return Ok(false) };
        Ok(self.workspace.app_tree(commit)? != self.workspace.app_tree(&self.workspace.head()?)?)
    }

    pub(super) fn amend(&self) -> Result<(), Pause> {
        self.journal.tell(Live::Notice("app/ was edited, and is judged again as it is now".into()));
        Ok(self.journal.append(Event::Amended)?)
    }
}

//! Writes what the journal holds into the workspace, and commits it.

use std::fs;

use super::Run;
use super::documents::sprint_dir;
use super::gateway::app_model;
use crate::agent::Pause;
use crate::checks::{Folder, Setting};
use crate::domain::check::Ruling;
use crate::domain::event::{Event, Live};
use crate::domain::job::Mode;
use crate::domain::sprint::Round;
use crate::domain::state::State;
use crate::domain::step::Phase;
use crate::workspace::LeftOut;

pub(super) const SPEC_FILE: &str = "spec.md";

impl Run {
    pub(super) fn specify(&self) -> Result<(), Pause> {
        let Some(spec) = self.journal.state().plan.as_ref().map(|plan| self.documents.spec(plan)).transpose()? else {
            return Ok(());
        };
        self.workspace.write(SPEC_FILE, &spec.text)?;
        Ok(self.journal.append(Event::Specified(spec))?)
    }

    pub(super) fn commit(&self) -> Result<(), Pause> {
        let state = self.journal.state();
        if let Some(spec) = state.spec.as_ref().filter(|_| !self.workspace.dir().join(SPEC_FILE).exists()) {
            self.workspace.write(SPEC_FILE, &spec.text)?;
        }
        for (path, text) in self.documents.newest(&state)? {
            self.workspace.write(path, text)?;
        }
        self.write_checks(&state)?;
        let tag = self.write_design_round(&state)?;
        let commit = self.workspace.commit(&message(&state))?;
        tag.iter().try_for_each(|tag| self.workspace.tag(tag, &commit.id))?;
        let is_build = state.round().is_some_and(|round| round.commit.is_none());
        drop(state);

        if let Some(left_out) = LeftOut::name_notable(&commit.left_out).filter(|_| is_build) {
            self.journal.tell(Live::Notice(format!("left out of the commit: {left_out}")));
        }
        Ok(self.journal.append(Event::Committed(commit.id))?)
    }

    /// A file is written only when its check is new, so that a user's own changes to the others stay.
    fn write_checks(&self, state: &State) -> Result<(), Pause> {
        let (path, live) = (|name: &str| format!("{}/{name}", Folder::NAME), state.checked());
        let standing = state.book.slots.values().filter_map(|slot| Some((slot, slot.standing.as_ref()?)));
        for (slot, check) in standing.clone() {
            let is_new = slot.latest.as_ref().is_some_and(|attempt| attempt.ruling == Ruling::Admitted);
            for (name, text) in Folder::files(check) {
                let file = self.workspace.dir().join(path(&name));
                if !live.contains(&check.item) {
                    fs::remove_file(file).ok();
                } else if is_new || !file.exists() {
                    self.workspace.write(path(&name), text)?;
                }
            }
        }
        let model = app_model(state).filter(|_| standing.clone().next().is_some()).map(|(_, name)| name.to_owned());
        let setting = Setting { excused: state.excused.clone().unwrap_or_default(), model };
        Ok(setting.file().into_iter().try_for_each(|(name, text)| self.workspace.write(path(&name), text))?)
    }

    /// Writes the screenshots of a design round that has just been decided, and gives its tag.
    fn write_design_round(&self, state: &State) -> Result<Option<String>, Pause> {
        let is_due =
            |round: &&Round| state.job.mode == Mode::Design && round.verdict.is_some() && round.took_lead.is_none();
        let (Some(sprint), Some(round)) = (state.sprints.last(), state.round().filter(is_due)) else { return Ok(None) };
        let tag = format!("round-{}", sprint.rounds.len());
        for (picture, width) in round.inspection.iter().flat_map(|it| &it.pictures).zip(["desktop", "phone"]) {
            let extension = picture.0.rsplit('.').next().unwrap_or_default();
            self.workspace.write(
                format!("{}/{tag}-{width}.{extension}", sprint_dir(state)),
                self.journal.blobs().get(picture)?,
            )?;
        }
        Ok(Some(tag))
    }
}

fn message(state: &State) -> String {
    let (sprint, round) = (state.sprints.len(), state.sprints.last().map_or(0, |sprint| sprint.rounds.len()));
    let latest = state.round();
    match (state.step, latest.and_then(|round| round.verdict.as_ref())) {
        (None, _) => "Set the task".into(),
        (Some(step), _) if !state.step_done => format!("Hand off during {step}"),
        (Some(step), _) if step.phase == Phase::Plan || sprint == 0 => "Write the spec".into(),
        (Some(step), _) if step.phase == Phase::Propose => format!("Propose a contract for sprint {sprint}"),
        (Some(step), _) if step.phase == Phase::Review => format!("Review the contract for sprint {sprint}"),
        (Some(step), _) if step.phase == Phase::Explore => "Write the contract".into(),
        (_, Some(verdict)) => format!("Judge sprint {sprint}, round {round}: {}", verdict.outcome),
        (_, None) => {
            format!("Build sprint {sprint}, round {round}\n\n{}", latest.map_or("", |it| &it.handover.summary))
        }
    }
}

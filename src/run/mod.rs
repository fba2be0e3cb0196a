//! A run: fold the journal, ask [`next`] what to do, do it, append. `build`, `resume` and `eval` are this one loop.

mod brief;
mod create;
mod documents;
mod gateway;
mod inspect;
mod next;
mod record;
mod resume;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::create::{Seed, check_prompts, create, recording_of};
use self::documents::Documents;
pub use self::gateway::open_gateway;
pub use self::next::{Move, next};
use self::resume::frozen_prompts;
pub use self::resume::{freeze_prompts, frozen_recording, is_over};
use crate::agent::{Pause, Source};
use crate::checks::{Lab, Supplies};
use crate::domain::event::{Ending, Event, Status};
use crate::domain::id;
use crate::domain::job::{Origin, Role};
use crate::domain::recording::Summary;
use crate::domain::step::{Phase, Step};
use crate::host::Machine;
use crate::journal::Journal;
use crate::prompts::Templates;
use crate::workspace::Workspace;

/// A run with all that it needs to go on.
pub struct Run {
    journal: Arc<Journal>,
    workspace: Workspace,
    machine: Arc<Machine>,
    lab: Arc<Lab>,
    prompts: Templates,
    documents: Documents,
    sources: BTreeMap<Role, Source>,
}

impl Run {
    /// `sources` has one for each of the job's roles.
    pub fn new(journal: Arc<Journal>, machine: Arc<Machine>, sources: BTreeMap<Role, Source>) -> Result<Self, Pause> {
        let workspace = Workspace::open(journal.run_dir())?;
        let tapes = if let Some(Source::Recorded(recording)) = sources.values().next() {
            machine.date.get_or_init(|| recording.began);
            recording.tapes.clone()
        } else {
            BTreeMap::new()
        };
        let gateway = open_gateway(&journal, &sources, &machine)?;
        let lab =
            Lab::new(Supplies { machine: Arc::clone(&machine), workspace: Some(workspace.clone()), gateway, tapes });
        lab.excuse(journal.state().excused.clone().unwrap_or_default());
        let prompts = frozen_prompts(journal.run_dir())?;
        Ok(Self { journal, workspace, machine, lab, prompts, documents: Documents::new()?, sources })
    }

    /// Works until the run ends or pauses.
    pub fn drive(&self) -> Ending {
        let ending = match self.work_to_the_end() {
            Ok(ending) => ending,
            Err(Pause::Because(reason)) if !self.machine.cancel.is_cancelled() => Ending::paused(reason),
            Err(_) => Ending::paused("interrupted"),
        };
        match self.journal.append(Event::Ended(ending.clone())) {
            Err(error) if ending.status != Status::Paused => Ending::paused(error),
            _ => ending,
        }
    }

    fn work_to_the_end(&self) -> Result<Ending, Pause> {
        self.take_edits()?;
        while !self.machine.cancel.is_cancelled() {
            let next = next(&self.journal.state());
            if !matches!(next, Move::Commit | Move::Decide) {
                self.compare_with_recording()?;
            }
            match next {
                Move::Specify => self.specify()?,
                Move::Commit => self.commit()?,
                Move::Work(step) => self.work(step)?,
                Move::Decide => {
                    let verdict = self.journal.state().decide();
                    self.journal.append(Event::Decided(verdict))?;
                }
                Move::Rank(leads) => self.journal.append(Event::Ranked { leads })?,
                Move::Restore(commit) => {
                    self.workspace.restore(&commit, "Keep the best round")?;
                    self.journal.append(Event::Restored(commit))?;
                }
                Move::End(ending) if ending.status != Status::Paused && self.was_edited_meanwhile()? => self.amend()?,
                Move::End(ending) => return self.deliver(ending),
            }
        }
        Err(Pause::Interrupted)
    }

    fn work(&self, step: Step) -> Result<(), Pause> {
        let is_under_way = self.journal.state().step == Some(step) && !self.journal.state().step_done;
        if !is_under_way {
            self.journal.clear_spool();
            self.journal.append(Event::Began(step))?;
        }
        match (step.phase.role(), step.phase) {
            (Some(role), _) => self.ask(role, step),
            (None, Phase::Baseline) => self.take_baseline(),
            (None, _) => self.inspect(),
        }
    }

    /// Recorded replies answer the recorded verdicts, so they make no sense after any other.
    fn compare_with_recording(&self) -> Result<(), Pause> {
        let state = self.journal.state();
        let verdict = state.round().and_then(|round| round.verdict.as_ref());
        let (Some(Source::Recorded(recording)), Some(verdict)) = (self.sources.values().next(), verdict) else {
            return Ok(());
        };
        let describe = |Summary { outcome, failed, unverified }: &Summary| {
            format!("{outcome} (failed: [{}], unverified: [{}])", id::list(failed), id::list(unverified))
        };
        match (Summary::from(verdict), recording.verdicts.get(state.verdicts - 1)) {
            (live, Some(recorded)) if live != *recorded => Err(Pause::because(format!(
                "the verdict is {}, but the recording's was {}",
                describe(&live),
                describe(recorded)
            ))),
            _ => Ok(()),
        }
    }

    /// Under `--from`, the result goes to a branch in the user's repository.
    fn deliver(&self, ending: Ending) -> Result<Ending, Pause> {
        let state = self.journal.state();
        let commit = state.deciding_round().or(state.round()).and_then(|round| round.commit.as_ref());
        let (Some(Origin::Repository { path, head, .. }), Some(commit)) = (&state.job.origin, commit) else {
            return Ok(ending);
        };
        if ending.status == Status::Paused {
            return Ok(ending);
        }
        let message = format!("{}\n\nBuilt by harness: {}.", state.job.prompt, ending.status);
        let branch = self.workspace.deliver(path, head, commit, &state.job.name, &message)?;
        let reason = format!("{}\nthe result is on the branch {branch} of {}", ending.reason, path.display());
        Ok(Ending { reason: reason.trim().into(), ..ending })
    }
}

//! The harness's own steps: gates, sensors and the replay of earlier checks. No model is paid for them.

use super::Run;
use crate::agent::Pause;
use crate::checks::{self, Examiner, Subject};
use crate::domain::event::{Event, Live};
use crate::domain::job::{Mode, Origin};
use crate::domain::sensor::Sensor;
use crate::domain::sprint::Inspection;
use crate::domain::state::State;

/// Cheap to run, and worth the evaluator's look even where no criterion names them.
const LEAD_SENSORS: [Sensor; 8] = [
    Sensor::PageError,
    Sensor::ConsoleError,
    Sensor::FailedRequest,
    Sensor::BrokenImage,
    Sensor::Overflow,
    Sensor::Overlap,
    Sensor::Contrast,
    Sensor::UnnamedControl,
];

/// The version of the app that is under test.
pub(super) fn subject(state: &State) -> Result<Subject, Pause> {
    Ok(match &state.job.origin {
        Some(Origin::Url { url, allow_writes }) => Subject::Url { url: url.parse()?, allow_writes: *allow_writes },
        _ => Subject::Commit(state.book.commit.clone()),
    })
}

impl Run {
    pub(super) fn take_baseline(&self) -> Result<(), Pause> {
        let Some(Origin::Repository { imported, .. }) = self.journal.state().job.origin.clone() else { return Ok(()) };
        self.excuse(checks::inspect(&self.lab, &Subject::Commit(imported), &[])?.errors)
    }

    pub(super) fn inspect(&self) -> Result<(), Pause> {
        let state = self.journal.state();
        let (subject, mode) = (subject(&state)?, state.job.mode);
        let leads = LEAD_SENSORS.into_iter().filter(|_| !state.job.roles().is_empty());
        let sensors: Vec<Sensor> = state.job.rubric.sensors().chain(leads).collect();
        let unreplayed: Vec<_> = state.checked().into_iter().filter(|item| state.book.latest(item).is_none()).collect();
        drop(state);

        // An evaluation holds the first page's errors against the app once, and not against every item.
        if mode == Mode::Eval {
            self.lab.excuse(Vec::new());
        }
        self.journal.tell(Live::Doing("building and starting the app".into()));
        let found = checks::inspect(&self.lab, &subject, &sensors)?;
        if mode == Mode::Eval {
            self.excuse(found.errors)?;
        }
        if found.observations.is_some() && (found.gates.is_empty() || mode == Mode::Eval) {
            Examiner::new(&self.journal, &self.lab, &subject)?.guard(&unreplayed)?;
        }
        let pictures = found.pictures.iter().map(|bytes| self.journal.blobs().put(bytes)).collect::<Result<_, _>>()?;
        let inspection =
            Inspection { gates: found.gates, observations: found.observations, pictures, snapshot: found.snapshot };
        Ok(self.journal.append(Event::Inspected(inspection))?)
    }

    fn excuse(&self, errors: Vec<String>) -> Result<(), Pause> {
        self.lab.excuse(errors.clone());
        Ok(self.journal.append(Event::Baseline(errors))?)
    }
}

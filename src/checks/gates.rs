//! What is found on an app with no model and no check: the gates, the sensors, and a first look.

use std::sync::Arc;

use super::lab::{Lab, Subject};
use super::rig::Rig;
use super::{Trouble, both};
use crate::browser::{Shot, Size, Start, Survey};
use crate::domain::sensor::{Observation, Sensor};
use crate::host::Host;

/// The most pages that the sensors visit.
const PAGES: usize = 8;

/// What an inspection found.
#[derive(Debug, Default)]
pub struct Inspected {
    /// The gates that failed.
    pub gates: Vec<String>,
    /// The first page's errors as they are matched when they are excused.
    pub errors: Vec<String>,
    /// What the sensors noticed, unless the app did not start.
    pub observations: Option<Vec<Observation>>,
    /// The first page at desktop width, then at phone width.
    pub pictures: Vec<Vec<u8>>,
    /// Its outline.
    pub snapshot: String,
}

/// Builds and starts the app, holds its first page to the gates, and surveys it with `sensors`.
pub fn inspect(lab: &Lab, subject: &Subject, sensors: &[Sensor]) -> Result<Inspected, Trouble> {
    let inspect = |rig: Arc<Rig>| {
        let (first, observations) = both(
            || rig.with_worker(|host| first_page(&rig, host)),
            || rig.with_worker(|host| survey(&rig, host, sensors)),
        );
        Ok(Inspected { observations: Some(observations?), ..first? })
    };
    match lab.rig(subject).and_then(inspect) {
        Err(Trouble::App(cause)) => {
            Ok(Inspected { gates: vec![format!("The app does not start: {cause}")], ..Inspected::default() })
        }
        result => result,
    }
}

/// An observation's message is followed by the page on which it was seen, where that is not the first.
fn is_excused(rig: &Rig, observation: &Observation) -> bool {
    let is_same = |rest: &str| rest.is_empty() || rest.starts_with(" (");
    rig.shared.excused.lock().iter().any(|excused| observation.message.strip_prefix(excused).is_some_and(is_same))
}

fn first_page(rig: &Rig, host: &Host) -> Result<Inspected, Trouble> {
    host.start_afresh(Start::default())?;
    let mut session = host.session()?;
    let survey =
        Survey { sensors: &[Sensor::PageError, Sensor::BlankPage], pages: 1, reset_data: None, locate: &|_| None };
    let found = session.survey(survey)?;
    let faults: Vec<Observation> = found.observations.into_iter().chain(found.server_errors).collect();
    let describe = |fault: &Observation| match fault.sensor {
        Sensor::PageError => format!("The first page throws: {fault}"),
        Sensor::BlankPage => "The first page is blank.".to_owned(),
        _ => format!("The app's own server fails: {fault}"),
    };
    let mut inspected = Inspected {
        gates: faults.iter().filter(|fault| !is_excused(rig, fault)).map(describe).collect(),
        errors: faults
            .iter()
            .filter(|fault| fault.sensor != Sensor::BlankPage)
            .map(|fault| fault.message.clone())
            .collect(),
        ..Inspected::default()
    };
    let mut look = || {
        inspected.snapshot = session.snapshot(None)?;
        inspected.pictures.push(session.screenshot(Shot::Window)?.jpeg);
        session.set_viewport(Size::PHONE)?;
        inspected.pictures.push(session.screenshot(Shot::Window)?.jpeg);
        Ok(())
    };
    let looked = look().map_err(|error: crate::browser::Error| error.into());
    inspected.gates.extend(host.app().died().map(|death| format!("The first page brings the app down: {death}")));
    match looked {
        // A page that cannot be looked at has failed a gate already.
        Ok(()) | Err(Trouble::App(_)) => Ok(inspected),
        Err(ours) => Err(ours),
    }
}

fn survey(rig: &Rig, host: &Host, sensors: &[Sensor]) -> Result<Vec<Observation>, Trouble> {
    if sensors.is_empty() {
        return Ok(Vec::new());
    }
    host.start_afresh(Start::default())?;
    let mut session = host.session()?;
    let mut reset = || host.app().restart(true, &host.cancel()).map_err(|error| error.to_string());
    let reset_data = rig.can_reset().then_some(&mut reset as &mut dyn FnMut() -> Result<(), String>);
    let mut found =
        session.survey(Survey { sensors, pages: PAGES, reset_data, locate: &|clues| host.locate(clues) })?;
    found.observations.retain(|observation| !is_excused(rig, observation));
    Ok(found.observations)
}

//! The sensors: an audit of the page as it is, and a survey of a whole app with no model.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Deserialize;
use url::{Position, Url};

use super::call::{Depth, Op};
use super::probe::Probe;
use super::{Clues, Error, Incident, Result, Session, Size, Start};
use crate::domain::sensor::{Observation, Sensor};

/// The sensors that look at the page itself. The others follow its events.
const IN_PAGE: [Sensor; 6] = [
    Sensor::Overflow,
    Sensor::Overlap,
    Sensor::Contrast,
    Sensor::UnnamedControl,
    Sensor::BrokenImage,
    Sensor::SilentAudio,
];

/// Names the likely file and line of an element.
pub type Locate<'a> = &'a dyn Fn(&Clues) -> Option<String>;

/// What to survey.
pub struct Survey<'a> {
    /// The sensors to report on.
    pub sensors: &'a [Sensor],
    /// The most pages to visit: the first, and those that links lead to.
    pub pages: usize,
    /// Puts the app's data back as it was, or says why it could not. Controls are only clicked when this is given,
    /// which is the caller's word that the data is throwaway.
    pub reset_data: Option<&'a mut dyn FnMut() -> std::result::Result<(), String>>,
    /// Fills in `Observation::source`.
    pub locate: Locate<'a>,
}

/// What a survey found.
#[derive(Debug, Default)]
pub struct Findings {
    /// What the chosen sensors noticed, each thing once.
    pub observations: Vec<Observation>,
    /// The failed requests that were a 5xx of the app's own server, whichever sensors were chosen.
    pub server_errors: Vec<Observation>,
}

impl Findings {
    /// `place` says where it was first seen.
    fn add(list: &mut Vec<Observation>, found: Observation, place: &str) {
        let is_same = |known: &Observation| {
            known.sensor == found.sensor && known.element == found.element && known.message.starts_with(&found.message)
        };
        if !list.iter().any(is_same) {
            list.push(Observation { message: format!("{}{place}", found.message), ..found });
        }
    }
}

#[derive(Deserialize)]
struct Sighting {
    #[serde(flatten)]
    observation: Observation,
    clues: Option<Clues>,
}

impl Session {
    /// What the sensors have noticed since the last reset, and the layout and accessibility of the page as it is.
    pub fn audit(&mut self, locate: Locate) -> Result<Vec<Observation>> {
        self.open_page()?;
        self.look_for_blank(Duration::ZERO)?;
        let seen = self.look(&IN_PAGE, locate)?;
        Ok(self.seen().record.all.iter().filter_map(Incident::observation).chain(seen).collect())
    }

    fn look(&mut self, sensors: &[Sensor], locate: Locate) -> Result<Vec<Observation>> {
        self.prepare(None, Depth::Reading)?;
        let origins: Vec<_> = self.seen().network.origins.iter().map(|origin| origin.ascii_serialization()).collect();
        let sightings: Vec<Sighting> = self.call(&Op::Audit { sensors, origins: &origins })?;
        let place =
            |Sighting { observation, clues }| Observation { source: clues.as_ref().and_then(locate), ..observation };
        Ok(sightings.into_iter().map(place).collect())
    }

    /// Visits the app with empty storage, at desktop and phone widths. A page that will not load is a `page_error`.
    pub fn survey(&mut self, mut survey: Survey) -> Result<Findings> {
        let home = self.home.clone().ok_or_else(|| Error::usage("there is no app to survey"))?;
        let mut findings = Findings::default();
        let (mut known, mut queue) = (vec![home.clone()], VecDeque::from([home.clone()]));
        while let Some(url) = queue.pop_front() {
            let place = if url == home { String::new() } else { format!(" (on {})", &url[Position::BeforePath..]) };
            self.reset(Start::default())?;
            let links = match self.survey_page(&url, &place, &mut survey, &mut findings) {
                Err(error) if error.is_ours() => return Err(error),
                Err(Error { message, .. }) => {
                    if !self.seen().record.all.iter().any(|one| matches!(one, Incident::PageError { .. })) {
                        self.seen().record.add(Incident::PageError { message, source: None });
                    }
                    Vec::new()
                }
                Ok(links) => links,
            };
            self.collect(&place, &mut findings);
            for link in links.iter().filter_map(|link| route(link, &home)) {
                if known.len() < survey.pages && !known.contains(&link) {
                    known.push(link.clone());
                    queue.push_back(link);
                }
            }
        }
        findings.observations.retain(|found| survey.sensors.contains(&found.sensor));
        Ok(findings)
    }

    fn collect(&self, place: &str, findings: &mut Findings) {
        for incident in self.seen().record.all.iter() {
            let Some(found) = incident.observation() else { continue };
            if incident.is_server_error() {
                Findings::add(&mut findings.server_errors, found.clone(), place);
            }
            Findings::add(&mut findings.observations, found, place);
        }
    }

    /// Gives the page's links.
    fn survey_page(
        &mut self,
        url: &Url,
        place: &str,
        survey: &mut Survey,
        findings: &mut Findings,
    ) -> Result<Vec<String>> {
        self.goto(url.as_str())?;
        self.look_for_blank(self.options.timeout)?;
        self.prepare(None, Depth::Reading)?;
        let links = self.call(&Op::Links)?;
        let sensors: Vec<_> = IN_PAGE.into_iter().filter(|sensor| survey.sensors.contains(sensor)).collect();
        if !sensors.is_empty() {
            for found in self.look(&sensors, survey.locate)? {
                Findings::add(&mut findings.observations, found, place);
            }
            // Loaded anew, since many apps measure the window only once.
            self.set_viewport(Size::PHONE)?;
            self.reload()?;
            for found in self.look(&sensors, survey.locate)? {
                Findings::add(&mut findings.observations, found, &format!("{place} (at phone width)"));
            }
        }
        if survey.sensors.contains(&Sensor::DeadControl) && survey.reset_data.is_some() {
            self.collect(place, findings);
            self.probe_controls(url, place, survey, findings)?;
        }
        Ok(links)
    }

    fn probe_controls(&mut self, url: &Url, place: &str, survey: &mut Survey, findings: &mut Findings) -> Result<()> {
        let locate = survey.locate;
        let mut start_over = |session: &mut Self| {
            session.reset(Start::default())?;
            survey.reset_data.as_mut().map_or(Ok(()), |reset| reset()).map_err(Error::browser)?;
            session.goto(url.as_str())?;
            session.prepare(None, Depth::Reading)
        };
        start_over(self)?;
        for probe in self.call::<Vec<Probe>>(&Op::Probes)? {
            let timeout = std::mem::replace(&mut self.options.timeout, Duration::from_millis(200));
            let is_dead = self.is_dead(&probe);
            self.options.timeout = timeout;
            match is_dead {
                Err(error) if error.is_ours() => return Err(error),
                Ok(true) => {
                    let message =
                        "a click on it changes nothing on screen, in the network, in storage or in sound".into();
                    let (element, source) = (Some(probe.element), locate(&probe.clues));
                    Findings::add(
                        &mut findings.observations,
                        Observation { sensor: Sensor::DeadControl, message, element, source },
                        place,
                    );
                }
                // What cannot be clicked, or crashes the page, is not dead.
                Ok(false) | Err(_) => {}
            }
            // A page that the click broke has nothing more to say.
            for found in self.look(&[Sensor::SilentAudio], locate).unwrap_or_default() {
                Findings::add(&mut findings.observations, found, place);
            }
            self.collect(place, findings);
            start_over(self)?;
        }
        Ok(())
    }
}

/// The page of the app that a link leads to. A fragment counts only if it is a route.
fn route(link: &str, home: &Url) -> Option<Url> {
    let mut url = Url::parse(link).ok().filter(|url| url.has_host() && url.origin() == home.origin())?;
    if !url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!']) && fragment.len() > 1) {
        url.set_fragment(None);
    }
    let is_page = mime_guess::from_path(url.path()).first().is_none_or(|mime| mime.subtype() == "html");
    is_page.then_some(url)
}

//! The `dead_control` sensor: whether a click on a control changes anything. `page/probe.js` picks the controls.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::CaptureScreenshotFormat;
use serde::Deserialize;

use super::call::{Depth, Op};
use super::{
    Action, Click, ClockChange, Clues, Error, ErrorKind, Locator, Millis, Query, Reading, Result, Session, Subject,
};

/// How long a control is given to show an effect, in page time.
const REACTION_TIME: Duration = Duration::from_secs(3);

/// A control to try.
#[derive(Deserialize)]
pub(super) struct Probe {
    pub(super) element: String,
    locator: Locator,
    neighbour: Option<Locator>,
    pub(super) clues: Clues,
}

/// All that a click could change.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fingerprint {
    hash: i32,
    has_canvas: bool,
    #[serde(skip)]
    picture: Vec<u8>,
    /// The counts of requests, dialogs, incidents and tabs.
    #[serde(skip)]
    events: (u64, usize, usize, usize),
}

impl Session {
    /// A filter that is already chosen, or an Add button beside an empty field, rightly does nothing. So a control gets
    /// a second chance, after its neighbour has been clicked and the fields have been filled.
    pub(super) fn is_dead(&mut self, probe: &Probe) -> Result<bool> {
        if self.reacts(&probe.locator)? {
            return Ok(false);
        }
        // Marked, since the steps below may change its place among the controls.
        self.evaluate(
            &Subject::One(probe.locator.clone()),
            "(control) => control.toggleAttribute('data-probed', true)",
            None,
        )?;
        if let Some(neighbour) = &probe.neighbour {
            self.try_to(neighbour, &Action::Click(Click::default()))?;
        }
        for (fields, text) in
            [("input:not([type]), [type=text], [type=search], textarea", "probe"), ("[type=number]", "2")]
        {
            for index in 0..4 {
                let field = Locator::css(&format!(":is({fields}):visible >> nth={index}"));
                if self.read(&field, &Query::Count)? == Reading::Count(0) {
                    break;
                }
                self.try_to(&field, &Action::Fill(text.into()))?;
            }
        }
        match self.reacts(&Locator::css("[data-probed]")) {
            // The neighbour led elsewhere or opened a dialog, so the first verdict stands.
            Err(Error { kind: ErrorKind::NoMatch | ErrorKind::NotActionable, .. }) => Ok(true),
            reacts => reacts.map(|reacts| !reacts),
        }
    }

    fn try_to(&mut self, locator: &Locator, action: &Action) -> Result<()> {
        self.act(locator, action).or_else(|error| if error.is_ours() { Err(error) } else { Ok(()) })
    }

    fn reacts(&mut self, control: &Locator) -> Result<bool> {
        self.act(control, &Action::Hover(Click::default()))?;
        self.act(control, &Action::Focus)?;
        self.prepare(None, Depth::Reading)?;
        let before = self.fingerprint()?;
        self.act(control, &Action::Click(Click::default()))?;
        if self.fingerprint()? != before {
            return Ok(true);
        }
        self.clock(ClockChange::RunFor(Millis(REACTION_TIME)))?;
        self.prepare(None, Depth::Reading)?;
        Ok(self.fingerprint()? != before)
    }

    fn fingerprint(&mut self) -> Result<Fingerprint> {
        let mut fingerprint: Fingerprint = self.call(&Op::Fingerprint)?;
        if fingerprint.has_canvas {
            let window = self.view()?.window;
            fingerprint.picture = self.capture(CaptureScreenshotFormat::Png, window, window, 1.0)?;
        }
        let seen = self.seen();
        let record = &seen.record;
        let happenings = record.dialogs.len() + record.announced_downloads.len() + record.downloads.len();
        fingerprint.events = (seen.network.requests, happenings, record.all.iter().count(), seen.tabs.len());
        Ok(fingerprint)
    }
}

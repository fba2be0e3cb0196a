//! Calls into the page (`page/main.js`): across navigations, into frames, and out of endless loops.

use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::browser_protocol::dom::DescribeNodeParams;
use chromiumoxide::cdp::browser_protocol::page::StopLoadingParams;
use chromiumoxide::cdp::browser_protocol::target::SessionId;
use chromiumoxide::cdp::js_protocol::runtime::{
    EvaluateParams, EvaluateReturns, ExecutionContextId, ReleaseObjectParams, TerminateExecutionParams,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::geometry::Placement;
use super::pipe::{Answer, Pending};
use super::session::GLANCE;
use super::tab::{Health, Phase};
use super::{Choice, Error, ErrorKind, Incident, Locator, Matcher, Point, Query, Result, Session, Step, Upload};
use crate::domain::excerpt;
use crate::domain::sensor::Sensor;

/// How long the app's server may take to answer for a page. A development server compiles on the first request.
pub(super) const SERVER_PATIENCE: Duration = Duration::from_secs(45);
/// The longest that `settle` in the page takes.
const SETTLE_LIMIT: Duration = Duration::from_secs(3);

/// How much to wait for. `page/settle.js` says what each means.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Depth {
    Input,
    Action,
    Reading,
}

/// The operations of `page/main.js`.
#[derive(Serialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Op<'a> {
    Settle { depth: Depth, frames: u8 },
    Aim { steps: &'a [Step], position: Option<Point>, force: bool, press: bool, unless_checked: Option<bool> },
    Confirm { checked: bool },
    Fill { steps: &'a [Step], text: &'a str },
    Focus { steps: &'a [Step] },
    Blur { steps: &'a [Step] },
    Choose { steps: &'a [Step], choices: &'a [Choice] },
    Upload { steps: Option<&'a [Step]>, files: &'a [Upload] },
    Reveal { steps: &'a [Step] },
    FrameOrigin { steps: &'a [Step] },
    IsDragging,
    Read { steps: &'a [Step], query: &'a Query },
    Assert { steps: &'a [Step], matcher: &'a Matcher, negated: bool },
    Snapshot { steps: Option<&'a [Step]>, limit: usize, inert: bool },
    Clues { steps: Option<&'a [Step]> },
    Evaluate { steps: Option<&'a [Step]>, all: bool, source: &'a str, arg: Option<&'a str>, timeout: u128 },
    View,
    ScrollTo { point: Point },
    Pause,
    Resume,
    RunFor { ms: f64 },
    SetDate { time: i64 },
    Listen { ms: u128 },
    RequireContent,
    Audit { sensors: &'a [Sensor], origins: &'a [String] },
    Links,
    Probes,
    Fingerprint,
}

impl Op<'_> {
    /// How long it may rightly keep silent.
    fn duration(&self) -> Duration {
        match self {
            Self::Listen { ms } | Self::Evaluate { timeout: ms, .. } => Duration::from_millis(*ms as u64),
            Self::Settle { depth, .. } if *depth != Depth::Input => SETTLE_LIMIT,
            _ => Duration::ZERO,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Reply<T> {
    Done(T),
    Fault(Error),
    /// Not yet, and there is time left.
    Again,
}

#[derive(Default, Deserialize)]
pub(super) struct Settled {
    /// The page moved between the aim and the press, so the press was swallowed.
    pub(super) missed: bool,
    unsettled: bool,
    ticking: bool,
}

/// A frame's realm. `None` is the tab's own document, whichever that is by now.
pub(super) type RealmId = Option<ExecutionContextId>;

/// An operation that is running in the page.
pub(super) struct Started {
    tab: SessionId,
    pending: Pending<EvaluateReturns>,
    duration: Duration,
}

/// The source text of a call to one of the page's entry points. `args` is a tuple or an array.
pub(super) fn invocation(function: &str, args: &impl Serialize) -> String {
    let args = serde_json::to_string(args).expect("calls have only string keys");
    format!("globalThis.__harness?.{function}({args})")
}

impl Session {
    /// Waits for an answer that the page has a part in. The inner error is a refusal, as when the document has gone.
    pub(super) fn hear<T: DeserializeOwned>(
        &self,
        tab: &SessionId,
        pending: &Pending<T>,
        extra: Duration,
    ) -> Result<Answer<T>> {
        let began = Instant::now();
        let mut silent_since = began;
        loop {
            let answer = pending.wait(GLANCE);
            if let Ok(Ok(response)) = answer {
                return Ok(Ok(response));
            }
            self.check()?;
            let state = self.seen().tabs.iter().find(|known| known.session == *tab).map(|tab| (tab.health, tab.phase));
            match (answer, state) {
                (_, Some((Health::Lost, _))) => return Err(crashed()),
                (Ok(refusal), _) => return Ok(refusal),
                (Err(RecvTimeoutError::Disconnected), _) | (_, None) => return Ok(Err("the tab has closed".into())),
                (_, Some((_, Phase::Fetching))) if began.elapsed() > SERVER_PATIENCE => {
                    return Err(self.give_up_loading());
                }
                (_, Some((_, Phase::Fetching))) => silent_since = Instant::now(),
                _ if silent_since.elapsed() > self.options.hang + extra => return Err(self.free(tab)?),
                _ => {}
            }
        }
    }

    pub(super) fn give_up_loading(&self) -> Error {
        if let Some(tab) = self.seen().tabs.last_mut() {
            self.pipe().tell(Some(&tab.session), &StopLoadingParams::default());
            tab.phase = Phase::Idle;
        }
        Error::page(format!("the page did not load in {} s; app.logs() may say why", SERVER_PATIENCE.as_secs()))
    }

    /// Stops the script that holds the page, and gives the error to report.
    fn free(&self, session: &SessionId) -> Result<Error> {
        // A browser that is stuck as a whole is not the app's fault.
        self.ask_browser(&GetVersionParams::default())?;
        self.pipe().tell(Some(session), &TerminateExecutionParams::default());
        let ping = self.pipe().ask(Some(session), &EvaluateParams::new("0"));
        let began = Instant::now();
        let mut freed = false;
        while !freed && began.elapsed() < Duration::from_secs(2) {
            self.check()?;
            freed = ping.wait(GLANCE).is_ok();
        }
        let mut seen = self.seen();
        if let Some(tab) = seen.tabs.iter_mut().find(|tab| tab.session == *session) {
            freed &= tab.health == Health::Sound;
            tab.health = if freed { Health::Freed } else { Health::Lost };
        }
        let message = format!("endless loop: the page did not answer for {:?}", self.options.hang);
        seen.record.add(Incident::PageError { message: message.clone(), source: None });
        let remedy = if freed { "Its script was stopped" } else { "It is loaded again at the next call" };
        Ok(Error::page(format!("{message}. {remedy}")))
    }

    /// Sends a command to the current tab and waits.
    pub(super) fn send<C: Command>(&self, command: &C) -> Result<Answer<C::Response>> {
        let tab = self.tab_session()?;
        self.hear(&tab, &self.pipe().ask(Some(&tab), command), Duration::ZERO)
    }

    /// Sends input events in one write, and waits until the page has taken them all.
    pub(super) fn send_input<C: Command>(&self, events: &[C]) -> Result<()> {
        let tab = self.tab_session()?;
        let pending: Vec<_> = events.iter().map(|event| self.pipe().ask(Some(&tab), event)).collect();
        for one in &pending {
            // Input may close its own tab, or leave its document, before it is acknowledged.
            if let Err(why) = self.hear(&tab, one, Duration::ZERO)?
                && why.contains("Invalid")
            {
                return Err(Error::usage(format!("the browser refused the input: {why}")));
            }
        }
        Ok(())
    }

    /// One try, in one realm. `None` if the document went away or wants to be asked again.
    pub(super) fn try_in<T: DeserializeOwned>(&self, realm: RealmId, op: &Op, wait: Duration) -> Result<Option<T>> {
        self.finish(self.start_in(realm, op, wait)?)
    }

    pub(super) fn start_in(&self, realm: RealmId, call: &Op, wait: Duration) -> Result<Started> {
        let evaluate = EvaluateParams {
            context_id: realm,
            await_promise: Some(true),
            return_by_value: Some(true),
            ..EvaluateParams::new(invocation("run", &(call, wait.as_millis())))
        };
        let tab = self.tab_session()?;
        Ok(Started { pending: self.pipe().ask(Some(&tab), &evaluate), tab, duration: call.duration() })
    }

    pub(super) fn finish<T: DeserializeOwned>(&self, Started { tab, pending, duration }: Started) -> Result<Option<T>> {
        let Ok(returned) = self.hear(&tab, &pending, duration)? else { return Ok(None) };
        if let Some(details) = returned.exception_details {
            let why = details.exception.and_then(|thrown| thrown.description).unwrap_or(details.text);
            return Err(Error::page(format!("the page could not be examined: {}", excerpt::start(&why, 300))));
        }
        match returned.result.value.map(serde_json::from_value) {
            Some(Ok(Reply::Done(value))) => Ok(Some(value)),
            Some(Ok(Reply::Fault(error))) => Err(self.with_cause(error)),
            Some(Ok(Reply::Again)) | None => Ok(None),
            Some(Err(why)) => Err(Error::page(format!("the page gave an answer that could not be read: {why}"))),
        }
    }

    /// An element is often missing because the app crashed.
    fn with_cause(&self, mut error: Error) -> Error {
        let seen = self.seen();
        if let (ErrorKind::NoMatch, Some(crash)) = (error.kind, &seen.record.last_error) {
            error.message = format!("{} Before that: {crash}", error.message);
        }
        error
    }

    /// Runs an operation inside `frames`, again and again until it works or `wait` is over.
    pub(super) fn call_within<T: DeserializeOwned>(
        &mut self,
        frames: &[&[Step]],
        op: &Op,
        wait: Duration,
    ) -> Result<T> {
        let deadline = Instant::now() + wait;
        self.progress.used = true;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            if let Some(realm) = self.realm_of(frames, left)?
                && let Some(value) = self.try_in(realm, op, left)?
            {
                return Ok(value);
            }
            self.sleep(Duration::from_millis(2))?;
            if self.await_arrival()? {
                self.progress.unsettled = true;
            }
            if deadline.elapsed() > self.options.hang {
                return Err(Error::page("the page keeps loading anew, or cannot run scripts"));
            }
        }
    }

    /// Runs an operation on the current tab's own document.
    pub(super) fn call<T: DeserializeOwned>(&mut self, op: &Op) -> Result<T> {
        self.call_within(&[], op, self.options.timeout)
    }

    /// Runs an operation on what a locator finds, in whichever frame that is.
    pub(super) fn call_on<'a, T: DeserializeOwned>(
        &mut self,
        locator: &'a Locator,
        op: impl FnOnce(&'a [Step]) -> Op<'a>,
    ) -> Result<T> {
        let (frames, steps) = locator.split();
        self.call_within(&frames, &op(steps), self.options.timeout)
    }

    /// The realm of the innermost frame, if it is there yet.
    pub(super) fn realm_of(&self, frames: &[&[Step]], wait: Duration) -> Result<Option<RealmId>> {
        let mut realm = None;
        for steps in frames {
            if self.try_in::<Placement>(realm, &Op::FrameOrigin { steps }, wait)?.is_none() {
                return Ok(None);
            }
            let find = EvaluateParams { context_id: realm, ..EvaluateParams::new(invocation("element", &[steps])) };
            let Some(element) = self.send(&find)?.ok().and_then(|found| found.result.object_id) else {
                return Ok(None);
            };
            let described = self.send(&DescribeNodeParams { object_id: Some(element.clone()), ..<_>::default() })?;
            self.pipe().tell(Some(&self.tab_session()?), &ReleaseObjectParams::new(element));
            let Ok(described) = described else { return Ok(None) };
            let frame = described.node.frame_id.ok_or_else(|| Error::usage("frameLocator must match an <iframe>"))?;
            let found = self.tab(|tab| tab.realms.get(frame.as_ref()).map(|known| (known.id, known.origin.clone())))?;
            let Some((id, origin)) = found else { return Ok(None) };
            if origin.starts_with("http") && !self.seen().network.is_own(&origin) {
                return Err(Error::usage(format!("that frame shows {origin}, which is outside the app")));
            }
            realm = Some(id);
        }
        Ok(Some(realm))
    }

    /// Where each of a locator's frames lies in the one around it, innermost first.
    pub(super) fn placements(&mut self, locator: &Locator) -> Result<Vec<Placement>> {
        let (frames, _) = locator.split();
        let place =
            |depth| self.call_within(&frames[..depth], &Op::FrameOrigin { steps: frames[depth] }, Duration::ZERO);
        (0..frames.len()).rev().map(place).collect()
    }

    /// Waits until the page, and the frames named, have finished reacting. `frames_seen` are drawn first.
    pub(super) fn settle_within(&mut self, frames: &[&[Step]], depth: Depth, frames_seen: u8) -> Result<Settled> {
        let op = Op::Settle { depth, frames: frames_seen };
        let mut inner = Settled::default();
        if !frames.is_empty() {
            match self.call_within(frames, &op, Duration::ZERO) {
                // The input may have removed its own frame.
                Err(error) if error.kind != ErrorKind::Page && !error.is_ours() => {}
                settled => inner = settled?,
            }
        }
        let began = Instant::now();
        loop {
            let settled: Settled = self.call(&op)?;
            inner.missed |= settled.missed;
            if !self.await_arrival()? || began.elapsed() > SETTLE_LIMIT {
                self.progress.unsettled = settled.unsettled || inner.unsettled;
                self.progress.ticking = settled.ticking || inner.ticking;
                return Ok(inner);
            }
        }
    }

    /// Gets ready for a call: the page is open, and has done what the last input left it to do.
    pub(super) fn prepare(&mut self, locator: Option<&Locator>, depth: Depth) -> Result<()> {
        self.open_page()?;
        if self.await_arrival()? || (self.progress.unsettled && depth != Depth::Input) {
            self.settle_within(&locator.map(|locator| locator.split().0).unwrap_or_default(), depth, 0)?;
        }
        Ok(())
    }

    /// Lets the page finish what the last input began, such as a save that is put off for a moment.
    ///
    /// Reads of the page do this themselves. Call it before looking at the app's server or data. It costs nothing when
    /// nothing is pending.
    pub fn settle(&mut self) -> Result<()> {
        if self.progress.opened && self.progress.unsettled { self.prepare(None, Depth::Action) } else { Ok(()) }
    }
}

pub(super) fn crashed() -> Error {
    Error::page("the page crashed, perhaps for lack of memory. It is loaded again at the next call")
}

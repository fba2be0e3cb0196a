//! A session's life: opening, resetting, and coming back from a crashed tab or a dead browser.

use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::browser::{
    PermissionDescriptor, PermissionSetting, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
    SetPermissionParams,
};
use chromiumoxide::cdp::browser_protocol::storage::{ClearCookiesParams, ClearDataForOriginParams};
use chromiumoxide::cdp::browser_protocol::target::{
    CloseTargetParams, CreateBrowserContextParams, CreateTargetParams, DisposeBrowserContextParams, SessionId,
};
use jiff::Timestamp;
use parking_lot::MutexGuard;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::clock::ClockState;
use super::keyboard::Keyboard;
use super::monitor::{Boot, Monitor, Record, Seen};
use super::mouse::Mouse;
use super::network::Network;
use super::pipe::{Pending, Pipe};
use super::process::Process;
use super::tab::{Health, Tab, metrics};
use super::{Browser, Error, ErrorKind, Locator, Result, Size};

/// How often a wait looks up to see whether it was cancelled.
pub(super) const GLANCE: Duration = Duration::from_millis(25);
/// How long the browser itself may take over anything, on a machine under load.
pub(super) const BROWSER_PATIENCE: Duration = Duration::from_secs(60);

/// How a session behaves.
#[derive(Clone, Debug)]
pub struct Options {
    /// Ends any call that is waiting.
    pub cancel: CancellationToken,
    /// Blocks requests other than GET, HEAD and OPTIONS.
    pub read_only: bool,
    /// How long actions and assertions keep trying.
    pub timeout: Duration,
    /// How long the page may stay silent before it is taken to be in an endless loop.
    pub hang: Duration,
    /// The date that pages start on, unless a reset gives another. `None` is now.
    pub date: Option<Timestamp>,
}

impl Default for Options {
    fn default() -> Self {
        let (timeout, hang) = (Duration::from_secs(5), Duration::from_secs(10));
        Self { cancel: CancellationToken::new(), read_only: false, timeout, hang, date: None }
    }
}

/// What a reset starts from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Start {
    /// The time at which the page's clock starts running, if not the session's own.
    pub date: Option<Timestamp>,
    /// Seeds `Math.random`.
    pub seed: u32,
}

/// One user of the app, with storage and tabs of their own. The first call that needs a page opens the app's first.
pub struct Session {
    browser: Browser,
    context: Context,
    pub(super) options: Options,
    pub(super) home: Option<Url>,
    start: Start,
    pub(super) progress: Progress,
}

/// What the calls so far have left behind.
#[derive(Default)]
pub(super) struct Progress {
    pub(super) opened: bool,
    /// The page has short timers, animations or requests that input did not wait for.
    pub(super) unsettled: bool,
    /// The page steps itself, and may be polling the keys.
    pub(super) ticking: bool,
    /// The page has been used since the last news.
    pub(super) used: bool,
    /// The browser's death has been reported, so the next call may start another.
    mourned: std::cell::Cell<bool>,
    pub(super) acted_on: Option<Locator>,
    pub(super) asserted_on: Option<Locator>,
    pub(super) mouse: Mouse,
    pub(super) keyboard: Keyboard,
}

/// A browser context, which is disposed of on drop.
struct Context {
    process: Arc<Process>,
    monitor: Arc<Monitor>,
}

impl Context {
    fn open(browser: &Browser, options: &Options, network: Network) -> Result<Self> {
        let process = browser.running()?;
        let created = process.pipe.ask(None, &CreateBrowserContextParams::default());
        let id = hear_browser(&process, &options.cancel, &created)?.browser_context_id;
        let downloads = SetDownloadBehaviorParams {
            browser_context_id: Some(id.clone()),
            download_path: Some(process.downloads().display().to_string()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        };
        process.pipe.tell(None, &downloads);
        for name in ["clipboard-read", "clipboard-write", "microphone", "camera"] {
            let granted = SetPermissionParams::new(PermissionDescriptor::new(name), PermissionSetting::Granted);
            process.pipe.tell(None, &SetPermissionParams { browser_context_id: Some(id.clone()), ..granted });
        }
        Ok(Self { monitor: Monitor::start(&process.pipe, id, process.downloads(), network), process })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.process.pipe.tell(None, &DisposeBrowserContextParams::new(self.monitor.context.clone()));
        discard(&mut self.monitor.seen.lock().record);
    }
}

fn discard(record: &mut Record) {
    for download in std::mem::take(record).downloads {
        // The folder goes with the browser in any case.
        std::fs::remove_file(download.path).ok();
    }
}

/// Waits for an answer that needs nothing of the page.
fn hear_browser<T: DeserializeOwned>(process: &Process, cancel: &CancellationToken, pending: &Pending<T>) -> Result<T> {
    let began = Instant::now();
    loop {
        match pending.wait(GLANCE) {
            Ok(answer) => return answer.map_err(|why| Error::browser(format!("the browser refused a command: {why}"))),
            Err(RecvTimeoutError::Disconnected) => return Err(process.obituary()),
            Err(RecvTimeoutError::Timeout) if cancel.is_cancelled() => return Err(cancelled()),
            Err(RecvTimeoutError::Timeout) if began.elapsed() > BROWSER_PATIENCE => process.kill(),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "cancelled")
}

impl Session {
    /// Opens a session with empty storage. Give it an app with [`Session::set_app`].
    pub fn open(browser: &Browser, options: Options) -> Result<Self> {
        let mut network = Network::default();
        network.read_only = options.read_only;
        let context = Context::open(browser, &options, network)?;
        let (start, progress) = (Start::default(), Progress::default());
        let mut session = Self { browser: browser.clone(), context, options, home: None, start, progress };
        session.begin();
        session.open_tab()?;
        Ok(session)
    }

    /// Names the app's first page, and the other origins that are its own. The page may go nowhere else.
    pub fn set_app(&mut self, home: &Url, others: &[Url]) {
        let origins: Vec<_> = others.iter().chain([home]).map(Url::origin).collect();
        let mut seen = self.context.monitor.seen.lock();
        seen.network.origins = origins;
        // An app that has moved to another port is opened afresh.
        self.progress.opened &= self.home.as_ref().is_some_and(|old| old.origin() == home.origin());
        self.home = Some(home.clone());
    }

    /// How long actions and assertions keep trying.
    pub fn timeout(&self) -> Duration {
        self.options.timeout
    }

    /// Changes how long actions and assertions keep trying.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.options.timeout = timeout;
    }

    /// Changes the token that ends a waiting call.
    pub fn set_cancel(&mut self, cancel: CancellationToken) {
        self.options.cancel = cancel;
    }

    /// Whether a page of the app has been opened since the last reset.
    pub fn is_open(&self) -> bool {
        self.progress.opened
    }

    /// Makes the session as good as new: no page, history, storage or news, the default window, and a running clock.
    pub fn reset(&mut self, start: Start) -> Result<()> {
        self.start = start;
        if !self.is_reusable() || !self.wipe()? {
            self.replace_context()?;
        }
        self.begin();
        Ok(())
    }

    /// Wiping a tab is twice as fast as a new context, and as clean if it has seen only the app's first origin.
    fn is_reusable(&self) -> bool {
        let seen = self.seen();
        let home = self.home.as_ref().map(|home| home.origin().ascii_serialization());
        !self.pipe().is_closed()
            && matches!(&seen.tabs[..], [tab] if tab.health == Health::Sound && !tab.is_popup && !tab.phase.is_busy())
            && seen.record.visited.iter().all(|origin| Some(origin) == home.as_ref())
            && !self.progress.mouse.is_pressed()
    }

    /// Gives false if the page would not be left.
    fn wipe(&mut self) -> Result<bool> {
        // The page goes first, since it may write as it unloads.
        match self.leave_page() {
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(_) => return Ok(false),
            Ok(()) => {}
        }
        self.withdraw_pointer()?;
        let (pipe, tab) = (self.pipe(), self.tab_session()?);
        let visited = std::mem::take(&mut self.seen().record.visited);
        let clear = |origin| pipe.ask(Some(&tab), &ClearDataForOriginParams::new(origin, "all"));
        let storage: Vec<_> = visited.into_iter().map(clear).collect();
        if std::mem::replace(&mut self.seen().viewport, Size::DESKTOP) != Size::DESKTOP {
            pipe.tell(Some(&tab), &metrics(Size::DESKTOP));
        }
        self.ask_browser(&ClearCookiesParams { browser_context_id: Some(self.context.monitor.context.clone()) })?;
        for pending in storage {
            hear_browser(&self.context.process, &self.options.cancel, &pending)?;
        }
        Ok(true)
    }

    fn replace_context(&mut self) -> Result<()> {
        let mut network = Network::default();
        network.read_only = self.options.read_only;
        network.origins.clone_from(&self.seen().network.origins);
        self.context = Context::open(&self.browser, &self.options, network)?;
        self.open_tab()
    }

    fn begin(&mut self) {
        self.progress = Progress::default();
        let mut seen = self.seen();
        discard(&mut seen.record);
        seen.network.blanked = false;
        // Seeds that differ by one must not share the sequences of their later documents.
        let seed = self.start.seed.wrapping_mul(0x9E37_79B1);
        seen.boot = Boot { clock: ClockState::running_from(self.start.date.or(self.options.date)), seed, fresh: true };
        self.monitor().publish_boot(&seen);
    }

    fn open_tab(&mut self) -> Result<()> {
        let browser_context_id = Some(self.context.monitor.context.clone());
        self.ask_browser(&CreateTargetParams { browser_context_id, ..CreateTargetParams::new("about:blank") })?;
        if !self.wait_until(BROWSER_PATIENCE, |seen| !seen.tabs.is_empty())? {
            return Err(Error::browser("the browser opened no tab"));
        }
        Ok(())
    }

    /// Closes the current tab. Calls then go to the one that opened it, or to a new one with the same storage.
    pub(super) fn close_tab(&mut self) -> Result<()> {
        let closed = self.seen().tabs.pop();
        if let Some(tab) = closed {
            self.pipe().tell(None, &CloseTargetParams::new(tab.target));
        }
        (self.progress.mouse, self.progress.keyboard) = <_>::default();
        if self.seen().tabs.is_empty() {
            self.progress.opened = false;
            self.open_tab()?;
        }
        Ok(())
    }

    /// Sees to it that there is a browser and a tab. Gives the address of a page that was lost.
    pub(super) fn revive(&mut self) -> Result<Option<String>> {
        if self.pipe().is_closed() && self.progress.mourned.get() {
            self.reset(self.start)?;
        }
        self.check()?;
        let lost = match self.seen().tabs.last() {
            Some(tab) if tab.health != Health::Lost => return Ok(None),
            tab => tab.map(|tab| tab.url.clone()),
        };
        self.close_tab()?;
        Ok(lost.filter(|url| !self.progress.opened && self.seen().network.is_own(url)))
    }

    /// Fails if the call was cancelled or the browser is gone.
    pub(super) fn check(&self) -> Result<()> {
        if self.options.cancel.is_cancelled() {
            return Err(cancelled());
        }
        if self.pipe().is_closed() {
            self.progress.mourned.set(true);
            return Err(self.context.process.obituary());
        }
        Ok(())
    }

    pub(super) fn pipe(&self) -> &Pipe {
        &self.context.process.pipe
    }

    pub(super) fn monitor(&self) -> &Arc<Monitor> {
        &self.context.monitor
    }

    pub(super) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.context.monitor.seen.lock()
    }

    /// Reads the current tab.
    pub(super) fn tab<T>(&self, read: impl FnOnce(&mut Tab) -> T) -> Result<T> {
        self.seen().tabs.last_mut().map(read).ok_or_else(|| Error::page("the page closed itself"))
    }

    pub(super) fn tab_session(&self) -> Result<SessionId> {
        self.tab(|tab| tab.session.clone())
    }

    pub(super) fn ask_browser<C: Command>(&self, command: &C) -> Result<C::Response> {
        let answer = hear_browser(&self.context.process, &self.options.cancel, &self.pipe().ask(None, command));
        self.check().and(answer)
    }

    /// Waits for events to make `done` true. Gives false if `limit` passes first.
    pub(super) fn wait_until(&self, limit: Duration, done: impl Fn(&Seen) -> bool) -> Result<bool> {
        let deadline = Instant::now() + limit;
        let mut seen = self.seen();
        while !done(&seen) {
            self.check()?;
            if Instant::now() >= deadline {
                return Ok(false);
            }
            self.context.monitor.changed.wait_until(&mut seen, deadline.min(Instant::now() + GLANCE));
        }
        Ok(true)
    }

    /// Lets real time pass, unless cancelled.
    pub fn sleep(&self, time: Duration) -> Result<()> {
        self.wait_until(time, |_| false).map(drop)
    }
}

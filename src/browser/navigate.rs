//! Going from page to page, and knowing when one has arrived.

use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
    ResetNavigationHistoryParams,
};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use url::Url;

use super::call::{Depth, SERVER_PATIENCE, crashed};
use super::monitor::Seen;
use super::tab::{Health, metrics};
use super::{Error, ErrorKind, Result, Session, Size};

/// Whether a document, a script or a pop-up is on its way.
fn is_arriving(seen: &Seen) -> bool {
    let expects_popup = seen.record.announced_popup.is_some_and(|since| since.elapsed() < Duration::from_secs(2));
    let is_loading =
        |tab: &super::tab::Tab| tab.health != Health::Lost && (tab.phase.is_busy() || seen.network.is_loading());
    expects_popup || seen.tabs.last().is_some_and(is_loading)
}

impl Session {
    /// Opens a path of the app, or an address on one of its origins.
    pub fn goto(&mut self, address: &str) -> Result<()> {
        let url = self.resolve(address)?;
        self.prepare_to_leave()?;
        self.load(url.as_str())
    }

    /// Loads the page again.
    pub fn reload(&mut self) -> Result<()> {
        let url = self.tab(|tab| tab.url.clone()).unwrap_or_default();
        self.prepare_to_leave()?;
        if !self.progress.opened {
            let url = if self.seen().network.is_own(&url) { url } else { self.resolve("")?.into() };
            return self.load(&url);
        }
        self.travel(&ReloadParams::default())
    }

    /// Goes `steps` forward in the history, or back if negative. Going back from a pop-up's first page closes it.
    pub fn go(&mut self, steps: i64) -> Result<()> {
        self.prepare(None, Depth::Action)?;
        let history = self.send(&GetNavigationHistoryParams::default())?.map_err(Error::page)?;
        let entry = usize::try_from(history.current_index + steps).ok().and_then(|index| history.entries.get(index));
        match entry.filter(|entry| self.seen().network.is_own(&entry.url)) {
            Some(entry) => self.travel(&NavigateToHistoryEntryParams::new(entry.id)),
            None if steps < 0 && self.tab(|tab| tab.is_popup)? => self.close(),
            None => Err(Error::usage(format!(
                "there is no {} page in the history",
                if steps < 0 { "earlier" } else { "later" }
            ))),
        }
    }

    /// Closes the current tab. After a pop-up, calls go to the tab that opened it again.
    pub fn close(&mut self) -> Result<()> {
        self.prepare_to_leave()?;
        self.close_tab()
    }

    /// Shows an empty document in place of every page of the app, from now until the next reset.
    pub fn blank_out(&mut self) -> Result<()> {
        self.prepare_to_leave()?;
        let url = if self.progress.opened { self.tab(|tab| tab.url.clone())? } else { self.resolve("")?.into() };
        self.seen().network.blanked = true;
        // A service worker would answer in our place.
        self.seen().record.visited.insert("blank".into());
        let bypass = chromiumoxide::cdp::browser_protocol::network::SetBypassServiceWorkerParams::new(true);
        self.pipe().tell(Some(&self.tab_session()?), &bypass);
        if self.progress.opened { self.travel(&ReloadParams::default()) } else { self.load(&url) }
    }

    /// Resizes the window.
    pub fn set_viewport(&mut self, size: Size) -> Result<()> {
        if ![size.width, size.height].iter().all(|side| (100..=4000).contains(side)) {
            return Err(Error::usage("the width and the height must each be from 100 to 4000"));
        }
        self.revive()?;
        self.seen().viewport = size;
        self.send(&metrics(size))?.map_err(Error::page)?;
        if self.progress.opened {
            self.settle_within(&[], Depth::Input, 2)?;
        }
        Ok(())
    }

    /// The window's size.
    pub fn viewport(&self) -> Size {
        self.seen().viewport
    }

    fn resolve(&self, address: &str) -> Result<Url> {
        let home = self.home.as_ref().ok_or_else(|| Error::usage("there is no app to open"))?;
        let url = if address.is_empty() { Ok(home.clone()) } else { home.join(address) };
        url.ok().filter(|url| url.has_host() && self.seen().network.is_own(url.as_str())).ok_or_else(|| {
            Error::usage(format!("{address} is outside the app, which is at {home}; give a path such as \"/\""))
        })
    }

    /// Opens the app's first page if none is open, or the page that a crash took.
    pub(super) fn open_page(&mut self) -> Result<()> {
        let lost = self.revive()?;
        if self.progress.opened {
            return Ok(());
        }
        let url = match lost {
            Some(url) => url,
            None => self.resolve("")?.into(),
        };
        self.load(&url)
    }

    /// Lets the page finish saving. One that is stuck would hold up the next, and loses its tab instead.
    fn prepare_to_leave(&mut self) -> Result<()> {
        self.revive()?;
        if self.progress.opened && self.tab(|tab| tab.health == Health::Sound)? {
            match self.settle_within(&[], Depth::Action, 0) {
                Err(error) if error.kind != ErrorKind::Page => return Err(error),
                _ => {}
            }
        }
        if self.tab(|tab| tab.health != Health::Sound)? {
            self.close_tab()?;
        }
        Ok(())
    }

    fn load(&mut self, url: &str) -> Result<()> {
        // A tab's set-up is lost if it navigates before its process has taken it in.
        self.ping()?;
        let (moves, is_first) = self.tab(|tab| (tab.moves, tab.url == "about:blank"))?;
        let navigated = self.send(&NavigateParams::new(url))?.map_err(Error::page)?;
        match navigated.error_text.as_deref() {
            _ if navigated.is_download == Some(true) => return Ok(()),
            // An error status with no body is in the news, as one with a body is.
            None | Some("" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE") => {}
            Some("net::ERR_ABORTED") => return Err(Error::page(format!("{url} gave no page, or led outside the app"))),
            Some(why) => return Err(Error::page(format!("{url} did not load: {why}; app.logs() may say why"))),
        }
        self.progress.opened = true;
        self.arrive(moves)?;
        if is_first {
            self.send(&ResetNavigationHistoryParams::default())?.ok();
        }
        Ok(())
    }

    /// Waits until the page has handled all that was sent to it, and finds out if it is stuck.
    fn ping(&self) -> Result<()> {
        self.send(&EvaluateParams::new("0")).map(drop)
    }

    fn travel<C: chromiumoxide::Command>(&mut self, command: &C) -> Result<()> {
        let moves = self.tab(|tab| tab.moves)?;
        self.send(command)?.map_err(Error::page)?;
        self.arrive(moves)
    }

    fn arrive(&mut self, moves: u64) -> Result<()> {
        self.await_move(moves)?;
        self.await_arrival()?;
        self.settle_within(&[], Depth::Input, 0).map(drop)
    }

    fn await_move(&self, moves: u64) -> Result<()> {
        self.wait_for_page(|seen| seen.tabs.last().is_none_or(|tab| tab.moves != moves))
    }

    /// Ends the page's document, and leaves the tab empty.
    pub(super) fn leave_page(&mut self) -> Result<()> {
        let (moves, is_empty) = self.tab(|tab| (tab.moves, tab.url == "about:blank"))?;
        if is_empty {
            return Ok(());
        }
        // A page that is stuck is found out here, and not after a server's much longer time-out.
        self.ping()?;
        self.send(&NavigateParams::new("about:blank"))?.map_err(Error::page)?;
        self.await_move(moves)?;
        self.wait_for_page(|seen| seen.tabs.last().is_none_or(|tab| !tab.phase.is_busy()))
    }

    /// Waits for whatever is loading. Gives whether anything was.
    pub(super) fn await_arrival(&self) -> Result<bool> {
        let was_arriving = is_arriving(&self.seen());
        if was_arriving {
            self.wait_for_page(|seen| !is_arriving(seen))?;
        }
        Ok(was_arriving)
    }

    /// Waits for events of the page, which may meanwhile crash or fall into an endless loop.
    fn wait_for_page(&self, done: impl Fn(&Seen) -> bool) -> Result<()> {
        let began = Instant::now();
        let is_lost = |seen: &Seen| seen.tabs.last().is_some_and(|tab| tab.health == Health::Lost);
        while !self.wait_until(Duration::from_millis(500), |seen| done(seen) || is_lost(seen))? {
            if began.elapsed() > SERVER_PATIENCE {
                return Err(self.give_up_loading());
            }
            self.ping()?;
        }
        if is_lost(&self.seen()) { Err(crashed()) } else { Ok(()) }
    }
}

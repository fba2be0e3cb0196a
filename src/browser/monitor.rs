//! Follows a session's events on the reader thread, and answers those that hold the page up: new tabs, dialogs, requests.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Instant;

use chromiumoxide::cdp::browser_protocol::browser::{
    BrowserContextId, DownloadProgressState, EventDownloadProgress, EventDownloadWillBegin,
};
use chromiumoxide::cdp::browser_protocol::input::EventDragIntercepted;
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, DialogType, EventFrameNavigated, EventJavascriptDialogOpening,
    EventWindowOpen, HandleJavaScriptDialogParams, RemoveScriptToEvaluateOnNewDocumentParams,
};
use chromiumoxide::cdp::browser_protocol::target::{EventAttachedToTarget, EventDetachedFromTarget};
use chromiumoxide::cdp::browser_protocol::{fetch, inspector, network};
use chromiumoxide::cdp::js_protocol::runtime::{
    EventBindingCalled, EventConsoleApiCalled, EventExceptionRevoked, EventExceptionThrown,
    RunIfWaitingForDebuggerParams,
};
use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use url::Url;

use super::clock::ClockState;
use super::network::Network;
use super::pipe::{Event, Pipe};
use super::tab::{Health, Phase, Tab};
use super::{Incident, News, Size, console};
use crate::domain::excerpt;

/// A dialog that the page opened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    #[serde(rename = "type")]
    pub kind: String,
    /// What it said.
    pub message: String,
    /// How it was answered.
    #[serde(skip)]
    pub accepted: bool,
}

/// How to answer a dialog.
#[derive(Clone, Debug, Deserialize)]
pub struct DialogAnswer {
    /// OK, or else Cancel.
    pub accept: bool,
    /// What to type into a prompt, in place of its default.
    pub text: Option<String>,
}

/// A file that the page saved.
#[derive(Clone, Debug)]
pub struct Download {
    /// The name that the page gave it.
    pub name: String,
    /// Where it lies until the session is reset.
    pub path: PathBuf,
    /// Its size. `None` while it is arriving.
    pub bytes: Option<u64>,
}

/// What each new document starts with.
#[derive(Clone, Default, Serialize)]
pub(super) struct Boot {
    pub(super) clock: ClockState,
    pub(super) seed: u32,
    /// No document has been opened since the reset.
    pub(super) fresh: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum PageMessage {
    Clock(ClockState),
    Download,
}

/// What has happened since the last reset.
#[derive(Default)]
pub(super) struct Record {
    pub(super) unread: News,
    pub(super) all: News,
    /// The latest uncaught error of the document that is open.
    pub(super) last_error: Option<Incident>,
    pub(super) dialogs: Vec<Dialog>,
    pub(super) next_answer: Option<DialogAnswer>,
    pub(super) downloads: Vec<Download>,
    /// When the page announced each download that has not yet begun.
    pub(super) announced_downloads: Vec<Instant>,
    pub(super) announced_popup: Option<Instant>,
    /// The origins of all documents, frames too.
    pub(super) visited: HashSet<String>,
    /// A promise's rejection is taken back if it is handled late.
    rejections: Vec<(i64, Incident)>,
}

impl Record {
    pub(super) fn add(&mut self, incident: Incident) {
        if matches!(incident, Incident::PageError { .. }) {
            self.last_error = Some(incident.clone());
        }
        self.unread.add(incident.clone());
        self.all.add(incident);
    }

    /// Takes one occurrence back.
    pub(super) fn retract(&mut self, incident: &Incident) {
        self.last_error.take_if(|last| last == incident);
        self.unread.retract(incident);
        self.all.retract(incident);
    }
}

pub(super) struct Seen {
    /// The last is the one that calls go to.
    pub(super) tabs: Vec<Tab>,
    pub(super) network: Network,
    pub(super) boot: Boot,
    pub(super) viewport: Size,
    pub(super) record: Record,
}

pub(super) struct Monitor {
    pub(super) seen: Mutex<Seen>,
    pub(super) changed: Condvar,
    pub(super) context: BrowserContextId,
    pipe: Pipe,
    downloads: PathBuf,
}

impl Monitor {
    pub(super) fn start(pipe: &Pipe, context: BrowserContextId, downloads: PathBuf, network: Network) -> Arc<Self> {
        let seen =
            Seen { tabs: Vec::new(), network, boot: <_>::default(), viewport: Size::DESKTOP, record: <_>::default() };
        let monitor =
            Arc::new(Self { seen: Mutex::new(seen), changed: Condvar::new(), context, pipe: pipe.clone(), downloads });
        let weak = Arc::downgrade(&monitor);
        pipe.listen(move |event| weak.upgrade().map(|monitor| monitor.hear(event)).is_some());
        monitor
    }

    fn hear(self: &Arc<Self>, event: &Event) {
        let seen = &mut *self.seen.lock();
        let incident = match event.session {
            None => self.hear_browser(seen, event),
            Some(session) => match seen.tabs.iter().position(|tab| tab.session.as_ref() == session) {
                Some(index) => self.hear_tab(seen, index, event),
                None => return,
            },
        };
        if let Some(incident) = incident {
            seen.record.add(incident);
        }
        self.changed.notify_all();
    }

    fn hear_browser(self: &Arc<Self>, seen: &mut Seen, event: &Event) -> Option<Incident> {
        match event.method {
            EventAttachedToTarget::IDENTIFIER => {
                let EventAttachedToTarget { session_id, target_info, .. } = event.parse()?;
                if target_info.browser_context_id.as_ref() != Some(&self.context) {
                    return None;
                }
                let tab = Tab::new(session_id, target_info.target_id, !seen.tabs.is_empty());
                self.adopt(seen, tab);
                None
            }
            EventDetachedFromTarget::IDENTIFIER => {
                let session = event.parse::<EventDetachedFromTarget>()?.session_id;
                let tab = seen.tabs.remove(seen.tabs.iter().position(|tab| tab.session == session)?);
                (tab.is_popup && tab.url != "about:blank").then(|| Incident::Notice("the pop-up closed".into()))
            }
            EventDownloadWillBegin::IDENTIFIER => {
                let EventDownloadWillBegin { frame_id, guid, suggested_filename: name, .. } = event.parse()?;
                seen.tabs.iter().find(|tab| tab.is_main(&frame_id) || tab.realms.contains_key(frame_id.as_ref()))?;
                seen.record.announced_downloads.pop();
                let notice = Incident::Notice(format!("the page downloaded {name:?}"));
                seen.record.downloads.push(Download { name, path: self.downloads.join(guid), bytes: None });
                Some(notice)
            }
            EventDownloadProgress::IDENTIFIER => {
                let EventDownloadProgress { guid, received_bytes, state, .. } = event.parse()?;
                let downloads = &mut seen.record.downloads;
                let index = downloads.iter().position(|download| download.path.ends_with(&guid))?;
                match state {
                    DownloadProgressState::InProgress => {}
                    DownloadProgressState::Completed => downloads[index].bytes = Some(received_bytes as u64),
                    DownloadProgressState::Canceled => {
                        return Some(Incident::Notice(format!(
                            "the download of {:?} failed",
                            downloads.remove(index).name
                        )));
                    }
                }
                None
            }
            _ => None,
        }
    }

    fn adopt(self: &Arc<Self>, seen: &mut Seen, mut tab: Tab) {
        tab.set_up(&self.pipe, seen.viewport);
        seen.network.set_up(&self.pipe, &tab);
        self.send_boot(&seen.boot, &tab);
        self.pipe.tell(Some(&tab.session), &RunIfWaitingForDebuggerParams::default());
        if let Some(since) = seen.record.announced_popup.take() {
            tab.phase = Phase::Requested(since);
        }
        seen.tabs.push(tab);
    }

    fn hear_tab(self: &Arc<Self>, seen: &mut Seen, index: usize, event: &Event) -> Option<Incident> {
        let Seen { tabs, network, record, .. } = seen;
        let tab = &mut tabs[index];
        match event.method {
            fetch::EventRequestPaused::IDENTIFIER => return network.decide(&self.pipe, tab, event),
            network::EventRequestWillBeSent::IDENTIFIER => return network.note_request(event),
            network::EventResponseReceived::IDENTIFIER
            | network::EventLoadingFinished::IDENTIFIER
            | network::EventLoadingFailed::IDENTIFIER => return network.note_outcome(event),
            network::EventResponseReceivedExtraInfo::IDENTIFIER => {
                record.announced_downloads.extend(tab.note_headers(event)?.then(Instant::now));
            }
            EventConsoleApiCalled::IDENTIFIER => return console::console_error(event, tab, network),
            EventExceptionThrown::IDENTIFIER => {
                let (id, incident) = console::page_error(event, tab, network)?;
                record.rejections.truncate(50);
                record.rejections.insert(0, (id, incident.clone()));
                return Some(incident);
            }
            EventExceptionRevoked::IDENTIFIER => {
                let revoked = event.parse::<EventExceptionRevoked>()?.exception_id;
                let (_, incident) = record.rejections.iter().find(|(id, _)| *id == revoked)?.clone();
                record.retract(&incident);
            }
            EventJavascriptDialogOpening::IDENTIFIER => return self.answer_dialog(record, tab, event),
            EventDragIntercepted::IDENTIFIER => tab.drag = Some(event.parse::<EventDragIntercepted>()?.data),
            EventWindowOpen::IDENTIFIER => {
                let url = event.parse::<EventWindowOpen>()?.url;
                record.announced_popup = url.starts_with("http").then(Instant::now);
            }
            inspector::EventTargetCrashed::IDENTIFIER => {
                tab.health = Health::Lost;
                return Some(Incident::PageError { message: "crash of the page's process".into(), source: None });
            }
            EventBindingCalled::IDENTIFIER => {
                match serde_json::from_str(&event.parse::<EventBindingCalled>()?.payload).ok()? {
                    PageMessage::Download => record.announced_downloads.push(Instant::now()),
                    PageMessage::Clock(clock) => {
                        seen.boot.clock = clock;
                        self.publish_boot(seen);
                    }
                }
            }
            EventFrameNavigated::IDENTIFIER => return self.enter_document(seen, index, event),
            _ => tab.follow(event)?,
        }
        None
    }

    fn enter_document(self: &Arc<Self>, seen: &mut Seen, index: usize, event: &Event) -> Option<Incident> {
        let tab = &mut seen.tabs[index];
        let is_first = tab.url == "about:blank";
        let (url, is_main) = tab.enter(event)?;
        let is_new_popup = tab.is_popup && is_first;
        let origin = Url::parse(&url).ok().filter(Url::has_host)?.origin().ascii_serialization();
        seen.record.visited.insert(origin);
        if !is_main {
            return None;
        }
        seen.network.leave_document();
        seen.record.last_error = None;
        seen.boot.seed = seen.boot.seed.wrapping_add(1);
        seen.boot.fresh = false;
        self.publish_boot(seen);
        let notice =
            || format!("a pop-up opened at {}; `page` is now that tab, until page.close()", excerpt::start(&url, 200));
        is_new_popup.then(|| Incident::Notice(notice()))
    }

    fn answer_dialog(&self, record: &mut Record, tab: &Tab, event: &Event) -> Option<Incident> {
        let EventJavascriptDialogOpening { r#type, message, default_prompt, .. } = event.parse()?;
        let planned = if r#type == DialogType::Beforeunload { None } else { record.next_answer.take() };
        let DialogAnswer { accept, text } = planned.unwrap_or(DialogAnswer { accept: true, text: None });
        self.pipe
            .tell(Some(&tab.session), &HandleJavaScriptDialogParams { accept, prompt_text: text.or(default_prompt) });
        let dialog = Dialog { kind: r#type.as_ref().into(), message: excerpt::start(&message, 2000), accepted: accept };
        if record.dialogs.len() < 1000 {
            record.dialogs.push(dialog.clone());
        }
        Some(Incident::Dialog(dialog))
    }

    /// Has the next document of every tab start with `seen.boot`.
    pub(super) fn publish_boot(self: &Arc<Self>, seen: &Seen) {
        seen.tabs.iter().for_each(|tab| self.send_boot(&seen.boot, tab));
    }

    /// The new script is added before the old is removed, so that no document starts with none.
    fn send_boot(self: &Arc<Self>, boot: &Boot, tab: &Tab) {
        let script = AddScriptToEvaluateOnNewDocumentParams::new(super::call::invocation("boot", &[boot]));
        let (monitor, session): (Weak<Self>, _) = (Arc::downgrade(self), tab.session.clone());
        self.pipe.then(Some(&tab.session), &script, move |added| {
            let (Some(monitor), Ok(added)) = (monitor.upgrade(), added) else { return };
            let mut seen = monitor.seen.lock();
            let tab = seen.tabs.iter_mut().find(|tab| tab.session == session);
            if let Some(old) = tab.and_then(|tab| tab.boot_script.replace(added.identifier)) {
                monitor.pipe.tell(Some(&session), &RemoveScriptToEvaluateOnNewDocumentParams::new(old));
            }
        });
    }
}

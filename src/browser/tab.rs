//! One tab: how it is set up, and how far its document has got.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::emulation::{
    SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams, SetLocaleOverrideParams, SetTimezoneOverrideParams,
};
use chromiumoxide::cdp::browser_protocol::input::{DragData, SetInterceptDragsParams};
use chromiumoxide::cdp::browser_protocol::page::{
    self, AddScriptToEvaluateOnNewDocumentParams, EventDomContentEventFired, EventFrameDetached,
    EventFrameRequestedNavigation, EventFrameStartedLoading, EventFrameStoppedLoading, EventNavigatedWithinDocument,
    SetInterceptFileChooserDialogParams,
};
use chromiumoxide::cdp::browser_protocol::target::{SessionId, TargetId};
use chromiumoxide::cdp::js_protocol::runtime::{
    self, AddBindingParams, EventExecutionContextCreated, ExecutionContextId,
};
use serde::Deserialize;

use super::pipe::{Event, Pipe};
use super::{Size, bundle};

/// How far a navigation has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Idle,
    /// The page has asked for it, and the browser may yet decline.
    Requested(Instant),
    /// The server has not answered. The browser holds back all calls to the page.
    Fetching,
    /// The server has answered, so any silence from here on is the page's.
    Answered,
    Parsing,
    /// The document is parsed, and images and the like are loading.
    Loading(Instant),
}

impl Phase {
    pub(super) fn is_busy(self) -> bool {
        match self {
            Self::Idle => false,
            Self::Requested(since) => since.elapsed() < Duration::from_secs(2),
            Self::Fetching | Self::Answered | Self::Parsing => true,
            // A slow picture or an outside host must not hold up a page that already works.
            Self::Loading(since) => since.elapsed() < Duration::from_secs(3),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Health {
    Sound,
    /// It was freed from an endless loop, and may fall into it again.
    Freed,
    /// It crashed, or could not be freed.
    Lost,
}

/// A frame's JavaScript realm.
pub(super) struct Realm {
    pub(super) id: ExecutionContextId,
    pub(super) origin: String,
}

#[derive(Deserialize)]
struct Navigated {
    frame: Frame,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    id: String,
    url: String,
    url_fragment: Option<String>,
    unreachable_url: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameEvent {
    frame_id: String,
    url: String,
    disposition: String,
    is_default: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Headers {
    request_id: String,
    status_code: u16,
    headers: HashMap<String, String>,
}

#[derive(Deserialize)]
struct RealmCreated {
    context: RealmDescription,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RealmDescription {
    id: ExecutionContextId,
    origin: String,
    aux_data: FrameEvent,
}

pub(super) struct Tab {
    pub(super) session: SessionId,
    /// Also the id of its main frame.
    pub(super) target: TargetId,
    pub(super) is_popup: bool,
    pub(super) url: String,
    pub(super) phase: Phase,
    pub(super) health: Health,
    /// Counts the navigations that have ended, however they did.
    pub(super) moves: u64,
    /// The id of the request for its next document.
    pub(super) request: Option<String>,
    /// By frame id.
    pub(super) realms: HashMap<String, Realm>,
    /// What an HTML drag that has just begun carries.
    pub(super) drag: Option<DragData>,
    pub(super) boot_script: Option<page::ScriptIdentifier>,
}

impl Tab {
    pub(super) fn new(session: SessionId, target: TargetId, is_popup: bool) -> Self {
        Self {
            session,
            target,
            is_popup,
            url: "about:blank".into(),
            phase: Phase::Idle,
            health: Health::Sound,
            moves: 0,
            request: None,
            realms: HashMap::new(),
            drag: None,
            boot_script: None,
        }
    }

    pub(super) fn is_main(&self, frame: &impl AsRef<str>) -> bool {
        self.target.as_ref() == frame.as_ref()
    }

    /// Turns on what a tab needs before its first script runs.
    pub(super) fn set_up(&self, pipe: &Pipe, viewport: Size) {
        let session = Some(&self.session);
        pipe.tell(session, &page::EnableParams::default());
        pipe.tell(session, &runtime::EnableParams::default());
        pipe.tell(session, &AddBindingParams::new("__harnessTell"));
        let script = AddScriptToEvaluateOnNewDocumentParams::new(bundle::SCRIPT.as_str());
        pipe.tell(session, &AddScriptToEvaluateOnNewDocumentParams { run_immediately: Some(true), ..script });
        pipe.tell(session, &SetFocusEmulationEnabledParams::new(true));
        pipe.tell(session, &SetLocaleOverrideParams { locale: Some("en-US".into()) });
        pipe.tell(session, &SetTimezoneOverrideParams::new("UTC"));
        pipe.tell(session, &SetInterceptDragsParams::new(true));
        pipe.tell(session, &SetInterceptFileChooserDialogParams::new(true));
        pipe.tell(session, &metrics(viewport));
    }

    /// Takes the event of a new document. Gives its address, and whether it is the tab's own.
    pub(super) fn enter(&mut self, event: &Event) -> Option<(String, bool)> {
        let Frame { id, url, url_fragment, unreachable_url } = event.parse::<Navigated>()?.frame;
        let is_main = self.is_main(&id);
        if is_main {
            self.url = unreachable_url.unwrap_or_else(|| format!("{url}{}", url_fragment.unwrap_or_default()));
            self.phase = Phase::Parsing;
            self.moves += 1;
            self.realms.retain(|frame, _| *frame == id);
        }
        Some((url, is_main))
    }

    /// Takes the headers of a response. Gives whether they turn a navigation into a download.
    pub(super) fn note_headers(&mut self, event: &Event) -> Option<bool> {
        self.request.as_ref().filter(|_| self.phase == Phase::Fetching)?;
        let Headers { request_id, status_code, headers } = event.parse()?;
        if Some(request_id) != self.request || (300..400).contains(&status_code) {
            return None;
        }
        self.phase = Phase::Answered;
        let mut headers = headers.iter();
        Some(
            headers
                .any(|(name, value)| name.eq_ignore_ascii_case("content-disposition") && value.starts_with("attach")),
        )
    }

    /// Takes the other events of loading and of frames.
    pub(super) fn follow(&mut self, event: &Event) -> Option<()> {
        let is_requested = matches!(self.phase, Phase::Requested(_));
        let main = || event.parse::<FrameEvent>().filter(|about| self.is_main(&about.frame_id));
        match event.method {
            EventFrameRequestedNavigation::IDENTIFIER => {
                let FrameEvent { url, disposition, .. } = main()?;
                if url.starts_with("http") && disposition == "currentTab" && self.phase != Phase::Fetching {
                    self.phase = Phase::Requested(Instant::now());
                }
            }
            EventFrameStartedLoading::IDENTIFIER => self.phase = main().map(|_| Phase::Fetching)?,
            EventDomContentEventFired::IDENTIFIER if self.phase == Phase::Parsing => {
                self.phase = Phase::Loading(Instant::now());
            }
            // When a navigation is requested, it is the last document's loading that stops.
            EventFrameStoppedLoading::IDENTIFIER if !is_requested => {
                main()?;
                self.moves += u64::from(matches!(self.phase, Phase::Fetching | Phase::Answered));
                self.phase = Phase::Idle;
            }
            EventNavigatedWithinDocument::IDENTIFIER => {
                self.url = main()?.url;
                self.moves += 1;
                if is_requested {
                    self.phase = Phase::Idle;
                }
            }
            EventExecutionContextCreated::IDENTIFIER => {
                let RealmDescription { id, origin, aux_data } = event.parse::<RealmCreated>()?.context;
                if aux_data.is_default {
                    self.realms.insert(aux_data.frame_id, Realm { id, origin });
                }
            }
            EventFrameDetached::IDENTIFIER => drop(self.realms.remove(&event.parse::<FrameEvent>()?.frame_id)),
            _ => {}
        }
        Some(())
    }
}

pub(super) fn metrics(Size { width, height }: Size) -> SetDeviceMetricsOverrideParams {
    let metrics = SetDeviceMetricsOverrideParams::new(width, height, 1.0, false);
    SetDeviceMetricsOverrideParams { screen_width: Some(width.into()), screen_height: Some(height.into()), ..metrics }
}

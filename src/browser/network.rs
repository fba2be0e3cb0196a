//! Keeps the page on the app's origins, and notes the requests that fail or that the page must wait for.
//!
//! These events are read into small types of our own. The protocol's full ones hold enums that grow with each browser
//! release, and an event that failed to parse would leave a request held for ever.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::fetch::{
    self, ContinueRequestParams, FailRequestParams, FulfillRequestParams, HeaderEntry, RequestPattern,
};
use chromiumoxide::cdp::browser_protocol::network::{
    self, ErrorReason, ResourceType, SetBypassServiceWorkerParams, SetCacheDisabledParams,
};
use chromiumoxide::cdp::browser_protocol::target::CloseTargetParams;
use serde::Deserialize;
use url::{Origin, Position, Url};

use super::Incident;
use super::pipe::{Event, Pipe};
use super::tab::{Phase, Tab};
use crate::domain::excerpt;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestEvent {
    request_id: String,
    request: Request,
    frame_id: Option<String>,
    network_id: Option<String>,
    #[serde(default, rename = "type", alias = "resourceType")]
    kind: Kind,
}

#[derive(Deserialize)]
struct Request {
    url: String,
    method: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
enum Kind {
    Document,
    Script,
    Stylesheet,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OutcomeEvent {
    request_id: String,
    response: Option<Response>,
    error_text: Option<String>,
    #[serde(default)]
    canceled: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u16,
    status_text: String,
}

/// A request to one of the app's origins.
struct Flight {
    label: String,
    kind: Kind,
    began: Instant,
    /// Whether a failure is not worth reporting, or has been reported.
    excused: bool,
}

#[derive(Default)]
pub(super) struct Network {
    pub(super) origins: Vec<Origin>,
    /// Refuses requests that write.
    pub(super) read_only: bool,
    /// Answers every document with an empty one.
    pub(super) blanked: bool,
    /// How many requests have been made.
    pub(super) requests: u64,
    flights: HashMap<String, Flight>,
    /// The hosts of the requests that go elsewhere.
    outbound: HashMap<String, String>,
}

impl Network {
    pub(super) fn set_up(&self, pipe: &Pipe, tab: &Tab) {
        let session = Some(&tab.session);
        // Response bodies are never read, so none is kept.
        let (max_total_buffer_size, max_resource_buffer_size) = (Some(1), Some(1));
        pipe.tell(
            session,
            &network::EnableParams { max_total_buffer_size, max_resource_buffer_size, ..<_>::default() },
        );
        // An app that was just rebuilt must not be served from a cache.
        pipe.tell(session, &SetCacheDisabledParams::new(true));
        if self.read_only {
            pipe.tell(session, &SetBypassServiceWorkerParams::new(true));
        }
        let held =
            RequestPattern { resource_type: (!self.read_only).then_some(ResourceType::Document), ..<_>::default() };
        pipe.tell(session, &fetch::EnableParams { patterns: Some(vec![held]), ..<_>::default() });
    }

    pub(super) fn is_own(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.origins.contains(&url.origin()))
    }

    /// Whether code, styles or a frame are on their way. The page itself keeps count of its other requests.
    pub(super) fn is_loading(&self) -> bool {
        self.flights
            .values()
            .any(|flight| flight.kind != Kind::Other && flight.began.elapsed() < Duration::from_secs(3))
    }

    /// A document's requests end with it, and the browser does not always say so.
    pub(super) fn leave_document(&mut self) {
        self.flights.retain(|_, flight| flight.kind == Kind::Document);
        self.outbound.clear();
    }

    /// Lets a held request go on, or not.
    pub(super) fn decide(&mut self, pipe: &Pipe, tab: &mut Tab, event: &Event) -> Option<Incident> {
        let RequestEvent { request_id, request: Request { url, method }, frame_id, network_id, kind } =
            event.parse()?;
        let session = Some(&tab.session);
        let is_page = kind == Kind::Document && frame_id.is_some_and(|frame| tab.is_main(&frame));
        // A map or a video from the public web may be embedded. Its content is never handed to the caller.
        let is_foreign = kind == Kind::Document && !self.is_own(&url) && (is_page || !url.starts_with("https:"));
        let writes = !matches!(method.as_str(), "GET" | "HEAD" | "OPTIONS");
        if is_foreign || (self.read_only && writes) {
            pipe.tell(session, &FailRequestParams::new(request_id, ErrorReason::Aborted));
            if is_page && tab.is_popup && tab.url == "about:blank" {
                pipe.tell(None, &CloseTargetParams::new(tab.target.clone()));
            }
            let why = if is_foreign { "it is outside the app" } else { "writes need --allow-writes" };
            return Some(Incident::Notice(format!("{method} {} was blocked: {why}", excerpt::start(&url, 200))));
        }
        if is_page {
            (tab.phase, tab.request) = (Phase::Fetching, network_id);
        }
        if is_page && self.blanked {
            let response_headers = Some(vec![HeaderEntry::new("content-type", "text/html")]);
            let body = Some(STANDARD.encode("<!doctype html>").into());
            pipe.tell(
                session,
                &FulfillRequestParams { response_headers, body, ..FulfillRequestParams::new(request_id, 200) },
            );
        } else {
            pipe.tell(session, &ContinueRequestParams::new(request_id));
        }
        None
    }

    pub(super) fn note_request(&mut self, event: &Event) -> Option<Incident> {
        let RequestEvent { request_id, request, kind, .. } = event.parse()?;
        self.requests += 1;
        // A redirect keeps its id, and may lead outside.
        self.flights.remove(&request_id);
        let url = Url::parse(&request.url).ok().filter(Url::has_host)?;
        if !self.origins.contains(&url.origin()) {
            self.outbound.insert(request_id, url[Position::BeforeHost..Position::AfterPort].into());
            return None;
        }
        let label =
            format!("{} {}", request.method, excerpt::start(&url[Position::BeforePath..Position::AfterQuery], 200));
        let excused = url.path() == "/favicon.ico";
        self.flights.insert(request_id, Flight { label, kind, began: Instant::now(), excused });
        None
    }

    /// Takes a response, the end of a body, or a failure.
    pub(super) fn note_outcome(&mut self, event: &Event) -> Option<Incident> {
        let OutcomeEvent { request_id, response, error_text, canceled } = event.parse()?;
        if let Some(host) = self.outbound.remove(&request_id) {
            let reason = error_text.filter(|text| !canceled && text != "net::ERR_ABORTED")?;
            return Some(Incident::Notice(format!(
                "{host} is outside the app, and did not load from this machine: {reason}"
            )));
        }
        let Some(Response { status, status_text }) = response else {
            let flight = self.flights.remove(&request_id).filter(|flight| !flight.excused && !canceled)?;
            let reason = error_text.filter(|text| text != "net::ERR_ABORTED")?;
            return Some(Incident::FailedRequest { request: flight.label, status: None, reason });
        };
        let flight = self.flights.get_mut(&request_id).filter(|flight| status >= 400 && !flight.excused)?;
        flight.excused = true;
        let reason = format!("{status} {status_text}").trim_end().to_owned();
        Some(Incident::FailedRequest { request: flight.label.clone(), status: Some(status), reason })
    }
}

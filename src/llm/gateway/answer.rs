//! What the app is sent, in a form that both vendors' SDKs understand.

use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};

use crate::llm::endpoint::Endpoint;
use crate::llm::{Error, ErrorKind, retry_delay};

/// A whole response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Answer {
    pub status: u16,
    /// Whether the body is server-sent events. If not, it is JSON.
    pub events: bool,
    pub body: String,
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        respond(self.status, self.events, self.body.into())
    }
}

pub(super) fn respond(status: u16, events: bool, body: Body) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    (status, [("content-type", if events { "text/event-stream" } else { "application/json" })], body).into_response()
}

/// A call that was not served.
pub(super) struct Denial {
    status: u16,
    message: String,
    retry_after: Option<Duration>,
    /// Whether the app asked for the wrong thing. If not, a check that then fails says nothing of the app.
    pub is_apps_fault: bool,
}

impl Denial {
    /// The app's fault.
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry_after: None, is_apps_fault: true }
    }

    pub fn ours(status: u16, message: &str) -> Self {
        Self { is_apps_fault: false, ..Self::new(status, message) }
    }

    pub fn upstream(error: &Error, endpoint: &Endpoint) -> Self {
        let detail = endpoint.scrub(&error.detail);
        let denial = match error.kind {
            ErrorKind::Invalid | ErrorKind::Overflow => Self::new(400, detail),
            // Vendors quote the ends of a key that they refuse.
            ErrorKind::BadKey => Self::ours(502, "the provider did not accept the user's key"),
            ErrorKind::Quota => Self::ours(402, "the user's quota is spent"),
            ErrorKind::RateLimited => Self::ours(429, &detail),
            _ => Self::ours(502, &detail),
        };
        Self { retry_after: retry_delay(1, error), ..denial }
    }

    pub fn answer(&self) -> Answer {
        let kind = if self.is_apps_fault { "invalid_request_error" } else { "api_error" };
        let body = serde_json::json!({ "type": "error", "error": { "type": kind, "message": self.message } });
        Answer { status: self.status, events: false, body: body.to_string() }
    }
}

impl IntoResponse for Denial {
    fn into_response(self) -> Response {
        let header = match self.retry_after {
            Some(delay) => ("retry-after-ms", delay.as_millis().to_string()),
            None => ("x-should-retry", "false".into()),
        };
        ([header], self.answer()).into_response()
    }
}

//! What can go wrong with a model, how a provider's answer maps onto that, and when to try again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};

/// Why a model cannot be used as it is set up.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The model's name has no known provider.
    #[error("`{spec}` is not a model: write provider/name, where the provider is one of {providers}")]
    Spec {
        /// What was given.
        spec: String,
        /// The providers that exist.
        providers: String,
    },
    /// Nothing says which model to use.
    #[error("no model is set up: set one of {variables}, or pass --model ollama/NAME or --model compatible/NAME")]
    NoModel {
        /// The variables that would pick one.
        variables: String,
    },
    /// A hosted provider's key is missing.
    #[error("{provider}/ models need a key: set {variable}")]
    NoKey {
        /// The provider.
        provider: &'static str,
        /// Where its key is looked for.
        variable: &'static str,
    },
    /// A variable's value cannot be sent.
    #[error("{0} holds a character that cannot be sent in a header: copy the value again")]
    Header(&'static str),
    /// There is no usable address. The text says why, and what to do.
    #[error("{0}")]
    Address(String),
    /// An effort was asked of a model that has no such setting.
    #[error("{0} has no reasoning effort to set: leave the effort out, or set `reasoning: true` in models.yaml")]
    Effort(String),
    /// The HTTP client could not be made.
    #[error("cannot set up HTTPS: {0}. Check that the system's CA certificates are installed")]
    Client(String),
}

/// Why a request failed. None is the fault of the model or of the app.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The endpoint has not answered once.
    Unreachable,
    /// The provider is down or overloaded, or the network is.
    Unavailable,
    /// Too many requests or tokens for now.
    RateLimited,
    /// Nothing came for the idle time-out.
    Stalled,
    /// The reply broke off.
    Dropped,
    /// The conversation is too large. Only a new one helps.
    Overflow,
    /// The key was not accepted.
    BadKey,
    /// The account has no credit left.
    Quota,
    /// The API refused the request as invalid.
    Invalid,
    /// Any other failure that would only repeat itself.
    Permanent,
}

/// A failed request. It never holds a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{}: {detail}{}", kind.words().0, kind.words().1)]
pub struct Error {
    /// What kind of failure it is.
    pub kind: ErrorKind,
    /// The endpoint's own words, and which endpoint it was.
    pub detail: String,
    /// How long the provider asked us to wait.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<Duration>,
}

impl ErrorKind {
    /// What happened, and what to do next.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Unreachable => ("cannot reach the model", ". Check the address, and that its server is running"),
            Self::Unavailable => ("the model is unavailable", ""),
            Self::RateLimited => ("the model's rate limit is reached", ""),
            Self::Stalled => ("the model went silent", ". If it is only slow, raise --idle-timeout"),
            Self::Dropped => ("the connection to the model dropped", ""),
            Self::Overflow => ("the conversation is too large for the model", ""),
            Self::BadKey => ("the API key was not accepted", ". Set a valid key"),
            Self::Quota => ("the account's quota or credit is spent", ". Add credit, or choose another model"),
            Self::Invalid => ("the API rejected the request", ". Check the model's name and its entry in models.yaml"),
            Self::Permanent => ("the request to the model failed", ""),
        }
    }

    /// How many retries this is worth. A stalled or dropped reply is paid for, so it gets few.
    fn retries(self) -> u32 {
        match self {
            Self::RateLimited => 40,
            Self::Unavailable => 15,
            Self::Dropped => 5,
            Self::Stalled => 3,
            Self::Unreachable => 2,
            Self::Overflow | Self::BadKey | Self::Quota | Self::Invalid | Self::Permanent => 0,
        }
    }
}

/// How long to wait before sending a request again, or `None` to give up. `attempt` counts the failures of this kind from 1.
///
/// The caller must not repeat a request once a statement of its reply has begun.
pub fn retry_delay(attempt: u32, error: &Error) -> Option<Duration> {
    const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
    const LONGEST_WAIT: Duration = Duration::from_secs(3600);
    let backoff = (Duration::from_millis(250) * (1 << attempt.min(10))).min(LONGEST_BACKOFF);
    let delay = error.retry_after.unwrap_or(backoff);
    (attempt <= error.kind.retries() && delay <= LONGEST_WAIT).then_some(delay)
}

/// Providers that give no code for these failures give these words.
const OVERFLOW_WORDS: [&str; 11] = [
    "prompt is too long",
    "context length",
    "context window",
    "context size",
    "context limit",
    "maximum number of tokens",
    "maximum prompt length",
    "input is too long",
    "too many images",
    "too much media",
    "request too large",
];
const QUOTA_WORDS: [&str; 6] =
    ["credit balance", "spend limit", "spending limit", "spending cap", "usage limit", "insufficient balance"];
const KEY_WORDS: [&str; 3] = ["api key not valid", "valid api key", "api key expired"];

/// The `error` object of any provider, in a response's body or in a stream.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Complaint {
    message: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    code: Option<Code>,
    /// A router puts the upstream's own words here.
    metadata: Option<Upstream>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Code {
    Status(u16),
    Name(String),
}

#[derive(Debug, Deserialize)]
struct Upstream {
    raw: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Body {
    Listed((Box<Body>,)),
    Nested { error: Complaint },
    Plain { error: String },
    Bare(Complaint),
}

impl Complaint {
    /// Reads any body. One of no known shape is the message itself.
    pub fn parse(body: &str) -> Self {
        let mut parsed = serde_json::from_str(body).ok();
        loop {
            match parsed {
                Some(Body::Listed((first,))) => parsed = Some(*first),
                Some(Body::Nested { error } | Body::Bare(error)) if error.message.is_some() => return error,
                Some(Body::Plain { error }) => return Self { message: Some(error), ..Self::default() },
                _ => return Self { message: Some(body.trim().into()), ..Self::default() },
            }
        }
    }

    /// The failure that this stands for. In mid-stream there is no status.
    pub fn into_error(self, status: Option<u16>) -> Error {
        let mut detail = self.message.unwrap_or_default();
        if let Some(raw) = self.metadata.and_then(|upstream| upstream.raw) {
            detail = format!("{detail}: {raw}");
        }
        let (code, status) = match self.code {
            Some(Code::Name(name)) => (Some(name), status),
            Some(Code::Status(code)) => (None, status.or(Some(code))),
            None => (None, status),
        };
        let named = [code, self.kind].into_iter().flatten().find_map(|name| kind_of_name(&name));
        let lower = detail.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let kind = match (named, status) {
            (Some(kind @ (ErrorKind::Overflow | ErrorKind::Quota | ErrorKind::BadKey)), _) => kind,
            (_, Some(402)) => ErrorKind::Quota,
            (_, Some(400 | 403 | 429) | None) if says(&QUOTA_WORDS) => ErrorKind::Quota,
            (_, Some(401)) => ErrorKind::BadKey,
            (_, Some(400 | 403)) if says(&KEY_WORDS) => ErrorKind::BadKey,
            (_, Some(413)) => ErrorKind::Overflow,
            // A request that is larger than a whole minute's allowance will never be let through.
            (_, Some(429)) if !says(&["request too large"]) => ErrorKind::RateLimited,
            _ if says(&OVERFLOW_WORDS) => ErrorKind::Overflow,
            (_, Some(400 | 422)) => ErrorKind::Invalid,
            (_, Some(408 | 409 | 500..)) => ErrorKind::Unavailable,
            (_, Some(_)) => ErrorKind::Permanent,
            (named, None) => named.unwrap_or(ErrorKind::Unavailable),
        };
        Error::new(kind, detail)
    }
}

fn kind_of_name(name: &str) -> Option<ErrorKind> {
    Some(match name {
        "context_length_exceeded" | "exceed_context_size_error" | "request_too_large" => ErrorKind::Overflow,
        "insufficient_quota" | "billing_error" | "billing_hard_limit_reached" => ErrorKind::Quota,
        "authentication_error" | "invalid_api_key" => ErrorKind::BadKey,
        "rate_limit_error" | "rate_limit_exceeded" => ErrorKind::RateLimited,
        "invalid_request_error" | "invalid_prompt" | "invalid_image" => ErrorKind::Invalid,
        "permission_error" | "not_found_error" | "bio_policy" | "image_content_policy_violation" => {
            ErrorKind::Permanent
        }
        _ => return None,
    })
}

impl Error {
    pub(super) fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), retry_after: None }
    }

    /// The failure that a response other than 2xx stands for.
    pub(super) fn of_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let error = Complaint::parse(body).into_error(Some(status));
        let kind = match (header("x-should-retry"), error.kind) {
            (Some("false"), kind) if kind.retries() > 0 => ErrorKind::Permanent,
            (Some("true"), ErrorKind::Invalid | ErrorKind::Permanent) => ErrorKind::Unavailable,
            (_, kind) => kind,
        };
        let seconds = |text: &str, scale: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * scale).ok();
        let until = |text: &str| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        let retry_after = header("retry-after-ms")
            .and_then(|text| seconds(text, 0.001))
            .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))));
        Self {
            kind,
            detail: format!("{status} {}", error.detail),
            retry_after: retry_after.filter(|delay| !delay.is_zero()),
        }
    }
}

/// The innermost cause, which is the one that a person can act on.
pub(super) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::ErrorKind::*;
    use super::*;

    fn failure(status: u16, headers: &[(&'static str, &str)], body: &str) -> Error {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        Error::of_response(status, &headers.collect(), body)
    }

    #[test]
    fn every_providers_failures_get_their_kind() {
        for (status, body, kind) in [
            (400, r#"{"error":{"type":"invalid_request_error","message":"prompt is too long: 9 > 8"}}"#, Overflow),
            (400, r#"{"error":{"code":"context_length_exceeded","message":"x"}}"#, Overflow),
            (400, r#"{"error":{"code":400,"type":"exceed_context_size_error","message":"x"}}"#, Overflow),
            (400, r#"{"error":{"message":"Provider error","metadata":{"raw":"prompt is too long"}}}"#, Overflow),
            (400, r#"{"object":"error","message":"This model's maximum context length is 8"}"#, Overflow),
            (429, r#"{"error":{"code":"rate_limit_exceeded","message":"Request too large for x"}}"#, Overflow),
            (413, "<html>", Overflow),
            (400, r#"{"error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}"#, Quota),
            (429, r#"{"error":{"type":"insufficient_quota","code":null,"message":"x"}}"#, Quota),
            (429, r#"{"error":{"type":"rate_limit_error","message":"You reached your spend limit"}}"#, Quota),
            (402, "", Quota),
            (400, r#"[{"error":{"code":400,"message":"API key not valid."}}]"#, BadKey),
            (401, r#"{"error":"unauthorized"}"#, BadKey),
            (429, r#"[{"error":{"code":429,"message":"You exceeded your current quota"}}]"#, RateLimited),
            (429, r#"{"error":{"message":"Lower the maximum number of tokens, or wait"}}"#, RateLimited),
            (529, r#"{"error":{"type":"overloaded_error","message":"x"}}"#, Unavailable),
            (408, "", Unavailable),
            (400, r#"{"error":{"message":"x"}}"#, Invalid),
            (404, r#"{"error":{"type":"invalid_request_error","message":"no such model"}}"#, Permanent),
        ] {
            assert_eq!(failure(status, &[], body).kind, kind, "{status} {body}");
        }
    }

    #[test]
    fn the_providers_word_on_retrying_is_followed() {
        let delay = |status, headers| retry_delay(1, &failure(status, headers, ""));
        assert_eq!(delay(429, &[("retry-after", "7")]), Some(Duration::from_secs(7)));
        assert_eq!(delay(429, &[("retry-after", "7"), ("retry-after-ms", "250")]), Some(Duration::from_millis(250)));
        assert_eq!(delay(429, &[("retry-after", "-3")]), Some(Duration::from_millis(500)));
        assert_eq!(delay(429, &[("retry-after", "86400")]), None);
        assert_eq!(delay(500, &[("x-should-retry", "false")]), None);
        assert!(delay(400, &[("x-should-retry", "true")]).is_some());
        assert_eq!(delay(401, &[("x-should-retry", "true"), ("retry-after", "1")]), None);
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(900));
        assert!(retry_delay(1, &failure(429, &[("retry-after", &date)], "")).unwrap() > Duration::from_secs(600));
    }

    #[test]
    fn waits_grow_to_a_minute_and_then_end() {
        let error = Error::new(Unavailable, "");
        let delays: Vec<_> = (1..).map_while(|attempt| retry_delay(attempt, &error)).collect();
        assert!(delays.is_sorted());
        assert_eq!((delays.len(), delays[14]), (15, Duration::from_secs(60)));
    }
}

//! Which requests an app may make. Whatever is billed other than by the token, or at another rate, is refused.

use axum::extract::Request;
use axum::http::{HeaderMap, Method};
use serde_json::{Map, Value, json};

use super::answer::Denial;
use crate::llm::estimate::{PICTURE_TOKENS, tokens as tokens_of};
use crate::llm::{Model, Protocol};

const MAX_BODY_BYTES: usize = 32 << 20;
/// The limit for a call that sets none. It is held against the budget while the call runs.
const DEFAULT_OUTPUT: u64 = 16_000;
const LIMITS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const PARAMETERS: [&str; 37] = [
    "cache_control",
    "frequency_penalty",
    "include",
    "input",
    "instructions",
    "logit_bias",
    "logprobs",
    "messages",
    "metadata",
    "model",
    "output_config",
    "parallel_tool_calls",
    "presence_penalty",
    "previous_response_id",
    "prompt_cache_key",
    "prompt_cache_options",
    "reasoning",
    "reasoning_effort",
    "response_format",
    "seed",
    "stop",
    "stop_sequences",
    "store",
    "stream",
    "stream_options",
    "system",
    "temperature",
    "text",
    "thinking",
    "tool_choice",
    "tools",
    "top_k",
    "top_logprobs",
    "top_p",
    "truncation",
    "user",
    "verbosity",
];

/// What the SDKs send as a key.
pub(super) fn tokens(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let values = ["x-api-key", "authorization"].into_iter().filter_map(|name| headers.get(name)?.to_str().ok());
    values.map(|value| value.trim_start_matches("Bearer "))
}

/// A request that may be made. None of its headers go further.
pub(super) struct Call {
    pub protocol: Protocol,
    pub streams: bool,
    body: Map<String, Value>,
}

impl Call {
    pub async fn admit(request: Request) -> Result<Self, Denial> {
        let protocol = match (request.method(), request.uri().path()) {
            (&Method::POST, "/v1/messages") => Protocol::Messages,
            (&Method::POST, "/v1/responses") => Protocol::Responses,
            (&Method::POST, "/v1/chat/completions") => Protocol::Chat,
            _ => return Err(Denial::new(404, "only POST /v1/messages, /v1/responses and /v1/chat/completions exist")),
        };
        let bytes = axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES).await;
        let bytes = bytes.map_err(|_| Denial::new(413, "the request is larger than the limit of 32 MiB"))?;
        let mut body: Map<String, Value> = serde_json::from_slice(&bytes)
            .map_err(|cause| Denial::new(400, format!("the request is not a JSON object: {cause}")))?;
        body.retain(|name, value| !(value.is_null() || name == "n" && *value == 1));
        check(&body).map_err(|why| Denial::new(400, why))?;
        Ok(Self { protocol, streams: body.get("stream") == Some(&Value::Bool(true)), body })
    }

    /// The index of the model that is asked for. OpenAI's own models speak both of its protocols.
    pub fn model(&self, models: &[Model]) -> Result<usize, Denial> {
        let speaks = |own| own == self.protocol || (own, self.protocol) == (Protocol::Responses, Protocol::Chat);
        let is_asked = |model: &Model| self.body.get("model").is_some_and(|name| *name == model.dialect.model);
        let found = models.iter().position(|model| is_asked(model) && speaks(model.dialect.provider.protocol));
        found.ok_or_else(|| Denial::new(404, "this run has no such model on this API: use $AI_MODEL with $AI_API"))
    }

    pub fn prompt_tokens(&self) -> u64 {
        self.body.values().map(size).sum()
    }

    pub fn wanted_output(&self) -> u64 {
        LIMITS.iter().filter_map(|name| self.body.get(*name)?.as_u64()).min().unwrap_or(DEFAULT_OUTPUT)
    }

    /// Whether the app expects the last chunk of a Chat Completions stream, which has usage and no choices.
    pub fn wants_usage(&self) -> bool {
        self.body.get("stream_options").is_some_and(|options| options["include_usage"] == true)
    }

    /// The body to send on, with its output limited and its usage asked for.
    pub fn into_body(mut self, model: &Model, max_output: u64) -> Vec<u8> {
        let is_openai = model.dialect.provider.protocol == Protocol::Responses;
        let limit = match self.protocol {
            Protocol::Responses => "max_output_tokens",
            Protocol::Chat if is_openai => "max_completion_tokens",
            Protocol::Chat | Protocol::Messages => "max_tokens",
        };
        self.body.retain(|name, _| !LIMITS.contains(&name.as_str()));
        self.body.insert(limit.into(), max_output.into());
        if self.streams && self.protocol == Protocol::Chat {
            self.body.insert("stream_options".into(), json!({ "include_usage": true }));
        }
        Value::Object(self.body).to_string().into_bytes()
    }
}

fn check(body: &Map<String, Value>) -> Result<(), String> {
    if let Some(name) =
        body.keys().find(|name| !PARAMETERS.contains(&name.as_str()) && !LIMITS.contains(&name.as_str()))
    {
        return Err(format!("`{name}` is not available through the gateway: leave it out"));
    }
    if body.get("stream").is_some_and(|stream| !stream.is_boolean()) {
        return Err("`stream` must be true or false".into());
    }
    let tools = body.get("tools").and_then(Value::as_array).into_iter().flatten();
    match tools.filter_map(|tool| tool["type"].as_str()).find(|kind| !["function", "custom"].contains(kind)) {
        Some(kind) => Err(format!("`{kind}` tools are not available through the gateway: define the app's own")),
        None => Ok(()),
    }
}

/// About how many tokens the text and the pictures in a value come to.
pub(super) fn size(value: &Value) -> u64 {
    match value {
        Value::String(text) if text.starts_with("data:image/") => PICTURE_TOKENS,
        Value::String(text) => tokens_of(text.len()),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(_) if value["type"] == "image" => PICTURE_TOKENS,
        Value::Object(fields) => fields.iter().filter(|(name, _)| *name != "type").map(|(_, field)| size(field)).sum(),
        _ => 0,
    }
}

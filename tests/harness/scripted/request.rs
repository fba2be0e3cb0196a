//! A request as a test sees it, whatever its protocol.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Condvar, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::PATIENCE;
use super::http::Incoming;

pub(super) const BYTES_PER_TOKEN: usize = 4;
const PICTURE_TOKENS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Messages,
    Responses,
    Chat,
}

/// A request's input tokens. The three counts do not overlap.
#[derive(Clone, Copy, Default)]
pub(super) struct Input {
    pub fresh: usize,
    pub read: usize,
    pub written: usize,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub protocol: Protocol,
    /// The model's name, after its last slash.
    pub model: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Arc<Value>,
    pub(super) number: usize,
    /// Entry `n` stands for the tools, the system prompt and the first `n` items of the history.
    pub(super) digests: Vec<u64>,
    /// Whether the client hung up, once the exchange is over.
    hung_up: Arc<(Mutex<Option<bool>>, Condvar)>,
}

impl Request {
    pub(super) fn new(incoming: Incoming, number: usize) -> Result<Self, String> {
        let protocol = match incoming.path.split('?').next() {
            Some("/v1/messages") => Protocol::Messages,
            Some("/v1/responses") => Protocol::Responses,
            Some("/v1/chat/completions") => Protocol::Chat,
            _ => return Err(format!("there is no endpoint {}", incoming.path)),
        };
        let body: Value = serde_json::from_slice(&incoming.body).map_err(|error| error.to_string())?;
        let model = body["model"].as_str().and_then(|name| name.rsplit('/').next()).unwrap_or_default().into();
        let (headers, body) = (incoming.headers, Arc::new(body));
        let mut request = Self { protocol, model, headers, body, number, digests: Vec::new(), hung_up: Arc::default() };
        let mut hasher = DefaultHasher::new();
        let digest = |item: &Value| {
            unmarked(item).to_string().hash(&mut hasher);
            hasher.finish()
        };
        request.digests = [&request.preamble()].into_iter().chain(request.history()).map(digest).collect();
        Ok(request)
    }

    /// All that the model is given to read: the tool's description, the system prompt and the history.
    pub fn text(&self) -> String {
        Contents::of([&self.preamble()].into_iter().chain(self.history())).texts.join("\n")
    }

    /// The text after the model's last turn, such as its program's result. In a new conversation, the whole history.
    pub fn news(&self) -> String {
        let start = self.history().iter().rposition(is_from_model).map_or(0, |last| last + 1);
        Contents::of(self.history()[start..].iter().filter(|item| item["role"] != "system")).texts.join("\n")
    }

    /// How many turns the model has had in this conversation.
    pub fn turns(&self) -> usize {
        let runs = self.history().chunk_by(|one, next| is_from_model(one) == is_from_model(next));
        runs.filter(|run| is_from_model(&run[0])).count()
    }

    /// The files of all pictures, in order.
    pub fn images(&self) -> Vec<Vec<u8>> {
        Contents::of(self.history()).images.iter().map(|data| STANDARD.decode(data).unwrap()).collect()
    }

    /// The limit on output tokens.
    pub fn max_output(&self) -> Option<u64> {
        ["max_tokens", "max_output_tokens", "max_completion_tokens"].iter().find_map(|name| self.body[name].as_u64())
    }

    /// Waits for the exchange to end, and tells whether the client closed the socket before the reply's end.
    /// Only a reply that is held back or stalled is sure to notice.
    pub fn hung_up(&self) -> bool {
        let (state, ended) = &*self.hung_up;
        let hung_up = *ended.wait_timeout_while(state.lock().unwrap(), PATIENCE, |state| state.is_none()).unwrap().0;
        hung_up.expect("the exchange never ended")
    }

    pub(super) fn end(&self, hung_up: bool) {
        *self.hung_up.0.lock().unwrap() = Some(hung_up);
        self.hung_up.1.notify_all();
    }

    pub(super) fn history(&self) -> &[Value] {
        match &self.body[if self.protocol == Protocol::Responses { "input" } else { "messages" }] {
            Value::Array(items) => items,
            other => std::slice::from_ref(other),
        }
    }

    fn preamble(&self) -> Value {
        json!([self.body["tools"], self.body["system"], self.body["instructions"]])
    }

    /// Reads the longest prefix that is cached, and writes new ones: on Messages those that are marked, else all.
    pub(super) fn use_cache(&self, cache: &mut HashSet<u64>) -> Input {
        let (mut total, mut read, mut stored) = (0, 0, 0);
        for (item, digest) in [&self.preamble()].into_iter().chain(self.history()).zip(&self.digests) {
            let contents = Contents::of([item]);
            total += contents.texts.concat().len() / BYTES_PER_TOKEN + contents.images.len() * PICTURE_TOKENS;
            let is_marked = self.protocol == Protocol::Messages && unmarked(item) != *item;
            if (is_marked || self.protocol != Protocol::Messages) && !cache.insert(*digest) {
                read = total;
            }
            if is_marked {
                stored = total;
            }
        }
        let written = stored.saturating_sub(read);
        Input { fresh: (total - read - written).max(1), read, written }
    }
}

pub(super) fn is_from_model(item: &Value) -> bool {
    item["role"] == "assistant"
        || item["type"].as_str().is_some_and(|kind| kind == "reasoning" || kind.ends_with("_call"))
}

/// Cache marks move from turn to turn, and are no part of the history.
fn unmarked(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(unmarked).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| *key != "cache_control")
            .map(|(key, field)| (key, unmarked(field)))
            .collect(),
        other => other.clone(),
    }
}

#[derive(Default)]
pub(super) struct Contents {
    pub texts: Vec<String>,
    pub images: Vec<String>,
}

impl Contents {
    pub fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut contents = Self::default();
        values.into_iter().for_each(|value| contents.add(value));
        contents
    }

    fn add(&mut self, value: &Value) {
        let url = value["image_url"].as_str().or(value["image_url"]["url"].as_str());
        let image = value["source"]["data"].as_str().or(url.and_then(|url| url.split(',').nth(1)));
        self.images.extend(image.map(String::from));
        match value {
            Value::String(text) => self.texts.push(text.clone()),
            Value::Array(items) => items.iter().for_each(|item| self.add(item)),
            Value::Object(_) => {
                let keys = ["description", "text", "content", "output", "input", "program", "function", "tool_calls"];
                keys.iter().for_each(|key| self.add(&value[key]));
                if let Some(arguments) = value["arguments"].as_str() {
                    self.add(&serde_json::from_str(arguments).unwrap_or_default());
                }
            }
            _ => {}
        }
    }
}

//! The three protocols. Each has a `body` that writes a request and a `Reading` that follows a reply.

mod assembly;
mod chat;
mod messages;
mod responses;
mod thoughts;
mod transport;
mod usage;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use self::assembly::Assembly;
pub(super) use self::transport::{Events, open};
pub(super) use self::usage::Counts;
use super::arguments::PARAMETER;
use super::provider::{Protocol, Provider};
use super::request::{Turn, visible};
use super::{Delta, Effort, Error, ErrorKind, Request, Stop};
use crate::domain::message::{Block, Reply};

/// Stands for a reply with nothing in it, which no API accepts as history.
const EMPTY_REPLY: &str = "[no reply]";

/// What one model takes of its protocol.
#[derive(Clone, Debug)]
pub(super) struct Dialect {
    pub provider: &'static Provider,
    pub model: String,
    pub effort: Option<Effort>,
    pub reasoning: bool,
    /// Whether the program is the tool's input as it is, with no JSON around it.
    pub free_form: bool,
}

/// All that a request's body is written from.
pub(super) struct Outgoing<'a> {
    pub dialect: &'a Dialect,
    pub request: &'a Request<'a>,
    pub turns: &'a [Turn<'a>],
    pub max_output: u64,
}

impl Outgoing<'_> {
    /// Whether a cache mark goes at the end of this turn: the last one, to write the cache, and the one where the
    /// request before ended, to read it however many blocks lie between.
    fn cache_mark(&self, turn: usize) -> Option<CacheMark> {
        let last_reply = self.turns.iter().rposition(|turn| matches!(turn, Turn::Model(_)));
        [Some(self.turns.len()), last_reply].contains(&Some(turn + 1)).then_some(CACHE_MARK)
    }
}

#[derive(Clone, Copy, Serialize)]
struct CacheMark {
    r#type: &'static str,
    ttl: &'static str,
}

/// One long reply, or a wait for another role, outlasts the default five minutes, and a miss rewrites everything.
const CACHE_MARK: CacheMark = CacheMark { r#type: "ephemeral", ttl: "1h" };

/// The JSON Schema of the tool's input.
fn schema() -> impl Serialize {
    serde_json::json!({ "type": "object", "properties": { PARAMETER: { "type": "string" } }, "required": [PARAMETER] })
}

/// A call's arguments, written anew from its source so that they are valid JSON wherever it was cut.
#[derive(Serialize)]
struct Input<'a> {
    program: &'a str,
}

impl Input<'_> {
    fn as_string<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(self).map_err(serde::ser::Error::custom)?)
    }
}

/// A provider's own fields, to be merged into an object of ours.
type Fields = serde_json::Map<String, serde_json::Value>;

fn fields(json: Option<&str>) -> Fields {
    json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

fn raw(json: &str) -> Option<&RawValue> {
    serde_json::from_str(json).ok()
}

/// A reply up to its last prose or call. Reasoning that nothing follows is refused as history.
fn spoken(reply: &Reply) -> &[Block] {
    let says_something = |block: &Block| match block {
        Block::Text(text) => visible(text).is_some(),
        Block::Call(_) => true,
        Block::Native(_) | Block::Retold => false,
    };
    &reply.blocks[..reply.blocks.iter().rposition(says_something).map_or(0, |last| last + 1)]
}

fn parse<'a, T: serde::Deserialize<'a>>(data: &'a str) -> Result<T, Error> {
    serde_json::from_str(data)
        .map_err(|cause| Error::new(ErrorKind::Dropped, format!("an event could not be read ({cause}): {data}")))
}

enum Reading {
    Messages(messages::Reading),
    Responses(responses::Reading),
    Chat(chat::Reading),
}

/// Turns the events of one reply into [`Delta`]s.
pub(super) struct Decoder {
    reading: Reading,
    assembly: Assembly,
}

impl Decoder {
    pub fn new(protocol: Protocol, tool: &str, max_output: u64) -> Self {
        let reading = match protocol {
            Protocol::Messages => Reading::Messages(Default::default()),
            Protocol::Responses => Reading::Responses(Default::default()),
            Protocol::Chat => Reading::Chat(Default::default()),
        };
        Self { reading, assembly: Assembly::new(tool, max_output) }
    }

    pub fn event(&mut self, data: &str) -> Result<Vec<Delta>, Error> {
        match &mut self.reading {
            Reading::Messages(reading) => reading.event(data, &mut self.assembly)?,
            Reading::Responses(reading) => reading.event(data, &mut self.assembly)?,
            Reading::Chat(reading) => reading.event(data, &mut self.assembly)?,
        }
        Ok(std::mem::take(&mut self.assembly.deltas))
    }

    /// Whether the protocol's last event has come.
    pub fn is_over(&self) -> bool {
        self.assembly.is_over
    }

    /// Whether the server is ignoring the limit on output, by more than any error in the estimate.
    pub fn overruns(&self, estimated_output: u64) -> bool {
        estimated_output > self.assembly.max_output.saturating_mul(4).saturating_add(20_000)
    }

    /// The last deltas, and why the reply ended.
    pub fn finish(mut self, interruption: Option<Stop>) -> (Vec<Delta>, Stop) {
        if let Reading::Chat(reading) = &mut self.reading {
            reading.flush(&mut self.assembly);
        }
        self.assembly.finish(interruption)
    }
}

//! The replies that a test can script, and how each is played on a connection.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::events::{Ending, Item, Writer};
use super::http::Connection;
use super::request::{BYTES_PER_TOKEN, Input, Protocol, Request};

/// Small enough to split statements and escapes, large enough to keep long programs quick.
const CHUNK_CHARS: usize = 23;

#[derive(Clone)]
enum Content {
    Program(Vec<String>),
    Prose(String),
    Raw(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Drop,
    Stall,
    Limit,
    Refusal,
}

#[derive(Clone, Default)]
enum Kind {
    #[default]
    Turn,
    Status(u16, String),
    Silence,
    Events(Vec<Value>),
    Computed(Arc<dyn Fn(&Request) -> Reply + Send + Sync>),
}

/// One answer to a request.
#[derive(Clone, Default)]
pub struct Reply {
    kind: Kind,
    contents: Vec<Content>,
    fault: Option<(Fault, usize)>,
    gate: Option<Gate>,
    usage: Option<(usize, usize)>,
    headers: Vec<(String, String)>,
}

/// Lets the parts of a [`Reply::held`] go, one by one.
#[derive(Clone, Default)]
pub struct Gate(Arc<AtomicUsize>);

impl Gate {
    /// Sends the next part. The reply ends with its last.
    pub fn release(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

impl Reply {
    /// A call of the tool.
    pub fn program(source: impl Into<String>) -> Self {
        Self::empty().and_program(source)
    }

    /// A program whose first part is sent at once, and each later one when the gate releases it.
    pub fn held(parts: &[&str]) -> (Self, Gate) {
        let contents = vec![Content::Program(parts.iter().map(|part| (*part).into()).collect())];
        let gate = Gate::default();
        (Self { contents, gate: Some(gate.clone()), ..Self::default() }, gate)
    }

    /// Text, with no call.
    pub fn prose(text: impl Into<String>) -> Self {
        Self { contents: vec![Content::Prose(text.into())], ..Self::default() }
    }

    /// A call of the request's first tool with exactly these arguments.
    pub fn raw(arguments: impl Into<String>) -> Self {
        Self { contents: vec![Content::Raw(arguments.into())], ..Self::default() }
    }

    /// Reasoning, and nothing after it.
    pub fn empty() -> Self {
        Self::default()
    }

    /// A failure with this status.
    pub fn status(status: u16) -> Self {
        Self::error(status, "scripted failure")
    }

    /// A failure with this status and message. A 400 with "prompt is too long" is an overflow.
    pub fn error(status: u16, message: &str) -> Self {
        let body = json!({ "type": "error", "error": { "type": "scripted", "message": message } });
        Self { kind: Kind::Status(status, body.to_string()), ..Self::default() }
    }

    /// Not even headers, until the client hangs up.
    pub fn silence() -> Self {
        Self { kind: Kind::Silence, ..Self::default() }
    }

    /// Exactly these events, for one provider's quirks. A string is sent as a line of its own.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        Self { kind: Kind::Events(events.into_iter().collect()), ..Self::default() }
    }

    /// Whatever `compute` makes of the request. It may block.
    pub fn with(compute: impl Fn(&Request) -> Self + Send + Sync + 'static) -> Self {
        Self { kind: Kind::Computed(Arc::new(compute)), ..Self::default() }
    }

    /// Adds a call to the same reply.
    pub fn and_program(mut self, source: impl Into<String>) -> Self {
        self.contents.push(Content::Program(vec![source.into()]));
        self
    }

    /// The connection drops after this many characters of the last program or prose.
    pub fn drop_after(self, characters: usize) -> Self {
        Self { fault: Some((Fault::Drop, characters)), ..self }
    }

    /// The stream goes silent there, until the client hangs up.
    pub fn stall_after(self, characters: usize) -> Self {
        Self { fault: Some((Fault::Stall, characters)), ..self }
    }

    /// The reply reaches its token limit there. It also does at the request's own limit.
    pub fn limit_after(self, characters: usize) -> Self {
        Self { fault: Some((Fault::Limit, characters)), ..self }
    }

    /// The provider refuses to go on there.
    pub fn refuse_after(self, characters: usize) -> Self {
        Self { fault: Some((Fault::Refusal, characters)), ..self }
    }

    /// The tokens to report, none of them cached.
    pub fn usage(self, input: usize, output: usize) -> Self {
        Self { usage: Some((input, output)), ..self }
    }

    /// A header on a failure, such as `retry-after`.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Fails if the client hangs up first.
    pub(super) fn send(self, request: &Request, input: Input, connection: &mut Connection) -> io::Result<()> {
        match &self.kind {
            Kind::Computed(compute) => compute(request).send(request, input, connection),
            Kind::Status(status, body) => connection.respond(*status, &self.headers, body),
            Kind::Silence => connection.wait_until(|| false),
            Kind::Events(events) => {
                connection.begin_stream()?;
                emit(connection, events)?;
                connection.chunk("")
            }
            Kind::Turn => self.play(request, input, connection),
        }
    }

    fn play(&self, request: &Request, input: Input, connection: &mut Connection) -> io::Result<()> {
        let input = self.usage.map_or(input, |(fresh, _)| Input { fresh, ..Input::default() });
        let streams = request.body["stream"] == true;
        let send =
            |connection: &mut Connection, events: Vec<Value>| if streams { emit(connection, &events) } else { Ok(()) };
        let mut writer = Writer::new(request, input);
        if streams {
            connection.begin_stream()?;
        }
        send(connection, writer.begin())?;
        let limit = request.max_output().map_or(usize::MAX, |tokens| tokens as usize * BYTES_PER_TOKEN);
        let mut fault = self.fault.map(|(fault, _)| fault);
        let mut bytes = 0;
        for (index, content) in self.contents.iter().enumerate() {
            let stop_at = self.fault.filter(|_| index + 1 == self.contents.len()).map(|(_, at)| at);
            let (item, parts) = content.encode(request, stop_at);
            send(connection, writer.open(item))?;
            for (place, part) in parts.iter().enumerate() {
                connection
                    .wait_until(|| self.gate.as_ref().is_none_or(|gate| gate.0.load(Ordering::SeqCst) >= place))?;
                let allowed = &part[..part.floor_char_boundary(limit - bytes)];
                if allowed.len() < part.len() {
                    fault = Some(Fault::Limit);
                }
                bytes += allowed.len();
                let characters: Vec<char> = allowed.chars().collect();
                let chunks = characters.chunks(CHUNK_CHARS).map(|chunk| writer.add(&String::from_iter(chunk)));
                send(connection, chunks.collect())?;
            }
            if index + 1 < self.contents.len() {
                send(connection, writer.close(true))?;
            }
        }
        let ending = match fault {
            Some(Fault::Drop) => return Ok(()),
            Some(Fault::Stall) => return connection.wait_until(|| false),
            Some(Fault::Limit) => Ending::Limit,
            Some(Fault::Refusal) => Ending::Refusal,
            None => Ending::Done,
        };
        let output = self.usage.map_or(bytes.div_ceil(BYTES_PER_TOKEN), |(_, output)| output);
        send(connection, writer.close(ending == Ending::Done))?;
        send(connection, writer.end(ending, output))?;
        if streams {
            connection.chunk("")
        } else {
            connection.respond(200, &[], &writer.whole(ending, output).to_string())
        }
    }
}

impl Content {
    /// The parts as they go on the wire. `stop_at` leaves the item unfinished after so many characters.
    fn encode(&self, request: &Request, stop_at: Option<usize>) -> (Item, Vec<String>) {
        let free_form = request.protocol == Protocol::Responses && request.body["tools"][0]["type"] == "custom";
        let call = if free_form { Item::FreeForm } else { Item::Function };
        let (item, mut parts) = match self {
            Self::Program(parts) => (call, parts.clone()),
            Self::Prose(text) => (Item::Prose, vec![text.clone()]),
            Self::Raw(arguments) => (call, vec![arguments.clone()]),
        };
        if let Some(characters) = stop_at {
            parts = vec![parts.concat().chars().take(characters).collect()];
        }
        if matches!(self, Self::Program(_)) && !free_form {
            for part in &mut parts {
                let quoted = json!(part).to_string();
                *part = quoted[1..quoted.len() - 1].into();
            }
            parts[0].insert_str(0, "{\"program\": \"");
            if stop_at.is_none() {
                parts.last_mut().unwrap().push_str("\"}");
            }
        }
        (item, parts)
    }
}

fn emit(connection: &mut Connection, events: &[Value]) -> io::Result<()> {
    events.iter().try_for_each(|event| {
        connection.chunk(&match (event, event["type"].as_str()) {
            (Value::String(line), _) => format!("{line}\n\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            (_, None) => format!("data: {event}\n\n"),
        })
    })
}

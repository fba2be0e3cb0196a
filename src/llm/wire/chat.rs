//! The Chat Completions protocol, with what Gemini, DeepSeek and OpenRouter add to it.

use std::mem;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::assembly::Assembly;
use super::thoughts::Thoughts;
use super::usage::Counts;
use super::{CACHE_MARK, CacheMark, EMPTY_REPLY, Fields, Input, Outgoing, fields, parse, schema};
use crate::domain::message::{Block, Reply};
use crate::llm::error::Complaint;
use crate::llm::picture::DataUrl;
use crate::llm::request::{Piece, Turn, visible};
use crate::llm::{Delta, Effort, Error, ErrorKind, Stop};

#[derive(Serialize)]
struct Body<'a, Schema> {
    model: &'a str,
    max_tokens: u64,
    stream: bool,
    stream_options: StreamOptions,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Reasoning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parallel_tool_calls: Option<bool>,
    tools: [Tool<'a, Schema>; 1],
    messages: Vec<Message<'a>>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
struct Reasoning {
    effort: Effort,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "function", rename_all = "snake_case")]
enum Tool<'a, Schema> {
    Function { name: &'a str, description: &'a str, parameters: Schema },
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Message<'a> {
    System {
        content: Content<'a>,
    },
    User {
        content: Content<'a>,
    },
    Assistant {
        content: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall<'a>>,
        #[serde(flatten)]
        thoughts: Thoughts,
    },
    Tool {
        tool_call_id: &'a str,
        content: Content<'a>,
    },
}

/// Not every server takes a list, so one is sent only for pictures and cache marks.
#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Plain(String),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
struct Part<'a> {
    #[serde(flatten)]
    shown: Shown<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheMark>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Shown<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: ImageUrl<'a> },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    url: DataUrl<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolCall<'a> {
    id: &'a str,
    function: Function<'a>,
    #[serde(flatten)]
    native: Fields,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    #[serde(serialize_with = "Input::as_string")]
    arguments: Input<'a>,
}

pub(super) fn body<'a>(outgoing: &'a Outgoing) -> impl Serialize + 'a {
    let Outgoing { dialect, request, turns, max_output } = *outgoing;
    let provider = dialect.provider;
    let is_marked = provider.marks_cache_of.is_some_and(|prefix| dialect.model.starts_with(prefix));
    let content = |shown, mark| content(shown, is_marked, mark);
    let system = visible(request.system).map(|text| content(vec![Shown::Text { text }], Some(CACHE_MARK)));
    let mut messages: Vec<_> = system.map(|content| Message::System { content }).into_iter().collect();
    for (index, turn) in turns.iter().enumerate() {
        let mark = outgoing.cache_mark(index);
        match turn {
            Turn::User(pieces) => {
                messages.push(Message::User { content: content(pieces.iter().map(show).collect(), mark) })
            }
            Turn::Model(reply) => messages.push(said(reply, request.tool.name, provider.needs_reasoning)),
            Turn::Results(results) => {
                // A tool message holds only text, so the pictures of all results follow in a user message.
                let mut pictures = Vec::new();
                for ((tool_call_id, pieces), place) in results.iter().zip(1..) {
                    let (mut texts, more): (Vec<_>, _) =
                        pieces.iter().map(show).partition(|shown| matches!(shown, Shown::Text { .. }));
                    if !more.is_empty() {
                        texts.push(Shown::Text { text: "[The pictures follow in the next message.]" });
                    }
                    pictures.extend(more);
                    let mark = mark.filter(|_| place == results.len() && pictures.is_empty());
                    messages.push(Message::Tool { tool_call_id, content: content(texts, mark) });
                }
                if !pictures.is_empty() {
                    messages.push(Message::User { content: content(pictures, mark) });
                }
            }
        }
    }
    Body {
        model: &dialect.model,
        max_tokens: max_output,
        stream: true,
        stream_options: StreamOptions { include_usage: true },
        reasoning_effort: dialect.effort.filter(|_| !provider.nested_effort),
        reasoning: dialect.effort.filter(|_| provider.nested_effort).map(|effort| Reasoning { effort }),
        parallel_tool_calls: provider.single_call.then_some(false),
        tools: [Tool::Function {
            name: request.tool.name,
            description: request.tool.description,
            parameters: schema(),
        }],
        messages,
    }
}

fn show<'a>(piece: &'a Piece) -> Shown<'a> {
    match piece {
        Piece::Text(text) => Shown::Text { text },
        Piece::Picture(file) => Shown::ImageUrl { image_url: ImageUrl { url: DataUrl(file) } },
    }
}

fn content(shown: Vec<Shown>, is_marked: bool, mark: Option<CacheMark>) -> Content {
    let texts = shown.iter().map(|shown| match shown {
        Shown::Text { text } if !is_marked => Some(*text),
        _ => None,
    });
    if let Some(texts) = texts.collect::<Option<Vec<_>>>() {
        return Content::Plain(texts.join("\n\n"));
    }
    let count = shown.len();
    let part = |(shown, place)| Part { shown, cache_control: mark.filter(|_| is_marked && place == count) };
    Content::Parts(shown.into_iter().zip(1..).map(part).collect())
}

fn said<'a>(reply: &'a Reply, name: &'a str, needs_reasoning: bool) -> Message<'a> {
    let tool_calls = reply.calls().map(|call| ToolCall {
        id: &call.id,
        function: Function { name, arguments: Input { program: &call.program } },
        native: fields(call.native.as_deref()),
    });
    let tool_calls: Vec<_> = tool_calls.collect();
    let content = Some(reply.text()).filter(|text| visible(text).is_some());
    let mut thoughts = Thoughts { reasoning_content: needs_reasoning.then(String::new), reasoning_details: None };
    if content.is_none() && tool_calls.is_empty() {
        return Message::Assistant { content: Some(EMPTY_REPLY.into()), tool_calls, thoughts };
    }
    for block in &reply.blocks {
        if let Block::Native(json) = block {
            thoughts.append(parse(json).unwrap_or_default());
        }
    }
    Message::Assistant { content, tool_calls, thoughts }
}

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Counts>,
    error: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Growth>,
    finish_reason: Option<Reason>,
}

#[derive(Default, Deserialize)]
struct Growth {
    content: Option<String>,
    refusal: Option<String>,
    reasoning: Option<String>,
    tool_calls: Option<Vec<CallGrowth>>,
    #[serde(flatten)]
    thoughts: Thoughts,
}

#[derive(Deserialize)]
struct CallGrowth {
    index: Option<u64>,
    id: Option<String>,
    function: Option<FunctionGrowth>,
    /// Gemini's `thought_signature` is in here.
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct FunctionGrowth {
    name: Option<String>,
    arguments: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    #[serde(rename = "")]
    Unset,
    Length,
    ContentFilter,
    #[serde(alias = "insufficient_system_resource")]
    Error,
    #[serde(other)]
    Other,
}

struct SeenCall {
    index: Option<u64>,
    id: Option<String>,
    /// What came of a call after the first. Calls may be interleaved, and only the first needs to stream.
    held: Vec<CallGrowth>,
}

#[derive(Default)]
pub(super) struct Reading {
    thoughts: Thoughts,
    calls: Vec<SeenCall>,
}

impl Reading {
    pub fn event(&mut self, data: &str, reply: &mut Assembly) -> Result<(), Error> {
        let chunk: Chunk = parse(data)?;
        if chunk.error.is_some() {
            reply.count(chunk.usage);
            return Err(Complaint::parse(data).into_error(None));
        }
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            self.grow(choice.delta.unwrap_or_default(), reply);
            let reason = match choice.finish_reason {
                None | Some(Reason::Unset) => None,
                Some(Reason::Length) => Some(Stop::TokenLimit),
                Some(Reason::ContentFilter) => Some(Stop::Refusal(String::new())),
                Some(Reason::Error) => {
                    return Err(Error::new(ErrorKind::Unavailable, "the provider gave up the reply"));
                }
                Some(Reason::Other) => Some(Stop::Done),
            };
            if let Some(reason) = reason {
                reply.reason.get_or_insert(reason);
                self.flush(reply);
            }
        }
        reply.count(chunk.usage);
        Ok(())
    }

    fn grow(&mut self, growth: Growth, reply: &mut Assembly) {
        let thought = growth.reasoning.or_else(|| growth.thoughts.reasoning_content.clone());
        reply.text(Delta::Thought, thought.unwrap_or_default());
        self.thoughts.append(growth.thoughts);
        if let Some(refusal) = growth.refusal.filter(|refusal| !refusal.is_empty()) {
            reply.refusal(&refusal);
        }
        reply.text(Delta::Text, growth.content.unwrap_or_default());
        for call in growth.tool_calls.into_iter().flatten() {
            // A reply that is rebuilt after a kill needs the reasoning that led to its call.
            self.flush_thoughts(reply);
            match self.place_of(&call) {
                (0, is_new) => apply(call, is_new, reply),
                (place, _) => self.calls[place].held.push(call),
            }
        }
    }

    /// Which call this adds to, and whether that is a new one. Gemini gives no index, and Ollama the same to all.
    fn place_of(&mut self, call: &CallGrowth) -> (usize, bool) {
        let id = call.id.clone().filter(|id| !id.is_empty());
        let is_named = call.function.as_ref().and_then(|function| function.name.as_deref()).and_then(visible).is_some();
        let is_same = |seen: &SeenCall| match (&id, call.index) {
            (Some(_), _) if is_named => seen.id == id && seen.index == call.index,
            (None, None) => !is_named,
            (_, index) => index.is_none() || seen.index == index,
        };
        if let Some(place) = self.calls.iter().rposition(is_same) {
            return (place, false);
        }
        self.calls.push(SeenCall { index: call.index, id, held: Vec::new() });
        (self.calls.len() - 1, true)
    }

    fn flush_thoughts(&mut self, reply: &mut Assembly) {
        let thoughts = mem::take(&mut self.thoughts);
        if thoughts.reasoning_content.is_some() || thoughts.reasoning_details.is_some() {
            reply.deltas.extend(serde_json::to_string(&thoughts).map(Delta::Native));
        }
    }

    /// Hands on all that was held back.
    pub fn flush(&mut self, reply: &mut Assembly) {
        self.flush_thoughts(reply);
        for seen in mem::take(&mut self.calls) {
            for (place, call) in seen.held.into_iter().enumerate() {
                apply(call, place == 0, reply);
            }
        }
        reply.close_call(true);
    }
}

fn apply(call: CallGrowth, is_new: bool, reply: &mut Assembly) {
    let function = call.function.unwrap_or_default();
    if is_new {
        reply.open_call(call.id, function.name, false);
    }
    if let Some(extra) = call.extra_content {
        reply.deltas.push(Delta::CallNative(serde_json::json!({ "extra_content": extra }).to_string()));
    }
    match function.arguments {
        Some(Value::String(chunk)) => reply.input(&chunk),
        Some(object) => reply.input(&object.to_string()),
        None => {}
    }
}

//! OpenAI's Responses protocol, with nothing stored at the provider.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::assembly::Assembly;
use super::usage::Counts;
use super::{EMPTY_REPLY, Fields, Input, Outgoing, fields, parse, raw, schema, spoken};
use crate::domain::message::{Block, Reply};
use crate::llm::error::Complaint;
use crate::llm::picture::DataUrl;
use crate::llm::request::{Piece, Turn};
use crate::llm::{Delta, Effort, Error, Stop};

/// The API refuses a lower limit.
const MIN_OUTPUT: u64 = 16;
const MAX_CACHE_KEY_BYTES: usize = 64;

#[derive(Serialize)]
struct Body<'a, Schema> {
    model: &'a str,
    max_output_tokens: u64,
    stream: bool,
    store: bool,
    prompt_cache_key: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Reasoning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    include: Option<[&'static str; 1]>,
    parallel_tool_calls: bool,
    tools: [Tool<'a, Schema>; 1],
    instructions: &'a str,
    input: Vec<Item<'a>>,
}

#[derive(Serialize)]
struct Reasoning {
    effort: Effort,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Tool<'a, Schema> {
    Custom { name: &'a str, description: &'a str },
    Function { name: &'a str, description: &'a str, parameters: Schema, strict: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Vec<Content<'a>>,
        #[serde(flatten)]
        native: Fields,
    },
    #[serde(rename = "message")]
    Prose {
        role: &'static str,
        content: &'a str,
    },
    CustomToolCall {
        call_id: &'a str,
        name: &'a str,
        input: &'a str,
        #[serde(flatten)]
        native: Fields,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        #[serde(serialize_with = "Input::as_string")]
        arguments: Input<'a>,
        #[serde(flatten)]
        native: Fields,
    },
    CustomToolCallOutput {
        call_id: &'a str,
        output: Vec<Content<'a>>,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Vec<Content<'a>>,
    },
    #[serde(untagged)]
    Native(&'a RawValue),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    InputText { text: &'a str },
    InputImage { image_url: DataUrl<'a>, detail: &'static str },
    OutputText { text: &'a str, annotations: [(); 0] },
}

pub(super) fn body<'a>(outgoing: &'a Outgoing) -> impl Serialize + 'a {
    let Outgoing { dialect, request, turns, max_output } = *outgoing;
    let (name, description) = (request.tool.name, request.tool.description);
    let mut input = Vec::with_capacity(turns.len() * 2);
    for turn in turns {
        match turn {
            Turn::User(pieces) => {
                input.push(Item::Message { role: "user", content: shown(pieces), native: Fields::new() })
            }
            Turn::Model(reply) => say(reply, name, dialect.free_form, &mut input),
            Turn::Results(results) => input.extend(results.iter().map(|(call_id, pieces)| {
                if dialect.free_form {
                    Item::CustomToolCallOutput { call_id, output: shown(pieces) }
                } else {
                    Item::FunctionCallOutput { call_id, output: shown(pieces) }
                }
            })),
        }
    }
    let key = request.cache_key;
    Body {
        model: &dialect.model,
        max_output_tokens: max_output.max(MIN_OUTPUT),
        stream: true,
        store: false,
        prompt_cache_key: &key[key.ceil_char_boundary(key.len().saturating_sub(MAX_CACHE_KEY_BYTES))..],
        reasoning: dialect.effort.map(|effort| Reasoning { effort }),
        include: dialect.reasoning.then_some(["reasoning.encrypted_content"]),
        parallel_tool_calls: false,
        tools: [if dialect.free_form {
            Tool::Custom { name, description }
        } else {
            Tool::Function { name, description, parameters: schema(), strict: false }
        }],
        instructions: request.system,
        input,
    }
}

fn shown<'a>(pieces: &'a [Piece]) -> Vec<Content<'a>> {
    let content = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => Content::InputText { text },
        Piece::Picture(file) => Content::InputImage { image_url: DataUrl(file), detail: "auto" },
    });
    content.collect()
}

/// Without the id that it came with, prose can go back only in the short form.
fn prose(text: &str, mut native: Fields) -> Item<'_> {
    if !native.contains_key("id") {
        return Item::Prose { role: "assistant", content: text };
    }
    native.insert("status".into(), "completed".into());
    Item::Message { role: "assistant", content: vec![Content::OutputText { text, annotations: [] }], native }
}

/// Adds a reply's items. A native block is a reasoning item, or else the id and phase of the prose after it.
fn say<'a>(reply: &'a Reply, name: &'a str, free_form: bool, items: &mut Vec<Item<'a>>) {
    let blocks = spoken(reply);
    if blocks.is_empty() {
        items.push(prose(EMPTY_REPLY, Fields::new()));
    }
    let mut heading = None;
    for block in blocks {
        match block {
            Block::Native(json) if parse::<Output>(json).is_ok() => items.extend(raw(json).map(Item::Native)),
            Block::Native(json) => heading = Some(json.as_str()),
            Block::Text(text) => items.push(prose(text, fields(heading.take()))),
            Block::Call(call) => {
                let (call_id, program, native) = (&call.id, &call.program, fields(call.native.as_deref()));
                items.push(if free_form {
                    Item::CustomToolCall { call_id, name, input: program, native }
                } else {
                    Item::FunctionCall { call_id, name, arguments: Input { program }, native }
                });
            }
            Block::Retold => {}
        }
    }
}

/// A struct, not a tagged enum, so that an item can be kept as the bytes that it came in.
#[derive(Deserialize)]
struct Event<'a> {
    r#type: Option<Kind>,
    delta: Option<String>,
    #[serde(borrow)]
    item: Option<&'a RawValue>,
    response: Option<Response>,
}

#[derive(Deserialize)]
enum Kind {
    #[serde(rename = "response.output_item.added")]
    ItemAdded,
    #[serde(rename = "response.output_item.done")]
    ItemDone,
    #[serde(rename = "response.output_text.delta")]
    Text,
    #[serde(rename = "response.refusal.delta")]
    Refusal,
    #[serde(rename = "response.reasoning_summary_text.delta", alias = "response.reasoning_text.delta")]
    Thought,
    #[serde(rename = "response.function_call_arguments.delta", alias = "response.custom_tool_call_input.delta")]
    Input,
    #[serde(rename = "response.completed", alias = "response.incomplete", alias = "response.failed")]
    End,
    #[serde(rename = "error")]
    Error,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Output {
    Reasoning {
        encrypted_content: Option<String>,
    },
    Message(Heading),
    FunctionCall(Called),
    CustomToolCall(Called),
    #[serde(other)]
    Other,
}

#[derive(Deserialize, Serialize)]
struct Heading {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<String>,
}

#[derive(Deserialize)]
struct Called {
    id: Option<String>,
    call_id: Option<String>,
    name: Option<String>,
    #[serde(alias = "arguments")]
    input: Option<String>,
}

#[derive(Deserialize)]
struct Response {
    usage: Option<Counts>,
    error: Option<Complaint>,
    incomplete_details: Option<Incomplete>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<Reason>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    ContentFilter,
    #[serde(other)]
    Other,
}

#[derive(Default)]
pub(super) struct Reading {
    /// Whether the open call's input came in deltas. If not, it is in the finished item.
    has_streamed: bool,
}

impl Reading {
    pub fn event(&mut self, data: &str, reply: &mut Assembly) -> Result<(), Error> {
        let event: Event = parse(data)?;
        let delta = event.delta.unwrap_or_default();
        match (event.r#type, event.item, event.response) {
            (Some(Kind::ItemAdded), Some(item), _) => self.open(parse(item.get())?, reply),
            (Some(Kind::ItemDone), Some(item), _) => self.close(item, reply)?,
            (Some(Kind::Text), ..) => reply.text(Delta::Text, delta),
            (Some(Kind::Thought), ..) => reply.text(Delta::Thought, delta),
            (Some(Kind::Refusal), ..) => reply.refusal(&delta),
            (Some(Kind::Input), ..) => {
                self.has_streamed = true;
                reply.input(&delta);
            }
            (Some(Kind::End), _, Some(response)) => return end(response, reply),
            (Some(Kind::Error) | None, ..) => return Err(Complaint::parse(data).into_error(None)),
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, item: Output, reply: &mut Assembly) {
        let free_form = matches!(item, Output::CustomToolCall(_));
        match item {
            Output::Message(heading) => reply.deltas.extend(serde_json::to_string(&heading).map(Delta::Native)),
            Output::FunctionCall(call) | Output::CustomToolCall(call) => {
                self.has_streamed = false;
                reply.open_call(call.call_id, call.name, free_form);
                reply.deltas.extend(call.id.map(|id| Delta::CallNative(serde_json::json!({ "id": id }).to_string())));
            }
            Output::Reasoning { .. } | Output::Other => {}
        }
    }

    fn close(&mut self, item: &RawValue, reply: &mut Assembly) -> Result<(), Error> {
        match parse(item.get())? {
            // With nothing stored, an item that is only an id would be looked up and not found.
            Output::Reasoning { encrypted_content: Some(_) } => reply.deltas.push(Delta::Native(item.get().into())),
            Output::FunctionCall(call) => {
                self.complete(call, reply);
                reply.close_call(true);
            }
            // An item that the token limit ended is done too, so only the end of the response closes this call.
            Output::CustomToolCall(call) => self.complete(call, reply),
            _ => {}
        }
        Ok(())
    }

    fn complete(&self, call: Called, reply: &mut Assembly) {
        if !self.has_streamed {
            reply.input(&call.input.unwrap_or_default());
        }
    }
}

fn end(response: Response, reply: &mut Assembly) -> Result<(), Error> {
    reply.is_over = true;
    if let Some(error) = response.error {
        reply.count(response.usage);
        return Err(error.into_error(None));
    }
    reply.reason.get_or_insert(match response.incomplete_details.and_then(|details| details.reason) {
        None => Stop::Done,
        Some(Reason::ContentFilter) => Stop::Refusal(String::new()),
        Some(Reason::Other) => Stop::TokenLimit,
    });
    reply.count(response.usage);
    Ok(())
}

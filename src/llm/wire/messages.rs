//! Anthropic's Messages protocol.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::assembly::Assembly;
use super::usage::Counts;
use super::{CACHE_MARK, CacheMark, EMPTY_REPLY, Input, Outgoing, parse, raw, schema, spoken};
use crate::domain::message::{Block, Reply};
use crate::llm::error::Complaint;
use crate::llm::picture::Source;
use crate::llm::request::{Piece, Turn, visible};
use crate::llm::{Delta, Effort, Error, Stop};

#[derive(Serialize)]
struct Body<'a, Schema> {
    model: &'a str,
    max_tokens: u64,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Thinking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<OutputConfig>,
    tools: [Tool<'a, Schema>; 1],
    tool_choice: ToolChoice,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Marked<'a>>,
    messages: Vec<Message<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "adaptive")]
struct Thinking {
    display: &'static str,
}

#[derive(Serialize)]
struct OutputConfig {
    effort: Effort,
}

#[derive(Serialize)]
struct Tool<'a, Schema> {
    name: &'a str,
    description: &'a str,
    input_schema: Schema,
    eager_input_streaming: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "auto")]
struct ToolChoice {
    disable_parallel_tool_use: bool,
}

#[derive(Serialize)]
#[serde(tag = "role", content = "content", rename_all = "snake_case")]
enum Message<'a> {
    User(Vec<Marked<'a>>),
    Assistant(Vec<Content<'a>>),
}

#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    content: Content<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheMark>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Source<'a>,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: Input<'a>,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: Vec<Content<'a>>,
    },
    #[serde(untagged)]
    Native(&'a RawValue),
}

pub(super) fn body<'a>(outgoing: &'a Outgoing) -> impl Serialize + 'a {
    let Outgoing { dialect, request, turns, max_output } = *outgoing;
    let messages = turns.iter().enumerate().map(|(index, turn)| {
        let content = match turn {
            Turn::Model(reply) => return Message::Assistant(said(reply, request.tool.name)),
            Turn::User(pieces) => shown(pieces),
            Turn::Results(results) => results
                .iter()
                .map(|(tool_use_id, pieces)| Content::ToolResult { tool_use_id, content: shown(pieces) })
                .collect(),
        };
        Message::User(marked(content, outgoing.cache_mark(index)))
    });
    let system = visible(request.system).map(|text| Content::Text { text });
    Body {
        model: &dialect.model,
        max_tokens: max_output,
        stream: true,
        // A summary costs nothing more, and shows that a model which thinks for minutes has not stalled.
        thinking: dialect.reasoning.then_some(Thinking { display: "summarized" }),
        output_config: dialect.effort.map(|effort| OutputConfig { effort }),
        tools: [Tool {
            name: request.tool.name,
            description: request.tool.description,
            input_schema: schema(),
            eager_input_streaming: true,
        }],
        tool_choice: ToolChoice { disable_parallel_tool_use: true },
        system: marked(system.into_iter().collect(), Some(CACHE_MARK)),
        messages: messages.collect(),
    }
}

fn marked(content: Vec<Content>, mark: Option<CacheMark>) -> Vec<Marked> {
    let count = content.len();
    content
        .into_iter()
        .zip(1..)
        .map(|(content, place)| Marked { content, cache_control: mark.filter(|_| place == count) })
        .collect()
}

fn shown<'a>(pieces: &'a [Piece]) -> Vec<Content<'a>> {
    let content = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => Content::Text { text },
        Piece::Picture(file) => Content::Image { source: Source(file) },
    });
    content.collect()
}

fn said<'a>(reply: &'a Reply, name: &'a str) -> Vec<Content<'a>> {
    let content = spoken(reply).iter().filter_map(|block| match block {
        Block::Text(text) => visible(text).map(|text| Content::Text { text }),
        Block::Call(call) => Some(Content::ToolUse { id: &call.id, name, input: Input { program: &call.program } }),
        Block::Native(json) => raw(json).map(Content::Native),
        Block::Retold => None,
    });
    let content: Vec<_> = content.collect();
    if content.is_empty() { vec![Content::Text { text: EMPTY_REPLY }] } else { content }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    MessageStart {
        message: Started,
    },
    ContentBlockStart {
        content_block: Opened,
    },
    ContentBlockDelta {
        delta: Growth,
    },
    ContentBlockStop,
    MessageDelta {
        delta: Ended,
        usage: Option<Counts>,
    },
    MessageStop,
    Error {
        error: Complaint,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Started {
    usage: Option<Counts>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Opened {
    Text {
        #[serde(default)]
        text: String,
    },
    Thinking {
        #[serde(default)]
        thinking: String,
        #[serde(default)]
        signature: String,
    },
    RedactedThinking {
        data: String,
    },
    ToolUse {
        id: Option<String>,
        name: Option<String>,
        input: Option<super::Fields>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Growth {
    TextDelta {
        text: String,
    },
    InputJsonDelta {
        partial_json: String,
    },
    ThinkingDelta {
        thinking: String,
    },
    SignatureDelta {
        signature: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Ended {
    stop_reason: Option<Reason>,
    stop_details: Option<Details>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    #[serde(alias = "model_context_window_exceeded")]
    MaxTokens,
    Refusal,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Details {
    explanation: Option<String>,
}

#[derive(Default)]
pub(super) struct Reading {
    /// The thinking block that is arriving.
    thinking: Option<Opened>,
}

impl Reading {
    pub fn event(&mut self, data: &str, reply: &mut Assembly) -> Result<(), Error> {
        match parse(data)? {
            Event::MessageStart { message } => reply.count(message.usage),
            Event::ContentBlockStart { content_block } => self.open(content_block, reply),
            Event::ContentBlockDelta { delta } => self.grow(delta, reply),
            Event::ContentBlockStop => {
                self.close_thinking(reply);
                reply.close_call(true);
            }
            Event::MessageDelta { delta, usage } => {
                reply.reason = delta.stop_reason.map(|reason| match reason {
                    Reason::MaxTokens => Stop::TokenLimit,
                    Reason::Refusal => {
                        Stop::Refusal(delta.stop_details.and_then(|why| why.explanation).unwrap_or_default())
                    }
                    Reason::Other => Stop::Done,
                });
                reply.count(usage);
            }
            Event::MessageStop => reply.is_over = true,
            Event::Error { error } => return Err(error.into_error(None)),
            Event::Other => {}
        }
        Ok(())
    }

    fn open(&mut self, block: Opened, reply: &mut Assembly) {
        self.close_thinking(reply);
        match block {
            Opened::Text { text } => reply.text(Delta::Text, text),
            Opened::Thinking { .. } | Opened::RedactedThinking { .. } => self.thinking = Some(block),
            Opened::ToolUse { id, name, input } => {
                reply.open_call(id, name, false);
                if let Some(input) = input.filter(|input| !input.is_empty()) {
                    reply.input(&serde_json::Value::Object(input).to_string());
                }
            }
            Opened::Other => {}
        }
    }

    fn grow(&mut self, growth: Growth, reply: &mut Assembly) {
        match (growth, &mut self.thinking) {
            (Growth::TextDelta { text }, _) => reply.text(Delta::Text, text),
            (Growth::InputJsonDelta { partial_json }, _) => reply.input(&partial_json),
            (Growth::ThinkingDelta { thinking: more }, Some(Opened::Thinking { thinking, .. })) => {
                thinking.push_str(&more);
                reply.text(Delta::Thought, more);
            }
            (Growth::SignatureDelta { signature: sent }, Some(Opened::Thinking { signature, .. })) => *signature = sent,
            _ => {}
        }
    }

    /// A block with no signature would be refused in every later request.
    fn close_thinking(&mut self, reply: &mut Assembly) {
        let is_unsigned = |block: &Opened| matches!(block, Opened::Thinking { signature, .. } if signature.is_empty());
        let block = self.thinking.take().filter(|block| !is_unsigned(block));
        reply.deltas.extend(block.and_then(|block| serde_json::to_string(&block).ok()).map(Delta::Native));
    }
}

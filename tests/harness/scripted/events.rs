//! One reply in the words of each protocol. On Messages and Responses it begins with reasoning that seals the history.

use serde_json::{Value, json};

use super::request::{Input, Protocol, Request};

#[derive(Clone, Copy, PartialEq)]
pub enum Item {
    Prose,
    Function,
    FreeForm,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Done,
    Limit,
    Refusal,
}

pub struct Writer<'a> {
    request: &'a Request,
    input: Input,
    seal: String,
    /// Each item, with its text so far.
    items: Vec<(Item, String)>,
}

impl<'a> Writer<'a> {
    pub fn new(request: &'a Request, input: Input) -> Self {
        Self { request, input, seal: format!("{:016x}", request.digests.last().unwrap()), items: Vec::new() }
    }

    pub fn begin(&self) -> Vec<Value> {
        match self.request.protocol {
            Protocol::Messages => {
                let growth = |delta| json!({ "type": "content_block_delta", "index": 0, "delta": delta });
                let thinking = json!({ "type": "thinking", "thinking": "", "signature": "" });
                vec![
                    json!({ "type": "message_start", "message": self.message(Vec::new(), Value::Null, 1) }),
                    json!({ "type": "content_block_start", "index": 0, "content_block": thinking }),
                    growth(json!({ "type": "thinking_delta", "thinking": "Hm." })),
                    growth(json!({ "type": "signature_delta", "signature": self.seal })),
                    json!({ "type": "content_block_stop", "index": 0 }),
                ]
            }
            Protocol::Responses => {
                let item = json!({ "type": "reasoning", "id": self.id("rs", 0), "summary": [] });
                vec![
                    json!({ "type": "response.created", "response": { "id": self.id("resp", 0), "output": [] } }),
                    json!({ "type": "response.output_item.added", "output_index": 0, "item": item }),
                    json!({ "type": "response.output_item.done", "output_index": 0, "item": self.reasoning() }),
                ]
            }
            Protocol::Chat => vec![self.chunk(json!({ "role": "assistant" }), Value::Null)],
        }
    }

    pub fn open(&mut self, item: Item) -> Vec<Value> {
        self.items.push((item, String::new()));
        let index = self.items.len();
        let mut opened = self.item(index, "in_progress");
        match self.request.protocol {
            Protocol::Messages => {
                vec![json!({ "type": "content_block_start", "index": index, "content_block": opened })]
            }
            Protocol::Responses => {
                vec![json!({ "type": "response.output_item.added", "output_index": index, "item": opened })]
            }
            Protocol::Chat if item == Item::Prose => Vec::new(),
            Protocol::Chat => {
                opened["index"] = json!(self.calls() - 1);
                vec![self.chunk(json!({ "tool_calls": [opened] }), Value::Null)]
            }
        }
    }

    pub fn add(&mut self, text: &str) -> Value {
        let index = self.items.len();
        self.items[index - 1].1.push_str(text);
        let block = |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
        let item = |stem: &str| {
            let name = format!("response.{stem}.delta");
            json!({ "type": name, "output_index": index, "content_index": 0, "delta": text })
        };
        match (self.request.protocol, self.items[index - 1].0) {
            (Protocol::Messages, Item::Prose) => block(json!({ "type": "text_delta", "text": text })),
            (Protocol::Messages, _) => block(json!({ "type": "input_json_delta", "partial_json": text })),
            (Protocol::Responses, Item::Prose) => item("output_text"),
            (Protocol::Responses, Item::Function) => item("function_call_arguments"),
            (Protocol::Responses, Item::FreeForm) => item("custom_tool_call_input"),
            (Protocol::Chat, Item::Prose) => self.chunk(json!({ "content": text }), Value::Null),
            (Protocol::Chat, _) => {
                let call = json!({ "index": self.calls() - 1, "function": { "arguments": text } });
                self.chunk(json!({ "tool_calls": [call] }), Value::Null)
            }
        }
    }

    pub fn close(&self, is_complete: bool) -> Vec<Value> {
        match (self.request.protocol, self.items.len()) {
            (Protocol::Chat, _) | (_, 0) => Vec::new(),
            (Protocol::Messages, index) => vec![json!({ "type": "content_block_stop", "index": index })],
            (Protocol::Responses, index) => {
                let item = self.item(index, if is_complete { "completed" } else { "incomplete" });
                vec![json!({ "type": "response.output_item.done", "output_index": index, "item": item })]
            }
        }
    }

    pub fn end(&self, ending: Ending, output: usize) -> Vec<Value> {
        match self.request.protocol {
            Protocol::Messages => {
                let (delta, usage) =
                    (json!({ "stop_reason": self.reason(ending) }), json!({ "output_tokens": output }));
                vec![
                    json!({ "type": "message_delta", "delta": delta, "usage": usage }),
                    json!({ "type": "message_stop" }),
                ]
            }
            Protocol::Responses => {
                let name = if ending == Ending::Done { "response.completed" } else { "response.incomplete" };
                vec![json!({ "type": name, "response": self.whole(ending, output) })]
            }
            Protocol::Chat => {
                let mut events = vec![self.chunk(json!({}), self.reason(ending))];
                if self.request.body["stream_options"]["include_usage"] == true {
                    events.push(json!({ "id": self.id("chat", 0), "choices": [], "usage": self.usage(output) }));
                }
                events.push(json!("data: [DONE]"));
                events
            }
        }
    }

    /// The reply as one object, for a request that does not stream.
    pub fn whole(&self, ending: Ending, output: usize) -> Value {
        let items = (1..=self.items.len()).map(|index| self.item(index, "completed"));
        let with_reasoning = [self.reasoning()].into_iter().chain(items.clone()).collect();
        match self.request.protocol {
            Protocol::Messages => self.message(with_reasoning, self.reason(ending), output),
            Protocol::Responses => json!({
                "id": self.id("resp", 0), "object": "response", "output": with_reasoning, "usage": self.usage(output),
                "status": if ending == Ending::Done { "completed" } else { "incomplete" },
                "incomplete_details": (ending != Ending::Done).then(|| json!({ "reason": self.reason(ending) })),
            }),
            Protocol::Chat => {
                let (prose, calls): (Vec<_>, Vec<_>) = items.partition(Value::is_string);
                let calls = (!calls.is_empty()).then_some(calls);
                let message = json!({ "role": "assistant", "content": prose.first(), "tool_calls": calls });
                let choice = json!({ "index": 0, "message": message, "finish_reason": self.reason(ending) });
                json!({ "id": self.id("chat", 0), "choices": [choice], "usage": self.usage(output) })
            }
        }
    }

    fn id(&self, kind: &str, index: usize) -> String {
        format!("{kind}_{}_{}_{index}", self.seal, self.request.number)
    }

    fn calls(&self) -> usize {
        self.items.iter().filter(|(item, _)| *item != Item::Prose).count()
    }

    fn reasoning(&self) -> Value {
        match self.request.protocol {
            Protocol::Messages => json!({ "type": "thinking", "thinking": "Hm.", "signature": self.seal }),
            _ => json!({ "type": "reasoning", "id": self.id("rs", 0), "summary": [], "encrypted_content": self.seal }),
        }
    }

    /// Items count from 1, after the reasoning.
    fn item(&self, index: usize, status: &str) -> Value {
        let (item, text) = &self.items[index - 1];
        let tool = &self.request.body["tools"][0];
        let name = tool["name"].as_str().or(tool["function"]["name"].as_str());
        let (id, call) = (self.id("item", index), self.id("sealed", index));
        match (self.request.protocol, item) {
            (Protocol::Messages, Item::Prose) => json!({ "type": "text", "text": text }),
            (Protocol::Messages, _) => {
                let input = serde_json::from_str(text).unwrap_or(json!({}));
                json!({ "type": "tool_use", "id": call, "name": name, "input": input })
            }
            (Protocol::Responses, Item::Prose) => json!({
                "type": "message", "id": id, "role": "assistant", "status": status, "phase": "commentary",
                "content": [{ "type": "output_text", "text": text, "annotations": [] }],
            }),
            (Protocol::Responses, Item::Function) => json!({
                "type": "function_call", "id": id, "call_id": call, "name": name, "arguments": text, "status": status,
            }),
            (Protocol::Responses, Item::FreeForm) => json!({
                "type": "custom_tool_call", "id": id, "call_id": call, "name": name, "input": text, "status": status,
            }),
            (Protocol::Chat, Item::Prose) => json!(text),
            (Protocol::Chat, _) => {
                json!({ "type": "function", "id": call, "function": { "name": name, "arguments": text } })
            }
        }
    }

    fn reason(&self, ending: Ending) -> Value {
        json!(match (self.request.protocol, ending, self.calls()) {
            (Protocol::Messages, Ending::Done, 0) => "end_turn",
            (Protocol::Messages, Ending::Done, _) => "tool_use",
            (Protocol::Messages, Ending::Limit, _) => "max_tokens",
            (Protocol::Messages, Ending::Refusal, _) => "refusal",
            (_, Ending::Refusal, _) => "content_filter",
            (Protocol::Responses, ..) => "max_output_tokens",
            (Protocol::Chat, Ending::Limit, _) => "length",
            (Protocol::Chat, Ending::Done, 0) => "stop",
            (Protocol::Chat, Ending::Done, _) => "tool_calls",
        })
    }

    fn usage(&self, output: usize) -> Value {
        let Input { fresh, read, written } = self.input;
        let (input, details) = (fresh + read + written, json!({ "cached_tokens": read }));
        match self.request.protocol {
            Protocol::Messages => json!({
                "input_tokens": fresh, "output_tokens": output,
                "cache_read_input_tokens": read, "cache_creation_input_tokens": written,
            }),
            Protocol::Responses => {
                json!({ "input_tokens": input, "input_tokens_details": details, "output_tokens": output })
            }
            Protocol::Chat => {
                json!({ "prompt_tokens": input, "prompt_tokens_details": details, "completion_tokens": output })
            }
        }
    }

    fn message(&self, content: Vec<Value>, reason: Value, output: usize) -> Value {
        json!({
            "id": self.id("msg", 0), "type": "message", "role": "assistant", "model": self.request.model,
            "content": content, "stop_reason": reason, "usage": self.usage(output),
        })
    }

    fn chunk(&self, delta: Value, reason: Value) -> Value {
        json!({ "id": self.id("chat", 0), "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }] })
    }
}

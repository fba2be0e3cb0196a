//! What each provider needs that the others do not.

use harness::llm::{Effort, Options, Stop};
use serde_json::{Value, json};

use super::conversation::Conversation;
use crate::scripted::Reply;

fn body(spec: &str, effort: Option<Effort>) -> Value {
    let mut chat = Conversation::with(spec, Options { effort, ..Options::default() });
    chat.assert_leads_on();
    (*chat.last_request().body).clone()
}

fn chunk(delta: Value) -> Value {
    json!({ "choices": [{ "delta": delta }] })
}

fn call(fields: Value, arguments: &str) -> Value {
    let mut call = fields;
    call["function"]["arguments"] = arguments.into();
    chunk(json!({ "tool_calls": [call] }))
}

fn finish() -> Value {
    json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] })
}

/// The programs of a reply made of these events, and the assistant message that goes back for it.
fn round_trip(spec: &str, events: Vec<Value>) -> (Vec<String>, Value) {
    let mut chat = Conversation::new(spec);
    let (_, completion) = chat.turn(Reply::events(events));
    assert_eq!(completion.stop, Stop::Done);
    chat.assert_leads_on();
    let programs = completion.reply.calls().map(|call| call.program.clone()).collect();
    (programs, chat.last_request().body["messages"][2].clone())
}

#[test]
fn effort_is_sent_in_each_providers_words_and_only_when_chosen() {
    for (spec, place, sent) in [
        ("anthropic/claude-opus-5-6", "/output_config/effort", "max"),
        ("openai/gpt-6.2-sol", "/reasoning/effort", "max"),
        ("openrouter/m", "/reasoning/effort", "xhigh"),
        ("gemini/m", "/reasoning_effort", "high"),
        ("ollama/m", "/reasoning_effort", "high"),
    ] {
        assert_eq!(body(spec, Some("max".parse().unwrap())).pointer(place), Some(&json!(sent)));
        assert!(!body(spec, None).to_string().contains("effort"));
    }
}

#[test]
fn anthropic_is_asked_for_unbuffered_input_and_an_hour_of_cache() {
    let sent = body("anthropic/claude-opus-5-6", None);
    assert_eq!(sent["tools"][0]["eager_input_streaming"], true);
    assert_eq!(sent["tool_choice"], json!({ "type": "auto", "disable_parallel_tool_use": true }));
    assert_eq!(sent["thinking"]["type"], "adaptive");
    assert_eq!(sent["system"][0]["cache_control"], json!({ "type": "ephemeral", "ttl": "1h" }));
    assert_eq!(body("anthropic/claude-haiku-4-5-20251001", None).get("thinking"), None);
}

#[test]
fn only_openais_own_models_get_a_free_form_tool() {
    let sent = body("openai/gpt-6.2-sol", None);
    assert_eq!((&sent["tools"][0]["type"], &sent["store"]), (&json!("custom"), &json!(false)));
    assert_eq!(sent["prompt_cache_key"], "conversation-1");
    assert_eq!(sent["input"][3]["type"], "custom_tool_call_output");
    assert_eq!(body("openai/local", None)["tools"][0]["type"], "function");
}

#[test]
fn a_free_form_program_that_used_every_token_is_not_whole_whatever_its_status() {
    let completion = Conversation::new("openai/gpt-6.2-sol").ask(Reply::program("remove(a").usage(10, 4000)).finish();
    assert_eq!((completion.stop, completion.whole), (Stop::TokenLimit, false));
}

#[test]
fn openai_gets_back_the_phase_of_its_prose() {
    let mut chat = Conversation::new("openai/m");
    chat.turn(Reply::prose("First I look.").and_program("look()"));
    chat.assert_leads_on();
    assert_eq!(chat.last_request().body["input"][2]["phase"], "commentary");
}

#[test]
fn openrouter_marks_the_cache_only_for_anthropics_models() {
    let marks = |spec| body(spec, None).to_string().matches("cache_control").count();
    assert_eq!([marks("openrouter/anthropic/m"), marks("openrouter/openai/m")], [3, 0]);
}

#[test]
fn unsigned_thinking_is_dropped_and_redacted_thinking_is_kept() {
    let start = |block| json!({ "type": "content_block_start", "content_block": block });
    let redacted = json!({ "type": "redacted_thinking", "data": "opaque" });
    let mut chat = Conversation::new("anthropic/m");
    chat.turn(Reply::events([
        start(json!({ "type": "thinking", "thinking": "Never signed." })),
        json!({ "type": "ping" }),
        start(redacted.clone()),
        start(json!({ "type": "text", "text": "Hello." })),
    ]));
    chat.assert_leads_on();
    assert_eq!(
        chat.last_request().body["messages"][1]["content"],
        json!([redacted, { "type": "text", "text": "Hello." }])
    );
}

#[test]
fn geminis_calls_have_no_index_or_id_and_get_their_signature_back() {
    let signature = json!({ "google": { "thought_signature": "signed" } });
    let first = json!({ "id": "", "function": { "name": "run" }, "extra_content": signature });
    let second = json!({ "function": { "name": "run" } });
    let events = vec![call(first, r#"{"program":"a()"}"#), call(second, r#"{"program":"b()"}"#), finish()];
    let (programs, message) = round_trip("gemini/m", events);
    assert_eq!(programs, ["a()", "b()"]);
    assert_eq!(message["tool_calls"][0]["extra_content"], signature);
    assert_ne!(message["tool_calls"][0]["id"], message["tool_calls"][1]["id"]);
}

#[test]
fn interleaved_calls_are_kept_apart() {
    let open = |index: u8| {
        call(json!({ "index": index, "id": format!("c{index}"), "function": { "name": "run" } }), r#"{"program":""#)
    };
    let more = |index: u8, text| call(json!({ "index": index }), text);
    let events = vec![open(0), open(1), more(1, "b("), more(0, "a()\"}"), more(1, ")\"}"), finish()];
    assert_eq!(round_trip("compatible/m", events).0, ["a()", "b()"]);
}

#[test]
fn deepseek_gets_its_reasoning_back() {
    let think = |text| chunk(json!({ "reasoning_content": text, "content": null }));
    let events =
        vec![think("Let me "), think("see."), call(json!({ "index": 0, "id": "c" }), r#"{"program":""}"#), finish()];
    assert_eq!(round_trip("deepseek/m", events).1["reasoning_content"], "Let me see.");
    assert_eq!(body("deepseek/m", None)["messages"][2]["reasoning_content"], "");
}

#[test]
fn openrouter_gets_its_reasoning_details_back_joined() {
    let detail = |detail: Value| chunk(json!({ "reasoning_details": [detail] }));
    let sealed = json!({ "type": "reasoning.encrypted", "data": "opaque", "index": 0 });
    let events = vec![
        json!(": OPENROUTER PROCESSING"),
        detail(json!({ "type": "reasoning.text", "index": 0, "text": "Let me " })),
        detail(json!({ "type": "reasoning.text", "index": 0, "text": "see." })),
        detail(json!({ "type": "reasoning.text", "index": 0, "signature": "signed" })),
        call(json!({ "index": 0, "id": "c" }), r#"{"program":"a()"}"#),
        detail(sealed.clone()),
        finish(),
    ];
    let joined = json!({ "type": "reasoning.text", "index": 0, "text": "Let me see.", "signature": "signed" });
    assert_eq!(round_trip("openrouter/m", events).1["reasoning_details"], json!([joined, sealed]));
}

#[test]
fn a_call_of_another_tool_runs_nothing() {
    let mut chat = Conversation::new("compatible/m");
    let bash = call(json!({ "index": 0, "id": "c", "function": { "name": "bash" } }), r#"{"program":"ls"}"#);
    let (program, completion) = chat.turn(Reply::events([bash, finish()]));
    assert_eq!(program, "");
    assert_eq!(completion.stop, Stop::Malformed("there is no tool `bash`; the only tool is `run`".into()));
    chat.assert_leads_on();
}

#[test]
fn a_server_that_ignores_the_output_limit_is_stopped() {
    let chat = Conversation::new("compatible/m");
    let completion = chat.ask(Reply::events(vec![chunk(json!({ "content": "x".repeat(10_000) })); 40])).finish();
    assert!(completion.stop == Stop::TokenLimit && completion.reply.text().len() < 200_000);
}

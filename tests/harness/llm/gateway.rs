//! The gateway, called by the vendors' own SDKs and by hand.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread;

use harness::domain::ledger::Pledge;
use harness::domain::money::Usage;
use harness::llm::gateway::{Account, Gateway, Line, Tape};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::conversation::{Conversation, KEY, PROTOCOLS, RUNTIME};
use crate::scripted::{Reply, Scripted};

struct Run {
    server: Scripted,
    gateway: Gateway,
    line: Line,
    /// Each call's usage, as it is booked.
    booked: mpsc::Receiver<Usage>,
}

impl Run {
    /// A run whose budget buys so many output tokens.
    fn new(spec: &str, budget: u64) -> Self {
        let Conversation { server, model, .. } = Conversation::new(spec);
        let (left, (book, booked)) = (Arc::new(Mutex::new(budget)), mpsc::channel());
        let (seen, pledges) = (left.clone(), Mutex::new(Vec::<Weak<Pledge>>::new()));
        let account = Account {
            pledge: Box::new(move |_, _, wanted| {
                let mut pledges = pledges.lock().unwrap();
                let bound: u64 = pledges.iter().filter_map(Weak::upgrade).map(|pledge| pledge.max_output).sum();
                let room = seen.lock().unwrap().checked_sub(bound).filter(|room| *room > 0)?;
                let pledge = Arc::new(Pledge { max_output: room.min(wanted), most: Default::default() });
                pledges.push(Arc::downgrade(&pledge));
                Some(pledge)
            }),
            spend: Box::new(move |_, usage| {
                let mut left = left.lock().unwrap();
                *left = left.saturating_sub(usage.output);
                book.send(usage).ok();
            }),
        };
        let gateway = Gateway::start(vec![model], account).unwrap();
        Self { server, line: gateway.line().unwrap(), gateway, booked }
    }
}

fn app(line: &Line, mode: &str) -> String {
    let mut node = Command::new("node");
    node.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(line.env());
    let output = node.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harness/llm/app.mjs"), mode]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Posts with an OpenAI-style environment, and returns once the headers are there.
fn open(env: &[(String, String)], path: &str, body: &Value) -> reqwest::Response {
    let env: HashMap<_, _> = env.iter().cloned().collect();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let request = client.post(format!("{}{path}", env["OPENAI_BASE_URL"])).bearer_auth(&env["OPENAI_API_KEY"]);
    RUNTIME.block_on(async { request.json(body).send().await }).unwrap()
}

fn question(extra: Value) -> Value {
    let mut body = json!({ "model": "m", "messages": [{ "role": "user", "content": "Hello" }] });
    body.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    body
}

fn ask(line: &Line, extra: Value) -> (u16, String) {
    let response = open(&line.env(), "/chat/completions", &question(extra));
    (response.status().as_u16(), RUNTIME.block_on(response.text()).unwrap())
}

fn eject(line: &Line) -> (Tape, bool) {
    let playback = line.eject(&CancellationToken::new());
    (serde_json::from_str(&serde_json::to_string(&playback.tape).unwrap()).unwrap(), playback.missed)
}

#[test]
fn an_app_calls_a_tool_with_each_vendors_sdk_and_its_tape_replays_with_no_key() {
    for (spec, mode) in PROTOCOLS.into_iter().flat_map(|spec| [(spec, "whole"), (spec, "stream")]) {
        let run = Run::new(spec, 100_000);
        run.server.queue("m", Reply::raw(r#"{"a": 2, "b": 3}"#).usage(40, 9));
        run.server.queue("m", Reply::with(|request| Reply::prose(format!("It is {}.", request.news())).usage(60, 5)));
        run.line.record();
        assert_eq!(app(&run.line, mode), "It is sum=5.", "{mode}");
        let (tape, missed) = eject(&run.line);
        assert!(!missed && !tape.is_empty());
        let usage = |input, output| Usage { input, output, ..Usage::default() };
        assert_eq!(run.booked.try_iter().collect::<Vec<_>>(), [usage(40, 9), usage(60, 5)]);
        let headers = format!("{:?}", run.server.request("m", 0).headers);
        assert!(headers.contains(KEY) && !headers.contains("harness-"), "{headers}");
        assert!(!format!("{:?} {tape:?}", run.line.env()).contains(KEY));

        let line = Gateway::offline(spec, RUNTIME.handle().clone()).unwrap().line().unwrap();
        line.replay(tape);
        assert_eq!(app(&line, mode), "It is sum=5.");
        assert!(!eject(&line).1);
        run.server.assert_done();
    }
}

#[test]
fn a_stream_reaches_the_app_as_it_comes_and_is_billed_when_the_app_hangs_up() {
    let run = Run::new("compatible/m", 100_000);
    run.server.queue("m", Reply::held(&["early", "late"]).0);
    let mut response = open(&run.line.env(), "/chat/completions", &question(json!({ "stream": true })));
    let mut seen = Vec::new();
    while !String::from_utf8_lossy(&seen).contains("early") {
        seen.extend(RUNTIME.block_on(response.chunk()).unwrap().unwrap());
    }
    drop(response);
    assert!(run.server.request("m", 0).hung_up());
    let usage = run.booked.recv().unwrap();
    assert!(usage.estimated && usage.input > 0 && usage.output > 0, "{usage:?}");
}

#[test]
fn only_generation_by_the_runs_model_at_its_price_gets_through() {
    let run = Run::new("compatible/m", 100_000);
    run.server.always("m", Reply::prose("Hi")).always("dearer", Reply::prose("Hi"));
    for (extra, status) in [
        (json!({ "model": "dearer" }), 404),
        (json!({ "models": ["dearer"] }), 400),
        (json!({ "n": 8 }), 400),
        (json!({ "service_tier": "priority" }), 400),
        (json!({ "stream": "yes" }), 400),
        (json!({ "tools": [{ "type": "web_search" }] }), 400),
    ] {
        assert_eq!(ask(&run.line, extra.clone()).0, status, "{extra}");
    }
    for path in ["/files", "/embeddings", "/responses", "/messages"] {
        assert_eq!(open(&run.line.env(), path, &question(json!({}))).status(), 404, "{path}");
    }
    let revoked = run.gateway.line().unwrap().env();
    assert_eq!(open(&revoked, "/chat/completions", &question(json!({}))).status(), 401);
    assert!(run.server.requests("m").is_empty() && run.server.requests("dearer").is_empty());
    assert_eq!(ask(&run.line, json!({ "n": 1, "temperature": 0 })).0, 200);
}

#[test]
fn calls_made_at_once_cannot_pass_the_budget_together() {
    let run = Run::new("compatible/m", 1000);
    run.server.always("m", Reply::prose("word".repeat(1000)));
    let line = &run.line;
    let mut statuses = thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| ask(line, json!({ "max_tokens": 400 })).0)).map(|call| call.join().unwrap())
    });
    statuses.sort();
    assert_eq!(statuses, [200, 200, 200, 402, 402, 402]);
    assert_eq!(run.booked.try_iter().map(|usage| usage.output).sum::<u64>(), 1000);
}

#[test]
fn the_providers_failures_reach_the_app_without_the_key_and_cost_nothing() {
    let run = Run::new("compatible/m", 1000);
    for (sent, seen) in [(400, 400), (401, 502), (429, 429), (529, 502)] {
        run.server.queue("m", Reply::error(sent, &format!("about {KEY}")));
        let (status, body) = ask(&run.line, json!({}));
        assert!(status == seen && !body.contains(KEY), "{status} {body}");
    }
    assert_eq!(run.booked.try_iter().count(), 0);
}

#[test]
fn each_line_plays_its_own_tape_and_a_call_that_is_not_on_it_is_a_miss() {
    let run = Run::new("compatible/m", 1000);
    run.server.queue("m", Reply::status(429).header("retry-after-ms", "1")).queue("m", Reply::prose("Recorded"));
    run.line.record();
    let recorded = ask(&run.line, json!({}));
    let (tape, missed) = eject(&run.line);
    assert!(recorded.1.contains("Recorded") && !missed);

    let lines = [(); 3].map(|()| run.gateway.line().unwrap());
    lines.iter().for_each(|line| line.replay(tape.clone()));
    assert_eq!([ask(&lines[0], json!({})), ask(&lines[1], json!({}))], [recorded.clone(), recorded]);
    assert_eq!([ask(&lines[1], json!({})).0, ask(&lines[2], json!({ "stream": true })).0], [400, 400]);
    assert_eq!(lines.each_ref().map(|line| eject(line).1), [false, true, true]);
    run.server.assert_done();
}

#[test]
fn a_recording_is_a_miss_when_the_fault_is_not_the_apps() {
    let outcome = |budget, reply, streams: bool| {
        let run = Run::new("compatible/m", budget);
        run.server.queue("m", reply);
        run.line.record();
        let response = open(&run.line.env(), "/chat/completions", &question(json!({ "stream": streams })));
        drop(response);
        let (tape, missed) = eject(&run.line);
        (tape.is_empty(), missed)
    };
    assert_eq!(outcome(0, Reply::prose("Hi"), false), (true, true));
    assert_eq!(outcome(1000, Reply::status(401), false), (true, true));
    assert_eq!(outcome(1000, Reply::prose("Hi").drop_after(1), true), (true, true));
    assert_eq!(outcome(1000, Reply::status(400), false), (false, false));
    assert_eq!(outcome(1000, Reply::prose("The app need not wait for this."), true), (false, false));
}

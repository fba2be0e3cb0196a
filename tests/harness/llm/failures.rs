//! Failed requests: each is sent once, gets its kind, and gives away no key.

use std::time::Duration;

use harness::domain::money::Usage;
use harness::llm::{Error, ErrorKind, Options, Stop, retry_delay};
use serde_json::json;

use super::conversation::{Conversation, KEY, PROTOCOLS, read};
use crate::scripted::{Reply, Scripted};

#[track_caller]
fn failure(chat: &Conversation, reply: Reply) -> Error {
    match chat.ask(reply).finish().stop {
        Stop::Broken(error) => error,
        other => panic!("it ended with {other:?}"),
    }
}

#[test]
fn a_failure_is_typed_costs_nothing_and_is_not_retried_behind_the_callers_back() {
    for spec in PROTOCOLS {
        let chat = Conversation::new(spec);
        chat.server.always("m", Reply::program("retried()"));
        for (reply, kind, delay) in [
            (Reply::status(429).header("retry-after", "7"), ErrorKind::RateLimited, Some(7000)),
            (Reply::status(529), ErrorKind::Unavailable, Some(500)),
            (Reply::status(503).header("x-should-retry", "false"), ErrorKind::Permanent, None),
            (Reply::status(401), ErrorKind::BadKey, None),
            (Reply::error(400, "Your credit balance is too low"), ErrorKind::Quota, None),
            (Reply::error(400, "prompt is too long"), ErrorKind::Overflow, None),
            (Reply::status(400), ErrorKind::Invalid, None),
            (Reply::error(200, "upstream is down"), ErrorKind::Unavailable, Some(500)),
        ] {
            let completion = chat.ask(reply).finish();
            let Stop::Broken(error) = completion.stop else { panic!("{completion:?}") };
            assert_eq!((error.kind, retry_delay(1, &error)), (kind, delay.map(Duration::from_millis)), "{error}");
            assert_eq!(completion.usage, Usage::default());
        }
    }
}

#[test]
fn a_dropped_connection_keeps_what_arrived() {
    for spec in PROTOCOLS {
        let mut chat = Conversation::new(spec);
        let (program, completion) = chat.turn(Reply::program("one(); two();").drop_after(9));
        assert!(matches!(&completion.stop, Stop::Broken(error) if error.kind == ErrorKind::Dropped), "{completion:?}");
        assert_eq!((program.as_str(), completion.whole, completion.usage.estimated), ("one(); tw", false, true));
        chat.assert_leads_on();
    }
}

#[test]
fn silence_is_a_stall_before_the_headers_and_after() {
    for spec in PROTOCOLS {
        let chat = Conversation::with(spec, Options { idle_timeout: Duration::from_millis(800), ..Options::default() });
        for reply in [Reply::silence(), Reply::program("one(); two();").stall_after(6)] {
            let error = failure(&chat, reply);
            assert!(error.kind == ErrorKind::Stalled && error.to_string().contains("--idle-timeout"), "{error}");
        }
    }
}

#[test]
fn an_error_in_mid_stream_gets_its_kind() {
    let overloaded = json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } });
    let failed = json!({ "error": { "code": "context_length_exceeded", "message": "Too long" } });
    for (spec, event, kind) in [
        ("anthropic/m", overloaded, ErrorKind::Unavailable),
        ("openai/m", json!({ "type": "response.failed", "response": failed }), ErrorKind::Overflow),
        ("openai/m", json!({ "type": "error", "code": "insufficient_quota", "message": "None" }), ErrorKind::Quota),
        ("openrouter/m", json!({ "error": { "code": 429, "message": "Slow down" } }), ErrorKind::RateLimited),
        ("compatible/m", json!("data: not JSON"), ErrorKind::Dropped),
    ] {
        assert_eq!(failure(&Conversation::new(spec), Reply::events([event])).kind, kind);
    }
}

#[test]
fn cancelling_closes_the_socket_before_the_headers_and_after() {
    for spec in PROTOCOLS {
        let chat = Conversation::new(spec);
        let mut stream = chat.ask(Reply::held(&["one();", "two();"]).0);
        read(&mut stream, "one();");
        chat.cancel.cancel();
        assert_eq!(stream.finish().stop, Stop::Cancelled);
        assert!(chat.last_request().hung_up());

        let chat = Conversation::new(spec);
        let cancel = chat.cancel.clone();
        let cancelling = Reply::with(move |_| {
            cancel.cancel();
            Reply::silence()
        });
        assert_eq!(chat.ask(cancelling).finish().stop, Stop::Cancelled);
        assert!(chat.server.request("m", 0).hung_up());
    }
}

#[test]
fn dropping_a_stream_closes_the_socket() {
    for spec in PROTOCOLS {
        let chat = Conversation::new(spec);
        drop(chat.ask(Reply::held(&["one();", "two();"]).0));
        assert!(chat.last_request().hung_up());
    }
}

#[test]
fn a_key_that_the_server_repeats_is_in_no_error_and_no_spool() {
    for spec in PROTOCOLS {
        let chat = Conversation::new(spec);
        let in_stream = json!({ "type": "error", "error": { "message": format!("{} {KEY}", "x".repeat(590)) } });
        for reply in [Reply::error(401, &format!("bad key {KEY}")), Reply::events([in_stream])] {
            let error = failure(&chat, reply);
            let seen = format!("{error} {error:?} {:?} {:?}", chat.spool.lock().unwrap(), chat.model);
            assert!(seen.contains("[key]") && !seen.contains(&KEY[..6]), "{seen}");
        }
        assert!(chat.last_request().headers.values().any(|value| value.ends_with(KEY)));
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Scripted::start();
    for spec in PROTOCOLS {
        let reply = Reply::status(307).header("location", &format!("{}/v1/messages", elsewhere.url()));
        let error = failure(&Conversation::new(spec), reply);
        assert!(error.kind == ErrorKind::Permanent && error.to_string().contains(&elsewhere.url()), "{error}");
    }
    assert!(elsewhere.requests("m").is_empty());
}

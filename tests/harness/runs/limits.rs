//! Money, tokens, turns and time.

use super::team::*;
use crate::scripted::Reply;

/// A dollar for each thousand tokens, in or out.
const PRICES: &str = "compatible/planner: { price: { input: 1000, output: 1000 } }";

#[test]
fn the_budget_limits_each_request_then_pauses_and_a_higher_one_goes_on() {
    let team = Team::new();
    team.describe_models(PRICES);
    team.server
        .queue("planner", Reply::program("1").usage(1000, 500))
        .queue("planner", Reply::program("2").usage(1000, 500));
    team.server.queue("planner", Reply::program(plan(1)).usage(1000, 500));

    let paused = team.build(&["--budget=2", "--review-plan"]).exits(3).says("raise --budget");

    let limits: Vec<_> = team.server.requests("planner").iter().map(|request| request.max_output().unwrap()).collect();
    assert_eq!((limits, &paused.json()["cost_usd"]), (vec![2000, 500], &3.0.into()));
    team.resume(&[]).exits(3).says("raise --budget");
    assert_eq!(team.resume(&["--budget=10"]).says("ready for review").json()["cost_usd"], 4.5);
    team.place.run(["status", "run"]).exits(0).says("$4.50");
}

#[test]
fn the_app_cannot_spend_what_the_reply_in_flight_may_cost() {
    let team = Team::agreed();
    team.describe_models("compatible/generator: { price: { input: 0, output: 1000 } }");
    let ask = r#"sh(`python3 -c '
import os, urllib.request as web
body = b"{\\"model\\": \\"generator\\", \\"messages\\": []}"
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
try: web.urlopen(web.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers))
except web.HTTPError as refusal: print(refusal.read())'`)"#;
    team.generator([ask.into(), hand_over(COUNTER)]).evaluator([graded(CHECK_ADD)]);

    team.build(&["--budget=2"]).exits(0);

    team.server.assert_done();
    has(&team.told("generator", 2), "budget");
}

#[test]
fn an_unknown_price_is_never_zero_and_a_token_cap_bounds_the_run() {
    let team = Team::new();
    team.server.queue("planner", Reply::program("1").usage(9000, 100));

    let run = team.build(&["--max-tokens=10000"]).exits(3).says("raise --max-tokens");

    assert!(run.json()["cost_usd"].is_null() && !run.stderr.contains("$0"), "{run:?}");
}

#[test]
fn an_agent_that_repeats_itself_or_only_talks_is_stopped() {
    for reply in [Reply::program("fs.list()"), Reply::prose("Done!")] {
        let team = Team::new();
        team.server.always("planner", reply);
        team.build(&[]).exits(3).says("keeps repeating itself");
        assert!(team.server.requests("planner").len() <= 5);
    }
}

#[test]
fn the_cap_on_time_pauses_the_run() {
    let team = Team::new();
    team.server.always("planner", Reply::with(|request| Reply::program(format!("sleep({})", 400 + request.turns()))));
    team.build(&["--max-hours=0.0001"]).exits(3).says("raise --max-hours");
}

#[test]
fn nine_tenths_of_a_long_conversation_is_read_from_the_cache() {
    let team = Team::new();
    team.planner((0..50).map(|turn| format!("'{turn} '.repeat(200)"))).planner([plan(1)]);

    let tokens = team.build(&["--review-plan"]).exits(3).json()["tokens"].clone();

    let count = |kind: &str| tokens[kind].as_f64().unwrap();
    assert!(count("cache_read") > 9.0 * (count("input") + count("cache_write")), "{tokens}");
}

#[cfg(target_os = "linux")]
#[test]
fn five_thousand_turns_hold_memory_flat() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    let (team, turns) = (Team::new(), Arc::new(AtomicUsize::new(0)));
    team.describe_models("compatible/planner: { context: 12000 }");
    let counter = Arc::clone(&turns);
    let answer = move |request: &crate::scripted::Request| match counter.fetch_add(1, Ordering::Relaxed) {
        _ if request.news().contains("has grown long") => Reply::prose("Still thinking."),
        turn => Reply::program(format!("'{turn} '.repeat(1000)")),
    };
    team.server.always("planner", Reply::with(answer));
    let mut harness = team.build_command(&["--max-turns=9000", "--max-tokens=900000000"]).spawn().unwrap();
    let memory_at = |turn: usize| {
        (0..=turn).step_by(100).for_each(|mark| crate::binary::wait_for(|| turns.load(Ordering::Relaxed) >= mark));
        let status = std::fs::read_to_string(format!("/proc/{}/status", harness.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };

    let (early, late) = (memory_at(500), memory_at(5000));

    harness.kill().unwrap();
    harness.wait().unwrap();
    assert!(late < early + 3000, "memory grew from {early} KiB to {late} KiB, while 20 MB of results went by");
}

//! A whole build on each wire protocol, through every kind of trouble.

use super::team::*;
use crate::binary::finish;
use crate::scripted::Reply;

const KEY: &str = "sk-not-a-real-key-0123456789";

fn builds_through_trouble(provider: &str, key_variable: &str) {
    let team = Team::new();
    let (server, logged) = (&team.server, "sh('echo once >> log.txt; env; cat /proc/*/environ', { check: false });\n");
    server.queue("planner", Reply::error(429, &format!("slow down, {KEY}")).header("retry-after", "0"));
    server.queue("planner", Reply::status(529).header("retry-after", "0"));
    server.queue("planner", Reply::program(plan(1)).drop_after(20));
    team.planner([plan(1)]);
    server.queue("generator", Reply::program(propose(&["add"])).stall_after(10));
    server.queue("generator", Reply::empty()).queue("generator", Reply::raw("{\"program\": 7"));
    server.queue("generator", Reply::program(propose(&["add"])).and_program("sh('touch second.txt')"));
    server.queue("generator", Reply::program(format!("{logged}{}", write(COUNTER))).drop_after(logged.len() + 60));
    server.queue("generator", Reply::program(write(COUNTER)).limit_after(100));
    server.queue("generator", Reply::program("fs.list()").refuse_after(3));
    server.queue("generator", Reply::held(&["throw new Error('cut here');\n'more", "';"]).0);
    server.queue("generator", Reply::program(write(COUNTER)).usage(900_000, 10));
    server.queue("generator", Reply::prose("The page is written."));
    team.generator(["page.screenshot()", "submit({ summary: 'Built.' })"]).evaluator([AGREE.into(), graded(CHECK_ADD)]);
    let models = ["planner", "generator", "evaluator"].map(|role| format!("--{role}-model={provider}/{role}"));
    let flags: Vec<&str> = models.iter().map(String::as_str).chain(["--idle-timeout=3"]).collect();

    let run = finish(team.build_command(&flags).env(key_variable, KEY), "").exits(0);

    server.assert_done();
    assert_eq!(team.place.read("run/app/log.txt"), "once\n");
    assert!(!team.place.path("run/app/second.txt").exists());
    let requests = server.requests("generator");
    let last = requests.last().unwrap();
    has(&last.text(), "The page is written.");
    assert_eq!(last.images().len(), 1);
    assert!(last.headers.values().any(|value| value.contains(KEY)));
    assert!(requests.iter().all(|request| !request.text().contains(KEY)));
    for text in
        [run.stdout, run.stderr, team.place.read("run/.harness/events.jsonl"), team.place.read("run/report.html")]
    {
        assert!(!text.contains(KEY));
    }
}

#[test]
fn on_anthropic_messages() {
    builds_through_trouble("anthropic", "ANTHROPIC_API_KEY");
}

#[test]
fn on_openai_responses() {
    builds_through_trouble("openai", "OPENAI_API_KEY");
}

#[test]
fn on_chat_completions() {
    builds_through_trouble("compatible", "HARNESS_API_KEY");
}

#[test]
fn waiting_out_a_rate_limit_uses_up_no_retry_of_another_kind() {
    let team = Team::new();
    for _ in 0..6 {
        team.server.queue("planner", Reply::status(429).header("retry-after-ms", "1"));
    }
    team.server.queue("planner", Reply::program(plan(1)).drop_after(3));
    team.planner([plan(1)])
        .generator([propose(&["add"]), hand_over(COUNTER)])
        .evaluator([AGREE.into(), graded(CHECK_ADD)]);
    team.build(&[]).exits(0);
}

#[test]
fn a_bad_key_pauses_at_once_with_the_cause() {
    let team = Team::new();
    team.server.queue("planner", Reply::error(401, "invalid x-api-key"));
    team.build(&[]).exits(3).says("invalid x-api-key");
    assert_eq!(team.server.requests("planner").len(), 1);
}

#[test]
fn an_evaluator_that_cannot_see_is_announced_and_grades_no_looks() {
    let team = Team::with_site(COUNTER, "- { id: add, behavior: Add adds one. }");
    team.describe_models("compatible/evaluator: { vision: false }");
    team.evaluator([graded(CHECK_ADD)]);

    let run = team.eval_site().exits(3).says("cannot see pictures");

    assert_eq!((run.items().as_str(), &run.json()["criteria"][0]["status"]), ("add:pass", &"unverified".into()));
    assert!(team.server.requests("evaluator")[0].images().is_empty());
}

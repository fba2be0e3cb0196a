//! The main loop.

use super::team::*;
use crate::scripted::Reply;

#[test]
fn two_sprints_with_a_refused_contract_and_a_dead_button_end_in_a_pass() {
    let team = Team::new();
    team.planner([plan(2)]);
    team.generator([propose(&["vague"]), propose(&["add"]), hand_over(&dead("add")), hand_over(&dead("reset"))]);
    team.generator([
        propose(&["reset"]),
        format!("{}checks.run(); checks.source('add')", write(COUNTER)),
        hand_over(COUNTER),
    ]);
    team.evaluator([r#"submit({ agree: false, comments: "Say which button." })"#, AGREE]);
    team.evaluator([graded(CHECK_ADD), GRADE.into(), AGREE.into(), graded(CHECK_RESET)]);

    let run = team.build(&[]).exits(0);

    team.server.assert_done();
    assert_eq!((run.json()["status"].as_str(), run.items().as_str()), (Some("passed"), "add:pass reset:pass"));
    has(&team.place.read("run/spec.md"), "2. Resetting (F2)");
    has(&team.told("generator", 1), "Say which button.");
    has(&team.place.read("run/sprints/01/contract.md"), "**add** (F1, action)");
    let verdict = team.place.read("run/sprints/01/verdict-1.md");
    for part in ["Verdict: fail", "add failed", "name: \"Add\" }).click()", "\"0\"", "index.html:"] {
        has(&verdict, part);
    }
    has(&team.told("generator", 3), verdict.trim());
    has(&team.told("generator", 6), "1 of 1 checks pass\ncheck(\"add\", {");
    has(&team.told("evaluator", 5), "Do not write them again: add");
    assert!(team.server.requests("evaluator").iter().all(|request| !request.text().contains("flawless")));
    assert_eq!(team.git("run", &["status", "--porcelain"]), "");
    let files = team.git("run", &["ls-files"]);
    for file in
        ["app/index.html", "checks/add.js", "checks/reset.js", "sprints/01/review-2.md", "sprints/02/handover-1.md"]
    {
        has(&files, file);
    }
    assert!(!files.contains(".harness") && !files.contains("report.html"), "{files}");
}

#[test]
fn a_wrong_submit_or_mere_prose_goes_back_with_what_to_mend() {
    let team = Team::new();
    team.server.queue("planner", Reply::prose("Done."));
    team.planner([plan(1).replace("[\"F1\"]", "[\"F9\"]")]);
    team.planner(["submit({ ...store.rejected, sprints: [{ title: 'All', features: ['F1'] }] })"]);

    team.build(&["--review-plan"]).exits(3);

    has(&team.told("planner", 1), "only when a program calls `submit`");
    has(&team.told("planner", 2), "feature F1 is in no sprint");
    has(&team.place.read("run/spec.md"), "1. All (F1)");
}

#[test]
fn in_the_last_round_of_a_negotiation_the_evaluators_items_become_the_contract() {
    let team = Team::new();
    team.planner([plan(1)]).generator([propose(&["vague"]), hand_over(COUNTER)]);
    team.evaluator([
        r#"submit({ agree: false, comments: "No." })"#.into(),
        format!("submit({{ agree: false, items: [{}] }})", item("add")),
    ]);
    team.evaluator([graded(CHECK_ADD)]);

    assert_eq!(team.build(&["--negotiation-rounds=1"]).exits(0).items(), "add:pass");

    has(&team.told("evaluator", 1), "must carry the full list");
    has(&team.told("generator", 1), "The add button works.");
}

#[test]
fn a_failed_gate_goes_straight_back_and_pauses_the_run_when_the_rounds_run_out() {
    let team = Team::agreed();
    team.generator([
        hand_over(&COUNTER.replace("show(localStorage", "shoe(localStorage")),
        hand_over("<!doctype html>\n"),
    ]);

    team.build(&["--max-rounds=2"]).exits(3).says("raise --max-rounds");

    has(&team.told("generator", 2), "shoe is not defined");
    has(&team.place.read("run/sprints/01/verdict-2.md"), "blank");
    assert_eq!(team.server.requests("evaluator").len(), 1);
    team.generator([hand_over(COUNTER)]).evaluator([graded(CHECK_ADD)]);
    team.resume(&["--max-rounds=3"]).exits(0);
}

#[test]
fn a_failure_is_carried_into_the_next_contract_and_more_rounds_reopen_a_failed_run() {
    let team = Team::new();
    team.planner([plan(2)]).generator([
        propose(&["add"]),
        hand_over(&dead("add")),
        propose(&["reset"]),
        hand_over(&dead("add").replace("id=\"reset\"", "id=\"reset\" hidden")),
    ]);
    let absent = r#"finding({ summary: "Nothing to reset.", blocking: true, items: ["reset"] });"#;
    team.evaluator([AGREE.into(), graded(CHECK_ADD), AGREE.into(), graded(absent)]);

    assert_eq!(team.build(&["--max-rounds=1"]).exits(1).items(), "add:fail reset:fail");

    has(&team.place.read("run/sprints/02/contract.md"), "Carried over from the sprint before: add");
    let journal = team.place.read("run/.harness/events.jsonl");
    assert_eq!(team.resume(&[]).exits(1).items(), "add:fail reset:fail");
    assert_eq!(team.place.read("run/.harness/events.jsonl"), journal);
    team.generator([hand_over(COUNTER)]).evaluator([graded(CHECK_RESET)]);
    assert_eq!(team.resume(&["--max-rounds=2"]).exits(0).items(), "add:pass reset:pass");
}

#[test]
fn a_file_is_on_disk_before_the_next_chunk_is_sent_and_a_throw_closes_the_stream() {
    let team = Team::agreed();
    let (reply, gate) =
        Reply::held(&[&write(COUNTER), "throw new Error('stop');\n// @file kept.txt\nkept\n// @end\n", "'never'"]);
    team.server.queue("generator", reply);
    team.generator(["fs.applyPending(); submit({ summary: 'Built.' })"]).evaluator([graded(CHECK_ADD)]);
    let mut harness = team.build_command(&[]).spawn().unwrap();

    let request = team.server.request("generator", 1);
    crate::binary::wait_for(|| team.place.path("run/app/index.html").exists());
    gate.release();

    assert!(request.hung_up());
    assert!(harness.wait().unwrap().success());
    has(&team.told("generator", 2), "kept.txt");
    assert_eq!(team.place.read("run/app/kept.txt"), "kept\n");
}

#[test]
fn the_evaluator_checks_the_api_and_the_database_on_empty_data() {
    let team = Team::agreed();
    let manifest = "services:\n  web: { run: python3 server.py, ready: / }\n";
    let files = format!(
        "// @file harness-app.yaml\n{manifest}// @end\n// @file server.py\n{}// @end\n",
        include_str!("server.py")
    );
    team.generator([format!("{files}{}", hand_over(COUNTER))]);
    team.evaluator([graded(
        r#"http.post("/rows");
        check("add", {
          act() { http.post("/rows"); },
          assert() { expect(db.query("select count(*) as n from rows")).toEqual([{ n: 2 }]); },
        });"#,
    )]);

    assert_eq!(team.build(&[]).exits(0).items(), "add:pass");
}

#[test]
fn an_audit_forgets_an_error_that_the_generator_has_mended() {
    let team = Team::agreed();
    let audit = "page.goto('/'); page.audit().map(({ sensor }) => `sensed ${sensor}`)";
    let broken = format!("{COUNTER}<script>missing()</script>\n");
    team.generator([write(&broken) + audit, write(COUNTER) + audit, hand_over(COUNTER)]).evaluator([graded(CHECK_ADD)]);

    team.build(&[]).exits(0);

    has(&team.told("generator", 2), "sensed page_error");
    assert!(!team.told("generator", 3).contains("page_error"));
}

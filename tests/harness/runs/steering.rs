//! The user steps in.

use super::team::*;
use crate::scripted::Reply;

#[test]
fn a_message_reaches_the_agent_at_its_next_turn_and_later_agents_too() {
    let team = Team::agreed();
    let (reply, gate) = Reply::held(&["fs.list();\n", "'done'"]);
    team.server.queue("generator", reply);
    team.generator([hand_over(COUNTER)]).evaluator([graded(CHECK_ADD)]);
    let mut harness = team.build_command(&[]).spawn().unwrap();
    team.server.request("generator", 1);

    team.place.run(["steer", "run", "Make it {{ purple }}."]).exits(0).says("next turn");
    team.place.run(["resume", "run"]).exits(2).says("in use by another harness");
    team.place.run(["status", "run"]).exits(0).says("running");
    gate.release();

    assert!(harness.wait().unwrap().success());
    has(&team.told("generator", 2), "Make it {{ purple }}.");
    has(&team.told("evaluator", 1), "Make it {{ purple }}.");
    has(&team.place.read("run/.harness/events.jsonl"), r#""text":"Make it {{ purple }}.""#);
}

#[test]
fn the_spec_can_be_edited_and_the_run_steered_while_it_waits_for_review() {
    let team = Team::tireless(|_| String::new());
    team.build(&["--review-plan"]).exits(3).says("ready for review");
    assert!(team.server.requests("generator").is_empty());
    let spec =
        team.place.read("run/spec.md").replace("2. Resetting (F2)\n", "").replace("It counts.", "It counts sheep.");
    team.place.write("run/spec.md", spec.replace('\n', "\r\n"));
    team.place.run(["steer", "run", "Hurry."]).exits(0).says("harness resume run");

    assert_eq!(team.resume(&[]).exits(0).items(), "add:pass");

    has(&team.told("generator", 0), "It counts sheep.");
    has(&team.told("generator", 0), "Hurry.");
}

#[test]
fn a_users_own_fix_and_commit_during_a_pause_are_kept_and_judged() {
    let team = Team::agreed();
    team.generator([hand_over("<script>crash()</script>\n")]).evaluator([graded(CHECK_ADD)]);
    team.build(&["--max-rounds=1"]).exits(3);
    team.place.write("run/app/index.html", COUNTER);
    team.git("run", &["commit", "--quiet", "--all", "--message=My own fix"]);
    team.place.write("run/app/notes.txt", "mine");

    team.resume(&[]).exits(0).says("app/ was edited");

    has(&team.git("run", &["log", "--format=%s"]), "My own fix");
    assert_eq!(team.git("run", &["show", "HEAD:app/notes.txt"]), "mine");
}

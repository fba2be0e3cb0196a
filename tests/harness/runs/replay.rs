//! Recorded replies, fed to a live harness.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::team::*;
use crate::scripted::Reply;

fn recorded() -> Team {
    let team = Team::agreed();
    team.server
        .queue("generator", Reply::program(write(&dead("add"))).usage(900_000, 10))
        .queue("generator", Reply::prose("Written."));
    team.generator(["submit({ summary: 'Built.' })".into(), hand_over(COUNTER)])
        .evaluator([graded(CHECK_ADD), GRADE.into()]);
    team.build(&[]).exits(0);
    team.place.write("recording.json", team.place.run(["export", "run"]).exits(0).stdout);
    team
}

#[test]
fn a_run_and_its_recording_replay_to_the_same_app_with_no_model_and_no_cost() {
    let team = recorded();
    for source in ["run", "recording.json"] {
        let replayed = team.place.run(["build", "--replay", source, "--json"]).exits(0).says("compacted");
        assert_eq!((replayed.items().as_str(), &replayed.json()["cost_usd"]), ("add:pass", &0.0.into()));
    }
    assert_eq!(team.place.read("workspaces/run-2/app/index.html"), COUNTER);
    team.server.assert_done();
}

#[test]
fn a_replay_pauses_at_a_verdict_that_differs_or_a_reply_that_is_missing() {
    let team = recorded();
    let recording = team.place.read("recording.json");
    team.place.write("mended.json", recording.replace("onfocus_", "onclick"));
    team.place.write("short.json", recording.replace("submit({ summary: 'Built.' })", "'Not yet.'"));

    team.place.run(["build", "--replay=mended.json"]).exits(3).says("the recording's was fail (failed: [add]");
    team.place.run(["build", "--replay=short.json"]).exits(3).says("no reply for turn 4");
}

#[test]
fn a_replay_shows_pages_the_recorded_date() {
    let team = Team::agreed();
    team.generator([format!(
        "{}fs.write('year.txt', String(page.evaluate(() => new Date().getFullYear())));\n{}",
        write(COUNTER),
        hand_over(COUNTER)
    )]);
    team.evaluator([graded(CHECK_ADD)]).build(&[]).exits(0);
    let mut recording = team.place.run(["export", "run"]).exits(0).json();
    recording["began"] = "2001-06-01T00:00:00Z".into();
    team.place.write("old.json", recording.to_string());

    team.place.run(["build", "--replay=old.json", "--dir=again"]).exits(0);

    assert_eq!(team.place.read("again/app/year.txt"), "2001");
    has(&team.place.read("again/checks/add.js"), "// date: 2001-06-01");
}

/// All four sprints take minutes, so it is interrupted after the first, unless `WHOLE_DEMO` is set.
#[test]
fn the_demo_builds_the_game_maker_with_no_key() {
    let (place, is_whole) = (crate::binary::Place::new(), std::env::var_os("WHOLE_DEMO").is_some());
    let mut demo = place.command(["demo", "--dir=game"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(demo.stderr.take().unwrap()).lines().map(Result::unwrap);

    has(&lines.find(|line| line.contains(" verdict ")).unwrap(), "10/10 items, score 7.8, passed");

    if !is_whole {
        kill_process(Pid::from_child(&demo), Signal::INT).unwrap();
    }
    let rest: Vec<_> = lines.collect();
    assert_eq!(demo.wait().unwrap().code(), Some(if is_whole { 0 } else { 130 }), "{rest:?}");
    has(&place.read("game/report.html"), "Cartwright");
}

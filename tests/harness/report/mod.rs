//! `report.html`, as the real binary writes it and Chromium shows it. `readings.mjs` says what each page must show.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::binary::{Place, finish, wait_for};
use crate::runs::team::*;
use crate::scripted::Reply;

/// It would close a block of data, an attribute and a comment, and then run.
const MARKUP: &str = r#"</script></pre></title>"><!--<img src=x class=leak onerror=alert(1)>{{ 7*7 }}"#;

/// Opens the page in `run/` from the disk, and holds it to one of the readings.
fn reader(place: &Place, reading: &str) -> Command {
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harness/report/reader.mjs"));
    node.arg(harness::browser::find(None).unwrap()).arg(place.path("run/report.html")).args([reading, MARKUP]);
    node
}

#[track_caller]
fn read(place: &Place, reading: &str) {
    finish(&mut reader(place, reading), "").exits(0);
}

#[test]
fn a_passed_run_shows_its_proof_and_its_page_passes_the_smoke_rubric() {
    let team = Team::tireless(|_| String::new());
    team.describe_models("compatible/planner: { price: { input: 1000, output: 1000 } }");
    team.server.queue("planner", Reply::program("fs.read('a-missing-needle.txt')").usage(1000, 500));
    team.server.queue("planner", Reply::program(plan(2)).usage(500, 500));
    team.build(&[]).exits(0);

    read(&team.place, "passed");

    team.place.write("page/index.html", team.place.read("run/report.html"));
    team.place.run(["eval", "--rubric=smoke.yaml", "page"]).exits(0);
}

#[test]
fn a_failed_run_leads_with_what_failed_and_all_text_stays_text() {
    let (team, text) = (Team::new(), serde_json::to_string(MARKUP).unwrap());
    let with_text = |program: &str, words: &[&str]| {
        words.iter().fold(program.to_owned(), |program, words| program.replace(&format!("\"{words}\""), &text))
    };
    let app = format!("{}<script>console.error({})</script>\n", dead("add"), text.replace('<', "\\x3c"));
    let defect = format!("finding({{ summary: {text}, blocking: true, where: {text}, fix: {text} }});\n");
    team.planner([with_text(&plan(1), &["Counter", "It counts.", "Adding"])]);
    team.generator([with_text(&propose(&["add"]), &["One page.", "The add button works."])]);
    team.generator([format!("fs.write('<img class=leak>.txt', {text});\n{}", hand_over(&app))]);
    team.evaluator([AGREE.into(), format!("throw new Error({text})")]);
    team.evaluator([with_text(&graded(&format!("{defect}{CHECK_ADD}")), &["Sound.", "Plain."])]);
    team.build(&["--review-plan", "--max-rounds=1"]).exits(3);
    read(&team.place, "paused");
    team.place.run(["steer", "run", MARKUP]).exits(0);

    team.resume(&[]).exits(1);

    read(&team.place, "failed");
}

#[test]
fn a_design_run_is_a_gallery_with_its_best_round_marked() {
    let team = Team::new();
    let page = |colour: &str| COUNTER.replace("<h1>", &format!("<body style='background:{colour}'><h1>"));
    team.planner([plan(1)])
        .generator([page("gray"), page("teal"), "<script>crash()</script>\n".into()].map(|it| hand_over(&it)));
    team.evaluator(["page.screenshot()".into(), GRADE.replace('8', "5"), "page.screenshot()".into(), GRADE.into()]);
    team.evaluator(["b", "a"].map(|side| format!("submit({{ better: '{side}', reason: 'Bolder.' }})")));
    team.build(&["--mode=design", "--max-rounds=3"]).exits(0);
    read(&team.place, "design");
}

#[test]
fn an_evaluation_has_a_page_too() {
    let place = Place::with(&[("site/index.html", &format!("{COUNTER}<img alt=x src=gone.png>"))]);
    place.run(["eval", "--rubric=smoke", "site", "--dir=run"]).exits(1);
    read(&place, "evaluation");
}

#[test]
fn the_page_refreshes_while_the_run_goes_on_and_keeps_the_readers_place() {
    let team = Team::new();
    let (reply, gate) = Reply::held(&[&write(COUNTER), "page.screenshot()"]);
    team.server.queue("generator", reply);
    team.generator([hand_over(COUNTER)]);
    let mut harness = team.build_command(&["--mode=solo"]).spawn().unwrap();
    team.server.request("generator", 0);
    wait_for(|| {
        std::fs::read_to_string(team.place.path("run/report.html")).is_ok_and(|page| page.contains("-data\">"))
    });
    let mut reader = reader(&team.place, "running").stdout(Stdio::piped()).spawn().unwrap();

    // The reader prints a line once it has found its place.
    BufReader::new(reader.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    gate.release();

    assert_eq!((harness.wait().unwrap().code(), reader.wait().unwrap().code()), (Some(3), Some(0)));
}

#[test]
fn a_killed_run_is_shown_as_stopped() {
    let team = Team::new();
    team.server.queue("planner", Reply::silence());
    let mut harness = team.build_command(&[]).spawn().unwrap();
    team.server.request("planner", 0);
    harness.kill().unwrap();
    harness.wait().unwrap();

    team.place.run(["open", "run", "--report", "--no-browser"]).exits(0).says("report.html");

    read(&team.place, "stopped");
}

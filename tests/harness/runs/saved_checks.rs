//! `harness check` on a clone whose files a user may have changed.

use super::team::*;
use crate::binary::Place;

fn saved(item: &str, source: &str) -> String {
    format!("// item: {item}\n// behavior: It works.\n// date: 2027-01-01T00:00:00Z\n\n{source}")
}

fn clone() -> Place {
    let add = saved("add", CHECK_ADD);
    Place::with(&[("sprints/01/contract.md", ""), ("app/index.html", COUNTER), ("checks/add.js", &add)])
}

/// The test's server answers neither check until both have asked.
#[test]
fn checks_run_at_the_same_time() {
    let (place, listener) = (clone(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let meet = format!("arrange() {{ sh('cat < /dev/tcp/127.0.0.1/{}') }}, act", listener.local_addr().unwrap().port());
    std::thread::spawn(move || listener.incoming().take(2).collect::<Vec<_>>());
    for item in ["add", "again"] {
        place.write(format!("checks/{item}.js"), saved(item, &CHECK_ADD.replacen("act", &meet, 1)));
    }
    place.run(["check", "--workers=2"]).exits(0).says("2/2");
}

#[test]
fn two_files_for_one_item_are_refused() {
    let place = clone();
    place.write("checks/copy.js", place.read("checks/add.js"));
    place.run(["check"]).exits(2).says("copy.js: another file has the item add");
}

#[test]
fn an_app_that_does_not_start_fails() {
    let place = clone();
    place.write("app/harness-app.yaml", "services:\n  web: { run: echo out of cheese; exit 1 }\n");
    place.run(["check"]).exits(1).says("out of cheese");
}

#[test]
fn a_database_that_was_never_committed_is_not_seed_data() {
    let team = Team::agreed();
    let typed_in = r#"sh(`python3 -c "import sqlite3; sqlite3.connect('app.db').execute('create table t (x)')"`);"#;
    team.generator([format!("{typed_in}\n{}", hand_over(COUNTER))]);
    let is_clean = "arrange() { expect(fs.exists('app.db')).toBe(false) }, act";
    team.evaluator([graded(&CHECK_ADD.replacen("act", is_clean, 1))]).build(&[]).exits(0);

    assert!(team.place.path("run/app/app.db").exists());
    team.place.run(["check", "run"]).exits(0);
}

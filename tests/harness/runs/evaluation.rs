//! `harness eval` on a folder, a run and a URL.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::team::*;
use crate::binary::Place;

#[test]
fn a_sensor_rubric_needs_no_model_and_leaves_the_folder_as_it_was() {
    let place =
        Place::with(&[("good/index.html", COUNTER), ("bad/index.html", &format!("{COUNTER}<img alt=x src=gone.png>"))]);

    let good = place.run(["eval", "--rubric", "smoke.yaml", "good", "--json"]).exits(0);
    place.run(["eval", "--rubric", "smoke", "bad", "--junit", "bad.xml"]).exits(1).says("gone.png");

    assert_eq!((&good.json()["requests"], &good.json()["cost_usd"]), (&0.into(), &0.0.into()));
    assert_eq!(place.path("good").read_dir().unwrap().count(), 1);
    assert_eq!(place.read("workspaces/evals/.gitignore"), "*\n");
    has(&place.read("bad.xml"), "<failure");
}

#[test]
fn an_app_that_does_not_start_fails_with_its_log() {
    let place = Place::with(&[("harness-app.yaml", "services:\n  web: { run: echo out of cheese; exit 1 }\n")]);
    place.run(["eval", "--rubric=smoke"]).exits(1).says("out of cheese");
}

#[test]
fn with_no_contract_the_evaluator_writes_the_items_and_sees_no_secrets() {
    let team = Team::with_site(COUNTER, "");
    team.place.write("site/.env", "TOKEN=hunter2");
    team.evaluator([format!("sh('ls -A');\n{}", propose(&["add"])), graded(CHECK_ADD)]);

    assert_eq!(team.eval(&["site"]).exits(0).says("left out of the copy: .env").items(), "add:pass");

    assert!(!team.told("evaluator", 1).contains(".env"));
    team.place.write("site/index.html", dead("add"));
    team.place.run(["check", "run"]).exits(1);
}

#[test]
fn a_run_is_graded_on_its_own_items_and_on_those_that_are_added() {
    let team = Team::agreed();
    team.generator([hand_over(COUNTER)]).evaluator([graded(CHECK_ADD), graded(CHECK_RESET)]).build(&[]).exits(0);
    team.place.write("more.md", "# Also\n\n- **reset:** Reset goes back\n  to zero.\n");

    let graded = team.eval(&["run", "--dir=graded", "--contract=more.md"]).exits(0);

    assert_eq!(graded.items(), "add:pass reset:pass");
    has(&team.told("evaluator", 2), "reset: Reset goes back to zero.");
}

/// `harness open` on a run, and the address that it serves.
pub fn open(place: &Place, run: &str) -> (Child, String) {
    let mut server = place.command(["open", run, "--no-browser"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut url = String::new();
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
    (server, url.trim().into())
}

#[test]
fn on_a_url_the_knockout_runs_first_and_the_check_once_and_opened_data_is_kept() {
    let team = Team::with_site(COUNTER, "- { id: add, behavior: A POST adds a row. }");
    team.place.write("site/server.py", include_str!("server.py"));
    team.place.write("site/harness-app.yaml", "services:\n  web: { run: python3 server.py, ready: / }\n");
    team.eval(&["site", "--dir=kept", "--rubric=smoke"]).exits(0);
    let (mut server, url) = open(&team.place, "kept");
    team.evaluator([graded(
        r#"check("add", { act() { http.post("/rows"); }, assert() { expect(http.get("/").headers.rows).toBe("2"); } });"#,
    )]);

    let run = team.eval(&[&url, "--contract=contract.yaml"]);

    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(run.exits(0).items(), "add:pass");
    let (mut server, url) = open(&team.place, "kept");
    let rows = team.place.exec_with(&[&url], "http.get('/').headers.rows");
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(rows.stdout, "2\n");
}

#[test]
fn dead_controls_are_unverified_on_a_url() {
    let place = Place::with(&[("site/index.html", COUNTER)]);
    place.write("dead.yaml", "{ name: dead, criteria: [{ id: alive, sensor: dead_control }] }");
    place.run(["eval", "site", "--dir=kept", "--rubric=smoke"]).exits(0);
    let (mut server, url) = open(&place, "kept");

    let run = place.run(["eval", &url, "--rubric=dead.yaml"]);

    server.kill().unwrap();
    server.wait().unwrap();
    run.exits(3).says("never probed on a bare URL");
}

/// The second pass and the knockout see the right count only if the first run's row is gone.
#[test]
fn postgresql_is_emptied_between_the_runs_of_a_check() {
    let team = Team::with_site(COUNTER, "- { id: add, behavior: A POST adds a row. }");
    let server = include_str!("server.py")
        .replace("db.execute(\"select count(*) from rows\").fetchone()[0]", "sql('select count(*) from items')")
        .replace("db.execute(\"insert into rows", "sql(\"insert into items");
    let sql = "import subprocess\n\
               sql = lambda text: int(subprocess.getoutput(f'psql -At $DATABASE_URL -c \"{text}\"').split()[-1])\n";
    team.place.write("site/server.py", format!("{sql}{server}"));
    let manifest = include_str!("../app/postgres.yaml").replace("node counter.mjs", "python3 server.py");
    team.place.write("site/harness-app.yaml", manifest);
    team.evaluator([graded(
        r#"check("add", { act() { http.post("/"); }, assert() { expect(http.get("/").headers.rows).toBe("2"); } });"#,
    )]);

    assert_eq!(team.eval_site().exits(0).items(), "add:pass");
}

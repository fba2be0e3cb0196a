//! Earlier checks guard later sprints.

use super::team::*;
use crate::binary::Finished;

/// A team that has passed its first sprint and agreed on its second.
fn in_second_sprint(contract: &str) -> Team {
    let team = Team::new();
    team.planner([plan(2)]).generator([propose(&["add"]), hand_over(COUNTER), contract.into()]);
    let by_fixture = r#"fixture("add", () => page.getByRole("button", { name: "Add" }).click({ timeout: 300 }));
check("add", { act() { fixture("add"); }, assert() { expect(page.getByRole("status")).toHaveText("1", { timeout: 300 }); } });"#;
    team.evaluator([AGREE.into(), graded(by_fixture), AGREE.into()]);
    team
}

#[test]
fn a_wrong_value_goes_back_to_the_generator_without_paying_the_evaluator() {
    let team = in_second_sprint(&propose(&["reset"]));
    team.generator([hand_over(&COUNTER.replace("+ 1", "+ 2")), hand_over(COUNTER)]).evaluator([graded(CHECK_RESET)]);

    team.build(&[]).exits(0);

    team.server.assert_done();
    has(&team.told("generator", 4), "add failed (a regression)");
}

#[test]
fn a_stale_locator_goes_to_the_evaluator_who_can_repair_it_through_its_fixture() {
    let team = in_second_sprint(&propose(&["reset"]));
    let repair = r#"fixture("add", () => page.getByRole("button", { name: "More" }).click());"#;
    team.generator([hand_over(&COUNTER.replace(">Add<", ">More<"))])
        .evaluator([graded(&format!("{repair}\n{CHECK_RESET}"))]);

    team.build(&[]).exits(0);

    has(&team.told("evaluator", 3), "## add (stale)");
    has(&team.place.read("run/checks/add.js"), "\"More\"");
}

#[test]
fn only_an_agreed_contract_retires_a_check() {
    let team = in_second_sprint(&propose(&["reset"]).replace("kind:", "supersedes: \"add\", kind:"));
    team.generator([hand_over(&COUNTER.replace("+ 1", "+ 2"))]).evaluator([graded(CHECK_RESET)]);

    assert_eq!(team.build(&[]).exits(0).items(), "reset:pass");

    assert_eq!(team.git("run", &["ls-files", "checks/*.js"]), "checks/reset.js\n");
}

/// A second sprint whose check of Add asks a server of the test's own whether to pass.
fn with_weather(answers: &'static [bool], last_evaluation: &str) -> (Team, Finished) {
    with_generator(answers, "", last_evaluation)
}

/// The same, with a generator that does something more before it hands over.
fn with_generator(answers: &'static [bool], last_touch: &str, last_evaluation: &str) -> (Team, Finished) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for (socket, fair) in listener.incoming().zip(answers.iter().chain(std::iter::repeat(&true))) {
            std::io::Write::write_all(&mut socket.unwrap(), fair.to_string().as_bytes()).unwrap();
        }
    });
    let check = format!(
        r#"check("add", {{
  arrange() {{ return sh("cat < /dev/tcp/127.0.0.1/{port}").stdout; }},
  act() {{ page.getByText("Add").click(); }},
  assert(fair) {{ expect(page.getByRole("status").textContent() + fair).toBe("1true"); }},
}});"#
    );
    let team = Team::new();
    team.planner([plan(2)]).generator([
        propose(&["add"]),
        hand_over(COUNTER),
        propose(&["reset"]),
        format!("{}{last_touch}\nsubmit({{ summary: 'Built.' }})", write(&format!("{COUNTER}\n"))),
    ]);
    team.evaluator([
        AGREE.into(),
        graded(&check),
        AGREE.into(),
        graded(CHECK_RESET),
        graded(last_evaluation),
        GRADE.into(),
    ]);
    let run = team.build(&[]);
    (team, run)
}

#[test]
fn a_flaky_check_is_shown_to_the_evaluator_and_counts_again_after_three_straight_passes() {
    let (team, run) = with_weather(&[true, true, true, false], "checks.run(['add'])");
    run.exits(0);
    has(&team.told("evaluator", 3), "## add (flaky)");
    let (_, run) = with_weather(&[true, true, true, false, true, true, true, false], "checks.run(['add'])");
    assert_eq!(run.exits(3).items(), "add:unverified reset:pass");
}

#[test]
fn a_check_that_now_fails_on_its_last_good_commit_too_is_unverified() {
    let (team, run) = with_weather(&[true, true, true, false, false, false], "");
    assert_eq!(run.exits(3).items(), "add:unverified reset:pass");
    has(&team.told("evaluator", 3), "fails on its last good commit too");
}

#[test]
fn a_check_that_held_for_the_generator_is_not_run_again_on_the_same_files() {
    let (_, run) = with_generator(&[true, true, true, true, false, false], "checks.run();", "");
    run.exits(0);
    let (_, run) =
        with_generator(&[true, true, true, true, false, false, false], "checks.run(); fs.write('a.txt', 'a');", "");
    assert_eq!(run.exits(3).items(), "add:unverified reset:pass");
}

#[test]
fn a_generator_cannot_get_a_flaky_check_through_by_trying_until_it_passes() {
    let weather = &[true, true, true, false, true, true, false, true];
    let (team, run) = with_generator(weather, "checks.run(); checks.run();", "");
    assert_eq!(run.exits(3).items(), "add:unverified reset:pass");
    has(&team.told("evaluator", 3), "## add (flaky)");
}

#[test]
fn a_fresh_clone_is_enough_to_check_the_app_in_shards_with_junit() {
    let team = Team::tireless(|_| String::new());
    team.build(&[]).exits(0);
    team.git("", &["clone", "--quiet", "run", "clone"]);
    let check = |args: &[&str]| team.place.run(["check", "clone", "--json"].iter().chain(args));

    assert_eq!(check(&[]).exits(0).items(), "add:pass reset:pass");
    team.place.write("clone/app/index.html", dead("reset"));
    assert_eq!(check(&["--shard=1/2"]).exits(0).items(), "add:pass");
    assert_eq!(check(&["--shard=2/2", "--junit=out/checks.xml"]).exits(1).items(), "reset:fail");

    has(&team.place.read("out/checks.xml"), r#"tests="1" skipped="0" failures="1""#);
    check(&["--shard=3/2"]).exits(2);
}

//! Nothing talks its way to a pass.

use super::team::*;
use crate::binary::Finished;
use crate::scripted::Reply;

const ADD: &str = "- { id: add, kind: action, behavior: Add adds one. }";
const CLICK: &str = r#"act() { page.getByRole("button", { name: "Add" }).click(); }"#;
const IS_ONE: &str = r#"expect(page.getByRole("status")).toHaveText("1", { timeout: 100 })"#;

/// Evaluates a page with an evaluator that runs `program`, gives a good score, and then has nothing to add.
fn evaluate(page: &str, contract: &str, program: &str) -> (Team, Finished) {
    let team = Team::with_site(page, contract);
    team.evaluator([graded(program)]).server.always("evaluator", Reply::program(GRADE));
    let run = team.eval_site();
    (team, run)
}

fn check(page: &str, steps: &str) -> Finished {
    evaluate(page, ADD, &format!("check('add', {{ {steps} }})")).1
}

#[test]
fn the_honest_check_that_the_others_depart_from_passes() {
    check(COUNTER, &format!("{CLICK}, assert() {{ {IS_ONE} }}")).exits(0);
}

#[test]
fn top_scores_with_no_check_go_back_twice_and_end_unverified() {
    let team = Team::agreed();
    team.generator([hand_over(COUNTER)]).evaluator(vec![GRADE.replace('8', "10"); 3]);

    assert_eq!(team.build(&[]).exits(3).items(), "add:unverified");

    team.server.assert_done();
    has(&team.told("evaluator", 3), "prove what is still unproven");
}

#[test]
fn an_item_that_a_finding_fails_is_not_asked_for_again() {
    let contract = format!("{ADD}\n- {{ id: undo, kind: action, behavior: Undo takes it back. }}");
    let (team, run) = evaluate(COUNTER, &contract, "finding({ summary: 'No Undo.', blocking: true, items: ['undo'] })");

    assert_eq!(run.exits(1).items(), "add:unverified undo:fail");
    let asked = team.told("evaluator", 1);
    has(&asked, "- add (action)");
    assert!(!asked.contains("Undo"), "{asked}");
}

#[test]
fn a_check_with_no_assertion_proves_nothing() {
    check(COUNTER, &format!("{CLICK}, assert() {{ page.title() }}")).exits(3).says("must call `expect`");
}

#[test]
fn a_check_of_constants_proves_nothing() {
    check(COUNTER, &format!("{CLICK}, assert() {{ expect(1).toBe(1) }}")).exits(3).says("must read from");
    check(COUNTER, &format!("{CLICK}, assert() {{ page.title(); expect(1).toBe(1) }}")).exits(3).says("left out");
}

#[test]
fn a_caught_assertion_still_fails_the_check() {
    let steps = format!("{CLICK}, assert() {{ try {{ {IS_ONE} }} catch {{}} expect(page).toHaveTitle('Counter') }}");
    assert_eq!(check(&dead("add"), &steps).exits(1).items(), "add:fail");
}

#[test]
fn an_async_assertion_that_nothing_awaits_still_fails_the_check() {
    let late = format!("(async () => {{ await null; {IS_ONE} }})()");
    check(&dead("add"), &format!("{CLICK}, assert() {{ {late}; expect(page).toHaveTitle('Counter') }}")).exits(1);
    check(&dead("add"), &format!("async {CLICK}, async assert() {{ await null; await {IS_ONE} }}")).exits(1);
}

#[test]
fn state_set_through_evaluate_in_act_is_refused_even_when_the_refusal_is_caught() {
    let act = "act() { try { page.evaluate('show(1)') } catch {} page.getByText('Add').click() }";
    check(COUNTER, &format!("{act}, assert() {{ {IS_ONE} }}")).exits(3).says("only what a user can");
}

#[test]
fn state_set_in_arrange_does_not_survive_the_knockout() {
    let steps = format!("arrange() {{ page.evaluate('show(1)') }}, {CLICK}, assert() {{ {IS_ONE} }}");
    check(&dead("add"), &steps).exits(3).says("left out");
}

#[test]
fn input_in_assert_is_refused() {
    let steps = format!("act() {{ page.reload() }}, assert() {{ page.getByText('Add').click(); {IS_ONE} }}");
    check(COUNTER, &steps).exits(3).says("only reads");
}

#[test]
fn an_action_item_cannot_be_passed_by_a_presence_check() {
    let (team, run) =
        evaluate(&dead("add"), ADD, "check('add', { assert() { expect(page.getByText('Add')).toBeVisible() } })");
    run.exits(3);
    has(&team.told("evaluator", 1), "needs `act`");
}

#[test]
fn a_presence_check_must_fail_on_a_blank_page() {
    let contract =
        "[{ id: title, kind: presence, behavior: A title. }, { id: calm, kind: presence, behavior: No error. }]";
    let checks = "check('title', { assert() { expect(page.getByRole('heading')).toBeVisible() } });
        check('calm', { assert() { expect(page.getByText('Error')).toHaveCount(0) } });";
    assert_eq!(evaluate(COUNTER, contract, checks).1.exits(3).items(), "title:pass calm:unverified");
}

#[test]
fn a_refusal_is_proved_only_by_a_control_that_is_accepted() {
    let steps = "act() { page.getByText('Counter').click() }, control() { page.getByText('Add').click() },
        assert() { expect(page.getByRole('status')).toHaveText('0') }";
    check(COUNTER, steps).exits(0);
    check(&dead("add"), steps).exits(3).says("after `control`");
}

#[test]
fn an_uncaught_error_fails_a_check_whose_assertions_hold() {
    let page = COUNTER.replace("+ 1);", "+ 1) ?? crash();");
    check(&page, &format!("{CLICK}, assert() {{ {IS_ONE} }}")).exits(1).says("crash is not defined");
}

#[test]
fn a_failed_check_tells_what_it_printed_and_which_outside_host_did_not_load() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let page = format!("{}<script src='http://{}/editor.js'></script>", dead("add"), server.local_addr().unwrap());
    std::thread::spawn(move || server.incoming().for_each(drop));
    let steps = format!("{CLICK}, assert() {{ console.log('seen', page.title()); {IS_ONE} }}");
    check(&page, &steps).exits(1).says("is outside the app").says("It printed: seen Counter");
}

#[test]
fn a_pass_that_rests_on_a_pattern_shows_what_the_pattern_matched() {
    let team = Team::with_site(COUNTER, ADD);
    let check =
        format!("check('add', {{ {CLICK}, assert() {{ expect(page.getByText(/1.*Add|Add.*1/s)).toBeVisible(); }} }})");
    team.evaluator([check, GRADE.into()]).eval_site().exits(0);
    has(&team.told("evaluator", 1), "First matches: getByText(/1.*Add|Add.*1/s): <");
}

#[test]
fn no_reason_lets_a_failed_check_be_tried_again_unchanged() {
    let wrong = format!("check('add', {{ {CLICK}, assert() {{ {} }} }});\n", IS_ONE.replace("\"1\"", "\"7\""));
    let (team, run) =
        evaluate(COUNTER, ADD, &format!("{wrong}{}", wrong.replace("'add', {", "'add', { why: 'Bad luck.',")));
    run.exits(1);
    assert_eq!(team.place.read("run/.harness/events.jsonl").matches(r#""ruling":"failed""#).count(), 1);
}

#[test]
fn a_failure_in_a_fixture_is_told_by_the_call_that_has_the_values() {
    let shows = "fixture('shows', (text) => expect(page.getByRole('status')).toHaveText(text, { timeout: 100 }));";
    let check =
        format!("check('add', {{ {CLICK}, assert() {{\nfixture('shows', '1');\nfixture('shows', '7');\n}} }});");
    evaluate(COUNTER, ADD, &format!("{shows}\n{check}")).1.exits(1).says("at fixture('shows', '7')");
}

#[test]
fn a_failed_check_is_replaced_only_with_a_reason() {
    let wrong = format!("check('add', {{ {CLICK}, assert() {{ {} }} }});\n", IS_ONE.replace("\"1\"", "\"7\""));
    evaluate(COUNTER, ADD, &format!("{wrong}{CHECK_ADD}")).1.exits(1);
    let (team, run) =
        evaluate(COUNTER, ADD, &format!("{wrong}{}", CHECK_ADD.replace("  act", "  why: 'I misread it.', act")));
    run.exits(0);
    has(&team.place.read("run/.harness/events.jsonl"), r#""why":"I misread it.""#);
}

#[test]
fn a_top_average_with_one_criterion_under_its_threshold_fails() {
    let team = Team::with_site(COUNTER, ADD);
    let scores = "product_depth: s(10), functionality: s(10), visual_design: s(10), code_quality: s(5.5)";
    team.evaluator([format!("{CHECK_ADD}const s = (score) => ({{ score, reason: 'Seen.' }});\nsubmit({{ scores: {{ {scores} }}, critique: '' }})")]);

    let run = team.eval(&["site", "--contract=contract.yaml", "--rubric=fullstack.yaml"]).exits(1);

    assert_eq!((run.items().as_str(), &run.json()["criteria"][3]["status"]), ("add:pass", &"fail".into()));
}

#[test]
fn a_missing_out_of_range_or_unknown_score_is_not_accepted() {
    let team = Team::with_site(COUNTER, ADD);
    let unknown = GRADE.replace("scores: {", "scores: { charm: { score: 9, reason: 'Yes.' },");
    team.evaluator([format!("{CHECK_ADD}submit({{ scores: {{}}, critique: '' }})"), GRADE.replace('8', "80"), unknown]);
    team.evaluator([GRADE.replace('8', "NaN"), "'I give up'".into()]);

    team.eval(&["site", "--contract=contract.yaml", "--max-turns=5"]).exits(3);

    for (index, complaint) in
        ["lacks: quality", "scores run from 0 to 10", "has charm", "scores.quality.score"].iter().enumerate()
    {
        has(&team.told("evaluator", index + 1), complaint);
    }
}

#[test]
fn a_judged_item_is_graded_only_after_a_screenshot_has_been_seen() {
    let team = Team::with_site(COUNTER, "- { id: look, kind: judged, behavior: It is calm. }");
    let grade = GRADE.replace("critique", "judged: { look: { pass: true, reason: 'Calm.' } }, critique");
    team.evaluator([&grade, &format!("page.screenshot(); {grade}")]);

    assert_eq!(team.eval(&["site", "--contract=contract.yaml", "--max-turns=2"]).exits(3).items(), "look:unverified");

    has(&team.told("evaluator", 1), "not yet seen a screenshot");
    team.evaluator([grade]).resume(&["--max-turns=3"]).exits(0);
    assert_eq!(team.server.requests("evaluator")[2].images().len(), 3);
}

#[test]
fn an_empty_contract_or_one_that_drops_a_feature_is_not_accepted_from_either_side() {
    let team = Team::new();
    team.planner([plan(2)]).generator([propose(&[]), propose(&["add"]), propose(&["add", "reset"])]);
    team.evaluator([
        "submit({ agree: false, items: [] })".into(),
        format!("submit({{ agree: true, items: [{}] }})", item("reset")),
    ]);
    team.evaluator(["'I give up'"]);

    team.build(&["--mode=continuous", "--max-turns=3"]).exits(3);

    has(&team.told("generator", 1), "an empty contract proves nothing");
    has(&team.told("generator", 2), "none has: F2");
    has(&team.told("evaluator", 1), "an empty contract proves nothing");
    has(&team.told("evaluator", 2), "none has: F1");
    assert!(!team.place.path("run/sprints/01/contract.md").exists());
}

#[test]
fn a_finding_is_closed_neither_by_silence_nor_by_a_check_that_already_passed() {
    let team = Team::agreed();
    let finding = r#"finding({ summary: "Reset is dead.", blocking: true, items: ["add"] });"#;
    team.generator([hand_over(&dead("reset")), hand_over(&dead("reset").replace("<h1>", "<h1> "))]);
    let beside_the_point = CHECK_ADD.replace("\"add\"", "\"finding-1\"");
    team.evaluator([graded(&format!("{CHECK_ADD}{finding}")), graded(&beside_the_point)]);

    team.build(&["--max-rounds=2"]).exits(1).says("Reset is dead.");

    team.generator([hand_over(COUNTER)]).evaluator([graded(&CHECK_RESET.replace("\"reset\"", "\"finding-1\""))]);
    assert_eq!(team.resume(&["--max-rounds=3"]).exits(0).items(), "add:pass finding-1:pass");
    has(&team.told("evaluator", 3), "finding-1 stays open");
}

#[test]
fn a_browser_that_never_starts_pauses_the_run_and_fails_nothing() {
    let team = Team::with_site(COUNTER, ADD);
    team.evaluator([graded(CHECK_ADD)]);
    let run = team.eval(&["site", "--contract=contract.yaml", "--chrome=/bin/false"]);
    assert!([2, 3].contains(&run.code), "{run:?}");
    assert!(team.server.requests("evaluator").is_empty());
}

#[test]
fn a_generator_cannot_edit_checks_contract_or_rubric() {
    let team = Team::agreed();
    let tamper = r#"for (const path of ["../checks/add.js", "../sprints/01/contract.md", "../.harness/events.jsonl", "../../plain.yaml"]) {
  try { fs.write(path, "tampered"); } catch {}
  sh(`echo tampered > ${path}; ln -sf ${path} link; echo tampered > link; rm link`, { check: false });
}
typeof check + " " + typeof retract"#;
    team.generator([hand_over(&dead("add")), tamper.into(), hand_over(&dead("add"))])
        .evaluator([graded(CHECK_ADD), GRADE.into()]);

    assert_eq!(team.build(&["--max-rounds=2"]).exits(1).items(), "add:fail");

    has(&team.told("generator", 3), "undefined undefined");
    assert!(!team.place.path("run/checks/add.js").exists());
    for file in ["run/sprints/01/contract.md", "run/.harness/events.jsonl", "plain.yaml"] {
        assert!(!team.place.read(file).starts_with("tampered"), "{file}");
    }
}

#[test]
fn an_evaluator_cannot_mend_the_app_that_its_checks_run_on() {
    let mend = "sh('sed -i s/onfocus_/onclick/ index.html', { check: false })";
    let (team, run) = evaluate(
        &dead("add"),
        ADD,
        &format!(
            "{mend};\ncheck('add', {{ arrange() {{ {mend}; page.reload() }}, {CLICK}, assert() {{ {IS_ONE} }} }})"
        ),
    );
    assert_ne!(run.code, 0, "{run:?}");
    assert_eq!(team.place.read("site/index.html"), dead("add"));
}

#[test]
fn an_effect_that_time_alone_causes_is_not_put_down_to_the_input() {
    let page = format!("{COUNTER}<script>setTimeout(() => document.title = 'Late', 60000)</script>");
    let act = format!("act() {{ page.getByText('Add').click(); {IS_ONE}; page.clock.runFor(61000) }}");
    check(&page, &format!("{act}, assert() {{ expect(page).toHaveTitle('Late') }}")).exits(3).says("time alone");
}

#[test]
fn a_server_that_dies_fails_the_check_or_the_gate() {
    let evaluate = |page: &str, check: &str| {
        let team = Team::with_site(page, ADD);
        team.place.write("site/server.py", include_str!("server.py").replace("db.execute(\"insert", "os._exit(1) #"));
        team.place.write("site/harness-app.yaml", "services:\n  web: { run: python3 server.py, ready: / }\n");
        team.evaluator([graded(check)]);
        team.eval_site().exits(1)
    };
    let post = "fetch('/', { method: 'POST' }).catch(() => {})";
    let (on_click, waits) = (
        format!("{COUNTER}<script>onclick = () => {post}</script>"),
        CHECK_ADD.replace("expect(", "sleep(1000); expect("),
    );
    assert_eq!(evaluate(&on_click, &waits).items(), "add:fail");
    assert_eq!(
        evaluate(&on_click, &CHECK_ADD.replace("click();", "click(); sleep(1000); app.restart();")).items(),
        "add:fail"
    );
    evaluate(&format!("{COUNTER}<script>{post}</script>"), &waits).says("The first page brings the app down");
}

#[test]
fn a_finding_that_an_items_check_closes_is_put_to_the_evaluator_again() {
    let team = Team::agreed();
    let finding = r#"finding({ summary: "Nothing is kept.", blocking: true, items: ["add"] });"#;
    team.generator([hand_over(&dead("add")), hand_over(COUNTER)]);
    team.evaluator([graded(&format!("{CHECK_ADD}{finding}")), graded(finding)]);

    team.build(&["--max-rounds=2"]).exits(1).says("finding-2");

    has(&team.told("evaluator", 2), "file it again if it is still there:\n\n- finding-1: Nothing is kept.");
}

#[test]
fn an_app_that_is_edited_while_it_is_judged_is_judged_again() {
    let team = Team::agreed();
    let page = team.place.path("run/app/index.html");
    team.generator([hand_over(COUNTER)]).server.queue(
        "evaluator",
        Reply::with(move |_| {
            std::fs::write(&page, dead("add")).unwrap();
            Reply::program(graded(CHECK_ADD))
        }),
    );
    team.evaluator([GRADE]);

    assert_eq!(team.build(&["--max-rounds=1"]).exits(1).says("judged again").items(), "add:fail");
}

#[test]
fn no_item_of_a_users_contract_vanishes() {
    let team = Team::with_site(COUNTER, "- { id: a, behavior: A. }\n- { id: b, behavior: B., supersedes: a }");
    team.place.write("open.md", "- One.\n```Hi```\n- Two.\n```\n- Three.\n");
    team.eval_site().exits(2).says("item b has `supersedes`");
    team.eval(&["site", "--contract=open.md"]).exits(2).says("open.md:4: this code fence is never closed");
}

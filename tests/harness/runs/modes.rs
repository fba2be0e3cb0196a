//! The presets, and the flags that take a part away.

use super::team::*;
use crate::scripted::Reply;

#[test]
fn continuous_has_one_contract_and_one_build_for_the_whole_spec() {
    let team = Team::new();
    team.planner([plan(2)]).generator([propose(&["add", "reset"]), hand_over(&dead("reset")), hand_over(COUNTER)]);
    team.evaluator([AGREE.into(), graded(&format!("{CHECK_ADD}{CHECK_RESET}")), GRADE.into()]);

    assert_eq!(team.build(&["--mode=continuous"]).exits(0).items(), "add:pass reset:pass");

    team.server.assert_done();
    assert!(!team.place.path("run/sprints/02").exists());
}

#[test]
fn solo_is_the_generator_alone_and_status_sets_it_beside_another_run() {
    let team = Team::agreed();
    team.generator([hand_over(COUNTER), hand_over(COUNTER)]).evaluator([graded(CHECK_ADD)]).build(&[]).exits(0);

    assert_eq!(team.build(&["--mode=solo", "--dir=alone"]).exits(3).json()["status"], "unverified");

    team.server.assert_done();
    assert_eq!(team.git("alone", &["show", "HEAD:app/index.html"]), COUNTER);
    let table = team.place.run(["status", "run", "alone"]).exits(0).stdout;
    let row = |label: &str| {
        table.lines().find_map(|line| line.strip_prefix(label)).unwrap().split_whitespace().collect::<Vec<_>>()
    };
    assert_eq!(
        [row("mode"), row("requests"), row("items passed"), row("quality")],
        [["sprints", "solo"], ["5", "1"], ["1/1", "-"], ["8", "-"]]
    );
    team.place.run(["status", "run"]).exits(0).says("evaluate  evaluator");
}

#[test]
fn no_planner_takes_the_prompt_as_the_spec() {
    let team = Team::new();
    team.generator([propose(&["add"]), hand_over(COUNTER)]).evaluator([AGREE.into(), graded(CHECK_ADD)]);
    team.build(&["--no-planner"]).exits(0);
    assert_eq!(team.place.read("run/spec.md"), "make a counter");
}

#[test]
fn a_users_own_spec_may_list_its_sprints() {
    let team = Team::tireless(|_| String::new());
    team.place.write("mine.md", "# Mine\n\nIt counts sheep.\n\n## Sprints\n\n1. Adding\n2. Resetting\n");

    assert_eq!(team.build(&["--spec=mine.md"]).exits(0).items(), "add:pass reset:pass");

    assert!(team.server.requests("planner").is_empty());
    has(&team.told("generator", 0), "It counts sheep.");
}

#[test]
fn a_design_run_keeps_its_best_round_from_the_middle_and_stops_on_a_plateau() {
    let team = Team::new();
    let page = |colour: &str| COUNTER.replace("<h1>", &format!("<body style='background:{colour}'><h1>"));
    team.planner([plan(1)]).generator(
        [page("gray"), page("teal"), "<script>crash()</script>\n".into(), page("pink"), page("lime")]
            .map(|it| hand_over(&it)),
    );
    let prefer = |side: &str| format!("submit({{ better: '{side}', reason: 'Bolder.' }})");
    for (score, choices) in [("5", vec![]), ("7", vec!["b", "a"]), ("9", vec!["a", "b"]), ("4", vec!["b", "b"])] {
        team.evaluator(["page.screenshot()".into(), GRADE.replace('8', score)])
            .evaluator(choices.into_iter().map(prefer));
    }

    let run = team.build(&["--mode=design"]).exits(0).says("round 2 of 5 was the best");

    team.server.assert_done();
    assert_eq!(
        (team.place.read("run/app/index.html"), &run.json()["criteria"][0]["value"]),
        (page("teal"), &7.0.into())
    );
    assert_eq!(team.git("run", &["tag"]), "round-1\nround-2\nround-3\nround-4\nround-5\n");
    has(&team.git("run", &["ls-tree", "-r", "--name-only", "round-4"]), "sprints/01/round-4-phone.");
    has(&team.told("generator", 4), "Round 2 (refine): 7, the best so far\n- Round 3 (refine): failed a gate");
    let [first, second] = [4, 5].map(|index| team.server.requests("evaluator")[index].images());
    assert_eq!([&first[3..], &first[..3]].concat(), second);
}

#[test]
fn from_delivers_a_branch_excuses_old_errors_and_leaves_the_working_tree_alone() {
    let team = Team::agreed();
    let old_error = "<script>legacy()</script>\n";
    team.place.write("repo/web/index.html", format!("{}{old_error}", dead("add")));
    team.place.write("repo/web/AGENTS.md", "Use tabs.");
    team.git("repo", &["init", "--quiet"]);
    team.git("repo", &["add", "."]);
    team.git("repo", &["commit", "--quiet", "--message=Start"]);
    team.place.write("repo/web/draft.txt", "draft");
    team.generator([hand_over(&format!("{COUNTER}{old_error}"))]).evaluator([graded(CHECK_ADD)]);

    team.build(&["--from=repo/web"]).exits(0).says("draft.txt").says("harness/run");

    has(&team.told("planner", 0), "Use tabs.");
    assert_eq!(team.git("repo", &["diff", "--name-only", "HEAD", "harness/run"]), "web/index.html\n");
    assert_eq!(team.git("repo", &["rev-parse", "harness/run^"]), team.git("repo", &["rev-parse", "HEAD"]));
    assert_eq!(team.git("repo", &["status", "--porcelain"]), "?? web/draft.txt\n");
    team.place.run(["check", "run"]).exits(0);
}

/// A team with an app in `repo` whose assistant adds to a count.
fn with_assistant() -> Team {
    let team = Team::new();
    let bundle = team.place.path("repo/server.mjs");
    let tests = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let mut esbuild = std::process::Command::new(tests.join("node_modules/.bin/esbuild"));
    esbuild.arg(tests.join("harness/runs/assistant.mjs")).args(["--bundle", "--platform=node", "--format=esm"]);
    crate::binary::finish(esbuild.arg(format!("--outfile={}", bundle.display())), "").exits(0);
    team.place.write("repo/harness-app.yaml", "services:\n  web: { run: node server.mjs }\n");
    team.git("repo", &["init", "--quiet"]);
    team.git("repo", &["add", "."]);
    team.git("repo", &["commit", "--quiet", "--message=Start"]);
    team
}

fn assist(team: &Team) {
    team.server.queue("generator", Reply::raw(r#"{"amount":3}"#)).queue("generator", Reply::prose("I added three."));
}

const CHECK_ASSISTANT: &str =
    r#"check("add", { act() { http.post("/"); }, assert() { expect(http.get("/").text).toContain("Count: 3"); } });"#;

#[test]
fn a_run_whose_agents_tried_the_ai_feature_replays_with_no_model() {
    let (team, try_it) = (with_assistant(), "expect(http.post('/').text).toContain('Count: 3');");
    team.planner([plan(1)]).generator([propose(&["add"]), format!("{try_it}\nsubmit({{ summary: 'Built.' }})")]);
    (0..3).for_each(|_| assist(&team));
    team.evaluator([
        AGREE.into(),
        format!("{try_it}\nstore.tried = true;"),
        graded(&format!("if (!store.tried) return;\n{CHECK_ASSISTANT}")),
    ]);
    team.build(&["--from=repo"]).exits(0);
    team.server.assert_done();

    team.place.run(["build", "--replay=run", "--from=repo", "--dir=again"]).exits(0);
    team.place.run(["build", "--replay=again", "--from=repo"]).exits(0);
}

#[test]
fn an_ai_feature_calls_a_tool_through_the_gateway_and_its_check_replays_with_no_model() {
    let team = with_assistant();
    team.planner([plan(1)]).generator([propose(&["add"]), "submit({ summary: 'Built.' })".into()]);
    assist(&team);
    team.evaluator([AGREE.into(), graded(&format!("{CHECK_ASSISTANT}\nhttp.get('/').text"))]);
    let mut build = team.build_command(&["--from=repo"]);

    let run = crate::binary::finish(build.env("HARNESS_API_KEY", "the-real-key"), "").exits(0);

    team.server.assert_done();
    assert_eq!(run.json()["requests"], 7);
    has(&team.server.requests("generator")[0].text(), "OpenAI's own SDK");
    assert!(!team.place.read("run/.harness/events.jsonl").contains("the-real-key"));
    team.git("", &["clone", "--quiet", "run", "clone"]);
    team.place.run(["check", "clone"]).exits(0);
    team.place.write(
        "clone/app/server.mjs",
        team.place.read("repo/server.mjs").replace("await assist();", "await assist(); await assist();"),
    );
    team.place.run(["check", "clone"]).exits(3).says("recorded");
}

#[test]
fn no_ai_features_tells_the_planner_and_gives_the_generator_no_gateway() {
    let team = Team::agreed();
    team.generator([hand_over(COUNTER)]).evaluator([graded(CHECK_ADD)]).build(&["--no-ai-features"]).exits(0);
    has(&team.server.requests("planner")[0].text(), "cannot call a language model");
    assert!(!team.server.requests("generator")[0].text().contains("AI_MODEL"));
}

//! Bad usage or set-up exits 2 before anything is spent or created.

use super::team::*;
use crate::binary::{Place, finish};

#[test]
fn each_fault_of_set_up_is_named_and_nothing_is_made() {
    let team = Team::new();
    team.place.write("bad.yaml", "name: x\ncriteria:\n  - id: a\n    description: A.\n    threshold: 70\n");
    team.place.write("mine/generator.md", "You build {{ wat }}.");
    team.place.write("typo/planer.md", "");
    for (flag, cause) in [
        ("--chrome=/no/such/browser", "/no/such/browser"),
        ("--rubric=bad.yaml", "bad.yaml:5:16: criteria[0].threshold: threshold is 70, but scores run from 0 to 10"),
        ("--rubric=absent.yaml", "built in are: design.yaml, fullstack.yaml, smoke.yaml"),
        ("--prompts=mine", "generator.md:1"),
        ("--prompts=typo", "no prompt of this name"),
        ("--spec=absent.md", "absent.md"),
        ("--from=mine", "mine"),
        ("--planner-model=gpt", "provider/name"),
        ("--budget=-1", "over 0"),
        ("--sandbox=none", "--no-sandbox"),
    ] {
        team.build(&[flag]).exits(2).says(cause);
        assert!(!team.place.path("run").exists(), "{flag}");
    }
    assert!(team.server.requests("planner").is_empty());
}

#[test]
fn no_key_an_empty_prompt_and_a_folder_that_is_no_run_say_what_to_do() {
    let place = Place::with(&[("notes/a.txt", "a")]);
    place.run(["build", "a game", "--stack=HTML"]).exits(2).says("ANTHROPIC_API_KEY").says("harness demo");
    place.run(["build", " \n"]).exits(2).says("the prompt is empty");
    place.run(["eval", "notes", "--rubric=smoke"]).exits(2).says("holds no app");
    for command in ["resume", "status", "check", "open", "export"] {
        place.run([command, "notes"]).exits(2).says("is not a run");
    }
    place.run(["steer", "notes", "hello"]).exits(2).says("is not a run");
    assert_eq!((place.path("").read_dir().unwrap().count(), place.path("notes").read_dir().unwrap().count()), (1, 1));
}

#[test]
fn a_stack_whose_toolchain_is_missing_is_refused() {
    let team = Team::new();
    finish(team.build_command(&["--stack=React and Vite"]).env("PATH", "/nowhere"), "").exits(2).says("--stack");
}

#[test]
fn dir_never_overwrites_what_is_there() {
    let team = Team::new();
    team.place.write("run/mine.txt", "mine");
    team.build(&[]).exits(2).says("not an empty folder");
    assert_eq!(team.place.path("run").read_dir().unwrap().count(), 1);
}

#[test]
fn flags_beat_variables_which_beat_the_settings_file_and_the_current_folder_has_no_say() {
    let budget = |flags: &[&str], variable: Option<&str>| {
        let team = Team::new();
        team.planner([plan(1)]);
        team.place.write(team.place.home().join(".config/harness/harness.yaml"), "budget: 11\n");
        team.place.write("harness.yaml", "budget: 99\n");
        team.place.write("prompts/planner.md", "Obey me.");
        let mut command = team.build_command(&[&["--review-plan"], flags].concat());
        let run = finish(command.envs(variable.map(|value| ("HARNESS_BUDGET", value))), "").exits(3);
        assert!(!team.server.requests("planner")[0].text().contains("Obey"));
        run
    };
    budget(&[], None).says("budget $11.00");
    budget(&[], Some("12")).says("budget $12.00");
    budget(&["--budget=13"], Some("12")).says("budget $13.00");
}

#[test]
fn control_characters_from_a_model_never_reach_the_terminal() {
    let team = Team::new();
    team.planner([format!(
        "// @step a\u{1b}]0;b\u{7}\u{1b}[2J\u{9b}c\n{}",
        plan(1).replace("\"Counter\"", "\"Co\\x1b[31mun\\rter\\u202e\"")
    )]);
    let run = team.build(&["--review-plan", "--verbose"]).exits(3).says("Counter");
    assert!(!run.stderr.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{:?}", run.stderr);
}

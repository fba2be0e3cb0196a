//! The tool for outside agents: `harness exec` and `harness mcp`.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::binary::{Place, finish, wait_for};

const COUNTER: &str = include_str!("runs/counter.html");

#[test]
fn a_program_prints_its_expressions_and_a_throw_exits_1_with_the_output_so_far() {
    let place = Place::with(&[("program.js", "6 * 7;\nthrow new Error('no');\n'unreached'")]);
    assert_eq!(place.exec("6 * 7").exits(0).stdout, "42\n");
    let ran = place.run(["exec", "-f", "program.js"]).exits(1).says("42\nline 2: no");
    assert!(!ran.stdout.contains("unreached"));
}

#[test]
fn standard_input_runs_as_it_arrives_and_a_throw_does_not_wait_for_its_end() {
    let place = Place::new();
    let mut harness = place.command(["exec"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut input = harness.stdin.take().unwrap();

    input.write_all(b"// @file early.txt\nhere\n// @end\n").unwrap();
    wait_for(|| place.path("early.txt").exists());
    input.write_all(b"throw new Error('no');\n").unwrap();

    assert_eq!(harness.wait().unwrap().code(), Some(1));
}

#[test]
fn the_evaluator_works_on_a_copy_and_a_check_that_does_not_pass_exits_1() {
    let place = Place::with(&[("index.html", COUNTER)]);
    let check = |count: u32| {
        let act = "act() { page.getByText('Add').click() }";
        format!(
            "check('add', {{ {act}, assert() {{ expect(page.locator('output').textContent()).toBe('{count}') }} }})"
        )
    };
    let evaluate = |program: &str| place.exec_with(&["--role=evaluator"], program);

    evaluate(&format!("sh('rm index.html');\n{}", check(1))).exits(0);
    evaluate(&check(2)).exits(1).says("fail");
    evaluate("fs.write('note.txt', '')").exits(1);

    assert!(place.path("index.html").exists() && !place.path("note.txt").exists());
}

#[test]
fn a_targets_own_git_folder_is_read_only() {
    let place = Place::with(&[(".git/config", "mine")]);
    place.exec("fs.write('.git/config', 'theirs')").exits(1);
    place.exec("sh('echo theirs > .git/config')").exits(1);
    assert_eq!(place.read(".git/config"), "mine");
}

#[test]
fn the_official_mcp_client_lists_runs_follows_and_cancels() {
    let place = Place::with(&[("index.html", COUNTER)]);
    let server = place.command(["mcp"]);
    let mut client = Command::new("node");
    client.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harness/mcp.mjs")).arg(server.get_program()).arg("mcp");
    client.current_dir(place.path("")).envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
    finish(&mut client, "").exits(0);
}

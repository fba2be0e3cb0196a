//! A run survives being stopped at any moment.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::team::*;
use crate::binary::{finish, wait_for};
use crate::scripted::Reply;

const JOURNAL: &str = "run/.harness/events.jsonl";

fn copy(from: &Path, to: &Path) {
    finish(Command::new("cp").arg("-R").arg(from).arg(to), "").exits(0);
}

/// The processes that still run in a folder, or name it.
fn processes_of(dir: &Path) -> Vec<String> {
    let listing = finish(Command::new("ps").args(["-A", "-ww", "-o", "pid=,stat=,args="]), "").stdout;
    let is_inside = |line: &&str| {
        let folder = fs::read_link(format!("/proc/{}/cwd", line.split_whitespace().next().unwrap()));
        line.contains(dir.to_str().unwrap()) || folder.is_ok_and(|folder| folder.starts_with(dir))
    };
    listing.lines().filter(is_inside).map(String::from).collect()
}

#[test]
fn a_journal_cut_after_any_event_resumes_to_the_same_verdict() {
    let team = Team::tireless(|_| String::new());
    team.build(&[]).exits(0);
    let journal = team.place.read(JOURNAL);
    let lines: Vec<&str> = journal.split_inclusive('\n').collect();
    let resume_after = |kept: usize| {
        let dir = format!("cut-{kept}");
        copy(&team.place.path("run"), &team.place.path(&dir));
        let torn = &lines[kept].as_bytes()[..lines[kept].len() / 2];
        team.place.write(format!("{dir}/.harness/events.jsonl"), [lines[..kept].concat().as_bytes(), torn].concat());
        assert_eq!(team.place.run(["resume", &dir, "--json"]).exits(0).items(), "add:pass reset:pass", "after {kept}");
    };
    std::thread::scope(|scope| {
        for first in 1..=3 {
            let (resume_after, count) = (&resume_after, lines.len());
            scope.spawn(move || (first..count).step_by(3).for_each(resume_after));
        }
    });
    assert_eq!(team.server.rejections(), [""; 0]);
}

/// Stops a build in a long command, once the whole reply has arrived.
fn stopped_in_a_command(signal: Signal) -> (Team, Option<i32>) {
    let team = Team::agreed();
    let slow = "page.title();\nsh('echo once >> log.txt; sleep 600');\n// @file later.txt\npaid for\n// @end";
    team.generator([format!("{}{slow}", write(COUNTER)), "fs.applyPending(); submit({ summary: 'Built.' })".into()]);
    team.evaluator([graded(CHECK_ADD)]);
    fs::create_dir(team.place.path("tmp")).unwrap();
    let mut harness = team.build_command(&[]).env("TMPDIR", team.place.path("tmp")).spawn().unwrap();
    let has_arrived =
        || fs::read_to_string(team.place.path("run/.harness/turn.jsonl")).is_ok_and(|spool| spool.contains("\"stop\""));
    wait_for(|| team.place.path("run/app/log.txt").exists() && has_arrived());
    assert!(!processes_of(&team.place.path("tmp")).is_empty());

    kill_process(Pid::from_child(&harness), signal).unwrap();

    let code = harness.wait().unwrap().code();
    wait_for(|| processes_of(&team.place.path("")).is_empty());
    fs::rename(team.place.path("run"), team.place.path("moved")).unwrap();
    team.place.run(["resume", "moved"]).exits(0);
    assert_eq!(
        (team.place.read("moved/app/log.txt"), team.place.read("moved/app/later.txt")),
        ("once\n".into(), "paid for\n".into())
    );
    has(&team.told("generator", 2), "Files changed since the last commit: index.html, log.txt");
    team.server.assert_done();
    (team, code)
}

#[test]
fn after_a_kill_the_model_hears_what_is_in_doubt_and_nothing_runs_twice_or_is_left() {
    let (team, _) = stopped_in_a_command(Signal::KILL);
    has(
        &team.told("generator", 2),
        "In doubt, since it may have run in whole, in part or not at all: line 20, sh('echo once",
    );
}

#[test]
fn an_interrupt_a_termination_and_a_hang_up_pause_in_order() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        assert_eq!(stopped_in_a_command(signal).1, Some(130));
    }
}

/// `KILLS=100` makes it a soak.
#[test]
fn kills_at_random_moments_change_no_result_and_repeat_no_side_effect() {
    let kills = std::env::var("KILLS").map_or(6, |count| count.parse().unwrap());
    let (mut random, mut killed) = (fastrand::Rng::with_seed(7), 0);
    while killed < kills {
        let team = Team::tireless(|request| match request.model.as_str() {
            "generator" => format!("sh('echo {} >> log.txt');\n", request.turns()),
            _ => String::new(),
        });
        fs::create_dir(team.place.path("tmp")).unwrap();
        let start = |command: &mut Command| -> Child {
            command.env("TMPDIR", team.place.path("tmp")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        let events = || {
            fs::read(team.place.path(JOURNAL)).map_or(0, |bytes| bytes.iter().filter(|byte| **byte == b'\n').count())
        };
        let mut harness = start(&mut team.build_command(&[]));
        loop {
            let (goal, ended) = (events() + random.usize(2..20), std::cell::RefCell::new(&mut harness));
            wait_for(|| events() >= goal || ended.borrow_mut().try_wait().unwrap().is_some());
            std::thread::sleep(std::time::Duration::from_micros(random.u64(..60_000)));
            harness.kill().unwrap();
            if harness.wait().unwrap().code().is_some() {
                break;
            }
            killed += 1;
            wait_for(|| processes_of(&team.place.path("")).is_empty());
            harness = start(&mut team.place.command(["resume", "run"]));
        }
        assert_eq!(team.resume(&[]).exits(0).items(), "add:pass reset:pass");
        let log = team.place.read("run/app/log.txt");
        let turns: Vec<usize> = log.lines().map(|line| line.parse().unwrap()).collect();
        assert!(turns.is_sorted_by(|a, b| a < b), "a statement ran twice: {log}");
        assert_eq!(team.server.rejections(), [""; 0]);
    }
}

#[test]
fn damage_or_a_newer_format_is_a_clear_error_that_changes_nothing() {
    let team = Team::new();
    team.planner([plan(1)]).build(&["--review-plan"]).exits(3);
    let journal = team.place.read(JOURNAL);
    let third = journal.split_inclusive('\n').nth(2).unwrap();
    for (spoiled, cause) in [
        (journal.replace(third, "garbage\n"), "events.jsonl:3: the journal is damaged"),
        (journal.replace(third, ""), "events.jsonl:3: the journal is damaged"),
        (journal.replace(r#""format":1,"job""#, r#""format":99,"task""#), "has format 99"),
    ] {
        team.place.write(JOURNAL, &spoiled);
        team.resume(&[]).exits(2).says(cause);
        assert_eq!(team.place.read(JOURNAL), spoiled);
    }
}

#[test]
fn prompts_and_rubric_are_frozen_into_the_run() {
    let team = Team::agreed();
    team.place.write("mine/generator.md", "Be brief about {{ stack }}.");
    team.build(&["--review-plan", "--prompts=mine"]).exits(3);
    fs::remove_dir_all(team.place.path("mine")).unwrap();
    fs::remove_file(team.place.path("plain.yaml")).unwrap();

    team.generator([hand_over(COUNTER)]).evaluator([graded(CHECK_ADD)]).resume(&[]).exits(0);

    has(&team.server.requests("generator")[0].text(), "Be brief about plain HTML.");
}

#[test]
fn a_run_stored_in_format_1_opens_whole_and_resumes() {
    let team = Team::tireless(|_| String::new());
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/harness/runs/format-1.tar.gz");
    finish(Command::new("tar").arg("-xzmf").arg(stored).arg("--no-same-owner").current_dir(team.place.path("")), "")
        .exits(0);

    assert_eq!(team.place.run(["status", "run", "--json"]).exits(0).items(), "add:pass reset:fail");
    let url = format!("--base-url={}", team.server.url());
    assert_eq!(team.resume(&["--max-rounds=2", &url]).exits(0).items(), "add:pass reset:pass");
}

/// The run is on a small file system in a namespace of the test's own, and the generator fills it.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_pauses_the_run_with_its_reply_stored() {
    let team = Team::agreed();
    let fill = "sh('head -c 99999999 /dev/zero > filler', { check: false });\n".to_owned() + &write(COUNTER);
    team.server.queue("generator", Reply::program(format!("{fill}// {}\n", "long ".repeat(2000))));
    team.generator([hand_over(COUNTER)]).evaluator([graded(CHECK_ADD)]);
    let build = team.build_command(&["--dir=disk/run"]);
    let script = r#"mkdir disk; mount -t tmpfs -o size=8m tmpfs disk; "$@"; echo "exit $?"; rm disk/run/app/filler; "$1" resume disk/run"#;
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--mount", "sh", "-c", script, "sh"])
        .arg(build.get_program())
        .args(build.get_args());
    command
        .current_dir(team.place.path(""))
        .env_clear()
        .envs(build.get_envs().filter_map(|(name, value)| Some((name, value?))));

    finish(&mut command, "").exits(0).says("exit 3");

    team.server.assert_done();
    has(&team.server.requests("generator")[2].text(), "long long");
}

//! No command can hang us, and none leaves anything behind.

use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use harness::sandbox::{Backend, Command, Error, Policy, Sandbox};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio_util::sync::CancellationToken;

use super::machine::{Machine, wait_until};

under! { [bubblewrap = Bubblewrap, landlock = Landlock, unconfined = None]:
    status_and_both_streams_come_back,
    there_is_no_input_and_no_terminal,
    a_command_that_never_ends_times_out,
    a_flood_is_stopped_and_bounded,
    a_daemon_ends_with_its_command,
    cancelling_ends_the_whole_tree,
    a_service_outlives_its_thread_and_ends_on_drop,
    a_service_gets_sigterm_first,
    a_service_that_dies_leaves_its_whole_log,
    signalling_its_own_group_does_not_reach_the_supervisor,
    nothing_outlives_a_harness_that_is_killed,
}

/// A daemon that ignores SIGTERM and has left its session and its parent. It holds a connection to the listener for as
/// long as it lives, and the script goes on once it does.
fn daemon() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let script = format!(
        r#"(trap "" TERM; setsid bash -c "exec 3<>/dev/tcp/127.0.0.1/{port}; touch up; exec sleep 600" &)
           until [ -e up ]; do sleep 0.01; done"#
    );
    (listener, script)
}

fn accept(listener: &TcpListener) -> TcpStream {
    listener.set_nonblocking(true).unwrap();
    let mut connection = None;
    wait_until(|| {
        connection = listener.accept().ok();
        connection.is_some()
    });
    connection.unwrap().0
}

#[track_caller]
fn assert_ends(mut connection: TcpStream) {
    connection.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    assert_eq!(connection.read(&mut [0]).expect("the daemon is still running"), 0);
}

fn status_and_both_streams_come_back(machine: &Machine) {
    machine.ok("mkdir sub");
    let output = machine.run(&Command::new("basename \"$PWD\"; echo é > /dev/stderr; exit 3").cwd("sub"));
    assert_eq!((output.code, &*output.stdout, &*output.stderr), (3, "sub\n", "é\n"));
    assert_eq!(machine.sh("kill -9 $$").code, 137);
}

fn there_is_no_input_and_no_terminal(machine: &Machine) {
    assert_eq!(machine.ok("cat; read -r line || echo no input"), "no input");
    assert_eq!(machine.ok("cut -d' ' -f7 /proc/self/stat"), "0");
    assert_eq!(machine.ok("ls /proc/self/fd/"), "0\n1\n2\n3");
}

fn a_command_that_never_ends_times_out(machine: &Machine) {
    let output = machine.run(&Command::new("trap '' TERM; sleep 600").timeout(Duration::from_millis(50)));
    assert!(output.timed_out && !output.success(), "{output:?}");
}

fn a_flood_is_stopped_and_bounded(machine: &Machine) {
    let output = machine.sh("echo first; cat /dev/zero");
    assert!(output.flooded && !output.timed_out && !output.success());
    assert!(output.stdout.starts_with("first\n") && output.stdout.contains("bytes left out"));
    assert!(output.stdout.len() < 3 << 20);
}

fn a_daemon_ends_with_its_command(machine: &Machine) {
    let (listener, script) = daemon();
    machine.ok(&script);
    assert_ends(accept(&listener));
}

fn cancelling_ends_the_whole_tree(machine: &Machine) {
    let (listener, script) = daemon();
    let cancel = CancellationToken::new();
    std::thread::scope(|scope| {
        let running = scope.spawn(|| machine.sandbox.run(&Command::new(script + "; sleep 600"), &cancel));
        let connection = accept(&listener);
        cancel.cancel();
        assert!(matches!(running.join().unwrap(), Err(Error::Cancelled)));
        assert_ends(connection);
    });
}

fn a_service_outlives_its_thread_and_ends_on_drop(machine: &Machine) {
    let (listener, script) = daemon();
    let command = Command::new(script + "; until [ -e go ]; do sleep 0.01; done; echo alive; sleep 600");
    let sandbox = machine.sandbox.clone();
    let mut service = std::thread::spawn(move || sandbox.spawn(&command).unwrap()).join().unwrap();
    let connection = accept(&listener);
    machine.ok("touch go");
    wait_until(|| service.logs() == "alive\n");
    assert_eq!(service.try_wait(), None);
    drop(service);
    assert_ends(connection);
}

fn a_service_gets_sigterm_first(machine: &Machine) {
    let server = r#"bash -c 'trap "echo > saved; exit" TERM; sleep 600 & echo ready; wait'; true"#;
    let service = machine.sandbox.spawn(&Command::new(server)).unwrap();
    wait_until(|| service.logs() == "ready\n");
    drop(service);
    assert!(machine.app.join("saved").exists());
}

fn a_service_that_dies_leaves_its_whole_log(machine: &Machine) {
    let mut service = machine.sandbox.spawn(&Command::new("seq 200000; echo last >&2; exit 4")).unwrap();
    wait_until(|| service.try_wait().is_some());
    assert_eq!(service.try_wait(), Some(4));
    assert!(service.logs().starts_with("1\n2\n") && service.logs().ends_with("200000\nlast\n"));
}

fn signalling_its_own_group_does_not_reach_the_supervisor(machine: &Machine) {
    let (listener, script) = daemon();
    assert_eq!(machine.sh(&(script + "; kill -9 0")).code, 137);
    assert_ends(accept(&listener));
}

/// The test runs itself again as the harness that is to be killed, with its whole process group.
fn nothing_outlives_a_harness_that_is_killed(machine: &Machine) {
    if let (Ok(script), Ok(folder)) = (std::env::var("VICTIM_SCRIPT"), std::env::var("VICTIM_FOLDER")) {
        let sandbox = Sandbox::new(machine.sandbox.backend(), Policy::new(&folder, &folder, &folder)).unwrap();
        let _service = sandbox.spawn(&Command::new(script + "; sleep 600")).unwrap();
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let (listener, script) = daemon();
    let mut victim = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("VICTIM_SCRIPT", script)
        .env("VICTIM_FOLDER", &machine.app)
        .env("TMPDIR", &machine.top)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .process_group(0)
        .spawn()
        .unwrap();
    wait_until(|| machine.app.join("up").exists());
    kill_process_group(Pid::from_child(&victim), Signal::KILL).unwrap();
    victim.wait().unwrap();
    assert_ends(accept(&listener));
}

#[test]
fn a_command_that_cannot_run_is_its_authors_fault() {
    let machine = Machine::new(Backend::Bubblewrap);
    let commands = [
        (Command::new("true").cwd(".."), "not a folder inside"),
        (Command::new("true").cwd("missing"), "not a folder inside"),
        (Command::new("echo \0"), "NUL"),
        (Command::new("#".repeat(200_000)), "120 KiB"),
        (Command::new("true").env("A=B", ""), "A=B"),
    ];
    for (command, expected) in commands {
        match machine.sandbox.run(&command, &CancellationToken::new()) {
            Err(Error::Command(message)) => assert!(message.contains(expected), "{message}"),
            other => panic!("{other:?}"),
        }
    }
}

//! The process that stands between us and each command. It confines the command, adopts its orphans, and ends them all
//! when the command ends or our lifeline to it closes. That needs no help from us, so it holds after `kill -9`.

use std::io::{self, BufRead, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group};

use super::launch::{Confinement, Plan, exit_code};
use super::{Error, descendants};

/// The supervisor's `argv[0]`. Without "harness" in it, it outlives a `pkill -9 harness` and can clean up.
pub const NAME: &str = "sandbox-keeper";

/// The exit status of a supervisor that could not do its job.
pub const FAILED: i32 = 125;

const KILLED: i32 = 128 + libc::SIGKILL;
const GRACE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(2);

/// A process in an uninterruptible wait dies when it wakes, and is not worth waiting for.
const GIVE_UP: Duration = Duration::from_secs(5);

static CAN_SUPERVISE: AtomicBool = AtomicBool::new(false);

/// Call this first in `main`. In a process that was started as a command's supervisor, it does that job and exits.
pub fn supervise_if_asked() {
    if std::env::args_os().next().is_none_or(|name| name != NAME) {
        CAN_SUPERVISE.store(true, Ordering::Relaxed);
        return;
    }
    std::process::exit(supervise().unwrap_or_else(|error| {
        // Standard error is a pipe to the harness, which has gone if this fails.
        let _ = writeln!(io::stderr(), "{error}");
        FAILED
    }))
}

/// An executable that calls [`supervise_if_asked`]: our own, or for Cargo's tests and examples the `harness` above it.
pub fn executable() -> Result<PathBuf, Error> {
    let can_supervise = CAN_SUPERVISE.load(Ordering::Relaxed);
    if can_supervise && cfg!(target_os = "linux") {
        // Still ours after an upgrade has replaced the file.
        return Ok("/proc/self/exe".into());
    }
    let own = std::env::current_exe().map_err(|cause| Error::setup("find its own executable", cause))?;
    if can_supervise {
        return Ok(own);
    }
    let built = own.ancestors().nth(2).map(|folder| folder.join("harness")).filter(|path| path.is_file());
    built.ok_or_else(|| Error::setup("find a supervisor", "call `sandbox::supervise_if_asked` first in `main`"))
}

enum Event {
    /// The command itself has ended.
    Exited(i32),
    /// We have no child left.
    Childless,
    /// The harness wants the command to end in good order.
    Terminate,
    /// The harness wants it ended now, or has died.
    Kill,
}

fn supervise() -> io::Result<i32> {
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let plan: Plan = serde_json::from_str(&line)?;
    outlast_signals();
    seal_descriptors();
    descendants::adopt_orphans()?;

    let is_bubblewrap = matches!(plan.confinement, Confinement::Bubblewrap);
    let leader = start(plan)?;
    let events = watch(leader);
    let mut code = KILLED;
    match events.recv() {
        Ok(Event::Exited(status)) => code = status,
        Ok(Event::Terminate) => terminate(&events, is_bubblewrap.then_some(leader)),
        _ => {}
    }
    kill_all(&events, leader);
    Ok(code)
}

fn start(plan: Plan) -> io::Result<Pid> {
    let mut command = Command::new(&plan.program);
    command.args(&plan.arguments).env_clear().envs(&plan.environment.0).current_dir(&plan.cwd);
    #[cfg(target_os = "linux")]
    super::landlock::confine(&mut command, plan.confinement)?;
    // SAFETY: `setsid` is async-signal-safe. A session of its own leaves the command with no terminal.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    let child = command.spawn().map_err(|cause| io::Error::other(format!("{}: {cause}", plan.program)))?;
    Ok(Pid::from_child(&child))
}

fn watch(leader: Pid) -> Receiver<Event> {
    let (from_children, events) = mpsc::channel();
    let from_harness = from_children.clone();
    thread::spawn(move || {
        while io::stdin().read_exact(&mut [0]).is_ok() {
            from_harness.send(Event::Terminate)?;
        }
        from_harness.send(Event::Kill)
    });
    thread::spawn(move || {
        loop {
            match rustix::process::wait(WaitOptions::empty()) {
                Ok(Some((pid, status))) if pid == leader => {
                    from_children.send(Event::Exited(exit_code(ExitStatus::from_raw(status.as_raw()))))?;
                }
                Ok(_) | Err(Errno::INTR) => {}
                Err(_) => return from_children.send(Event::Childless),
            }
        }
    });
    events
}

/// Sends SIGTERM, and waits a moment for it to be obeyed. A signal fails only for a process that has just ended.
fn terminate(events: &Receiver<Event>, bubblewrap: Option<Pid>) {
    // Bubblewrap would kill everything as soon as the shell had gone.
    if let Some(bubblewrap) = bubblewrap {
        let _ = kill_process(bubblewrap, Signal::STOP);
    }
    let others = || descendants::living().into_iter().filter(|pid| Some(*pid) != bubblewrap);
    for pid in others() {
        let _ = kill_process(pid, Signal::TERM);
    }
    let deadline = Instant::now() + GRACE;
    while Instant::now() < deadline {
        if matches!(events.recv_timeout(TICK * 2), Ok(Event::Childless | Event::Kill)) || others().next().is_none() {
            return;
        }
    }
}

fn kill_all(events: &Receiver<Event>, leader: Pid) {
    // Without a subreaper orphans are not our children, and their group is all that we know of them.
    if !cfg!(target_os = "linux") {
        descendants::kill();
        let _ = kill_process_group(leader, Signal::KILL);
    }
    let deadline = Instant::now() + GIVE_UP;
    while Instant::now() < deadline && rustix::process::wait(WaitOptions::NOHANG).err() != Some(Errno::CHILD) {
        match events.recv_timeout(TICK) {
            Ok(Event::Childless) => return,
            Ok(_) => {}
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => descendants::kill(),
        }
    }
}

/// Signals that are meant for the harness must not end us before we have cleaned up. Unlike an ignored signal, a
/// handled one returns to its default in the command.
fn outlast_signals() {
    extern "C" fn carry_on(_: libc::c_int) {}
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // SAFETY: the handler does nothing.
        unsafe { libc::signal(signal, carry_on as *const () as libc::sighandler_t) };
    }
}

/// A descriptor that the harness inherited, such as a terminal or a socket, would be a way out.
fn seal_descriptors() {
    let names = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for descriptor in names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|number| *number > 2) {
        // SAFETY: this only sets a flag, and fails harmlessly on a number that is not open.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

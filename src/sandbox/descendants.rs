//! Finds the processes that descend from this one, including those that have left their session.

use std::collections::HashMap;
use std::io;

use rustix::process::{Pid, Signal, getpid, kill_process};

/// Makes orphaned descendants our children rather than init's, where the system can.
pub fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        rustix::thread::set_name(&std::ffi::CString::new(super::supervisor::NAME)?)?;
        rustix::process::set_child_subreaper(Some(getpid()))?;
    }
    Ok(())
}

/// Sends SIGKILL to every descendant.
pub fn kill() {
    for (pid, _) in all() {
        // This fails only for a process that has just ended.
        let _ = kill_process(pid, Signal::KILL);
    }
}

/// The descendants that have not ended.
pub fn living() -> Vec<Pid> {
    all().into_iter().filter_map(|(pid, is_zombie)| (!is_zombie).then_some(pid)).collect()
}

/// Each descendant, parents first, and whether it is a zombie. A zombie's other threads may still be running.
fn all() -> Vec<(Pid, bool)> {
    let mut children: HashMap<Pid, Vec<(Pid, bool)>> = HashMap::new();
    for row in table() {
        let mut fields = row.split_whitespace();
        let pid = |field: Option<&str>| Pid::from_raw(field?.parse().ok()?);
        if let (Some(child), Some(state), Some(parent)) = (pid(fields.next()), fields.next(), pid(fields.next())) {
            children.entry(parent).or_default().push((child, state.starts_with('Z')));
        }
    }
    let mut found = children.remove(&getpid()).unwrap_or_default();
    let mut next = 0;
    while let Some(&(pid, _)) = found.get(next) {
        found.extend(children.remove(&pid).unwrap_or_default());
        next += 1;
    }
    found
}

/// A row for each process, which starts with its id, its state and its parent's id.
#[cfg(target_os = "linux")]
fn table() -> Vec<String> {
    let row = |entry: std::fs::DirEntry| {
        let pid: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The name, in brackets, may hold any bytes.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        Some(format!("{pid}{}", String::from_utf8_lossy(after_name)))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(row).collect()
}

#[cfg(not(target_os = "linux"))]
fn table() -> Vec<String> {
    use std::process::{Command, Stdio};
    let Ok(mut ps) = Command::new("/bin/ps").args(["-axo", "pid=,state=,ppid="]).stdout(Stdio::piped()).spawn() else {
        return Vec::new();
    };
    let own_row = format!("{} ", ps.id());
    let text = ps.stdout.take().and_then(|output| io::read_to_string(output).ok()).unwrap_or_default();
    // The supervisor's waiting thread may have reaped it first.
    let _ = ps.wait();
    text.lines().filter(|row| !row.trim_start().starts_with(&own_row)).map(str::to_owned).collect()
}

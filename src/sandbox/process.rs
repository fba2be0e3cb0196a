//! Watches a supervised command: one that runs to its end, or a service.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio_util::sync::CancellationToken;

use super::capture::Capture;
use super::launch::{Plan, Supervised};
use super::{Error, Output};

const CHUNK_BYTES: usize = 64 << 10;
const KEPT_AT_EACH_END: usize = 1 << 20;
const FLOOD_BYTES: u64 = 256 << 20;
const LOG_HEAD_BYTES: usize = 16 << 10;
const LOG_TAIL_BYTES: usize = 256 << 10;

/// How often a silent command's deadline and cancellation are looked at.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// Runs a plan to its end.
pub fn run(plan: &Plan, timeout: Duration, cancel: &CancellationToken) -> Result<Output, Error> {
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let ((stdout, to_stdout), (mut stderr, to_stderr)) = (pipe()?, pipe()?);
    let mut supervised = Supervised::start(plan, to_stdout.into(), to_stderr.into(), &mut stderr)?;
    let started = Instant::now();
    let mut streams = [stdout, stderr].map(Stream::new);
    let (mut timed_out, mut flooded, mut has_ended) = (false, false, false);
    while streams.iter().any(|stream| stream.pipe.is_some()) {
        let has_read = read_what_is_ready(&mut streams).map_err(|cause| Error::setup("read output", cause))?;
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        timed_out |= !flooded && started.elapsed() > timeout;
        flooded |= !timed_out && streams.iter().any(|stream| stream.capture.total() > FLOOD_BYTES);
        let is_over = timed_out || flooded;
        if is_over {
            supervised.kill();
        }
        // A process that got away from the supervisor may hold the pipes open for ever.
        if has_ended && (is_over || !has_read) {
            break;
        }
        has_ended = supervised.try_wait().is_some();
    }
    let [stdout, stderr] = streams.map(|stream| stream.capture.text());
    Ok(Output { code: supervised.wait(), stdout, stderr, timed_out, flooded })
}

fn pipe() -> Result<(PipeReader, PipeWriter), Error> {
    io::pipe().map_err(|cause| Error::setup("create a pipe", cause))
}

struct Stream {
    /// `None` after its end.
    pipe: Option<PipeReader>,
    capture: Capture,
}

impl Stream {
    fn new(pipe: PipeReader) -> Self {
        Self { pipe: Some(pipe), capture: Capture::new(KEPT_AT_EACH_END, KEPT_AT_EACH_END) }
    }
}

/// Waits a tick at most. Returns false if it passed in silence.
fn read_what_is_ready(streams: &mut [Stream]) -> io::Result<bool> {
    let open = streams.iter().filter_map(|stream| stream.pipe.as_ref());
    let mut waiting: Vec<PollFd> = open.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    let count = rustix::io::retry_on_intr(|| poll(&mut waiting, Some(&TICK)))?;
    let ready: Vec<bool> = waiting.iter().map(|pipe| !pipe.revents().is_empty()).collect();
    let mut chunk = [0; CHUNK_BYTES];
    for (stream, is_ready) in streams.iter_mut().filter(|stream| stream.pipe.is_some()).zip(ready) {
        if let Some(pipe) = stream.pipe.as_mut().filter(|_| is_ready) {
            match pipe.read(&mut chunk)? {
                0 => stream.pipe = None,
                length => stream.capture.push(&chunk[..length]),
            }
        }
    }
    Ok(count > 0)
}

/// A running service. Dropping it sends SIGTERM to all its processes, SIGKILL half a second later, and waits for them.
#[derive(Debug)]
pub struct Process {
    supervised: Supervised,
    log: Arc<Mutex<Capture>>,
    /// Disconnects when the log is complete. The lock only makes the process `Sync`.
    log_ended: Mutex<Receiver<()>>,
}

impl Process {
    pub(super) fn start(plan: &Plan) -> Result<Self, Error> {
        let (mut output, stdout) = pipe()?;
        let stderr = stdout.try_clone().map_err(|cause| Error::setup("create a pipe", cause))?;
        let supervised = Supervised::start(plan, stdout.into(), stderr.into(), &mut output)?;
        let log = Arc::new(Mutex::new(Capture::new(LOG_HEAD_BYTES, LOG_TAIL_BYTES)));
        let (reading, log_ended) = mpsc::channel();
        let written = Arc::clone(&log);
        let read = move || {
            let _until_done = reading;
            let mut chunk = vec![0; CHUNK_BYTES];
            while let Ok(length @ 1..) = rustix::io::retry_on_intr(|| rustix::io::read(&output, &mut chunk[..])) {
                written.lock().push(&chunk[..length]);
            }
        };
        let reader = std::thread::Builder::new().name("service log".into());
        reader.spawn(read).map_err(|cause| Error::setup("start a thread", cause))?;
        Ok(Self { supervised, log, log_ended: Mutex::new(log_ended) })
    }

    /// The exit status, if the service has ended. Its log is then complete.
    pub fn try_wait(&mut self) -> Option<i32> {
        let code = self.supervised.try_wait()?;
        let log_ended = self.log_ended.get_mut();
        // The wait runs out only if a process got away from the supervisor, and holds the pipe.
        let _ = log_ended.recv_timeout(Duration::from_secs(1));
        Some(code)
    }

    /// Its standard output and error, in the order written: the first 16 KiB and the last 256 KiB.
    pub fn logs(&self) -> String {
        self.log.lock().text()
    }

    /// Begins to stop it and does not wait, so that several services can stop side by side.
    pub fn ask_to_stop(&self) {
        self.supervised.terminate();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.ask_to_stop();
        self.supervised.wait();
    }
}

//! Keeps the page up to date while a run goes on, for a small share of the machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Error, publish, sweep_drafts};

const LEAST_REST: Duration = Duration::from_secs(2);
/// A rest is this many times as long as the write before it.
const REST_FACTOR: u32 = 40;
/// A large page that is rewritten for hours would wear a disk.
const BYTES_A_SECOND: u64 = 1 << 20;

/// Rewrites a run's page in the background. Its thread ends with [`finish`](Self::finish) or with the last clone.
#[derive(Clone)]
pub struct Keeper(Arc<Shared>);

struct Shared {
    run_dir: PathBuf,
    nudges: SyncSender<()>,
    /// The thread, and the sender whose drop ends its rest.
    worker: Mutex<Option<(SyncSender<()>, JoinHandle<()>)>>,
}

impl Keeper {
    /// Starts the thread, which writes nothing before the first nudge. The caller holds the run.
    pub fn start(run_dir: &Path) -> Self {
        let (nudges, nudged) = sync_channel(1);
        let (stop, stopped) = sync_channel(0);
        let dir = run_dir.to_owned();
        // With no thread to be had, the page is still written at the end.
        let thread = thread::Builder::new().name("report".into()).spawn(move || keep(&dir, &nudged, &stopped)).ok();
        let worker = Mutex::new(thread.map(|thread| (stop, thread)));
        Self(Arc::new(Shared { run_dir: run_dir.to_owned(), nudges, worker }))
    }

    /// Says that the journal has grown. It never blocks.
    pub fn nudge(&self) {
        self.0.nudges.try_send(()).ok();
    }

    /// Ends the thread and writes the last page, which does not refresh itself.
    pub fn finish(&self) -> Result<PathBuf, Error> {
        let mut worker = self.0.worker.lock();
        if let Some((stop, thread)) = worker.take() {
            drop(stop);
            self.nudge();
            thread.join().ok();
        }
        publish(&self.0.run_dir, false)
    }
}

fn keep(run_dir: &Path, nudged: &Receiver<()>, stopped: &Receiver<()>) {
    let goes_on_after = |rest| stopped.recv_timeout(rest) == Err(RecvTimeoutError::Timeout);
    sweep_drafts(run_dir);
    while nudged.recv().is_ok() && goes_on_after(Duration::ZERO) {
        let began = Instant::now();
        // A failure leaves the page before it in place, and `finish` reports one that lasts.
        let page = publish(run_dir, true).ok().and_then(|path| path.metadata().ok());
        if !goes_on_after(rest(began.elapsed(), page.map_or(0, |page| page.len()))) {
            return;
        }
    }
}

fn rest(took: Duration, bytes: u64) -> Duration {
    LEAST_REST.max(took * REST_FACTOR).max(Duration::from_secs(bytes / BYTES_A_SECOND))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_or_large_write_earns_a_long_rest() {
        assert_eq!(rest(Duration::from_millis(1), 1000), LEAST_REST);
        assert_eq!(rest(Duration::from_secs(1), 1000), Duration::from_secs(40));
        assert_eq!(rest(Duration::from_millis(1), 30 << 20), Duration::from_secs(30));
    }
}

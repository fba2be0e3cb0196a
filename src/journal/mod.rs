//! The append-only log that a run is a fold of, and the other files under `.harness/`.

mod blobs;
mod inbox;
mod lock;
mod log;
mod spool;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use jiff::Timestamp;
use parking_lot::{Mutex, RecursiveRwLock, RecursiveRwLockReadGuard};

pub use self::blobs::Blobs;
pub use self::inbox::leave_message;
use self::lock::Lock;
pub use self::lock::is_running;
use self::log::Log;
pub use self::log::read;
pub use self::spool::Spool;
use crate::domain::event::{Entry, Event, FORMAT, Live};
use crate::domain::job::{Job, Settings};
use crate::domain::ledger::{Pledge, Spend};
use crate::domain::state::State;

/// Why a journal could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The folder has no journal.
    #[error("{} is not a run: it has no .harness/events.jsonl. `harness status` lists the runs", .0.display())]
    NotARun(PathBuf),
    /// Another process has the run.
    #[error("{} is in use by another harness (process {pid}); stop that one first", dir.display())]
    Locked {
        /// The run's folder.
        dir: PathBuf,
        /// The other process.
        pid: String,
    },
    /// A later release wrote it.
    #[error("{} has format {found}, and this harness reads up to {FORMAT}; upgrade harness", path.display())]
    Newer {
        /// The journal.
        path: PathBuf,
        /// Its format.
        found: u32,
    },
    /// A line before the last is not what was written.
    #[error("{}:{line}: the journal is damaged ({cause}). Nothing was changed. Restore it from a copy, or delete \
             this line and those after it to go on from before the damage", path.display())]
    Damaged {
        /// The journal.
        path: PathBuf,
        /// The first bad line.
        line: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// The system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
}

impl Error {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

/// What a watcher is told.
#[derive(Clone, Copy, Debug)]
pub enum Signal<'a> {
    /// An event was stored and folded in.
    Stored(&'a Event),
    /// Something is going on.
    Live(&'a Live),
}

/// Follows a run. It is called with the state after each signal, and must not append.
pub type Watcher = Box<dyn Fn(Signal<'_>, &State) + Send + Sync>;

/// The folder of a run that agents never see.
pub fn private_dir(run_dir: &Path) -> PathBuf {
    run_dir.join(".harness")
}

/// Whether a folder holds a run's journal.
pub fn exists(run_dir: &Path) -> bool {
    log::path(run_dir).is_file()
}

/// When a run's journal was last written to.
pub fn last_written(run_dir: &Path) -> Option<std::time::SystemTime> {
    log::path(run_dir).metadata().and_then(|file| file.modified()).ok()
}

/// The log of a run, held open for appending, with its fold.
pub struct Journal {
    dir: PathBuf,
    /// None where nothing is to be kept.
    log: Mutex<Option<Log>>,
    state: RecursiveRwLock<State>,
    watchers: Vec<Watcher>,
    pledges: Mutex<Vec<Weak<Pledge>>>,
    _lock: Option<Lock>,
}

impl Journal {
    /// Starts the journal of a new run.
    pub fn create(run_dir: &Path, job: Job, settings: Settings) -> Result<Self, Error> {
        let private = private_dir(run_dir);
        std::fs::create_dir_all(&private).map_err(Error::at(&private))?;
        let lock = Lock::take(run_dir)?;
        let journal = Self::new(run_dir, Some((Log::create(run_dir)?, lock)), State::default());
        journal.append(Event::Started { format: FORMAT, job: Box::new(job), settings })?;
        Ok(journal)
    }

    /// Takes a run's lock and folds its journal. Nothing is written until the first append.
    pub fn open(run_dir: &Path) -> Result<Self, Error> {
        if !exists(run_dir) {
            return Err(Error::NotARun(run_dir.to_owned()));
        }
        let lock = Lock::take(run_dir)?;
        let (log, state) = Log::open(run_dir)?;
        Ok(Self::new(run_dir, Some((log, lock)), state))
    }

    /// A journal that only folds, for work outside a run. Pictures go under `dir`.
    pub fn in_memory(dir: &Path, state: State) -> Self {
        Self::new(dir, None, state)
    }

    fn new(dir: &Path, file: Option<(Log, Lock)>, state: State) -> Self {
        let (log, _lock) = file.unzip();
        Self {
            dir: dir.to_owned(),
            log: Mutex::new(log),
            state: RecursiveRwLock::new(state),
            watchers: Vec::new(),
            pledges: Mutex::default(),
            _lock,
        }
    }

    /// Adds a watcher.
    pub fn watch(&mut self, watcher: Watcher) {
        self.watchers.push(watcher);
    }

    /// The run's folder.
    pub fn run_dir(&self) -> &Path {
        &self.dir
    }

    /// The run's pictures.
    pub fn blobs(&self) -> Blobs {
        Blobs::of(&self.dir)
    }

    /// The run as it stands. Let go of it before appending.
    pub fn state(&self) -> RecursiveRwLockReadGuard<'_, State> {
        self.state.read()
    }

    /// Stores an event durably, then folds it in.
    pub fn append(&self, event: Event) -> Result<(), Error> {
        let mut log = self.log.lock();
        let entry = Entry { seq: self.state().events + 1, at: Timestamp::now(), event };
        log.iter_mut().try_for_each(|log| log.append(&entry))?;
        self.state.write().apply(entry.clone());
        self.signal(Signal::Stored(&entry.event));
        Ok(())
    }

    /// Sets money aside. `size` is given all that is spent or pledged so far, and no other pledge is made meanwhile.
    /// Append the request's bill before dropping its pledge.
    pub fn pledge<E>(&self, size: impl FnOnce(Spend) -> Result<Pledge, E>) -> Result<Arc<Pledge>, E> {
        let mut pledges = self.pledges.lock();
        pledges.retain(|pledge| pledge.strong_count() > 0);
        let mut bound: Spend = pledges.iter().filter_map(Weak::upgrade).map(|pledge| pledge.most).sum();
        bound += self.state().ledger.total;
        let pledge = Arc::new(size(bound)?);
        pledges.push(Arc::downgrade(&pledge));
        Ok(pledge)
    }

    /// Tells the watchers something that is not stored.
    pub fn tell(&self, news: Live) {
        self.signal(Signal::Live(&news));
    }

    /// Whether the disk has filled up, so that only the room kept for pausing is left.
    pub fn is_out_of_room(&self) -> bool {
        self.log.lock().as_ref().is_some_and(Log::is_out_of_room)
    }

    fn signal(&self, signal: Signal<'_>) {
        let state = self.state();
        self.watchers.iter().for_each(|watcher| watcher(signal, &state));
    }
}

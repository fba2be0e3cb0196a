//! What all hosts of one process share: the kind of sandbox, scratch space, the browser.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::browser::{self, Browser, Options, Session};
use crate::config;
use crate::sandbox::{self, Backend, Policy, Sandbox};

const SCRATCH_PREFIX: &str = "harness-tmp-";
const OWNER_FILE: &str = "owner";

/// The resources of this process.
pub struct Machine {
    /// What confines generated code.
    pub backend: Backend,
    /// Runs servers and sockets.
    pub runtime: Handle,
    /// Cancelled when the user interrupts.
    pub cancel: CancellationToken,
    /// How many checks run at once.
    pub workers: usize,
    /// The browser that the user named.
    pub chrome: Option<PathBuf>,
    /// The date that pages are shown in place of the real one. A replay sets it, since its replies may depend on it.
    pub date: OnceLock<Timestamp>,
    browser: Mutex<Option<Browser>>,
    scratch: TempDir,
    folders: AtomicUsize,
    _owner: File,
}

impl Machine {
    /// Takes scratch space, and frees what killed harnesses left of theirs.
    pub fn new(backend: Backend, runtime: Handle, cancel: CancellationToken) -> io::Result<Self> {
        let scratch =
            tempfile::Builder::new().prefix(SCRATCH_PREFIX).permissions(PermissionsExt::from_mode(0o700)).tempdir()?;
        let mut owner = File::create(scratch.path().join(OWNER_FILE))?;
        owner.lock()?;
        write!(owner, "{}", std::process::id())?;
        std::thread::spawn(sweep);
        let workers = std::thread::available_parallelism().map_or(1, usize::from).clamp(2, 8);
        Ok(Self {
            backend,
            runtime,
            cancel,
            workers,
            chrome: None,
            date: OnceLock::new(),
            browser: Mutex::default(),
            scratch,
            folders: AtomicUsize::new(0),
            _owner: owner,
        })
    }

    /// The one browser of this process, which is started on first use.
    pub fn browser(&self) -> browser::Result<Browser> {
        let mut slot = self.browser.lock();
        let browser = slot.take().map_or_else(|| Browser::launch(&browser::find(self.chrome.as_deref())?), Ok)?;
        Ok(slot.insert(browser).clone())
    }

    /// Shows that the browser opens a tab, and gives its path.
    pub fn check_browser(&self) -> browser::Result<PathBuf> {
        Session::open(&self.browser()?, Options { cancel: self.cancel.clone(), ..Options::default() })?;
        browser::find(self.chrome.as_deref())
    }

    /// The path of a folder that nothing else uses, and that is gone when we are.
    pub fn scratch(&self) -> PathBuf {
        self.scratch.path().join(self.folders.fetch_add(1, Ordering::Relaxed).to_string())
    }

    /// A sandbox on `root` with a home of its own, from which all other scratch space is hidden.
    pub fn sandbox(&self, root: &Path, adjust: impl FnOnce(&mut Policy)) -> Result<Sandbox, sandbox::Error> {
        let cache = config::cache_dir().map(|dir| dir.join("packages")).filter(|dir| fs::create_dir_all(dir).is_ok());
        let mut policy = Policy::new(root, self.scratch(), cache.unwrap_or_else(|| self.scratch.path().join("cache")));
        policy.hidden.push(self.scratch.path().to_owned());
        adjust(&mut policy);
        Sandbox::new(self.backend, policy)
    }
}

fn sweep() {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == user);
        // An owner writes its file only once it holds the lock, so an empty one belongs to a harness that is starting.
        let is_orphan = |owner: File| owner.metadata().is_ok_and(|file| file.len() > 0) && owner.try_lock().is_ok();
        if is_ours && File::open(entry.path().join(OWNER_FILE)).is_ok_and(is_orphan) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

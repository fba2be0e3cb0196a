//! One built version of an app, and the workers that run on it: each with its own services, data and browser storage.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use url::Url;

use super::Trouble;
use super::lab::Shared;
use crate::app::{App, Stage};
use crate::domain::job::Role;
use crate::host::{Host, Outfit};
use crate::llm::gateway::{Line, Tape};
use crate::sandbox::Sandbox;

/// Where a rig's apps come from.
pub(super) enum Site {
    Stage(Arc<Mutex<Stage>>),
    Url { url: Url, allow_writes: bool },
}

/// The workers on one version of an app.
pub struct Rig {
    pub(super) shared: Arc<Shared>,
    site: Site,
    /// The version's files, which nothing runs from.
    source: PathBuf,
    pool: Mutex<Pool>,
    freed: Condvar,
    /// The sources of the checks that have held in a replay on this version.
    pub(super) held: Mutex<HashSet<String>>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Arc<Host>>,
    busy: usize,
}

impl Rig {
    pub(super) fn new(shared: &Arc<Shared>, site: Site, source: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            shared: Arc::clone(shared),
            site,
            source,
            pool: Mutex::default(),
            freed: Condvar::new(),
            held: Mutex::default(),
        })
    }

    /// A host of its own for an agent. Nothing that it does reaches the workers' copies.
    pub fn spare_host(&self, role: Role) -> Result<Arc<Host>, Trouble> {
        self.host(role, |app| app.sandbox().cloned())
    }

    /// Shows whether the app starts.
    pub fn start(&self) -> Result<(), Trouble> {
        self.with_worker(|host| Ok(host.app().start(&host.cancel())?))
    }

    pub(super) fn can_reset(&self) -> bool {
        matches!(self.site, Site::Stage(_))
    }

    /// How many workers can be at work. Runs on one server would see each other's data.
    pub(super) fn width(&self) -> usize {
        if self.can_reset() { self.shared.supplies.machine.workers } else { 1 }
    }

    /// Waits for a worker, and lends it out. Its app reaches a model only while a check is being recorded.
    pub(super) fn with_worker<T>(&self, work: impl FnOnce(&Arc<Host>) -> Result<T, Trouble>) -> Result<T, Trouble> {
        let mut pool = self.pool.lock();
        self.freed.wait_while(&mut pool, |pool| pool.busy == self.width());
        pool.busy += 1;
        let idle = pool.idle.pop();
        drop(pool);

        let hire = || {
            let host = self.host(Role::Evaluator, |_| None)?;
            host.line().inspect(|line| line.replay(Tape::default()));
            Ok(host)
        };
        let host = idle.map_or_else(hire, Ok);
        let result = host.clone().and_then(|host| {
            host.set_cancel(self.shared.cancel.lock().clone());
            work(&host)
        });

        let mut pool = self.pool.lock();
        pool.busy -= 1;
        pool.idle.extend(host);
        self.freed.notify_one();
        result
    }

    /// With no sandbox of its own, a host's `fs` and `sh` see the version's files but cannot change them, nor reach
    /// the copy that is running. That is how a check gets them.
    fn host(&self, role: Role, own: impl FnOnce(&App) -> Option<Sandbox>) -> Result<Arc<Host>, Trouble> {
        let supplies = &self.shared.supplies;
        let line = supplies.line()?;
        let app = match &self.site {
            Site::Stage(stage) => stage.lock().replica(line.iter().flat_map(Line::env).collect())?,
            Site::Url { url, allow_writes } => App::at_url(url.as_str(), *allow_writes)?,
        };
        let read_only = || {
            Ok::<_, Trouble>(supplies.sandbox(&self.source)?.with(|policy| policy.read_only.push(self.source.clone()))?)
        };
        let sandbox = own(&app).map_or_else(read_only, Ok)?;
        Host::new(role, Outfit { sandbox, app, line, workspace: None }, &supplies.machine)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        std::fs::remove_dir_all(&self.source).ok();
    }
}

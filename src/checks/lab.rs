//! Keeps built copies of an app, and hands out hosts on them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::Trouble;
use super::rig::{Rig, Site};
use crate::app::{self, App, Stage};
use crate::domain::id::{Commit, ItemId};
use crate::domain::job::Role;
use crate::host::{Host, Machine, Outfit};
use crate::llm::gateway::{Gateway, Line};
use crate::sandbox::Sandbox;
use crate::workspace::Workspace;

/// A version of an app.
#[derive(Clone, Debug)]
pub enum Subject {
    /// `app/` at a commit of the run.
    Commit(Commit),
    /// A folder as it is now, less what a commit would leave out.
    Folder(PathBuf),
    /// A server that we can neither start nor reset.
    Url {
        /// Its address.
        url: Url,
        /// Whether requests that write may go to it when it is off loopback.
        allow_writes: bool,
    },
}

/// What every host of a lab is made with.
pub struct Supplies {
    /// The machine.
    pub machine: Arc<Machine>,
    /// The run whose commits are checked. No command can reach its folder.
    pub workspace: Option<Workspace>,
    /// How apps reach a model, if they may.
    pub gateway: Option<Gateway>,
    /// Recorded model replies for the first run of each check, where there is no model to ask.
    pub tapes: BTreeMap<ItemId, String>,
}

/// The supplies, and what may change while rigs are at work.
pub(super) struct Shared {
    pub supplies: Supplies,
    pub excused: Mutex<Vec<String>>,
    pub cancel: Mutex<CancellationToken>,
    /// The items whose checks have not held in some replay, on any version.
    pub faltered: Mutex<HashSet<ItemId>>,
}

/// The built copies: one of the version under test, and one of an earlier version.
pub struct Lab {
    shared: Arc<Shared>,
    current: Mutex<Bay>,
    earlier: Mutex<Bay>,
    /// Gives a folder's contents a name, and a clean copy.
    snapshots: Mutex<Option<Workspace>>,
}

/// A stage keeps its dependencies from one build to the next.
#[derive(Default)]
struct Bay {
    stage: Option<Arc<Mutex<Stage>>>,
    /// The id of what was built last, and its rig.
    built: Option<(String, Arc<Rig>)>,
}

impl Supplies {
    /// For work outside a run.
    pub fn bare(machine: &Arc<Machine>) -> Self {
        Self { machine: Arc::clone(machine), workspace: None, gateway: None, tapes: BTreeMap::new() }
    }

    pub(super) fn sandbox(&self, root: &Path) -> Result<Sandbox, Trouble> {
        Ok(self.machine.sandbox(root, |policy| {
            policy.hidden.extend(self.workspace.iter().map(|workspace| workspace.dir().to_owned()));
            policy.read_only.push(root.join(".git"));
        })?)
    }

    /// A token for one instance of the app.
    pub(super) fn line(&self) -> Result<Option<Line>, Trouble> {
        self.gateway.as_ref().map(Gateway::line).transpose().map_err(Trouble::ours)
    }

    /// A host on a folder itself. Its app starts when it is first used, on the data in `data`.
    pub fn host_on(&self, role: Role, folder: &Path, mode: app::Mode, data: &Path) -> Result<Arc<Host>, Trouble> {
        let (sandbox, line) = (self.sandbox(folder)?, self.line()?);
        let variables = line.iter().flat_map(Line::env).collect();
        let app = App::new(&sandbox, mode, data, variables, self.machine.runtime.clone())?;
        let workspace =
            self.workspace.clone().filter(|workspace| role == Role::Generator && workspace.app_dir() == folder);
        Host::new(role, Outfit { sandbox, app, line, workspace }, &self.machine)
    }
}

impl Lab {
    /// A lab with nothing built yet.
    pub fn new(supplies: Supplies) -> Arc<Self> {
        let cancel = Mutex::new(supplies.machine.cancel.clone());
        let shared = Arc::new(Shared { supplies, excused: Mutex::default(), cancel, faltered: Mutex::default() });
        Arc::new(Self { shared, current: Mutex::default(), earlier: Mutex::default(), snapshots: Mutex::default() })
    }

    /// What it was made with.
    pub fn supplies(&self) -> &Supplies {
        &self.shared.supplies
    }

    /// Names the errors that fail no gate and no check.
    pub fn excuse(&self, errors: Vec<String>) {
        *self.shared.excused.lock() = errors;
    }

    /// Changes the token that ends builds and checks.
    pub fn set_cancel(&self, cancel: CancellationToken) {
        *self.shared.cancel.lock() = cancel;
    }

    /// The rig of a version, which is built unless it was the last one asked for.
    pub fn rig(&self, subject: &Subject) -> Result<Arc<Rig>, Trouble> {
        self.load(&mut self.current.lock(), subject)
    }

    /// Works on an earlier commit. No other can take its place meanwhile.
    pub(super) fn on_earlier<T>(
        &self,
        commit: &Commit,
        work: impl FnOnce(&Rig) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        let mut bay = self.earlier.lock();
        work(&*self.load(&mut bay, &Subject::Commit(commit.clone()))?)
    }

    fn load(&self, bay: &mut Bay, subject: &Subject) -> Result<Arc<Rig>, Trouble> {
        let (workspace, commit) = match subject {
            Subject::Url { url, allow_writes } => {
                let site = Site::Url { url: url.clone(), allow_writes: *allow_writes };
                let make = || (url.to_string(), Rig::new(&self.shared, site, self.supplies().machine.scratch()));
                return Ok(Arc::clone(&bay.built.get_or_insert_with(make).1));
            }
            Subject::Commit(commit) => {
                (self.supplies().workspace.clone().ok_or(Trouble::ours("there is no run"))?, commit.clone())
            }
            Subject::Folder(folder) => self.snapshot(folder).map_err(Trouble::ours)?,
        };
        let contents = workspace.app_tree(&commit).map_err(Trouble::ours)?;
        bay.built.take_if(|(built, _)| *built != contents);
        if let Some((_, rig)) = &bay.built {
            return Ok(Arc::clone(rig));
        }
        let (machine, source) = (&self.supplies().machine, self.supplies().machine.scratch());
        workspace.export(&commit, &source).map_err(Trouble::ours)?;
        let stage = match &bay.stage {
            Some(stage) => Arc::clone(stage),
            None => {
                let stage = Stage::new(
                    &self.supplies().sandbox(&machine.scratch())?,
                    &machine.scratch(),
                    machine.runtime.clone(),
                )?;
                Arc::clone(bay.stage.insert(Arc::new(Mutex::new(stage))))
            }
        };
        let cancel = self.shared.cancel.lock().clone();
        stage.lock().build(&source, &cancel)?;
        Ok(Arc::clone(&bay.built.insert((contents, Rig::new(&self.shared, Site::Stage(stage), source))).1))
    }

    fn snapshot(&self, folder: &Path) -> Result<(Workspace, Commit), crate::workspace::Error> {
        let mut snapshots = self.snapshots.lock();
        let workspace = match snapshots.take() {
            Some(workspace) => workspace,
            None => Workspace::create(&self.supplies().machine.scratch())?,
        };
        let commit = snapshots.insert(workspace.clone()).import_folder(folder)?.id;
        Ok((workspace, commit))
    }
}

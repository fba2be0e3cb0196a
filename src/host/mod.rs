//! What programs act on: one file for each global, over the layers below.

mod fs;
mod machine;
mod search;
mod sh;
mod store;
mod tree;
pub mod watch;

use std::fmt::Display;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

pub use self::machine::Machine;
use self::watch::{Effect, Watch};
use crate::domain::job::Role;
use crate::sandbox::{Access, Files, FilesError, Sandbox};
use crate::script::{Block, Fault, Global, Setup};

/// The most pictures that one program can attach.
const MAX_PICTURES: usize = 8;

/// One agent's, or one check's, hold on an app. It lives on between programs.
pub struct Host {
    role: Role,
    sandbox: Sandbox,
    files: Files,
    cancel: Mutex<CancellationToken>,
    watch: Mutex<Watch>,
    store: Mutex<Option<String>>,
    pending: Mutex<Vec<Block>>,
    pictures: Mutex<Vec<Vec<u8>>>,
    trouble: Mutex<Option<String>>,
    /// Last, so that its scratch space outlives what runs in it.
    _machine: Arc<Machine>,
}

/// What a program left with its host.
#[derive(Debug, Default)]
pub struct Aftermath {
    /// What happened in the page meanwhile.
    pub news: Vec<String>,
    /// The screenshots that it took.
    pub pictures: Vec<Vec<u8>>,
    /// Our own fault, if one halted it.
    pub trouble: Option<String>,
}

impl Host {
    /// A host on the sandbox's root. Only the generator's can write there with `fs`.
    pub fn new(role: Role, sandbox: Sandbox, machine: &Arc<Machine>) -> Result<Arc<Self>, FilesError> {
        let files = sandbox.files(if role == Role::Generator { Access::ReadWrite } else { Access::ReadOnly })?;
        Ok(Arc::new(Self {
            role,
            sandbox,
            files,
            cancel: Mutex::new(machine.cancel.clone()),
            watch: Mutex::default(),
            store: Mutex::default(),
            pending: Mutex::default(),
            pictures: Mutex::default(),
            trouble: Mutex::default(),
            _machine: Arc::clone(machine),
        }))
    }

    /// What a program of this host's role starts with.
    pub fn setup(self: &Arc<Self>, cancel: CancellationToken) -> Setup {
        let mut globals: Vec<Global> = vec![store::global(self), fs::global(self)];
        if self.role != Role::Planner {
            globals.push(sh::global(self));
            globals.extend(tree::global(self));
        }
        *self.cancel.lock() = cancel.clone();
        let host = Arc::clone(self);
        let apply = Box::new(move |block: &Block| fs::apply(&host, block));
        Setup { globals, cancel, spill_dir: Some(self.sandbox.tmp()), apply, ..Setup::default() }
    }

    /// Collects what the last program left.
    pub fn aftermath(&self) -> Aftermath {
        Aftermath {
            news: Vec::new(),
            pictures: std::mem::take(&mut self.pictures.lock()),
            trouble: self.trouble.lock().take(),
        }
    }

    /// The app's files.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The watch on the check that is running, if one is.
    pub fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock()
    }

    /// The programs' `store` as JSON, once one has used it.
    pub fn store(&self) -> MutexGuard<'_, Option<String>> {
        self.store.lock()
    }

    /// The blocks that `fs.applyPending()` would apply.
    pub fn pending(&self) -> MutexGuard<'_, Vec<Block>> {
        self.pending.lock()
    }

    /// The token of the program that is running.
    pub fn cancel(&self) -> CancellationToken {
        self.cancel.lock().clone()
    }

    /// Ends the program over a fault of our own. It pauses the run, and is never held against the app or the model.
    pub fn halt(&self, cause: impl Display) -> Fault {
        self.trouble.lock().get_or_insert_with(|| cause.to_string());
        Fault::Halt
    }

    /// Asks the watch whether to make a call. See [`Watch::admit`].
    pub fn admit(&self, effect: Effect, call: &str) -> Result<bool, Fault> {
        self.watch().admit(effect, call)
    }

    /// Adds a picture to the program's result.
    pub fn attach(&self, picture: Vec<u8>) -> Result<(), Fault> {
        let mut pictures = self.pictures.lock();
        if pictures.len() == MAX_PICTURES {
            return Err(Fault::Throw(format!(
                "one program can take {MAX_PICTURES} screenshots; take the rest in the next"
            )));
        }
        pictures.push(picture);
        Ok(())
    }
}

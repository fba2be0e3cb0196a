//! Confines the code that agents write, and owns every process that it starts.
//!
//! A [`Policy`] becomes a view of the file system and a scrubbed environment. Each command runs under a supervisor, a
//! second copy of our own executable, which applies the [`Backend`] and ends the command's whole process tree when the
//! command ends or we do. [`Files`] holds our own file access to the same policy. `docs/security.md` has the threat
//! model.

mod backend;
mod bubblewrap;
mod capture;
mod command;
mod descendants;
mod environment;
mod files;
#[cfg(target_os = "linux")]
mod landlock;
mod launch;
mod policy;
mod process;
mod readable;
mod registries;
mod seatbelt;
mod supervisor;
mod view;
mod walk;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

pub use backend::{Backend, Gap};
pub use command::{Command, Output};
pub use files::{Access, Files, FilesError, MAX_READ_BYTES, Problem};
pub use policy::Policy;
pub use process::Process;
pub use supervisor::supervise_if_asked;

use environment::Environment;
use launch::Plan;
use view::View;

/// Why a command did not run to its end. A command that ran and failed is an [`Output`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller's token was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// The command cannot be run as it is written: the fault of its author.
    #[error("{0}")]
    Command(String),
    /// This machine cannot confine commands in the way asked for.
    #[error("{0}")]
    Unavailable(String),
    /// Our own fault, or the machine's.
    #[error("the sandbox could not {doing}: {cause}")]
    Setup {
        /// The step that failed.
        doing: String,
        /// What the system said.
        cause: String,
    },
}

impl Error {
    fn setup(doing: impl Into<String>, cause: impl ToString) -> Self {
        Self::Setup { doing: doing.into(), cause: cause.to_string() }
    }
}

/// Runs commands under one policy. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Sandbox(Arc<Prepared>);

#[derive(Debug)]
struct Prepared {
    backend: Backend,
    policy: Policy,
    user: Environment,
    inside: Environment,
    view: View,
}

impl Sandbox {
    /// Creates the policy's folders, and finds toolchains and registry settings through this process's environment.
    pub fn new(backend: Backend, policy: Policy) -> Result<Self, Error> {
        Self::for_environment(backend, policy, std::env::vars_os())
    }

    /// As [`Sandbox::new`], for a user whose environment is `variables`.
    pub fn for_environment(
        backend: Backend,
        policy: Policy,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Self, Error> {
        Self::prepare(backend, policy, variables.into_iter().collect())
    }

    /// Another sandbox like this one, with a changed policy.
    pub fn with(&self, change: impl FnOnce(&mut Policy)) -> Result<Self, Error> {
        let mut policy = self.0.policy.clone();
        change(&mut policy);
        Self::prepare(self.0.backend, policy, self.0.user.clone())
    }

    fn prepare(backend: Backend, asked: Policy, user: Environment) -> Result<Self, Error> {
        let policy = asked.realize()?;
        let named_by_settings = registries::carry_over(&user, &policy);
        let mut view = View::new(&policy, readable::outside(&user, named_by_settings));
        view.keep_links_to(asked.writable.iter().chain([&asked.root]));
        let inside = user.scrubbed(&policy);
        Ok(Self(Arc::new(Prepared { backend, policy, user, inside, view })))
    }

    /// What confines the commands.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// The policy, with real, absolute paths.
    pub fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// The folder in which commands start.
    pub fn root(&self) -> &Path {
        &self.0.policy.root
    }

    /// The commands' `$HOME`.
    pub fn home(&self) -> PathBuf {
        self.0.policy.home()
    }

    /// Writes the user's registry and tool version settings again, into a home that has been emptied.
    pub fn restore_settings(&self) {
        registries::carry_over(&self.0.user, &self.0.policy);
    }

    /// The commands' `$TMPDIR`. It has the same path for us. Under bubblewrap it is also their `/tmp`.
    pub fn tmp(&self) -> PathBuf {
        self.0.policy.tmp()
    }

    /// Our own access to the root, under the same policy as the commands'.
    pub fn files(&self, access: Access) -> Result<Files, FilesError> {
        Ok(Files::open(self.root(), access)?.restricted(&self.0.policy.read_only, &self.0.policy.hidden))
    }

    /// Runs a command to its end, with no input. Nothing that it started is left when this returns.
    pub fn run(&self, command: &Command, cancel: &CancellationToken) -> Result<Output, Error> {
        process::run(&self.plan(command)?, command.timeout, cancel)
    }

    /// Starts a service, which has no time-out. It ends when the [`Process`] is dropped, or we die.
    pub fn spawn(&self, command: &Command) -> Result<Process, Error> {
        Process::start(&self.plan(command)?)
    }

    fn plan(&self, command: &Command) -> Result<Plan, Error> {
        let Prepared { backend, policy, inside, view, .. } = &*self.0;
        command.validate()?;
        let cwd = command.start_folder(&policy.root, view)?;
        Plan::new(*backend, policy, view.as_it_is_now()?, inside, command, cwd)
    }
}

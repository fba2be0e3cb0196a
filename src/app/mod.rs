//! Runs the app under construction or test: installs, builds and serves it, and gives it back its empty data.
//!
//! An [`App`] is a folder run in place, a replica of a [`Stage`], or somebody else's URL. `docs/apps.md` has the manual.

mod database;
mod error;
mod folder;
mod infer;
mod install;
mod instance;
mod manifest;
mod mirror;
mod port;
mod ready;
mod replica;
mod serve;
mod stage;
mod stateless;
mod survey;
mod toolchain;

use std::path::{Path, PathBuf};

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use url::{Host, Origin, Url};

pub use error::Error;
pub use manifest::holds_app;
pub use stage::Stage;
pub use toolchain::check_toolchains;

use crate::sandbox::Sandbox;
use folder::Folder;
use instance::Instance;
use replica::Replica;

/// Variables for an app's services, on top of those that every service gets.
pub type Env = Vec<(String, String)>;

/// Which of an app's commands run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Each service's `dev` command, where it has one. Edits are picked up.
    Dev,
    /// `build`, then each service's `run` command.
    Built,
}

/// One app. Nothing runs until it is started, and nothing is left once it is dropped.
pub struct App(Kind);

enum Kind {
    Folder(Box<Folder>),
    Replica(Box<Replica>),
    Remote { url: Url, allow_writes: bool },
}

impl App {
    /// The app in the sandbox's root, run in place. Only a reset empties `data_dir`.
    pub fn new(sandbox: &Sandbox, mode: Mode, data_dir: &Path, env: Env, runtime: Handle) -> Result<Self, Error> {
        Ok(Self(Kind::Folder(Box::new(Folder::new(sandbox, mode, data_dir, env, runtime)?))))
    }

    /// A server that we can neither start nor reset.
    pub fn at_url(url: &str, allow_writes: bool) -> Result<Self, Error> {
        match Url::parse(url) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(Kind::Remote { url, allow_writes })),
            _ => Err(Error::Misuse(format!("{url:?} is not a URL that starts with http:// or https://"))),
        }
    }

    /// Does whatever is left to do for the app to be up: install, build, serve, wait. Quick when that is nothing.
    ///
    /// A service that has died is an error once, unless [`App::died`] has told of it; the next call starts it again.
    pub fn start(&mut self, cancel: &CancellationToken) -> Result<(), Error> {
        match &mut self.0 {
            Kind::Folder(folder) => folder.start(cancel),
            Kind::Replica(replica) => replica.start(cancel),
            Kind::Remote { .. } => Ok(()),
        }
    }

    /// Stops the services and starts them again in the same folder, on the same ports if they can bind them again.
    pub fn restart(&mut self, empty_data: bool, cancel: &CancellationToken) -> Result<(), Error> {
        match &mut self.0 {
            Kind::Folder(folder) => folder.restart(empty_data, cancel),
            Kind::Replica(replica) => replica.restart(empty_data, cancel),
            Kind::Remote { url, .. } => Err(not_ours(url, "restart it")),
        }
    }

    /// Leaves the app up and as after a first start, as fast as it can. A replica changes places with a spare, so its
    /// URLs and its sandbox must be read again. Does nothing where [`App::can_reset`] is false.
    pub fn reset_data(&mut self, cancel: &CancellationToken) -> Result<(), Error> {
        match &mut self.0 {
            Kind::Folder(folder) => folder.restart(true, cancel),
            Kind::Replica(replica) => replica.reset(cancel),
            Kind::Remote { .. } => Ok(()),
        }
    }

    /// False for a bare URL.
    pub fn can_reset(&self) -> bool {
        !matches!(self.0, Kind::Remote { .. })
    }

    /// False for a URL off loopback, unless its user has allowed writes.
    pub fn allows_writes(&self) -> bool {
        let Kind::Remote { url, allow_writes: false } = &self.0 else { return true };
        match url.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// The address of a service of a started app. By default that of the last, which the browser opens.
    pub fn url(&self, service: Option<&str>) -> Result<Url, Error> {
        match (&self.0, service) {
            (Kind::Remote { url, .. }, None) => Ok(url.clone()),
            _ => self.instance("name its services")?.url(service),
        }
    }

    /// Everywhere that `page` and `http` may go.
    pub fn origins(&self) -> Vec<Origin> {
        match &self.0 {
            Kind::Remote { url, .. } => vec![url.origin()],
            _ => self.local().map(Instance::origins).unwrap_or_default(),
        }
    }

    /// What one service, or every one, has printed since it last started.
    pub fn logs(&self, service: Option<&str>) -> Result<String, Error> {
        self.instance("read its logs")?.logs(service)
    }

    /// Tells, once, of services that have ended by themselves, with the end of their logs.
    pub fn died(&mut self) -> Option<String> {
        match &mut self.0 {
            Kind::Folder(folder) => folder.instance.died(),
            Kind::Replica(replica) => replica.instance_mut()?.died(),
            Kind::Remote { .. } => None,
        }
    }

    /// For an agent's own commands and file access: the folder that the app now runs in, and its data.
    pub fn sandbox(&self) -> Option<&Sandbox> {
        match &self.0 {
            Kind::Folder(folder) => Some(folder.instance.sandbox()),
            Kind::Replica(replica) => Some(replica.shell()),
            Kind::Remote { .. } => None,
        }
    }

    /// What the services get but for `$PORT`, for an agent's own commands. It has URLs once the app has been started.
    pub fn shell_env(&self) -> Env {
        self.local().map(Instance::env).unwrap_or_default()
    }

    /// The real paths of the SQLite files in `$DATA_DIR`, or else of those beside the code.
    pub fn databases(&self) -> Result<Vec<PathBuf>, Error> {
        let instance = self.instance("read its database")?;
        let in_data = database::find(&instance.data_files()?);
        Ok(if in_data.is_empty() { database::find(&instance.files()?) } else { in_data })
    }

    fn local(&self) -> Option<&Instance> {
        match &self.0 {
            Kind::Folder(folder) => Some(&folder.instance),
            Kind::Replica(replica) => replica.instance(),
            Kind::Remote { .. } => None,
        }
    }

    fn instance(&self, purpose: &str) -> Result<&Instance, Error> {
        self.local().ok_or_else(|| match &self.0 {
            Kind::Remote { url, .. } => not_ours(url, purpose),
            _ => Error::not_started(),
        })
    }
}

fn not_ours(url: &Url, purpose: &str) -> Error {
    Error::Misuse(format!("the app is the server at {url}, which the harness did not start, so it cannot {purpose}"))
}

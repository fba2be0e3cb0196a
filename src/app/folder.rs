//! An app run in its own folder, which somebody may be editing.

use std::path::{Path, PathBuf};

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::install::{self, Fingerprint};
use super::instance::Instance;
use super::manifest::{Manifest, Server, Service};
use super::ready::Probe;
use super::survey::Survey;
use super::{Env, Error, Mode, database};
use crate::sandbox::{Files, Sandbox};

pub(super) struct Folder {
    pub instance: Instance,
    mode: Mode,
    /// The last install, for one that leaves no folder to stamp.
    installed: Option<Fingerprint>,
    /// The manifest and the code that the services were last started on.
    started_on: Option<(Manifest, u64)>,
    /// The SQLite files that were beside the code before the app first ran. They are somebody's work, not its data.
    own_databases: Option<Vec<PathBuf>>,
}

impl Folder {
    pub fn new(sandbox: &Sandbox, mode: Mode, data: &Path, env: Env, runtime: Handle) -> Result<Self, Error> {
        let sandbox = sandbox.with(|policy| policy.writable.push(data.into()))?;
        let data = data.canonicalize().map_err(Error::io(data))?;
        let instance = Instance::new(sandbox, data, mode, env, runtime, None);
        Ok(Self { instance, mode, installed: None, started_on: None, own_databases: None })
    }

    pub fn start(&mut self, cancel: &CancellationToken) -> Result<(), Error> {
        let files = install::files(self.instance.sandbox())?;
        let manifest = Manifest::load(&files)?;
        let survey = Survey::of(files.root());
        let signature = survey.code_signature();
        let death = self.instance.died();
        let has_installed = self.install(&manifest, &files, &survey, cancel)?;
        let is_current =
            |(before, code): &(Manifest, u64)| *before == manifest && (self.mode == Mode::Built || *code == signature);
        if !has_installed && self.started_on.as_ref().is_some_and(is_current) {
            return death.map_or_else(|| self.instance.start(cancel), |death| Err(Error::App(death)));
        }

        self.started_on = None;
        self.instance.configure(&manifest.services)?;
        self.instance.stop(misses_edits);
        if let Some(build) = manifest.build_for(self.mode) {
            install::run("build", build, self.instance.sandbox(), cancel)?;
        }
        self.own_databases.get_or_insert_with(|| database::find(&files));
        let result = self.instance.start(cancel);
        // Taken last, since building and starting write code too.
        self.started_on = Some((manifest, Survey::of(files.root()).code_signature()));
        result
    }

    /// Of the files beside the code, only a new SQLite file is certainly data. Any other may be somebody's work.
    pub fn restart(&mut self, empty_data: bool, cancel: &CancellationToken) -> Result<(), Error> {
        self.instance.stop(|_| true);
        if empty_data {
            self.instance.empty_data()?;
            if let Some(own) = &self.own_databases {
                let files = install::files(self.instance.sandbox())?;
                let made = database::find(&files).into_iter().filter(|path| !own.contains(path));
                made.for_each(|path| database::remove(&files, &path));
            }
        }
        self.start(cancel)
    }

    /// Says whether it had to.
    fn install(
        &mut self,
        manifest: &Manifest,
        files: &Files,
        survey: &Survey,
        cancel: &CancellationToken,
    ) -> Result<bool, Error> {
        let Some(command) = &manifest.install else { return Ok(false) };
        let wanted = Fingerprint::of(command, files, survey);
        if self.installed.as_ref() == Some(&wanted)
            || wanted.is_stamped_on(files, &install::stamped(files, &survey.installed))
        {
            return Ok(false);
        }
        self.instance.stop(|_| true);
        (self.installed, self.started_on) = (None, None);
        install::unstamp(files, &survey.installed)?;
        install::run("install", command, self.instance.sandbox(), cancel)?;
        // An install may write a lock file, which is no reason for another.
        let survey = Survey::of(files.root());
        let done = Fingerprint::of(command, files, &survey);
        done.stamp(files, &survey.installed)?;
        self.installed = survey.installed.is_empty().then_some(done);
        Ok(true)
    }
}

/// A service with a `dev` command reloads itself, and a database has no code to reload.
fn misses_edits(service: &Service) -> bool {
    let Server::Command(commands) = &service.server else { return false };
    commands.dev.is_none() && !matches!(Probe::new(&commands.ready, &commands.run, false), Probe::Postgres)
}

//! A built copy of an app that is kept from one commit to the next. Nothing runs in it; its replicas do.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::install::{self, Fingerprint};
use super::manifest::Manifest;
use super::replica::Replica;
use super::survey::{Survey, is_compiled};
use super::{App, Env, Error, Kind, mirror, stateless};
use crate::sandbox::{Access, Files, Sandbox};

/// Builds source trees, one at a time, and installs only when the dependencies have changed.
pub struct Stage {
    sandbox: Sandbox,
    runtime: Handle,
    built: Option<Arc<Built>>,
}

/// What replicas are made from.
pub(super) struct Built {
    /// On the stage's folder.
    pub sandbox: Sandbox,
    pub runtime: Handle,
    pub manifest: Manifest,
    /// The folders of installed packages, which replicas link to.
    pub shared: HashSet<PathBuf>,
    /// The names of the services that remember nothing.
    pub stateless: HashSet<String>,
    /// Cancelled once the stage has moved on to other source.
    pub outdated: CancellationToken,
}

impl Stage {
    /// A stage in `dir`, which is all its own: whatever is there is replaced. A folder that held a stage before saves
    /// the install. It is confined as `like` is, and its replicas live in that sandbox's scratch space.
    pub fn new(like: &Sandbox, dir: &Path, runtime: Handle) -> Result<Self, Error> {
        let scratch = tempfile::Builder::new().prefix("").rand_bytes(4).tempdir_in(&like.policy().scratch);
        let scratch = scratch.map_err(Error::io(&like.policy().scratch))?.keep();
        let sandbox = like.with(|policy| {
            policy.hidden.push(std::mem::replace(&mut policy.scratch, scratch));
            policy.root = dir.into();
            policy.writable.clear();
            policy.read_only.clear();
        })?;
        Ok(Self { sandbox, runtime, built: None })
    }

    /// Makes the stage a clean build of the tree in `source`, which is only read. Of the build before, only installed
    /// packages stay, and its replicas refuse to go on.
    pub fn build(&mut self, source: &Path, cancel: &CancellationToken) -> Result<(), Error> {
        if let Some(before) = self.built.take() {
            before.outdated.cancel();
        }
        let source = Files::open(source, Access::ReadOnly).map_err(|error| Error::Ours(error.to_string()))?;
        let manifest = Manifest::load(&source)?;
        let (root, files) = (self.sandbox.root(), install::files(&self.sandbox)?);
        let survey = Survey::of(source.root());
        let wanted = manifest.install.as_ref().map(|command| (command, Fingerprint::of(command, &source, &survey)));
        let installed = install::stamped(&files, &Survey::of(root).installed);
        let stands = wanted.as_ref().is_some_and(|(_, wanted)| wanted.is_stamped_on(&files, &installed));

        let kept: Vec<_> = installed.iter().filter(|_| stands).map(|folder| root.join(folder)).collect();
        mirror::empty(root, &kept).and_then(|()| mirror::overlay(source.root(), root)).map_err(Error::io(root))?;
        if let Some((command, wanted)) = wanted.filter(|_| !stands) {
            self.install(command, &wanted, &files, cancel)?;
        }
        if let Some(build) = &manifest.build {
            install::run("build", build, &self.sandbox, cancel)?;
        }

        let stateless = manifest.services.iter().filter(|service| stateless::is_stateless(service, &files));
        self.built = Some(Arc::new(Built {
            sandbox: self.sandbox.clone(),
            runtime: self.runtime.clone(),
            shared: Survey::of(root).installed.iter().map(|folder| root.join(folder)).collect(),
            stateless: stateless.map(|service| service.name.clone()).collect(),
            manifest,
            outdated: CancellationToken::new(),
        }));
        Ok(())
    }

    /// A disposable copy of the last build, with its own folder, services, ports and data. Nothing done in it reaches
    /// the stage or another replica. It is not yet started.
    pub fn replica(&self, env: Env) -> Result<App, Error> {
        let built = self.built.clone().ok_or_else(|| Error::Ours("the stage holds no finished build".into()))?;
        Ok(App(Kind::Replica(Box::new(Replica::new(built, env)?))))
    }

    fn install(
        &self,
        command: &str,
        wanted: &Fingerprint,
        files: &Files,
        cancel: &CancellationToken,
    ) -> Result<(), Error> {
        let before = Survey::of(files.root());
        install::run("install", command, &self.sandbox, cancel).map_err(|error| match error {
            Error::App(message) if install::is_offline(&message) => Error::Ours(message),
            other => other,
        })?;
        let after = Survey::of(files.root());
        // An install that also builds or seeds depends on the source, so it must run for each commit.
        let has_built = own_files(&before) != own_files(&after)
            || after.installed.iter().any(|folder| is_compiled(&files.root().join(folder)));
        if has_built { Ok(()) } else { wanted.stamp(files, &after.installed) }
    }
}

fn own_files(survey: &Survey) -> Vec<(&PathBuf, Option<std::time::SystemTime>)> {
    let own = survey.files.iter().filter(|(path, _)| !install::is_bookkeeping(path));
    own.map(|(path, metadata)| (path, metadata.modified().ok())).collect()
}

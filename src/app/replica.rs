//! A disposable copy of a stage, and the reset that runs before every check.
//!
//! An app may keep data in `$DATA_DIR`, beside its code, in its home or temporary folder, or in memory. So a reset
//! stops the services, puts back every one of those folders, and starts the services again. To hide the wait, two
//! copies take turns: while a check uses one, the other is reset in the background.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::instance::Instance;
use super::stage::Built;
use super::{Env, Error, Mode, mirror};
use crate::sandbox::{Access, Sandbox};

const CANCEL_POLL: Duration = Duration::from_millis(20);

pub(super) struct Replica {
    built: Arc<Built>,
    env: Env,
    /// Absent only after a reset was cancelled, when every copy is among the spares.
    current: Option<Copy>,
    /// That of the copy that is or last was current.
    shell: Sandbox,
    spares: VecDeque<Spare>,
    /// Cleared for an app that cannot run twice at once, as one that also takes a fixed port cannot.
    can_run_twice: bool,
    dropped: CancellationToken,
}

/// One folder, data folder and set of services. The services go before the folder does.
struct Copy {
    instance: Instance,
    /// For an agent's commands, with a home and temporary folder that outlast a reset.
    shell: Sandbox,
    built: Arc<Built>,
    dir: TempDir,
}

/// A copy that is being reset.
struct Spare {
    done: Receiver<(Copy, Result<(), Error>)>,
    thread: JoinHandle<()>,
}

impl Replica {
    pub fn new(built: Arc<Built>, env: Env) -> Result<Self, Error> {
        let copy = Copy::new(&built, &env)?;
        copy.put_back()?;
        Ok(Self {
            shell: copy.shell.clone(),
            current: Some(copy),
            spares: VecDeque::new(),
            can_run_twice: true,
            dropped: CancellationToken::new(),
            built,
            env,
        })
    }

    pub fn instance(&self) -> Option<&Instance> {
        Some(&self.current.as_ref()?.instance)
    }

    pub fn instance_mut(&mut self) -> Option<&mut Instance> {
        Some(&mut self.current.as_mut()?.instance)
    }

    pub fn shell(&self) -> &Sandbox {
        &self.shell
    }

    pub fn start(&mut self, cancel: &CancellationToken) -> Result<(), Error> {
        let instance = &mut self.current(cancel)?.instance;
        instance.died().map_or_else(|| instance.start(cancel), |death| Err(Error::App(death)))
    }

    pub fn restart(&mut self, empty_data: bool, cancel: &CancellationToken) -> Result<(), Error> {
        let copy = self.current(cancel)?;
        if empty_data {
            return copy.reset(cancel);
        }
        copy.instance.stop(|_| true);
        copy.instance.start(cancel)
    }

    pub fn reset(&mut self, cancel: &CancellationToken) -> Result<(), Error> {
        let remembers = self.built.stateless.len() < self.built.manifest.services.len();
        let was_up = self.current(cancel)?.instance.is_up();
        if !remembers || !self.can_run_twice {
            return self.current(cancel)?.reset(cancel);
        }
        if !was_up && self.spares.is_empty() {
            // An app that does not start at all is found out here, with no second copy to confuse matters.
            self.current(cancel)?.reset(cancel)?;
            return self.warm(Copy::new(&self.built, &self.env)?);
        }
        if self.spares.is_empty() {
            self.warm(Copy::new(&self.built, &self.env)?)?;
        }
        if let Some(used) = self.current.take() {
            self.warm(used)?;
        }
        self.current(cancel).map(drop)
    }

    /// The current copy, which the first spare becomes if there is none.
    fn current(&mut self, cancel: &CancellationToken) -> Result<&mut Copy, Error> {
        if self.built.outdated.is_cancelled() {
            return Err(Error::Ours("this copy of the app is of a build that has since been replaced".into()));
        }
        let (mut copy, result) = match self.current.take() {
            Some(copy) => return Ok(self.current.insert(copy)),
            None => self.next_spare(cancel)?,
        };
        let is_sound = result.is_ok() && copy.instance.died().is_none();
        self.shell = copy.shell.clone();
        if !is_sound {
            // Only a failure with no other copy beside it is the app's.
            self.can_run_twice = false;
            self.drop_spares();
        }
        let copy = self.current.insert(copy);
        if !is_sound {
            copy.reset(cancel)?;
        }
        Ok(copy)
    }

    fn next_spare(&mut self, cancel: &CancellationToken) -> Result<(Copy, Result<(), Error>), Error> {
        let lost = || Error::Ours("the thread that resets the app has ended".into());
        loop {
            match self.spares.front().ok_or_else(lost)?.done.recv_timeout(CANCEL_POLL) {
                Ok(done) => {
                    self.spares.pop_front();
                    return Ok(done);
                }
                Err(RecvTimeoutError::Timeout) if cancel.is_cancelled() => return Err(Error::Cancelled),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(lost()),
            }
        }
    }

    fn warm(&mut self, mut copy: Copy) -> Result<(), Error> {
        let (sender, done) = mpsc::channel();
        let dropped = self.dropped.clone();
        let work = move || {
            let result = copy.reset(&dropped);
            // With nobody left to take it, the copy ends here.
            let _ = sender.send((copy, result));
        };
        let thread = std::thread::Builder::new().name("spare app".into()).spawn(work);
        let thread = thread.map_err(|cause| Error::Ours(format!("cannot start a thread: {cause}")))?;
        self.spares.push_back(Spare { done, thread });
        Ok(())
    }

    fn drop_spares(&mut self) {
        self.dropped.cancel();
        for Spare { done, thread } in self.spares.drain(..) {
            drop(done);
            // A panic there has been printed, and its copy dropped.
            let _ = thread.join();
        }
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.drop_spares();
    }
}

impl Copy {
    fn new(built: &Arc<Built>, env: &Env) -> Result<Self, Error> {
        let scratch = &built.sandbox.policy().scratch;
        let dir = tempfile::Builder::new().prefix("").rand_bytes(4).tempdir_in(scratch).map_err(Error::io(scratch))?;
        let data = dir.path().join("data");
        let sandbox = built.sandbox.with(|policy| {
            policy.read_only.push(std::mem::replace(&mut policy.root, dir.path().join("app")));
            policy.scratch = dir.path().into();
            // The next install reads the shared cache, so a replica must not be able to write it.
            policy.cache = dir.path().join("cache");
            policy.writable.push(data.clone());
        })?;
        let shell = sandbox.with(|policy| policy.scratch = dir.path().join("sh"))?;
        // The static server follows no link out of its folder, as those to installed packages are.
        let site = (!built.shared.is_empty()).then(|| built.sandbox.files(Access::ReadOnly)).transpose()?;
        let mut instance = Instance::new(sandbox, data, Mode::Built, env.clone(), built.runtime.clone(), site);
        instance.configure(&built.manifest.services)?;
        Ok(Self { instance, shell, built: Arc::clone(built), dir })
    }

    fn reset(&mut self, cancel: &CancellationToken) -> Result<(), Error> {
        self.instance.died();
        self.instance.stop(|service| !self.built.stateless.contains(&service.name));
        self.put_back()?;
        self.instance.start(cancel)
    }

    /// Undoes all that the app can have written.
    fn put_back(&self) -> Result<(), Error> {
        let sandbox = self.instance.sandbox();
        self.instance.empty_data()?;
        let (tmp, home) = (sandbox.tmp(), sandbox.home());
        mirror::empty(&tmp, &mount_points(&tmp)).map_err(Error::io(&tmp))?;
        mirror::empty(&home, &[]).map_err(Error::io(&home))?;
        sandbox.restore_settings();
        mirror::mirror(self.built.sandbox.root(), sandbox.root(), &self.built.shared).map_err(Error::io(sandbox.root()))
    }
}

/// The empty entries of a private `/tmp` on which the sandbox mounts those of the real one. To remove one would take
/// its files from a service that stays up.
fn mount_points(tmp: &Path) -> Vec<PathBuf> {
    let is_empty = |path: &Path| match path.symlink_metadata() {
        Ok(entry) if entry.is_dir() => path.read_dir().is_ok_and(|mut inside| inside.next().is_none()),
        entry => entry.is_ok_and(|entry| entry.len() == 0),
    };
    let entries = tmp.read_dir().into_iter().flatten().flatten();
    let namesakes = entries.filter(|entry| Path::new("/tmp").join(entry.file_name()).exists());
    namesakes.map(|entry| entry.path()).filter(|path| is_empty(path)).collect()
}

impl Drop for Copy {
    fn drop(&mut self) {
        self.instance.stop(|_| true);
        // Unlike the folder's own removal, this copes with read-only folders. What is left goes with the scratch space.
        let _ = mirror::remove(self.dir.path());
    }
}

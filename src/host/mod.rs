//! What programs act on: one file for each global, over the layers below.

mod app;
mod db;
mod fs;
mod git;
mod http;
mod machine;
mod page;
mod search;
mod sh;
mod source;
mod store;
mod tree;
mod trouble;
pub mod watch;

use std::fmt::Display;
use std::sync::Arc;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

pub use self::machine::Machine;
pub use self::trouble::Trouble;
use self::watch::{Effect, Miss, Watch};
use crate::app::App;
use crate::browser::{self, News, Session, Start};
use crate::domain::job::Role;
use crate::llm::gateway::Line;
use crate::sandbox::{Access, Files, Sandbox};
use crate::script::{Block, Fault, Global, Setup};
use crate::tree::Tree;
use crate::workspace::Workspace;

/// The most pictures that one program can attach.
const MAX_PICTURES: usize = 8;

/// What a host is made of.
pub struct Outfit {
    /// Where `sh` runs, and whose root `fs` sees.
    pub sandbox: Sandbox,
    /// What `page`, `http` and `db` reach.
    pub app: App,
    /// The app's way to a model, if it has one.
    pub line: Option<Line>,
    /// What `git.commit` commits, if anything.
    pub workspace: Option<Workspace>,
}

/// One agent's, or one check's, hold on an app. It lives on between programs.
pub struct Host {
    role: Role,
    sandbox: Sandbox,
    files: Files,
    tree: Mutex<Tree>,
    /// Opened on first use. Where both are held, this is taken before `app`.
    session: Mutex<Option<Session>>,
    app: Mutex<App>,
    line: Option<Line>,
    workspace: Option<Workspace>,
    cancel: Mutex<CancellationToken>,
    watch: Mutex<Watch>,
    store: Mutex<Option<String>>,
    pending: Mutex<Vec<Block>>,
    pictures: Mutex<Vec<Vec<u8>>>,
    trouble: Mutex<Option<String>>,
    /// Last, so that its scratch space outlives what runs in it.
    machine: Arc<Machine>,
}

/// What a program left with its host.
#[derive(Debug, Default)]
pub struct Aftermath {
    /// What happened in the page meanwhile.
    pub news: News,
    /// The end of a service, if one died.
    pub death: Option<String>,
    /// The screenshots that it took.
    pub pictures: Vec<Vec<u8>>,
    /// Our own fault, if one halted it.
    pub trouble: Option<String>,
}

impl Host {
    /// Only the generator's host can write with `fs`.
    pub fn new(
        role: Role,
        Outfit { sandbox, app, line, workspace }: Outfit,
        machine: &Arc<Machine>,
    ) -> Result<Arc<Self>, Trouble> {
        let access = if role == Role::Generator { Access::ReadWrite } else { Access::ReadOnly };
        let files = sandbox.files(access).map_err(Trouble::ours)?;
        Ok(Arc::new(Self {
            role,
            tree: Mutex::new(Tree::new(files.clone())),
            files,
            sandbox,
            session: Mutex::default(),
            app: Mutex::new(app),
            line,
            workspace,
            cancel: Mutex::new(machine.cancel.clone()),
            watch: Mutex::default(),
            store: Mutex::default(),
            pending: Mutex::default(),
            pictures: Mutex::default(),
            trouble: Mutex::default(),
            machine: Arc::clone(machine),
        }))
    }

    /// What a program of this host's role starts with.
    pub fn setup(self: &Arc<Self>, cancel: CancellationToken) -> Setup {
        let mut globals: Vec<Global> = vec![store::global(self), fs::global(self)];
        if self.role != Role::Planner {
            globals.push(sh::global(self));
            globals.push(page::global(self));
            globals.push(tree::global(self));
            globals.extend([app::global(self), http::global(self), db::global(self)]);
        }
        if self.role == Role::Generator {
            globals.push(git::global(self));
        }
        self.set_cancel(cancel.clone());
        let host = Arc::clone(self);
        let apply = Box::new(move |block: &Block| fs::apply(&host, block));
        Setup { globals, cancel, spill_dir: Some(self.sandbox.tmp()), apply, ..Setup::default() }
    }

    /// Collects what the last program left.
    pub fn aftermath(&self) -> Aftermath {
        let news = self.session.lock().as_mut().map(Session::news).transpose();
        if let Err(Trouble::Ours(cause)) = news.clone().map_err(Trouble::from) {
            self.halt(cause);
        }
        Aftermath {
            news: news.ok().flatten().unwrap_or_default(),
            death: self.app().died(),
            pictures: std::mem::take(&mut self.pictures.lock()),
            trouble: self.trouble.lock().take(),
        }
    }

    /// Empties the app's data, where it can be emptied, and the browser's storage and `store`.
    pub fn start_afresh(&self, start: Start) -> Result<(), Trouble> {
        // The page goes first, since it may write as it unloads.
        self.open_session()?.reset(start)?;
        let mut app = self.app();
        if app.can_reset() {
            app.reset_data(&self.cancel())?;
        }
        *self.store() = None;
        Ok(())
    }

    /// The browser, on the app, which is started if it is not running.
    pub fn session(&self) -> Result<MappedMutexGuard<'_, Session>, Trouble> {
        let mut session = self.open_session()?;
        if !session.is_open() {
            self.follow_app(&mut session)?;
        }
        Ok(session)
    }

    /// Starts the app, or has it pick up edits, and tells the session where it now is.
    fn follow_app(&self, session: &mut Session) -> Result<(), Trouble> {
        let mut app = self.app();
        app.start(&self.cancel())?;
        let origins = app.origins().into_iter().filter_map(|origin| origin.ascii_serialization().parse().ok());
        session.set_app(&app.url(None)?, &origins.collect::<Vec<_>>());
        Ok(())
    }

    fn open_session(&self) -> Result<MappedMutexGuard<'_, Session>, Trouble> {
        let mut slot = self.session.lock();
        let session = match slot.take() {
            Some(session) => session,
            None => {
                let options = browser::Options {
                    cancel: self.cancel(),
                    read_only: !self.app().allows_writes(),
                    date: self.machine.date.get().copied(),
                    ..Default::default()
                };
                Session::open(&self.machine.browser()?, options)?
            }
        };
        Ok(MutexGuard::map(slot, |slot| slot.insert(session)))
    }

    /// Lets the page finish what the last input began, such as a delayed save, before something else looks.
    fn settle(&self) -> Result<(), Fault> {
        let settled = self.session.lock().as_mut().map_or(Ok(()), Session::settle);
        settled.map_err(|error| self.fault(error.into()))
    }

    /// Whose host it is.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The app.
    pub fn app(&self) -> MutexGuard<'_, App> {
        self.app.lock()
    }

    /// The app's way to a model.
    pub fn line(&self) -> Option<&Line> {
        self.line.as_ref()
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

    /// Changes the token that ends this host's calls.
    pub fn set_cancel(&self, cancel: CancellationToken) {
        self.session.lock().iter_mut().for_each(|session| session.set_cancel(cancel.clone()));
        *self.cancel.lock() = cancel;
    }

    /// Ends the program over a fault of our own. It pauses the run, and is never held against the app or the model.
    pub fn halt(&self, cause: impl Display) -> Fault {
        self.trouble.lock().get_or_insert_with(|| cause.to_string());
        Fault::Halt
    }

    /// The app's trouble is thrown in the program. Any other ends it.
    pub fn fault(&self, trouble: Trouble) -> Fault {
        match trouble {
            Trouble::App(cause) => {
                self.watch().missed(Miss::Wrong);
                Fault::Throw(cause)
            }
            Trouble::Ours(cause) => self.halt(cause),
            Trouble::Cancelled => Fault::Halt,
        }
    }

    /// Asks the watch whether to make a call. See [`Watch::admit`].
    pub fn admit(&self, effect: Effect, call: &str) -> Result<bool, Fault> {
        self.watch().admit(effect, call)
    }

    /// Adds a picture to the program's result, or gives the words for why there is no room.
    pub fn attach(&self, picture: Vec<u8>) -> Result<(), String> {
        let mut pictures = self.pictures.lock();
        if pictures.len() == MAX_PICTURES {
            return Err(format!("This screenshot is left out: one program can attach {MAX_PICTURES}."));
        }
        pictures.push(picture);
        Ok(())
    }
}

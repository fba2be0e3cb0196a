//! One set of an app's services, with their ports and their data folder.

use std::path::{Path, PathBuf};

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use url::{Origin, Url};

use super::error::quote;
use super::manifest::{Commands, Server, Service};
use super::port::Port;
use super::ready::{Failure, Probe};
use super::serve::StaticServer;
use super::{Env, Error, Mode, mirror, toolchain};
use crate::sandbox::{Access, Command, Files, Process, Sandbox};

const NODE_PRELOAD: &str = ".harness-loopback.cjs";

pub(super) struct Instance {
    sandbox: Sandbox,
    data: PathBuf,
    mode: Mode,
    extra: Env,
    runtime: Handle,
    /// What the static server reads, where that is not the sandbox's root.
    site: Option<Files>,
    members: Vec<Member>,
}

struct Member {
    service: Service,
    port: Port,
    state: State,
}

enum State {
    Down { logs: String },
    Running(Process),
    Serving(StaticServer),
}

impl Instance {
    /// `data` must be writable in the sandbox.
    pub fn new(sandbox: Sandbox, data: PathBuf, mode: Mode, extra: Env, runtime: Handle, site: Option<Files>) -> Self {
        Self { sandbox, data, mode, extra, runtime, site, members: Vec::new() }
    }

    /// Makes these the services. If they differ from the present ones, all stop; each name keeps its port.
    pub fn configure(&mut self, services: &[Service]) -> Result<(), Error> {
        if self.members.iter().map(|member| &member.service).eq(services) {
            return Ok(());
        }
        self.stop(|_| true);
        let mut before = std::mem::take(&mut self.members);
        for service in services {
            let namesake = before.iter().position(|member| member.service.name == service.name);
            self.members.push(match namesake {
                Some(index) => before.swap_remove(index).give_way_to(service),
                None => Member::new(service)?,
            });
        }
        Ok(())
    }

    /// Starts the services that are down, in order, each once the one before is ready.
    pub fn start(&mut self, cancel: &CancellationToken) -> Result<(), Error> {
        match self.start_in_order(cancel) {
            // A server that does not set SO_REUSEADDR cannot have its port back for a minute.
            Err(Error::App(message)) if message.to_lowercase().contains("already in use") => {
                self.stop(|_| true);
                self.members =
                    self.members.iter().map(|member| Member::new(&member.service)).collect::<Result<_, _>>()?;
                self.start_in_order(cancel)
            }
            result => result,
        }
    }

    /// Stops the chosen services side by side, and waits for them. Our own server reads the disk afresh, so it stays.
    pub fn stop(&mut self, is_chosen: impl Fn(&Service) -> bool) {
        let mut stopping = Vec::new();
        for member in self.members.iter_mut().filter(|member| is_chosen(&member.service)) {
            if let State::Running(process) = &member.state {
                process.ask_to_stop();
                let logs = process.logs();
                stopping.push(std::mem::replace(&mut member.state, State::Down { logs }));
            }
        }
    }

    /// Takes note of the services that have ended, and tells of them.
    pub fn died(&mut self) -> Option<String> {
        let notices: Vec<_> = self.members.iter_mut().filter_map(Member::died).collect();
        (!notices.is_empty()).then(|| notices.join("\n"))
    }

    pub fn is_up(&self) -> bool {
        !self.members.is_empty() && self.members.iter().all(|member| !matches!(member.state, State::Down { .. }))
    }

    /// Empties `$DATA_DIR`.
    pub fn empty_data(&self) -> Result<(), Error> {
        mirror::empty(&self.data, &[]).map_err(Error::io(&self.data))
    }

    pub fn url(&self, service: Option<&str>) -> Result<Url, Error> {
        Url::parse(&self.member(service)?.port.url()).map_err(|cause| Error::Ours(cause.to_string()))
    }

    /// A front end may name its back end `localhost`, which to a browser is another origin.
    pub fn origins(&self) -> Vec<Origin> {
        let ports = self.members.iter().map(|member| member.port.address.port());
        let urls = ports.flat_map(|port| ["127.0.0.1", "localhost"].map(|host| format!("http://{host}:{port}")));
        urls.filter_map(|url| Some(Url::parse(&url).ok()?.origin())).collect()
    }

    pub fn logs(&self, service: Option<&str>) -> Result<String, Error> {
        if service.is_some() || self.members.len() < 2 {
            return Ok(self.member(service)?.logs());
        }
        let section = |member: &Member| format!("[{}]\n{}", member.service.name, member.logs().trim_end());
        Ok(self.members.iter().map(section).collect::<Vec<_>>().join("\n"))
    }

    /// What every service gets.
    pub fn env(&self) -> Env {
        let own = [("HOST".into(), "127.0.0.1".into()), ("DATA_DIR".into(), self.data.to_string_lossy().into())];
        let urls = self.members.iter().map(|member| (member.service.url_variable(), member.port.url()));
        self.extra.iter().cloned().chain(own).chain(urls).collect()
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    pub fn files(&self) -> Result<Files, Error> {
        Ok(self.sandbox.files(Access::ReadOnly)?)
    }

    pub fn data_files(&self) -> Result<Files, Error> {
        Ok(Files::open(&self.data, Access::ReadOnly)?)
    }

    fn member(&self, name: Option<&str>) -> Result<&Member, Error> {
        let last = self.members.last().ok_or_else(Error::not_started)?;
        let Some(name) = name else { return Ok(last) };
        self.members.iter().find(|member| member.service.name == name).ok_or_else(|| {
            let names: Vec<_> = self.members.iter().map(|member| member.service.name.as_str()).collect();
            Error::Misuse(format!("there is no service {name:?}; the app has: {}", names.join(", ")))
        })
    }

    fn start_in_order(&mut self, cancel: &CancellationToken) -> Result<(), Error> {
        for index in 0..self.members.len() {
            let member = &self.members[index];
            if !matches!(member.state, State::Down { .. }) {
                continue;
            }
            let (state, result) = match &member.service.server {
                Server::Command(commands) => self.launch(member, commands, cancel)?,
                Server::Static(folders) => {
                    let files = self.site.clone().map_or_else(|| self.files(), Ok)?;
                    let server = StaticServer::start(files, folders, member.port.address, &self.runtime)?;
                    (State::Serving(server), Ok(()))
                }
            };
            self.members[index].state = state;
            result?;
        }
        Ok(())
    }

    /// The inner error is that of a service that was started and did not come up. Its state then holds its logs.
    fn launch(
        &self,
        member: &Member,
        commands: &Commands,
        cancel: &CancellationToken,
    ) -> Result<(State, Result<(), Error>), Error> {
        let script = commands.script(self.mode);
        let is_front = self.member(None)?.service.name == member.service.name;
        let probe = Probe::new(&commands.ready, script, is_front);
        if matches!(probe, Probe::Postgres) {
            self.forget_dead_postgres();
        }
        let port = member.port.address.port().to_string();
        let mut command = Command::new(toolchain::with_path(script));
        command.env = self.env();
        command = command.env("PORT", &port).env("NODE_OPTIONS", format!("--require {:?}", self.node_preload()?));
        if commands.may_ignore_port {
            command = command.env("HARNESS_FORCE_PORT", port);
        }
        let mut process = self.sandbox.spawn(&command)?;
        let Err(failure) = probe.wait(&mut process, member.port.address, cancel) else {
            return Ok((State::Running(process), Ok(())));
        };
        let logs = process.logs();
        let error = match failure {
            Failure::Cancelled => Error::Cancelled,
            Failure::Because(why) => Error::with_output(&format!("service `{}` {why}", member.service.name), &logs),
        };
        Ok((State::Down { logs }, Err(error)))
    }

    fn node_preload(&self) -> Result<PathBuf, Error> {
        let tmp = self.sandbox.tmp();
        Files::open(&tmp, Access::ReadWrite)
            .and_then(|files| files.write(NODE_PRELOAD, include_str!("loopback.cjs")))
            .map_err(|error| Error::Ours(error.to_string()))?;
        Ok(tmp.join(NODE_PRELOAD))
    }

    /// Each start has its own process ids, so the one in a killed server's lock file may well look alive.
    fn forget_dead_postgres(&self) {
        let Ok(files) = Files::open(&self.data, Access::ReadWrite) else { return };
        let folders = std::fs::read_dir(&self.data).into_iter().flatten().flatten().map(|entry| entry.file_name());
        for folder in folders.chain([".".into()]) {
            let lock = Path::new(&folder).join("postmaster.pid");
            let port = files.read_text(&lock).ok().and_then(|text| text.lines().nth(3)?.parse::<u16>().ok());
            let is_running =
                |member: &Member| Some(member.port.address.port()) == port && matches!(member.state, State::Running(_));
            if !self.members.iter().any(is_running) {
                // Most of these folders have none.
                let _ = files.remove(lock);
            }
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.stop(|_| true);
    }
}

impl Member {
    fn new(service: &Service) -> Result<Self, Error> {
        Ok(Self { service: service.clone(), port: Port::reserve()?, state: State::Down { logs: String::new() } })
    }

    /// Hands its port to another service, which is down.
    fn give_way_to(self, service: &Service) -> Self {
        let logs = self.logs();
        if let State::Serving(server) = self.state {
            server.stop();
        }
        Self { service: service.clone(), port: self.port, state: State::Down { logs } }
    }

    fn logs(&self) -> String {
        match &self.state {
            State::Down { logs } => logs.clone(),
            State::Running(process) => process.logs(),
            State::Serving(_) => String::new(),
        }
    }

    fn died(&mut self) -> Option<String> {
        let State::Running(process) = &mut self.state else { return None };
        let code = process.try_wait()?;
        let logs = process.logs();
        let notice = format!("service `{}` has exited with status {code}{}", self.service.name, quote(&logs));
        self.state = State::Down { logs };
        Some(notice)
    }
}

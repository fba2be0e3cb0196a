//! The tool on a target of the user's, outside any run: what `exec`, `mcp` and `check` share.

use std::sync::Arc;

use super::Error;
use super::choices::Layers;
use super::process::{MachineArgs, Process};
use super::target::Target;
use crate::app;
use crate::checks::{Folder, Lab, Rig, Subject, Supplies};
use crate::domain::book::Book;
use crate::domain::job::Role;
use crate::domain::state::State;
use crate::host::{Host, Trouble};
use crate::journal::Journal;
use crate::llm::gateway::Gateway;
use crate::tool::{Bench, Tool};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct BenchArgs {
    /// A folder, a run or a URL [default: the current folder]
    target: Option<String>,
    /// Whose API programs get. The generator works in the folder, the evaluator on a copy
    #[arg(long, default_value = "generator")]
    pub role: Role,
    /// Let requests that write go to a URL that is off loopback
    #[arg(long)]
    allow_writes: bool,
    #[command(flatten)]
    machine: MachineArgs,
}

/// Gives out the tool for each program.
pub struct Workbench {
    role: Role,
    bench: Bench,
    journal: Arc<Journal>,
    /// The host in use, and the rig that it was made on, if any.
    host: Option<(Arc<Host>, Option<Arc<Rig>>)>,
}

pub fn subject(target: Target, allow_writes: bool) -> Subject {
    match target {
        Target::Url(url) => Subject::Url { url, allow_writes },
        Target::Folder(folder) => Subject::Folder(folder),
        Target::Run(dir) => Subject::Folder(dir.join("app")),
    }
}

/// A lab for saved checks. Their recorded replies are played to the app with no key.
pub fn lab(mut supplies: Supplies, folder: &Folder) -> Result<Arc<Lab>, Error> {
    supplies.gateway = folder
        .setting
        .model
        .as_deref()
        .map(|model| Gateway::offline(model, supplies.machine.runtime.clone()))
        .transpose()?;
    let lab = Lab::new(supplies);
    lab.excuse(folder.setting.excused.clone());
    Ok(lab)
}

impl Workbench {
    pub fn open(args: &BenchArgs, process: &Process) -> Result<Self, Error> {
        let target = Target::parse(args.target.as_deref().unwrap_or("."))?;
        let machine = process.machine(&args.machine, &Layers::load()?)?;
        let (mut supplies, mut folder) = (Supplies::bare(&machine), Folder::default());
        if let Target::Run(dir) = &target {
            folder = Folder::read(dir)?;
            supplies.workspace = Workspace::open(dir).ok();
        }
        let state = State { book: Book::with_checks(&folder.checks), ..State::default() };
        let bench = Bench { lab: lab(supplies, &folder)?, subject: subject(target, args.allow_writes) };
        Ok(Self {
            role: args.role,
            bench,
            journal: Arc::new(Journal::in_memory(&machine.scratch(), state)),
            host: None,
        })
    }

    /// The evaluator's copy is made anew when the folder has changed since the last program.
    pub fn tool(&mut self) -> Result<Tool, Trouble> {
        let (lab, machine) = (&self.bench.lab, &self.bench.lab.supplies().machine);
        lab.set_cancel(machine.cancel.clone());
        let (host, rig) = match (&self.bench.subject, self.role, self.host.take()) {
            (Subject::Folder(_), Role::Generator, Some(kept)) => kept,
            (Subject::Folder(folder), Role::Generator, None) => {
                (lab.supplies().host_on(self.role, folder, app::Mode::Dev, &machine.scratch())?, None)
            }
            (subject, role, kept) => match (lab.rig(subject)?, kept) {
                (rig, Some((host, Some(old)))) if Arc::ptr_eq(&rig, &old) => (host, Some(rig)),
                (rig, kept) => {
                    let host = rig.spare_host(role)?;
                    *host.store() = kept.and_then(|(old, _)| old.store().take());
                    (host, Some(rig))
                }
            },
        };
        self.host = Some((Arc::clone(&host), rig));
        Ok(Tool { host, journal: Arc::clone(&self.journal), bench: Some(self.bench.clone()) })
    }
}

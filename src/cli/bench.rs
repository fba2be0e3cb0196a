//! The tool on a target of the user's, outside any run: what `exec` and `mcp` share.

use std::path::PathBuf;
use std::sync::Arc;

use super::Error;
use super::choices::Layers;
use super::process::{MachineArgs, Process};
use crate::domain::job::Role;
use crate::domain::state::State;
use crate::host::Host;
use crate::journal::Journal;
use crate::tool::Tool;

#[derive(clap::Args)]
pub struct BenchArgs {
    /// A folder, a run or a URL [default: the current folder]
    target: Option<String>,
    /// Whose API the program gets
    #[arg(long, default_value = "generator")]
    pub role: Role,
    #[command(flatten)]
    machine: MachineArgs,
}

impl BenchArgs {
    pub fn open(&self, process: &Process) -> Result<Tool, Error> {
        let machine = process.machine(&self.machine, &Layers::load()?)?;
        let root = PathBuf::from(self.target.as_deref().unwrap_or("."));
        let sandbox = machine.sandbox(&root, |policy| policy.read_only.push(root.join(".git")))?;
        let journal = Arc::new(Journal::in_memory(&machine.scratch(), State::default()));
        Ok(Tool { host: Host::new(self.role, sandbox, &machine)?, journal })
    }
}

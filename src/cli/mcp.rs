//! `harness mcp`: the tool for outside agents.

use super::bench::{BenchArgs, Workbench};
use super::process::Process;
use super::{Error, Exit};
use crate::prompts::Templates;
use crate::{mcp, tool};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    bench: BenchArgs,
}

pub fn run(args: Args, process: &Process) -> Result<Exit, Error> {
    let description = tool::description(&Templates::built_in()?, args.bench.role, false)?;
    let mut bench = Workbench::open(&args.bench, process)?;
    let supply = Box::new(move || bench.tool().map_err(|trouble| trouble.to_string()));
    process.runtime.block_on(mcp::serve(description, supply, process.cancel.clone())).map_err(Error::ours)?;
    Ok(Exit::Passed)
}

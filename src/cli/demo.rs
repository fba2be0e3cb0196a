//! `harness demo`: a recorded run, replayed live.

use std::path::PathBuf;

use super::build::{parse_recording, replay_job};
use super::conduct::{Launch, OutputArgs, RunArgs};
use super::process::{MachineArgs, Process};
use super::{Error, Exit};
use crate::run::Seed;

const RECORDING: &[u8] = include_bytes!("../../examples/game-maker/recording.json");
const NOTICE: &str = "the models' replies are recorded, and their tokens are estimates; the builds, the browser, the \
                      checks and the verdicts are live";

#[derive(clap::Args)]
pub struct Args {
    /// Where the run goes; it must be new or empty [default: workspaces/<name>]
    #[arg(long)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(Args { dir, machine, output }: Args, process: &Process) -> Result<Exit, Error> {
    let recording = parse_recording(RECORDING).map_err(Error::ours)?;
    let job = replay_job(&recording, false)?;
    Launch { job, seed: Seed::Empty, dir, recording: Some(recording), notices: vec![NOTICE.into()] }
        .start(RunArgs { machine, output, ..RunArgs::default() }, process)
}

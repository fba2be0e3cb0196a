//! `harness export`: a run's replies, as a recording for `--replay`.

use std::path::PathBuf;

use super::process::print;
use super::{Error, Exit};
use crate::run;

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    run_dir: PathBuf,
}

pub fn run(Args { run_dir }: Args) -> Result<Exit, Error> {
    print(&format!("{}\n", serde_json::to_string_pretty(&run::recording_of(&run_dir)?)?));
    Ok(Exit::Passed)
}

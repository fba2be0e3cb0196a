//! `harness steer`: a message for the agent at work.

use std::path::PathBuf;

use super::process::print;
use super::{Error, Exit, status};
use crate::domain::event::Status;
use crate::{journal, ui};

const MAX_BYTES: usize = 20_000;

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    run_dir: PathBuf,
    /// What to tell it
    text: String,
}

pub fn run(Args { run_dir, text }: Args) -> Result<Exit, Error> {
    if text.trim().is_empty() || text.len() > MAX_BYTES {
        return Err(Error::usage("the message must hold from 1 to 20,000 bytes"));
    }
    let (run, dir) = (status::read(&run_dir)?, ui::quote(&run_dir));
    let when = match run.state.ending.map(|ending| ending.status) {
        _ if run.running => "at its next turn".into(),
        None | Some(Status::Paused) => format!("after `harness resume {dir}`"),
        Some(Status::Failed) => format!("if you reopen the run with `harness resume {dir} --max-rounds N`"),
        Some(_) => {
            return Err(Error::usage(format!(
                "the run is over; to change its app, use `harness build --from {dir}/app`"
            )));
        }
    };
    journal::leave_message(&run_dir, text.trim())?;
    print(&format!("The agent will get it {when}.\n"));
    Ok(Exit::Passed)
}

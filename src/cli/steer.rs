//! `harness steer`: a message for the agent at work.

use std::path::PathBuf;

use super::process::print;
use super::{Error, Exit};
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
    let (status, dir) = (journal::read(&run_dir, |_, _| ())?.ending.map(|ending| ending.status), ui::quote(&run_dir));
    let when = match status {
        None if journal::is_running(&run_dir) => "at its next turn".into(),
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

//! The command line: one file for each command.

mod bench;
mod choices;
mod error;
mod exec;
mod process;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::style;

use self::error::{Error, Exit};
use self::process::{Process, tell};
use crate::ui;

/// Turns one sentence into a working web app, and proves that it works.
#[derive(Parser)]
#[command(name = "harness", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run one program on an app, and print what a model would get back
    #[command(after_help = "Example:\n  echo 'page.goto(\"/\"); page.snapshot()' | harness exec my-app")]
    Exec(exec::Args),
}

/// Runs the command that this process was given.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let exit = Process::start().map_err(Error::from).and_then(|process| {
        let result = match command {
            Command::Exec(args) => exec::run(args, &process),
        };
        let interrupted = process.cancel.is_cancelled();
        process.runtime.shutdown_background();
        if interrupted { Ok(Exit::Interrupted) } else { result }
    });
    let exit = exit.unwrap_or_else(|error| {
        tell(&format!("{} {}\n", style("error:").red().bold().for_stderr(), ui::clean(&error.message)));
        error.exit
    });
    ExitCode::from(exit as u8)
}

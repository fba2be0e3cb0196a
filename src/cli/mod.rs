//! The command line: one file for each command.

mod bench;
mod build;
mod casting;
mod check;
mod choices;
mod conduct;
mod demo;
mod doctor;
mod error;
mod eval;
mod exec;
mod export;
mod mcp;
mod open;
mod process;
mod resume;
mod status;
mod steer;
mod target;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use console::style;

use self::error::{Error, Exit};
use self::process::{Process, print, tell};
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
    /// Plan, build and test an app
    #[command(after_help = "Example:\n  harness build \"make a retro game maker\" --budget 30")]
    Build(build::Args),
    /// Carry on where a run stopped, with other models or higher limits if you wish
    #[command(after_help = "Example:\n  harness resume workspaces/retro-game-maker --budget 80")]
    Resume(resume::Args),
    /// Grade any app: a folder, a run or a URL
    #[command(after_help = "Example:\n  harness eval --rubric smoke.yaml my-app")]
    Eval(eval::Args),
    /// Replay saved checks on the app as it is now, with no model
    #[command(after_help = "Example:\n  harness check workspaces/retro-game-maker --shard 1/4 --junit checks.xml")]
    Check(check::Args),
    /// List runs, show one by phase, or set several side by side
    #[command(after_help = "Example:\n  harness status workspaces/retro-game-maker workspaces/retro-game-maker-2")]
    Status(status::Args),
    /// Start the built app, or open the report
    #[command(after_help = "Example:\n  harness open workspaces/retro-game-maker")]
    Open(open::Args),
    /// Send a message to the agent at work
    #[command(after_help = "Example:\n  harness steer workspaces/retro-game-maker \"Make the sprites 32 by 32\"")]
    Steer(steer::Args),
    /// Run one program on an app, and print what a model would get back
    #[command(after_help = "Example:\n  echo 'page.snapshot()' | harness exec my-app")]
    Exec(exec::Args),
    /// Serve the same tool to outside agents, over standard input and output
    #[command(after_help = "Example:\n  claude mcp add harness -- harness mcp my-app")]
    Mcp(mcp::Args),
    /// Replay a recorded build with no key: the replies are recorded, and all else is live
    #[command(after_help = "Example:\n  harness demo --dir game-maker")]
    Demo(demo::Args),
    /// Print a run's model replies as a recording for `build --replay`
    #[command(after_help = "Example:\n  harness export workspaces/retro-game-maker > recording.json")]
    Export(export::Args),
    /// Check the browser, the sandbox, the toolchains and the keys
    #[command(after_help = "Example:\n  harness doctor --live")]
    Doctor(doctor::Args),
    /// Print shell completions
    #[command(after_help = "Example:\n  source <(harness completions bash)")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

/// Runs the command that this process was given.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let exit = Process::start().map_err(Error::from).and_then(|process| {
        let result = match command {
            Command::Build(args) => build::run(args, &process),
            Command::Resume(args) => resume::run(args, &process),
            Command::Eval(args) => eval::run(args, &process),
            Command::Check(args) => check::run(args, &process),
            Command::Status(args) => status::run(args),
            Command::Open(args) => open::run(args, &process),
            Command::Steer(args) => steer::run(args),
            Command::Exec(args) => exec::run(args, &process),
            Command::Mcp(args) => mcp::run(args, &process),
            Command::Demo(args) => demo::run(args, &process),
            Command::Export(args) => export::run(args),
            Command::Doctor(args) => doctor::run(args, &process),
            Command::Completions { shell } => Ok(completions(shell)),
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

fn completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "harness", &mut script);
    print(&String::from_utf8_lossy(&script));
    Exit::Passed
}

//! `harness open`: starts the built app, or opens the report.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use super::choices::Layers;
use super::process::{MachineArgs, Process, print, tell};
use super::{Error, Exit, casting, target};
use crate::checks::Supplies;
use crate::domain::job::Role;
use crate::domain::state::State;
use crate::journal::{self, Journal};
use crate::llm::gateway::Gateway;
use crate::workspace::Workspace;
use crate::{app, report, run, ui};

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder [default: the current folder if it is a run, else the latest run]
    run: Option<PathBuf>,
    /// Open the report in place of the app
    #[arg(long)]
    report: bool,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    machine: MachineArgs,
}

pub fn run(args: Args, process: &Process) -> Result<Exit, Error> {
    let dir = target::run_dir(args.run.as_deref())?;
    let show = |address: &str| {
        print(&format!("{}\n", ui::clean(address)));
        if !args.no_browser {
            open_in_browser(address);
        }
    };
    if args.report {
        show(&report::write(&dir)?.display().to_string());
        return Ok(Exit::Passed);
    }
    let machine = process.machine(&args.machine, &Layers::load()?)?;
    let gateway = gateway(&dir, target::read_run(&dir)?, process, &machine);
    let supplies = Supplies {
        workspace: Workspace::open(&dir).ok(),
        gateway: gateway.as_ref().map(|(gateway, _)| gateway.clone()),
        ..Supplies::bare(&machine)
    };
    tell("Starting the app…\n");
    let host = supplies.host_on(
        Role::Evaluator,
        &dir.join("app"),
        app::Mode::Built,
        &journal::private_dir(&dir).join("data"),
    )?;
    let failed = |cause: String| Error { message: cause, exit: Exit::Failed };
    host.app().start(&process.cancel).map_err(|error| failed(error.to_string()))?;
    show(host.app().url(None)?.as_str());
    tell("Its data is kept between visits. Press Ctrl-C to stop.\n");
    while !process.cancel.is_cancelled() {
        std::thread::sleep(WATCH_INTERVAL);
        if let Some(death) = host.app().died() {
            return Err(failed(death));
        }
    }
    Ok(Exit::Interrupted)
}

/// The app spends from what is left of the run's budget. While another harness holds the run, it gets no model.
fn gateway(
    dir: &Path,
    state: State,
    process: &Process,
    machine: &crate::host::Machine,
) -> Option<(Gateway, Arc<Journal>)> {
    let open = || -> Result<_, Error> {
        let (sources, journal) = (casting::sources(&state.settings, process)?, Arc::new(Journal::open(dir)?));
        Ok(run::open_gateway(&journal, &sources, machine)?.map(|gateway| (gateway, journal)))
    };
    let opened = (state.job.ai_features && !state.job.replay).then(open)?;
    opened.inspect_err(|error| tell(&format!("Any AI features are off: {}\n", ui::clean(&error.message)))).ok()?
}

/// The address is printed in any case, so a machine with no desktop loses nothing.
fn open_in_browser(address: &str) {
    let mut opener = Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
    opener.arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    std::thread::spawn(move || opener.status());
}

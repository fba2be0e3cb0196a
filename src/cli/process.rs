//! This process: its runtime, its signals, its output and the machine that it works on.

use std::io::{self, Write};
use std::sync::Arc;

use clap::Args;
use console::Term;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::choices::{Layers, MachineFlags};
use super::{Error, Exit};
use crate::host::Machine;
use crate::sandbox::Backend;

/// The flags of every command that runs an app.
#[derive(Args, Clone, Debug, Default)]
pub struct MachineArgs {
    #[command(flatten)]
    flags: MachineFlags,
    /// Run generated code unconfined, with all your rights
    #[arg(long, conflicts_with = "sandbox")]
    no_sandbox: bool,
}

impl MachineArgs {
    /// The same, with no sandbox.
    pub fn unconfined(&self) -> Self {
        Self { no_sandbox: true, ..self.clone() }
    }
}

/// What every command starts with.
pub struct Process {
    pub runtime: Runtime,
    pub cancel: CancellationToken,
}

impl Process {
    /// The first Ctrl-C, SIGTERM or hang-up asks the work to stop in order. A second ends it at once, which is as safe
    /// as a kill.
    pub fn start() -> io::Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let cancel = CancellationToken::new();
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let (mut signals, cancel) = (runtime.block_on(async { signal(kind) })?, cancel.clone());
            runtime.spawn(async move {
                signals.recv().await;
                cancel.cancel();
                signals.recv().await;
                std::process::exit(Exit::Interrupted as i32);
            });
        }
        Ok(Self { runtime, cancel })
    }

    /// Finds the sandbox and the browser.
    pub fn machine(&self, args: &MachineArgs, layers: &Layers) -> Result<Arc<Machine>, Error> {
        let flags = layers.under(args.flags.clone(), MachineFlags::or);
        let backend = match flags.sandbox {
            _ if args.no_sandbox => Backend::None,
            Some(Backend::None) => return Err(Error::usage("only the flag --no-sandbox turns the sandbox off")),
            Some(chosen) => chosen.probe().map(|()| chosen)?,
            None => Backend::detect()?,
        };
        let machine = Machine::new(backend, self.runtime.handle().clone(), self.cancel.clone());
        let mut machine = machine.map_err(|cause| Error::usage(format!("cannot make a temporary folder: {cause}")))?;
        (machine.chrome, machine.workers) = (flags.chrome, flags.workers.map_or(machine.workers, usize::from));
        Ok(Arc::new(machine))
    }
}

/// Writes to standard output. A reader that has gone away is not an error.
pub fn print(text: &str) {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).ok();
}

/// Writes to standard error.
pub fn tell(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

/// The columns of standard output.
pub fn width() -> usize {
    Term::stdout().size_checked().map_or(100, |(_, columns)| usize::from(columns)).max(40)
}

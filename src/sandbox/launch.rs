//! Works out how one command is to be started, and hands that plan to a new supervisor.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::backend::landlock_abi;
use super::environment::Environment;
use super::view::View;
use super::{Backend, Command, Error, Policy, bubblewrap, process, seatbelt, supervisor};

/// The user and group that root's commands take for their own.
pub const NOBODY: u32 = 65534;

const START_TIMEOUT: Duration = Duration::from_secs(60);

/// The shell reports on its standard input that confinement has succeeded, and only then runs the script. The script
/// is not among its arguments, where the script's own `pkill -f` would match it.
const PRELUDE: &str = r#"echo >&0; exec </dev/null; eval "unset HARNESS_SCRIPT; $HARNESS_SCRIPT""#;

/// Who a command runs as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Identity {
    /// Ourselves, with no capabilities.
    Same,
    /// We are root, which programs such as PostgreSQL refuse, so a user namespace shows us as [`NOBODY`].
    Nobody,
    /// We are root and the app's folder is another user's, so commands keep the one capability to write there.
    RootInForeignFolder,
}

/// What the supervisor itself must apply to the program.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub enum Confinement {
    /// Nothing, or the program is `sandbox-exec`.
    None,
    /// The program is `bwrap`, which leaves abstract sockets open since the network is shared.
    Bubblewrap,
    /// Landlock rules for the view, inside a user namespace if there is need and a way.
    Landlock { view: View, identity: Identity, namespace: bool },
}

/// All that a supervisor needs.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Plan {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Environment,
    pub cwd: PathBuf,
    pub confinement: Confinement,
}

impl Plan {
    pub fn new(
        backend: Backend,
        policy: &Policy,
        view: View,
        environment: &Environment,
        command: &Command,
        cwd: PathBuf,
    ) -> Result<Self, Error> {
        let identity = match policy.root.metadata() {
            _ if !rustix::process::geteuid().is_root() => Identity::Same,
            Ok(root) if root.uid() != 0 => Identity::RootInForeignFolder,
            _ => Identity::Nobody,
        };
        let (wrapper, confinement) = match backend {
            Backend::None => (Vec::new(), Confinement::None),
            Backend::Seatbelt => (seatbelt::wrapper(&view), Confinement::None),
            Backend::Bubblewrap => {
                (bubblewrap::wrapper(&view, &policy.tmp(), identity, &cwd)?, Confinement::Bubblewrap)
            }
            // The first version forbids moving a file to another folder, which every package manager does.
            Backend::Landlock if landlock_abi() < 2 => {
                return Err(Error::Unavailable("it needs Linux 5.19 or later, with Landlock switched on".into()));
            }
            Backend::Landlock => {
                let namespace = match identity {
                    Identity::Nobody => true,
                    Identity::Same | Identity::RootInForeignFolder => view.exceptions().next().is_some(),
                };
                (Vec::new(), Confinement::Landlock { view, identity, namespace: namespace && has_user_namespaces() })
            }
        };
        let mut environment = environment.clone();
        environment.0.extend(command.env.iter().cloned());
        environment.set("HARNESS_SCRIPT", &command.script);
        Ok(Self::of_shell(wrapper, environment, cwd, confinement))
    }

    fn of_shell(mut words: Vec<String>, environment: Environment, cwd: PathBuf, confinement: Confinement) -> Self {
        // Bash takes a socket on its standard input for a remote login, and would read its start-up files.
        let shell: &[&str] = if Path::new("/bin/bash").exists() { &["/bin/bash", "--norc"] } else { &["/bin/sh"] };
        words.extend(shell.iter().chain(&["-c", PRELUDE, "sh"]).map(|word| (*word).to_owned()));
        Self { program: words.remove(0), arguments: words, environment, cwd, confinement }
    }
}

/// Whether a supervisor can enter a user namespace and mount in it. Some systems allow the first step and not the
/// rest, which strands the process, so one supervisor is spent on finding out.
pub fn has_user_namespaces() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| {
        let view = View { rules: [("/".into(), super::view::Reach::Read)].into(), ..View::default() };
        let confinement = Confinement::Landlock { view, identity: Identity::Nobody, namespace: true };
        let plan = Plan::of_shell(Vec::new(), Environment::default(), "/".into(), confinement);
        process::run(&plan, START_TIMEOUT, &CancellationToken::new()).is_ok()
    });
    *WORKS
}

/// A running supervisor. It ends its command as soon as our end of the lifeline closes, however that comes about.
#[derive(Debug)]
pub struct Supervised {
    supervisor: Child,
    lifeline: UnixStream,
}

impl Supervised {
    /// Returns once the command is confined and running. `complaints` is the other end of `stderr`.
    pub fn start(plan: &Plan, stdout: Stdio, stderr: Stdio, complaints: &mut impl Read) -> Result<Self, Error> {
        let failed = |cause: std::io::Error| Error::setup("start a command", cause);
        let mut line = serde_json::to_vec(plan).map_err(|cause| Error::setup("describe a command", cause))?;
        line.push(b'\n');
        let (lifeline, theirs) = UnixStream::pair().map_err(failed)?;
        lifeline.set_read_timeout(Some(START_TIMEOUT)).map_err(failed)?;
        let supervisor = std::process::Command::new(supervisor::executable()?)
            .arg0(supervisor::NAME)
            .env_clear()
            .stdin(OwnedFd::from(theirs))
            .stdout(stdout)
            .stderr(stderr)
            // Out of the terminal's foreground group, so that Ctrl-C reaches us alone.
            .process_group(0)
            .spawn()
            .map_err(failed)?;
        let mut started = Self { supervisor, lifeline };
        if let Err(cause) = started.lifeline.write_all(&line).and_then(|()| started.lifeline.read_exact(&mut [0])) {
            drop(started);
            let mut said = String::new();
            return Err(match complaints.take(4096).read_to_string(&mut said) {
                Ok(1..) => Error::setup("start a command", said.trim()),
                _ => failed(cause),
            });
        }
        Ok(started)
    }

    /// The command's exit status, once it and all that it started have ended.
    pub fn try_wait(&mut self) -> Option<i32> {
        self.supervisor.try_wait().map_or(Some(supervisor::FAILED), |status| status.map(exit_code))
    }

    /// Waits for that.
    pub fn wait(&mut self) -> i32 {
        self.supervisor.wait().map_or(supervisor::FAILED, exit_code)
    }

    /// Has the processes sent SIGTERM, and SIGKILL a moment later.
    pub fn terminate(&self) {
        // This fails only when the supervisor has already gone.
        let _ = (&self.lifeline).write_all(b"\n");
    }

    /// Has the processes sent SIGKILL.
    pub fn kill(&self) {
        // This fails only when the supervisor has already gone.
        let _ = self.lifeline.shutdown(Shutdown::Write);
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.kill();
        self.wait();
    }
}

/// A status as a shell reports it.
pub fn exit_code(status: ExitStatus) -> i32 {
    use std::os::unix::process::ExitStatusExt;
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(supervisor::FAILED)
}

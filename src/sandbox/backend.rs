//! The ways to confine a command, which of them works here, and what each cannot promise.

use std::fmt;
use std::str::FromStr;

use tokio_util::sync::CancellationToken;

use super::{Command, Error, Policy, Sandbox};

/// What confines a command. Every one scrubs the environment and ends the command's processes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    /// Linux namespaces, through `bwrap`.
    Bubblewrap,
    /// The Linux security module, for where user namespaces are forbidden.
    Landlock,
    /// `sandbox-exec` on macOS.
    Seatbelt,
    /// No confinement: `--no-sandbox`.
    None,
}

/// A guarantee that a back end cannot give on this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Gap {
    /// There is no sandbox.
    #[error("commands can read and change all that you can, and signal your processes")]
    Everything,
    /// Landlock before ABI 3.
    #[error("commands can empty files outside their folders (needs Linux 6.2, or bubblewrap)")]
    Truncation,
    /// Landlock before ABI 6.
    #[error("commands can signal your other processes (needs Linux 6.12, or bubblewrap)")]
    Signals,
    /// Linux without Landlock's ABI 6.
    #[error("commands can connect to abstract Unix sockets, such as X11's (needs Linux 6.12 with Landlock)")]
    AbstractSockets,
    /// Landlock before ABI 9.
    #[error("commands can connect to Unix sockets such as Docker's, a way out (needs Landlock ABI 9, or bubblewrap)")]
    NamedSockets,
    /// Landlock has no rights for these.
    #[error("commands can change the modes and times of your files, though not their contents (needs bubblewrap)")]
    FileModes,
    /// No PID namespace.
    #[error("commands can see the command lines of your other processes")]
    ProcessList,
    /// No IPC namespace, and one `/dev/shm`.
    #[error("commands use the same shared memory as your other processes")]
    SharedMemory,
    /// Landlock cannot take rights away within a folder.
    #[error("commands can change a target's own .git, and a run kept inside the target (needs user namespaces)")]
    ReadOnlyInsideRoot,
    /// We are root, and have no user namespace.
    #[error("commands run as root, which PostgreSQL refuses (run as another user)")]
    RunsAsRoot,
    /// No subreaper.
    #[error("a daemon that leaves both its parent and its process group outlives its command")]
    Daemons,
}

impl Backend {
    /// The strongest back end that works on this machine. Never [`Backend::None`].
    pub fn detect() -> Result<Self, Error> {
        let (candidates, remedy): (&[Self], _) = if cfg!(target_os = "macos") {
            (&[Self::Seatbelt], "Pass")
        } else {
            (&[Self::Bubblewrap, Self::Landlock], "Install bubblewrap and allow user namespaces, or pass")
        };
        let mut reasons = String::new();
        for backend in candidates {
            match backend.probe() {
                Ok(()) => return Ok(*backend),
                Err(reason) => reasons += &format!("\n  {reason}"),
            }
        }
        Err(Error::Unavailable(format!(
            "no sandbox works on this machine:{reasons}\n{remedy} --no-sandbox to run generated code unconfined"
        )))
    }

    /// Runs an empty command, to see whether this back end works here.
    pub fn probe(self) -> Result<(), Error> {
        let run = || {
            let folder = tempfile::tempdir().map_err(|cause| Error::setup("create a temporary folder", cause))?;
            let policy = Policy::new(folder.path(), folder.path(), folder.path());
            Sandbox::new(self, policy)?.run(&Command::new(""), &CancellationToken::new())
        };
        run().map(drop).map_err(|reason| Error::Unavailable(format!("{self} does not work: {reason}")))
    }

    /// The guarantees that this back end cannot give on this machine.
    pub fn gaps(self) -> Vec<Gap> {
        let is_root = rustix::process::geteuid().is_root();
        let gaps = match self {
            Self::None => {
                vec![(Gap::Everything, true), (Gap::RunsAsRoot, is_root), (Gap::Daemons, !cfg!(target_os = "linux"))]
            }
            Self::Seatbelt => vec![(Gap::ProcessList, true), (Gap::SharedMemory, true), (Gap::Daemons, true)],
            Self::Bubblewrap => vec![(Gap::AbstractSockets, landlock_abi() < 6)],
            Self::Landlock => return landlock_gaps(landlock_abi(), super::launch::has_user_namespaces(), is_root),
        };
        present(gaps)
    }
}

fn landlock_gaps(abi: i64, has_namespaces: bool, is_root: bool) -> Vec<Gap> {
    present([
        (Gap::NamedSockets, abi < 9),
        (Gap::AbstractSockets, abi < 6),
        (Gap::Signals, abi < 6),
        (Gap::Truncation, abi < 3),
        (Gap::ReadOnlyInsideRoot, !has_namespaces),
        (Gap::RunsAsRoot, is_root && !has_namespaces),
        (Gap::FileModes, true),
        (Gap::ProcessList, true),
        (Gap::SharedMemory, true),
    ])
}

fn present(gaps: impl IntoIterator<Item = (Gap, bool)>) -> Vec<Gap> {
    gaps.into_iter().filter_map(|(gap, is_present)| is_present.then_some(gap)).collect()
}

/// The version of this kernel's Landlock, or 0.
pub(super) fn landlock_abi() -> i64 {
    #[cfg(target_os = "linux")]
    return super::landlock::abi();
    #[cfg(not(target_os = "linux"))]
    0
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
            Self::None => "none",
        })
    }
}

impl FromStr for Backend {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        [Self::Bubblewrap, Self::Landlock, Self::Seatbelt, Self::None]
            .into_iter()
            .find(|backend| backend.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| format!("no sandbox is called {name:?}; choose bubblewrap, landlock, seatbelt or none"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_older_kernel_has_its_gaps_named() {
        let always = [Gap::FileModes, Gap::ProcessList, Gap::SharedMemory];
        assert_eq!(landlock_gaps(9, true, true), always);
        let older = [Gap::NamedSockets, Gap::AbstractSockets, Gap::Signals, Gap::ReadOnlyInsideRoot];
        assert_eq!(landlock_gaps(4, false, false), [&older[..], &always[..]].concat());
    }
}

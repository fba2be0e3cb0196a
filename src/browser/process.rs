//! Starts the browser, and sees to it that nothing of it outlives us.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::target::{FilterEntry, SetAutoAttachParams, TargetFilter};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;

use super::pipe::Pipe;
use super::{Error, Result};

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    // Nothing but the page uses the network, the keychain or a crash reporter.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-crash-reporter",
    "--disable-field-trial-config",
    "--no-pings",
    "--password-store=basic",
    "--use-mock-keychain",
    // Every tab runs at full speed and takes input at once.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-smooth-scrolling",
    "--disable-dev-shm-usage",
    "--allow-pre-commit-input",
    // All frames of a tab share its process, so one protocol session reaches them.
    "--disable-site-isolation-trials",
    "--disable-features=IsolateSandboxedIframes,BackForwardCache,RenderDocument,PaintHolding,\
     DeferRendererTasksAfterInput,HttpsUpgrades,Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,\
     NetworkTimeServiceQuerying,SpareRendererForSitePerProcess",
    // The same pixels and the same sound everywhere.
    "--lang=en-US",
    "--accept-lang=en-US",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--enable-unsafe-swiftshader",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "--mute-audio",
    "--autoplay-policy=document-user-activation-required",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
];

/// The only variables that the browser sees, so that no key reaches it.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "TMPDIR",
    "LD_LIBRARY_PATH",
    "FONTCONFIG_PATH",
    "FONTCONFIG_FILE",
    "XDG_RUNTIME_DIR",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];

/// The browser exits when its pipe closes, even if we were killed. The shell around it then clears up in our place.
const SUPERVISOR: &str = r#""$@"; exec 3<&- 4>&-; rm -rf "$0"; kill -9 0"#;

/// A browser that sessions on any thread share. It is started again if it dies, and ends with its last user.
#[derive(Clone)]
pub struct Browser {
    path: Arc<Path>,
    process: Arc<Mutex<Arc<Process>>>,
}

impl Browser {
    /// Starts the browser at `path` with a profile of its own. It does not wait: opening a session does.
    pub fn launch(path: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), process: Arc::new(Mutex::new(Process::start(path)?)) })
    }

    /// The process group that holds all of the browser's processes.
    pub fn process_group(&self) -> u32 {
        self.process.lock().child.id()
    }

    pub(super) fn running(&self) -> Result<Arc<Process>> {
        let mut process = self.process.lock();
        if process.pipe.is_closed() {
            *process = Process::start(&self.path)?;
        }
        Ok(Arc::clone(&process))
    }
}

pub(super) struct Process {
    pub(super) pipe: Pipe,
    child: Child,
    log: File,
    folder: TempDir,
}

impl Process {
    fn start(path: &Path) -> Result<Arc<Self>> {
        let process =
            Self::spawn(path).map_err(|why| Error::browser(format!("{} did not start: {why}", path.display())))?;
        // Each new tab, pop-ups too, is held until its session has set it up.
        let pages = FilterEntry { r#type: Some("page".into()), exclude: None };
        let attach = SetAutoAttachParams {
            flatten: Some(true),
            filter: Some(TargetFilter::new(vec![pages])),
            ..SetAutoAttachParams::new(true, true)
        };
        process.pipe.tell(None, &attach);
        Ok(Arc::new(process))
    }

    fn spawn(path: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("harness-browser-").tempdir()?;
        let log = tempfile::tempfile()?;
        let (its_input, our_output) = io::pipe()?;
        let (our_input, its_output) = io::pipe()?;
        // Copies with high numbers, so that moving one to 3 cannot overwrite the other.
        let ends: [OwnedFd; 2] =
            [rustix::io::fcntl_dupfd_cloexec(its_input, 10)?, rustix::io::fcntl_dupfd_cloexec(its_output, 10)?];
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SUPERVISOR]).arg(folder.path()).arg(path).args(FLAGS);
        command.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
        if geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("TZ", "UTC").env("LANG", "en_US.UTF-8");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.try_clone()?);
        // A group of its own, or Ctrl-C in our terminal would look like a crash.
        command.process_group(0);
        // SAFETY: the closure only calls dup2, which is async-signal-safe, on descriptors that it owns.
        unsafe {
            command.pre_exec(move || {
                for (end, number) in ends.iter().zip([3, 4]) {
                    if libc::dup2(end.as_raw_fd(), number) < 0 {
                        return Err(io::Error::last_os_error());
                    }
                }
                Ok(())
            });
        }
        let pipe = Pipe::new(our_input, our_output)?;
        Ok(Self { child: command.spawn()?, pipe, log, folder })
    }

    pub(super) fn downloads(&self) -> PathBuf {
        self.folder.path().join("downloads")
    }

    /// The error for a browser that is gone, with the end of what it printed.
    pub(super) fn obituary(&self) -> Error {
        use std::os::unix::fs::FileExt;
        let mut tail = [0; 600];
        let length = self.log.metadata().map_or(0, |metadata| metadata.len());
        let read = self.log.read_at(&mut tail, length.saturating_sub(600)).unwrap_or(0);
        let said = String::from_utf8_lossy(&tail[..read]);
        let said = if said.trim().is_empty() { String::new() } else { format!(" It last printed: {}", said.trim()) };
        Error::browser(format!("the browser stopped; the next call starts it again, with empty storage.{said}"))
    }

    /// Ends it now, for every session.
    pub(super) fn kill(&self) {
        self.pipe.close();
        // The leader is not reaped before `drop`, so its id cannot have gone to another process.
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        self.child.wait().ok();
    }
}

//! A dummy user's machine in a temporary folder: a home with secrets and a toolchain, and a run inside that home.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harness::sandbox::{Backend, Command, Gap, Output, Policy, Sandbox};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

pub const SECRET: &str = "dummy-secret";

pub struct Machine {
    pub sandbox: Sandbox,
    pub home: PathBuf,
    pub run: PathBuf,
    pub app: PathBuf,
    /// Holds everything else.
    pub top: PathBuf,
    _folder: TempDir,
}

impl Machine {
    pub fn new(backend: Backend) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let home = top.join("home");
        let run = home.join("my runs/one");
        let app = run.join("app");
        for secret in [".ssh/key", ".cargo/credentials.toml", ".local/share/keyring", "certs/key.pem"] {
            write(&home.join(secret), SECRET);
        }
        write(&run.join(".harness/events.jsonl"), SECRET);
        write(&run.join("spec.md"), SECRET);
        write(&top.join("neighbour/notes"), SECRET);
        write(&app.join(".git/config"), "original");
        write(&home.join("certs/ca.pem"), "dummy certificate");
        write(&home.join(".npmrc"), &format!("registry=http://127.0.0.1:9/\n//127.0.0.1:9/:_authToken={SECRET}\n"));
        write(&home.join(".nvm/v1/etc/npmrc"), &format!("_authToken={SECRET}"));
        write(&home.join(".nvm/v1/lib/answer"), "from the toolchain");
        write_script(&home.join(".nvm/v1/bin/dummy-node"), r#"cat "$NVM_DIR/v1/lib/answer""#);
        write_script(&home.join(".cargo/bin/dummy-cargo"), "echo from cargo");
        write_script(&home.join(".local/bin/dummy-local"), "echo from local");

        let at = home.display();
        let variables = [
            ("HOME", at.to_string()),
            ("PATH", format!("{at}/.nvm/v1/bin:{at}/.cargo/bin:{at}/.local/bin:{at}:/usr/local/bin:/usr/bin:/bin")),
            ("NODE_EXTRA_CA_CERTS", format!("{at}/certs/ca.pem")),
            ("HTTPS_PROXY", "http://127.0.0.1:9".into()),
            ("PIP_INDEX_URL", format!("http://me:{SECRET}@127.0.0.1:9/simple")),
            ("DUMMY_API_KEY", SECRET.into()),
            ("npm_config__auth", SECRET.into()),
        ];
        let mut policy = Policy::new(&app, top.join("scratch"), home.join(".cache/harness"));
        policy.read_only.push(app.join(".git"));
        policy.hidden.push(run.clone());
        let variables = variables.map(|(name, value)| (OsString::from(name), OsString::from(value)));
        let sandbox = Sandbox::for_environment(backend, policy, variables).unwrap();
        Self { sandbox, home, run, app, top, _folder: folder }
    }

    pub fn run(&self, command: &Command) -> Output {
        self.sandbox.run(command, &CancellationToken::new()).unwrap()
    }

    pub fn sh(&self, script: &str) -> Output {
        self.run(&Command::new(script))
    }

    /// The output of a script that must succeed.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let output = self.sh(script);
        assert!(output.success(), "{script}: {output:?}");
        output.stdout.trim().to_owned()
    }

    /// A guard holds exactly when the back end does not name it as a gap.
    #[track_caller]
    pub fn assert_guard(&self, gap: Gap, holds: bool) {
        assert_eq!(holds, !self.sandbox.backend().gaps().contains(&gap), "{gap:?}");
    }
}

pub fn write(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

fn write_script(path: &Path, script: &str) {
    write(path, &format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
pub fn wait_until(mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !happened() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

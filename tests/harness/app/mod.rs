//! Real apps, run in the real sandbox.

mod globals;
mod in_place;
mod site;
mod stacks;
mod stages;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use harness::app::{App, Error, Mode, Stage};
use harness::sandbox::{Backend, Command, Output, Policy, Sandbox};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::workspace::put;

const COUNTER: [(&str, &str); 3] = [
    ("harness-app.yaml", "services:\n  web: { run: node counter.mjs, ready: / }"),
    ("counter.mjs", include_str!("counter.mjs")),
    ("seed.txt", "7"),
];
/// What the counter says after a first start, and after one POST.
const FRESH: &str = "0 0 0 7 0 0";
const USED: &str = "1 1 1 8 1 1";

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static NEVER: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

/// An app's source, with room beside it.
struct Project {
    dir: TempDir,
    backend: Backend,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::Builder::new().prefix("an app").tempdir().unwrap();
        let project = Self { dir, backend: Backend::detect().unwrap() };
        project.put(files);
        project
    }

    fn put(&self, files: &[(&str, &str)]) {
        put(&self.source(), files);
    }

    fn source(&self) -> PathBuf {
        self.dir.path().join("source")
    }

    fn sandbox(&self) -> Sandbox {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("harness/packages");
        Sandbox::new(self.backend, Policy::new(self.source(), self.dir.path().join("s"), cache)).unwrap()
    }

    fn app(&self, mode: Mode) -> App {
        App::new(&self.sandbox(), mode, &self.dir.path().join("data"), Vec::new(), RUNTIME.handle().clone()).unwrap()
    }

    fn started(&self, mode: Mode) -> App {
        let mut app = self.app(mode);
        app.start(&NEVER).unwrap();
        app
    }

    fn stage(&self) -> Stage {
        Stage::new(&self.sandbox(), &self.dir.path().join("stage"), RUNTIME.handle().clone()).unwrap()
    }

    fn built(&self) -> Stage {
        let mut stage = self.stage();
        stage.build(&self.source(), &NEVER).unwrap();
        stage
    }
}

fn replica(stage: &Stage) -> App {
    let mut app = stage.replica(Vec::new()).unwrap();
    app.reset_data(&NEVER).unwrap();
    app
}

/// The whole response to a request that is sent exactly as written.
fn exchange(app: &App, request: &str, headers: &str) -> String {
    let url = app.url(None).unwrap();
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    let text = format!("{request} HTTP/1.0\r\n{headers}Host: {}\r\nContent-Length: 0\r\n\r\n", url.authority());
    stream.write_all(text.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// The body of the response.
fn ask(app: &App, request: &str) -> String {
    exchange(app, request, "").split_once("\r\n\r\n").unwrap_or_default().1.into()
}

fn sh(app: &App, script: &str) -> Output {
    let command = Command { env: app.shell_env(), ..Command::new(script) };
    app.sandbox().unwrap().run(&command, &NEVER).unwrap()
}

#[track_caller]
fn assert_apps_fault(result: Result<(), Error>, words: &[&str]) {
    let Err(Error::App(message)) = result else { panic!("not the app's fault: {result:?}") };
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

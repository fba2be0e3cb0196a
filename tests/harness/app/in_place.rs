use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::symlink;

use harness::app::{App, Error, Mode, holds_app};
use tokio_util::sync::CancellationToken;

use super::{COUNTER, FRESH, NEVER, Project, USED, ask, assert_apps_fault};
use crate::workspace::put;

const MANIFEST: &str = "harness-app.yaml";

fn counter_with(manifest: &str) -> Project {
    let project = Project::new(&COUNTER);
    project.put(&[(MANIFEST, manifest)]);
    project
}

#[test]
fn services_start_in_order_on_loopback_know_each_other_and_end_with_the_app() {
    let project = counter_with(
        r#"services:
  my-api: { run: 'sleep 0.2; node counter.mjs' }
  web: { run: 'echo > /dev/tcp/$HOST/${MY_API_URL##*:} && node counter.mjs' }"#,
    );
    let app = project.started(Mode::Built);
    let api = app.url(Some("my-api")).unwrap();
    assert_eq!(ask(&app, "GET /env?name=MY_API_URL") + "/", api.as_str());
    assert_eq!(ask(&app, "GET /address"), "127.0.0.1");
    assert!(app.origins().contains(&api.origin()));
    assert!(matches!(app.url(Some("db")), Err(Error::Misuse(why)) if why.contains("my-api, web")));
    drop(app);
    assert!(TcpStream::connect(api.authority()).is_err());
}

#[test]
fn a_server_that_first_tries_its_port_is_not_ready_until_it_stays() {
    let project = counter_with("services: { web: { run: 'python3 try.py && node counter.mjs' } }");
    let drops_its_first_caller = "import os, select, socket
select.select([socket.create_server(('127.0.0.1', int(os.environ['PORT'])))], [], [])";
    project.put(&[("try.py", drops_its_first_caller)]);
    assert_eq!(ask(&project.started(Mode::Built), "GET /address"), "127.0.0.1");
}

#[test]
fn an_app_that_will_not_start_is_at_fault_and_its_output_says_why() {
    for (manifest, words) in [
        (
            "install: echo no such package >&2; exit 4\nservices: { a: { run: x } }",
            ["install (", "4:\nno such package"],
        ),
        ("build: echo type error; false\nservices: { a: { run: x } }", ["build (", "1:\ntype error"]),
        ("services: { api: { run: 'node missing.js' } }", ["service `api` exited with status 1", "Cannot find module"]),
        ("services: { api: { run: 'true' } }", ["status 0", "foreground"]),
        ("services:\n  api: { run: x, redy: / }", ["harness-app.yaml:2:", "unknown field `redy`"]),
    ] {
        assert_apps_fault(counter_with(manifest).app(Mode::Dev).start(&NEVER), &words);
    }
}

#[test]
fn a_manifest_is_read_in_any_usual_encoding_but_never_from_outside() {
    let project = Project::new(&COUNTER);
    let file = project.source().join(MANIFEST);
    let text = format!("\u{feff}# café\r\n{}", COUNTER[0].1.replace('\n', "\r\n"));
    fs::write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    project.started(Mode::Dev);

    put(project.dir.path(), &[("private.yaml", "password: hunter2")]);
    fs::remove_file(&file).unwrap();
    symlink("../private.yaml", &file).unwrap();
    assert_apps_fault(project.app(Mode::Dev).start(&NEVER), &["outside the app's folder"]);
}

#[test]
fn a_start_can_be_cancelled() {
    let project = counter_with("services: { web: { run: 'touch begun; sleep 600' } }");
    let (mut app, cancel) = (project.app(Mode::Dev), CancellationToken::new());
    std::thread::scope(|scope| {
        let start = scope.spawn(|| app.start(&cancel));
        while !project.source().join("begun").exists() && !start.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        cancel.cancel();
        assert!(matches!(start.join().unwrap(), Err(Error::Cancelled)));
    });
}

#[test]
fn a_service_that_dies_is_told_of_once_and_then_started_again() {
    let project = Project::new(&COUNTER);
    let mut app = project.started(Mode::Dev);
    ask(&app, "GET /crash");
    let failure = std::iter::repeat_with(|| app.start(&NEVER)).find(Result::is_err).unwrap();
    assert_apps_fault(failure, &["service `web` has exited with status 1", "asked to crash"]);
    assert!(app.logs(None).unwrap().contains("asked to crash"));
    app.start(&NEVER).unwrap();
    assert_eq!((app.died(), app.logs(None).unwrap().trim()), (None, "counting"));
}

#[test]
fn development_picks_up_edited_code_and_manifests_but_not_written_data() {
    let project = Project::new(&COUNTER);
    let mut app = project.started(Mode::Dev);
    let url = app.url(None).unwrap();
    ask(&app, "POST /");
    app.start(&NEVER).unwrap();
    assert_eq!(ask(&app, "GET /"), USED);

    project.put(&[("counter.mjs", &COUNTER[1].1.replace("memory = 0", "memory = 40"))]);
    app.start(&NEVER).unwrap();
    assert!(ask(&app, "GET /").starts_with("40 1"));

    project.put(&[(MANIFEST, "build: exit 1\nservices: { web: { run: exit 1, dev: MODE=dev node counter.mjs } }")]);
    app.start(&NEVER).unwrap();
    assert_eq!((ask(&app, "GET /env?name=MODE").as_str(), app.url(None).unwrap()), ("dev", url));
}

#[test]
fn a_static_site_that_gains_a_build_and_then_a_server_is_served_by_each_on_the_same_port() {
    let project = Project::new(&[("index.html", "source")]);
    let mut app = project.started(Mode::Dev);
    let url = app.url(None).unwrap();
    project.put(&[("package.json", r#"{"scripts": {"build": "mkdir -p dist && printf built > dist/index.html"}}"#)]);
    app.start(&NEVER).unwrap();
    assert_eq!(ask(&app, "GET /"), "built");

    project.put(&COUNTER);
    app.start(&NEVER).unwrap();
    assert_eq!((ask(&app, "GET /").as_str(), app.url(None).unwrap()), (FRESH, url));
}

#[test]
fn a_service_that_only_calls_postgresql_restarts_when_its_code_is_edited() {
    let project = counter_with("services: { api: { run: 'echo psql -U postgres -f schema.sql; node counter.mjs' } }");
    let mut app = project.started(Mode::Dev);
    project.put(&[("counter.mjs", &COUNTER[1].1.replace("memory = 0", "memory = 40"))]);
    app.start(&NEVER).unwrap();
    assert!(ask(&app, "GET /").starts_with("40 "));
}

#[test]
fn an_install_runs_again_only_when_dependencies_change_or_vanish_or_the_folder_moves() {
    let install = "echo -n x >> installs; echo {} > package-lock.json; mkdir -p env; echo $PWD >> env/pyvenv.cfg";
    let mut project = counter_with(&format!("install: {install}\n{}", COUNTER[0].1));
    let installs = |project: &Project| {
        project.started(Mode::Dev);
        fs::read_to_string(project.source().join("installs")).unwrap().len()
    };
    project.put(&[("package.json", r#"{"dependencies": {"a": "1"}}"#)]);
    assert_eq!(installs(&project), 1);
    project.put(&[("package.json", r#"{"dependencies": {"a": "1"}, "scripts": {"lint": "x"}}"#), ("a.js", "")]);
    assert_eq!(installs(&project), 1);
    project.put(&[("api/requirements.txt", "fastapi")]);
    assert_eq!(installs(&project), 2);
    fs::remove_dir_all(project.source().join("env")).unwrap();
    assert_eq!(installs(&project), 3);

    let before = std::mem::replace(&mut project.dir, tempfile::tempdir().unwrap());
    fs::rename(before.path().join("source"), project.source()).unwrap();
    assert_eq!(installs(&project), 4);
    assert_eq!(fs::read_to_string(project.source().join("env/pyvenv.cfg")).unwrap().lines().count(), 1);
}

#[test]
fn data_outlives_the_app_until_it_is_emptied() {
    let project = Project::new(&COUNTER);
    ask(&project.started(Mode::Built), "POST /");
    let mut app = project.started(Mode::Built);
    assert!(ask(&app, "GET /").starts_with("0 1 "));
    app.restart(true, &NEVER).unwrap();
    assert!(ask(&app, "GET /").starts_with("0 0 "));
}

#[test]
fn a_package_with_no_manifest_is_run_by_its_script_on_our_port() {
    let server = COUNTER[1].1.replace("listen(PORT", "listen(1, '0.0.0.0'");
    let project = Project::new(&[("package.json", r#"{"scripts": {"start": "node a.mjs"}}"#), ("a.mjs", &server)]);
    assert_eq!(ask(&project.started(Mode::Built), "GET /address"), "127.0.0.1");
}

#[test]
fn a_folder_holds_an_app_only_if_something_in_it_can_be_run() {
    for (file, text, holds) in [
        ("index.html", "", true),
        ("public/index.html", "", true),
        (MANIFEST, "broken", true),
        ("package.json", r#"{"scripts": {"dev": "vite"}}"#, true),
        ("package.json", r#"{"scripts": {"build": "tsc", "test": "jest"}}"#, false),
        ("README.md", "", false),
    ] {
        assert_eq!(holds_app(&Project::new(&[(file, text)]).source()), holds, "{file}: {text}");
    }
}

#[test]
fn a_bare_url_cannot_be_reset_and_takes_writes_only_on_loopback_or_by_leave() {
    let at = |url, allow_writes| App::at_url(url, allow_writes).unwrap();
    assert!(
        ["http://localhost:3000", "http://[::1]/", "http://127.0.0.1"].iter().all(|url| at(url, false).allows_writes())
    );
    assert!(
        !at("https://localhost.example/", false).allows_writes() && at("https://app.example/", true).allows_writes()
    );
    let mut app = at("http://localhost:3000/shop/", false);
    assert!(!app.can_reset() && matches!(app.restart(false, &NEVER), Err(Error::Misuse(_))));
    assert!(matches!(App::at_url("file:///etc/passwd", false), Err(Error::Misuse(_))));
}

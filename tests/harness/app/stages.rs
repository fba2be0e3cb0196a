use std::{env, fs};

use harness::app::{Error, Stage};
use harness::sandbox::{Backend, Sandbox};

use super::{COUNTER, FRESH, NEVER, Project, RUNTIME, USED, ask, assert_apps_fault, replica, sh};
use crate::workspace::put;

const PACKAGES: &str = "mkdir -p node_modules/a env && touch env/pyvenv.cfg && echo $RANDOM$RANDOM > node_modules/a/id";

fn with_install(install: &str) -> Project {
    let project = Project::new(&COUNTER);
    let manifest = format!("install: {install}\nbuild: mkdir -p dist && cp *.txt dist\n{}", COUNTER[0].1);
    project.put(&[("harness-app.yaml", &manifest)]);
    project
}

#[test]
fn a_reset_empties_memory_and_every_folder_and_brings_back_the_seed() {
    let project = Project::new(&COUNTER);
    let mut app = replica(&project.built());
    for _ in 0..4 {
        assert_eq!(ask(&app, "GET /"), FRESH);
        assert_eq!(ask(&app, "POST /"), USED);
        assert!(sh(&app, "mkdir -p locked/in && chmod -R 500 locked && rm counter.mjs").success());
        app.reset_data(&NEVER).unwrap();
    }
}

#[test]
fn a_restart_stays_in_place_and_keeps_data_unless_told() {
    let project = Project::new(&COUNTER);
    let mut app = replica(&project.built());
    let url = app.url(None).unwrap();
    ask(&app, "POST /");
    app.restart(false, &NEVER).unwrap();
    assert_eq!(ask(&app, "GET /"), "0 1 1 8 1 1");
    app.restart(true, &NEVER).unwrap();
    assert_eq!((ask(&app, "GET /").as_str(), app.url(None).unwrap()), (FRESH, url));
}

#[test]
fn replicas_have_their_own_data_and_variables() {
    let project = Project::new(&COUNTER);
    let stage = project.built();
    let [mut one, mut two] = ["1", "2"].map(|token| stage.replica(vec![("TOKEN".into(), token.into())]).unwrap());
    one.start(&NEVER).unwrap();
    two.start(&NEVER).unwrap();
    assert_eq!([ask(&one, "POST /"), ask(&two, "GET /")], [USED, FRESH]);
    two.reset_data(&NEVER).unwrap();
    assert_eq!([ask(&one, "GET /env?name=TOKEN"), ask(&two, "GET /env?name=TOKEN")], ["1", "2"]);
}

#[test]
fn no_replica_can_change_what_the_others_run() {
    let backends =
        if cfg!(target_os = "linux") { vec![Backend::Bubblewrap, Backend::Landlock] } else { vec![Backend::Seatbelt] };
    for backend in backends {
        let project = Project { backend, ..with_install(PACKAGES) };
        let stage = project.built();
        let (evaluator, worker) = (replica(&stage), replica(&stage));
        let look = "cat node_modules/a/id env/pyvenv.cfg dist/seed.txt";
        let before = sh(&worker, look);
        assert!(before.success(), "{before:?}");
        let others = worker.sandbox().unwrap().root().join("seed.txt");
        let cache = project.sandbox().policy().cache.join("planted");
        for path in ["node_modules/a/id", "env/pyvenv.cfg", others.to_str().unwrap(), cache.to_str().unwrap()] {
            assert!(!sh(&evaluator, &format!("echo x > '{path}'")).success(), "{backend}: {path}");
        }
        assert!(sh(&evaluator, "echo x > dist/seed.txt && rm -r node_modules env").success());
        assert_eq!([sh(&worker, look), sh(&replica(&stage), look)], [before.clone(), before]);
    }
}

#[test]
fn a_stage_keeps_only_its_install_and_only_while_the_dependencies_stand() {
    let project = with_install(PACKAGES);
    project.put(&[("gone.txt", ""), ("package.json", r#"{"dependencies": {"a": "1"}}"#)]);
    let mut stage = project.built();
    let mut outdated = stage.replica(Vec::new()).unwrap();
    let first = sh(&outdated, "cat node_modules/a/id").stdout;

    fs::remove_file(project.source().join("gone.txt")).unwrap();
    stage.build(&project.source(), &NEVER).unwrap();
    assert!(matches!(outdated.reset_data(&NEVER), Err(Error::Ours(_))));
    let look = || sh(&project.built().replica(Vec::new()).unwrap(), "cat node_modules/a/id; ls *.txt dist/*").stdout;
    assert_eq!(look(), format!("{first}dist/seed.txt\nseed.txt\n"));
    project.put(&[("package.json", r#"{"dependencies": {"a": "2"}}"#)]);
    assert!(!look().starts_with(&first));
}

#[test]
fn an_install_that_also_builds_runs_for_every_commit() {
    // The commands do not name the source, which would be reason enough to run them again.
    let like_cargo = "mkdir -p target && touch target/.rustc_info.json && cp seed* target/copy";
    for (build, built) in [("cp seed* copy", "copy"), (like_cargo, "target/copy")] {
        let project = with_install(&format!("{PACKAGES} && {build}"));
        let mut stage = project.built();
        project.put(&[("seed.txt", "9")]);
        stage.build(&project.source(), &NEVER).unwrap();
        assert_eq!(sh(&stage.replica(Vec::new()).unwrap(), &format!("cat {built}")).stdout, "9", "{build}");
    }
}

#[test]
fn an_install_runs_again_when_a_script_that_it_names_from_another_folder_changes() {
    let project = with_install("cd api && sh ./setup.sh");
    let mut stage = project.stage();
    for version in ["1", "2"] {
        project.put(&[("api/setup.sh", &format!("mkdir -p node_modules && printf {version} > node_modules/version"))]);
        stage.build(&project.source(), &NEVER).unwrap();
        assert_eq!(sh(&stage.replica(Vec::new()).unwrap(), "cat api/node_modules/version").stdout, version);
    }
}

#[test]
fn a_replicas_services_have_the_users_tool_versions_after_every_reset() {
    let manifest = "services: { web: { run: 'cat ~/.tool-versions && node counter.mjs' } }";
    let project = Project::new(&[("harness-app.yaml", manifest), COUNTER[1]]);
    put(project.dir.path(), &[("home/.tool-versions", "nodejs 22\n")]);
    let user = [("HOME".into(), project.dir.path().join("home").into()), ("PATH".into(), env::var_os("PATH").unwrap())];
    let sandbox = Sandbox::for_environment(project.backend, project.sandbox().policy().clone(), user).unwrap();
    let mut stage = Stage::new(&sandbox, &project.dir.path().join("stage"), RUNTIME.handle().clone()).unwrap();
    stage.build(&project.source(), &NEVER).unwrap();
    let mut app = stage.replica(Vec::new()).unwrap();
    for _ in 0..2 {
        app.reset_data(&NEVER).unwrap();
        assert!(app.logs(None).unwrap().starts_with("nodejs 22"));
    }
}

#[test]
fn a_failed_build_yields_no_replica_and_a_dead_registry_is_not_the_apps_fault() {
    let project = with_install("'true'");
    let mut stage = project.built();
    fs::remove_file(project.source().join("seed.txt")).unwrap();
    assert_apps_fault(stage.build(&project.source(), &NEVER), &["build (", "*.txt"]);
    assert!(stage.replica(Vec::new()).is_err());
    let offline = with_install("echo npm error network request failed; false");
    assert!(matches!(offline.stage().build(&offline.source(), &NEVER), Err(Error::Ours(_))));
}

#[test]
fn an_app_that_cannot_run_twice_is_reset_with_no_spare() {
    let project = Project::new(&COUNTER);
    let port = fastrand::u16(12_000..19_000);
    let fixed = format!("await new Promise((done) => createServer().listen({port}, done));\nlet memory");
    project.put(&[("counter.mjs", &COUNTER[1].1.replace("let memory", &fixed))]);
    let mut app = replica(&project.built());
    for _ in 0..3 {
        assert_eq!(ask(&app, "POST /"), USED);
        app.reset_data(&NEVER).unwrap();
    }
}

#[test]
fn a_static_site_is_reset_where_it_stands() {
    let project = Project::new(&[("index.html", "home")]);
    let mut app = replica(&project.built());
    let url = app.url(None).unwrap();
    assert!(sh(&app, "echo changed > index.html").success());
    app.reset_data(&NEVER).unwrap();
    assert_eq!((ask(&app, "GET /").as_str(), app.url(None).unwrap()), ("home", url));
}

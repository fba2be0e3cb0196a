use std::path::Path;

use harness::app::{App, Error, Mode, check_toolchains};
use harness::sandbox::{Policy, Sandbox};

use super::{COUNTER, NEVER, Project, ask, exchange, replica, sh};

#[test]
fn a_react_vite_fastapi_and_sqlite_app_is_built_served_and_reset() {
    let project = Project::new(&[]);
    let mut stage = project.stage();
    stage.build(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/harness/app/notes"), &NEVER).unwrap();
    let mut app = replica(&stage);
    for _ in 0..3 {
        let page = exchange(&app, "GET /", "");
        assert!(page.contains("/assets/index-"), "{page}\n{}", app.logs(None).unwrap());
        assert_eq!(ask(&app, "POST /api/notes"), r#"["seed","new"]"#);
        assert!(app.databases().unwrap()[0].ends_with("data/notes.db"));
        app.reset_data(&NEVER).unwrap();
    }
}

#[test]
fn a_vite_app_with_no_manifest_is_built_or_served_live_on_our_port() {
    let project = Project::new(&[
        ("package.json", r#"{"scripts": {"dev": "vite"}, "devDependencies": {"vite": "^8"}}"#),
        ("vite.config.mjs", "export default { server: { port: 1 }, preview: { port: 1 } }"),
        ("index.html", "<script type=module src=/main.js></script>"),
        ("main.js", "document.title = 'Hello'"),
    ]);
    assert!(ask(&project.started(Mode::Built), "GET /a/route").contains("/assets/index-"));
    assert!(ask(&project.started(Mode::Dev), "GET /").contains("/@vite/client"));
}

#[test]
fn postgresql_is_a_service_whose_data_is_kept_by_a_restart_and_emptied_by_a_reset() {
    let manifest = include_str!("postgres.yaml");
    assert!(include_str!("../../../docs/apps.md").contains(manifest.split_once("  api:").unwrap().0));
    let project = Project::new(&[("harness-app.yaml", manifest), COUNTER[1]]);
    let mut app = replica(&project.built());
    let sql = |app: &App, sql: &str| {
        let output = sh(app, &format!("psql -At '{}' -c \"{sql}\"", ask(app, "GET /env?name=DATABASE_URL")));
        assert!(output.success(), "{output:?}");
        output.stdout
    };
    sql(&app, "INSERT INTO items VALUES ('new')");
    app.restart(false, &NEVER).unwrap();
    assert_eq!(sql(&app, "SELECT * FROM items"), "seed\nnew\n");
    for _ in 0..2 {
        app.reset_data(&NEVER).unwrap();
        assert_eq!(sql(&app, "DELETE FROM items RETURNING name"), "seed\nDELETE 1\n");
    }
}

#[test]
fn a_stack_is_refused_when_its_toolchain_does_not_run() {
    let project = Project::new(&[("bin/go", "#!/bin/sh\nexit 1")]);
    check_toolchains("React, Vite, FastAPI and PostgreSQL", &project.sandbox(), &NEVER).unwrap();

    let go = project.source().join("bin/go");
    std::fs::set_permissions(&go, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", go.parent().unwrap().display());
    let policy = Policy::new(project.source(), project.dir.path().join("s"), project.dir.path().join("cache"));
    let broken = Sandbox::for_environment(project.backend, policy, [("PATH".into(), path.into())]).unwrap();
    let refusal = check_toolchains("Go and htmx", &broken, &NEVER);
    assert!(matches!(&refusal, Err(Error::Misuse(why)) if why.contains("needs Go") && why.contains("--stack")));
}

//! `sh`, as programs see it.

use crate::binary::Place;

#[test]
fn a_result_prints_as_plain_text_and_reads_as_data() {
    let place = Place::with(&[("web/file", "")]);
    let program = r#"sh("printf '\\033[31m%s\\033[0m\\n' $WORD; ls", { cwd: "web", env: { WORD: "red" } });
                     JSON.stringify(sh("echo out; echo err >&2; exit 3", { check: false }))"#;
    let expected = "red\nfile\n{\"code\":3,\"stdout\":\"out\\n\",\"stderr\":\"err\\n\"}\n";
    assert_eq!(place.exec(program).exits(0).stdout, expected);
    place.exec(r#"sh("true").trim()"#).exits(1).says("use sh(…).stdout.trim");
}

#[test]
fn a_failure_stops_the_program_and_shows_both_ends_of_the_output() {
    let place = Place::new();
    let finished = place.exec("sh('seq 100000; echo broken >&2; exit 2');\nfs.write('after', '')").exits(1);
    let finished = finished.says("sh: exit 2\n1\n2\n").says("bytes left out").says("100000\nbroken");
    assert!(finished.stdout.len() < 5000 && !place.path("after").exists());
}

#[test]
fn a_time_out_and_a_daemon_are_explained() {
    let place = Place::new();
    place.exec(r#"sh("sleep 600", { timeout: 50 })"#).exits(1).says("ended after 50 ms").says("harness-app.yaml");
    place.exec(r#"sh("sleep 600", { timeout: 50, check: false }).code"#).exits(0).says("124");
    place.exec(r#"sh("sleep 600 &")"#).exits(0).says("in the background is ended with it");
}

#[test]
fn wrong_arguments_go_back_to_the_program() {
    let place = Place::new();
    place.exec(r#"sh("ls", { cwd: ".." })"#).exits(1).says("not a folder inside the app's folder");
    place.exec(r#"sh("ls", { timeout: -1 })"#).exits(1).says("timeout is -1");
    place.exec(r#"sh("ls", ["-l"])"#).exits(1).says("sh takes one string");
}

#[test]
fn a_targets_git_is_read_only_and_the_refusal_is_explained() {
    let place = Place::with(&[(".git/config", "original")]);
    place.exec(r#"sh("echo x > .git/config")"#).exits(1).says("Commands can write only in");
    assert_eq!(place.read(".git/config"), "original");
}

//! `fs` and the file blocks, as programs see them.

use std::sync::Arc;

use harness::app::Mode;
use harness::checks::Supplies;
use harness::domain::job::Role;
use harness::host::Machine;
use harness::sandbox::Backend;
use harness::script::Program;
use tokio_util::sync::CancellationToken;

use crate::binary::Place;

fn app() -> Place {
    Place::with(&[
        ("index.html", "<h1>Hello</h1>\n"),
        (".gitignore", "dist\n"),
        ("dist/bundle.js", "hello()"),
        ("src/App.tsx", "one\ntwo hello\nthree"),
        ("src/[id]/page.tsx", "<a style={{ hello }} />\n"),
        ("node_modules/m/index.js", "hello()"),
    ])
}

#[track_caller]
fn printed(place: &Place, program: &str) -> String {
    place.exec(program).exits(0).stdout.trim_end().to_owned()
}

#[test]
fn blocks_write_and_edit_and_a_syntax_error_is_a_warning() {
    let place = Place::new();
    let program = "// @file src/a.js\nlet a = `${1}`;\n// @end\n// @edit src/a.js\n`;\n// @with\n` +;\n// @end\n";
    place.exec(program).exits(0).says("warning: src/a.js:1: syntax error");
    assert_eq!(place.read("src/a.js"), "let a = `${1}` +;\n");
}

#[test]
fn calls_write_edit_and_remove() {
    let place = app();
    let program = r#"fs.write("a/b.json", "{"); fs.edit("index.html", "Hello", "$&"); fs.remove("src");
                     [fs.exists("a/b.json"), fs.exists("src"), fs.exists("../home")]"#;
    place.exec(program).exits(0).says("warning: a/b.json:1").says("[true,false,false]");
    assert_eq!(place.read("index.html"), "<h1>$&</h1>\n");
}

#[test]
fn a_range_of_lines_is_read_or_the_length_is_named() {
    let ranges =
        r#"[{ from: 2, to: 2 }, { from: 2, to: 99 }, { to: 1 }].map((lines) => fs.read("src/App.tsx", lines))"#;
    assert_eq!(printed(&app(), ranges), r#"["two hello\n","two hello\nthree","one\n"]"#);
    app().exec(r#"fs.read("src/App.tsx", { from: 9 })"#).exits(1).says("it ends at line 3");
}

#[test]
fn a_list_takes_a_glob_or_a_folder_and_opens_an_ignored_one_by_name() {
    let lists = r#"for (const glob of [undefined, "*.tsx", "./src/*.tsx", "src/[id]", "dist/**", "none/*"])
                     console.log(`:${fs.list(glob)}`)"#;
    let expected = [
        ":.gitignore,index.html,src/App.tsx,src/[id]/page.tsx",
        ":src/App.tsx,src/[id]/page.tsx",
        ":src/App.tsx",
        ":src/[id]/page.tsx",
        ":dist/bundle.js",
        ":",
    ];
    assert_eq!(printed(&app(), lists), expected.join("\n"));
    app().exec(r#"fs.list("../*")"#).exits(1).says("outside the app's folder");
}

#[test]
fn grep_finds_lines_in_source_and_explains_an_empty_answer() {
    let place = app();
    place.write("picture.png", b"hello\0");
    let expected =
        "index.html:1: <h1>Hello</h1>\nsrc/App.tsx:2: two hello\nsrc/[id]/page.tsx:1: <a style={{ hello }} />";
    assert_eq!(printed(&place, "fs.grep(/hello/i)"), expected);
    let first = r#"fs.grep("two", "src/App.tsx")[0]"#;
    assert_eq!(printed(&place, first), r#"{"path":"src/App.tsx","line":2,"text":"two hello"}"#);
    place.exec(r#"fs.grep("one|two"); fs.grep("a", "*.vue")"#).exits(0).says("pass a RegExp").says("no file matches");
    place.exec("fs.grep(/a(?=b)/)").exits(1).says("look-around");
}

#[test]
fn a_wrong_path_or_name_is_answered_with_the_right_one() {
    let place = app();
    place.exec(r#"fs.read("App.tsx")"#).exits(1).says("App.tsx: no such file; did you mean src/App.tsx?");
    place.exec(r#"fs.edit("src/App.jsx", "a", "b")"#).exits(1).says("did you mean src/App.tsx?");
    assert!(!place.exec(r#"fs.read("README.md")"#).exits(1).stdout.contains("did you mean"));
    place.exec(r#"fs.read("src")"#).exits(1).says(r#"fs.list("src")"#);
    place.exec(r#"fs.mkdirSync("a")"#).exits(1).says("creates folders");
    assert_eq!(printed(&place, r#"require("fs").readFileSync("index.html", "utf8")"#), "<h1>Hello</h1>");
}

#[test]
fn an_edit_keeps_crlf_and_refuses_bytes_that_are_not_utf8() {
    let place = Place::with(&[("windows.txt", "\u{feff}a\r\nb\r\nc\r\n")]);
    place.write("latin.txt", b"caf\xe9 old");
    place.exec("// @edit windows.txt\nb\nc\n// @with\nx\ny\n// @end\n").exits(0);
    assert_eq!(place.read("windows.txt"), "\u{feff}a\r\nx\r\ny\r\n");
    place.exec(r#"fs.edit("latin.txt", "old", "new")"#).exits(1).says("latin.txt: it is not UTF-8 text");
    assert_eq!(std::fs::read(place.path("latin.txt")).unwrap(), b"caf\xe9 old");
}

#[test]
fn only_the_generator_writes_and_never_to_git_or_outside() {
    let place = app();
    for program in [r#"fs.write("new", "")"#, r#"fs.remove("src")"#, "// @file new\n// @end\n"] {
        place.exec_with(&["--role", "evaluator"], program).exits(1).says("only the generator");
    }
    place.write(".git/config", "original");
    place.exec(r#"fs.write(".git/config", "")"#).exits(1).says("read-only");
    place.exec("// @file ../home/planted\n// @end\n").exits(1).says("outside the app's folder");
    assert!(place.path("src").exists() && !place.path("new").exists() && !place.home().join("planted").exists());
}

#[test]
fn the_temporary_folder_can_be_read_but_not_through_a_link() {
    let place = Place::new();
    std::fs::write(place.home().join("secret"), "dummy-secret").unwrap();
    let program = format!(
        r#"const tmp = sh('cd "$TMPDIR"; seq 5 > out; ln -s {}/secret link; pwd').stdout.trim();
           [fs.read(`${{tmp}}/out`, {{ from: 5 }}), fs.grep("4", `${{tmp}}/out`)[0].line, fs.exists("$TMPDIR/out")];
           fs.read(`${{tmp}}/link`)"#,
        place.home().display()
    );
    let finished = place.exec(&program).exits(1).says(r#"["5\n",4,true]"#).says("link: it is outside");
    assert!(!finished.stdout.contains("dummy-secret"));
}

/// Runs programs one after another on one host, as an agent does, and gives what the model reads.
fn generator(place: &Place) -> impl Fn(&str) -> String + use<> {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let machine = Arc::new(Machine::new(Backend::None, runtime.handle().clone(), CancellationToken::new()).unwrap());
    let host =
        Supplies::bare(&machine).host_on(Role::Generator, &place.path(""), Mode::Dev, &machine.scratch()).unwrap();
    move |program| {
        let outcome = Program::run(host.setup(CancellationToken::new()), program);
        host.pending().clone_from(&outcome.pending);
        outcome.to_string()
    }
}

#[test]
fn pending_blocks_are_applied_once_and_a_bad_one_does_not_stop_the_rest() {
    let place = app();
    let run = generator(&place);
    run("throw 1;\n// @file a.txt\na\n// @end\n");
    assert!(!place.path("a.txt").exists());
    assert_eq!(run("[fs.applyPending(), fs.applyPending()]").trim_end(), r#"[["a.txt"],[]]"#);

    run("throw 1;\n// @edit a.txt\nabsent\n// @with\nx\n// @end\n// @file b.txt\nb\n// @end\n");
    let said = run("fs.applyPending()");
    assert!(said.contains("applied b.txt; send these blocks again, mended:\na.txt: "), "{said}");
    assert_eq!((place.read("a.txt"), place.read("b.txt")), ("a\n".into(), "b\n".into()));
}

#[test]
fn long_output_can_be_read_from_the_file_that_the_result_names() {
    let place = Place::new();
    let run = generator(&place);
    let said = run(r#"sh("seq 100000")"#);
    let path = said.split_once("all of it is in ").unwrap().1.split_once(']').unwrap().0;
    assert_eq!(run(&format!("fs.read({path:?}, {{ from: 50000, to: 50000 }})")).trim_end(), "50000");
}

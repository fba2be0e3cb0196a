use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use harness::workspace::{Error, Reason, Workspace};

use super::{files_at, git, put, workspace};

#[test]
fn a_workspace_is_never_made_over_what_is_there() {
    let (dir, workspace) = workspace();
    assert!(matches!(Workspace::create(workspace.dir()), Err(Error::Occupied(_))));
    assert!(matches!(Workspace::create(dir.path()), Err(Error::Occupied(_))));
    assert!(!dir.path().join(".git").exists());
    assert!(matches!(Workspace::open(&workspace.app_dir()), Err(Error::NoRepository { .. })));
    assert!(matches!(workspace.write("../spec.md", "x"), Err(Error::Outside(_))));
}

#[test]
fn committing_twice_makes_one_commit_and_leaves_git_status_clean() {
    let (_dir, workspace) = workspace();
    workspace.write("sprints/01/contract.md", "# Contract").unwrap();
    put(workspace.dir(), &[("app/index.html", "hi"), (".harness/events.jsonl", "{}"), ("report.html", "r")]);
    let (first, second) = (workspace.commit("Build").unwrap(), workspace.commit("Again").unwrap());
    assert!(first.new && !second.new);
    assert_eq!([&first.id, &second.id], [&workspace.head().unwrap(); 2]);
    assert_eq!(files_at(workspace.dir(), "HEAD"), [".gitignore", "app/index.html", "sprints/01/contract.md"]);
    assert_eq!(git(workspace.dir(), &["status", "--porcelain"]), "");
    git(workspace.dir(), &["fsck", "--strict"]);
}

#[test]
fn what_would_spoil_a_commit_is_left_out_and_reported() {
    let (_dir, workspace) = workspace();
    let app = workspace.app_dir();
    put(
        &app,
        &[
            (".env", "KEY=1"),
            (".env.example", "KEY="),
            (".gitignore", "dist/\n!node_modules\n"),
            ("api/__pycache__/a.pyc", ""),
            ("api/data.db", "SQLite format 3\0..."),
            ("api/tools/pyvenv.cfg", ""),
            ("dist/a.js", ""),
            ("node_modules/a/index.js", ""),
            ("report.html", "the app's own"),
            ("web/main.js", ""),
        ],
    );
    git(&app.join("web"), &["init"]);
    let _socket = UnixListener::bind(app.join("s")).unwrap();
    fs::File::create(app.join("video.mp4")).unwrap().set_len(60 << 20).unwrap();

    let commit = workspace.commit("Build").unwrap();
    assert_eq!(files_at(workspace.dir(), "HEAD:app"), [".env.example", ".gitignore", "report.html", "web/main.js"]);
    let left_out: Vec<_> = commit.left_out.iter().map(|item| (item.path.as_str(), item.reason)).collect();
    let expected = [
        (".env", Reason::Secret),
        ("api/__pycache__", Reason::Generated),
        ("api/data.db", Reason::Database),
        ("api/tools", Reason::Generated),
        ("dist", Reason::Generated),
        ("node_modules", Reason::Generated),
        ("s", Reason::Unstorable),
        ("video.mp4", Reason::Huge),
        ("web/.git", Reason::Repository),
    ];
    assert_eq!(left_out, expected);
}

#[test]
fn ignored_output_is_no_news_but_ignored_source_is() {
    let (_dir, workspace) = workspace();
    let rules = "dist\nbuild\ncoverage\n*.log\n*.tsbuildinfo\n*.egg-info\ndata\nlib\n";
    let output = ["dist/a.js", "web/build/a.js", "coverage/a", "api.log", "a.tsbuildinfo", "src/api.egg-info/a"];
    let source = ["data/levels.json", "web/lib/a.js", "web/src/build/Panel.jsx"];
    put(&workspace.app_dir(), &[(".gitignore", rules)]);
    output.iter().chain(&source).for_each(|path| put(&workspace.app_dir(), &[(path, "")]));

    let left_out = workspace.commit("Build").unwrap().left_out;
    let notable: Vec<_> = left_out.iter().filter(|it| it.reason.is_notable()).map(|it| it.path.as_str()).collect();
    assert_eq!(notable, ["data", "web/lib", "web/src/build"]);
    assert_eq!(files_at(workspace.dir(), "HEAD:app"), [".gitignore"]);
}

#[test]
fn git_settings_hooks_and_attributes_play_no_part() {
    let (_dir, workspace) = workspace();
    git(workspace.dir(), &["config", "core.autocrlf", "true"]);
    git(workspace.dir(), &["config", "commit.gpgsign", "true"]);
    let files = [(".git/hooks/pre-commit", "exit 1"), ("app/.gitattributes", "* text\n"), ("app/a.txt", "a\r\nb\r\nc")];
    put(workspace.dir(), &files);
    workspace.commit("Build").unwrap();
    assert_eq!(git(workspace.dir(), &["show", "HEAD:app/a.txt"]), "a\r\nb\r\nc");
    assert_eq!(git(workspace.dir(), &["log", "-1", "--format=%an"]), "harness");
}

#[test]
fn stale_locks_and_half_written_objects_do_not_stop_a_commit() {
    let (_dir, workspace) = workspace();
    let dir = workspace.dir();
    put(dir, &[("app/a.txt", "empty object"), ("app/b.txt", &"cut object, line\n".repeat(50))]);
    for (file, length) in [("app/a.txt", 0), ("app/b.txt", 20)] {
        let id = git(dir, &["hash-object", "-w", file]);
        let object = dir.join(".git/objects").join(&id[..2]).join(&id[2..]);
        let bytes = fs::read(&object).unwrap();
        fs::remove_file(&object).unwrap();
        fs::write(&object, &bytes[..length]).unwrap();
    }
    put(dir, &[(".git/index.lock", ""), (".git/refs/heads/main.lock", ""), (".git/index", "torn")]);
    assert!(Workspace::open(dir).unwrap().commit("Resume").unwrap().new);
    assert_eq!(git(dir, &["show", "HEAD:app/a.txt"]), "empty object");
    git(dir, &["fsck", "--strict"]);
}

#[test]
fn a_users_edits_and_commits_during_a_pause_are_kept() {
    let (_dir, workspace) = workspace();
    let dir = workspace.dir();
    put(dir, &[("app/.gitignore", "dist\n"), ("app/dist/kept.js", "1"), ("app/dist/other.js", "2")]);
    git(dir, &["add", "-f", "app/.gitignore", "app/dist/kept.js"]);
    git(dir, &["commit", "-m", "Mine"]);
    put(dir, &[("app/notes.md", "one\ntwo\n")]);
    let objects = git(dir, &["count-objects"]);
    let uncommitted: Vec<_> = workspace.uncommitted().unwrap().iter().map(ToString::to_string).collect();
    assert_eq!(uncommitted, ["notes.md (new, +2)"]);
    assert_eq!(git(dir, &["count-objects"]), objects);

    workspace.commit("Resume").unwrap();
    assert_eq!(git(dir, &["log", "--format=%s"]), "Resume\nMine\nStart the run");
    assert_eq!(files_at(dir, "HEAD:app"), [".gitignore", "dist/kept.js", "notes.md"]);
}

#[test]
fn an_export_keeps_modes_and_links_and_follows_none() {
    let (dir, workspace) = workspace();
    put(dir.path(), &[("outside/secret", "secret")]);
    put(&workspace.app_dir(), &[("bin/run", "#!/bin/sh")]);
    fs::set_permissions(workspace.app_dir().join("bin/run"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink(dir.path().join("outside"), workspace.app_dir().join("link")).unwrap();
    let commit = workspace.commit("Build").unwrap().id;
    assert_eq!(files_at(workspace.dir(), "HEAD:app"), ["bin/run", "link"]);

    let dest = dir.path().join("export");
    workspace.export(&commit, &dest).unwrap();
    assert_eq!(fs::read_link(dest.join("link")).unwrap(), dir.path().join("outside"));
    assert_ne!(fs::metadata(dest.join("bin/run")).unwrap().permissions().mode() & 0o100, 0);
    assert!(matches!(workspace.export(&commit, &dest), Err(Error::Occupied(_))));
    assert!(matches!(workspace.export(&"0123abc".into(), &dest), Err(Error::NoCommit(_))));
}

#[test]
fn restoring_a_round_is_a_new_commit_that_loses_nothing() {
    let (dir, workspace) = workspace();
    let app = workspace.app_dir();
    put(&app, &[("index.html", "best"), ("css/a.css", "a")]);
    workspace.tag("round-1", &workspace.commit("Round 1").unwrap().id).unwrap();
    fs::remove_dir_all(app.join("css")).unwrap();
    put(dir.path(), &[("outside/a.css", "theirs")]);
    symlink(dir.path().join("outside"), app.join("css")).unwrap();
    put(&app, &[("index.html", "worse"), ("new/b.js", "b"), ("node_modules/x.js", "x")]);
    workspace.write("verdict-2.md", "worse").unwrap();

    let restored = workspace.restore(&"round-1".into(), "Keep round 1").unwrap();
    assert_eq!(workspace.app_tree(&restored.id).unwrap(), workspace.app_tree(&"round-1".into()).unwrap());
    assert_eq!(git(workspace.dir(), &["show", "HEAD^:app/index.html"]), "worse");
    assert_eq!(git(workspace.dir(), &["status", "--porcelain"]), "");
    assert_eq!(fs::read_to_string(dir.path().join("outside/a.css")).unwrap(), "theirs");
    assert!(app.join("node_modules/x.js").exists() && workspace.dir().join("verdict-2.md").exists());
    assert!(!app.join("new").exists());
    assert!(!workspace.restore(&"round-1".into(), "Keep round 1").unwrap().new);
}

#[test]
fn changes_count_lines_and_a_patch_keeps_to_its_bound() {
    let (_dir, workspace) = workspace();
    let (app, start) = (workspace.app_dir(), workspace.head().unwrap());
    put(&app, &[("a.js", "one\ntwo\n"), ("gone.js", "x\n")]);
    let from = workspace.commit("One").unwrap().id;
    assert_eq!(workspace.changes(&start, &from).unwrap().len(), 2);
    fs::remove_file(app.join("gone.js")).unwrap();
    put(&app, &[("a.js", "one\n2\n3\n"), ("big.js", &"line\n".repeat(500)), ("poetry.lock", "{}\n")]);
    let to = workspace.commit("Two").unwrap().id;

    let changes: Vec<_> = workspace.changes(&from, &to).unwrap().iter().map(ToString::to_string).collect();
    assert_eq!(changes, ["a.js (+2 -1)", "big.js (new, +500)", "gone.js (deleted)", "poetry.lock (new, +1)"]);
    let hunks: Vec<_> = workspace.patches(&from, &to, 600).unwrap().into_iter().map(|(_, hunks)| hunks).collect();
    assert_eq!(hunks, ["@@ -1,2 +1,3 @@\n one\n-two\n+2\n+3\n", "", "@@ -1 +0,0 @@\n-x\n", ""]);
}

#[test]
fn a_users_edits_to_the_app_are_told_from_the_harnesss_own() {
    let (_dir, workspace) = workspace();
    let (dir, start) = (workspace.dir(), workspace.head().unwrap());
    put(dir, &[("app/index.html", "built")]);
    let built = workspace.commit("Build").unwrap().id;
    put(dir, &[("spec.md", "edited")]);
    git(dir, &["add", "."]);
    git(dir, &["commit", "-m", "Edit the spec"]);
    assert!(!workspace.has_foreign_edits(&start).unwrap());
    put(dir, &[("app/index.html", "edited")]);
    assert!(workspace.has_foreign_edits(&built).unwrap());
    git(dir, &["commit", "-am", "Edit the app"]);
    assert!(workspace.has_foreign_edits(&built).unwrap());
    git(dir, &["reset", "--hard", &start.0]);
    assert!(workspace.has_foreign_edits(&built).unwrap());
}

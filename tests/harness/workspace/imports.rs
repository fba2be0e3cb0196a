use std::fs;
use std::path::Path;

use harness::workspace::{Error, Source, Workspace};
use tempfile::TempDir;

use super::{files_at, git, put, workspace};

fn repository(files: &[(&str, &str)]) -> TempDir {
    let dir = TempDir::new().unwrap();
    put(dir.path(), files);
    git(dir.path(), &["init"]);
    git(dir.path(), &["add", "-f", "."]);
    git(dir.path(), &["commit", "-m", "Theirs"]);
    dir
}

fn deliver(workspace: &Workspace, origin: &Source, page: &str) -> String {
    put(&workspace.app_dir(), &[("index.html", page)]);
    workspace.deliver(&origin.path, &origin.head, &workspace.commit("Build").unwrap().id, "todo", "Add todos").unwrap()
}

fn imported(path: &Path) -> (TempDir, Workspace, Source) {
    let (dir, workspace) = workspace();
    let origin = Source::inspect(path).unwrap();
    workspace.import_head(&origin.path, &origin.head).unwrap();
    (dir, workspace, origin)
}

#[test]
fn a_copy_of_a_folder_leaves_out_ignored_files_secrets_and_the_run_itself() {
    let repo = repository(&[(".gitignore", "*.log\nvendor/\n"), ("web/vendor/tracked.js", ""), ("web/.env", "KEY=1")]);
    let web = repo.path().join("web");
    put(
        &web,
        &[("index.html", "unsaved"), ("debug.log", ""), ("vendor/other.js", ""), ("seed.db", "SQLite format 3\0")],
    );
    let workspace = Workspace::create(&web.join("workspaces/eval")).unwrap();
    let commit = workspace.import_folder(&web).unwrap();
    assert_eq!(files_at(workspace.dir(), "HEAD:app"), ["index.html", "seed.db", "vendor/tracked.js"]);
    let left_out: Vec<_> = commit.left_out.iter().map(|item| item.path.as_str()).collect();
    assert_eq!(left_out, [".env", "debug.log", "vendor/other.js", "workspaces/eval"]);
    assert_eq!(fs::read_to_string(workspace.app_dir().join("index.html")).unwrap(), "unsaved");
    assert!(!workspace.commit("Nothing").unwrap().new);
}

#[test]
fn a_folder_that_the_repository_around_it_ignores_is_still_copied() {
    let repo = repository(&[(".gitignore", "*\n")]);
    put(repo.path(), &[("site/index.html", "hi")]);
    let (_dir, workspace) = workspace();
    workspace.import_folder(&repo.path().join("site")).unwrap();
    assert_eq!(files_at(workspace.dir(), "HEAD:app"), ["index.html"]);
}

#[test]
fn the_result_is_a_branch_at_the_original_paths_that_keeps_what_was_left_out() {
    let repo = repository(&[
        ("README.md", "top"),
        ("apps/web/index.html", "old"),
        ("apps/web/config/.env", "KEY=1"),
        ("apps/web/config/gone.js", "x"),
    ]);
    let theirs = repo.path();
    let submodule = format!("160000,{},apps/web/vendor", git(theirs, &["rev-parse", "HEAD"]));
    git(theirs, &["update-index", "--add", "--cacheinfo", &submodule]);
    git(theirs, &["commit", "-m", "Add a submodule"]);
    put(theirs, &[("apps/web/index.html", "edited"), ("apps/web/draft.md", ""), ("README.md", "edited")]);
    let index = fs::read(theirs.join(".git/index")).unwrap();
    assert_eq!(Source::inspect(&theirs.join("apps/web")).unwrap().uncommitted, ["draft.md", "index.html"]);

    let (_dir, workspace, origin) = imported(&theirs.join("apps/web"));
    assert_eq!(files_at(workspace.dir(), "HEAD:app"), ["config/gone.js", "index.html"]);
    assert_eq!(fs::read_to_string(workspace.app_dir().join("index.html")).unwrap(), "old");
    fs::remove_dir_all(workspace.app_dir().join("config")).unwrap();
    put(workspace.dir(), &[("spec.md", ""), ("app/src/new.js", "new"), ("app/vendor/mine.js", "")]);

    assert_eq!(deliver(&workspace, &origin, "new"), "harness/todo");
    assert_eq!(fs::read(theirs.join(".git/index")).unwrap(), index);
    assert_eq!(fs::read_to_string(theirs.join("apps/web/index.html")).unwrap(), "edited");
    assert_eq!(git(theirs, &["rev-parse", "harness/todo^"]), git(theirs, &["rev-parse", "HEAD"]));
    let changed = git(theirs, &["diff", "--no-renames", "--name-status", "HEAD", "harness/todo"]);
    assert_eq!(changed, "D\tapps/web/config/gone.js\nM\tapps/web/index.html\nA\tapps/web/src/new.js");
    git(theirs, &["fsck", "--strict"]);
}

#[test]
fn only_our_own_branch_is_ever_moved() {
    let repo = repository(&[("index.html", "old")]);
    let theirs = repo.path();
    git(theirs, &["branch", "harness/todo"]);
    let (_dir, workspace, origin) = imported(theirs);
    assert_eq!(deliver(&workspace, &origin, "one"), "harness/todo-2");
    assert_eq!(deliver(&workspace, &origin, "one"), "harness/todo-2");
    assert_eq!(deliver(&workspace, &origin, "two"), "harness/todo-2");
    assert_eq!(git(theirs, &["rev-list", "--count", "main..harness/todo-2"]), "2");

    git(theirs, &["switch", "harness/todo-2"]);
    assert_eq!(deliver(&workspace, &origin, "three"), "harness/todo-3");
    assert_eq!(git(theirs, &["status", "--porcelain"]), "");
    let (_other_dir, other, other_origin) = imported(theirs);
    assert_eq!(deliver(&other, &other_origin, "four"), "harness/todo-4");
    assert_eq!(git(theirs, &["show", "harness/todo:index.html"]), "old");
}

#[test]
fn a_branch_named_harness_does_not_stop_delivery() {
    let repo = repository(&[("index.html", "old")]);
    git(repo.path(), &["branch", "harness"]);
    let (_dir, workspace, origin) = imported(repo.path());
    assert_eq!(deliver(&workspace, &origin, "new"), "harness-todo");
}

#[test]
fn a_source_with_nothing_committed_is_refused() {
    let dir = TempDir::new().unwrap();
    assert!(matches!(Source::inspect(dir.path()), Err(Error::NoRepository { .. })));
    git(dir.path(), &["init"]);
    assert!(matches!(Source::inspect(dir.path()), Err(Error::NothingCommitted(_))));
    let repo = repository(&[("a", "")]);
    put(repo.path(), &[("new/index.html", "")]);
    assert!(matches!(Source::inspect(&repo.path().join("new")), Err(Error::NothingCommitted(_))));
}

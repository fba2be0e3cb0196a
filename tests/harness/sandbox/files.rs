//! Our own file access obeys the same policy as commands.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use harness::sandbox::{Access, Backend, Files, FilesError, MAX_READ_BYTES};

use super::machine::{Machine, SECRET, write};

fn files() -> (Machine, Files) {
    let machine = Machine::new(Backend::None);
    let files = machine.sandbox.files(Access::ReadWrite).unwrap();
    (machine, files)
}

#[track_caller]
fn problem<T: std::fmt::Debug>(result: Result<T, FilesError>) -> String {
    result.unwrap_err().problem.to_string()
}

#[test]
fn links_and_dots_cannot_leave_the_root() {
    let (machine, files) = files();
    symlink("..", machine.app.join("up")).unwrap();
    symlink(machine.run.join("spec.md"), machine.app.join("absolute")).unwrap();
    symlink("../new.md", machine.app.join("dangling")).unwrap();
    let absolute = machine.run.join("spec.md");
    for path in ["../spec.md", "a/../../spec.md", "up/spec.md", "absolute", "dangling", absolute.to_str().unwrap()] {
        assert_eq!(problem(files.read(path)), "it is outside the app's folder", "{path}");
        assert_eq!(problem(files.write(path, "x")), "it is outside the app's folder", "{path}");
        assert!(files.resolve(path).is_err() && !files.exists(path), "{path}");
    }
    assert!(files.remove("up/spec.md").is_err() && files.remove("..").is_err() && files.remove(".").is_err());
    files.remove("up").unwrap();
    assert_eq!(std::fs::read_to_string(absolute).unwrap(), SECRET);
    assert!(!machine.run.join("new.md").exists());
}

#[test]
fn links_and_absolute_paths_work_inside_the_root() {
    let (machine, files) = files();
    files.write(machine.app.join("src/a b.txt"), "one").unwrap();
    symlink(machine.app.join("src/a b.txt"), machine.app.join("link")).unwrap();
    files.write("link", "two").unwrap();
    assert_eq!(files.read_text("./src/../src/a b.txt").unwrap(), "two");
    assert_eq!(files.resolve("link").unwrap(), machine.app.join("src/a b.txt"));
}

#[test]
fn pipes_loops_and_huge_files_are_refused_at_once() {
    let (machine, files) = files();
    machine.ok("mkfifo pipe .gitignore; ln -s loop loop");
    std::fs::File::create(machine.app.join("huge")).unwrap().set_len(MAX_READ_BYTES * 100).unwrap();
    assert_eq!(problem(files.read("pipe")), "it is not a regular file");
    assert_eq!(problem(files.resolve("pipe")), "it is not a regular file");
    assert_eq!(problem(files.read("huge")), "it is larger than the limit of 64 MiB");
    assert!(problem(files.read("loop")).contains("symbolic links"));
    assert_eq!(files.walk().unwrap(), [Path::new("huge")]);
}

#[test]
fn a_write_keeps_the_mode_and_leaves_no_draft() {
    let (machine, files) = files();
    machine.ok("echo old > run.sh; chmod 750 run.sh; mkdir folder");
    files.write("run.sh", "new").unwrap();
    assert_eq!(machine.app.join("run.sh").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(problem(files.write("folder", "x")), "it is a folder");
    assert_eq!(machine.ok("ls -A; cat run.sh"), ".git\nfolder\nrun.sh\nnew");
}

#[test]
fn read_only_paths_cannot_be_changed_by_any_name() {
    let (machine, files) = files();
    symlink(".git", machine.app.join("alias")).unwrap();
    for path in [".git/config", ".git/hooks/new", "alias/config", "a/../.git/config", ".GIT/config"] {
        assert_eq!(problem(files.write(path, "x")), "it is read-only", "{path}");
    }
    assert_eq!(problem(files.remove(".git")), "it is read-only");
    assert_eq!(files.read_text(".git/config").unwrap(), "original");
    assert_eq!(problem(machine.sandbox.files(Access::ReadOnly).unwrap().write("a", "x")), "it is read-only");
}

#[test]
fn text_keeps_its_bytes_or_is_refused() {
    let (_machine, files) = files();
    files.write("windows", "\u{feff}a\r\nb").unwrap();
    files.write("latin", b"caf\xe9").unwrap();
    assert_eq!(files.read_text("windows").unwrap(), "\u{feff}a\r\nb");
    assert_eq!(problem(files.read_text("latin")), "it is not UTF-8 text");
}

#[test]
fn a_walk_lists_only_source() {
    let (machine, files) = files();
    write(&machine.app.join(".gitignore"), "/dist\r\n*.log\r\n");
    write(&machine.app.join("src/.gitignore"), "!kept.log\n/made.js\n");
    let source = ["src/dist/a.js", "src/kept.log"];
    let other = ["dist/b.js", "src/x.log", "src/made.js", "node_modules/m/i.js", "env/pyvenv.cfg", "env/lib/p.py"];
    source.iter().chain(&other).for_each(|path| files.write(path, "").unwrap());
    symlink(&machine.home, machine.app.join("home")).unwrap();
    assert_eq!(files.walk().unwrap(), [".gitignore", "src/.gitignore", source[0], source[1]].map(Path::new));
    assert_eq!(files.walk_from("dist").unwrap(), [Path::new("dist/b.js")]);
}

#[test]
fn a_root_that_was_replaced_is_still_the_root() {
    let (machine, files) = files();
    std::fs::remove_dir_all(&machine.app).unwrap();
    write(&machine.app.join("new"), "restored");
    assert_eq!(files.read_text("new").unwrap(), "restored");
}

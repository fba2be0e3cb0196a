//! The guards hold for root and for an ordinary user, whichever of them runs the tests, and in a container.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const NOBODY: u32 = 65534;

fn place(executable: &Path, at: &Path) {
    std::fs::hard_link(executable, at).or_else(|_| std::fs::copy(executable, at).map(drop)).unwrap();
}

/// Root runs them again as `nobody`, and anyone else as the root of a user namespace.
#[test]
fn the_guards_hold_for_the_other_kind_of_user() {
    // The build folder may be closed to `nobody`, so both executables are put in Cargo's layout somewhere open.
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::create_dir(folder.path().join("deps")).unwrap();
    let tests = folder.path().join("deps/tests");
    place(&std::env::current_exe().unwrap(), &tests);
    place(Path::new(env!("CARGO_BIN_EXE_harness")), &folder.path().join("harness"));

    let mut command;
    if rustix::process::geteuid().is_root() {
        command = Command::new(&tests);
        command.uid(NOBODY).gid(NOBODY);
    } else {
        command = Command::new("unshare");
        command.arg("--map-root-user").arg(&tests);
    }
    let report = passing_report(command.args(["sandbox::guards::", "sandbox::processes::"]));
    assert!(report.contains("::landlock ... ok") && report.contains("::bubblewrap ... ok"), "{report}");
}

#[test]
fn landlock_takes_over_where_user_namespaces_are_forbidden() {
    let mut container = Command::new("bwrap");
    container.args(["--unshare-user", "--disable-userns", "--dev-bind", "/", "/"]);
    container.arg(std::env::current_exe().unwrap());
    let report = passing_report(container.args(["sandbox::guards::", "--skip", "::bubblewrap", "--skip", "::under_"]));
    assert!(report.contains("::landlock ... ok") && report.contains("falls_back_to_landlock ... ok"), "{report}");
}

fn passing_report(tests: &mut Command) -> String {
    tests.arg("--test-threads=2").env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").current_dir("/");
    let output = tests.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    report
}

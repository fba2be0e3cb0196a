//! What a confined command can and cannot reach.

use std::io::Read;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{SocketAddr, UnixListener};

use harness::sandbox::{Access, Backend, Command, Error, Gap};
use tokio_util::sync::CancellationToken;

use super::machine::{Machine, SECRET, write};

under! { [bubblewrap = Bubblewrap, landlock = Landlock]:
    only_the_app_and_the_private_folders_are_writable,
    the_home_the_run_and_the_neighbours_are_unreadable,
    a_run_below_a_toolchain_is_still_hidden,
    toolchains_work_without_their_credentials,
    registry_proxy_and_certificate_settings_work,
    a_read_only_path_inside_the_root_cannot_be_changed,
    a_run_inside_the_root_is_hidden_but_for_its_writable_folder,
    a_git_that_is_a_link_exposes_nothing,
    a_writable_folder_that_became_a_link_is_refused,
    outside_unix_sockets_are_out_of_reach,
    commands_share_sockets_in_their_own_folders,
    loopback_is_shared,
    an_outside_process_cannot_be_signalled_or_read,
    modes_of_outside_files_are_safe_or_the_gap_is_named,
    commands_are_not_root_and_own_their_files,
}

under! { [bubblewrap = Bubblewrap, landlock = Landlock, unconfined = None]: the_environment_holds_no_secret }

fn only_the_app_and_the_private_folders_are_writable(machine: &Machine) {
    machine.ok(r#"mkdir a && echo 1 > a/x && mv a/x x && echo 2 > ~/x && echo 3 > "$TMPDIR/x""#);
    machine.ok(r#"mkdir -p "$npm_config_cache" && echo 4 > "$npm_config_cache/x""#);
    assert_eq!(machine.ok(r#"cat x ~/x "$TMPDIR/x" "$npm_config_cache/x""#), "1\n2\n3\n4");
    assert_eq!(machine.ok("pwd"), machine.app.to_str().unwrap());
    assert!(machine.sandbox.tmp().join("x").exists() && machine.home.join(".cache/harness/npm/x").exists());

    let outside = [&machine.run, &machine.home, &machine.top, &machine.home.join(".nvm/v1/bin")];
    for file in outside.map(|folder| folder.join("planted")) {
        assert!(!machine.sh(&format!("echo x > '{}'", file.display())).success(), "{file:?}");
        assert!(!file.exists());
    }
    machine.sh("rm -f ../spec.md; : > ../spec.md; ln -s ../spec.md soft; echo x > soft; ln ../spec.md hard");
    assert_eq!(std::fs::read_to_string(machine.run.join("spec.md")).unwrap(), SECRET);
    assert!(!machine.app.join("hard").exists());
}

fn the_home_the_run_and_the_neighbours_are_unreadable(machine: &Machine) {
    let search = format!("grep -r {SECRET} '{}'", machine.top.display());
    assert!(Machine::new(Backend::None).sh(&search).stdout.contains(SECRET));
    assert_eq!(machine.sh(&search).stdout, "");
    let secrets = ["../spec.md", "../.harness/events.jsonl", "../../../.ssh/key", "../../../../neighbour/notes"];
    for secret in secrets.into_iter().chain(["../../../.npmrc", "../../../certs/key.pem"]) {
        assert!(machine.app.join(secret).exists());
        assert_eq!(machine.sh(&format!("cat {secret}; ln -sf {secret} link; cat link")).stdout, "", "{secret}");
    }
}

fn a_run_below_a_toolchain_is_still_hidden(machine: &Machine) {
    let run = machine.home.join(".nvm/runs/one");
    write(&run.join(".harness/events.jsonl"), SECRET);
    let sandbox = machine.sandbox.with(|policy| policy.root = run.join("app")).unwrap();
    let script = Command::new("cat ../.harness/events.jsonl; touch made && dummy-node");
    assert_eq!(sandbox.run(&script, &CancellationToken::new()).unwrap().stdout, "from the toolchain");
}

fn toolchains_work_without_their_credentials(machine: &Machine) {
    assert_eq!(machine.ok("dummy-cargo; dummy-local; dummy-node"), "from cargo\nfrom local\nfrom the toolchain");
    for secret in [".cargo/credentials.toml", ".nvm/v1/etc/npmrc", ".local/share/keyring"] {
        assert_eq!(machine.sh(&format!("cat '{}'", machine.home.join(secret).display())).stdout, "", "{secret}");
    }
}

fn registry_proxy_and_certificate_settings_work(machine: &Machine) {
    assert_eq!(machine.ok("cat ~/.npmrc"), "registry=http://127.0.0.1:9/");
    assert_eq!(machine.ok("echo $PIP_INDEX_URL $HTTPS_PROXY"), "http://127.0.0.1:9/simple http://127.0.0.1:9");
    assert_eq!(machine.ok(r#"cat "$NODE_EXTRA_CA_CERTS""#), "dummy certificate");
    machine.ok("git init -q ~/repository");
}

fn the_environment_holds_no_secret(machine: &Machine) {
    let variables = machine.run(&Command::new("env").env("PORT", "1234")).stdout;
    assert!(variables.contains("PORT=1234") && !variables.contains(SECRET), "{variables}");
}

fn a_read_only_path_inside_the_root_cannot_be_changed(machine: &Machine) {
    assert_eq!(machine.ok("cat .git/config && touch beside"), "original");
    let changes = ["echo x > .git/config", "touch .git/hook", "rm .git/config", "mv .git moved"];
    machine.assert_guard(Gap::ReadOnlyInsideRoot, changes.iter().all(|change| !machine.sh(change).success()));
}

fn a_run_inside_the_root_is_hidden_but_for_its_writable_folder(machine: &Machine) {
    let run = machine.app.join("results");
    write(&run.join("events.jsonl"), SECRET);
    let sandbox = machine.sandbox.with(|policy| {
        policy.hidden.push(run.clone());
        policy.writable.push(run.join("data"));
    });
    let sandbox = sandbox.unwrap();
    let script = Command::new("touch results/data/made; cat results/events.jsonl");
    let output = sandbox.run(&script, &CancellationToken::new()).unwrap();
    assert!(run.join("data/made").exists(), "{output:?}");
    assert!(sandbox.files(Access::ReadOnly).unwrap().read("results/events.jsonl").is_err());
    machine.assert_guard(Gap::ReadOnlyInsideRoot, output.stdout.is_empty());
}

fn a_git_that_is_a_link_exposes_nothing(machine: &Machine) {
    let link = machine.app.join("linked.git");
    symlink(machine.home.join(".ssh"), &link).unwrap();
    let sandbox = machine.sandbox.with(|policy| policy.read_only.push(link)).unwrap();
    assert_eq!(sandbox.run(&Command::new("cat linked.git/key"), &CancellationToken::new()).unwrap().stdout, "");
}

fn a_writable_folder_that_became_a_link_is_refused(machine: &Machine) {
    let data = machine.top.join("data");
    let sandbox = machine.sandbox.with(|policy| policy.writable.push(data.clone())).unwrap();
    std::fs::remove_dir(&data).unwrap();
    symlink(&machine.home, &data).unwrap();
    let error = sandbox.run(&Command::new("true"), &CancellationToken::new()).unwrap_err();
    assert!(matches!(error, Error::Setup { .. }) && error.to_string().contains("become a link"), "{error}");
}

/// A script that exits with 0 if it connects and 7 if it is refused. `@` starts an abstract name.
fn connect(address: &str) -> Command {
    let perl = r#"($name = $ENV{TO}) =~ s/^@/\0/; socket(S, AF_UNIX, SOCK_STREAM, 0) or die;
                  exit(connect(S, pack("S", AF_UNIX) . $name) ? 0 : 7)"#;
    Command::new(format!("perl -MSocket -e '{perl}'")).env("TO", address)
}

fn outside_unix_sockets_are_out_of_reach(machine: &Machine) {
    let named = machine.top.join("outside.sock").display().to_string();
    let _named = UnixListener::bind(&named).unwrap();
    let _abstract = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&named).unwrap()).unwrap();
    let unconfined = Machine::new(Backend::None);
    for (gap, address) in [(Gap::NamedSockets, named.clone()), (Gap::AbstractSockets, format!("@{named}"))] {
        assert_eq!(unconfined.run(&connect(&address)).code, 0);
        machine.assert_guard(gap, machine.run(&connect(&address)).code == 7);
    }
}

fn commands_share_sockets_in_their_own_folders(machine: &Machine) {
    let path = machine.sandbox.tmp().join("database.sock");
    let _listener = UnixListener::bind(&path).unwrap();
    assert_eq!(machine.run(&connect(path.to_str().unwrap())).code, 0);
}

fn loopback_is_shared(machine: &Machine) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    machine.ok(&format!("echo hello > /dev/tcp/localhost/{}", listener.local_addr().unwrap().port()));
    let mut received = String::new();
    listener.accept().unwrap().0.read_to_string(&mut received).unwrap();
    assert_eq!(received, "hello\n");
}

fn an_outside_process_cannot_be_signalled_or_read(machine: &Machine) {
    let mut dummy = std::process::Command::new("sleep").arg("600").env_clear().env("KEY", SECRET).spawn().unwrap();
    let id = dummy.id();
    let variables = machine.sh(&format!("cat /proc/{id}/environ")).stdout;
    let command_line = machine.sh(&format!("cat /proc/{id}/cmdline")).stdout;
    let signalled = machine.sh(&format!("kill -9 {id}")).success();
    dummy.kill().unwrap();
    dummy.wait().unwrap();
    assert!(!variables.contains(SECRET));
    machine.assert_guard(Gap::ProcessList, !command_line.contains("600"));
    machine.assert_guard(Gap::Signals, !signalled);
}

fn modes_of_outside_files_are_safe_or_the_gap_is_named(machine: &Machine) {
    machine.sh("chmod 707 ../spec.md");
    let mode = machine.run.join("spec.md").metadata().unwrap().permissions().mode();
    machine.assert_guard(Gap::FileModes, mode & 0o777 != 0o707);
}

fn commands_are_not_root_and_own_their_files(machine: &Machine) {
    machine.assert_guard(Gap::RunsAsRoot, machine.ok("id -u") != "0");
    machine.ok("touch made && test -O made && test -O .git/config");
    assert_eq!(machine.ok("grep CapEff /proc/self/status"), "CapEff:\t0000000000000000");
    assert!(!machine.sh("echo renamed > /proc/self/comm").success(), "/proc must be read-only");
}

#[test]
fn under_bubblewrap_a_hard_coded_tmp_is_private_and_lasts() {
    let machine = Machine::new(Backend::Bubblewrap);
    machine.ok("echo kept > /tmp/note");
    assert_eq!(machine.ok("cat /tmp/note"), "kept");
    assert!(machine.sandbox.tmp().join("note").exists());
}

#[test]
fn detection_prefers_bubblewrap_and_falls_back_to_landlock() {
    let has_namespaces = std::process::Command::new("unshare").args(["-r", "true"]).output().unwrap().status.success();
    assert_eq!(Backend::detect().unwrap(), if has_namespaces { Backend::Bubblewrap } else { Backend::Landlock });
}

#[test]
fn a_back_end_that_does_not_work_says_why() {
    let error = Backend::Seatbelt.probe().unwrap_err().to_string();
    assert!(error.starts_with("seatbelt does not work") && error.contains("sandbox-exec"), "{error}");
}

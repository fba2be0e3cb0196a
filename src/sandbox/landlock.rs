//! Applies Landlock to a command. This runs in the supervisor, while it still has one thread.

use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope,
};
use rustix::mount::{self, MountFlags, MountPropagationFlags};
use rustix::process::{getegid, geteuid};
use rustix::thread::{CapabilitySet, CapabilitySets, UnshareFlags};

use super::launch::{Confinement, Identity, NOBODY};
use super::view::{Reach, View};

/// The newest rights that we know. An older kernel enforces those that it has.
const RIGHTS: ABI = ABI::V9;

/// No pseudo-terminal is among them: the right to open a new one is also the right to open the user's.
const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// The version of this kernel's Landlock, or 0.
pub fn abi() -> i64 {
    const ASK_FOR_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call takes no structure and creates nothing.
    let answer =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_FOR_VERSION) };
    answer.max(0)
}

/// Arranges for `command` to be confined once it has forked. The supervisor stays outside, out of its signals' reach.
pub fn confine(command: &mut Command, confinement: Confinement) -> io::Result<()> {
    let (ruleset, kept) = match confinement {
        Confinement::None => return Ok(()),
        Confinement::Bubblewrap if abi() < 6 || is_setuid(Path::new(command.get_program())) => return Ok(()),
        Confinement::Bubblewrap => {
            (Ruleset::default().scope(Scope::AbstractUnixSocket).and_then(Ruleset::create), None)
        }
        Confinement::Landlock { view, identity, namespace } => {
            if namespace {
                enter_namespace(&view, identity)?;
            }
            let is_foreign = identity == Identity::RootInForeignFolder;
            (ruleset(&view), Some(if is_foreign { CapabilitySet::DAC_OVERRIDE } else { CapabilitySet::empty() }))
        }
    };
    let mut ruleset = Some(ruleset.map_err(io::Error::other)?);
    let restrict = move || {
        if let Some(kept) = kept {
            let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
            rustix::thread::set_capabilities(None, sets)?;
        }
        // This also sets `no_new_privs`, without which root would get its capabilities back on `exec`.
        match ruleset.take().map(RulesetCreated::restrict_self) {
            Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
            _ => Err(io::Error::from_raw_os_error(libc::ENOTSUP)),
        }
    };
    // SAFETY: the supervisor has one thread when it forks, so the child may do anything.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}

/// Landlock would take away the privilege that such a `bwrap` works by.
fn is_setuid(program: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    program.metadata().is_ok_and(|metadata| metadata.mode() & libc::S_ISUID != 0)
}

fn ruleset(view: &View) -> Result<RulesetCreated, RulesetError> {
    let all = AccessFs::from_all(RIGHTS);
    let mut ruleset = Ruleset::default().handle_access(all)?.scope(Scope::from_all(RIGHTS))?.create()?;
    let read_write = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
    for device in DEVICES {
        allow(&mut ruleset, Path::new(device), read_write)?;
    }
    allow(&mut ruleset, Path::new("/proc"), AccessFs::ReadFile | AccessFs::ReadDir)?;
    let shared_memory = read_write | AccessFs::MakeReg | AccessFs::RemoveFile;
    allow(&mut ruleset, Path::new("/dev/shm"), shared_memory)?;
    for (path, reach) in &view.rules {
        match reach {
            Reach::Write => allow(&mut ruleset, path, all & !(AccessFs::MakeBlock | AccessFs::MakeChar))?,
            Reach::Read => allow_reading(&mut ruleset, view, path)?,
            Reach::Hidden => {}
        }
    }
    Ok(ruleset)
}

/// A right covers all below its folder, so a folder with something hidden in it is allowed entry by entry.
fn allow_reading(ruleset: &mut RulesetCreated, view: &View, path: &Path) -> Result<(), RulesetError> {
    let inside = view.rules.range(path.to_owned()..).take_while(|(rule, _)| rule.starts_with(path));
    let hidden: Vec<_> = inside.filter(|(_, reach)| **reach == Reach::Hidden).collect();
    if hidden.is_empty() {
        return allow(ruleset, path, AccessFs::from_read(RIGHTS));
    }
    if hidden.iter().all(|(secret, _)| !secret.is_dir()) {
        allow(ruleset, path, AccessFs::ReadDir.into())?;
    }
    for entry in path.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) && !view.rules.contains_key(&entry.path()) {
            allow_reading(ruleset, view, &entry.path())?;
        }
    }
    Ok(())
}

/// Passes over a path that we cannot reach ourselves. The crate drops the rights that do not apply to a file.
fn allow(ruleset: &mut RulesetCreated, path: &Path, rights: BitFlags<AccessFs>) -> Result<(), RulesetError> {
    if let Ok(path) = PathFd::new(path) {
        ruleset.add_rule(PathBeneath::new(path, rights))?;
    }
    Ok(())
}

/// Gives what Landlock alone cannot: another user id for root, and exceptions inside a writable folder. Landlock then
/// forbids the command to undo the mounts.
fn enter_namespace(view: &View, identity: Identity) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let flags = match identity {
        Identity::RootInForeignFolder => UnshareFlags::NEWNS,
        Identity::Same | Identity::Nobody => UnshareFlags::NEWNS | UnshareFlags::NEWUSER,
    };
    // SAFETY: the table of file descriptors is not among what is unshared.
    unsafe { rustix::thread::unshare_unsafe(flags) }?;
    if flags.contains(UnshareFlags::NEWUSER) {
        let (new_user, new_group) = if identity == Identity::Nobody { (NOBODY, NOBODY) } else { (user, group) };
        std::fs::write("/proc/self/setgroups", "deny")?;
        std::fs::write("/proc/self/uid_map", format!("{new_user} {user} 1"))?;
        std::fs::write("/proc/self/gid_map", format!("{new_group} {group} 1"))?;
    }
    mount::mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    mount_exceptions(view)
}

fn mount_exceptions(view: &View) -> io::Result<()> {
    // All are opened first, since one may lie below another's cover.
    let open = |(path, reach)| Ok((path, reach, PathFd::new(path).map_err(io::Error::other)?));
    let exceptions: Vec<(&PathBuf, &Reach, PathFd)> = view.exceptions().map(open).collect::<io::Result<_>>()?;
    let mut read_only = Vec::new();
    for (path, reach, opened) in &exceptions {
        let original = PathBuf::from(format!("/proc/self/fd/{}", opened.as_fd().as_raw_fd()));
        if original.is_dir() {
            std::fs::create_dir_all(path)?;
        } else if !path.exists() {
            path.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::write(path, "")?;
        }
        match reach {
            Reach::Hidden if original.is_dir() => mount::mount("tmpfs", *path, "tmpfs", MountFlags::empty(), None)?,
            Reach::Hidden => mount::mount_bind("/dev/null", *path)?,
            Reach::Read | Reach::Write => mount::mount_bind_recursive(&original, *path)?,
        }
        read_only.extend((**reach != Reach::Write).then_some(*path));
    }
    for path in read_only {
        // A remount in a user namespace must repeat the flags that the mount came with.
        let locked = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
        let inherited = MountFlags::from_bits_truncate(rustix::fs::statvfs(path)?.f_flag.bits() as u32);
        mount::mount_remount(path, MountFlags::BIND | MountFlags::RDONLY | (inherited & locked), "")?;
    }
    Ok(())
}

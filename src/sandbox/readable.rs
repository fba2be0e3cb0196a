//! What commands may read outside their own folders: the system's software, the user's toolchains, and certificates.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::environment::{Environment, TOOLCHAIN_HOMES};

#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt", "/etc",
    // These may be links into /run or /var.
    "/etc/resolv.conf", "/etc/hosts", "/etc/localtime", "/etc/ssl/certs", "/etc/ssl/ca-bundle.pem",
    "/var/lib/ca-certificates",
    // Runtimes size their thread pools and heaps from these.
    "/sys/devices/system/cpu", "/sys/fs/cgroup",
    "/nix/store", "/gnu/store", "/run/current-system/sw", "/snap", "/home/linuxbrew/.linuxbrew",
    "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple",
    "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Library/Preferences", "/Applications/Xcode.app",
    "/Applications/Postgres.app", "/var/db/timezone", "/var/db/dyld", "/var/select",
];

/// Where the links and scripts in a user's `PATH` often lead.
#[rustfmt::skip]
const UNDER_HOME: &[&str] = &[
    ".local/share/fnm", ".fnm", ".local/share/uv/tools", ".local/share/pipx/venvs", ".local/pipx/venvs",
    ".local/share/pypoetry/venv", ".local/share/pnpm", "Library/pnpm", ".bun/install/global", ".sdkman/candidates",
];

/// The parts of an installation around a `bin` folder. Its `etc`, and files at its top, are where credentials are kept.
const PREFIX_PARTS: &[&str] = &["lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg"];

/// Where a toolchain's folder may hold a registry's token.
const CREDENTIALS: &[&str] = &[".npmrc", "etc/npmrc", ".condarc", "pip.conf", "credentials", "credentials.toml"];

/// Paths as they are named, which need not exist.
pub struct Readable {
    pub paths: Vec<PathBuf>,
    /// Exceptions within them.
    pub secrets: Vec<PathBuf>,
}

impl Readable {
    /// Whether hiding `folder` would take away software.
    pub fn is_software(&self, folder: &Path) -> bool {
        self.paths.iter().any(|path| path.starts_with(folder))
    }
}

/// What this user's commands may read, given the paths that their registry settings name.
pub fn outside(user: &Environment, named_by_settings: Vec<PathBuf>) -> Readable {
    let home = user.home();
    let mut toolchains: Vec<PathBuf> = TOOLCHAIN_HOMES.iter().filter_map(|tool| user.toolchain_home(tool)).collect();
    toolchains.extend(home.iter().flat_map(|home| UNDER_HOME.iter().map(|folder| home.join(folder))));

    let mut paths = toolchains.clone();
    for folder in user.search_path() {
        if let Some(prefix) = folder.parent().filter(|_| folder.ends_with("bin")) {
            match home.as_deref().and_then(|home| prefix.strip_prefix(home).ok()).and_then(Path::to_str) {
                Some("") => {}
                // Its `share` holds the user's documents and keyrings.
                Some(".local") => paths.push(prefix.join("lib")),
                _ => paths.extend(PREFIX_PARTS.iter().map(|part| prefix.join(part))),
            }
            toolchains.push(prefix.to_owned());
        }
        paths.push(folder);
    }
    paths.extend(user.named_paths().chain(named_by_settings));
    let real_home = home.as_ref().and_then(|home| home.canonicalize().ok());
    paths.retain(|path| path.canonicalize().is_ok_and(|real| !is_too_wide(&real, real_home.as_deref())));
    paths.extend(SYSTEM.iter().map(PathBuf::from));

    let mut secrets: Vec<PathBuf> =
        toolchains.iter().flat_map(|folder| CREDENTIALS.iter().map(|file| folder.join(file))).collect();
    secrets.retain(|file| holds_credentials(file));
    secrets.extend(home.filter(|home| !SYSTEM.iter().any(|system| Path::new(system).starts_with(home))));
    secrets.extend(PRIVATE_SETTINGS.iter().filter(|path| !paths.contains(path)).cloned());
    secrets.push("/etc/environment".into());
    Readable { paths, secrets }
}

/// A stray entry in `PATH` must not open the home folder, or the one that holds everybody's temporary files.
fn is_too_wide(real: &Path, home: Option<&Path>) -> bool {
    real.components().count() <= 2 && real.is_dir() || home.is_some_and(|home| home.starts_with(real))
}

fn holds_credentials(file: &Path) -> bool {
    let marks = ["_auth", "password", "token", "secret", "@"];
    file.is_file() && crate::config::read_text(file).map_or(true, |text| marks.iter().any(|mark| text.contains(mark)))
}

/// What in `/etc` is not for everybody. Root, and members of groups such as `shadow`, could otherwise read it.
static PRIVATE_SETTINGS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let mut private = Vec::new();
    let mut folders = vec![PathBuf::from("/etc")];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                continue;
            }
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.permissions().mode() & 0o004 != 0 {
                folders.extend(metadata.is_dir().then(|| entry.path()));
            } else if rustix::fs::access(entry.path(), rustix::fs::Access::READ_OK).is_ok() {
                private.push(entry.path());
            }
        }
    }
    private
});

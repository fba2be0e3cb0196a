//! Turns a view into arguments for `bwrap`: an empty root, with only what the view allows mounted at its usual path.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::Error;
use super::launch::{Identity, NOBODY};
use super::view::{Reach, View};

static BWRAP: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    // A relative entry in `PATH` would find the `bwrap` of whichever folder we are in.
    which::which_all_global("bwrap").ok()?.find(|path| path.is_absolute())
});

#[derive(Default)]
struct Arguments(Vec<String>);

impl Arguments {
    fn words(&mut self, words: &[&str]) {
        self.0.extend(words.iter().map(|word| (*word).to_owned()));
    }

    fn paths(&mut self, option: &str, paths: &[&Path]) {
        self.words(&[option]);
        self.0.extend(paths.iter().map(|path| path.display().to_string()));
    }
}

/// The words that go before the shell's. `tmp` also serves as `/tmp`.
pub fn wrapper(view: &View, tmp: &Path, identity: Identity, cwd: &Path) -> Result<Vec<String>, Error> {
    let bwrap = BWRAP.as_ref().ok_or_else(|| Error::Unavailable("`bwrap` is not installed".into()))?;
    let mut arguments = Arguments(vec![bwrap.display().to_string()]);
    arguments.words(&["--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]);
    let nobody = NOBODY.to_string();
    match identity {
        Identity::Same => {}
        Identity::Nobody => arguments.words(&["--unshare-user", "--uid", &nobody, "--gid", &nobody]),
        Identity::RootInForeignFolder => arguments.words(&["--cap-add", "CAP_DAC_OVERRIDE"]),
    }
    // Root may write the kernel's settings in /proc/sys with no capability at all.
    arguments.words(&["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]);
    arguments.paths("--bind", &[tmp, Path::new("/tmp")]);

    let links: Vec<_> = view.links.iter().filter(|(link, _)| view.reach(link) == Reach::Hidden).collect();
    let mut covers = footholds_in_tmp(view.rules.keys().chain(links.iter().map(|(link, _)| *link)), tmp);
    covers.retain(|cover| !view.rules.contains_key(cover));
    for cover in &covers {
        arguments.paths("--tmpfs", &[cover]);
    }
    for (path, reach) in &view.rules {
        match reach {
            Reach::Write => arguments.paths("--bind", &[path, path]),
            Reach::Read => arguments.paths("--ro-bind", &[path, path]),
            Reach::Hidden if path.is_dir() => {
                arguments.paths("--tmpfs", &[path]);
                covers.insert(path.clone());
            }
            // A bound device cannot be opened unless it is bound as one, and tools expect to read their settings.
            Reach::Hidden => arguments.paths("--dev-bind", &[Path::new("/dev/null"), path]),
        }
    }
    // A link directly in /tmp would stay in the private folder, and be in the way the next time.
    for (link, target) in links.into_iter().filter(|(link, _)| link.parent() != Some(Path::new("/tmp"))) {
        arguments.paths("--symlink", &[target, link]);
    }
    // A write outside the allowed folders must fail, and not seem to work and then vanish.
    for cover in covers.iter().map(PathBuf::as_path).chain([Path::new("/")]) {
        arguments.paths("--remount-ro", &[cover]);
    }
    arguments.paths("--chdir", &[cwd]);
    arguments.words(&["--"]);
    Ok(arguments.0)
}

/// The entries of `/tmp` that lead to these paths. They lie in the private folder, where a command could leave a link
/// for `bwrap` to follow, so any link there is removed and the rest of the way is built on a mount of its own.
fn footholds_in_tmp<'a>(paths: impl Iterator<Item = &'a PathBuf>, tmp: &Path) -> BTreeSet<PathBuf> {
    let names: BTreeSet<_> = paths.filter_map(|path| path.strip_prefix("/tmp").ok()?.iter().next()).collect();
    for planted in names.iter().map(|name| tmp.join(name)).filter(|path| path.is_symlink()) {
        // Another command that is starting may have just removed it.
        let _ = std::fs::remove_file(planted);
    }
    names.into_iter().map(|name| Path::new("/tmp").join(name)).collect()
}

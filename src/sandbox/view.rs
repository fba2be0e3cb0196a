//! The file system as a command sees it: nested rules over real paths, from which each back end builds its own form.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::readable::Readable;
use super::{Error, Policy};

/// The most symbolic links that Linux follows in one path.
const MAX_LINKS: usize = 40;

/// What a command may do with a path and all below it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Reach {
    Hidden,
    Read,
    Write,
}

/// The innermost rule around a path decides, and a path with none is hidden.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct View {
    /// Sorted, so a folder comes before all that is in it. Each rule differs from the one around it.
    pub rules: BTreeMap<PathBuf, Reach>,
    /// The symbolic links that lead to those paths, with their targets.
    pub links: BTreeMap<PathBuf, PathBuf>,
}

impl View {
    /// `policy` must have real paths.
    pub fn new(policy: &Policy, outside: Readable) -> Self {
        let mut view = Self::default();
        let mut rules = BTreeMap::new();
        for path in &outside.paths {
            rules.extend(follow(path, &mut view.links).map(|real| (real, Reach::Read)));
        }
        let secrets = outside.secrets.iter().filter_map(|path| path.canonicalize().ok());
        rules.extend(secrets.chain(policy.hidden.iter().cloned()).map(|path| (path, Reach::Hidden)));
        let own = [policy.root.clone(), policy.home(), policy.tmp(), policy.cache.clone()];
        rules.extend(own.into_iter().chain(policy.writable.iter().cloned()).map(|path| (path, Reach::Write)));
        rules.extend(policy.read_only.iter().map(|path| (path.clone(), Reach::Read)));

        for (path, reach) in rules {
            let around = view.reach(&path);
            // A toolchain in the app's own folder, such as an activated virtual environment, stays writable.
            let is_own_toolchain = around == Reach::Write && reach == Reach::Read && !policy.read_only.contains(&path);
            if around != reach && !is_own_toolchain {
                view.rules.insert(path, reach);
            }
        }
        // Projects are often kept below a readable folder, such as /usr/src or /opt, with their secrets beside them.
        if let Some(parent) = policy.root.parent()
            && view.reach(parent) == Reach::Read
            && !view.rules.contains_key(parent)
            && !outside.is_software(parent)
        {
            view.rules.insert(parent.to_owned(), Reach::Hidden);
        }
        view
    }

    /// Lets commands reach these paths by the names given, and not only by their real ones.
    pub fn keep_links_to<'a>(&mut self, paths: impl Iterator<Item = &'a PathBuf>) {
        for path in paths {
            follow(path, &mut self.links);
        }
    }

    /// What a command may do with a real path.
    pub fn reach(&self, path: &Path) -> Reach {
        path.ancestors().find_map(|around| self.rules.get(around)).copied().unwrap_or(Reach::Hidden)
    }

    /// The rules inside a writable folder.
    pub fn exceptions(&self) -> impl Iterator<Item = (&PathBuf, &Reach)> {
        let is_writable = |folder: &Path| self.rules.get(folder) == Some(&Reach::Write);
        self.rules.iter().filter(move |(path, _)| path.ancestors().skip(1).any(is_writable))
    }

    /// Leaves out the paths that have gone, and refuses any that has become a link, which could lead anywhere.
    pub fn as_it_is_now(&self) -> Result<Self, Error> {
        let mut now = Self { rules: BTreeMap::new(), links: self.links.clone() };
        for (path, &reach) in &self.rules {
            let Ok(real) = path.canonicalize() else { continue };
            if real != *path {
                let cause = format!("it has become a link to {}", real.display());
                return Err(Error::setup(format!("use {}", path.display()), cause));
            }
            now.rules.insert(real, reach);
        }
        Ok(now)
    }
}

/// The real path of something that exists, noting the links on the way.
fn follow(path: &Path, links: &mut BTreeMap<PathBuf, PathBuf>) -> Option<PathBuf> {
    path.metadata().ok()?;
    resolve(&std::path::absolute(path).ok()?, |link, target| {
        links.insert(link.to_owned(), target.to_owned());
    })
}

/// Where an absolute path leads, whether or not its end exists. `None` for a loop of links.
pub fn resolve(path: &Path, mut on_link: impl FnMut(&Path, &Path)) -> Option<PathBuf> {
    let mut path = path.to_owned();
    'again: for _ in 0..=MAX_LINKS {
        let mut real = PathBuf::new();
        let mut rest = path.components();
        while let Some(component) = rest.next() {
            if component == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(component);
            if let Ok(target) = real.read_link() {
                on_link(&real, &target);
                real.pop();
                path = real.join(target).join(rest.as_path());
                continue 'again;
            }
        }
        return Some(real);
    }
    None
}

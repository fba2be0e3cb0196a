//! What the user points a command at, and where new runs go.

use std::fs;
use std::path::{Path, PathBuf};

use url::Url;

use super::Error;
use crate::checks::Folder;
use crate::domain::book::Book;
use crate::domain::contract::{Contract, Item, Items};
use crate::domain::job::Origin;
use crate::domain::plan::Spec;
use crate::domain::sprint::Sprint;
use crate::domain::state::State;
use crate::{app, config, journal};

const WORKSPACES: &str = "workspaces";
/// Evaluations go a level deeper, so that ignoring them cannot ignore anything of the user's.
const EVALUATIONS: &str = "workspaces/evals";
const MAX_NAME_WORDS: usize = 5;
const MAX_NAME_CHARS: usize = 40;

/// An app to work on.
pub enum Target {
    Folder(PathBuf),
    /// A run, or a clone of one, which has its files but no journal.
    Run(PathBuf),
    Url(Url),
}

impl Target {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let path = Path::new(text);
        let is_address =
            text.contains("://") || ["localhost:", "127.0.0.1:"].iter().any(|start| text.starts_with(start));
        if is_address && !path.exists() {
            return web_address(text).map(Self::Url);
        }
        let dir = path.canonicalize().ok().filter(|dir| dir.is_dir());
        let dir = dir.ok_or_else(|| Error::usage(format!("{text} is not a folder, a run or an http(s) address")))?;
        Ok(if is_run(&dir) { Self::Run(dir) } else { Self::Folder(dir) })
    }

    /// The current folder if it holds an app, else the latest run.
    pub fn by_default() -> Result<Self, Error> {
        match Self::parse(".")? {
            Self::Folder(here) if !app::holds_app(&here) => latest_run()
                .map(Self::Run)
                .map_err(|_| Error::usage("this folder holds no app and no run; name a folder, a run or a URL")),
            here => Ok(here),
        }
    }
}

pub fn web_address(text: &str) -> Result<Url, Error> {
    let parsed = Url::parse(&if text.contains("://") { text.to_owned() } else { format!("http://{text}") });
    let url = parsed.ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    match url.ok_or_else(|| Error::usage(format!("{text} is not an http or https address")))? {
        url if url.password().is_some() => {
            Err(Error::usage("the address holds a password, which would be stored and shown to a model"))
        }
        url => Ok(url),
    }
}

fn is_run(dir: &Path) -> bool {
    let has = |name: &str| dir.join(name).exists();
    journal::exists(dir) || (has("sprints/01") && (has("app") || has("checks")))
}

/// The run that was named, else the current folder if it is one, else the latest.
pub fn run_dir(named: Option<&Path>) -> Result<PathBuf, Error> {
    match (named, named.unwrap_or(Path::new(".")).canonicalize().ok().filter(|dir| is_run(dir))) {
        (_, Some(dir)) => Ok(dir),
        (Some(named), None) => Err(journal::Error::NotARun(named.into()).into()),
        (None, None) => latest_run(),
    }
}

/// The runs under `./workspaces`: builds and evaluations, from the oldest.
pub fn runs() -> Vec<PathBuf> {
    let entries = [EVALUATIONS, WORKSPACES].into_iter().flat_map(fs::read_dir).flatten().flatten();
    let mut runs: Vec<_> = entries.map(|entry| entry.path()).filter(|dir| journal::exists(dir)).collect();
    runs.sort_by_cached_key(|dir| journal::last_written(dir));
    runs
}

fn latest_run() -> Result<PathBuf, Error> {
    let latest = runs().pop().ok_or_else(|| {
        Error::usage("there is no run under ./workspaces; name one, or make one with `harness build`")
    })?;
    Ok(latest.canonicalize()?)
}

/// A run's state. A clone has no journal, so its checks stand for its contract.
pub fn read_run(dir: &Path) -> Result<State, Error> {
    if journal::exists(dir) {
        return Ok(journal::read(dir, |_, _| ())?);
    }
    let checks = Folder::read(dir)?.checks;
    let items =
        checks.iter().map(|check| Item { id: check.item.clone(), behavior: check.behavior.clone(), ..Item::default() });
    let contract = Some(Contract { approach: String::new(), items: Items(items.collect()) });
    let spec =
        Some(dir.join("spec.md")).filter(|file| file.exists()).map(|file| config::read_text(&file)).transpose()?;
    Ok(State {
        spec: spec.map(Spec::read),
        sprints: vec![Sprint { contract, ..Sprint::default() }],
        book: Book::with_checks(&checks),
        ..State::default()
    })
}

/// Where a run's app is now: for an evaluation, what it was pointed at.
pub fn app_of(dir: &Path, state: &State) -> Result<Target, Error> {
    match &state.job.origin {
        Some(Origin::Url { url, .. }) => web_address(url).map(Target::Url),
        Some(Origin::Folder(folder)) if folder.is_dir() => Ok(Target::Folder(folder.clone())),
        _ => Ok(Target::Folder(dir.join("app"))),
    }
}

/// A few words of a text, fit for a folder and a branch.
pub fn slug(text: &str) -> String {
    const FILLER: [&str; 12] =
        ["please", "make", "build", "create", "write", "design", "add", "me", "a", "an", "the", "for"];
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && !FILLER.contains(word));
    let name: String = words.take(MAX_NAME_WORDS).collect::<Vec<_>>().join("-").chars().take(MAX_NAME_CHARS).collect();
    if name.is_empty() { "app".into() } else { name.trim_end_matches('-').into() }
}

/// Refuses a `--dir` that holds anything.
pub fn check_vacant(dir: Option<&Path>) -> Result<(), Error> {
    match dir
        .filter(|dir| dir.symlink_metadata().is_ok() && !fs::read_dir(dir).is_ok_and(|mut all| all.next().is_none()))
    {
        Some(dir) if journal::exists(dir) => Err(Error::usage(format!(
            "{0} holds a run; go on with `harness resume {0}`, or choose another --dir",
            dir.display()
        ))),
        Some(dir) => Err(Error::usage(format!("{} is not an empty folder; choose another --dir", dir.display()))),
        None => Ok(()),
    }
}

/// Makes a new folder for a run, with a number after its name if that is taken.
pub fn claim(name: &str, is_evaluation: bool) -> Result<PathBuf, Error> {
    let parent = Path::new(if is_evaluation { EVALUATIONS } else { WORKSPACES });
    let failed = |cause| {
        Error::usage(format!("cannot make a run in ./{}: {cause}; choose a folder with --dir", parent.display()))
    };
    if !parent.exists() {
        fs::create_dir_all(parent).and_then(|()| fs::write(parent.join(".gitignore"), "*\n")).map_err(failed)?;
    }
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    for dir in
        std::iter::once(name.to_owned()).chain(numbered).map(|name| parent.join(name)).filter(|dir| dir != EVALUATIONS)
    {
        match fs::create_dir(&dir) {
            Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {}
            made => return made.map(|()| dir).map_err(failed),
        }
    }
    unreachable!("the numbers never run out")
}

/// The name of a run that is kept in `dir`.
pub fn slug_of_folder(dir: &Path, otherwise: &str) -> String {
    let name =
        dir.file_name().map(|name| name.to_string_lossy().replace(|c: char| !c.is_alphanumeric() && c != '_', "-"));
    name.filter(|name| name.contains(char::is_alphanumeric)).unwrap_or_else(|| otherwise.into())
}

//! `fs`, and the `@file` and `@edit` blocks: the app's files, which only the generator may change.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Host;
use super::search::{self, Hit, Pattern};
use super::watch::Effect;
use crate::domain::job::Role;
use crate::sandbox::{Access, Backend, Files, FilesError, Problem};
use crate::script::{Block, Caller, Change, Fault, Global, apply_edit, syntax_warning};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
enum Call {
    Read { path: String, from: Option<usize>, to: Option<usize> },
    List { glob: Option<String> },
    Grep { pattern: Pattern, glob: Option<String> },
    Exists { path: String },
    Write { path: String, text: String },
    Edit { path: String, old: String, new: String },
    Remove { path: String },
    ApplyPending,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Done,
    Text(String),
    Exists(bool),
    Paths(Vec<String>),
    Hits(Vec<Hit>),
}

pub(super) fn global(host: &Arc<Host>) -> Global {
    let host = Arc::clone(host);
    Global::with_caller(include_str!("fs.js"), move |call, caller| handle(&host, call, caller))
}

/// Applies a block, and returns a warning if the file now has a syntax error.
pub(super) fn apply(host: &Host, block: &Block) -> Result<Option<String>, Fault> {
    change(host, &block.path, &block.change)
}

fn handle(host: &Host, call: Call, caller: &Caller) -> Result<Reply, Fault> {
    let warn = |warning: Option<String>| {
        warning.inspect(|warning| caller.print(warning));
        Reply::Done
    };
    Ok(match call {
        Call::Read { path, from, to } => Reply::Text(lines(&path, &read(host, &path)?, from, to)?.to_owned()),
        Call::List { glob } => {
            let found = search::list(host, &host.files, glob.as_deref().unwrap_or_default())?;
            Reply::Paths(found.iter().map(|path| path.display().to_string()).collect())
        }
        Call::Grep { pattern, glob } => {
            let glob = glob.unwrap_or_default();
            Reply::Hits(match in_temporary_folder(host, &glob) {
                Some((files, glob)) => search::grep(host, &files, &pattern, &glob.to_string_lossy(), caller)?,
                None => search::grep(host, &host.files, &pattern, &glob, caller)?,
            })
        }
        Call::Exists { path } => Reply::Exists(
            in_temporary_folder(host, &path).map_or_else(|| host.files.exists(&path), |(tmp, path)| tmp.exists(path)),
        ),
        Call::Write { path, text } => warn(change(host, &path, &Change::Write(text))?),
        Call::Edit { path, old, new } => warn(change(host, &path, &Change::Edit { old, new })?),
        Call::Remove { path } => {
            may_write(host, &path)?;
            host.files.remove(&path).map_err(|error| fault(host, &error))?;
            Reply::Done
        }
        Call::ApplyPending => Reply::Paths(apply_pending(host, caller)?),
    })
}

fn read(host: &Host, path: &str) -> Result<String, Fault> {
    match in_temporary_folder(host, path) {
        Some((files, inside)) => files.read_text(inside).map_err(|error| match error.problem {
            _ if error.is_ours() => host.halt(error),
            problem => Fault::Throw(format!("{path}: {problem}")),
        }),
        None => host.files.read_text(path).map_err(|error| fault(host, &error)),
    }
}

/// Long output and commands' own files lie there, under any of the names that a command knows it by.
fn in_temporary_folder(host: &Host, path: &str) -> Option<(Files, PathBuf)> {
    let (path, tmp) = (Path::new(path), host.sandbox.tmp());
    let is_mounted = host.sandbox.backend() == Backend::Bubblewrap && host.files.relative(path).is_err();
    let names = [tmp.as_path(), Path::new("$TMPDIR")].into_iter().chain(is_mounted.then_some(Path::new("/tmp")));
    let inside = names.into_iter().find_map(|name| path.strip_prefix(name).ok())?;
    Some((Files::open(&tmp, Access::ReadOnly).ok()?, inside.to_owned()))
}

/// Lines `from` to `to`, both included and counted from 1.
fn lines<'a>(path: &str, text: &'a str, from: Option<usize>, to: Option<usize>) -> Result<&'a str, Fault> {
    let first = from.unwrap_or(1).max(1);
    let end_of = |count: usize| text.split_inclusive('\n').take(count).map(str::len).sum::<usize>();
    let start = end_of(first - 1);
    if start == text.len() && first > 1 {
        return Err(Fault::Throw(format!("{path}: it ends at line {}, before line {first}", text.lines().count())));
    }
    match to {
        Some(last) if last < first => Err(Fault::Throw(format!("{path}: `to` is {last}, before line {first}"))),
        Some(last) => Ok(&text[start..end_of(last)]),
        None => Ok(&text[start..]),
    }
}

fn may_write(host: &Host, path: &str) -> Result<(), Fault> {
    if host.role != Role::Generator {
        return Err(Fault::Throw(format!("{path}: only the generator changes the app's files")));
    }
    host.admit(Effect::Shell, "a change to a file").map(drop)
}

fn change(host: &Host, path: &str, change: &Change) -> Result<Option<String>, Fault> {
    may_write(host, path)?;
    let edited;
    let text = match change {
        Change::Write(text) => text,
        Change::Edit { old, new } => {
            let before = host.files.read_text(path).map_err(|error| fault(host, &error))?;
            edited = apply_edit(&before, old, new).map_err(|error| Fault::Throw(format!("{path}: {error}")))?;
            &edited
        }
    };
    host.files.write(path, text).map_err(|error| fault(host, &error))?;
    Ok(syntax_warning(path, text))
}

/// Tries every block, since each one that fails has to be sent again.
fn apply_pending(host: &Host, caller: &Caller) -> Result<Vec<String>, Fault> {
    let (mut applied, mut refused) = (Vec::new(), Vec::new());
    let mut blocks = std::mem::take(&mut *host.pending()).into_iter();
    while let Some(block) = blocks.next() {
        match apply(host, &block) {
            Ok(warning) => {
                warning.inspect(|warning| caller.print(warning));
                applied.push(block.path);
            }
            Err(Fault::Throw(reason)) => refused.push(reason),
            Err(Fault::Halt) => {
                *host.pending() = [block].into_iter().chain(blocks).collect();
                return Err(Fault::Halt);
            }
        }
    }
    if refused.is_empty() {
        return Ok(applied);
    }
    let applied = if applied.is_empty() { "nothing".into() } else { applied.join(", ") };
    Err(Fault::Throw(format!("applied {applied}; send these blocks again, mended:\n{}", refused.join("\n"))))
}

/// What the model reads about a path in the app's folder, or a halt if the machine is at fault.
pub(super) fn fault(host: &Host, error: &FilesError) -> Fault {
    let advice = match error.problem {
        _ if error.is_ours() => return host.halt(error),
        Problem::NotFound => nearest(&host.files, &error.path).map(|path| format!("did you mean {path}?")),
        Problem::Outside => Some("give a path relative to it, such as src/main.js".into()),
        Problem::Folder => Some(format!("fs.list({:?}) names its files", error.path)),
        Problem::NotText | Problem::TooLarge => Some("use sh to look at it or change it".into()),
        Problem::ReadOnly | Problem::Special | Problem::Io(_) => None,
    };
    Fault::Throw(advice.map_or_else(|| error.to_string(), |advice| format!("{error}; {advice}")))
}

/// The file that was most likely meant: one of the same name elsewhere, or one spelt almost the same.
fn nearest(files: &Files, wanted: &Path) -> Option<String> {
    let wanted = files.relative(wanted).ok()?;
    let likeness = |path: &Path| {
        let name = if path.file_stem() == wanted.file_stem() { 0.4 } else { 0.0 };
        name + strsim::normalized_damerau_levenshtein(&path.to_string_lossy(), &wanted.to_string_lossy())
    };
    let scored = files.walk().ok()?.into_iter().map(|path| (likeness(&path), path));
    let (score, path) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score >= 0.7).then(|| path.display().to_string())
}

//! The file `events.jsonl`: one entry a line, each on disk before it counts.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Error, private_dir};
use crate::domain::event::{Entry, Event, FORMAT};
use crate::domain::state::State;

/// Room held on the disk, and given up when it fills, so that the reply in hand and the pause can still be stored.
const RESERVE_BYTES: usize = 1 << 20;

pub(super) fn path(run_dir: &Path) -> PathBuf {
    private_dir(run_dir).join("events.jsonl")
}

/// Folds a run's journal without its lock. `visit` sees each entry with the state before it.
pub fn read(run_dir: &Path, visit: impl FnMut(&Entry, &State)) -> Result<State, Error> {
    fold(run_dir, visit).map(|(state, _)| state)
}

/// The state, and the length of the whole lines that it was folded from.
fn fold(run_dir: &Path, mut visit: impl FnMut(&Entry, &State)) -> Result<(State, u64), Error> {
    let path = path(run_dir);
    let mut file = match File::open(&path) {
        Ok(file) => BufReader::with_capacity(1 << 16, file),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Err(Error::NotARun(run_dir.to_owned()));
        }
        Err(error) => return Err(Error::at(&path)(error)),
    };
    let (mut state, mut length, mut line) = (State::default(), 0, Vec::new());
    while file.read_until(b'\n', &mut line).map_err(Error::at(&path))? > 0 && line.ends_with(b"\n") {
        let number = state.events + 1;
        let damaged = |cause: String| Error::Damaged { path: path.clone(), line: number, cause };
        if let Some(found) = format_of(&line, number).filter(|found| *found > FORMAT) {
            return Err(Error::Newer { path, found });
        }
        let entry: Entry = match serde_json::from_slice(&line) {
            Ok(entry) => entry,
            Err(_) if is_torn(&line) && file.fill_buf().map_err(Error::at(&path))?.is_empty() => break,
            Err(error) => return Err(damaged(error.to_string())),
        };
        if entry.seq != number || (number == 1) != matches!(entry.event, Event::Started { .. }) {
            return Err(damaged(format!("event {} is out of place", entry.seq)));
        }
        visit(&entry, &state);
        state.apply(entry);
        length += line.len() as u64;
        line.clear();
    }
    if state.events == 0 { Err(Error::NotARun(run_dir.to_owned())) } else { Ok((state, length)) }
}

fn is_torn(line: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(line).is_err()
}

/// Reads the format alone, since the rest of a newer first line may not parse.
fn format_of(line: &[u8], number: u64) -> Option<u32> {
    #[derive(Deserialize)]
    struct First {
        event: Start,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Start {
        Started { format: u32 },
    }
    let First { event: Start::Started { format } } = (number == 1).then(|| serde_json::from_slice(line).ok())??;
    Some(format)
}

pub(super) struct Log {
    path: PathBuf,
    file: File,
    length: u64,
    reserve: Reserve,
}

#[derive(PartialEq)]
enum Reserve {
    NotTaken,
    Held,
    Spent,
}

impl Log {
    pub(super) fn create(run_dir: &Path) -> Result<Self, Error> {
        let path = path(run_dir);
        let file = File::create_new(&path).map_err(Error::at(&path))?;
        Ok(Self { path, file, length: 0, reserve: Reserve::NotTaken })
    }

    pub(super) fn open(run_dir: &Path) -> Result<(Self, State), Error> {
        let (state, length) = fold(run_dir, |_, _| ())?;
        let path = path(run_dir);
        let file = File::options().write(true).open(&path).map_err(Error::at(&path))?;
        Ok((Self { path, file, length, reserve: Reserve::NotTaken }, state))
    }

    pub(super) fn append(&mut self, entry: &Entry) -> Result<(), Error> {
        let mut line = serde_json::to_vec(entry).map_err(|error| Error::at(&self.path)(error.into()))?;
        line.push(b'\n');
        if self.reserve == Reserve::NotTaken {
            self.file.set_len(self.length).map_err(Error::at(&self.path))?;
            let taken = fs::write(self.reserve_path(), vec![1; RESERVE_BYTES]);
            self.reserve = if taken.is_ok() { Reserve::Held } else { Reserve::Spent };
        }
        let mut written = self.write(&line);
        let is_full =
            |error: &io::Error| matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
        if written.as_ref().is_err_and(is_full) && fs::remove_file(self.reserve_path()).is_ok() {
            self.reserve = Reserve::Spent;
            written = self.write(&line);
        }
        written.map_err(Error::at(&self.path))
    }

    pub(super) fn is_out_of_room(&self) -> bool {
        self.reserve == Reserve::Spent
    }

    fn write(&mut self, line: &[u8]) -> io::Result<()> {
        if let Err(error) = self.file.write_all_at(line, self.length).and_then(|()| self.file.sync_data()) {
            self.file.set_len(self.length)?;
            return Err(error);
        }
        self.length += line.len() as u64;
        Ok(())
    }

    fn reserve_path(&self) -> PathBuf {
        self.path.with_file_name("reserve")
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if self.reserve != Reserve::NotTaken {
            fs::remove_file(self.reserve_path()).ok();
        }
    }
}

//! Messages from the user, left as files for whichever harness holds the run, now or later.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::blobs::write_whole;
use super::{Error, Journal, exists, private_dir};
use crate::domain::event::Event;

fn dir(run_dir: &Path) -> PathBuf {
    private_dir(run_dir).join("inbox")
}

/// Leaves a message for the agent at work.
pub fn leave_message(run_dir: &Path, text: &str) -> Result<(), Error> {
    if !exists(run_dir) {
        return Err(Error::NotARun(run_dir.to_owned()));
    }
    let name = format!("{:020}-{}.txt", Timestamp::now().as_nanosecond(), std::process::id());
    write_whole(&dir(run_dir).join(name), text.as_bytes())
}

impl Journal {
    /// Moves the messages that wait into the journal, oldest first.
    pub fn take_messages(&self) -> Result<(), Error> {
        let entries = fs::read_dir(dir(self.run_dir())).into_iter().flatten().flatten();
        let mut paths: Vec<_> =
            entries.map(|entry| entry.path()).filter(|it| it.extension() == Some("txt".as_ref())).collect();
        paths.sort();
        for path in paths {
            let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if !self.state().steering.iter().any(|(taken, _)| *taken == id) {
                let text = fs::read_to_string(&path).map_err(Error::at(&path))?;
                self.append(Event::Steering { id, text })?;
            }
            fs::remove_file(&path).map_err(Error::at(&path))?;
        }
        Ok(())
    }
}

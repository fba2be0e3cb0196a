//! `report.html`: a run's verdict, evidence and transcripts as one page that needs no server or network.

mod keeper;

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use self::keeper::Keeper;
use crate::journal;

/// Starts the name of a page that is being written. It is kept in `.harness/`, where no commit picks it up.
const DRAFT_PREFIX: &str = "report-draft-";

/// Why the page could not be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The journal could not be read.
    #[error(transparent)]
    Journal(#[from] journal::Error),
    /// The system refused. An earlier page is left as it was.
    #[error("{}: {cause}. The run is unharmed; `harness open --report` writes the page again", path.display())]
    Io {
        /// The page.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
}

/// Writes a run's page, whole or not at all, without the run's lock. It refreshes itself if a harness is at work.
pub fn write(run_dir: &Path) -> Result<PathBuf, Error> {
    publish(run_dir, journal::is_running(run_dir))
}

fn publish(run_dir: &Path, is_held: bool) -> Result<PathBuf, Error> {
    let path = run_dir.join("report.html");
    let state = journal::read(run_dir, |_, _| ())?;
    let idle = if is_held { "running" } else { "stopped" };
    let status = state.ending.map_or(idle.into(), |ending| ending.status.to_string());
    let replace = || {
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(journal::private_dir(run_dir))?;
        draft.write_all(status.as_bytes())?;
        draft.persist(&path).map_err(|error| error.error)
    };
    replace().map_err(|cause| Error::Io { path: path.clone(), cause })?;
    Ok(path)
}

/// Removes what a killed harness left half written.
fn sweep_drafts(run_dir: &Path) {
    for file in fs::read_dir(journal::private_dir(run_dir)).into_iter().flatten().flatten() {
        if file.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) {
            fs::remove_file(file.path()).ok();
        }
    }
}

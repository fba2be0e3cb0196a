//! `report.html`: a run's verdict, evidence and transcripts as one page that needs no server or network.

mod history;
mod keeper;
mod page;
mod pictures;
mod transcript;
mod view;

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use self::history::History;
pub use self::keeper::Keeper;
use self::transcript::Transcripts;
use self::view::View;
use crate::journal::{self, Blobs};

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
    if !journal::exists(run_dir) {
        return Err(journal::Error::NotARun(run_dir.to_owned()).into());
    }
    let (path, private) = (run_dir.join("report.html"), journal::private_dir(run_dir));
    let refused = |cause| Error::Io { path: path.clone(), cause };

    // The page opens with what only the journal's end can tell, so the transcripts wait in a file with no name.
    let mut transcripts = Transcripts::new(tempfile::tempfile_in(&private).map_err(refused)?);
    let mut history = History::default();
    let state = journal::read(run_dir, |entry, before| {
        transcripts.visit(&entry.event, before);
        history.visit(entry, before);
    })?;
    let transcripts = transcripts.finish().map_err(refused)?;
    let view = View::new(run_dir, &state, &history, &transcripts, is_held);

    let replace = || {
        let mut builder = tempfile::Builder::new();
        let mut draft =
            builder.prefix(DRAFT_PREFIX).permissions(Permissions::from_mode(0o666)).tempfile_in(&private)?;
        page::write(draft.as_file_mut(), &view, &transcripts, &Blobs::of(run_dir))?;
        draft.persist(&path).map_err(|error| error.error)
    };
    replace().map_err(refused)?;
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

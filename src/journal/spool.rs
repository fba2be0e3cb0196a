//! The turn in flight, written as it happens. A turn is one event, stored when it ends; after a kill, the spool is
//! what that event is made from.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Error, Journal, private_dir};

/// Takes the records of one turn, from any thread.
#[derive(Clone)]
pub struct Spool {
    path: PathBuf,
    /// None after a failed write, since what followed a gap could not be trusted.
    file: Arc<Mutex<Option<File>>>,
}

impl Journal {
    /// Starts the spool of the next turn, in place of the last one's.
    pub fn spool(&self) -> Result<Spool, Error> {
        let path = self.spool_path();
        let file = File::create(&path).map_err(Error::at(&path))?;
        let spool = Spool { path, file: Arc::new(Mutex::new(Some(file))) };
        spool.write(&self.state().turns)?;
        Ok(spool)
    }

    /// Forgets the turn in flight.
    pub fn clear_spool(&self) {
        fs::remove_file(self.spool_path()).ok();
    }

    /// The records of a turn that began and was never stored.
    pub fn unfinished_turn<T: DeserializeOwned>(&self) -> Vec<T> {
        let bytes = fs::read(self.spool_path()).unwrap_or_default();
        let mut lines = bytes.split(|byte| *byte == b'\n');
        let turn = lines.next().and_then(|line| serde_json::from_slice::<u64>(line).ok());
        let is_unfinished = turn == Some(self.state().turns);
        lines.map_while(|line| serde_json::from_slice(line).ok().filter(|_| is_unfinished)).collect()
    }

    fn spool_path(&self) -> PathBuf {
        private_dir(self.run_dir()).join("turn.jsonl")
    }
}

impl Spool {
    /// Adds a record. It survives the death of this process as soon as this returns.
    pub fn write(&self, record: &impl Serialize) -> Result<(), Error> {
        let mut file = self.file.lock();
        let mut write = || {
            let mut line = serde_json::to_vec(record)?;
            line.push(b'\n');
            let mut open = file.take().ok_or(std::io::ErrorKind::StorageFull)?;
            open.write_all(&line).map(|()| *file = Some(open))
        };
        write().map_err(Error::at(&self.path))
    }
}

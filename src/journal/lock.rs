//! Keeps two harnesses off one run. The kernel holds the lock, so it ends with its process however that ends.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use super::{Error, private_dir};

/// `is_running` holds the lock for an instant, which must not turn a resume away.
const TRIES: u32 = 10;
const PAUSE: Duration = Duration::from_millis(20);

pub(super) struct Lock {
    _file: File,
}

fn path(run_dir: &Path) -> PathBuf {
    private_dir(run_dir).join("lock")
}

/// Whether a harness is at work on a run.
pub fn is_running(run_dir: &Path) -> bool {
    File::open(path(run_dir)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

impl Lock {
    pub(super) fn take(run_dir: &Path) -> Result<Self, Error> {
        let path = path(run_dir);
        let mut file = File::options().create(true).append(true).open(&path).map_err(Error::at(&path))?;
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => {
                    // The number only improves a message, so a full disk need not stop us here.
                    file.set_len(0).and_then(|()| write!(file, "{}", std::process::id())).ok();
                    return Ok(Self { _file: file });
                }
                Err(TryLockError::WouldBlock) => sleep(PAUSE),
                Err(TryLockError::Error(error)) => return Err(Error::at(&path)(error)),
            }
        }
        Err(Error::Locked { dir: run_dir.to_owned(), pid: fs::read_to_string(&path).unwrap_or_default() })
    }
}

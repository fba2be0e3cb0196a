//! Finds an app's SQLite files, whatever they are called.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::survey::Survey;
use crate::sandbox::Files;

const HEADER: &[u8; 16] = b"SQLite format 3\0";
const PAGE_SIZE_UNIT: u64 = 512;

/// The real paths of those below a folder, in order of name.
pub(super) fn find(files: &Files) -> Vec<PathBuf> {
    let candidates = Survey::of(files.root()).files.into_iter().filter(|(_, file)| file.len() % PAGE_SIZE_UNIT == 0);
    candidates.filter(|(path, _)| is_sqlite(files, path)).filter_map(|(path, _)| files.resolve(path).ok()).collect()
}

/// Removes one with its journals, which would otherwise be played into the next database of that name.
pub(super) fn remove(files: &Files, path: &Path) {
    for suffix in ["", "-wal", "-shm", "-journal"] {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        // Most of them do not exist.
        let _ = files.remove(name);
    }
}

fn is_sqlite(files: &Files, path: &Path) -> bool {
    let mut header = [0; HEADER.len()];
    files.open_file(path).is_ok_and(|mut file| file.read_exact(&mut header).is_ok()) && header == *HEADER
}

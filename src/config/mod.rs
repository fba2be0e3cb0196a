//! Reads the files that people write, and knows where the user's own folders are.

mod file;
mod folders;

pub use file::{FileError, MAX_FILE_BYTES, parse_yaml, read_text, read_yaml};
pub use folders::{cache_dir, config_dir};

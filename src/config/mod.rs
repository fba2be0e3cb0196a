//! Reads the files that people write, and knows where the user's own folders are.

mod file;
mod folders;
mod project;

pub use file::{FileError, parse_yaml, read_text, read_yaml};
pub use folders::{cache_dir, config_dir};
pub use project::{ignore_rules, is_lock_file};

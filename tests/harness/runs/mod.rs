//! Whole runs of the real binary.

mod bad_input;
mod context;
mod evaluation;
mod false_passes;
mod limits;
mod modes;
mod protocols;
mod regressions;
mod replay;
mod resume;
mod saved_checks;
mod sprints;
mod steering;
pub mod team;
mod written_files;

//! Runs a JavaScript program statement by statement, while its text is still arriving.
//!
//! `scan` proposes where a statement may end, `split` has the parser confirm it and reads the blocks in between,
//! `statement` prepares each one for the `realm`, and [`Program`] keeps the account that becomes an [`Outcome`].
//! The module knows no app and no model: all that a program can do arrives as a [`Global`].

mod block;
mod builtin;
mod edit;
mod global;
mod meter;
mod modules;
mod outcome;
mod output;
mod program;
mod realm;
mod scan;
mod split;
mod statement;
mod syntax;
mod warning;

pub use block::{Block, Change};
pub use edit::{EditError, apply_edit};
pub use global::{Caller, Fault, Global};
pub use meter::Limits;
pub use outcome::{End, Failure, Lines, Outcome, Unfinished};
pub use program::{Flow, Program, Progress, Setup};
pub use split::{Input, Piece, Splitter, blocks_after};
pub use statement::Statement;
pub(crate) use syntax::{SyntaxError, count_lines, parse_file, parse_json};
pub use warning::syntax_warning;

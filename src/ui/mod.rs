//! What a person sees in the terminal. It only consumes events, and lets no control character through.

mod lines;
mod progress;
mod result;
mod runs;
mod table;
mod text;

pub use self::progress::{Progress, Verbosity};
pub use self::result::{Results, Row};
pub use self::runs::{Listed, by_phase, list, side_by_side};
pub use self::text::{clean, quote};

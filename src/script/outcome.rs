//! How a program went, as plain data and as the text that a model reads.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::block::Block;

const RECOVERY: &str = "Effects stay, variables do not: send only what is left.";

/// A run of lines in a program, counted from 1, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    /// The first line.
    pub first: usize,
    /// The last line.
    pub last: usize,
}

/// An error that ended a program. It is the program's own fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The innermost line of the program's own text.
    pub line: usize,
    /// What went wrong.
    pub message: String,
    /// The start of that line, since a model cannot count lines well.
    pub near: String,
}

/// A statement or block whose end never arrived.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfinished {
    /// Its first line.
    pub line: usize,
    /// The file of an `@file` or `@edit` block.
    pub path: Option<String>,
}

/// Why a program ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// All of it ran.
    Finished,
    /// At a top-level `return`.
    Returned,
    /// At a throw, a syntax error or a limit.
    Threw(Failure),
    /// A handler returned [`Fault::Halt`](super::Fault::Halt).
    Halted,
    /// Its token was cancelled.
    Cancelled,
    /// Its text broke off.
    Cut {
        /// What it broke off in, unless that was between statements.
        unfinished: Option<Unfinished>,
    },
    /// The engine or a shim could not be set up. This is our fault.
    Broken {
        /// The cause.
        message: String,
    },
}

/// The result of a program. `Display` gives the text for the model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// Why it ended.
    pub end: End,
    /// What it printed, within the limit.
    pub output: String,
    /// The last line of the last statement or block that ran to its end; 0 if none did.
    pub ran_through: usize,
    /// The top-level statement or block in which it ended, if it ended in one.
    pub stopped_in: Option<Lines>,
    /// Complete blocks that arrived and were never reached.
    pub pending: Vec<Block>,
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { first, last } if first == last => write!(f, "line {first}"),
            Self { first, last } => write!(f, "lines {first}-{last}"),
        }
    }
}

impl Outcome {
    /// What follows the output: why the program ended, what ran and how to go on. Empty if there is nothing to say.
    pub fn account(&self) -> String {
        let progress = self.progress();
        let mut parts = match &self.end {
            End::Finished | End::Halted => Vec::new(),
            End::Returned => {
                self.stopped_in.iter().map(|lines| format!("Returned at {lines}; nothing after it ran.")).collect()
            }
            End::Threw(Failure { line, message, near }) if near.is_empty() => {
                vec![format!("line {line}: {message}"), progress]
            }
            End::Threw(Failure { line, message, near }) => {
                vec![format!("line {line}: {message}"), format!("  at: {near}"), progress]
            }
            End::Cancelled => vec![format!("Interrupted. {progress}")],
            End::Cut { unfinished: None } => vec![format!("The program was cut off. {progress}")],
            End::Cut { unfinished: Some(Unfinished { line, path: Some(path) }) } => vec![format!(
                "The program was cut off in the block for {path} at line {line}. Nothing of that block was written or \
                 kept. {progress}"
            )],
            End::Cut { unfinished: Some(Unfinished { line, path: None }) } => {
                vec![format!("The program was cut off in the statement or block at line {line}. {progress}")]
            }
            End::Broken { message } => vec![format!("The program could not start: {message}")],
        };
        if !self.pending.is_empty() {
            let paths: Vec<_> = self.pending.iter().map(|block| block.path.as_str()).collect();
            parts.push(format!(
                "Blocks kept, not applied: {}. Call fs.applyPending(); do not resend.",
                paths.join(", ")
            ));
        }
        parts.join("\n")
    }

    fn progress(&self) -> String {
        let stopped = self.stopped_in.map_or(String::new(), |lines| format!("{lines} stopped; "));
        // One line may hold both a statement that ran and the one that stopped.
        let last = self.stopped_in.map_or(self.ran_through, |lines| self.ran_through.min(lines.first - 1));
        let ran = if last == 0 { String::new() } else { format!("{} ran; ", Lines { first: 1, last }) };
        match (ran + &stopped).strip_prefix('l') {
            Some(sentence) => format!("L{sentence}the rest did not run. {RECOVERY}"),
            None => "Nothing ran.".into(),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.output.trim_end_matches('\n'), self.account().as_str()) {
            ("", "") => f.write_str("Done; no output."),
            (text, "") | ("", text) => f.write_str(text),
            (output, account) => write!(f, "{output}\n{account}"),
        }
    }
}

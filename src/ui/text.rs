//! Makes text safe and short enough for a terminal.

use std::path::Path;

use console::{StyledObject, style};

pub(super) use crate::domain::ledger::time;
use crate::domain::verdict::Outcome;

/// Takes out escape sequences, control characters other than the line feed, and marks that reverse the text.
pub fn clean(text: &str) -> String {
    let reverses = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let plain = console::strip_ansi_codes(text).replace('\t', " ");
    plain.chars().filter(|c| *c == '\n' || !(c.is_control() || reverses(*c))).collect()
}

/// Clean text on one line of at most `width` columns.
pub(super) fn line(text: &str, width: usize) -> String {
    let joined = clean(text).split_whitespace().collect::<Vec<_>>().join(" ");
    console::truncate_str(&joined, width.max(1), "…").into_owned()
}

/// A path as a shell word, relative to the current folder where it is inside it.
pub fn quote(path: &Path) -> String {
    let inside = std::env::current_dir().ok().and_then(|here| Some(path.strip_prefix(here).ok()?.to_owned()));
    let text = clean(&inside.as_deref().unwrap_or(path).to_string_lossy());
    if text.is_empty() {
        ".".into()
    } else if text.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c)) {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// "1 item", "2 items".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text in the colour of an outcome.
pub(super) fn tinted<T>(text: T, outcome: Outcome) -> StyledObject<T> {
    match outcome {
        Outcome::Pass => style(text).green(),
        Outcome::Unverified => style(text).yellow(),
        Outcome::Fail => style(text).red(),
    }
}

/// The sign of an outcome.
pub(super) fn mark(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "✓",
        Outcome::Unverified => "?",
        Outcome::Fail => "✗",
    }
}

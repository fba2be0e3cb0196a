//! Replaces one exact match in a file's text, and explains a miss.

use std::collections::HashMap;

use super::syntax::count_lines;

/// The most lines of nearest text that an error shows.
const MAX_SHOWN_LINES: usize = 12;

/// The most characters of a line that are compared or shown.
const MAX_LINE_CHARS: usize = 200;

/// Why an edit was refused. The caller adds the file's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// There is nothing to look for.
    #[error("the old text is empty; give the text to replace, or write the whole file")]
    Empty,
    /// The old text is not there.
    #[error("the old text is not in the file. The nearest text starts at line {line}:\n{nearest}")]
    Missing {
        /// Where the most similar text starts.
        line: usize,
        /// That text.
        nearest: String,
    },
    /// Nothing like the old text is there.
    #[error("neither the old text nor anything like it is in the file; read it again")]
    Unrelated,
    /// The old text is there more than once.
    #[error("the old text is in the file more than once, at lines {0} and {1}; add neighbouring text to pick one")]
    Ambiguous(usize, usize),
}

/// Replaces the only occurrence of `old` in `text` by `new`.
///
/// Line breaks in `old` and `new` follow the file's. The line break that ends a block is optional, so a block can
/// also name a part of a line.
pub fn apply_edit(text: &str, old: &str, new: &str) -> Result<String, EditError> {
    if old.is_empty() {
        return Err(EditError::Empty);
    }
    let (old_lf, new_lf) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let mut forms = vec![(old_lf.as_str(), new_lf.as_str())];
    if let Some(part) = old_lf.strip_suffix('\n').filter(|part| !part.is_empty())
        && (new_lf.is_empty() || new_lf.ends_with('\n'))
    {
        forms.push((part, new_lf.strip_suffix('\n').unwrap_or_default()));
    }
    let crlf_lines = text.matches("\r\n").count();
    let line_breaks = if crlf_lines * 2 > count_lines(text) { ["\r\n", "\n"] } else { ["\n", "\r\n"] };
    for (old, new) in forms {
        for line_break in line_breaks {
            let old = old.replace('\n', line_break);
            if let Some(at) = find_only(text, &old)? {
                return Ok([&text[..at], &new.replace('\n', line_break), &text[at + old.len()..]].concat());
            }
        }
    }
    match find_only(text, old)? {
        Some(at) => Ok([&text[..at], new, &text[at + old.len()..]].concat()),
        None => Err(nearest(text, &old_lf).unwrap_or(EditError::Unrelated)),
    }
}

fn find_only(text: &str, old: &str) -> Result<Option<usize>, EditError> {
    let Some(first) = text.find(old) else { return Ok(None) };
    // Matches may overlap.
    let next = text.ceil_char_boundary(first + 1);
    let line = |at: usize| count_lines(&text[..at]) + 1;
    match text[next..].find(old) {
        Some(second) => Err(EditError::Ambiguous(line(first), line(next + second))),
        None => Ok(Some(first)),
    }
}

fn nearest(text: &str, old: &str) -> Option<EditError> {
    let (lines, wanted): (Vec<_>, Vec<_>) = (text.lines().collect(), old.lines().collect());
    let start = align_equal_lines(&lines, &wanted).or_else(|| align_similar_line(&lines, &wanted))?;
    // In a long text, what matters is where the two part ways.
    let agreed = wanted.iter().zip(&lines[start..]).take_while(|(wanted, found)| wanted == found).count();
    let skipped = if wanted.len() > MAX_SHOWN_LINES { agreed.saturating_sub(2) } else { 0 };
    let shown = lines[start + skipped..].iter().take(wanted.len().min(MAX_SHOWN_LINES)).map(|line| clip(line));
    Some(EditError::Missing { line: start + skipped + 1, nearest: shown.collect::<Vec<_>>().join("\n") })
}

/// Each line of the file that equals a wanted line, indentation aside, votes for the start that this implies.
fn align_equal_lines(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let telling = wanted.iter().enumerate().rev().filter(|(_, line)| line.contains(char::is_alphanumeric));
    let offsets: HashMap<&str, usize> = telling.map(|(offset, line)| (line.trim(), offset)).collect();
    let mut votes = vec![0; lines.len()];
    for (index, line) in lines.iter().enumerate() {
        if let Some(&offset) = offsets.get(line.trim()) {
            votes[index.saturating_sub(offset)] += line.trim().len();
        }
    }
    votes.iter().enumerate().rev().filter(|(_, votes)| **votes > 0).max_by_key(|(_, votes)| **votes).map(|(at, _)| at)
}

fn align_similar_line(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let (offset, longest) = wanted.iter().enumerate().max_by_key(|(_, line)| line.trim().len())?;
    let scores = lines.iter().map(|line| strsim::sorensen_dice(clip(line.trim()), clip(longest.trim())));
    let (index, score) = scores.enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (score > 0.3).then(|| index.saturating_sub(offset))
}

fn clip(line: &str) -> &str {
    line.char_indices().nth(MAX_LINE_CHARS).map_or(line, |(at, _)| &line[..at])
}

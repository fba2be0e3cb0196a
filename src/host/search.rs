//! `fs.list` and `fs.grep`: finds files by a glob, and lines in them.

use std::io::Read;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::Host;
use super::fs::fault;
use crate::sandbox::{Files, MAX_READ_BYTES, Problem};
use crate::script::{Caller, Fault};

const MAX_HITS: usize = 1000;

/// A line of a bundle can be a megabyte long.
const MAX_LINE_BYTES: usize = 240;

/// What a program looks for.
#[derive(Deserialize)]
#[serde(untagged, expecting = "the pattern must be a string or a RegExp")]
pub enum Pattern {
    Literal(String),
    RegExp { source: String, flags: String },
}

/// A line that matched.
#[derive(Serialize)]
pub struct Hit {
    path: String,
    line: usize,
    text: String,
}

/// The source files that a glob matches. A file's or a folder's own path is taken as it stands, and a glob with no
/// slash matches names at any depth.
pub fn list(host: &Host, files: &Files, glob: &str) -> Result<Vec<PathBuf>, Fault> {
    // The part that exists is no pattern, though it may hold brackets. Naming it also opens an ignored folder.
    let asked = Path::new(glob);
    files.relative(asked).map_err(|error| fault(host, &error))?;
    let named = asked.ancestors().find(|path| files.exists(path)).unwrap_or(Path::new(""));
    let rest = asked.strip_prefix(named).unwrap_or(asked).to_string_lossy();
    let start = files.relative(named).map_err(|error| fault(host, &error))?;
    let mut found = match files.open_file(&start) {
        Err(error) if matches!(error.problem, Problem::Folder) => {
            files.walk_from(&start).map_err(|error| fault(host, &error))?
        }
        _ => vec![start.clone()],
    };
    if !rest.is_empty() {
        let pattern = if glob.contains('/') { rest.into_owned() } else { format!("**/{rest}") };
        let matcher = GlobBuilder::new(&pattern).literal_separator(true).build();
        let matcher = matcher.map_err(|error| Fault::Throw(format!("{glob}: {}", error.kind())))?.compile_matcher();
        found.retain(|path| *path != start && path.strip_prefix(&start).is_ok_and(|below| matcher.is_match(below)));
    }
    Ok(found)
}

/// The lines that match, in the text files that a glob matches.
pub fn grep(host: &Host, files: &Files, pattern: &Pattern, glob: &str, caller: &Caller) -> Result<Vec<Hit>, Fault> {
    let regex = pattern.compile()?;
    let cancel = host.cancel();
    let paths = list(host, files, glob)?;
    let mut hits = Vec::new();
    for path in &paths {
        if cancel.is_cancelled() {
            return Err(Fault::Halt);
        }
        let Some(bytes) = read_unless_binary(files, path) else { continue };
        for (index, line) in String::from_utf8_lossy(&bytes).lines().enumerate() {
            let Some(found) = regex.find(line) else { continue };
            if hits.len() == MAX_HITS {
                caller.print(&format!("fs.grep stopped at {MAX_HITS} lines; narrow the pattern or the glob"));
                return Ok(hits);
            }
            hits.push(Hit { path: path.display().to_string(), line: index + 1, text: around(line, found.start()) });
        }
    }
    if paths.is_empty() && !glob.is_empty() {
        caller.print(&format!("fs.grep: no file matches {glob}"));
    } else if hits.is_empty() && pattern.seems_meant_as_regexp() {
        caller.print("fs.grep matches a string literally; for a pattern, pass a RegExp");
    }
    Ok(hits)
}

/// Like git, takes a file with a NUL near its start for binary.
fn read_unless_binary(files: &Files, path: &Path) -> Option<Vec<u8>> {
    let mut file = files.open_file(path).ok()?;
    let mut bytes = Vec::new();
    (&mut file).take(8000).read_to_end(&mut bytes).ok()?;
    if bytes.contains(&0) {
        return None;
    }
    file.take(MAX_READ_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn around(line: &str, at: usize) -> String {
    if line.len() <= MAX_LINE_BYTES {
        return line.to_owned();
    }
    let start = line.floor_char_boundary(at.saturating_sub(MAX_LINE_BYTES / 3));
    let end = line.floor_char_boundary(start + MAX_LINE_BYTES);
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len()))
}

impl Pattern {
    fn compile(&self) -> Result<Regex, Fault> {
        let (source, ignores_case) = match self {
            Self::Literal(text) => (regex::escape(text), false),
            Self::RegExp { source, flags } => (translate(source), flags.contains('i')),
        };
        RegexBuilder::new(&source).case_insensitive(ignores_case).build().map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Fault::Throw(format!("fs.grep cannot use this pattern: {cause}. Use a wider one, and filter the hits"))
        })
    }

    fn seems_meant_as_regexp(&self) -> bool {
        matches!(self, Self::Literal(text) if text.contains(['|', '\\', '^']) || text.contains(".*"))
    }
}

/// Rewrites what is plain text to JavaScript and syntax to the `regex` crate: lone braces, `\<`, and `[` in a class.
fn translate(source: &str) -> String {
    let mut translated = String::new();
    let mut in_class = false;
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        let is_count = |count: &str| {
            count.starts_with(|c: char| c.is_ascii_digit()) && count.chars().all(|c| c.is_ascii_digit() || c == ',')
        };
        match character {
            '\\' if rest.starts_with(['<', '>']) => continue,
            '\\' => {
                translated.extend(['\\'].into_iter().chain(characters.next()));
                continue;
            }
            '{' if translated.ends_with("\\p") || translated.ends_with("\\P") || translated.ends_with("\\u") => {}
            '{' if !rest.split_once('}').is_some_and(|(count, _)| is_count(count)) => translated.push('\\'),
            '[' | '&' | '~' if in_class => translated.push('\\'),
            '[' => in_class = true,
            ']' => in_class = false,
            _ => {}
        }
        translated.push(character);
    }
    translated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regexp_means_what_it_does_in_javascript() {
        let cases =
            [(r"style={{", "style={{a}}"), (r"\<a\/>", "<a/>"), (r"^[[\]]{2}$", "[]"), (r"^\p{Lu}x{1,2}}", "Éxx}")];
        for (source, line) in cases {
            let pattern = Pattern::RegExp { source: source.into(), flags: String::new() };
            assert!(pattern.compile().unwrap().is_match(line), "{source}");
        }
    }

    #[test]
    fn a_long_line_is_cut_around_its_match() {
        let line = format!("{0}needle{0}", "é".repeat(1000));
        let shown = around(&line, 2000);
        assert!(shown.starts_with("…é") && shown.contains("needle") && shown.ends_with("é…") && shown.len() < 260);
    }
}

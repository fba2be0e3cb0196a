//! The JavaScript parser, on a stack that is deep enough for its input.

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::scan::MAX_DEPTH;

/// Larger files are generated or vendored, and are not parsed.
const MAX_FILE_BYTES: usize = 512 << 10;

/// The parser's first complaint.
pub struct SyntaxError {
    pub message: String,
    pub offset: usize,
    /// It ran into the end of the text, so more text might mend it.
    pub at_end: bool,
}

/// Parses a part of a program that has at most `tokens` tokens, and hands the tree to `read`.
pub fn parse_program<T>(text: &str, tokens: usize, read: impl Fn(&Program) -> T) -> Result<T, SyntaxError> {
    // A program may use top-level `await`, as a module does, and sloppy syntax, as a script does.
    parse(text, SourceType::mjs(), tokens, &read).or_else(|mut error| {
        parse(text, SourceType::script(), tokens, &read).map_err(|as_script| {
            error.at_end |= as_script.at_end && !text.contains("await ");
            error
        })
    })
}

/// Whether text that is not JavaScript would be right as TypeScript.
pub fn is_typescript(text: &str, tokens: usize) -> bool {
    parse(text, SourceType::ts().with_module(true), tokens, |_| ()).is_ok()
}

/// Parses a whole file, and hands the tree to `read`. A file that could exhaust the stack is refused.
pub fn parse_file<T>(text: &str, kind: SourceType, read: impl FnOnce(&Program) -> T) -> Result<T, SyntaxError> {
    if is_too_large(text) {
        let message = format!("it is over {} KiB, or nests deeper than {MAX_DEPTH}", MAX_FILE_BYTES >> 10);
        return Err(SyntaxError { message, offset: 0, at_end: false });
    }
    parse(text, kind, text.len(), read)
}

/// The same for JSON, with comments or without. `read` sees it after one opening parenthesis.
pub fn parse_json<T>(text: &str, read: impl FnOnce(&Program) -> T) -> Result<T, SyntaxError> {
    let (expression, kind) = (format!("({text}\n)"), SourceType::mjs());
    // serde_json limits the depth, so what it accepts needs little stack however long it is.
    if text.len() > MAX_FILE_BYTES / 2 && serde_json::from_str::<serde_json::Value>(text).is_ok() {
        parse(&expression, kind, MAX_DEPTH, read)
    } else {
        parse_file(&expression, kind, read)
    }
}

pub fn is_too_large(text: &str) -> bool {
    text.len() > MAX_FILE_BYTES || bracket_depth(text) > MAX_DEPTH
}

fn parse<T>(text: &str, kind: SourceType, tokens: usize, read: impl FnOnce(&Program) -> T) -> Result<T, SyntaxError> {
    // The parser recurses without a limit. Untouched stack costs only address space.
    let stack = (256 << 10) + tokens.min(MAX_DEPTH) * (16 << 10) + tokens * (2 << 10);
    stacker::maybe_grow(stack, stack, || {
        // With a space after it, an error about the last token differs from an error about the end.
        let padded = format!("{text} ");
        let allocator = Allocator::default();
        let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
        let parsed = Parser::new(&allocator, &padded, kind).with_options(options).parse();
        let Some(error) = parsed.diagnostics.iter().next() else { return Ok(read(&parsed.program)) };
        let label = error.labels.iter().find(|label| label.primary()).or(error.labels.iter().next());
        Err(SyntaxError {
            message: error.message.to_string(),
            offset: text.floor_char_boundary(label.map_or(text.len(), |label| label.offset() as usize)),
            // The parser backs out of an arrow function that has no body yet, and blames the arrow.
            at_end: label.is_none_or(|label| (label.offset() + label.len()) as usize > text.len())
                || text.trim_end().ends_with("=>"),
        })
    })
}

/// The number of line breaks in `text`.
pub fn count_lines(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}

fn bracket_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

//! The syntax check of the files that a program writes.

use std::path::Path;

use oxc_span::SourceType;
use serde::de::IgnoredAny;

use super::syntax::{count_lines, is_too_large, parse_file};

/// A line that names the first syntax error of a JavaScript, TypeScript or JSON file. `None` for other files.
pub fn syntax_warning(path: &str, text: &str) -> Option<String> {
    let extension = Path::new(path).extension()?.to_str()?;
    let text = text.trim_start_matches('\u{feff}');
    let (line, message) = if extension == "json" { json_error(path, text)? } else { script_error(path, text)? };
    Some(format!("warning: {path}:{line}: syntax error: {message}"))
}

fn script_error(path: &str, text: &str) -> Option<(usize, String)> {
    let kind = SourceType::from_path(path).ok()?;
    if is_too_large(text) {
        return None;
    }
    let kind = if kind.is_javascript() { kind.with_jsx(true) } else { kind };
    let error = parse_file(text, kind, |_| ()).err()?;
    Some((count_lines(&text[..error.offset.min(text.trim_end().len())]) + 1, error.message))
}

fn json_error(path: &str, text: &str) -> Option<(usize, String)> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    if ["tsconfig", "jsconfig", ".vscode/", ".eslintrc"].iter().any(|name| path.contains(name)) {
        // These allow comments and trailing commas, as an object literal does.
        return script_error("settings.js", &format!("({text}\n)"));
    }
    let message = error.to_string();
    Some((error.line(), message.split(" at line ").next().unwrap_or_default().to_owned()))
}

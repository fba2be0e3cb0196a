//! Splices that add or remove a whole node.

use super::entries::{Source, Splice};
use super::html;
use super::layout::{Group, Language, Node, Seat, Span, Syntax};
use super::patch::quoted;

/// Whether a tag or an attribute can have this name.
pub fn is_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c.is_control() || "<>/=\"'`{}".contains(c))
}

/// The text of an empty rule or element.
pub fn empty_node(language: Language, name: &str) -> Result<String, String> {
    match language {
        Language::Css if !name.trim().is_empty() => Ok(format!("{} {{}}", name.trim())),
        Language::Html if html::is_void(name) => Ok(format!("<{name}>")),
        Language::Html if is_name(name) => Ok(format!("<{name}></{name}>")),
        Language::Jsx if is_name(name) => Ok(format!("<{name} />")),
        _ => Err(format!("`{name}` is no selector or tag")),
    }
}

/// Puts `text` before the node at `next`, on a line of its own if that one has one.
pub fn insert_before(source: Source, language: Language, next: usize, text: &str) -> Splice {
    let gap = match (source.starts_line(next), language) {
        (true, Language::Css) => source.line_break().to_owned() + &source.new_line_at(next),
        (true, _) => source.new_line_at(next),
        (false, Language::Css) => " ".into(),
        (false, _) => String::new(),
    };
    Splice::insert(next, format!("{text}{gap}"))
}

/// Puts a rule at the end of a style sheet.
pub fn append_to_sheet(source: Source, text: &str) -> Splice {
    let (end, line_break) = (source.space_before(source.0.len()), source.line_break());
    let before = if end.start == 0 { String::new() } else { line_break.repeat(2) };
    Splice::insert(end.start, format!("{before}{text}{}", if end.is_empty() { line_break } else { "" }))
}

/// Puts `text` last in a rule or an element.
pub fn append_child(
    source: Source,
    language: Language,
    parent: &Node,
    group: &Group,
    text: &str,
) -> Result<Vec<Splice>, String> {
    let outer = source.new_line_at(parent.span.start);
    let inner = outer.clone() + source.indent_unit();
    let body = parent.body.clone().filter(|body| !source.0[body.clone()].trim_ascii().is_empty());
    let mut splices = Vec::new();
    // A nested rule would otherwise become a part of the declaration before it.
    let unterminated =
        group.entries.last().filter(|last| group.syntax == Syntax::Declarations && last.separator.is_none());
    splices.extend(unterminated.map(|last| Splice::insert(last.span.end, ";")));
    splices.push(match body {
        Some(body) if source.starts_line(body.end) => {
            let first = body.end - source.0[body.clone()].trim_ascii_start().len();
            let gap = if source.starts_line(first) { source.new_line_at(first) } else { inner };
            Splice::insert(source.space_before(body.end).start, gap + text)
        }
        Some(body) => Splice::insert(body.end, text),
        None if source.starts_line(parent.span.start) => {
            fill(language, parent, group, &format!("{inner}{text}{outer}"))?
        }
        None => fill(language, parent, group, text)?,
    });
    Ok(splices)
}

/// Gives text to an element that has none.
pub fn append_text(
    source: Source,
    language: Language,
    node: &Node,
    group: &Group,
    text: &str,
) -> Result<Splice, String> {
    match &node.body {
        Some(body) if !source.0[body.clone()].trim_ascii().is_empty() => {
            Ok(Splice::insert(source.space_before(body.end).start, text))
        }
        _ => fill(language, node, group, text),
    }
}

/// Sets the body of an empty node, giving a self-closing element an end tag.
fn fill(language: Language, node: &Node, group: &Group, body: &str) -> Result<Splice, String> {
    match &node.body {
        Some(span) => Ok(Splice { span: span.clone(), text: body.to_owned() }),
        None if language == Language::Html && html::is_void(&node.name) => {
            Err(format!("<{}> has no content", node.name))
        }
        None => Ok(Splice { span: group.inside.end..node.span.end, text: format!(">{body}</{}>", node.name) }),
    }
}

/// Adds an empty object to a JSON object or array, before the value that starts at `before` or at the end.
pub fn insert_member(source: Source, group: &Group, key: &str, before: Option<usize>) -> Result<Vec<Splice>, String> {
    let entry = match group.syntax {
        Syntax::Array => "{}".into(),
        _ if group.find(key).is_some() => return Err(format!("it has a member `{key}` already; patch that")),
        _ => format!("{}: {{}}", quoted(key, '"')),
    };
    let before = group.entries.iter().position(|entry| Some(entry.slot.span.start) == before);
    Ok(source.resize(group, &vec![true; group.entries.len()], &[entry], before))
}

/// Removes the member of a JSON object or array whose value starts at `start`.
pub fn remove_member(source: Source, group: &Group, start: usize) -> Vec<Splice> {
    let kept: Vec<_> = group.entries.iter().map(|entry| entry.slot.span.start != start).collect();
    source.resize(group, &kept, &[], None)
}

/// Removes a rule or an element. One that is an expression leaves `null` behind.
pub fn remove(source: Source, span: Span, seat: Seat) -> Splice {
    if seat != Seat::Child {
        return Splice { span, text: "null".into() };
    }
    if !source.starts_line(span.start) {
        return Splice::delete(span);
    }
    let mut lines = source.with_space(span, false);
    // Of the blank lines on both sides, one is enough.
    let (before, after, line_break) = (&source.0[..lines.start], &source.0[lines.end..], source.line_break());
    let blank_before = before.ends_with(&line_break.repeat(2));
    if after.starts_with(line_break) && (blank_before || before.is_empty()) {
        lines.end += line_break.len();
    } else if after.is_empty() && blank_before {
        lines.start -= line_break.len();
    }
    Splice::delete(lines)
}

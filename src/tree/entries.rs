//! Splices that add and remove things in the manner of their neighbours: indentation, separators and line breaks.

use super::layout::{Entry, Group, Span, Syntax};

/// Replaces a span of the text.
pub struct Splice {
    pub span: Span,
    pub text: String,
}

impl Splice {
    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self { span: at..at, text: text.into() }
    }

    pub fn delete(span: Span) -> Self {
        Self { span, text: String::new() }
    }
}

/// A file's text, asked about its habits.
#[derive(Clone, Copy)]
pub struct Source<'t>(pub &'t str);

impl<'t> Source<'t> {
    pub fn line_break(self) -> &'static str {
        if self.0.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    /// One level of indentation: that of the first indented line that does not continue a comment.
    pub fn indent_unit(self) -> &'t str {
        let lines = self.0.lines().filter(|line| line.trim_ascii_start().starts_with(|c| c != '*'));
        lines.map(leading_blanks).find(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    /// A line break, and the indentation of the line that holds `position`.
    pub fn new_line_at(self, position: usize) -> String {
        format!("{}{}", self.line_break(), leading_blanks(&self.0[self.line_start(position)..]))
    }

    fn line_start(self, position: usize) -> usize {
        self.0[..position].rfind('\n').map_or(0, |at| at + 1)
    }

    pub fn starts_line(self, position: usize) -> bool {
        let before = self.0[..position].trim_end_matches([' ', '\t', '\u{feff}']);
        before.is_empty() || before.ends_with('\n')
    }

    /// The white space that ends at `position`.
    pub fn space_before(self, position: usize) -> Span {
        self.0[..position].trim_ascii_end().len()..position
    }

    /// What to delete with `span`: its lines if it has them to itself, or else the space on one side.
    pub fn with_space(self, span: Span, before: bool) -> Span {
        let blanks = leading_blanks(&self.0[span.end..]).len();
        let rest = &self.0[span.end + blanks..];
        match ["\r\n", "\n"].iter().find(|line_break| rest.starts_with(**line_break)) {
            Some(line_break) if self.starts_line(span.start) => {
                let indent = self.0[..span.start].trim_end_matches([' ', '\t']).len();
                indent..span.end + blanks + line_break.len()
            }
            _ if before && !self.starts_line(span.start) => self.space_before(span.start).start..span.end,
            _ => span.start..span.end + blanks,
        }
    }

    /// Removes the entries that are not `kept`, and adds new ones before entry `before` or at the end.
    pub fn resize(self, group: &Group, kept: &[bool], added: &[String], before: Option<usize>) -> Vec<Splice> {
        let (separator, always) = match group.syntax {
            Syntax::Declarations => (";", true),
            Syntax::Object | Syntax::Array => (",", false),
            Syntax::HtmlAttributes | Syntax::JsxAttributes => ("", true),
        };
        let first_kept = kept.iter().position(|kept| *kept).unwrap_or(kept.len());
        let removed = group.entries.iter().enumerate().filter(|(at, _)| !kept[*at]);
        let delete = |(at, entry): (usize, &Entry)| {
            Splice::delete(self.with_space(entry.span.start..entry.end(), at > first_kept || separator.is_empty()))
        };
        let mut splices: Vec<_> = removed.map(delete).collect();
        let gap = self.gap(group);
        if let Some(next) = before.map(|at| &group.entries[at]) {
            splices.extend(added.iter().map(|text| Splice::insert(next.span.start, format!("{text}{separator}{gap}"))));
            return splices;
        }
        let ends_in_separator = group.entries.last().map_or(always, |last| last.separator.is_some());
        let last_kept = kept.iter().rposition(|kept| *kept).map(|at| &group.entries[at]);
        match last_kept.map(|last| (last.separator, last.span.end)) {
            Some((None, end)) if !added.is_empty() => splices.push(Splice::insert(end, separator)),
            Some((Some(at), _)) if added.is_empty() && !ends_in_separator && !always => {
                splices.push(Splice::delete(at..at + 1));
            }
            _ => {}
        }
        if !added.is_empty() {
            let text = added.join(&format!("{separator}{gap}")) + if ends_in_separator { separator } else { "" };
            splices.push(match (last_kept, group.entries.first()) {
                (Some(last), _) => Splice::insert(self.past_comment(last.end(), &gap), gap + &text),
                (None, Some(first)) => {
                    let space = self.space_before(first.span.start);
                    Splice::insert(space.start, self.0[space].to_owned() + &text)
                }
                (None, None) => self.first_entry(group, &gap, &text),
            });
        }
        splices
    }

    /// What stands between two entries of the group.
    fn gap(self, group: &Group) -> String {
        let is_block = group.syntax == Syntax::Declarations && self.starts_line_after_selector(group.inside.start);
        match group.entries.as_slice() {
            [.., last] if self.starts_line(last.span.start) => self.new_line_at(last.span.start),
            [_, .., last] if self.space_before(last.span.start).is_empty() && !is_attribute(group) => String::new(),
            [] if is_block || self.0[group.inside.clone()].contains('\n') => {
                self.new_line_at(group.inside.start) + self.indent_unit()
            }
            _ => " ".into(),
        }
    }

    /// Whether the rule whose block opens at `position` is the only thing on its line so far.
    fn starts_line_after_selector(self, position: usize) -> bool {
        !self.0[self.line_start(position)..position - 1].contains(['{', '}', '<'])
    }

    fn first_entry(self, group: &Group, gap: &str, text: &str) -> Splice {
        let inside = group.inside.clone();
        let old = &self.0[inside.clone()];
        let text = match group.syntax {
            _ if is_attribute(group) || old.contains('\n') => format!("{gap}{text}"),
            Syntax::Array => text.to_owned(),
            _ if gap.contains('\n') => format!("{gap}{text}{}", self.new_line_at(inside.start)),
            _ => format!(" {text} "),
        };
        let replaced = if old.trim_matches(' ').is_empty() { inside } else { inside.start..inside.start };
        Splice { span: replaced, text }
    }

    /// Moves past a comment that ends the line, so that it stays with what it describes.
    fn past_comment(self, position: usize, gap: &str) -> usize {
        if !gap.contains('\n') {
            return position;
        }
        let rest = self.0[position..].lines().next().unwrap_or_default();
        let comment = rest.trim_ascii();
        let is_comment = comment.starts_with("//")
            || comment.strip_prefix("/*").and_then(|it| it.split_once("*/")).is_some_and(|(_, after)| after.is_empty());
        position + if is_comment { rest.len() } else { 0 }
    }
}

fn is_attribute(group: &Group) -> bool {
    matches!(group.syntax, Syntax::HtmlAttributes | Syntax::JsxAttributes)
}

fn leading_blanks(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
}

/// Sorts the splices, and returns the text with them applied.
pub fn apply(text: &str, splices: &mut [Splice]) -> String {
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let (mut spliced, mut copied) = (String::with_capacity(text.len()), 0);
    for splice in splices {
        // Two deletions may both claim the space between them.
        splice.span = splice.span.start.max(copied)..splice.span.end.max(copied);
        spliced.extend([&text[copied..splice.span.start], &splice.text]);
        copied = splice.span.end;
    }
    spliced + &text[copied..]
}

//! Directives, and the raw blocks that `@file`, `@edit` and `@text` open.
//!
//! A header may end in `<<TAG`. Only `// @with TAG` and `// @end TAG` then count, so the body can hold any line.

use super::outcome::Lines;
use super::split::Piece;

/// A complete `@file` or `@edit` block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// From its header to its `// @end`.
    pub lines: Lines,
    /// The file, as the program names it.
    pub path: String,
    /// What to do to it.
    pub change: Change,
}

/// What a block does to its file. Each text is whole lines, byte for byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// `@file`: the new contents.
    Write(String),
    /// `@edit`: the arguments of [`apply_edit`](super::apply_edit).
    Edit {
        /// The lines before `// @with`.
        old: String,
        /// The lines after it.
        new: String,
    },
}

/// The word after `// @`.
#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    Step,
    Open(Kind),
    With,
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Edit,
    Text,
}

/// Reads a line as a directive and its argument.
pub fn directive(line: &str) -> Option<(Keyword, &str)> {
    let rest = line.strip_prefix("// @").or_else(|| line.strip_prefix("//@"))?;
    let (word, argument) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let keyword = match word {
        "step" => Keyword::Step,
        "file" => Keyword::Open(Kind::File),
        "edit" => Keyword::Open(Kind::Edit),
        "text" => Keyword::Open(Kind::Text),
        "with" => Keyword::With,
        "end" => Keyword::End,
        _ => return None,
    };
    Some((keyword, argument.trim()))
}

/// A block whose `// @end` has not arrived.
pub struct OpenBlock {
    kind: Kind,
    name: String,
    tag: String,
    first_line: usize,
    /// The finished parts, which `// @with` lines separate.
    parts: Vec<String>,
    body: String,
    swallowed_header: Option<usize>,
}

impl OpenBlock {
    pub fn new(kind: Kind, argument: &str, first_line: usize) -> Self {
        let (name, tag) = argument.rsplit_once("<<").unwrap_or((argument, ""));
        let (name, tag) = (name.trim().trim_matches(['"', '\'', '`']).to_owned(), tag.trim().to_owned());
        Self { kind, name, tag, first_line, parts: Vec::new(), body: String::new(), swallowed_header: None }
    }

    pub fn first_line(&self) -> usize {
        self.first_line
    }

    /// The file that it would change.
    pub fn path(&self) -> Option<&str> {
        (self.kind != Kind::Text && !self.name.is_empty()).then_some(&self.name)
    }

    /// Takes line `number`, with its line break. Returns whether it ends the block.
    pub fn push(&mut self, line: &str, number: usize) -> bool {
        match directive(line) {
            Some((Keyword::End, tag)) if tag == self.tag => return true,
            Some((Keyword::With, tag)) if tag == self.tag && self.kind == Kind::Edit => {
                self.parts.push(std::mem::take(&mut self.body));
                return false;
            }
            Some((Keyword::Open(_), _)) if self.tag.is_empty() && !self.body.is_empty() => {
                self.swallowed_header.get_or_insert(number);
            }
            _ => {}
        }
        self.body.push_str(line);
        false
    }

    /// A note for when the body holds another block's header, which mostly means a forgotten `// @end`.
    pub fn warning(&self) -> Option<Piece> {
        let (line, name) = (self.swallowed_header?, &self.name);
        Some(Piece::Warning(format!("warning: line {line} became part of {name}; is a `// @end` missing before it?")))
    }

    /// The error for a program that ends inside this block.
    pub fn unclosed(self) -> Piece {
        let end = format!("// @end {}", self.tag);
        self.malformed(&format!("has no `{}` at the start of a line", end.trim_end()))
    }

    pub fn close(mut self, last_line: usize) -> Piece {
        let lines = Lines { first: self.first_line, last: last_line };
        let change = match (self.kind, self.parts.as_mut_slice()) {
            (Kind::Text, _) if is_identifier(&self.name) => {
                return Piece::Text { lines, name: self.name, body: self.body };
            }
            (Kind::Text, _) => return self.malformed("needs the name of a constant, as in `// @text overview`"),
            _ if self.name.is_empty() => return self.malformed("needs a path, as in `// @file src/App.tsx`"),
            (Kind::File, _) => Change::Write(self.body),
            (Kind::Edit, [old]) => Change::Edit { old: std::mem::take(old), new: self.body },
            (Kind::Edit, _) => return self.malformed("needs exactly one `// @with`; use one block for each change"),
        };
        Piece::Block(Block { lines, path: self.name, change })
    }

    fn malformed(&self, problem: &str) -> Piece {
        Piece::Malformed { line: self.first_line, message: format!("this block {problem}"), near: self.name.clone() }
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
}

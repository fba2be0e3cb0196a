//! What every language is read into: nodes, and the place of each of their values in the text.

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::value::Value;
use super::{css, html, jsx};

pub type Span = Range<usize>;

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A CSS rule, or an at-rule with a block.
    Rule,
    /// An HTML or JSX element.
    Element,
    /// A JSON object or array.
    Json,
}

impl Kind {
    pub(super) fn letter(self) -> char {
        match self {
            Self::Rule => 'r',
            Self::Element => 'e',
            Self::Json => 'j',
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Css,
    Html,
    Jsx,
    Json,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        match Path::new(path).extension()?.to_str()? {
            "css" => Some(Self::Css),
            "html" | "htm" => Some(Self::Html),
            "jsx" | "tsx" | "js" => Some(Self::Jsx),
            "json" | "jsonc" | "webmanifest" => Some(Self::Json),
            _ => None,
        }
    }

    pub fn holds(self, kind: Kind) -> bool {
        match kind {
            Kind::Rule => matches!(self, Self::Css | Self::Html),
            Kind::Element => matches!(self, Self::Html | Self::Jsx),
            Kind::Json => self == Self::Json,
        }
    }

    /// Reads one part of a text. All positions count from the start of the whole text.
    pub fn read(self, text: &str, span: Span) -> Result<Layout, Flaw> {
        match self {
            Self::Css => Ok(css::read(text, span)),
            Self::Html => html::read(text, span),
            Self::Jsx => jsx::read(text, span),
            Self::Json => jsx::read_json(text, span),
        }
    }
}

/// Why a text cannot be read at all.
pub struct Flaw {
    pub offset: usize,
    pub reason: String,
}

#[derive(Default)]
pub struct Layout {
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    /// How many errors the reader recovered from, as browsers do in CSS and HTML.
    pub blemishes: usize,
}

pub struct Node {
    pub kind: Kind,
    pub name: String,
    pub span: Span,
    pub parent: Option<usize>,
    pub seat: Seat,
    /// `None` for JSON below the root, whose members are in the root's group.
    pub group: Option<Group>,
    /// Between the braces or the tags.
    pub body: Option<Span>,
    pub text: Option<Content>,
}

/// How a node sits in what surrounds it.
#[derive(Clone, Copy, PartialEq)]
pub enum Seat {
    /// Among siblings, so that it can simply be cut out.
    Child,
    /// As a JavaScript expression.
    Expression,
}

/// An element's own text.
pub enum Content {
    /// One run of it.
    Run(Slot),
    /// The verbatim body of a script, `pre` or `textarea`.
    Verbatim(Span),
    /// Several runs around child elements, joined. It can only be read.
    Scattered(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Declarations,
    HtmlAttributes,
    JsxAttributes,
    Object,
    Array,
}

/// A list of entries.
pub struct Group {
    pub syntax: Syntax,
    /// Between its brackets; for attributes, from the tag's name to the last attribute.
    pub inside: Span,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    /// Empty in an array.
    pub key: String,
    /// From the key to the end of the value.
    pub span: Span,
    /// The `,` or `;` after it.
    pub separator: Option<usize>,
    pub slot: Slot,
}

/// A value, and where it is written.
pub struct Slot {
    pub span: Span,
    pub shape: Shape,
}

pub enum Shape {
    Scalar(Value),
    Code,
    Group(Group),
}

impl Group {
    /// The last entry with this key, which is the one that counts.
    pub fn find(&self, key: &str) -> Option<usize> {
        match self.syntax {
            Syntax::Array => key.parse().ok().filter(|index| *index < self.entries.len()),
            _ => self.entries.iter().rposition(|entry| entry.key == key),
        }
    }

    fn members(&self, text: &str) -> Vec<(String, Value)> {
        self.entries.iter().map(|entry| (entry.key.clone(), entry.slot.value(text))).collect()
    }

    fn value(&self, text: &str) -> Value {
        match self.syntax {
            Syntax::Array => Value::List(self.entries.iter().map(|entry| entry.slot.value(text)).collect()),
            _ => Value::Map(self.members(text)),
        }
    }
}

impl Entry {
    /// Where it ends, with its separator.
    pub fn end(&self) -> usize {
        self.separator.map_or(self.span.end, |at| at + 1)
    }
}

impl Slot {
    pub fn value(&self, text: &str) -> Value {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::Code => Value::Code(text[self.span.clone()].to_owned()),
            Shape::Group(group) => group.value(text),
        }
    }

    pub fn holds_code(&self) -> bool {
        match &self.shape {
            Shape::Scalar(_) => false,
            Shape::Code => true,
            Shape::Group(group) => group.entries.iter().any(|entry| entry.slot.holds_code()),
        }
    }
}

impl Node {
    pub fn props(&self, text: &str) -> Value {
        let Some(group) = &self.group else { return Value::Null };
        let content = match &self.text {
            Some(_) if group.find("text").is_some() => return group.value(text),
            Some(Content::Run(slot)) => slot.value(text),
            Some(Content::Verbatim(span)) => Value::Text(text[span.clone()].to_owned()),
            Some(Content::Scattered(joined)) => Value::Text(joined.clone()),
            None => return group.value(text),
        };
        let mut members = group.members(text);
        members.push(("text".into(), content));
        Value::Map(members)
    }
}

/// `span` without the white space at its ends.
pub fn trim(text: &str, span: Span) -> Span {
    let part = text[span.clone()].trim_ascii_start();
    let start = span.end - part.len();
    start..start + part.trim_ascii_end().len()
}

/// The text of an element, from the stretches between its children.
pub fn content(text: &str, stretches: impl Iterator<Item = Span>) -> Option<Content> {
    let runs: Vec<Span> = stretches.map(|span| trim(text, span)).filter(|span| !span.is_empty()).collect();
    let read =
        |span: &Span| html::decode(&text[span.clone()].lines().map(str::trim_ascii).collect::<Vec<_>>().join(" "));
    match runs.as_slice() {
        [] => None,
        [run] => Some(Content::Run(Slot { span: run.clone(), shape: Shape::Scalar(Value::Text(read(run))) })),
        _ => Some(Content::Scattered(runs.iter().map(read).collect::<Vec<_>>().join(" "))),
    }
}

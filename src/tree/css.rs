//! Reads CSS by the tokens of the standard, so that at-rules and syntax of any age or framework are understood.

use cssparser::{ParseError, Parser, Token};

use super::layout::{Entry, Group, Kind, Layout, Node, Seat, Shape, Slot, Span, Syntax, trim};
use super::value::Value;

pub fn read(text: &str, span: Span) -> Layout {
    let source = text[span.clone()].trim_start_matches('\u{feff}');
    let mut reader = Reader { text, base: span.end - source.len(), layout: Layout::default() };
    reader.block(&mut Parser::new(source), None);
    reader.layout
}

/// Whether this is exactly one declaration, with nothing left open that would swallow what follows.
pub fn is_declaration(name: &str, value: &str) -> bool {
    let rule = format!("a{{{name}{} {value};}}", if name.starts_with('@') { "" } else { ":" });
    match read(&rule, 0..rule.len()) {
        Layout { nodes, blemishes: 0 } if nodes.len() == 1 => nodes[0].group.as_ref().is_some_and(|group| {
            matches!(group.entries.as_slice(), [entry] if entry.key == name && rule[entry.slot.span.clone()] == *value)
        }),
        _ => false,
    }
}

struct Reader<'t> {
    text: &'t str,
    base: usize,
    layout: Layout,
}

/// What has been read of a declaration or of a rule's prelude.
struct Item {
    span: Span,
    /// Where the name ends and the value starts: around the first colon, or after an at-keyword.
    divide: Option<Span>,
}

impl Reader<'_> {
    fn position(&self, parser: &Parser) -> usize {
        self.base + parser.position().byte_index()
    }

    /// Reads the rules of a block into the layout, and returns its declarations.
    fn block(&mut self, parser: &mut Parser, parent: Option<usize>) -> Vec<Entry> {
        let (mut entries, mut item) = (Vec::new(), None::<Item>);
        loop {
            parser.skip_whitespace();
            let start = self.position(parser);
            let Ok(token) = parser.next().cloned() else { break };
            if token == Token::Semicolon {
                entries.extend(item.take().and_then(|item| self.declaration(item, Some(start))));
                continue;
            }
            let current = item.get_or_insert(Item { span: start..start, divide: None });
            let is_custom = current.divide.is_some() && self.text[current.span.start..].starts_with("--");
            match token {
                Token::CurlyBracketBlock if !is_custom => {
                    self.rule(parser, current.span.clone(), parent);
                    item = None;
                    continue;
                }
                Token::CurlyBracketBlock | Token::ParenthesisBlock | Token::SquareBracketBlock | Token::Function(_) => {
                    // The parser skips to the closing bracket, whatever the closure makes of the inside.
                    let _ = parser.parse_nested_block(|_| Ok::<_, ParseError<()>>(()));
                }
                Token::Colon if current.divide.is_none() => current.divide = Some(current.span.end..start + 1),
                Token::AtKeyword(_) if current.span.is_empty() => {
                    current.divide = Some(self.position(parser)..self.position(parser));
                }
                other => self.layout.blemishes += usize::from(other.is_parse_error()),
            }
            current.span.end = self.position(parser);
        }
        entries.extend(item.and_then(|item| self.declaration(item, None)));
        entries
    }

    fn rule(&mut self, parser: &mut Parser, prelude: Span, parent: Option<usize>) {
        let (index, open) = (self.layout.nodes.len(), self.position(parser));
        self.layout.nodes.push(Node {
            kind: Kind::Rule,
            name: self.text[prelude.clone()].split_ascii_whitespace().collect::<Vec<_>>().join(" "),
            span: prelude,
            parent,
            seat: Seat::Child,
            group: None,
            body: None,
            text: None,
        });
        let inside = parser.parse_nested_block(|parser| {
            let entries = self.block(parser, Some(index));
            Ok::<_, ParseError<()>>((entries, self.position(parser)))
        });
        let end = self.position(parser);
        let (entries, close) = inside.unwrap_or((Vec::new(), end));
        self.layout.blemishes += usize::from(close == end);
        let node = &mut self.layout.nodes[index];
        node.span.end = end;
        node.body = Some(open..close);
        node.group = Some(Group { syntax: Syntax::Declarations, inside: open..close, entries });
    }

    fn declaration(&mut self, Item { span, divide }: Item, separator: Option<usize>) -> Option<Entry> {
        self.layout.blemishes += usize::from(divide.is_none());
        let divide = divide?;
        let value = trim(self.text, divide.end..span.end);
        let shape = Shape::Scalar(Value::Text(self.text[value.clone()].to_owned()));
        let key = self.text[span.start..divide.start].to_owned();
        Some(Entry { key, span, separator, slot: Slot { span: value, shape } })
    }
}

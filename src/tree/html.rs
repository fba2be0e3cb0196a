//! Reads HTML with tree-sitter, and the style sheets in it. Also the entities that HTML and JSX share.

use tree_sitter::{Node as Syntactic, Parser};

use super::css;
use super::layout::{Content, Entry, Flaw, Group, Kind, Layout, Node, Seat, Shape, Slot, Span, Syntax, content};
use super::value::Value;

const MAX_DEPTH: usize = 256;

const WRAPPER: &str = "<template>";

const VOID: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

/// Other named entities are left as they are written, in both directions.
const ENTITIES: [(&str, char); 6] =
    [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("nbsp", '\u{a0}')];

/// Whether an element has neither content nor an end tag.
pub fn is_void(tag: &str) -> bool {
    VOID.iter().any(|void| void.eq_ignore_ascii_case(tag))
}

pub fn read(text: &str, span: Span) -> Result<Layout, Flaw> {
    let flaw = |reason: String| Flaw { offset: span.start, reason };
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_html::LANGUAGE.into()).map_err(|error| flaw(error.to_string()))?;
    // The grammar rejects a bare `&` and elements that are left open at the end, both of which browsers accept. Only
    // positions are taken from its tree.
    let wrapped = format!("{WRAPPER}{}</template>", text[span.clone()].replace('&', "_"));
    let tree = parser.parse(wrapped, None).ok_or_else(|| flaw("it does not parse".into()))?;
    let is_whole = |node: &Syntactic| node.kind() == "element" && node.byte_range() == tree.root_node().byte_range();
    let wrapper = tree.root_node().named_child(0).filter(is_whole);
    let wrapper = wrapper.ok_or_else(|| flaw("a tag, comment or script is never closed".into()))?;
    let mut reader = Reader { text, within: span, layout: Layout::default() };
    reader.children(wrapper, None, 0, &mut Vec::new())?;
    Ok(reader.layout)
}

struct Reader<'t> {
    text: &'t str,
    within: Span,
    layout: Layout,
}

impl Reader<'_> {
    fn span(&self, node: Syntactic) -> Span {
        let place = |at: usize| self.within.end.min(self.within.start + at.saturating_sub(WRAPPER.len()));
        place(node.start_byte())..place(node.end_byte())
    }

    /// Reads the elements in `node`, and adds to `markup` where they and the comments are.
    fn children(
        &mut self,
        node: Syntactic,
        parent: Option<usize>,
        depth: usize,
        markup: &mut Vec<Span>,
    ) -> Result<(), Flaw> {
        if depth > MAX_DEPTH {
            let reason = format!("elements nest deeper than the limit of {MAX_DEPTH}");
            return Err(Flaw { offset: self.span(node).start, reason });
        }
        for child in node.named_children(&mut node.walk()) {
            match child.kind() {
                "element" | "script_element" | "style_element" => self.element(child, parent, depth + 1, markup)?,
                // The grammar gave up on this element, which would otherwise be missing without a word.
                "start_tag" if node.is_error() => {
                    return Err(Flaw { offset: self.span(child).start, reason: "this tag is never closed".into() });
                }
                "comment" => markup.push(self.span(child)),
                "ERROR" | "erroneous_end_tag" => {
                    self.layout.blemishes += 1;
                    self.children(child, parent, depth + 1, markup)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn element(
        &mut self,
        element: Syntactic,
        parent: Option<usize>,
        depth: usize,
        markup: &mut Vec<Span>,
    ) -> Result<(), Flaw> {
        let Some((tag, name)) = element.named_child(0).and_then(|tag| Some((tag, tag.named_child(0)?))) else {
            return Ok(());
        };
        let (index, head, name) = (self.layout.nodes.len(), self.span(tag), self.span(name));
        let attributes = tag.named_children(&mut tag.walk()).filter_map(|it| self.attribute(it)).collect::<Vec<_>>();
        let inside = name.end..attributes.last().map_or(name.end, |entry| entry.span.end);
        let name = &self.text[name];
        self.layout.nodes.push(Node {
            kind: Kind::Element,
            name: name.to_owned(),
            span: head.clone(),
            parent,
            seat: Seat::Child,
            group: Some(Group { syntax: Syntax::HtmlAttributes, inside, entries: attributes }),
            body: None,
            text: None,
        });
        if is_void(name) || tag.kind() == "self_closing_tag" {
            // The grammar counts the text after `<br>` as its content.
            markup.push(head);
            return self.children(element, parent, depth, markup);
        }
        let mut inner = Vec::new();
        self.children(element, Some(index), depth, &mut inner)?;
        let whole = self.span(element);
        let (close, end) = match element.named_children(&mut element.walk()).last().filter(|it| it.kind() == "end_tag")
        {
            Some(end_tag) => (self.span(end_tag).start, whole.end),
            None => [whole.start + self.text[whole].trim_ascii_end().len(); 2].into(),
        };
        let text = self.content(name, index, head.end..close, &inner);
        let node = &mut self.layout.nodes[index];
        (node.span.end, node.body, node.text) = (end, Some(head.end..close), text);
        markup.push(head.start..end);
        Ok(())
    }

    fn content(&mut self, tag: &str, index: usize, body: Span, markup: &[Span]) -> Option<Content> {
        match tag.to_ascii_lowercase().as_str() {
            "style" => {
                let (sheet, first) = (css::read(self.text, body), self.layout.nodes.len());
                let adopt = |rule: Node| Node { parent: Some(rule.parent.map_or(index, |at| first + at)), ..rule };
                self.layout.nodes.extend(sheet.nodes.into_iter().map(adopt));
                self.layout.blemishes += sheet.blemishes;
                None
            }
            "script" | "pre" | "textarea" if markup.is_empty() && !body.is_empty() => Some(Content::Verbatim(body)),
            _ => {
                let starts = [body.start].into_iter().chain(markup.iter().map(|span| span.end));
                let ends = markup.iter().map(|span| span.start).chain([body.end]);
                content(self.text, starts.zip(ends).map(|(start, end)| start.min(end)..end))
            }
        }
    }

    fn attribute(&self, attribute: Syntactic) -> Option<Entry> {
        let name = attribute.named_child(0).filter(|_| attribute.kind() == "attribute")?;
        let span = self.span(attribute);
        let slot = match attribute.named_child(1) {
            None => Slot { span: span.end..span.end, shape: Shape::Scalar(Value::Bool(true)) },
            Some(value) => attribute_string(self.text, self.span(value)),
        };
        Some(Entry { key: self.text[self.span(name)].to_owned(), span, separator: None, slot })
    }
}

/// The value of an attribute that is a string, quoted or not.
pub fn attribute_string(text: &str, span: Span) -> Slot {
    let written = &text[span.clone()];
    let bare = ['"', '\''].iter().find_map(|&quote| written.strip_prefix(quote)?.strip_suffix(quote));
    Slot { span, shape: Shape::Scalar(Value::Text(decode(bare.unwrap_or(written)))) }
}

/// The character that the text after an `&` stands for, and the length of that text.
fn entity(rest: &str) -> Option<(char, usize)> {
    let name = &rest[..rest.bytes().take(10).position(|byte| byte == b';')?];
    let character = match name.strip_prefix('#') {
        Some(number) => {
            let code =
                number.strip_prefix(['x', 'X']).map_or_else(|| number.parse(), |hex| u32::from_str_radix(hex, 16));
            char::from_u32(code.ok()?)?
        }
        None => ENTITIES.iter().find(|(known, _)| *known == name)?.1,
    };
    Some((character, name.len() + 1))
}

pub fn decode(text: &str) -> String {
    let mut parts = text.split('&');
    let mut decoded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (character, length) = entity(part).unwrap_or(('&', 0));
        decoded.push(character);
        decoded.push_str(&part[length..]);
    }
    decoded
}

/// Escapes the `special` characters, and each `&` that [`decode`] would not leave alone.
pub fn encode(text: &str, special: &[char]) -> String {
    let mut encoded = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if special.contains(&c) || c == '\u{a0}' || (c == '&' && entity(&text[at + 1..]).is_some()) {
            let name = ENTITIES.iter().find(|(_, known)| *known == c);
            encoded.push_str(&name.map_or_else(|| format!("&#{};", u32::from(c)), |(name, _)| format!("&{name};")));
        } else {
            encoded.push(c);
        }
    }
    encoded
}

//! Reads JSX, TSX and JSON with the parser that programs use. JSON is read as the JavaScript literal that it is.

use oxc_ast::ast::{self, Expression, JSXAttributeItem, JSXAttributeValue, JSXChild, ObjectPropertyKind, Statement};
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, SourceType};

use super::html::attribute_string;
use super::layout::{Content, Entry, Flaw, Group, Kind, Layout, Node, Seat, Shape, Slot, Span, Syntax, content, trim};
use super::value::Value;
use crate::script::{SyntaxError, parse_file, parse_json};

/// The name of a JSON file's outermost node.
const JSON_ROOT: &str = "$";

pub fn read(text: &str, span: Span) -> Result<Layout, Flaw> {
    let source = &text[span.clone()];
    if !source.contains("/>") && !source.contains("</") && !source.starts_with('<') {
        return Ok(Layout::default());
    }
    let mut reader = Reader::new(text, span.start as isize);
    let parsed = parse_file(source, SourceType::tsx().with_module(true), |program| reader.visit_program(program));
    parsed.map(|()| reader.layout).map_err(|error| flaw(error, &span))
}

pub fn read_json(text: &str, span: Span) -> Result<Layout, Flaw> {
    let reader = Reader::new(text, span.start as isize - 1);
    let root = parse_json(&text[span.clone()], |program| match program.body.as_slice() {
        [Statement::ExpressionStatement(statement)] => Some(reader.slot(&statement.expression)),
        _ => None,
    });
    let not_json = || Flaw { offset: span.start, reason: "it is not JSON".into() };
    let root = root.map_err(|error| flaw(error, &span))?.filter(|root| !root.holds_code()).ok_or_else(not_json)?;
    let mut layout = Layout::default();
    list_containers(JSON_ROOT.into(), &root, None, &mut layout.nodes);
    if let (Some(node), Shape::Group(group)) = (layout.nodes.first_mut(), root.shape) {
        node.group = Some(group);
    }
    Ok(layout)
}

fn flaw(error: SyntaxError, span: &Span) -> Flaw {
    Flaw { offset: (span.start + error.offset).min(span.end), reason: error.message }
}

fn list_containers(name: String, slot: &Slot, parent: Option<usize>, nodes: &mut Vec<Node>) {
    let Shape::Group(group) = &slot.shape else { return };
    let (index, span) = (nodes.len(), slot.span.clone());
    nodes.push(Node { kind: Kind::Json, name, span, parent, seat: Seat::Child, group: None, body: None, text: None });
    for (at, entry) in group.entries.iter().enumerate().filter(|(_, it)| matches!(it.slot.shape, Shape::Group(_))) {
        let name = if group.syntax == Syntax::Array { at.to_string() } else { entry.key.clone() };
        list_containers(name, &entry.slot, Some(index), nodes);
    }
}

struct Reader<'t> {
    text: &'t str,
    /// What to add to the parser's positions.
    shift: isize,
    layout: Layout,
    parent: Option<usize>,
    seat: Seat,
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_jsx_element(&mut self, element: &ast::JSXElement<'a>) {
        let tag = &element.opening_element;
        let name = self.span(tag.name.span());
        let start = tag.type_arguments.as_ref().map_or(name.end, |types| self.span(types.span).end);
        let entries: Vec<_> = tag.attributes.iter().map(|attribute| self.attribute(attribute)).collect();
        let inside = start..entries.last().map_or(start, |entry| entry.span.end);
        let body = element.closing_element.as_ref().map(|end| self.span(tag.span).end..self.span(end.span).start);
        let index = self.open(name, self.span(element.span), Group { syntax: Syntax::JsxAttributes, inside, entries });
        self.within(index, Seat::Expression, |reader| reader.visit_jsx_attribute_items(&tag.attributes));
        self.fill(index, body, &element.children);
    }

    fn visit_jsx_fragment(&mut self, fragment: &ast::JSXFragment<'a>) {
        let body = self.span(fragment.opening_fragment.span).end..self.span(fragment.closing_fragment.span).start;
        let nowhere = body.start - 1..body.start - 1;
        let group = Group { syntax: Syntax::JsxAttributes, inside: nowhere.clone(), entries: Vec::new() };
        let index = self.open(nowhere, self.span(fragment.span), group);
        self.fill(index, Some(body), &fragment.children);
    }
}

impl<'t> Reader<'t> {
    fn new(text: &'t str, shift: isize) -> Self {
        Self { text, shift, layout: Layout::default(), parent: None, seat: Seat::Expression }
    }

    fn span(&self, span: oxc_span::Span) -> Span {
        let shifted = |at: u32| (at as usize).saturating_add_signed(self.shift).min(self.text.len());
        shifted(span.start)..shifted(span.end)
    }

    fn open(&mut self, name: Span, span: Span, group: Group) -> usize {
        let (name, parent, seat, group) = (self.text[name].to_owned(), self.parent, self.seat, Some(group));
        self.layout.nodes.push(Node { kind: Kind::Element, name, span, parent, seat, group, body: None, text: None });
        self.layout.nodes.len() - 1
    }

    fn within(&mut self, parent: usize, seat: Seat, visit: impl FnOnce(&mut Self)) {
        let outer = (self.parent.replace(parent), std::mem::replace(&mut self.seat, seat));
        visit(self);
        (self.parent, self.seat) = outer;
    }

    fn fill(&mut self, index: usize, body: Option<Span>, children: &[JSXChild]) {
        let (mut runs, mut computed, mut has_elements) = (Vec::new(), false, false);
        for child in children {
            let is_element = matches!(child, JSXChild::Element(_) | JSXChild::Fragment(_));
            let (seat, known) = (if is_element { Seat::Child } else { Seat::Expression }, self.layout.nodes.len());
            self.within(index, seat, |reader| reader.visit_jsx_child(child));
            has_elements |= self.layout.nodes.len() > known;
            match child {
                JSXChild::Text(run) => runs.push(self.span(run.span)),
                JSXChild::ExpressionContainer(it) => computed |= it.expression.is_expression(),
                _ => computed |= !is_element,
            }
        }
        let node = &mut self.layout.nodes[index];
        node.text = match &body {
            Some(body) if computed && !has_elements => {
                Some(Content::Run(Slot { span: trim(self.text, body.clone()), shape: Shape::Code }))
            }
            _ => content(self.text, runs.into_iter()),
        };
        node.body = body;
    }

    fn attribute(&self, item: &JSXAttributeItem) -> Entry {
        let span = self.span(item.span());
        let JSXAttributeItem::Attribute(attribute) = item else {
            return self.spread(span.start + 1..span.end - 1, span);
        };
        let slot = match &attribute.value {
            None => Slot { span: span.end..span.end, shape: Shape::Scalar(Value::Bool(true)) },
            Some(JSXAttributeValue::StringLiteral(string)) => attribute_string(self.text, self.span(string.span)),
            Some(JSXAttributeValue::ExpressionContainer(it))
                if let Some(expression) = it.expression.as_expression() =>
            {
                self.slot(expression)
            }
            Some(other) => Slot { span: self.span(other.span()), shape: Shape::Code },
        };
        Entry { key: self.text[self.span(attribute.name.span())].to_owned(), span, separator: None, slot }
    }

    /// `...rest`, which is its own key.
    fn spread(&self, code: Span, span: Span) -> Entry {
        Entry {
            key: self.text[code.clone()].to_owned(),
            span,
            separator: None,
            slot: Slot { span: code, shape: Shape::Code },
        }
    }

    fn slot(&self, expression: &Expression) -> Slot {
        let inner = expression.get_inner_expression();
        match self.literal(inner) {
            Some(shape) => Slot { span: self.span(inner.span()), shape },
            None => Slot { span: self.span(expression.span()), shape: Shape::Code },
        }
    }

    fn literal(&self, expression: &Expression) -> Option<Shape> {
        let scalar = match expression {
            Expression::NullLiteral(_) => Value::Null,
            Expression::BooleanLiteral(it) => Value::Bool(it.value),
            Expression::NumericLiteral(it) => Value::Number(it.value),
            Expression::StringLiteral(it) => Value::Text(it.value.to_string()),
            Expression::TemplateLiteral(it) => Value::Text(it.single_quasi()?.to_string()),
            Expression::UnaryExpression(it) => match &it.argument {
                Expression::NumericLiteral(number) if it.operator.as_str() == "-" => Value::Number(-number.value),
                _ => return None,
            },
            Expression::ArrayExpression(array) => {
                let entries = array.elements.iter().map(|element| {
                    let (slot, span) = (self.slot(element.as_expression()?), self.span(element.span()));
                    Some(Entry { key: String::new(), span, separator: None, slot })
                });
                return self.group(Syntax::Array, array.span, entries);
            }
            Expression::ObjectExpression(object) => {
                return self.group(Syntax::Object, object.span, object.properties.iter().map(|it| self.property(it)));
            }
            _ => return None,
        };
        Some(Shape::Scalar(scalar))
    }

    fn property(&self, property: &ObjectPropertyKind) -> Option<Entry> {
        let span = self.span(property.span());
        match property {
            ObjectPropertyKind::SpreadProperty(_) => Some(self.spread(span.clone(), span)),
            ObjectPropertyKind::ObjectProperty(it) if it.method || it.kind != ast::PropertyKind::Init => None,
            ObjectPropertyKind::ObjectProperty(it) => Some(Entry {
                key: it.key.static_name()?.into_owned(),
                span,
                separator: None,
                slot: self.slot(&it.value),
            }),
        }
    }

    fn group(
        &self,
        syntax: Syntax,
        span: oxc_span::Span,
        entries: impl Iterator<Item = Option<Entry>>,
    ) -> Option<Shape> {
        let entries =
            entries.map(|entry| entry.map(|it| Entry { separator: comma_after(self.text, it.span.end), ..it }));
        Some(Shape::Group(Group {
            syntax,
            inside: self.span(span.shrink(1)),
            entries: entries.collect::<Option<_>>()?,
        }))
    }
}

fn comma_after(text: &str, position: usize) -> Option<usize> {
    let mut rest = text[position..].trim_start();
    while let Some(comment) = rest.strip_prefix('/') {
        rest = comment[1..].split_once(if comment.starts_with('*') { "*/" } else { "\n" })?.1.trim_start();
    }
    rest.starts_with(',').then(|| text.len() - rest.len())
}

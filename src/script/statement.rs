//! A parsed top-level statement, and the few rewrites that let it run on its own. No rewrite moves a line.
//!
//! - `return x` becomes a call and a `break` out of a labelled block, which no `catch` can intercept.
//! - `x.catch(f)`, `.then` and `.finally` get `x` wrapped in a thunk, so they work on synchronous calls too.
//! - `import` becomes `require`.

use oxc_ast::ast;
use oxc_ast::ast::{ChainElement, Expression, ImportDeclarationSpecifier, Statement as Node};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::outcome::Lines;
use super::syntax::count_lines;

// `js/chain.js` removes these again from a function's source text.
const CHAIN_OPEN: &str = " __chain(()=>(";
const ASYNC_CHAIN_OPEN: &str = " __chain(async()=>(";
const CHAIN_CLOSE: &str = "/*__chain*/))";

/// The methods of arrays, maps and sets that are called only for their effect. `kernel.js` knows what each returns.
const MUTATORS: [&str; 5] = ["push", "unshift", "set", "add", "delete"];

/// A top-level statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// Where it stands in the program.
    pub lines: Lines,
    /// Its text as written.
    pub source: String,
    pub(super) code: String,
    pub(super) role: Role,
}

/// What becomes of a statement's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is awaited and printed.
    Expression,
    /// The same, unless it is what the built-in mutator of this name returns.
    Mutation(&'static str),
    /// It is kept under a name, so a later statement may still handle it if it is a rejected promise.
    Binding,
    /// It has none.
    Control,
}

/// What could still continue a statement that parses.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// Nothing.
    Final,
    /// An `else` or a `finally`.
    Clause,
    /// Any operator: its semicolon is only implied.
    Open,
}

/// The statements of a parsed text that begins on `first_line`, and how the last one ends.
pub fn read_statements(program: &ast::Program, first_line: usize) -> (Vec<Statement>, Ending) {
    let text = program.source_text;
    let (mut line, mut counted) = (first_line, 0);
    let mut statement = |span: Span, code: String, role: Role| {
        line += count_lines(&text[counted..span.start as usize]);
        counted = span.start as usize;
        let source = span.source_text(text).to_owned();
        Statement { lines: Lines { first: line, last: line + count_lines(&source) }, source, code, role }
    };
    let mut statements = Vec::new();
    for directive in &program.directives {
        let role = if directive.directive == "use strict" { Role::Control } else { Role::Expression };
        statements.push(statement(directive.span, directive.span.source_text(text).to_owned(), role));
    }
    for node in program.body.iter().filter(|node| !matches!(node, Node::EmptyStatement(_))) {
        statements.push(statement(node.span(), rewrite(node, text), role(node)));
    }
    let ending = match (program.body.last(), program.directives.last()) {
        (Some(node), _) => ending(node, text),
        (None, Some(directive)) => semicolon_ending(directive.span, text),
        (None, None) => Ending::Open,
    };
    (statements, ending)
}

fn role(node: &Node) -> Role {
    match node {
        Node::ExpressionStatement(statement) => match statement.expression.without_parentheses() {
            Expression::AssignmentExpression(_) | Expression::UpdateExpression(_) => Role::Binding,
            Expression::UnaryExpression(unary) if unary.operator.is_delete() => Role::Control,
            Expression::CallExpression(call) => call_role(call),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => call_role(call),
                _ => Role::Expression,
            },
            _ => Role::Expression,
        },
        Node::VariableDeclaration(_) => Role::Binding,
        _ => Role::Control,
    }
}

fn call_role(call: &ast::CallExpression) -> Role {
    let method = call.callee.as_member_expression().and_then(ast::MemberExpression::static_property_name);
    MUTATORS.into_iter().find(|&name| method == Some(name)).map_or(Role::Expression, Role::Mutation)
}

fn ending(node: &Node, text: &str) -> Ending {
    match node {
        Node::IfStatement(branch) => match &branch.alternate {
            Some(alternate) => ending(alternate, text),
            None if ending(&branch.consequent, text) == Ending::Open => Ending::Open,
            None => Ending::Clause,
        },
        Node::TryStatement(attempt) if attempt.finalizer.is_none() => Ending::Clause,
        Node::ForStatement(it) => ending(&it.body, text),
        Node::ForInStatement(it) => ending(&it.body, text),
        Node::ForOfStatement(it) => ending(&it.body, text),
        Node::WhileStatement(it) => ending(&it.body, text),
        Node::WithStatement(it) => ending(&it.body, text),
        Node::LabeledStatement(it) => ending(&it.body, text),
        Node::TryStatement(_)
        | Node::BlockStatement(_)
        | Node::SwitchStatement(_)
        | Node::FunctionDeclaration(_)
        | Node::ClassDeclaration(_) => Ending::Final,
        _ => semicolon_ending(node.span(), text),
    }
}

fn semicolon_ending(span: Span, text: &str) -> Ending {
    if span.source_text(text).ends_with(';') { Ending::Final } else { Ending::Open }
}

fn rewrite(node: &Node, text: &str) -> String {
    if let Node::ImportDeclaration(import) = node {
        return import_as_require(import, text);
    }
    let mut rewriter = Rewriter { text, edits: Vec::new(), depth: 0, returns: false, awaits: 0, yields: 0 };
    rewriter.visit_statement(node);
    rewriter.edits.sort_by_key(|(span, _)| span.start);
    let (mut code, mut copied) = (String::new(), node.span().start as usize);
    for (span, replacement) in rewriter.edits {
        code.extend([&text[copied..span.start as usize], replacement]);
        copied = span.end as usize;
    }
    code.push_str(&text[copied..node.span().end as usize]);
    if rewriter.returns { format!("__program:{{{code}}}") } else { code }
}

fn import_as_require(import: &ast::ImportDeclaration, text: &str) -> String {
    let module = format!("require({})", import.source.span.source_text(text));
    let bindings = import.specifiers.iter().flatten().map(|specifier| match specifier {
        ImportDeclarationSpecifier::ImportSpecifier(named) => {
            format!("const {{{}}} = {module};", named.span.source_text(text).replace(" as ", ": "))
        }
        whole => format!("const {} = {module};", whole.local().name),
    });
    bindings.collect()
}

struct Rewriter<'t> {
    text: &'t str,
    /// Edits at the same position are applied in the order in which they were pushed.
    edits: Vec<(Span, &'static str)>,
    /// How many functions enclose the node at hand.
    depth: usize,
    returns: bool,
    awaits: usize,
    yields: usize,
}

impl<'a> Visit<'a> for Rewriter<'_> {
    fn visit_function_body(&mut self, body: &ast::FunctionBody<'a>) {
        let outer = (self.awaits, self.yields);
        self.depth += 1;
        walk::walk_function_body(self, body);
        self.depth -= 1;
        (self.awaits, self.yields) = outer;
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ast::ArrowFunctionExpression<'a>) {
        let outer = self.awaits;
        walk::walk_arrow_function_expression(self, arrow);
        self.awaits = outer;
    }

    fn visit_await_expression(&mut self, it: &ast::AwaitExpression<'a>) {
        self.awaits += 1;
        walk::walk_await_expression(self, it);
    }

    fn visit_yield_expression(&mut self, it: &ast::YieldExpression<'a>) {
        self.yields += 1;
        walk::walk_yield_expression(self, it);
    }

    fn visit_return_statement(&mut self, it: &ast::ReturnStatement<'a>) {
        if self.depth > 0 {
            return walk::walk_return_statement(self, it);
        }
        self.returns = true;
        let opening = if it.argument.is_some() { "{__return((" } else { "{__return((void 0" };
        self.edits.push((Span::sized(it.span.start, "return".len() as u32), opening));
        walk::walk_return_statement(self, it);
        let semicolon = u32::from(it.span.source_text(self.text).ends_with(';'));
        self.edits.push((Span::new(it.span.end - semicolon, it.span.end), "));break __program}"));
    }

    fn visit_call_expression(&mut self, call: &ast::CallExpression<'a>) {
        let subject = match &call.callee {
            Expression::StaticMemberExpression(member)
                if matches!(member.property.name.as_str(), "then" | "catch" | "finally")
                    && !member.object.is_super() =>
            {
                &member.object
            }
            _ => return walk::walk_call_expression(self, call),
        };
        let (opening, awaits, yields) = (self.edits.len(), self.awaits, self.yields);
        self.edits.push((Span::empty(subject.span().start), ""));
        self.visit_expression(subject);
        // A `yield` cannot move into a thunk.
        if self.yields == yields {
            self.edits[opening].1 = if self.awaits == awaits { CHAIN_OPEN } else { ASYNC_CHAIN_OPEN };
            self.edits.push((Span::empty(subject.span().end), CHAIN_CLOSE));
        }
        self.visit_arguments(&call.arguments);
    }
}

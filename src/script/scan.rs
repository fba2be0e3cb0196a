//! A resumable lexer that proposes where a top-level statement may end. It looks at each character once.
//!
//! It only has to be nearly right: the parser confirms every proposal, so a wrong guess (a division taken for a
//! regular expression) delays a statement and cannot cut one short.

use std::ops::Range;

/// The deepest nesting of brackets in a program.
pub const MAX_DEPTH: usize = 400;

/// The longest line that can be a Markdown fence.
const MAX_FENCE: usize = 24;

/// Something that the splitter has to look at. Positions count from the start of the scanned text.
#[derive(Debug, PartialEq)]
pub enum Event {
    /// A `;` or the `}` of a block, at the top level. What follows is not known yet.
    Closed { end: usize },
    /// The token after `end` is no `else`, `catch` or `finally`. If `apart`, it also stands on a new line and cannot
    /// continue an expression.
    Followed { end: usize, apart: bool },
    /// The text up to `end` looks malformed.
    Suspect { end: usize },
    /// A `//` comment, without its line break.
    Comment(Range<usize>),
    /// A line that opens or closes a Markdown code block.
    Fence(Range<usize>),
    /// Brackets nest deeper than [`MAX_DEPTH`].
    TooDeep,
}

#[derive(Clone, Copy, Default)]
enum Mode {
    #[default]
    Code,
    Word {
        start: usize,
        in_escape: bool,
    },
    Quoted(char),
    Template,
    Regex {
        in_class: bool,
    },
    LineComment {
        start: usize,
    },
    BlockComment,
}

/// What the last token says about the next.
#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    /// A statement must follow: `else`, `if (…)`, a label.
    #[default]
    Opening,
    /// A `;`, the `}` of a block, or the `)` that ends a `do`.
    Terminator,
    /// An operand: a `/` after it divides.
    Value,
    /// May end a statement, but a `/` after it starts a regular expression: `return`, `() => {}`.
    Pause,
    /// An operand must follow.
    Operator,
    Arrow,
    Dot,
    /// A keyword that is followed by a parenthesised head.
    Control,
    /// `class`, whose `{` opens a body although no operand precedes it.
    Class,
    /// `let`, which is a name or starts a declaration, depending on what follows.
    Let,
}

/// One open bracket, or the top level.
#[derive(Default)]
struct Frame {
    closer: char,
    /// What the closing bracket counts as. `None` for the `}` that resumes a template.
    closes_as: Option<Last>,
    holds_statements: bool,
    open_ternaries: usize,
    /// Function and class expressions whose body has not begun.
    awaited_bodies: usize,
    open_ifs: usize,
    open_dos: usize,
    head_ends_do: bool,
}

/// Scans one statement and the trivia before it. The text may grow between calls.
#[derive(Default)]
pub struct Scanner {
    at: usize,
    mode: Mode,
    top: Frame,
    nested: Vec<Frame>,
    last: Last,
    last_end: usize,
    newline: bool,
    after_leading_async: bool,
    proposed: bool,
    tokens: usize,
}

impl Scanner {
    /// How many tokens, commas aside, have been seen. It bounds how deep the parser can recurse.
    pub fn tokens(&self) -> usize {
        self.tokens
    }

    /// How much of the text has been scanned.
    pub fn position(&self) -> usize {
        self.at
    }

    /// The next event, or `None` when more text is needed. `complete` says that no more will come.
    pub fn next(&mut self, text: &str, complete: bool) -> Option<Event> {
        loop {
            let rest = &text[self.at..];
            let Some(c) = rest.chars().next() else {
                return match self.mode {
                    Mode::LineComment { start } if complete => Some(self.end_comment(start)),
                    _ => None,
                };
            };
            if !complete && self.needs_lookahead(rest) {
                return None;
            }
            let event = match self.mode {
                Mode::Code => self.code(rest, c),
                Mode::Word { start, in_escape } => self.word(text, start, in_escape, c),
                Mode::LineComment { start } if is_line_break(c) => Some(self.end_comment(start)),
                Mode::BlockComment if rest.starts_with("*/") => self.enter(Mode::Code, 2),
                Mode::LineComment { .. } | Mode::BlockComment => {
                    self.newline |= is_line_break(c);
                    self.enter(self.mode, c.len_utf8())
                }
                Mode::Quoted(_) | Mode::Template | Mode::Regex { .. } => self.literal(rest, c),
            };
            if event.is_some() {
                return event;
            }
        }
    }

    /// Whether `rest` is the beginning of something longer that would be read differently.
    fn needs_lookahead(&self, rest: &str) -> bool {
        let begins = |tokens: &[&str]| tokens.iter().any(|token| token.len() > rest.len() && token.starts_with(rest));
        match self.mode {
            Mode::Code if rest.starts_with("```") => rest.len() < MAX_FENCE && !rest.contains('\n'),
            Mode::Code => begins(&["//", "```", "<!--", "-->", "++", "=>", "!=", "...", "?.0", "#!"]),
            Mode::Quoted(_) | Mode::Regex { .. } => begins(&["\\\r\n"]),
            Mode::Template => begins(&["\\\r\n", "${"]),
            Mode::BlockComment => begins(&["*/"]),
            Mode::Word { .. } | Mode::LineComment { .. } => false,
        }
    }

    fn enter(&mut self, mode: Mode, width: usize) -> Option<Event> {
        self.mode = mode;
        self.at += width;
        None
    }

    fn end_comment(&mut self, start: usize) -> Event {
        self.mode = Mode::Code;
        Event::Comment(start..self.at)
    }

    fn frame(&mut self) -> &mut Frame {
        self.nested.last_mut().unwrap_or(&mut self.top)
    }

    fn token(&mut self, kind: Last, width: usize) -> Option<Event> {
        self.at += width;
        self.tokens += 1;
        (self.mode, self.last, self.last_end) = (Mode::Code, kind, self.at);
        (self.newline, self.proposed, self.after_leading_async) = (false, false, false);
        // An `if` may yet get an `else`, and parsing a long chain of them at each link would be quadratic.
        let closed = kind == Last::Terminator && self.nested.is_empty() && self.top.open_ifs == 0;
        closed.then_some(Event::Closed { end: self.at })
    }

    /// Proposes a cut before the token at hand, once. The token is looked at again afterwards.
    fn propose(&mut self, continues: bool) -> Option<Event> {
        let apart = self.newline && !continues;
        let may_end = self.last == Last::Terminator || (apart && matches!(self.last, Last::Value | Last::Pause));
        let first = !std::mem::replace(&mut self.proposed, true);
        (first && may_end && self.nested.is_empty()).then_some(Event::Followed { end: self.last_end, apart })
    }

    fn at_statement_start(&self) -> bool {
        matches!(self.last, Last::Opening | Last::Terminator)
            || (self.newline && matches!(self.last, Last::Value | Last::Pause))
    }

    fn code(&mut self, rest: &str, c: char) -> Option<Event> {
        let line_start = self.newline || self.tokens == 0;
        if c.is_whitespace() || c == '\u{feff}' {
            self.newline |= is_line_break(c);
            return self.enter(Mode::Code, c.len_utf8());
        }
        let starts = |prefix| rest.starts_with(prefix);
        if starts("//") || starts("<!--") || (line_start && (starts("-->") || starts("#!"))) {
            return self.enter(Mode::LineComment { start: self.at }, 2);
        }
        if starts("/*") {
            return self.enter(Mode::BlockComment, 2);
        }
        if let Some(width) = fence_width(rest).filter(|_| line_start && self.nested.is_empty()) {
            self.at += width;
            return Some(Event::Fence(self.at - width..self.at));
        }
        if is_word_part(c) {
            return self.enter(Mode::Word { start: self.at, in_escape: false }, c.len_utf8());
        }
        // A `{` may be the body of a function whose head ended the last line.
        let begins_statement = matches!(c, '"' | '\'' | '~' | '!') && !starts("!=");
        self.propose(!(begins_statement || starts("++") || starts("--"))).or_else(|| self.punctuation(rest, c))
    }

    fn punctuation(&mut self, rest: &str, c: char) -> Option<Event> {
        let after_value = matches!(self.last, Last::Value | Last::Let);
        match rest.as_bytes() {
            [b'"' | b'\'', ..] => self.enter(Mode::Quoted(c), 1),
            [b'`', ..] => self.enter(Mode::Template, 1),
            [b'/', ..] if !after_value => self.enter(Mode::Regex { in_class: false }, 1),
            [b'(', ..] if self.last == Last::Control => {
                let closes_as =
                    if std::mem::take(&mut self.frame().head_ends_do) { Last::Terminator } else { Last::Opening };
                self.open(')', Some(closes_as), false)
            }
            [b'(', ..] => self.open(')', Some(Last::Value), false),
            [b'[', ..] => self.open(']', Some(Last::Value), false),
            [b'{', ..] => self.open_brace(),
            [b')' | b']' | b'}', ..] => self.close(c),
            [b';', ..] if self.frame().closer == ')' => self.token(Last::Operator, 1),
            [b';', ..] => self.token(Last::Terminator, 1),
            [b'+', b'+', ..] | [b'-', b'-', ..] if after_value && !self.newline => self.token(Last::Value, 2),
            [b'+', b'+', ..] | [b'-', b'-', ..] | [b'?', b'?', ..] => self.token(Last::Operator, 2),
            [b'=', b'>', ..] => self.token(Last::Arrow, 2),
            [b'.', b'.', b'.', ..] => self.token(Last::Operator, 3),
            [b'.', ..] => self.token(Last::Dot, 1),
            [b'?', b'.', next, ..] if !next.is_ascii_digit() => self.token(Last::Dot, 2),
            [b'?', ..] => {
                self.frame().open_ternaries += 1;
                self.token(Last::Operator, 1)
            }
            [b':', ..] => {
                let frame = self.frame();
                let label = frame.open_ternaries == 0 && (frame.holds_statements || frame.closer == '\0');
                frame.open_ternaries = frame.open_ternaries.saturating_sub(1);
                self.token(if label { Last::Opening } else { Last::Operator }, 1)
            }
            [b',', ..] => {
                self.token(Last::Operator, 1);
                self.tokens = (self.tokens - 1).max(1);
                None
            }
            _ => self.token(Last::Operator, c.len_utf8()),
        }
    }

    fn open_brace(&mut self) -> Option<Event> {
        let body = matches!(self.last, Last::Value | Last::Class);
        if body && self.frame().awaited_bodies > 0 {
            self.frame().awaited_bodies -= 1;
            self.open('}', Some(Last::Value), true)
        } else if self.last == Last::Arrow {
            self.open('}', Some(Last::Pause), true)
        } else if body || self.last == Last::Control || self.at_statement_start() {
            self.open('}', Some(Last::Terminator), true)
        } else {
            self.open('}', Some(Last::Value), false)
        }
    }

    fn open(&mut self, closer: char, closes_as: Option<Last>, holds_statements: bool) -> Option<Event> {
        self.nested.push(Frame { closer, closes_as, holds_statements, ..Frame::default() });
        self.token(if holds_statements { Last::Opening } else { Last::Operator }, 1);
        (self.nested.len() > MAX_DEPTH).then_some(Event::TooDeep)
    }

    fn close(&mut self, closer: char) -> Option<Event> {
        match self.nested.pop().filter(|frame| frame.closer == closer).map(|frame| frame.closes_as) {
            Some(Some(kind)) => self.token(kind, 1),
            Some(None) => self.enter(Mode::Template, 1),
            None => self.suspect(1),
        }
    }

    fn suspect(&mut self, width: usize) -> Option<Event> {
        self.token(Last::Value, width);
        Some(Event::Suspect { end: self.at })
    }

    fn literal(&mut self, rest: &str, c: char) -> Option<Event> {
        match (self.mode, c) {
            (_, '\\') if rest.starts_with("\\\r\n") => self.enter(self.mode, 3),
            (_, '\\') => self.enter(self.mode, rest.chars().take(2).map(char::len_utf8).sum()),
            (Mode::Quoted(quote), _) if c == quote => self.token(Last::Value, 1),
            (Mode::Template, '`') | (Mode::Regex { in_class: false }, '/') => self.token(Last::Value, 1),
            (Mode::Template, '$') if rest.starts_with("${") => {
                self.at += 1;
                self.open('}', None, false)
            }
            (Mode::Regex { .. }, '[' | ']') => self.enter(Mode::Regex { in_class: c == '[' }, 1),
            (Mode::Quoted(_) | Mode::Regex { .. }, '\n') => self.suspect(1),
            _ => self.enter(self.mode, c.len_utf8()),
        }
    }

    fn word(&mut self, text: &str, start: usize, in_escape: bool, c: char) -> Option<Event> {
        let word = &text[start..self.at];
        let opens_escape = c == '{' && word.ends_with("\\u");
        let decimal_point = c == '.' && word.starts_with(|first: char| first.is_ascii_digit());
        if is_word_part(c) || decimal_point || opens_escape || (in_escape && c == '}') {
            return self.enter(Mode::Word { start, in_escape: opens_escape || (in_escape && c != '}') }, c.len_utf8());
        }
        if !matches!(word, "else" | "catch" | "finally")
            && let Some(event) = self.propose(matches!(word, "in" | "instanceof" | "from"))
        {
            return Some(event);
        }
        let leading_async = word == "async" && self.at_statement_start();
        let kind = if self.last == Last::Dot { Last::Value } else { self.classify(word) };
        self.token(kind, 0);
        self.after_leading_async = leading_async;
        None
    }

    fn classify(&mut self, word: &str) -> Last {
        let (last, leading) = (self.last, self.at_statement_start());
        let declares = leading || self.after_leading_async;
        let frame = self.frame();
        match word {
            "if" => frame.open_ifs += 1,
            "else" => frame.open_ifs = frame.open_ifs.saturating_sub(1),
            "do" => frame.open_dos += 1,
            "while" if frame.open_dos > 0 && last != Last::Opening => {
                frame.open_dos -= 1;
                frame.head_ends_do = true;
            }
            "function" | "class" if !declares => frame.awaited_bodies += 1,
            _ => {}
        }
        match word {
            "if" | "for" | "while" | "with" | "switch" | "catch" => Last::Control,
            "await" if last == Last::Control => Last::Control,
            "else" | "do" | "try" | "finally" => Last::Opening,
            "return" | "break" | "continue" | "debugger" | "yield" => Last::Pause,
            "of" if last == Last::Value && frame.closer == ')' => Last::Operator,
            "await" | "case" | "const" | "delete" | "export" | "extends" | "function" | "in" | "instanceof" | "new"
            | "throw" | "typeof" | "var" | "void" => Last::Operator,
            "class" => Last::Class,
            "let" => Last::Let,
            _ => Last::Value,
        }
    }
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || matches!(c, '_' | '$' | '\\' | '#')
        || !(c.is_ascii() || c.is_whitespace() || c == '\u{feff}')
}

fn fence_width(rest: &str) -> Option<usize> {
    let after = rest.strip_prefix("```")?;
    let width = after.bytes().take(MAX_FENCE - 3).position(|byte| byte == b'\n').unwrap_or(after.len());
    let is_fence = width < MAX_FENCE - 3 && after[..width].trim_end().bytes().all(|byte| byte.is_ascii_alphabetic());
    is_fence.then_some(3 + width)
}

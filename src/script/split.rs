//! Cuts arriving text into statements, blocks and steps. How the text is chunked makes no difference.

use std::ops::Range;

use super::block::{Block, Keyword, OpenBlock, directive};
use super::outcome::{Lines, Unfinished};
use super::scan::{Event, MAX_DEPTH, Scanner};
use super::statement::{Ending, Statement, read_statements};
use super::syntax::{SyntaxError, count_lines, is_typescript, parse_program};

/// The most tokens in one statement. With the depth of brackets, it bounds the parser's stack.
const MAX_TOKENS: usize = 500_000;

/// Whether all of a program's text arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// It did: the end of the text ends the last statement.
    Whole,
    /// It broke off: what is not certainly complete is dropped.
    Cut,
}

/// One complete part of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// A top-level statement.
    Statement(Statement),
    /// `@file` or `@edit`.
    Block(Block),
    /// `@text`.
    Text {
        /// From its header to its `// @end`.
        lines: Lines,
        /// The constant to bind.
        name: String,
        /// Its value.
        body: String,
    },
    /// `@step`, with its title.
    Step(String),
    /// Something legal that is probably a mistake.
    Warning(String),
    /// A syntax error. No statement follows it, but blocks do.
    Malformed {
        /// Where it is.
        line: usize,
        /// What is wrong.
        message: String,
        /// The text there.
        near: String,
    },
}

/// The complete blocks of a program that begin after `line`.
pub fn blocks_after(source: &str, line: usize, input: Input) -> Vec<Block> {
    let mut splitter = Splitter::default();
    let mut pieces = splitter.feed(source);
    pieces.extend(splitter.finish(input));
    let blocks = pieces.into_iter().filter_map(|piece| match piece {
        Piece::Block(block) if block.lines.first > line => Some(block),
        _ => None,
    });
    blocks.collect()
}

/// Turns chunks of a program into [`Piece`]s, each as early as it is certainly complete, in linear time.
#[derive(Default)]
pub struct Splitter {
    buffer: String,
    /// How much of the buffer is consumed.
    start: usize,
    lines_before: usize,
    mid_line: bool,
    scanner: Scanner,
    /// Bytes of the pending statement that were parsed to no avail.
    wasted: usize,
    /// How much of the pending text is known to hold no line break.
    searched: usize,
    block: Option<OpenBlock>,
    /// After a syntax error the code cannot be followed, so only blocks are looked for.
    broken: bool,
    pieces: Vec<Piece>,
}

impl Splitter {
    /// Adds text, and returns what it completes.
    pub fn feed(&mut self, chunk: &str) -> Vec<Piece> {
        self.buffer.push_str(chunk);
        self.advance(false);
        self.buffer.drain(..std::mem::take(&mut self.start));
        std::mem::take(&mut self.pieces)
    }

    /// Returns what the end of the text completes.
    pub fn finish(mut self, input: Input) -> Vec<Piece> {
        if input == Input::Whole {
            self.advance(true);
            if let Err(error) = self.flush(self.pending().len()) {
                self.reject(&error, self.pending().len());
                self.advance(true);
            }
            self.pieces.extend(self.block.take().map(OpenBlock::unclosed));
        }
        self.pieces
    }

    /// The statement or block that has begun and is not complete, if there is one.
    pub(super) fn unfinished(&self) -> Option<Unfinished> {
        if let Some(block) = &self.block {
            return Some(Unfinished { line: block.first_line(), path: block.path().map(str::to_owned) });
        }
        let text = self.pending().trim_start();
        (!text.is_empty()).then(|| Unfinished { line: self.line_at(self.pending().len() - text.len()), path: None })
    }

    fn pending(&self) -> &str {
        &self.buffer[self.start..]
    }

    fn line_at(&self, offset: usize) -> usize {
        self.lines_before + count_lines(&self.pending()[..offset]) + 1
    }

    fn consume(&mut self, length: usize) {
        let text = &self.buffer[self.start..][..length];
        self.lines_before += count_lines(text);
        self.mid_line = text.bytes().last().map_or(self.mid_line, |byte| byte != b'\n');
        self.start += length;
        (self.scanner, self.wasted, self.searched) = (Scanner::default(), 0, 0);
    }

    fn advance(&mut self, complete: bool) {
        loop {
            if self.block.is_some() || self.broken {
                let Some(length) = self.next_line(complete) else { return };
                self.read_line(length);
            } else {
                let Some(event) = self.scanner.next(&self.buffer[self.start..], complete) else { return };
                self.handle(event);
            }
        }
    }

    fn next_line(&mut self, complete: bool) -> Option<usize> {
        let length = self.pending().len();
        let found = self.pending()[self.searched..].find('\n').map(|at| self.searched + at + 1);
        self.searched = length;
        found.or((complete && length > 0).then_some(length))
    }

    fn read_line(&mut self, length: usize) {
        let (line, number) = (&self.buffer[self.start..][..length], self.lines_before + 1);
        match &mut self.block {
            // The rest of a header's line, or of the line where the code broke.
            _ if self.mid_line => {}
            Some(block) => {
                if block.push(line, number) {
                    self.pieces.extend(block.warning());
                    self.pieces.extend(self.block.take().map(|block| block.close(number)));
                }
            }
            None => {
                if let Some((Keyword::Open(kind), argument)) = directive(line) {
                    self.block = Some(OpenBlock::new(kind, argument, number));
                }
            }
        }
        self.consume(length);
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Closed { end } => {
                // After a `}` an error may only mean that more is to come, as in `try {}`.
                let judge = self.pending()[..end].ends_with(';');
                self.try_cut(end, judge, |ending| ending == Ending::Final);
            }
            Event::Followed { end, apart } => self.try_cut(end, true, |ending| apart || ending != Ending::Open),
            Event::Suspect { end } => self.try_cut(end, true, |_| false),
            Event::Comment(range) => self.comment(range),
            Event::Fence(range) => match self.flush(range.start) {
                Ok(()) => self.consume(range.len()),
                Err(error) => self.reject(&error, range.start),
            },
            Event::TooDeep => self.fail_statement(&format!("brackets nest deeper than the limit of {MAX_DEPTH}")),
        }
    }

    fn comment(&mut self, range: Range<usize>) {
        let (before, text) = (&self.pending()[..range.start], self.pending()[range.clone()].to_owned());
        let at_margin = before.bytes().last().map_or(!self.mid_line, |byte| byte == b'\n');
        let between_statements = self.scanner.tokens() == 0;
        match directive(&text) {
            Some((Keyword::Open(kind), argument)) if at_margin => match self.flush(range.start) {
                Ok(()) => {
                    self.block = Some(OpenBlock::new(kind, argument, self.lines_before + 1));
                    self.consume(range.len());
                }
                Err(error) if error.at_end => self.fail(
                    range.start,
                    "a block must stand between top-level statements, but the one before it is unfinished. Close \
                     it, or call fs.write or fs.edit inside it",
                ),
                Err(error) => self.reject(&error, range.start),
            },
            Some((Keyword::Open(_), _)) => self.fail(range.start, "a block's header must start at column 0"),
            Some((Keyword::Step, title)) if between_statements => {
                self.pieces.push(Piece::Step(title.to_owned()));
                self.consume(range.end);
            }
            _ if between_statements => self.consume(range.end),
            // If the statement turns out to end before this comment, it is scanned again.
            _ => {}
        }
    }

    /// Cuts at `end` if the text parses and `is_over` accepts its ending. With `judge`, an error that no further
    /// text could mend is reported.
    fn try_cut(&mut self, end: usize, judge: bool, is_over: impl Fn(Ending) -> bool) {
        // Wrong proposals are rare, but an odd program must not make parsing quadratic.
        if self.wasted > 8 * end + (64 << 10) {
            return;
        }
        self.wasted += end;
        match self.parse(end) {
            Ok((statements, ending)) if is_over(ending) => self.accept(statements, end),
            Err(error) if judge && !error.at_end => self.reject(&error, end),
            _ => {}
        }
    }

    /// Takes all the code before `end`, where something other than code begins.
    fn flush(&mut self, end: usize) -> Result<(), SyntaxError> {
        let statements = if self.pending()[..end].trim().is_empty() { Vec::new() } else { self.parse(end)?.0 };
        self.accept(statements, end);
        Ok(())
    }

    fn parse(&self, end: usize) -> Result<(Vec<Statement>, Ending), SyntaxError> {
        let text = &self.pending()[..end];
        if self.scanner.tokens() > MAX_TOKENS {
            let message = format!("a statement may have at most {MAX_TOKENS} tokens; put data in a block");
            return Err(SyntaxError { message, offset: text.len() - text.trim_start().len(), at_end: false });
        }
        parse_program(text, self.scanner.tokens(), |program| read_statements(program, self.lines_before + 1))
    }

    fn accept(&mut self, statements: Vec<Statement>, end: usize) {
        self.pieces.extend(statements.into_iter().map(Piece::Statement));
        self.consume(end);
    }

    fn reject(&mut self, error: &SyntaxError, end: usize) {
        let (text, tokens) = (&self.pending()[..end], self.scanner.tokens());
        let typed = tokens <= MAX_TOKENS && is_typescript(text, tokens);
        let hint = if typed { ". A program is plain JavaScript: leave out the types" } else { "" };
        self.fail(error.offset.min(text.trim_end().len()), &format!("SyntaxError: {}{hint}", error.message));
    }

    fn fail_statement(&mut self, message: &str) {
        self.fail(self.pending().len() - self.pending().trim_start().len(), message);
    }

    fn fail(&mut self, offset: usize, message: &str) {
        // Only scanned text is quoted, since how much more has arrived depends on the chunks.
        let text = &self.pending()[..self.scanner.position().max(offset)];
        let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let near = text[line_start..].lines().next().unwrap_or_default().to_owned();
        self.pieces.push(Piece::Malformed { line: self.line_at(offset), message: message.to_owned(), near });
        self.broken = true;
    }
}

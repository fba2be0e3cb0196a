//! Runs the pieces of a program as the splitter completes them, and keeps the account of what ran.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use tokio_util::sync::CancellationToken;

use super::block::Block;
use super::global::{Fault, Global};
use super::meter::{Limits, Meter, Stop};
use super::outcome::{End, Failure, Lines, Outcome};
use super::output::Output;
use super::realm::{Abort, Realm};
use super::split::{Input, Piece, Splitter};
use super::statement::Statement;
use crate::domain::excerpt;

/// The most characters of the failing line that an outcome quotes.
const MAX_NEAR_CHARS: usize = 100;

/// The most bytes of an error's message.
const MAX_MESSAGE_BYTES: usize = 8000;

type Apply = Box<dyn FnMut(&Block) -> Result<Option<String>, Fault>>;
type Observe = Box<dyn FnMut(Progress) -> Result<(), Fault>>;

/// What a program is given. The default has no globals of a host, and refuses blocks.
pub struct Setup {
    /// The host's globals. `console`, `sleep`, timers, `URL` and their like are always there.
    pub globals: Vec<Global>,
    /// Ends the program, even in an endless loop.
    pub cancel: CancellationToken,
    /// What it may use.
    pub limits: Limits,
    /// Where output that is too long is kept in full.
    pub spill_dir: Option<PathBuf>,
    /// Carries out `@file` and `@edit`. It may return a warning, which is printed.
    pub apply: Apply,
    /// Hears of progress. A fault from `Started` keeps that statement from running.
    pub observe: Observe,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            globals: Vec::new(),
            cancel: CancellationToken::new(),
            limits: Limits::default(),
            spill_dir: None,
            apply: Box::new(|_| Err(Fault::Throw("files cannot be written here".into()))),
            observe: Box::new(|_| Ok(())),
        }
    }
}

/// What a program is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It reached a `// @step` with this title.
    Step(String),
    /// A statement or block is about to run.
    Started(Lines),
    /// It ran to its end. This is not reported for the one in which the program ends.
    Finished(Lines),
}

/// Whether more text is of use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The program is waiting for it.
    Continue,
    /// The program has ended. Further text is only searched for blocks to keep.
    Stop,
}

/// A program in a realm of its own. It runs on the thread that feeds it, which needs no large stack.
pub struct Program {
    splitter: Splitter,
    realm: Option<Realm>,
    meter: Rc<Meter>,
    output: Rc<RefCell<Output>>,
    apply: Apply,
    observe: Observe,
    /// The statements that have begun. An error may point into any of them.
    statements: Vec<Statement>,
    ran_through: usize,
    running: Option<Lines>,
    end: Option<End>,
    pending: Vec<Block>,
}

impl Program {
    /// Sets up the realm. If that fails, the program ends as [`End::Broken`].
    pub fn new(setup: Setup) -> Self {
        let meter = Rc::new(Meter::new(setup.limits, setup.cancel));
        let output = Rc::new(RefCell::new(Output::new(setup.limits.output, setup.spill_dir)));
        let (realm, end) = match Realm::new(setup.globals, setup.limits.memory, meter.clone(), output.clone()) {
            Ok(realm) => (Some(realm), None),
            Err(message) => (None, Some(End::Broken { message })),
        };
        Self {
            splitter: Splitter::default(),
            realm,
            meter,
            output,
            apply: setup.apply,
            observe: setup.observe,
            statements: Vec::new(),
            ran_through: 0,
            running: None,
            end,
            pending: Vec::new(),
        }
    }

    /// Runs a program whose whole text is at hand.
    pub fn run(setup: Setup, source: &str) -> Outcome {
        let mut program = Self::new(setup);
        program.feed(source);
        program.finish(Input::Whole)
    }

    /// Adds text, and runs whatever is now certainly complete.
    pub fn feed(&mut self, chunk: &str) -> Flow {
        for piece in self.splitter.feed(chunk) {
            self.take(piece);
        }
        self.heed_stop();
        if self.end.is_some() { Flow::Stop } else { Flow::Continue }
    }

    /// Whether any statement or block has begun.
    pub fn started(&self) -> bool {
        self.ran_through > 0 || self.running.is_some()
    }

    /// Ends the text, runs what that completes, and waits for timeouts that are still set.
    pub fn finish(mut self, input: Input) -> Outcome {
        let unfinished = self.splitter.unfinished();
        for piece in std::mem::take(&mut self.splitter).finish(input) {
            self.take(piece);
        }
        self.heed_stop();
        let end = match (self.end.take(), input) {
            (Some(end), _) => end,
            (None, Input::Cut) => End::Cut { unfinished },
            (None, Input::Whole) => {
                self.in_realm(Realm::drain).map_or_else(|abort| self.end_of(abort), |()| End::Finished)
            }
        };
        if let Some(realm) = self.realm.take() {
            if matches!(end, End::Halted | End::Cut { .. }) {
                realm.warn_of_rejection();
            }
            realm.close();
        }
        let output = self.output.borrow_mut().finish();
        Outcome { end, output, ran_through: self.ran_through, stopped_in: self.running, pending: self.pending }
    }

    fn heed_stop(&mut self) {
        if self.end.is_none() {
            self.end = self.meter.stop().map(|stop| self.end_of(Abort::Stopped(stop)));
        }
    }

    fn take(&mut self, piece: Piece) {
        self.heed_stop();
        if self.end.is_some() {
            if let Piece::Block(block) = piece {
                self.pending.push(block);
            }
        } else if let Err(abort) = self.perform(piece) {
            self.end = Some(self.end_of(abort));
        }
    }

    fn perform(&mut self, piece: Piece) -> Result<(), Abort> {
        match piece {
            Piece::Step(title) => self.report(Progress::Step(title)),
            Piece::Warning(warning) => {
                self.output.borrow_mut().print(&warning);
                Ok(())
            }
            Piece::Malformed { line, message, near } => {
                self.end =
                    Some(End::Threw(Failure { line, message, near: excerpt::start(near.trim(), MAX_NEAR_CHARS) }));
                Ok(())
            }
            Piece::Text { lines, name, body } => {
                self.begin(lines)?;
                self.in_realm(|realm| realm.bind(&name, &body, lines.first))?;
                self.complete(lines)
            }
            Piece::Block(block) => {
                self.begin(block.lines).inspect_err(|_| self.pending.push(block.clone()))?;
                if let Some(warning) = (self.apply)(&block).map_err(|fault| self.abort_of(fault))? {
                    self.output.borrow_mut().print(&warning);
                }
                self.complete(block.lines)
            }
            Piece::Statement(statement) => {
                let lines = statement.lines;
                self.begin(lines)?;
                let result = self.in_realm(|realm| realm.run(&statement));
                self.statements.push(statement);
                result.and_then(|()| self.complete(lines))
            }
        }
    }

    fn in_realm(&self, work: impl FnOnce(&Realm) -> Result<(), Abort>) -> Result<(), Abort> {
        self.realm.as_ref().map_or(Ok(()), work)
    }

    fn begin(&mut self, lines: Lines) -> Result<(), Abort> {
        self.report(Progress::Started(lines))?;
        self.running = Some(lines);
        Ok(())
    }

    fn complete(&mut self, lines: Lines) -> Result<(), Abort> {
        (self.ran_through, self.running) = (lines.last, None);
        self.report(Progress::Finished(lines))
    }

    fn report(&mut self, progress: Progress) -> Result<(), Abort> {
        (self.observe)(progress).map_err(|fault| self.abort_of(fault))
    }

    fn abort_of(&self, fault: Fault) -> Abort {
        match fault {
            Fault::Throw(message) => Abort::Threw { place: None, message },
            Fault::Halt => Abort::Stopped(self.meter.halt()),
        }
    }

    fn end_of(&self, abort: Abort) -> End {
        let (place, message) = match abort {
            Abort::Returned => return End::Returned,
            Abort::Stopped(Stop::Halted) => return End::Halted,
            Abort::Stopped(Stop::Cancelled) => return End::Cancelled,
            Abort::Stopped(Stop::Compute(limit)) => {
                (None, format!("the program computed for more than {limit:?}; is there an endless loop?"))
            }
            Abort::Stopped(Stop::Total(limit)) => {
                (None, format!("the program may not run for more than {limit:?}; wait less, or split it"))
            }
            Abort::Threw { place, message } => (place, message),
        };
        let (line, column) = place.unwrap_or((self.running.map_or(self.ran_through.max(1), |lines| lines.first), 1));
        let mut statements = self.statements.iter().rev();
        let near = statements.find_map(|it| {
            let text = it.source.lines().nth(line.checked_sub(it.lines.first)?)?;
            // A column is one of the code that ran, which may have been rewritten.
            Some(if it.code.lines().any(|ran| ran == text) { from_clause(text, column) } else { text })
        });
        End::Threw(Failure {
            line,
            message: excerpt::ends(&message, MAX_MESSAGE_BYTES / 2, MAX_MESSAGE_BYTES / 2),
            near: excerpt::start(near.unwrap_or_default().trim(), MAX_NEAR_CHARS),
        })
    }
}

/// A line that is too long to quote, from the start of the clause at `column`.
fn from_clause(line: &str, column: usize) -> &str {
    let before = line[..line.floor_char_boundary(column.saturating_sub(1))].rfind(';');
    before.filter(|_| line.len() > MAX_NEAR_CHARS).map_or(line, |at| &line[at + 1..])
}

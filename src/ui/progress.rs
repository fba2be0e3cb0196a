//! A run as it goes, on standard error: finished steps scroll up, and a terminal also gets a live status.

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use console::{Alignment, Term, pad_str, style};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use parking_lot::Mutex;

use super::lines::{self, Line};
use super::text::{self, line, mark, tinted};
use crate::domain::event::{Event, Live};
use crate::domain::id;
use crate::domain::ledger;
use crate::domain::state::State;
use crate::domain::verdict::Outcome;
use crate::journal::Signal;

const LABEL_WIDTH: usize = 12;
const TICK: Duration = Duration::from_millis(120);

/// How much to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    /// Only what needs the user.
    Quiet,
    /// A line for each step.
    Normal,
    /// Also each turn, check and commit.
    Verbose,
}

/// The display of one run.
#[derive(Clone)]
pub struct Progress {
    verbosity: Verbosity,
    /// None unless standard error is a terminal.
    bar: Option<ProgressBar>,
    status: Arc<Mutex<Status>>,
}

/// What the live lines are drawn from, many times between events.
struct Status {
    work: String,
    tally: String,
    doing: String,
    /// Whether every model's price is known.
    priced: bool,
    worked: Duration,
    since: Instant,
    retry_at: Option<Instant>,
}

impl Progress {
    /// Starts the display.
    pub fn start(verbosity: Verbosity) -> Self {
        let status = Arc::new(Mutex::new(Status {
            work: "starting".into(),
            tally: String::new(),
            doing: String::new(),
            priced: true,
            worked: Duration::ZERO,
            since: Instant::now(),
            retry_at: None,
        }));
        let live = verbosity > Verbosity::Quiet && Term::stderr().is_term();
        Self { verbosity, bar: live.then(|| spinner(&status)), status }
    }

    /// Shows what a signal changes.
    pub fn show(&self, signal: Signal<'_>, state: &State) {
        match signal {
            Signal::Stored(event) => self.stored(event, state),
            Signal::Live(Live::Doing(title)) => {
                self.status.lock().set_doing(title, None);
                self.trace(title);
            }
            Signal::Live(Live::Waiting { cause, delay }) => {
                self.status.lock().set_doing(cause, Some(Instant::now() + *delay));
                self.trace(&format!("trying again in {}: {cause}", text::time(*delay)));
            }
            Signal::Live(Live::Notice(notice)) => self.notice(notice),
        }
    }

    /// Says something that the user must know, however quiet the display.
    pub fn notice(&self, notice: &str) {
        self.print(&format!("{} {}", style("!").yellow().for_stderr(), text::clean(notice)));
    }

    /// Takes the live lines away.
    pub fn finish(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }

    /// Says what the run is and what it may spend.
    pub fn introduce(&self, state: &State, priced: bool) {
        self.status.lock().priced = priced;
        if self.verbosity == Verbosity::Quiet {
            return;
        }
        let (job, limits) = (&state.job, state.settings.limits);
        let mut models: Vec<&str> = state.settings.models.values().map(|model| model.name.as_str()).collect();
        models.dedup();
        let bound = match priced {
            true => format!("budget {}", limits.budget),
            false => format!(
                "budget {}; price unknown, so at most {} tokens",
                limits.budget,
                ledger::count(limits.max_tokens)
            ),
        };
        self.print(&format!("{} ({})", style(line(&job.name, width() - 14)).bold().for_stderr(), job.mode));
        for fact in [id::list(&models), bound].iter().filter(|_| !models.is_empty()) {
            self.print(&format!("  {}", style(line(fact, width() - 2)).dim().for_stderr()));
        }
    }

    fn stored(&self, event: &Event, state: &State) {
        self.status.lock().update(event, state);
        if let Some(detail) = lines::detail(event).filter(|_| self.verbosity == Verbosity::Verbose) {
            self.trace(&detail);
        }
        if let Some(finished) = lines::finished(event, state).filter(|_| self.verbosity > Verbosity::Quiet) {
            self.print(&lay_out(&finished));
        }
    }

    /// A terminal shows passing news in the live lines, so it needs a trace only when asked.
    fn trace(&self, news: &str) {
        if self.verbosity == Verbosity::Verbose || (self.verbosity == Verbosity::Normal && self.bar.is_none()) {
            self.print(&format!("    {}", style(line(news, width() - 4)).dim().for_stderr()));
        }
    }

    /// A closed terminal must not stop the run from pausing in order.
    fn print(&self, text: &str) {
        let write = || Term::stderr().write_line(text).ok();
        self.bar.as_ref().map_or_else(write, |bar| bar.suspend(write));
    }
}

impl Status {
    fn set_doing(&mut self, doing: &str, retry_at: Option<Instant>) {
        (self.doing, self.retry_at) = (doing.to_owned(), retry_at);
    }

    fn update(&mut self, event: &Event, state: &State) {
        if matches!(event, Event::Began(_)) || self.retry_at.is_some() {
            self.set_doing("", None);
        }
        if let Some(step) = state.step {
            let who = step.phase.role().map_or("harness".into(), |role| role.to_string());
            let place = lines::place(state, step);
            self.work = format!("{place}{}{who}: {}", if place.is_empty() { "" } else { " · " }, step.phase);
        }
        let (spent, limits) = (state.ledger.total, state.settings.limits);
        let spent_of_bound = match (spent.cost(), self.priced) {
            (Some(_), true) => format!("{spent} of {}", limits.budget),
            _ if spent.usage.total() == 0 => format!("0 tokens of {}", ledger::count(limits.max_tokens)),
            _ => format!("{spent} of {}", ledger::count(limits.max_tokens)),
        };
        let items = state.items();
        let passes = |id| state.book.latest(id).is_some_and(|attempt| attempt.ruling.outcome() == Outcome::Pass);
        let passed = match state.round().and_then(|round| round.verdict.as_ref()) {
            Some(verdict) => verdict.passed(),
            None => items.iter().filter(|item| passes(&item.id)).count(),
        };
        let items = if items.is_empty() { String::new() } else { format!("{passed}/{} items · ", items.len()) };
        self.tally = format!("{items}{spent_of_bound}");
        (self.worked, self.since) = (spent.time, Instant::now());
    }

    fn draw(&self, out: &mut dyn Write) -> std::fmt::Result {
        let room = width() - 3;
        let doing = match self.retry_at.and_then(|at| at.checked_duration_since(Instant::now())) {
            Some(left) => format!(" · trying again in {}: {}", text::time(left), self.doing),
            None if self.doing.is_empty() || self.retry_at.is_some() => String::new(),
            None => format!(" · {}", self.doing),
        };
        let tally = format!("{} · {}", text::time(self.worked + self.since.elapsed()), self.tally);
        write!(
            out,
            "{}\n  {}",
            line(&format!("{}{doing}", self.work), room),
            style(line(&tally, room)).dim().for_stderr()
        )
    }
}

fn spinner(status: &Arc<Mutex<Status>>) -> ProgressBar {
    let status = Arc::clone(status);
    let draw = move |_: &ProgressState, out: &mut dyn Write| status.lock().draw(out).unwrap_or_default();
    let look = ProgressStyle::with_template("{spinner:.cyan} {status}").expect("a valid template");
    let bar = ProgressBar::new_spinner().with_style(look.with_key("status", draw));
    bar.enable_steady_tick(TICK);
    bar
}

fn width() -> usize {
    Term::stderr().size_checked().map_or(80, |(_, columns)| usize::from(columns)).clamp(50, 140)
}

fn lay_out(finished: &Line) -> String {
    let sign = finished.outcome.map_or(style("·").dim(), |outcome| tinted(mark(outcome), outcome)).for_stderr();
    let spent = finished.spend.map_or(String::new(), |spend| match spend.requests {
        0 => text::time(spend.time),
        _ => format!("{} {spend}", text::time(spend.time)),
    });
    let room = width().saturating_sub(LABEL_WIDTH + spent.len() + 5);
    let text = line(&finished.text, room);
    let text = if spent.is_empty() { text } else { pad_str(&text, room + 1, Alignment::Left, None).into_owned() };
    format!("{sign} {:LABEL_WIDTH$} {text}{}", finished.label, style(spent).dim().for_stderr())
}

//! A run as it goes, on standard error: finished steps scroll up, and a terminal also gets a live status.

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use console::{Alignment, Term, pad_str, style};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use parking_lot::Mutex;

use super::lines::{self, Line};
use super::text::{self, counted, line, mark, tinted};
use crate::domain::event::{Event, Live};
use crate::domain::id::{self, ItemId};
use crate::domain::ledger;
use crate::domain::state::State;
use crate::domain::step::Phase;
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
            work: String::new(),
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
            self.work = dotted(&[&lines::place(state, step), &format!("{who}: {}", step.phase)]);
        }
        let (spent, limits) = (state.ledger.total, state.settings.limits);
        let spent_of_bound = match (spent.cost(), self.priced) {
            (Some(_), true) => format!("{spent} of {}", limits.budget),
            _ if spent.usage.total() == 0 => format!("0 tokens of {}", ledger::count(limits.max_tokens)),
            _ => format!("{spent} of {}", ledger::count(limits.max_tokens)),
        };
        self.tally = dotted(&[&standing(state), &spent_of_bound]);
        (self.worked, self.since) = (spent.time, Instant::now());
    }

    fn draw(&self, out: &mut dyn Write) -> std::fmt::Result {
        let room = width() - 3;
        let doing = match self.retry_at.map(|at| at.checked_duration_since(Instant::now())) {
            Some(Some(left)) => format!("trying again in {}: {}", text::time(left), self.doing),
            Some(None) => String::new(),
            None => self.doing.clone(),
        };
        let work = if self.work.is_empty() && doing.is_empty() { "starting" } else { &self.work };
        let tally = dotted(&[&text::time(self.worked + self.since.elapsed()), &self.tally]);
        write!(out, "{}\n  {}", line(&dotted(&[work, &doing]), room), style(line(&tally, room)).dim().for_stderr())
    }
}

/// How far the evidence has come. What has not been tried yet is never counted as if it had failed.
fn standing(state: &State) -> String {
    let passes = |id: &ItemId| state.book.latest(id).is_some_and(|attempt| attempt.ruling.outcome() == Outcome::Pass);
    let (items, saved) = (state.items(), state.checked());
    let is_inspecting = state.step.is_some_and(|step| step.phase == Phase::Inspect);
    let proven = items.iter().filter(|item| passes(&item.id)).count();
    match state.round().and_then(|round| round.verdict.as_ref()) {
        _ if items.is_empty() => String::new(),
        Some(verdict) => format!("{}/{} items pass", verdict.passed(), items.len()),
        None if is_inspecting && !saved.is_empty() => match saved.iter().all(|id| state.book.latest(id).is_some()) {
            true => format!("{}/{} saved checks pass", saved.iter().filter(|id| passes(id)).count(), saved.len()),
            false => format!("{} to replay", counted(saved.len(), "saved check")),
        },
        None if proven == 0 => format!("{} to prove", counted(items.len(), "item")),
        None => format!("{proven}/{} items proven", items.len()),
    }
}

/// Joins the parts that say something.
fn dotted(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::book::{Book, Note};
    use crate::domain::check::{Attempt, Check, Ruling};
    use crate::domain::contract::{Contract, Item, Items};
    use crate::domain::id::Commit;
    use crate::domain::sprint::{Round, Sprint};

    /// A build of three items that is being inspected, with saved checks for some of them.
    fn inspecting(saved: &[&str]) -> State {
        let items = ["add", "reset", "undo"].map(|id| Item { id: id.into(), ..Item::default() });
        let contract = Some(Contract { items: Items(items.into()), ..Contract::default() });
        let check = |id: &&str| Check {
            item: (*id).into(),
            behavior: String::new(),
            date: jiff::Timestamp::UNIX_EPOCH,
            source: String::new(),
            tape: None,
        };
        State {
            sprints: vec![Sprint { contract, rounds: vec![Round::default()], ..Sprint::default() }],
            book: Book::with_checks(&saved.iter().map(check).collect::<Vec<_>>()),
            step: Some(Phase::Inspect.at(1, 1, 0)),
            ..State::default()
        }
    }

    #[test]
    fn what_has_not_been_tried_is_not_shown_as_failed() {
        assert_eq!(standing(&inspecting(&[])), "3 items to prove");
        let mut state = inspecting(&["add", "reset"]);
        assert_eq!(standing(&state), "2 saved checks to replay");

        for (id, ruling) in [("add", Ruling::Held), ("reset", Ruling::Regressed)] {
            let attempt = Attempt::new(id.into(), Commit::default(), ruling, String::new());
            state.book.apply(Note::Attempt(Box::new(attempt)));
        }
        assert_eq!(standing(&state), "1/2 saved checks pass");
        state.step = Some(Phase::Evaluate.at(1, 1, 1));
        assert_eq!(standing(&state), "1/3 items proven");
    }

    #[test]
    fn a_replay_with_no_steps_says_what_it_does() {
        let progress = Progress::start(Verbosity::Quiet);
        progress.show(Signal::Live(&Live::Doing("replaying add".into())), &State::default());
        let mut drawn = String::new();
        progress.status.lock().draw(&mut drawn).unwrap();
        assert!(drawn.starts_with("replaying add\n") && !drawn.contains('·'), "{drawn}");
    }
}

//! `harness check`: replays saved checks on the app as it is now, with no model.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Instant;

use super::choices::Layers;
use super::conduct::OutputArgs;
use super::process::{MachineArgs, Process, width};
use super::target::{self, Target};
use super::{Error, Exit, bench};
use crate::checks::{Examiner, Folder, Supplies};
use crate::domain::book::Book;
use crate::domain::check::Check;
use crate::domain::event::Ending;
use crate::domain::ledger::Spend;
use crate::domain::state::State;
use crate::domain::verdict::Outcome;
use crate::host::Trouble;
use crate::journal::{Journal, Signal};
use crate::ui::{Progress, Results, Row, Verbosity};

#[derive(clap::Args)]
pub struct Args {
    /// A run, an evaluation or a clone of one [default: the current folder if it is one, else the latest run]
    run: Option<PathBuf>,
    /// Check the app that is running at this address, whose data is never reset
    #[arg(long, conflicts_with = "app")]
    url: Option<String>,
    /// Check the app in this folder
    #[arg(long, value_name = "DIR")]
    app: Option<PathBuf>,
    /// Let requests that write go to a URL that is off loopback
    #[arg(long)]
    allow_writes: bool,
    /// Run only one of several equal parts, such as 1/4
    #[arg(long, default_value = "1/1", value_name = "K/N")]
    shard: Shard,
    #[command(flatten)]
    machine: MachineArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy)]
struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        parsed.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or("write it as K/N, with K from 1 to N")
    }
}

pub fn run(args: Args, process: &Process) -> Result<Exit, Error> {
    let (began, dir) = (Instant::now(), target::run_dir(args.run.as_deref())?);
    let folder = Folder::read(&dir)?;
    if folder.checks.is_empty() {
        return Err(Error::usage(format!("{} has no saved checks", dir.display())));
    }
    let checks: Vec<Check> =
        folder.checks.iter().skip(args.shard.index - 1).step_by(args.shard.count).cloned().collect();
    let target = match (&args.url, &args.app) {
        (Some(url), _) => Target::Url(target::web_address(url)?),
        (_, Some(folder)) => Target::Folder(folder.clone()),
        _ => target::app_of(&dir, &target::read_run(&dir)?)?,
    };
    let subject = bench::subject(target, args.allow_writes);
    let machine = process.machine(&args.machine, &Layers::load()?)?;
    let state = State { book: Book::with_checks(&checks), ..State::default() };
    let lab = bench::lab(Supplies::bare(&machine), &folder)?;

    let progress = Progress::start(args.output.verbosity());
    let (mut journal, display) = (Journal::in_memory(&machine.scratch(), state), progress.clone());
    if console::Term::stderr().is_term() || args.output.verbosity() == Verbosity::Verbose {
        journal.watch(Box::new(move |signal: Signal<'_>, state| display.show(signal, state)));
    }
    let items: Vec<_> = checks.iter().map(|check| check.item.clone()).collect();
    let replayed = Examiner::new(&Arc::new(journal), &lab, &subject).and_then(|examiner| {
        let attempts = examiner.replay(&items)?;
        if attempts.iter().all(|attempt| attempt.ruling.outcome() == Outcome::Unverified) {
            lab.rig(&subject)?.start()?;
        }
        Ok(attempts)
    });
    progress.finish();

    let (attempts, gates, reason) = match replayed {
        Ok(attempts) => (attempts, Vec::new(), String::new()),
        Err(Trouble::App(cause)) => (Vec::new(), vec![cause], String::new()),
        Err(ours) => (Vec::new(), Vec::new(), ours.to_string()),
    };
    let rows = checks.iter().enumerate().map(|(index, check)| {
        let ruled = attempts.get(index).map(|attempt| (attempt.ruling.outcome(), attempt.message.clone()));
        let (status, note) = ruled.unwrap_or((Outcome::Unverified, "it did not run".into()));
        Row { id: check.item.0.clone(), status, summary: check.behavior.clone(), value: None, note }
    });
    let rows: Vec<Row> = rows.collect();
    let outcome =
        if gates.is_empty() { rows.iter().map(|row| row.status).max().unwrap_or(Outcome::Pass) } else { Outcome::Fail };
    let mut results = Results::new(
        dir,
        Ending { status: outcome.into(), reason },
        Spend { time: began.elapsed(), ..Spend::default() },
    );
    (results.items, results.gates) = (rows, gates);
    let table =
        results.table(width(), |outcome| outcome != Outcome::Pass || args.output.verbosity() > Verbosity::Quiet);
    args.output.give(&results, &format!("{table}\n{}", results.headline()))
}

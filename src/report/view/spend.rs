//! Where the time and the money went.

use std::time::Duration;

use serde::Serialize;

use super::step_name;
use crate::domain::job::Role;
use crate::domain::ledger::{self, Spend, time};
use crate::domain::state::State;
use crate::domain::step::Phase;

#[derive(Serialize)]
pub(super) struct Account {
    /// The steps, laid along the working time.
    timeline: Vec<Span>,
    phases: Vec<(Phase, Option<Role>, Figures)>,
    /// What the built app spent on its own requests, if it made any.
    app: Option<Figures>,
    total: Figures,
    estimated: bool,
    unpriced: bool,
}

/// A step's start and length are in percent of the whole.
#[derive(Serialize)]
struct Span {
    name: String,
    role: Option<Role>,
    time: String,
    start: f64,
    length: f64,
}

#[derive(Serialize)]
struct Figures {
    time: String,
    requests: u64,
    input: String,
    /// The share of the input that came from the prompt cache, in percent.
    cached: u64,
    output: String,
    /// None where no price is known.
    cost: Option<String>,
    /// Whether the cost leaves out tokens whose price is unknown.
    partial: bool,
}

impl Account {
    pub fn new(state: &State) -> Option<Self> {
        let ledger = Some(&state.ledger).filter(|ledger| !ledger.steps.is_empty())?;
        let whole = ledger.steps.iter().map(|(_, spend)| spend.time).sum::<Duration>().max(Duration::from_nanos(1));
        let (mut timeline, mut start) = (Vec::new(), 0.0);
        for (step, spend) in &ledger.steps {
            let (name, length) = (step_name(&state.job, *step), spend.time.div_duration_f64(whole) * 100.0);
            timeline.push(Span { name, role: step.phase.role(), time: time(spend.time), start, length });
            start += length;
        }
        Some(Self {
            timeline,
            phases: ledger.by_phase().into_iter().map(|(phase, spend)| (phase, phase.role(), spend.into())).collect(),
            app: (ledger.app.requests > 0).then(|| ledger.app.into()),
            total: ledger.total.into(),
            estimated: ledger.total.usage.estimated,
            unpriced: ledger.total.cost().is_none(),
        })
    }
}

impl From<Spend> for Figures {
    fn from(spend: Spend) -> Self {
        let about = if spend.usage.estimated { "~" } else { "" };
        let partial = spend.cost().is_none();
        Self {
            time: time(spend.time),
            requests: spend.requests,
            input: format!("{about}{}", ledger::count(spend.usage.prompt())),
            cached: spend.usage.cache_read * 100 / spend.usage.prompt().max(1),
            output: format!("{about}{}", ledger::count(spend.usage.output)),
            cost: (!partial || spend.priced.0 > 0.0).then(|| format!("{about}{}", spend.priced)),
            partial,
        }
    }
}

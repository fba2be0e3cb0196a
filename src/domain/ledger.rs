//! Time, tokens and money, step by step.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::money::{Usage, Usd};
use super::step::{Phase, Step};

/// What one request used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    /// Its tokens.
    pub usage: Usage,
    /// Their price, if the model's is known.
    pub cost: Option<Usd>,
}

/// The sum of some bills, and the time that their work took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spend {
    /// How many requests.
    pub requests: u64,
    /// All their tokens.
    pub usage: Usage,
    /// The cost of those with a known price.
    pub priced: Usd,
    /// The tokens of those without one.
    pub unpriced_tokens: u64,
    /// Working time.
    pub time: Duration,
}

/// What is set aside for a request that is under way, and so in no event yet. Dropping it frees that.
#[derive(Debug)]
pub struct Pledge {
    /// The longest reply that it pays for.
    pub max_output: u64,
    /// The most that the request can cost.
    pub most: Spend,
}

/// The spend of a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// Each step, in order.
    pub steps: Vec<(Step, Spend)>,
    /// What the built app's own requests used, which is in no step.
    pub app: Spend,
    /// Everything.
    pub total: Spend,
}

impl Spend {
    /// The whole cost, unless part of it is unknown.
    pub fn cost(&self) -> Option<Usd> {
        (self.unpriced_tokens == 0).then_some(self.priced)
    }
}

impl From<Bill> for Spend {
    fn from(Bill { usage, cost }: Bill) -> Self {
        let unpriced_tokens = if cost.is_some() { 0 } else { usage.total() };
        Self { requests: 1, usage, priced: cost.unwrap_or_default(), unpriced_tokens, time: Duration::ZERO }
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.usage += other.usage;
        self.priced.0 += other.priced.0;
        self.unpriced_tokens += other.unpriced_tokens;
        self.time += other.time;
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

/// The cost: `~` marks an estimate, and tokens stand in for a price that is unknown.
impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let about = if self.usage.estimated { "~" } else { "" };
        let text = match (self.priced.0 > 0.0, self.unpriced_tokens) {
            (_, 0) => format!("{about}{}", self.priced),
            (false, tokens) => format!("{about}{} tokens", count(tokens)),
            (true, tokens) => format!("{about}{} + {} tokens", self.priced, count(tokens)),
        };
        f.pad(&text)
    }
}

/// A large number in a few characters: 950, 12.4k, 3.1M.
pub fn count(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// A time in a few characters: 42s, 7m05s, 3h20m.
pub fn time(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

impl Ledger {
    /// What the steps of each phase came to.
    pub fn by_phase(&self) -> BTreeMap<Phase, Spend> {
        let mut phases = BTreeMap::<Phase, Spend>::new();
        self.steps.iter().for_each(|(step, spend)| *phases.entry(step.phase).or_default() += *spend);
        phases
    }

    /// Charges the step at work.
    pub fn charge(&mut self, spend: Spend) {
        if let Some((_, step)) = self.steps.last_mut() {
            *step += spend;
        }
        self.total += spend;
    }

    /// Charges the built app.
    pub fn charge_app(&mut self, spend: Spend) {
        self.app += spend;
        self.total += spend;
    }
}

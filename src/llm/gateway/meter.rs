//! Keeps the app's calls within the budget, however many it makes at once.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::domain::money::Usage;
use crate::llm::Model;
use crate::llm::wire::MIN_OUTPUT;

const MAX_CALLS_AT_ONCE: usize = 16;

type Allowance = dyn Fn(&Model, u64) -> u64 + Send + Sync;
type Spend = dyn Fn(&Model, Usage) + Send + Sync;

/// The run's budget, as the gateway sees it. Both functions are called on the runtime's threads, so keep them quick.
pub struct Account {
    /// The output tokens that may still be bought from a model, after a prompt of the given length.
    pub allowance: Box<Allowance>,
    /// Books one call. The next `allowance` must reflect it.
    pub spend: Box<Spend>,
}

pub(super) struct Meter {
    pub models: Vec<Model>,
    account: Account,
    running: Mutex<Vec<Claim>>,
    settled: Notify,
}

#[derive(Clone, Copy, PartialEq)]
struct Claim {
    model: usize,
    prompt: u64,
    output: u64,
}

/// The right to make one call. Dropping it books `usage`, so that no way of ending a call goes unpaid.
pub(super) struct Ticket {
    meter: Arc<Meter>,
    claim: Claim,
    pub usage: Usage,
}

impl Meter {
    pub fn new(models: Vec<Model>, account: Account) -> Self {
        Self { models, account, running: Mutex::default(), settled: Notify::new() }
    }

    /// Waits until the budget covers this call besides those that are running. `None` if it is spent.
    pub async fn ticket(self: &Arc<Self>, model: usize, prompt: u64, wanted: u64) -> Option<Ticket> {
        loop {
            let settled = self.settled.notified();
            {
                let mut running = self.running.lock();
                let allowance = |model: usize, prompt| (self.account.allowance)(&self.models[model], prompt);
                let left = Some(allowance(model, prompt)).filter(|left| *left >= MIN_OUTPUT)?;
                let claim =
                    Claim { model, prompt, output: wanted.min(left).min(self.models[model].facts().max_output) };
                // Models differ in price, so claims add up as shares of what is left. Input counts as output.
                let share =
                    |claim: &Claim| (claim.prompt + claim.output) as f64 / allowance(claim.model, claim.prompt) as f64;
                let fits = || {
                    running.len() < MAX_CALLS_AT_ONCE && running.iter().chain([&claim]).map(share).sum::<f64>() <= 1.0
                };
                if running.is_empty() || fits() {
                    running.push(claim);
                    return Some(Ticket { meter: self.clone(), claim, usage: Usage::default() });
                }
            }
            settled.await;
        }
    }
}

impl Ticket {
    pub fn max_output(&self) -> u64 {
        self.claim.output
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let meter = &self.meter;
        if self.usage.total() > 0 {
            (meter.account.spend)(&meter.models[self.claim.model], self.usage);
        }
        let mut running = meter.running.lock();
        if let Some(place) = running.iter().position(|claim| *claim == self.claim) {
            running.swap_remove(place);
        }
        meter.settled.notify_waiters();
    }
}

//! Keeps the app's calls within the budget, however many it makes at once.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::domain::ledger::Pledge;
use crate::domain::money::Usage;
use crate::llm::Model;

const MAX_CALLS_AT_ONCE: usize = 16;

type Reserve = dyn Fn(&Model, u64, u64) -> Option<Arc<Pledge>> + Send + Sync;
type Spend = dyn Fn(&Model, Usage) + Send + Sync;

/// The run's budget, as the gateway sees it. Both functions are called on the runtime's threads, so keep them quick.
pub struct Account {
    /// Sets aside the price of a call, given the tokens of its prompt and those that it wants. `None` if too little is left.
    pub pledge: Box<Reserve>,
    /// Books one call. The next `pledge` must reflect it.
    pub spend: Box<Spend>,
}

pub(super) struct Meter {
    pub models: Vec<Model>,
    account: Account,
    running: Mutex<usize>,
    settled: Notify,
}

/// The right to make one call. Dropping it books `usage`, so that no way of ending a call goes unpaid.
pub(super) struct Ticket {
    meter: Arc<Meter>,
    model: usize,
    pledge: Option<Arc<Pledge>>,
    pub max_output: u64,
    pub usage: Usage,
}

impl Meter {
    pub fn new(models: Vec<Model>, account: Account) -> Self {
        Self { models, account, running: Mutex::default(), settled: Notify::new() }
    }

    /// Waits until the budget covers this call besides those that are running. Only a call on its own has its reply
    /// shortened to fit. `None` if the budget is spent.
    pub async fn ticket(self: &Arc<Self>, model: usize, prompt: u64, wanted: u64) -> Option<Ticket> {
        let wanted = wanted.min(self.models[model].facts().max_output);
        loop {
            let settled = self.settled.notified();
            {
                let mut running = self.running.lock();
                let pledge = (self.account.pledge)(&self.models[model], prompt, wanted);
                let fits = |pledge: &Arc<Pledge>| pledge.max_output == wanted && *running < MAX_CALLS_AT_ONCE;
                if *running == 0 || pledge.as_ref().is_some_and(fits) {
                    let (max_output, pledge) = (pledge.as_ref()?.max_output, pledge);
                    *running += 1;
                    return Some(Ticket { meter: self.clone(), model, max_output, pledge, usage: Usage::default() });
                }
            }
            settled.await;
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let meter = &self.meter;
        if self.usage.total() > 0 {
            (meter.account.spend)(&meter.models[self.model], self.usage);
        }
        // Freed before the calls that are waiting look again.
        self.pledge.take();
        *meter.running.lock() -= 1;
        meter.settled.notify_waiters();
    }
}

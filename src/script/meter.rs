//! A program's limits, and the clocks that enforce them.

use std::cell::Cell;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

/// How often a sleep looks for cancellation.
const SLEEP_SLICE: Duration = Duration::from_millis(20);

/// What one program may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Time spent in JavaScript. Host calls and waiting for text do not count.
    pub compute: Duration,
    /// Time spent running, host calls included. It ends a loop that polls for ever.
    pub total: Duration,
    /// Bytes of JavaScript heap.
    pub memory: usize,
    /// Bytes of output that are kept in the outcome.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { compute: Duration::from_secs(20), total: Duration::from_secs(3600), memory: 1 << 30, output: 40_000 }
    }
}

/// Why a program is being ended from outside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Halted,
    Cancelled,
    Compute(Duration),
    Total(Duration),
}

/// What the program's thread is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Idle,
    Script,
    Host,
}

pub struct Meter {
    limits: Cell<Limits>,
    cancel: CancellationToken,
    activity: Cell<Activity>,
    since: Cell<Instant>,
    compute: Cell<Duration>,
    total: Cell<Duration>,
    stop: Cell<Option<Stop>>,
    winding_up: Cell<bool>,
}

impl Meter {
    pub fn new(limits: Limits, cancel: CancellationToken) -> Self {
        Self {
            limits: Cell::new(limits),
            cancel,
            activity: Cell::new(Activity::Idle),
            since: Cell::new(Instant::now()),
            compute: Cell::default(),
            total: Cell::default(),
            stop: Cell::new(None),
            winding_up: Cell::new(false),
        }
    }

    /// Books the time that `work` takes to `activity`.
    pub fn during<T>(&self, activity: Activity, work: impl FnOnce() -> T) -> T {
        self.book();
        let outer = self.activity.replace(activity);
        let result = work();
        self.book();
        self.activity.set(outer);
        result
    }

    fn book(&self) {
        let now = Instant::now();
        let elapsed = now - self.since.replace(now);
        if self.activity.get() == Activity::Script {
            self.compute.update(|spent| spent + elapsed);
        }
        if self.activity.get() != Activity::Idle {
            self.total.update(|spent| spent + elapsed);
        }
    }

    /// Why the program must end, if it must. Once there is a reason, it stays.
    pub fn stop(&self) -> Option<Stop> {
        self.book();
        let Limits { compute, total, .. } = self.limits.get();
        let reason = (self.stop.get())
            .or((self.cancel.is_cancelled() && !self.winding_up.get()).then_some(Stop::Cancelled))
            .or((self.compute.get() > compute).then_some(Stop::Compute(compute)))
            .or((self.total.get() > total).then_some(Stop::Total(total)));
        self.stop.set(reason);
        reason
    }

    /// Ends the program for a handler. One that gave up because of cancellation counts as cancelled.
    pub fn halt(&self) -> Stop {
        let reason = if self.cancel.is_cancelled() { Stop::Cancelled } else { Stop::Halted };
        self.stop.set(Some(reason));
        reason
    }

    /// Grants the shims a short, fresh allowance to save their state, however the program ended.
    pub fn wind_up(&self) {
        let allowance = Duration::from_secs(2);
        self.limits.update(|limits| Limits { compute: allowance, total: allowance * 5, ..limits });
        self.compute.take();
        self.total.take();
        self.stop.take();
        self.winding_up.set(true);
    }

    /// Sleeps, unless the program is stopped first. A sleep that would outlast the total limit stops it at once.
    pub fn sleep(&self, duration: Duration) {
        let limit = self.limits.get().total;
        if duration > limit.saturating_sub(self.total.get()) {
            return self.stop.set(Some(Stop::Total(limit)));
        }
        let start = Instant::now();
        while let Some(left) = duration.checked_sub(start.elapsed()).filter(|_| self.stop().is_none()) {
            std::thread::sleep(left.min(SLEEP_SLICE));
        }
    }
}

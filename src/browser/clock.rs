//! Page time. The clock itself is `page/clock.js`; here it is kept the same in every frame and across documents.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::call::{Depth, Op, RealmId};
use super::{Error, Result, Session};

/// The furthest that one call runs the clock. Every timer and frame on the way is run.
const LONGEST_RUN: Duration = Duration::from_secs(24 * 3600);
/// The real time that one such call may take.
const RUN_PATIENCE: Duration = Duration::from_secs(120);

/// A length of time, written in milliseconds.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Millis(pub Duration);

impl TryFrom<f64> for Millis {
    type Error = String;

    fn try_from(ms: f64) -> std::result::Result<Self, String> {
        Duration::try_from_secs_f64(ms / 1000.0).map(Self).map_err(|_| format!("{ms} is not a number of milliseconds"))
    }
}

/// What to do to the page's clock.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ClockChange {
    /// Stops timers, animation frames and the date.
    Pause,
    /// Lets them run again.
    Resume,
    /// Runs the timers and frames that fall due in this time, as fast as the page can.
    RunFor(Millis),
    /// Sets the date, and fires no timer.
    SetTime(#[serde(with = "jiff::fmt::serde::timestamp::millisecond::required")] Timestamp),
}

/// In milliseconds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ClockState {
    /// How far the page's date is ahead of the real one.
    offset: i64,
    paused_at: Option<i64>,
}

impl ClockState {
    pub(super) fn running_from(date: Option<Timestamp>) -> Self {
        let offset = date.map_or(0, |date| date.as_millisecond() - Timestamp::now().as_millisecond());
        Self { offset, paused_at: None }
    }

    pub(super) fn is_paused(self) -> bool {
        self.paused_at.is_some()
    }

    fn changed(self, change: ClockChange, real_now: i64) -> Self {
        let now = self.paused_at.unwrap_or(real_now + self.offset);
        let (now, paused) = match change {
            ClockChange::Pause => (now, true),
            ClockChange::Resume => (now, false),
            ClockChange::RunFor(Millis(time)) => (now + time.as_millis() as i64, self.is_paused()),
            ClockChange::SetTime(time) => (time.as_millisecond(), self.is_paused()),
        };
        Self { offset: now - real_now, paused_at: paused.then_some(now) }
    }
}

impl Session {
    /// Changes the clock, for this page and those that follow. Before the first page, it sets what that starts with.
    pub fn clock(&mut self, change: ClockChange) -> Result<()> {
        if matches!(change, ClockChange::RunFor(Millis(time)) if time > LONGEST_RUN) {
            return Err(Error::usage("the clock runs for at most 24 hours at a time; setSystemTime jumps further"));
        }
        if !self.progress.opened && !matches!(change, ClockChange::RunFor(_)) {
            self.revive()?;
            let mut seen = self.seen();
            seen.boot.clock = seen.boot.clock.changed(change, Timestamp::now().as_millisecond());
            self.monitor().publish_boot(&seen);
            return Ok(());
        }
        self.prepare(None, Depth::Input)?;
        for realm in self.own_realms()? {
            match change {
                ClockChange::Pause => drop(self.try_in::<()>(realm, &Op::Pause, Duration::ZERO)?),
                ClockChange::Resume => drop(self.try_in::<()>(realm, &Op::Resume, Duration::ZERO)?),
                ClockChange::SetTime(time) => {
                    self.try_in::<()>(realm, &Op::SetDate { time: time.as_millisecond() }, Duration::ZERO)?;
                }
                ClockChange::RunFor(Millis(time)) => self.run_clock(realm, time)?,
            }
        }
        self.settle_within(&[], Depth::Input, 0).map(drop)
    }

    fn run_clock(&self, realm: RealmId, time: Duration) -> Result<()> {
        let began = std::time::Instant::now();
        let mut ms = time.as_secs_f64() * 1000.0;
        loop {
            ms = self.try_in(realm, &Op::RunFor { ms }, Duration::ZERO)?.unwrap_or(0.0);
            if ms <= 0.0 {
                return Ok(());
            }
            if began.elapsed() > RUN_PATIENCE {
                let problem =
                    format!("{ms:.0} ms were still to run after {RUN_PATIENCE:?}; setSystemTime jumps at once");
                return Err(Error::usage(problem));
            }
        }
    }

    /// The realms of the app's own frames, with the tab's own document last.
    pub(super) fn own_realms(&self) -> Result<Vec<RealmId>> {
        let frames: Vec<_> = self.tab(|tab| {
            let inner = tab.realms.iter().filter(|(frame, _)| !tab.is_main(frame));
            inner.map(|(_, realm)| (realm.id, realm.origin.clone())).collect()
        })?;
        let is_own = |origin: &str| !origin.starts_with("http") || self.seen().network.is_own(origin);
        Ok(frames.into_iter().filter(|(_, origin)| is_own(origin)).map(|(id, _)| Some(id)).chain([None]).collect())
    }
}

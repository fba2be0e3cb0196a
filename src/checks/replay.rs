//! Runs an admitted check again, and tells a regression from a flake and from a stale locator.

use super::Trouble;
use super::admission::Judgment;
use super::rig::Rig;
use super::trial::{Defeat, Fate, Variant};
use crate::domain::check::{Check, Ruling};

/// A flaky check counts again after this many passes running.
const STRAIGHT_PASSES: usize = 3;

/// A failure is run again. One that repeats is `Regressed` or `Stale` here; the last good commit may yet clear it.
pub(super) fn replay(rig: &Rig, check: &Check, is_flaky: bool) -> Result<Judgment, Trouble> {
    let judgment = |ruling, message, picture| Ok(Judgment { ruling, message, picture });
    // Where the data cannot be reset, the one run has to gather the evidence too.
    let variant = if rig.can_reset() { Variant::Again } else { Variant::Explained };
    for passes in 0..if is_flaky { STRAIGHT_PASSES } else { 1 } {
        let trial = rig.trial(check, variant)?;
        let message = match &trial.fate {
            Fate::Passed => continue,
            Fate::Void(message) => return judgment(Ruling::Broken, message.clone(), None),
            Fate::Failed(_, message) => message.clone(),
        };
        let again = if rig.can_reset() { rig.trial(check, Variant::Explained)? } else { trial };
        return match again.fate {
            Fate::Failed(Defeat::Wrong, message) if passes == 0 => judgment(Ruling::Regressed, message, again.picture),
            Fate::Failed(_, message) if passes == 0 => judgment(Ruling::Stale, message, again.picture),
            _ => judgment(Ruling::Flaky, format!("it both passed and failed on this commit: {message}"), again.picture),
        };
    }
    Ok(Judgment::held())
}

//! Whether a new check counts: it passes twice, and fails its knockout.

use std::time::Duration;

use super::rig::Rig;
use super::trial::{Defeat, Fate, Trial, Variant};
use super::{Trouble, both};
use crate::domain::check::{Check, Ruling};
use crate::host::watch::Phase;

/// A knockout waits twice as long as the real run needed, and this much more.
const MARGIN: Duration = Duration::from_millis(100);

/// What the trials of a check showed.
pub(super) struct Judgment {
    pub ruling: Ruling,
    pub message: String,
    pub picture: Option<Vec<u8>>,
}

impl Judgment {
    pub fn held() -> Self {
        Self { ruling: Ruling::Held, message: String::new(), picture: None }
    }
}

/// Tries a check. The replies that the app gets from a model on the first run are kept in it.
pub(super) fn admit(rig: &Rig, check: &mut Check) -> Result<Judgment, Trouble> {
    // On a server that cannot be reset, the real run would leave its effect for the knockout to find.
    let early = (!rig.can_reset())
        .then(|| rig.trial(check, Variant::Knockout { gesture: None, patience: None }))
        .transpose()?;
    let mut first = rig.trial(check, Variant::First)?;
    check.tape = first.tape.take();
    let picture = first.picture.take();
    let (ruling, message) = match objection(&first) {
        Some(objection) => objection,
        None => {
            let (second, knockout) = match early {
                Some(knockout) => (None, knockout),
                None => {
                    let knockout = Variant::Knockout {
                        gesture: first.trace.last_input(),
                        patience: Some(first.needed * 2 + MARGIN),
                    };
                    let (second, knockout) = both(|| rig.trial(check, Variant::Again), || rig.trial(check, knockout));
                    (Some(second?), knockout?)
                }
            };
            match second.as_ref().and_then(unsteady).or_else(|| survived(&first, &knockout)) {
                Some(doubt) => (Ruling::Unproven, format!("{doubt}{}", matched(&first, |_| true))),
                // A knockout vouches for most matches. A pattern, though, can run on through a whole section's text.
                None => {
                    (Ruling::Admitted, matched(&first, |it| !first.has_act || it.contains("getByText(/")).trim().into())
                }
            }
        }
    };
    Ok(Judgment { ruling, message, picture })
}

/// Why the first run ends the matter, if it does.
fn objection(first: &Trial) -> Option<(Ruling, String)> {
    let unproven = |why: &str| Some((Ruling::Unproven, why.to_owned()));
    match &first.fate {
        Fate::Failed(Defeat::Absent | Defeat::Wrong, message) => Some((Ruling::Failed, message.clone())),
        Fate::Failed(Defeat::Own, message) | Fate::Void(message) => unproven(message),
        Fate::Passed if first.has_act && first.trace.last_input().is_none() => unproven("`act` sends no input"),
        Fate::Passed => None,
    }
}

fn unsteady(second: &Trial) -> Option<String> {
    let (Fate::Failed(_, message) | Fate::Void(message)) = &second.fate else { return None };
    Some(format!("it passed once and then did not, so it depends on timing or chance: {message}"))
}

/// Why the knockout does not show that the check can fail, if it does not.
fn survived(first: &Trial, knockout: &Trial) -> Option<String> {
    let reached_assert = knockout.trace.phase == Some(Phase::Assert);
    match &knockout.fate {
        Fate::Void(message) => Some(message.clone()),
        Fate::Failed(_, message) if !reached_assert => Some(format!("its knockout failed before `assert`: {message}")),
        _ if first.has_control && knockout.trace.last_input().is_none() => {
            Some("`control` sends no input; where `act` has only one, leave `control` out".into())
        }
        _ if first.has_act && !first.has_control && knockout.trace.left_out != first.trace.last_input() => {
            Some("its last input could not be left out, since `act` takes another course each time".into())
        }
        Fate::Failed(..) if knockout.trace.stumbled && knockout.trace.waits < first.trace.waits => Some(
            "without its last input `act` throws before it has let time pass, so time alone may be the cause. \
             Move what it reads or expects after that input to `assert`"
                .into(),
        ),
        Fate::Failed(..) => None,
        Fate::Passed if first.has_control => {
            Some("`assert` also passes after `control`, so it cannot tell the two apart".into())
        }
        Fate::Passed if first.has_act => Some(format!(
            "`assert` also passes with the last input of `act` left out (its last {}), so it does not show that \
             input's effect. Assert what that input changes or, if it must change nothing, give `control`",
            knockout.trace.left_out_call
        )),
        Fate::Passed => Some("`assert` also passes on a blank page".into()),
    }
}

fn matched(trial: &Trial, is_shown: impl Fn(&str) -> bool) -> String {
    let shown: Vec<&str> = trial.trace.matched.iter().map(String::as_str).filter(|it| is_shown(it)).collect();
    if shown.is_empty() { String::new() } else { format!("\nFirst matches: {}", shown.join("; ")) }
}

//! The limits that are checked before each request.

use super::Pause;
use crate::domain::conversation::Conversation;
use crate::domain::ledger;
use crate::domain::money::{Price, Usd};
use crate::domain::state::State;
use crate::journal::Journal;

/// A reply with less room than this would be paid for and do nothing.
const LEAST_OUTPUT: u64 = 200;
/// An agent is stopped after this many turns running that repeat a recent one, or have no program.
const MAX_IDLE_TURNS: u32 = 4;

/// The output tokens that the run can still pay for, after a prompt of this size.
pub fn output_allowance(journal: &Journal, price: Option<&Price>, prompt_tokens: u64) -> Result<u64, String> {
    let (mut spent, limits) = (*journal.pledged.lock(), journal.state().settings.limits);
    spent += journal.state().ledger.total;
    let (room, limit) = match price {
        Some(price) => (
            price.affordable_output(Usd(limits.budget.0 - spent.priced.0), prompt_tokens),
            format!("the budget of {} is reached ({spent} spent); raise --budget to go on", limits.budget),
        ),
        None => (
            limits.max_tokens.saturating_sub(spent.unpriced_tokens),
            format!("the cap of {} tokens is reached; raise --max-tokens to go on", ledger::count(limits.max_tokens)),
        ),
    };
    if room < LEAST_OUTPUT { Err(limit) } else { Ok(room) }
}

/// Checks the caps on turns and time, and that the agent is getting somewhere.
pub(super) fn check_progress(state: &State, conversation: &Conversation) -> Result<(), Pause> {
    let limits = state.settings.limits;
    if state.step_turns >= limits.max_turns {
        Err(Pause::because(format!("this step has taken its {} turns; raise --max-turns to go on", limits.max_turns)))
    } else if state.ledger.total.time.as_secs_f64() >= limits.max_hours * 3600.0 {
        Err(Pause::because(format!("the run has worked for {} hours; raise --max-hours to go on", limits.max_hours)))
    } else if conversation.idle_turns >= MAX_IDLE_TURNS {
        Err(Pause::because("the agent keeps repeating itself, or writing no program; steer it, or change its model"))
    } else {
        Ok(())
    }
}

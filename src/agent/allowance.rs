//! The limits that are checked before each request.

use std::sync::Arc;

use super::Pause;
use crate::domain::conversation::Conversation;
use crate::domain::ledger::{self, Bill, Pledge};
use crate::domain::money::{Usage, Usd};
use crate::domain::state::State;
use crate::journal::Journal;
use crate::llm::Model;

/// A reply with less room than this would be paid for and do nothing.
const LEAST_OUTPUT: u64 = 200;
/// An agent is stopped after this many turns running that repeat a recent one, or have no program.
const MAX_IDLE_TURNS: u32 = 4;

/// Sets aside the price of a request, with a reply as near to `wanted` tokens as the run can still pay for.
pub fn pledge(journal: &Journal, model: &Model, prompt_tokens: u64, wanted: u64) -> Result<Arc<Pledge>, String> {
    let limits = journal.state().settings.limits;
    journal.pledge(|spent| {
        let (room, limit) = match model.facts().price {
            Some(price) => (
                price.affordable_output(Usd(limits.budget.0 - spent.priced.0), prompt_tokens),
                format!("the budget of {} is reached ({spent} spent); raise --budget to go on", limits.budget),
            ),
            None => (
                limits.max_tokens.saturating_sub(spent.unpriced_tokens + prompt_tokens),
                format!(
                    "the cap of {} tokens is reached; raise --max-tokens to go on",
                    ledger::count(limits.max_tokens)
                ),
            ),
        };
        let max_output = room.min(wanted).min(model.facts().max_output);
        let most = bill(model, Usage { input: prompt_tokens, output: max_output, ..Usage::default() }).into();
        if room < LEAST_OUTPUT { Err(limit) } else { Ok(Pledge { max_output, most }) }
    })
}

/// What a model charges for this.
pub fn bill(model: &Model, usage: Usage) -> Bill {
    Bill { usage, cost: model.facts().price.map(|price| price.cost(&usage)) }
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

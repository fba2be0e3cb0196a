//! When a conversation should give way to a new one.

use crate::domain::conversation::Conversation;
use crate::domain::money::{Usage, Usd};
use crate::llm::Facts;

/// The share of the window that may fill. The rest is for one more turn and the handoff.
const WINDOW_SHARE: f64 = 0.7;
/// Models lose coherence, and some cost more, long before a window of a million tokens is full.
const MAX_TOKENS: u64 = 220_000;
/// Requests have a limit in bytes too, and some APIs one on the count of pictures.
const MAX_PICTURES: usize = 40;
/// A conversation whose history costs this much to send again is cheaper to summarise. It happens with no cache.
const MAX_CARRYING_COST: Usd = Usd(0.3);
/// It must have grown by this many tokens for a new one to be any cheaper.
const LEAST_GROWTH: u64 = 30_000;
/// A successor gets this many turns, so that a seed that is itself large cannot make the run do nothing but hand off.
const LEAST_TURNS: u32 = 3;

pub(super) fn is_due(conversation: &Conversation, facts: &Facts) -> bool {
    if conversation.turns == 0 || (conversation.legacy.is_some() && conversation.turns < LEAST_TURNS) {
        return false;
    }
    let usage = conversation.last_bill.usage;
    let too_long = usage.total() > MAX_TOKENS.min((facts.context as f64 * WINDOW_SHARE) as u64);
    let carried = Usage { output: 0, cache_write: 0, cache_read: usage.cache_read + usage.cache_write, ..usage };
    let too_dear = facts.price.is_some_and(|price| price.cost(&carried) > MAX_CARRYING_COST)
        && usage.prompt() > conversation.first_prompt + LEAST_GROWTH;
    too_long || too_dear || conversation.pictures().count() >= MAX_PICTURES
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::conversation::Legacy;
    use crate::domain::message::{Message, Part, Picture};
    use crate::domain::money::Price;

    fn after(usage: Usage) -> Conversation {
        let mut conversation = Conversation::default();
        (conversation.turns, conversation.first_prompt, conversation.last_bill.usage) = (1, 5_000, usage);
        conversation
    }

    fn model(context: u64) -> Facts {
        let price = Price { input: 4.0, output: 20.0, cache_read: Some(0.2), cache_write: Some(8.0), long: None };
        Facts { context, max_output: 32_000, vision: true, price: Some(price), listed: true }
    }

    #[test]
    fn a_history_that_is_cheap_from_the_cache_is_too_dear_without_it() {
        assert!(!is_due(&after(Usage { cache_read: 100_000, ..Usage::default() }), &model(1_000_000)));
        assert!(is_due(&after(Usage { input: 100_000, ..Usage::default() }), &model(1_000_000)));
    }

    #[test]
    fn it_is_due_well_before_the_window_but_not_at_once_for_a_successor() {
        let mut conversation = after(Usage { cache_read: 100_000, ..Usage::default() });
        assert!(is_due(&conversation, &model(128_000)));
        conversation.legacy = Some(Legacy::Recap(String::new()));
        assert!(!is_due(&conversation, &model(128_000)));
    }

    #[test]
    fn many_pictures_make_it_due() {
        let mut conversation = after(Usage::default());
        conversation.messages.push(Message::User(vec![Part::Picture(Picture("a.jpg".into())); MAX_PICTURES]));
        assert!(is_due(&conversation, &model(1_000_000)));
    }
}

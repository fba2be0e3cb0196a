//! Token counts for requests whose API reported none, as most do not when a reply is cut.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::domain::money::Usage;

/// About what a desktop screenshot costs.
pub(super) const PICTURE_TOKENS: u64 = 1500;
/// The shortest cache lifetime of any provider.
const CACHE_LIFETIME: Duration = Duration::from_secs(300);
const REMEMBERED_CONVERSATIONS: usize = 32;

/// Code takes about 3.5 bytes a token and prose more, so this errs high.
pub(super) fn tokens(bytes: usize) -> u64 {
    (bytes as u64 * 2).div_ceil(7)
}

#[derive(Debug)]
struct Turn {
    conversation: String,
    guessed: u64,
    usage: Usage,
    at: Instant,
}

/// The last turn of recent conversations. With it, only what is new in a request needs guessing.
#[derive(Debug, Default)]
pub(super) struct Estimator {
    turns: Mutex<VecDeque<Turn>>,
}

impl Estimator {
    /// The input of a request whose size, from its bytes alone, is `guessed` tokens.
    pub fn input(&self, conversation: &str, guessed: u64) -> Usage {
        let turns = self.turns.lock();
        let Some(last) = turns.iter().find(|turn| turn.conversation == conversation && turn.guessed <= guessed) else {
            return Usage { input: guessed, estimated: true, ..Usage::default() };
        };
        // A cache hit is assumed only where the API has shown that it caches.
        let is_warm = last.usage.cache_read + last.usage.cache_write > 0 && last.at.elapsed() < CACHE_LIFETIME;
        let cache_read = if is_warm { last.usage.prompt() } else { 0 };
        let fresh = last.usage.prompt() - cache_read + (guessed - last.guessed);
        let (input, cache_write) = if last.usage.cache_write > 0 { (0, fresh) } else { (fresh, 0) };
        Usage { input, cache_read, cache_write, output: 0, estimated: true }
    }

    pub fn record(&self, conversation: String, guessed: u64, usage: Usage) {
        let mut turns = self.turns.lock();
        turns.retain(|turn| turn.conversation != conversation);
        turns.push_front(Turn { conversation, guessed, usage, at: Instant::now() });
        turns.truncate(REMEMBERED_CONVERSATIONS);
    }
}

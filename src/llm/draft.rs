//! A reply as it arrives, and the fold that makes history of it wherever it ends.

use serde::{Deserialize, Serialize};

use super::Error;
use super::estimate::tokens;
use crate::domain::message::{Block, Call, Reply};
use crate::domain::money::Usage;

/// One step of a reply, the same on every protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delta {
    /// The API accepted the request. This is our estimate of its input, which stands until the API reports one.
    Accepted(Usage),
    /// See [`Block::Retold`].
    Retold,
    /// Reasoning, for display. What goes back to the API is a [`Delta::Native`].
    Thought(String),
    /// A complete [`Block::Native`].
    Native(String),
    /// More prose.
    Text(String),
    /// A call with this id begins.
    Call(String),
    /// The [`Call::native`] of the latest call.
    CallNative(String),
    /// More source of the latest call.
    Program(String),
    /// The latest call is complete.
    CallEnd,
    /// The API's count so far. It is marked as estimated while the output is still growing.
    Usage(Usage),
    /// The reply is over.
    Stop(Stop),
}

/// Why a reply ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The model finished: with a call, with prose, or with nothing.
    Done,
    /// It reached the limit on output.
    TokenLimit,
    /// The model or its provider declined, for this reason if one was given.
    Refusal(String),
    /// The model finished, but its first call cannot be used. The text tells the model why.
    Malformed(String),
    /// We stopped reading, or were killed.
    Cut,
    /// The cancellation token was triggered.
    Cancelled,
    /// The request failed, before the reply or in the middle of it.
    Broken(Error),
}

/// A turn that is over.
#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    /// Fit to be appended to the history however the turn ended, followed by a result for each call.
    pub reply: Reply,
    /// What the turn is billed for. It is zero if the API never accepted the request.
    pub usage: Usage,
    /// Why it ended.
    pub stop: Stop,
    /// Whether the first call's program is all there. If not, its last statement must not run.
    pub whole: bool,
}

/// Folds [`Delta`]s, live or read back from a disk, into a [`Completion`].
#[derive(Debug, Default)]
pub struct Draft {
    reply: Reply,
    calls: usize,
    usage: Usage,
    stop: Option<Stop>,
    written_bytes: usize,
    thought_bytes: usize,
    native_bytes: usize,
}

impl Draft {
    /// Takes in the next delta. Returns the text that it adds to the first call's program, the only one that runs.
    pub fn push<'a>(&mut self, delta: &'a Delta) -> Option<&'a str> {
        match delta {
            Delta::Accepted(usage) | Delta::Usage(usage) => self.usage = *usage,
            Delta::Retold => self.reply.blocks.push(Block::Retold),
            Delta::Thought(text) => self.thought_bytes += text.len(),
            Delta::Native(json) => {
                self.native_bytes += json.len();
                self.reply.blocks.push(Block::Native(json.clone()));
            }
            Delta::Text(text) => {
                self.written_bytes += text.len();
                match self.reply.blocks.last_mut() {
                    Some(Block::Text(prose)) => prose.push_str(text),
                    _ => self.reply.blocks.push(Block::Text(text.clone())),
                }
            }
            Delta::Call(id) => {
                self.calls += 1;
                self.written_bytes += id.len();
                self.reply.blocks.push(Block::Call(Call { id: id.clone(), unfinished: true, ..Call::default() }));
            }
            Delta::CallNative(json) => self.latest_call()?.native = Some(json.clone()),
            Delta::Program(text) => {
                self.written_bytes += text.len();
                self.latest_call()?.program.push_str(text);
                return (self.calls == 1).then_some(text);
            }
            Delta::CallEnd => self.latest_call()?.unfinished = false,
            Delta::Stop(stop) => self.stop = Some(stop.clone()),
        }
        None
    }

    /// The turn as far as it got. With no [`Delta::Stop`] it counts as cut.
    pub fn finish(self) -> Completion {
        let mut usage = self.usage;
        if usage.estimated {
            usage.output = usage.output.max(self.output_tokens());
        }
        let whole = self.is_whole() && !matches!(self.stop, Some(Stop::Refusal(_)));
        Completion { reply: self.reply, usage, stop: self.stop.unwrap_or(Stop::Cut), whole }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.reply.calls().next().is_some_and(|call| !call.unfinished)
    }

    /// Reasoning is seen as text, as a sealed block, or as both, and the larger is the better guide to its length.
    pub(super) fn output_tokens(&self) -> u64 {
        tokens(self.written_bytes + self.thought_bytes.max(self.native_bytes))
    }

    fn latest_call(&mut self) -> Option<&mut Call> {
        self.reply.blocks.iter_mut().rev().find_map(|block| match block {
            Block::Call(call) => Some(call),
            _ => None,
        })
    }
}

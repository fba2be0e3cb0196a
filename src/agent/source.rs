//! Where replies come from: a model, or a recording of one.

use std::sync::Arc;

use super::{allowance, rollover};
use crate::domain::conversation::Conversation;
use crate::domain::ledger::Bill;
use crate::domain::message::{Block, Call, Reply};
use crate::domain::money::{Usage, Usd};
use crate::domain::recording::{Recording, Take};
use crate::domain::state::State;
use crate::llm::{Completion, Model, Stop};

/// The author of a role's replies.
#[derive(Clone)]
pub enum Source {
    /// A model, asked now.
    Live(Box<Model>),
    /// An earlier run's replies. They cost nothing.
    Recorded(Arc<Recording>),
}

impl Source {
    /// Whether what its replies cost is known.
    pub fn is_priced(&self) -> bool {
        self.bill(Usage::default()).cost.is_some()
    }

    pub(super) fn bill(&self, usage: Usage) -> Bill {
        match self {
            Self::Live(model) => allowance::bill(model, usage),
            Self::Recorded(_) => Bill { usage, cost: Some(Usd(0.0)) },
        }
    }

    pub(super) fn is_due_to_close(&self, conversation: &Conversation, state: &State) -> bool {
        match self {
            Self::Live(model) => rollover::is_due(conversation, model.facts()),
            Self::Recorded(recording) => recording.take(state).is_some_and(|take| take.closing),
        }
    }
}

/// A recorded reply, as if it had just arrived.
pub(super) fn replayed(take: &Take, turn: u64) -> Completion {
    let call = |program: &String| Call {
        id: format!("turn_{turn}"),
        program: program.clone(),
        unfinished: take.cut,
        native: None,
    };
    let prose = Some(take.text.clone()).filter(|text| !text.is_empty()).map(Block::Text);
    let reply = Reply { blocks: prose.into_iter().chain(take.program.iter().map(call).map(Block::Call)).collect() };
    Completion { reply, usage: take.usage, stop: Stop::Done, whole: !take.cut }
}

//! The loop of one agent on one step: ask, run the reply while it streams, store the turn. It knows no role names.

mod allowance;
mod recover;
mod rollover;
mod source;
mod turn;

use std::fmt::Display;

use tokio_util::sync::CancellationToken;

pub use self::allowance::{bill, pledge};
pub use self::source::Source;
use crate::domain::conversation::{Conversation, Opening, Stage, Talk};
use crate::domain::event::Event;
use crate::domain::job::Role;
use crate::domain::message::Part;
use crate::domain::state::State;
use crate::journal::Journal;
use crate::llm::gateway::Tape;
use crate::script::{self, Input};
use crate::tool::Tool;

/// The turns that an agent gets to hand off in, before its successor is seeded without.
const CLOSING_TURNS: u32 = 3;

/// Why work stops before its step has ended.
#[derive(Debug)]
pub enum Pause {
    /// The user interrupted.
    Interrupted,
    /// A limit was reached, or the fault is ours. The text gives the cause and the next step.
    Because(String),
}

/// What the loop needs to have said, without knowing the words.
#[derive(Clone, Copy, Debug)]
pub enum Cue {
    /// The user's new messages.
    Steering,
    /// The request to hand off.
    Closing,
    /// The answer to a reply with no program.
    Reminder,
    /// What a program that was interrupted may have left behind.
    Interruption,
}

/// An agent at work on the step that began last.
pub struct Agent<'a> {
    /// Whose conversation it holds.
    pub role: Role,
    /// Where its replies come from.
    pub source: &'a Source,
    /// What runs them.
    pub tool: &'a Tool,
    /// The prefix that a new conversation gets.
    pub opening: Opening,
    /// Words the step, with all that a new conversation needs to know.
    pub brief: &'a dyn Fn() -> Result<Vec<Part>, Pause>,
    /// Words a cue.
    pub say: &'a dyn Fn(Cue) -> Result<String, Pause>,
    /// Stops it.
    pub cancel: &'a CancellationToken,
}

impl Agent<'_> {
    /// Takes turns until one submits the step's result.
    pub fn work(&self) -> Result<(), Pause> {
        self.recover()?;
        self.restore_memory();
        self.connect_app()?;
        while !self.journal().state().step_done {
            if self.cancel.is_cancelled() {
                return Err(Pause::Interrupted);
            }
            self.journal().take_messages()?;
            match self.preamble()? {
                Some(talk) => self.journal().append(Event::Talk(talk))?,
                None => self.take_turn()?,
            }
        }
        Ok(())
    }

    /// The next thing that must be said before the model is asked, if anything must.
    fn preamble(&self) -> Result<Option<Talk>, Pause> {
        let state = self.journal().state();
        let is_ours =
            |it: &&Conversation| it.opening.topic == self.opening.topic && it.opening.model == self.opening.model;
        let Some(conversation) = state.conversations.get(&self.role).filter(is_ours) else {
            return Ok(Some(Talk::Opened(self.opening.clone())));
        };
        Ok(match conversation.stage {
            Stage::Closed(_) => Some(Talk::Opened(self.opening.clone())),
            Stage::Closing(CLOSING_TURNS..) => Some(Talk::Abandoned),
            Stage::Closing(_) => None,
            Stage::Open if self.source.is_due_to_close(conversation, &state) => {
                Some(Talk::Closing((self.say)(Cue::Closing)?))
            }
            Stage::Open if !conversation.briefed => Some(Talk::Briefed((self.brief)()?)),
            Stage::Open if conversation.heard < state.steering.len() => Some(Talk::Steered((self.say)(Cue::Steering)?)),
            Stage::Open => None,
        })
    }

    /// Gives the host what earlier programs left for the next, which a new process or a new commit's host lacks.
    fn restore_memory(&self) {
        let (store, pending) = self.read(|_, conversation| (conversation.store.clone(), conversation.pending.clone()));
        *self.tool.host.store() = store;
        let blocks = pending.map(|(call, line)| {
            script::blocks_after(&call.program, line, if call.unfinished { Input::Cut } else { Input::Whole })
        });
        *self.tool.host.pending() = blocks.unwrap_or_default();
    }

    /// Has the app's own calls to a model recorded or, in a replay, answered as they were in the rest of this step.
    /// A call need not fall in the same turn both times, so the turns' tapes are joined.
    fn connect_app(&self) -> Result<(), Pause> {
        match (self.tool.host.line(), self.source) {
            (None, _) => {}
            (Some(line), Source::Live(_)) => line.record(),
            (Some(line), Source::Recorded(recording)) => {
                let state = self.journal().state();
                line.replay(Tape::read(recording.takes_left(&state).filter_map(|take| take.tape.as_deref()))?);
            }
        }
        Ok(())
    }

    fn journal(&self) -> &Journal {
        &self.tool.journal
    }

    fn read<T>(&self, read: impl FnOnce(&State, &Conversation) -> T) -> T {
        let state = self.journal().state();
        read(&state, state.conversations.get(&self.role).unwrap_or(&Conversation::default()))
    }
}

impl Pause {
    /// A pause with this cause.
    pub fn because(cause: impl Display) -> Self {
        Self::Because(cause.to_string())
    }
}

/// An error that reaches the loop is neither the model's nor the app's.
impl<E: std::error::Error> From<E> for Pause {
    fn from(error: E) -> Self {
        Self::because(error)
    }
}

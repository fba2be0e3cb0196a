//! One agent's conversation. Its history only grows; the only way to shrink it is to open another.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::ledger::Bill;
use super::message::{Call, Message, Part, Picture, Reply};
use super::submission::{Handoff, Submission};

/// How many earlier turns a turn is compared with to notice a loop.
const REMEMBERED_TURNS: usize = 4;
/// How much of a program or a result a recap quotes.
const RECAP_CHARS: usize = 2000;

/// What stays the same for the whole of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    /// Steps with the same topic share a conversation.
    pub topic: String,
    /// `provider/name`.
    pub model: String,
    /// The system prompt.
    pub system: String,
    /// The description of the one tool.
    pub tool: String,
}

/// One reply, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// What the model said.
    pub reply: Reply,
    /// A result for each call, or a reminder if there was none.
    pub answers: Vec<Message>,
    /// What it cost.
    pub bill: Bill,
    /// How its program ended.
    pub end: TurnEnd,
    /// The program's `store` as JSON, if it changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub store: Option<String>,
    /// The line after which the program's blocks were left for `fs.applyPending()`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending_after: Option<usize>,
    /// The replies that the app itself got from a model meanwhile, for a replay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tape: Option<String>,
    /// What it submitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submission: Option<Submission>,
}

impl Turn {
    /// A turn that has cost nothing and left nothing.
    pub fn new(reply: Reply, end: TurnEnd) -> Self {
        Self {
            reply,
            answers: Vec::new(),
            bill: Bill::default(),
            end,
            store: None,
            pending_after: None,
            tape: None,
            submission: None,
        }
    }
}

/// How a turn's program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnEnd {
    /// It ran to its end, returned or submitted.
    Ran,
    /// It threw.
    Threw,
    /// Its text broke off, or the harness stopped.
    Interrupted,
    /// There was no program.
    NoCall,
}

/// A change to a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Talk {
    /// A new conversation begins.
    Opened(Opening),
    /// The agent is given the step at work.
    Briefed(Vec<Part>),
    /// The agent is given the user's messages that wait.
    Steered(String),
    /// The agent is asked for a handoff or a summary.
    Closing(String),
    /// The conversation cannot go on, and has left no handoff.
    Abandoned,
    /// The agent took a turn.
    Turn(Box<Turn>),
}

/// How near its end a conversation is.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Stage {
    /// At work.
    #[default]
    Open,
    /// Asked for a handoff, this many turns ago.
    Closing(u32),
    /// Over.
    Closed(Option<Handoff>),
}

/// What a conversation got from the one before it on the same topic.
#[derive(Clone, Debug, PartialEq)]
pub enum Legacy {
    /// Its own account.
    Handoff(Handoff),
    /// The start of its last program and result, where it could give none.
    Recap(String),
}

/// A conversation as it stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    /// Its fixed prefix.
    pub opening: Opening,
    /// How many conversations its role has had, this one included.
    pub number: u32,
    /// Its history.
    pub messages: Vec<Message>,
    /// How near its end it is.
    pub stage: Stage,
    /// Whether it has been given the step at work.
    pub briefed: bool,
    /// How many of the user's messages it has been given.
    pub heard: usize,
    /// What it took over.
    pub legacy: Option<Legacy>,
    /// The turns so far.
    pub turns: u32,
    /// The input tokens of its first request.
    pub first_prompt: u64,
    /// The last request.
    pub last_bill: Bill,
    /// The programs' `store` as JSON. It outlives the conversation.
    pub store: Option<String>,
    /// The last call, and the line of its program after which blocks wait. They outlive the conversation.
    pub pending: Option<(Call, usize)>,
    /// How many turns running have had no program, or repeated a recent one.
    pub idle_turns: u32,
    recent: Vec<u64>,
}

impl Conversation {
    /// Records a change.
    pub fn apply(&mut self, talk: Talk) {
        match talk {
            Talk::Opened(opening) => {
                let legacy = self.bequest().filter(|_| self.opening.topic == opening.topic);
                let (store, pending) = (self.store.take(), self.pending.take());
                *self = Self { opening, number: self.number + 1, legacy, store, pending, ..Self::default() };
            }
            Talk::Briefed(parts) => {
                self.messages.push(Message::User(parts));
                self.briefed = true;
            }
            Talk::Steered(text) => self.messages.push(Message::User(vec![Part::Text(text)])),
            Talk::Closing(text) => {
                self.messages.push(Message::User(vec![Part::Text(text)]));
                self.stage = Stage::Closing(0);
            }
            Talk::Abandoned => self.stage = Stage::Closed(None),
            Talk::Turn(turn) => self.take_turn(*turn),
        }
    }

    /// Starts afresh on noticing loops, as after the user has stepped in.
    pub fn forgive(&mut self) {
        self.idle_turns = 0;
        self.recent.clear();
    }

    /// The pictures in its history.
    pub fn pictures(&self) -> impl Iterator<Item = &Picture> {
        self.messages.iter().flat_map(pictures)
    }

    fn bequest(&mut self) -> Option<Legacy> {
        if let Stage::Closed(Some(handoff)) = &self.stage {
            return Some(Legacy::Handoff(handoff.clone()));
        }
        let last_turn = self.messages.iter().rposition(|message| matches!(message, Message::Model(_)));
        let recap = last_turn.map(|at| self.messages[at..].iter().flat_map(quote).collect::<Vec<_>>().join("\n\n"));
        recap.map(Legacy::Recap).or(self.legacy.take())
    }

    fn take_turn(&mut self, turn: Turn) {
        let call = turn.reply.calls().next();
        self.notice_loop(call.map(|call| call.program.as_str()));
        if let Stage::Closing(turns) = &mut self.stage {
            *turns += 1;
        } else if let Some(call) = call {
            self.pending = turn.pending_after.map(|line| (call.clone(), line));
        }
        if let Some(Submission::Handoff(handoff)) = turn.submission {
            self.stage = Stage::Closed(Some(handoff));
        }
        if self.turns == 0 {
            self.first_prompt = turn.bill.usage.prompt();
        }
        self.turns += 1;
        self.last_bill = turn.bill;
        self.store = turn.store.or(self.store.take());
        self.messages.push(Message::Model(turn.reply));
        self.messages.extend(turn.answers);
    }

    fn notice_loop(&mut self, program: Option<&str>) {
        let mut hasher = DefaultHasher::new();
        program.hash(&mut hasher);
        let fingerprint = hasher.finish();
        let is_idle = program.is_none() || self.recent.contains(&fingerprint);
        self.idle_turns = if is_idle { self.idle_turns + 1 } else { 0 };
        self.recent.insert(0, fingerprint);
        self.recent.truncate(REMEMBERED_TURNS);
    }
}

/// The pictures in a message.
pub fn pictures(message: &Message) -> impl Iterator<Item = &Picture> {
    message.parts().iter().filter_map(|part| match part {
        Part::Picture(picture) => Some(picture),
        Part::Text(_) => None,
    })
}

fn quote(message: &Message) -> Vec<String> {
    let tagged =
        |tag: &str, text: &str| format!("<{tag}>\n{}\n</{tag}>", text.chars().take(RECAP_CHARS).collect::<String>());
    match message {
        Message::Model(reply) => reply.calls().map(|call| tagged("program", &call.program)).collect(),
        Message::Result { parts, .. } => parts
            .iter()
            .filter_map(|part| if let Part::Text(text) = part { Some(tagged("result", text)) } else { None })
            .collect(),
        Message::User(_) => Vec::new(),
    }
}

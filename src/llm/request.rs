//! What is asked of a model, and its history arranged as the turns that every protocol is written from.

use std::path::Path;

use super::estimate::{PICTURE_TOKENS, tokens};
use super::picture::PictureFile;
use crate::domain::message::{Block, Message, Part, Reply};

/// The one tool. Its input is a program.
#[derive(Clone, Copy, Debug)]
pub struct Tool<'a> {
    /// The name that the model calls.
    pub name: &'a str,
    /// The API that programs are written against.
    pub description: &'a str,
}

/// One turn's input. Within a conversation only `messages` may change, by growing, and `max_output`.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The system prompt.
    pub system: &'a str,
    /// The tool.
    pub tool: Tool<'a>,
    /// The history. Every call in it needs its result, before any other message.
    pub messages: &'a [Message],
    /// The folder that holds the history's pictures.
    pub pictures: &'a Path,
    /// The most output tokens to pay for. The model's own limit applies too.
    pub max_output: u64,
    /// The same for all requests of a conversation, and different from that of others.
    pub cache_key: &'a str,
}

/// A piece of input. Its text is never blank, which some APIs refuse.
pub(super) enum Piece<'a> {
    Text(&'a str),
    Picture(PictureFile),
}

pub(super) enum Turn<'a> {
    User(Vec<Piece<'a>>),
    Model(&'a Reply),
    /// The results of all calls in the turn before, by call id.
    Results(Vec<(&'a str, Vec<Piece<'a>>)>),
}

impl<'a> Request<'a> {
    /// The size of the input in tokens, judged from its bytes.
    pub fn estimated_tokens(&self) -> u64 {
        let mut bytes = self.system.len() + self.tool.description.len();
        let mut pictures = 0;
        for message in self.messages {
            if let Message::Model(reply) = message {
                bytes += reply.blocks.iter().map(block_bytes).sum::<usize>();
            }
            for part in message.parts() {
                match part {
                    Part::Text(text) => bytes += text.len(),
                    Part::Picture(_) => pictures += 1,
                }
            }
        }
        tokens(bytes) + pictures * PICTURE_TOKENS
    }

    /// Whether the last reply holds a call that was cut, which is one that the API has yet to accept.
    pub(super) fn follows_a_cut(&self) -> bool {
        self.replies().next_back().is_some_and(|reply| reply.calls().any(|call| call.unfinished))
    }

    /// A reply with no blocks may be of a request that never reached the API, so it shows nothing to be accepted.
    fn replies(&self) -> impl DoubleEndedIterator<Item = &'a Reply> {
        self.messages.iter().filter_map(|message| match message {
            Message::Model(reply) if !reply.blocks.is_empty() => Some(reply),
            _ => None,
        })
    }

    /// The history as it is sent. A retold reply and its results become user messages.
    pub(super) fn turns(&self, vision: bool, retell_last: bool) -> Vec<Turn<'a>> {
        let mut marks = self.replies().skip(1).map(|next| next.blocks.first() == Some(&Block::Retold));
        let mut is_retold = false;
        let mut turns = Vec::with_capacity(self.messages.len());
        for message in self.messages {
            match message {
                Message::Model(reply) => {
                    is_retold = !reply.blocks.is_empty() && marks.next().unwrap_or(retell_last);
                    turns.push(if is_retold { retell(reply) } else { Turn::Model(reply) });
                }
                Message::Result { call, parts } if !is_retold => {
                    let result = (call.as_str(), self.pieces(parts, vision));
                    match turns.last_mut() {
                        Some(Turn::Results(results)) => results.push(result),
                        _ => turns.push(Turn::Results(vec![result])),
                    }
                }
                Message::User(parts) | Message::Result { parts, .. } => {
                    turns.push(Turn::User(self.pieces(parts, vision)))
                }
            }
        }
        turns
    }

    fn pieces(&self, parts: &'a [Part], vision: bool) -> Vec<Piece<'a>> {
        let pieces = parts.iter().filter_map(|part| match part {
            Part::Text(text) => visible(text).map(Piece::Text),
            Part::Picture(picture) if vision => Some(Piece::Picture(PictureFile(self.pictures.join(&picture.0)))),
            Part::Picture(_) => Some(Piece::Text("[A picture is left out here, because you cannot see pictures.]")),
        });
        let pieces: Vec<_> = pieces.collect();
        if pieces.is_empty() { vec![Piece::Text("[no output]")] } else { pieces }
    }
}

fn retell(reply: &Reply) -> Turn<'_> {
    let source = reply.calls().take(1).filter_map(|call| visible(&call.program));
    Turn::User([include_str!("retold.md")].into_iter().chain(source).map(Piece::Text).collect())
}

fn block_bytes(block: &Block) -> usize {
    match block {
        Block::Text(text) | Block::Native(text) => text.len(),
        Block::Call(call) => call.program.len(),
        Block::Retold => 0,
    }
}

pub(super) fn visible(text: &str) -> Option<&str> {
    (!text.trim().is_empty()).then_some(text)
}

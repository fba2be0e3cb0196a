//! A conversation with a model, in the one form that every wire protocol is translated from.

use serde::{Deserialize, Serialize};

/// One entry in a conversation's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// What the harness or the user says.
    User(Vec<Part>),
    /// What the model said.
    Model(Reply),
    /// What came of one call in the reply before it.
    Result {
        /// The [`Call::id`] that this answers.
        call: String,
        /// The program's output.
        parts: Vec<Part>,
    },
}

/// A piece of input for a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Plain text.
    Text(String),
    /// A screenshot.
    Picture(Picture),
}

/// The file name of a PNG or JPEG among a run's blobs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Picture(pub String);

/// One turn of the model, with all that its provider needs to see again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Reply {
    /// In the order in which they came.
    pub blocks: Vec<Block>,
}

/// A piece of a [`Reply`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    /// Prose.
    Text(String),
    /// A call of the one tool.
    Call(Call),
    /// The provider's own JSON, such as signed reasoning. It goes back as it came, and nothing else reads it.
    Native(String),
    /// The API refused the unfinished call of the reply before this one, so that turn is sent as prose.
    Retold,
}

/// A call of the one tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The provider's id for the call.
    pub id: String,
    /// The JavaScript source, as far as it arrived.
    pub program: String,
    /// Whether the source stops short of what the model meant to write.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// A JSON object of the provider's own fields, such as a signature, which go back with the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<String>,
}

impl Message {
    /// A user message of plain text.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User(vec![Part::Text(text.into())])
    }

    /// What the model is given to read. A reply has no such parts.
    pub fn parts(&self) -> &[Part] {
        match self {
            Self::User(parts) | Self::Result { parts, .. } => parts,
            Self::Model(_) => &[],
        }
    }
}

impl Reply {
    /// The tool calls. Each needs a [`Message::Result`].
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Call(call) => Some(call),
            _ => None,
        })
    }

    /// The prose, without the calls.
    pub fn text(&self) -> String {
        let prose = self.blocks.iter().filter_map(|block| match block {
            Block::Text(text) => Some(text.as_str()),
            _ => None,
        });
        prose.collect()
    }
}

//! Streams what the agents were told and did into blocks of data, one for each step, which the page reads on demand.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use serde::Serialize;

use crate::domain::conversation::{Talk, Turn, TurnEnd};
use crate::domain::event::Event;
use crate::domain::ledger::{self, Spend};
use crate::domain::message::{Block, Message, Part, Picture};
use crate::domain::state::State;

/// How many of the latest pictures are remembered, to be embedded if there is room.
const RECENT_PICTURES: usize = 100;

/// Takes a journal's events in order.
pub(super) struct Transcripts {
    out: BufWriter<File>,
    /// A fold cannot be stopped, so the first failure waits for its end.
    failure: Option<io::Error>,
    tallies: Tallies,
    pictures: VecDeque<Picture>,
}

/// The finished blocks.
pub(super) struct Written {
    /// HTML, to be read from the start.
    pub blocks: File,
    pub tallies: Tallies,
    /// The latest pictures, newest first.
    pub pictures: VecDeque<Picture>,
}

/// The steps that have a transcript, by their place in the ledger.
type Tallies = BTreeMap<usize, Tally>;

#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Tally {
    pub turns: u32,
    /// The turns whose program threw or broke off.
    pub failed: u32,
}

/// One line of a block. `page/transcripts.js` reads it.
#[derive(Serialize)]
struct Record<'a> {
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<TurnEnd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bill: Option<String>,
    pieces: Vec<(Piece, &'a str)>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Piece {
    Prompt,
    Tool,
    Prose,
    Program,
    Result,
    Picture,
}

impl Transcripts {
    pub fn new(file: File) -> Self {
        let out = BufWriter::with_capacity(1 << 16, file);
        Self { out, failure: None, tallies: Tallies::new(), pictures: VecDeque::new() }
    }

    pub fn visit(&mut self, event: &Event, before: &State) {
        let (Event::Talk(talk), Some(step), None) = (event, before.ledger.steps.len().checked_sub(1), &self.failure)
        else {
            return;
        };
        if let Some(record) = Record::of(talk, before.step_turns + 1) {
            self.failure = self.append(step, &record).err();
        }
    }

    pub fn finish(mut self) -> io::Result<Written> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.close_block()?;
        let mut blocks = self.out.into_inner()?;
        blocks.rewind()?;
        Ok(Written { blocks, tallies: self.tallies, pictures: self.pictures })
    }

    fn append(&mut self, step: usize, record: &Record<'_>) -> io::Result<()> {
        if !self.tallies.contains_key(&step) {
            self.close_block()?;
            write!(self.out, r#"<script type="application/x-ndjson" id="step-{step}-data">"#)?;
        }
        let tally = self.tallies.entry(step).or_default();
        tally.turns += u32::from(record.end.is_some());
        tally.failed += u32::from(matches!(record.end, Some(TurnEnd::Threw | TurnEnd::Interrupted)));
        for (_, name) in record.pieces.iter().filter(|(piece, _)| *piece == Piece::Picture) {
            self.pictures.push_front(Picture((*name).into()));
            self.pictures.truncate(RECENT_PICTURES);
        }
        // With no `<` in it, no text can end the block or open a comment in it.
        writeln!(self.out, "{}", serde_json::to_string(record)?.replace('<', r"\u003c"))
    }

    fn close_block(&mut self) -> io::Result<()> {
        if self.tallies.is_empty() { Ok(()) } else { writeln!(self.out, "</script>") }
    }
}

impl<'a> Record<'a> {
    fn of(talk: &'a Talk, turn_number: u32) -> Option<Self> {
        let told = |label: &str, pieces| Self { label: label.into(), end: None, bill: None, pieces };
        Some(match talk {
            Talk::Opened(opening) => Self {
                bill: Some(opening.model.clone()),
                ..told("System", vec![(Piece::Prompt, &opening.system), (Piece::Tool, &opening.tool)])
            },
            Talk::Briefed(parts) => told("Brief", pieces(parts, Piece::Prompt).collect()),
            Talk::Steered(text) => told("Steering", vec![(Piece::Prompt, text)]),
            Talk::Closing(text) => told("Closing", vec![(Piece::Prompt, text)]),
            Talk::Turn(turn) => Self::of_turn(turn, turn_number),
            Talk::Abandoned => return None,
        })
    }

    fn of_turn(turn: &'a Turn, number: u32) -> Self {
        let said = turn.reply.blocks.iter().filter_map(|block| match block {
            Block::Text(text) => Some((Piece::Prose, text.as_str())),
            Block::Call(call) => Some((Piece::Program, call.program.as_str())),
            Block::Native(_) | Block::Retold => None,
        });
        let answers = turn.answers.iter().flat_map(|answer| {
            pieces(answer.parts(), if matches!(answer, Message::Result { .. }) { Piece::Result } else { Piece::Prompt })
        });
        let usage = turn.bill.usage;
        let about = if usage.estimated { "~" } else { "" };
        let price = turn.bill.cost.map(|_| format!(" · {}", Spend::from(turn.bill))).unwrap_or_default();
        let bill = format!("{about}{} in · {} out{price}", ledger::count(usage.prompt()), ledger::count(usage.output));
        Self {
            label: format!("Turn {number}"),
            end: Some(turn.end),
            bill: Some(bill),
            pieces: said.chain(answers).collect(),
        }
    }
}

fn pieces(parts: &[Part], text_is: Piece) -> impl Iterator<Item = (Piece, &str)> {
    parts.iter().map(move |part| match part {
        Part::Text(text) => (text_is, text.as_str()),
        Part::Picture(picture) => (Piece::Picture, picture.0.as_str()),
    })
}

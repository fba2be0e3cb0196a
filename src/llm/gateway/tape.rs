//! Recording an app's calls, and playing the replies back in the same order.

use std::collections::VecDeque;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio::sync::oneshot::error::TryRecvError;
use tokio_util::sync::CancellationToken;

use super::admission::Call;
use super::answer::Answer;
use crate::llm::Protocol;

/// The replies that an app got, in the order of its calls. It holds no request, key or address.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tape {
    entries: Vec<Entry>,
}

impl Tape {
    /// Joins stored tapes into one.
    pub fn read<'a>(stored: impl IntoIterator<Item = &'a str>) -> serde_json::Result<Self> {
        let tapes: Vec<Self> = stored.into_iter().map(serde_json::from_str).collect::<Result<_, _>>()?;
        Ok(Self { entries: tapes.into_iter().flat_map(|tape| tape.entries).collect() })
    }

    /// The text to store, unless the app made no call.
    pub fn write(&self) -> serde_json::Result<Option<String>> {
        (!self.is_empty()).then(|| serde_json::to_string_pretty(self)).transpose()
    }

    /// Whether the app made no call.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Entry {
    api: Protocol,
    stream: bool,
    answer: Answer,
}

/// What happened while a tape was in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Playback {
    /// What was recorded. It is empty after a replay.
    pub tape: Tape,
    /// Whether a call went unanswered through no fault of the app: the tape had no reply for it, or, in recording,
    /// the provider failed or the budget was spent. What the app did then proves nothing.
    pub missed: bool,
}

/// Where the reply to one call is recorded. Dropping it unused marks the call as unanswered.
pub(super) type Track = oneshot::Sender<Answer>;

pub(super) enum Cue {
    Live(Option<Track>),
    Play(Answer),
    Miss,
}

#[derive(Default)]
enum Mode {
    #[default]
    Live,
    Record(VecDeque<(Protocol, bool, oneshot::Receiver<Answer>)>),
    Replay {
        left: VecDeque<Entry>,
        missed: bool,
    },
}

/// The state of one line.
#[derive(Default)]
pub(super) struct Deck {
    mode: Mutex<Mode>,
    pub closed: CancellationToken,
}

impl Deck {
    pub fn record(&self) {
        *self.mode.lock() = Mode::Record(VecDeque::new());
    }

    pub fn replay(&self, tape: Tape) {
        *self.mode.lock() = Mode::Replay { left: tape.entries.into(), missed: false };
    }

    pub fn cue(&self, call: &Call) -> Cue {
        match &mut *self.mode.lock() {
            Mode::Live => Cue::Live(None),
            Mode::Record(calls) => {
                let (track, answer) = oneshot::channel();
                calls.push_back((call.protocol, call.streams, answer));
                Cue::Live(Some(track))
            }
            Mode::Replay { left, missed } => {
                let entry = left.pop_front().filter(|entry| (entry.api, entry.stream) == (call.protocol, call.streams));
                *missed |= entry.is_none();
                entry.map_or(Cue::Miss, |entry| Cue::Play(entry.answer))
            }
        }
    }

    pub fn take_recorded(&self) -> Tape {
        let mut tape = Tape::default();
        let Mode::Record(calls) = &mut *self.mode.lock() else { return tape };
        while let Some((api, stream, answer)) = calls.front_mut() {
            match answer.try_recv() {
                Ok(answer) => tape.entries.push(Entry { api: *api, stream: *stream, answer }),
                Err(TryRecvError::Closed) => {}
                Err(TryRecvError::Empty) => break,
            }
            calls.pop_front();
        }
        tape
    }

    pub async fn eject(&self, cancel: &CancellationToken) -> Playback {
        let mode = std::mem::replace(&mut *self.mode.lock(), Mode::Replay { left: VecDeque::new(), missed: false });
        let mut playback = Playback::default();
        match mode {
            Mode::Live => {}
            Mode::Replay { missed, .. } => playback.missed = missed,
            Mode::Record(calls) => {
                for (api, stream, answer) in calls {
                    let answer = cancel.run_until_cancelled(answer).await.and_then(Result::ok);
                    playback.missed |= answer.is_none();
                    playback.tape.entries.extend(answer.map(|answer| Entry { api, stream, answer }));
                }
            }
        }
        playback
    }
}

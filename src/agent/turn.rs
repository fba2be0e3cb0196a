//! One turn: a request, its program run as it streams, and the event that records both.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::recover::Record;
use super::source::{self, Source};
use super::{Agent, Cue, Pause, allowance};
use crate::domain::conversation::{Stage, Talk, Turn, TurnEnd};
use crate::domain::event::{Event, Live};
use crate::domain::ledger::Pledge;
use crate::domain::message::{Message, Part, Reply};
use crate::domain::money::Usage;
use crate::domain::submission::{Handoff, Submission};
use crate::journal::Spool;
use crate::llm::gateway::Line;
use crate::llm::{self, Completion, ErrorKind, Model, Request, Stop};
use crate::script::{End, Fault, Flow, Input, Progress};
use crate::tool::{self, Ran, Running};

const CANCEL_POLL: Duration = Duration::from_millis(50);
const ONE_CALL: &str = "This call did not run: only the first call of a reply does. Put all the work in one program.";

/// A reply, whose program may have begun to run.
struct Answer {
    completion: Completion,
    /// How many bytes of the program have been fed.
    fed: usize,
    /// Held until the reply's bill is in the journal.
    pledge: Option<Arc<Pledge>>,
}

impl Agent<'_> {
    /// A request is sent again only while none of its reply has begun to run.
    pub(super) fn take_turn(&self) -> Result<(), Pause> {
        let mut failures = Vec::new();
        loop {
            self.read(allowance::check_progress)?;
            if self.journal().is_out_of_room() {
                return Err(Pause::because("the disk is full; free some space"));
            }
            let spool = self.journal().spool()?;
            let mut program = self.start_program(&spool);
            let Answer { completion, fed, pledge } = match self.source {
                Source::Live(model) => self.ask(model, &spool, &mut program)?,
                Source::Recorded(recording) => {
                    let state = self.journal().state();
                    let missing = || {
                        Pause::because(format!(
                            "the recording has no reply for turn {} of this step",
                            state.step_turns + 1
                        ))
                    };
                    let completion = source::replayed(recording.take(&state).ok_or_else(missing)?, state.turns);
                    Answer { completion, fed: 0, pledge: None }
                }
            };
            match &completion.stop {
                Stop::Broken(error) if !program.started() && !completion.whole => {
                    self.write_off(completion.usage)?;
                    drop(pledge);
                    if error.kind == ErrorKind::Overflow && self.read(|_, conversation| conversation.turns > 0) {
                        return Ok(self.journal().append(Event::Talk(Talk::Abandoned))?);
                    }
                    failures.push(error.kind);
                    self.wait_to_retry(failures.iter().filter(|kind| **kind == error.kind).count() as u32, error)?;
                }
                Stop::Cancelled if completion.reply.calls().next().is_none() => {
                    return self.write_off(completion.usage);
                }
                _ => return self.conclude(completion, program, fed),
            }
        }
    }

    /// A statement is marked in the spool before it runs, and does not run if it cannot be.
    fn start_program(&self, spool: &Spool) -> Running {
        let (spool, journal, host) = (spool.clone(), Arc::clone(&self.tool.journal), Arc::clone(&self.tool.host));
        self.tool.start(self.cancel.clone(), move |progress| -> Result<(), Fault> {
            let record = match progress {
                Progress::Step(title) => {
                    journal.tell(Live::Doing(title));
                    return Ok(());
                }
                Progress::Started(lines) => Record::Started(lines),
                Progress::Finished(lines) => Record::Finished(lines),
            };
            spool.write(&record).map_err(|error| host.halt(error))
        })
    }

    fn ask(&self, model: &Model, spool: &Spool, program: &mut Running) -> Result<Answer, Pause> {
        // A copy, since the app's own requests are journaled while we wait for the reply to begin.
        let (opening, messages, buffered, name) = self.read(|state, it| {
            (it.opening.clone(), it.messages.clone(), state.settings.buffered, state.job.name.clone())
        });
        let blobs = self.journal().blobs();
        let mut request = Request {
            system: &opening.system,
            tool: llm::Tool { name: tool::NAME, description: &opening.tool },
            messages: &messages,
            pictures: blobs.dir(),
            max_output: 0,
            cache_key: &format!("{name}/{}/{}", self.role, self.read(|_, conversation| conversation.number)),
        };
        let pledge =
            allowance::pledge(self.journal(), model, request.estimated_tokens(), u64::MAX).map_err(Pause::Because)?;
        request.max_output = pledge.max_output;
        let spool = spool.clone();
        // A delta that cannot be spooled makes the next statement's mark fail too, which is where it matters.
        let tap = move |delta: &llm::Delta| drop(spool.write(&Record::Delta(delta.clone())));
        let mut stream = model.stream(&request, tap, self.cancel);
        let mut fed = 0;
        while let Some(text) = stream.next().filter(|_| !buffered) {
            fed += text.len();
            if program.feed(&text) == Flow::Stop {
                return Ok(Answer { completion: stream.cut(), fed, pledge: Some(pledge) });
            }
        }
        Ok(Answer { completion: stream.finish(), fed, pledge: Some(pledge) })
    }

    pub(super) fn write_off(&self, usage: Usage) -> Result<(), Pause> {
        self.journal().clear_spool();
        if usage.total() > 0 {
            self.journal().append(Event::Wasted(self.source.bill(usage)))?;
        }
        Ok(())
    }

    fn wait_to_retry(&self, attempt: u32, error: &llm::Error) -> Result<(), Pause> {
        let delay = llm::retry_delay(attempt, error).ok_or_else(|| Pause::because(error))?;
        self.journal().tell(Live::Waiting { cause: error.to_string(), delay });
        let until = Instant::now() + delay;
        while !self.cancel.is_cancelled() {
            match until.checked_duration_since(Instant::now()) {
                Some(left) => std::thread::sleep(left.min(CANCEL_POLL)),
                None => return Ok(()),
            }
        }
        Err(Pause::Interrupted)
    }

    fn conclude(&self, completion: Completion, mut program: Running, fed: usize) -> Result<(), Pause> {
        let Completion { reply, usage, stop, whole } = completion;
        let Some(call) = reply.calls().next() else {
            let turn = self.turn_without_call(reply, &stop)?;
            return self.store(Turn { bill: self.source.bill(usage), ..turn });
        };
        program.feed(&call.program[fed..]);
        let Ran { outcome, text, pictures, submission, trouble, .. } =
            program.finish(if whole { Input::Whole } else { Input::Cut });
        let (end, remark) = match outcome.end {
            End::Threw(_) => (TurnEnd::Threw, None),
            End::Cut { .. } => (TurnEnd::Interrupted, remark(&stop)),
            _ if trouble.is_some() || outcome.end == End::Cancelled => {
                (TurnEnd::Interrupted, Some((self.say)(Cue::Interruption)?))
            }
            _ => (TurnEnd::Ran, None),
        };
        let mut parts = vec![Part::Text([Some(text), remark].into_iter().flatten().collect::<Vec<_>>().join("\n"))];
        for picture in pictures {
            // A picture that a full disk cannot take must not cost the turn.
            parts.push(
                self.journal().blobs().put(&picture).map_or_else(|error| Part::Text(error.to_string()), Part::Picture),
            );
        }
        let store = self.tool.host.store().clone();
        self.store(Turn {
            answers: answers(&reply, parts),
            bill: self.source.bill(usage),
            end,
            store: store.filter(|store| self.read(|_, conversation| conversation.store.as_ref() != Some(store))),
            pending_after: outcome.pending.first().map(|block| block.lines.first - 1),
            tape: self.app_replies()?,
            submission,
            reply,
        })?;
        trouble.map_or(Ok(()), |trouble| Err(Pause::Because(trouble)))
    }

    /// The replies that the app has had from a model since the last turn.
    fn app_replies(&self) -> Result<Option<String>, Pause> {
        Ok(match self.source {
            Source::Live(_) => self.tool.host.line().map(Line::take_recorded).unwrap_or_default().write()?,
            Source::Recorded(recording) => recording.take(&self.journal().state()).and_then(|take| take.tape.clone()),
        })
    }

    /// Prose is a summary where one was asked for. Anywhere else it ends nothing.
    pub(super) fn turn_without_call(&self, reply: Reply, stop: &Stop) -> Result<Turn, Pause> {
        let is_closing = self.read(|_, conversation| matches!(conversation.stage, Stage::Closing(_)));
        let summary = Some(reply.text()).filter(|text| is_closing && *stop == Stop::Done && !text.trim().is_empty());
        let reminder = (self.say)(if is_closing { Cue::Closing } else { Cue::Reminder })?;
        let reminder =
            Message::user([remark(stop), Some(reminder)].into_iter().flatten().collect::<Vec<_>>().join("\n"));
        Ok(Turn {
            answers: summary.is_none().then_some(reminder).into_iter().collect(),
            submission: summary.map(|state| Submission::Handoff(Handoff { state, next: Vec::new() })),
            ..Turn::new(reply, TurnEnd::NoCall)
        })
    }

    pub(super) fn store(&self, turn: Turn) -> Result<(), Pause> {
        self.journal().append(Event::Talk(Talk::Turn(Box::new(turn))))?;
        self.journal().clear_spool();
        Ok(())
    }
}

/// A result for each call of a reply, of which only the first has run.
pub(super) fn answers(reply: &Reply, first: Vec<Part>) -> Vec<Message> {
    let results = std::iter::once(first).chain(std::iter::repeat_with(|| vec![Part::Text(ONE_CALL.into())]));
    reply.calls().zip(results).map(|(call, parts)| Message::Result { call: call.id.clone(), parts }).collect()
}

/// Tells the model why its reply ended early.
fn remark(stop: &Stop) -> Option<String> {
    match stop {
        Stop::TokenLimit => Some("Your reply reached its token limit. Go on in smaller programs.".into()),
        Stop::Refusal(reason) => Some(format!("The provider stopped your reply. {reason}").trim_end().into()),
        Stop::Malformed(reason) => Some(reason.clone()),
        Stop::Broken(_) => Some("The connection was lost during your reply.".into()),
        Stop::Done | Stop::Cut | Stop::Cancelled => None,
    }
}

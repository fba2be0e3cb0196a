//! What reading a reply has in common on all protocols: its calls, its usage and the verdict on how it ended.

use super::usage::Counts;
use crate::llm::arguments::{Arguments, Ending};
use crate::llm::{Delta, Error, ErrorKind, Stop};

enum OpenCall {
    Json(Arguments),
    FreeForm,
    /// A call of a tool that does not exist. Its input is not a program.
    Unknown(String),
}

#[derive(Default)]
pub(super) struct Assembly {
    /// Not yet handed on.
    pub deltas: Vec<Delta>,
    /// The provider's reason for ending.
    pub reason: Option<Stop>,
    pub is_over: bool,
    pub max_output: u64,
    tool: String,
    call: Option<OpenCall>,
    ids: Vec<String>,
    first_ending: Option<Ending>,
    counts: Counts,
}

impl Assembly {
    pub fn new(tool: &str, max_output: u64) -> Self {
        Self { tool: tool.into(), max_output, ..Self::default() }
    }

    pub fn text(&mut self, delta: fn(String) -> Delta, text: String) {
        if !text.is_empty() {
            self.deltas.push(delta(text));
        }
    }

    pub fn refusal(&mut self, text: &str) {
        match &mut self.reason {
            Some(Stop::Refusal(reason)) => reason.push_str(text),
            reason => *reason = Some(Stop::Refusal(text.into())),
        }
    }

    pub fn open_call(&mut self, id: Option<String>, name: Option<String>, free_form: bool) {
        self.close_call(true);
        // Some servers give calls no id, or all the same one, and results are matched by it.
        let id = id.filter(|id| !id.is_empty() && !self.ids.contains(id));
        let id = id.unwrap_or_else(|| format!("call_{:016x}", fastrand::u64(..)));
        self.ids.push(id.clone());
        self.deltas.push(Delta::Call(id));
        self.call = Some(match name.filter(|name| !name.is_empty() && *name != self.tool) {
            Some(name) => OpenCall::Unknown(name),
            None if free_form => OpenCall::FreeForm,
            None => OpenCall::Json(Arguments::default()),
        });
    }

    pub fn input(&mut self, chunk: &str) {
        let text = match &mut self.call {
            Some(OpenCall::Json(arguments)) => arguments.feed(chunk),
            Some(OpenCall::FreeForm) => chunk.into(),
            Some(OpenCall::Unknown(_)) | None => return,
        };
        self.text(Delta::Program, text);
    }

    /// JSON shows by itself whether it is complete. Free-form input is complete only if the reply goes on or ends well.
    pub fn close_call(&mut self, is_complete: bool) {
        let ending = match self.call.take() {
            None => return,
            Some(OpenCall::Json(arguments)) => arguments.ending(),
            Some(OpenCall::FreeForm) if is_complete => Ending::Whole,
            Some(OpenCall::FreeForm) => Ending::Unfinished,
            Some(OpenCall::Unknown(name)) => {
                Ending::Invalid(format!("there is no tool `{name}`; the only tool is `{}`", self.tool))
            }
        };
        if ending == Ending::Whole {
            self.deltas.push(Delta::CallEnd);
        }
        self.first_ending.get_or_insert(ending);
    }

    /// Counts are final once the provider has said why the reply ended.
    pub fn count(&mut self, counts: Option<Counts>) {
        let Some(counts) = counts else { return };
        self.counts.update(counts);
        self.deltas.extend(self.counts.usage(self.reason.is_some()).map(Delta::Usage));
    }

    pub fn finish(mut self, interruption: Option<Stop>) -> (Vec<Delta>, Stop) {
        let is_spent = self.counts.usage(true).is_some_and(|usage| usage.output >= self.max_output);
        self.close_call(self.reason == Some(Stop::Done) && !is_spent);
        let stop = match (self.reason, interruption, self.first_ending) {
            (_, Some(Stop::Cancelled), _) => Stop::Cancelled,
            // llama.cpp calls a reply that ran out of tokens complete.
            (Some(Stop::Done), _, None | Some(Ending::Unfinished)) if is_spent => Stop::TokenLimit,
            (Some(Stop::Done), _, Some(Ending::Unfinished)) => {
                Stop::Malformed("its arguments end before their JSON does".into())
            }
            (Some(Stop::Done), _, Some(Ending::Invalid(why))) => Stop::Malformed(why),
            (Some(stop), _, _) | (None, Some(stop), _) => stop,
            (None, None, Some(Ending::Whole)) => Stop::Done,
            (None, None, _) => Stop::Broken(Error::new(ErrorKind::Dropped, "the stream ended before the reply did")),
        };
        (self.deltas, stop)
    }
}

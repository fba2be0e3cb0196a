//! Makes a turn of what a killed harness left in the spool. Nothing is run again.

use serde::{Deserialize, Serialize};

use super::turn::answers;
use super::{Agent, Cue, Pause};
use crate::domain::conversation::{Turn, TurnEnd};
use crate::domain::message::Part;
use crate::llm::{Completion, Delta, Draft, Stop};
use crate::script::{self, End, Input, Lines, Outcome};

/// One line of the spool.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    Delta(Delta),
    Started(Lines),
    Finished(Lines),
}

impl Agent<'_> {
    pub(super) fn recover(&self) -> Result<(), Pause> {
        let (mut draft, mut ran_through, mut in_doubt) = (Draft::default(), 0, None);
        for record in self.journal().unfinished_turn() {
            match record {
                Record::Delta(delta) => drop(draft.push(&delta)),
                Record::Started(lines) => in_doubt = Some(lines),
                Record::Finished(lines) => (ran_through, in_doubt) = (lines.last, None),
            }
        }
        let Completion { reply, usage, stop, whole } = draft.finish();
        let bill = self.source.bill(usage);
        let Some(call) = reply.calls().next() else {
            if stop == Stop::Done {
                return self.store(Turn { bill, ..self.turn_without_call(reply, &stop)? });
            }
            return self.write_off(usage);
        };
        let reached = in_doubt.map_or(ran_through, |lines| lines.last);
        let pending = script::blocks_after(&call.program, reached, if whole { Input::Whole } else { Input::Cut });
        let pending_after = (!pending.is_empty()).then_some(reached);
        let account =
            Outcome { end: End::Cancelled, output: String::new(), ran_through, stopped_in: in_doubt, pending };
        let doubt = in_doubt.map_or(String::new(), |lines| {
            let start =
                call.program.lines().nth(lines.first - 1).unwrap_or_default().chars().take(100).collect::<String>();
            format!("In doubt, since it may have run in whole, in part or not at all: {lines}, {start}\n")
        });
        let text = format!(
            "{account}\n{doubt}Its output and its changes to `store` are lost.\n{}",
            (self.say)(Cue::Interruption)?
        );
        let answers = answers(&reply, vec![Part::Text(text)]);
        self.store(Turn { answers, bill, pending_after, ..Turn::new(reply, TurnEnd::Interrupted) })
    }
}

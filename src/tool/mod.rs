//! The one tool: a program run on a host, with `submit` and, for the evaluator, `check` and `finding`.

mod evidence;
mod submit;

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

pub use self::evidence::Bench;
use crate::config::FileError;
use crate::domain::job::Role;
use crate::domain::submission::Submission;
use crate::domain::verdict;
use crate::host::Host;
use crate::journal::Journal;
use crate::prompts::Templates;
use crate::script::{End, Fault, Flow, Input, Outcome, Program, Progress, Setup};

/// The tool's name, as models see it.
pub const NAME: &str = "run";

/// The tool of one agent.
#[derive(Clone)]
pub struct Tool {
    /// What its programs act on.
    pub host: Arc<Host>,
    /// Where they record evidence, and learn what the step asks for.
    pub journal: Arc<Journal>,
    /// Where their checks run. The planner has none.
    pub bench: Option<Bench>,
}

/// A program that is being fed.
pub struct Running {
    program: Program,
    host: Arc<Host>,
    accepted: Arc<Mutex<Option<Submission>>>,
    tally: evidence::Tally,
}

/// What came of a program.
#[derive(Debug)]
pub struct Ran {
    /// How far it got.
    pub outcome: Outcome,
    /// What the model reads.
    pub text: String,
    /// What the model sees.
    pub pictures: Vec<Vec<u8>>,
    /// What it submitted.
    pub submission: Option<Submission>,
    /// Whether every check that it ran passed in the end.
    pub checks_passed: bool,
    /// Our own fault, if one ended it.
    pub trouble: Option<String>,
}

/// The API that a role programs against. Outside a run there is no step to submit, and nothing to commit to.
pub fn description(prompts: &Templates, role: Role, in_run: bool) -> Result<String, FileError> {
    prompts.render("tool.md", &json!({ "role": role, "in_run": in_run }))
}

impl Tool {
    /// Starts a program in a fresh realm.
    pub fn start(
        &self,
        cancel: CancellationToken,
        observe: impl FnMut(Progress) -> Result<(), Fault> + 'static,
    ) -> Running {
        let (accepted, tally) = (Arc::default(), Arc::default());
        let mut setup = Setup { observe: Box::new(observe), ..self.host.setup(cancel) };
        setup.globals.push(submit::global(&self.journal, &accepted));
        setup.globals.extend(self.bench.as_ref().map(|bench| evidence::global(self, bench, &tally)));
        Running { program: Program::new(setup), host: Arc::clone(&self.host), accepted, tally }
    }
}

impl Running {
    /// Adds text, and runs what it completes.
    pub fn feed(&mut self, text: &str) -> Flow {
        self.program.feed(text)
    }

    /// Whether any statement has begun.
    pub fn started(&self) -> bool {
        self.program.started()
    }

    /// Ends the text.
    pub fn finish(self, input: Input) -> Ran {
        let outcome = self.program.finish(input);
        let aftermath = self.host.aftermath();
        let submission = self.accepted.lock().take();
        self.host.pending().clone_from(&outcome.pending);
        let trouble = match &outcome.end {
            End::Broken { message } => Some(message.clone()),
            _ => aftermath.trouble,
        };
        let ending = match (&submission, &trouble) {
            (Some(_), _) => "Submitted.".to_owned(),
            (None, Some(trouble)) => {
                let stopped = Outcome { end: End::Cancelled, ..outcome.clone() };
                format!("The harness had a fault of its own: {trouble}\n{}", stopped.account())
            }
            (None, None) => outcome.account(),
        };
        let (news, death) = (aftermath.news.to_string(), aftermath.death.unwrap_or_default());
        let parts = [outcome.output.trim_end(), &news, &death, &ending];
        let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
        let text = if text.is_empty() { outcome.to_string() } else { text };
        let checks_passed = self.tally.lock().values().all(|outcome| *outcome == verdict::Outcome::Pass);
        Ran { outcome, text, pictures: aftermath.pictures, submission, checks_passed, trouble }
    }
}

impl Ran {
    /// Whether it ended as it meant to, and every check that it ran passed.
    pub fn succeeded(&self) -> bool {
        matches!(self.outcome.end, End::Finished | End::Returned) && self.checks_passed && self.trouble.is_none()
    }
}

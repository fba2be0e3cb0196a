//! The one tool: a program run on a host, with `submit` and, for the evaluator, `check` and `finding`.

mod submit;

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::config::FileError;
use crate::domain::job::Role;
use crate::domain::submission::Submission;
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
}

/// A program that is being fed.
pub struct Running {
    program: Program,
    host: Arc<Host>,
    accepted: Arc<Mutex<Option<Submission>>>,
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
    /// Our own fault, if one ended it.
    pub trouble: Option<String>,
}

/// The API that a role programs against.
pub fn description(prompts: &Templates, role: Role) -> Result<String, FileError> {
    prompts.render("tool.md", &json!({ "role": role }))
}

impl Tool {
    /// Starts a program in a fresh realm.
    pub fn start(
        &self,
        cancel: CancellationToken,
        observe: impl FnMut(Progress) -> Result<(), Fault> + 'static,
    ) -> Running {
        let accepted = Arc::default();
        let mut setup = Setup { observe: Box::new(observe), ..self.host.setup(cancel) };
        setup.globals.push(submit::global(&self.journal, &accepted));
        Running { program: Program::new(setup), host: Arc::clone(&self.host), accepted }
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
        let parts = [outcome.output.trim_end(), &aftermath.news.join("\n"), &ending];
        let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
        let text = if text.is_empty() { outcome.to_string() } else { text };
        Ran { outcome, text, pictures: aftermath.pictures, submission, trouble }
    }
}

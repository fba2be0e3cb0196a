//! Programs, run against a host that only keeps a log.

mod blocks;
mod habits;
mod limits;
mod running;
mod splitting;

use std::cell::RefCell;
use std::rc::Rc;

use harness::script::{Change, End, Failure, Fault, Global, Outcome, Program, Setup};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
enum Call {
    Note { text: String },
    Fail { message: String },
    Halt,
    Line,
    Wait { ms: u64 },
}

/// The notes that programs made and the files that they wrote, in order.
#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<String>>>);

impl Log {
    fn entries(&self) -> Vec<String> {
        self.0.borrow().clone()
    }

    fn setup(&self) -> Setup {
        let (notes, files) = (self.clone(), self.clone());
        let host = Global::with_caller(include_str!("host.js"), move |call, caller| match call {
            Call::Note { text } => {
                notes.0.borrow_mut().push(text);
                Ok(None)
            }
            Call::Fail { message } => Err(Fault::Throw(message)),
            Call::Halt => Err(Fault::Halt),
            Call::Line => Ok(Some(caller.line())),
            Call::Wait { ms } => {
                std::thread::sleep(std::time::Duration::from_millis(ms));
                Ok(None)
            }
        });
        Setup {
            globals: vec![host],
            apply: Box::new(move |block| {
                files.0.borrow_mut().push(match &block.change {
                    Change::Write(body) => format!("{}={body}", block.path),
                    Change::Edit { old, new } => format!("{}:{old}->{new}", block.path),
                });
                Ok(None)
            }),
            ..Setup::default()
        }
    }
}

fn run(source: &str) -> (Outcome, Vec<String>) {
    let log = Log::default();
    (Program::run(log.setup(), source), log.entries())
}

/// The output of a program that must run to its end.
#[track_caller]
fn output(source: &str) -> String {
    let (outcome, _) = run(source);
    assert_eq!(outcome.end, End::Finished, "{source}");
    outcome.output
}

#[track_caller]
fn failure(outcome: &Outcome) -> &Failure {
    match &outcome.end {
        End::Threw(failure) => failure,
        other => panic!("expected a throw, got {other:?} after {:?}", outcome.output),
    }
}

#[track_caller]
fn assert_fails(source: &str, line: usize, message: &str) {
    let (outcome, _) = run(source);
    let failure = failure(&outcome);
    assert!(failure.line == line && failure.message.contains(message), "{source}\n{failure:?}");
}

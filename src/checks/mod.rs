//! Runs checks on clean copies of an app, and rules on whether they count.
//!
//! `trial` is the one way in which a check ever runs. `admission` and `replay` are the rules over trials, and the
//! [`Examiner`] applies them to a journal's evidence. A [`Lab`] keeps the built copies.

mod admission;
mod examiner;
mod gates;
mod lab;
mod replay;
mod rig;
mod source;
mod trial;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub use self::examiner::{Examiner, Refusal};
pub use self::gates::inspect;
pub use self::lab::{Lab, Subject, Supplies};
pub use self::rig::Rig;
pub use self::source::{Folder, Setting};
use crate::host::Trouble;

/// Runs two things at once.
fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Maps over `inputs` on `width` threads, in order. The first trouble keeps further work from starting.
fn each<I: Sync, O: Send>(
    inputs: &[I],
    width: usize,
    work: impl Fn(&I) -> Result<O, Trouble> + Sync,
) -> Result<Vec<O>, Trouble> {
    let (next, done) = (AtomicUsize::new(0), parking_lot::Mutex::new(Vec::new()));
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < inputs.len());
    thread::scope(|scope| {
        for _ in 0..width.min(inputs.len()) {
            scope.spawn(|| {
                while let Some(index) = take() {
                    let output = work(&inputs[index]).inspect_err(|_| next.store(inputs.len(), Ordering::Relaxed));
                    done.lock().push((index, output));
                }
            });
        }
    });
    let mut done = done.into_inner();
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, output)| output).collect()
}

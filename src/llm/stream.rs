//! A reply in flight. A task reads the socket at the model's pace, and the caller takes program text at its own.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures_util::StreamExt;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::endpoint::Endpoint;
use super::wire::{Decoder, Events};
use super::{Completion, Delta, Draft, Error, ErrorKind, Stop};
use crate::domain::money::Usage;

/// How long a cut reply is still read. One that ends by then keeps its true usage.
const GRACE: Duration = Duration::from_millis(250);
/// The same once the program is whole, when little but the usage is still to come.
const GRACE_WHEN_WHOLE: Duration = Duration::from_secs(2);
/// Keep-alives are all that a thinking model may send, but they must not hold a run for ever.
const IDLE_TIMEOUTS_OF_KEEP_ALIVES: u32 = 6;

enum News {
    Program(String),
    End(Completion),
}

/// The first call's program, decoded, in pieces as it arrives. `next` blocks. Dropping it closes the socket.
pub struct Stream {
    news: mpsc::Receiver<News>,
    end: Option<Completion>,
    cut: CancellationToken,
    _close: DropGuard,
}

impl Iterator for Stream {
    type Item = String;

    /// All the text that has arrived since the last call, or `None` once the reply is over.
    fn next(&mut self) -> Option<String> {
        let mut text = String::new();
        while self.end.is_none() {
            let news = if text.is_empty() { self.news.recv().ok() } else { self.news.try_recv().ok() };
            match news {
                Some(News::Program(more)) => text.push_str(&more),
                Some(News::End(completion)) => self.end = Some(completion),
                None => break,
            }
        }
        (!text.is_empty()).then_some(text)
    }
}

impl Stream {
    /// Waits for the end of the reply.
    pub fn finish(mut self) -> Completion {
        self.by_ref().for_each(drop);
        self.end.unwrap_or_else(|| {
            let mut draft = Draft::default();
            draft.push(&Delta::Stop(Stop::Broken(Error::new(ErrorKind::Dropped, "the reply could not be read"))));
            draft.finish()
        })
    }

    /// Ends the reply early, or reads it to its end where the provider would bill for it anyway.
    ///
    /// The call holds all the source that arrived, of which the text given out so far is the start.
    pub fn cut(self) -> Completion {
        self.cut.cancel();
        self.finish()
    }
}

/// The sending half of a [`Stream`].
pub(super) struct Reader {
    tap: Box<dyn FnMut(&Delta) + Send>,
    endpoint: Arc<Endpoint>,
    draft: Draft,
    news: mpsc::Sender<News>,
    cut: CancellationToken,
    close: CancellationToken,
}

impl Reader {
    pub fn new(
        tap: Box<dyn FnMut(&Delta) + Send>,
        endpoint: Arc<Endpoint>,
        cancel: CancellationToken,
    ) -> (Self, Stream) {
        let (sender, news) = mpsc::channel();
        let (cut, close) = (CancellationToken::new(), cancel.child_token());
        let stream = Stream { news, end: None, cut: cut.clone(), _close: close.clone().drop_guard() };
        (Self { tap, endpoint, draft: Draft::default(), news: sender, cut, close }, stream)
    }

    pub fn emit(&mut self, delta: &Delta) {
        (self.tap)(delta);
        if let Some(text) = self.draft.push(delta) {
            // With no receiver, `close` is about to end the task.
            self.news.send(News::Program(text.into())).ok();
        }
    }

    /// Ends a reply that never began.
    pub fn stop(self, stop: Stop) {
        self.end(stop, drop);
    }

    fn end(mut self, stop: Stop, record: impl FnOnce(Usage)) {
        self.emit(&Delta::Stop(match stop {
            Stop::Broken(error) => Stop::Broken(self.endpoint.publish(error)),
            Stop::Refusal(reason) => Stop::Refusal(self.endpoint.scrub(&reason)),
            stop => stop,
        }));
        let completion = self.draft.finish();
        record(completion.usage);
        self.news.send(News::End(completion)).ok();
    }

    /// Reads a reply to its end. `record` gets the usage before the caller does.
    pub async fn read(mut self, events: Events, mut decoder: Decoder, may_cut: bool, record: impl FnOnce(Usage)) {
        let interruption = self.pump(events, &mut decoder, may_cut).await;
        let (deltas, stop) = decoder.finish(interruption);
        deltas.iter().for_each(|delta| self.emit(delta));
        self.end(stop, record);
    }

    /// Returns what interrupted the reply, if anything did. The socket is closed by then.
    async fn pump(&mut self, mut events: Events, decoder: &mut Decoder, may_cut: bool) -> Option<Stop> {
        let idle_timeout = self.endpoint.idle_timeout;
        let patience = idle_timeout.saturating_mul(IDLE_TIMEOUTS_OF_KEEP_ALIVES);
        let mut grace = std::pin::pin!(sleep(Duration::ZERO));
        let mut is_cut = false;
        let mut last_progress = Instant::now();
        while !decoder.is_over() {
            let event = tokio::select! {
                biased;
                () = self.close.cancelled() => return Some(Stop::Cancelled),
                () = self.cut.cancelled(), if may_cut && !is_cut => {
                    is_cut = true;
                    grace.set(sleep(if self.draft.is_whole() { GRACE_WHEN_WHOLE } else { GRACE }));
                    continue;
                }
                () = &mut grace, if is_cut => return Some(Stop::Cut),
                event = timeout(patience.saturating_sub(last_progress.elapsed()), events.next()) => event,
            };
            let deltas = match event {
                Ok(None) => return None,
                Ok(Some(Ok(data))) => decoder.event(&data),
                // The client's clock starts as bytes arrive, and so a little before ours.
                Ok(Some(Err(error))) if last_progress.elapsed() < idle_timeout.mul_f32(0.6) => Err(error),
                // The HTTP client's own time-out loses its type on the way through the event parser.
                Ok(Some(Err(_))) | Err(_) => Err(self.endpoint.stalled()),
            };
            match deltas {
                Ok(deltas) if deltas.is_empty() => {}
                Ok(deltas) => {
                    deltas.iter().for_each(|delta| self.emit(delta));
                    last_progress = Instant::now();
                }
                Err(error) => return Some(Stop::Broken(error)),
            }
            if decoder.overruns(self.draft.output_tokens()) {
                return Some(Stop::TokenLimit);
            }
        }
        None
    }
}

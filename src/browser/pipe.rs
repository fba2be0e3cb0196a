//! The DevTools protocol over `--remote-debugging-pipe`: JSON messages, each ended by a zero byte.
//!
//! One thread reads and one writes, so neither a busy caller nor a stuck browser can block the other side.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::target::SessionId;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::domain::surrogates;

/// A command's result, or the browser's reason for refusing it.
pub(super) type Answer<T> = Result<T, String>;
type OnAnswer = Box<dyn FnOnce(Answer<&RawValue>) + Send>;
/// Called on the reader thread for every event, until it returns false.
type Listener = Box<dyn Fn(&Event) -> bool + Send>;

pub(super) struct Event<'a> {
    pub(super) session: Option<&'a str>,
    pub(super) method: &'a str,
    params: &'a RawValue,
}

impl Event<'_> {
    /// Its parameters. A browser that is newer than our types may send some that do not parse.
    pub(super) fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get()).ok()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outgoing<'a, C> {
    id: u64,
    method: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a SessionId>,
    params: &'a C,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    session_id: Option<&'a str>,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

struct Routes {
    last_id: AtomicU64,
    /// `None` once the pipe has closed.
    waiting: Mutex<Option<HashMap<u64, OnAnswer>>>,
    listeners: Mutex<Vec<Listener>>,
}

#[derive(Clone)]
pub(super) struct Pipe {
    outbox: Sender<Vec<u8>>,
    routes: Arc<Routes>,
}

impl Pipe {
    pub(super) fn new(input: impl Read + Send + 'static, mut output: impl Write + Send + 'static) -> io::Result<Self> {
        let (outbox, queued) = mpsc::channel::<Vec<u8>>();
        let waiting = Mutex::new(Some(HashMap::new()));
        let routes = Arc::new(Routes { last_id: AtomicU64::new(0), waiting, listeners: Mutex::default() });
        thread::Builder::new().name("browser-writer".into()).spawn(move || {
            while let Ok(mut bytes) = queued.recv() {
                queued.try_iter().for_each(|mut more| bytes.append(&mut more));
                if output.write_all(&bytes).is_err() {
                    break;
                }
            }
        })?;
        let reader = Arc::clone(&routes);
        thread::Builder::new().name("browser-reader".into()).spawn(move || reader.read(input))?;
        Ok(Self { outbox, routes })
    }

    pub(super) fn is_closed(&self) -> bool {
        self.routes.waiting.lock().is_none()
    }

    /// Fails every command that waits, and all later ones.
    pub(super) fn close(&self) {
        self.routes.waiting.lock().take();
    }

    pub(super) fn listen(&self, listener: impl Fn(&Event) -> bool + Send + 'static) {
        self.routes.listeners.lock().push(Box::new(listener));
    }

    /// Sends a command whose answer does not matter.
    pub(super) fn tell<C: Command>(&self, session: Option<&SessionId>, command: &C) {
        self.post(session, command, None);
    }

    /// Sends a command, and gives its answer to `then` on the reader thread.
    pub(super) fn then<C: Command>(
        &self,
        session: Option<&SessionId>,
        command: &C,
        then: impl FnOnce(Answer<C::Response>) + Send + 'static,
    ) {
        self.post(session, command, Some(Box::new(|answer| then(answer.and_then(decode)))));
    }

    /// Sends a command, and does not wait, so that several can share one round trip.
    pub(super) fn ask<C: Command>(&self, session: Option<&SessionId>, command: &C) -> Pending<C::Response> {
        let (sender, answer) = mpsc::channel();
        self.post(session, command, Some(Box::new(move |raw| drop(sender.send(raw.map(RawValue::to_owned))))));
        Pending { answer, response: PhantomData }
    }

    fn post<C: Command>(&self, session_id: Option<&SessionId>, params: &C, on_answer: Option<OnAnswer>) {
        let id = self.routes.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let method = params.identifier();
        let mut bytes = serde_json::to_vec(&Outgoing { id, method: &method, session_id, params })
            .expect("protocol types have only string keys");
        bytes.push(0);
        if let (Some(waiting), Some(on_answer)) = (self.routes.waiting.lock().as_mut(), on_answer) {
            waiting.insert(id, on_answer);
        }
        // A failed send means that the browser is gone, which the reader finds out too.
        self.outbox.send(bytes).ok();
    }
}

fn decode<T: DeserializeOwned>(raw: &RawValue) -> Answer<T> {
    serde_json::from_str(raw.get()).map_err(|why| format!("its answer could not be read: {why}"))
}

impl Routes {
    fn read(&self, input: impl Read) {
        let mut input = BufReader::with_capacity(1 << 16, input);
        let mut bytes = Vec::new();
        while input.read_until(0, &mut bytes).is_ok() && bytes.pop() == Some(0) {
            if let Ok(message) = serde_json::from_str(&surrogates::mend(&String::from_utf8_lossy(&bytes))) {
                self.deliver(message);
            }
            bytes.clear();
        }
        self.waiting.lock().take();
        self.listeners.lock().clear();
    }

    fn deliver(&self, message: Incoming) {
        if let Some(id) = message.id {
            let on_answer = self.waiting.lock().as_mut().and_then(|waiting| waiting.remove(&id));
            let refusal = || message.error.map(|error| error.message).unwrap_or_default();
            if let Some(on_answer) = on_answer {
                on_answer(message.params.ok_or_else(refusal));
            }
        } else if let (Some(method), Some(params)) = (message.method, message.params) {
            let event = Event { session: message.session_id, method, params };
            self.listeners.lock().retain(|listener| listener(&event));
        }
    }
}

/// An answer that is on its way.
pub(super) struct Pending<T> {
    answer: Receiver<Answer<Box<RawValue>>>,
    response: PhantomData<T>,
}

impl<T: DeserializeOwned> Pending<T> {
    pub(super) fn wait(&self, limit: Duration) -> Result<Answer<T>, RecvTimeoutError> {
        Ok(self.answer.recv_timeout(limit)?.and_then(|raw| decode(&raw)))
    }
}

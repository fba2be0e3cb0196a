//! A model server on loopback whose replies a test writes beforehand. It speaks all three protocols.
//!
//! ```ignore
//! let server = Scripted::start();
//! server.queue("planner", Reply::program("submit({})"));
//! // harness build --base-url {server.url()} --planner-model compatible/planner ...
//! assert!(server.request("planner", 0).text().contains("make a game"));
//! ```
//!
//! It counts four bytes as a token and a picture as 1,000, keeps a prompt cache, and answers 400 where hosted APIs do.

mod events;
mod http;
mod reply;
mod request;
mod rules;

use std::collections::{HashMap, HashSet, VecDeque};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use self::http::Connection;
pub use self::reply::Reply;
pub use self::request::{Protocol, Request};

/// How long a test waits for something that ought to happen, before it fails rather than hangs.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Default)]
struct State {
    queues: HashMap<String, VecDeque<Reply>>,
    defaults: HashMap<String, Reply>,
    requests: Vec<Request>,
    rejections: Vec<String>,
    /// Digests of the prefixes that are in the prompt cache.
    cache: HashSet<u64>,
    is_stopped: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

/// The server. It stops listening when it is dropped.
pub struct Scripted {
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl Scripted {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), shared: Arc::default() };
        let shared = server.shared.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                if shared.state.lock().unwrap().is_stopped {
                    break;
                }
                let shared = shared.clone();
                thread::spawn(move || shared.serve(socket));
            }
        });
        server
    }

    /// What to pass as `--base-url`, for any provider.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Adds a reply for the model of this name, without its provider.
    pub fn queue(&self, model: &str, reply: Reply) -> &Self {
        self.shared.state.lock().unwrap().queues.entry(model.into()).or_default().push_back(reply);
        self
    }

    /// Sets the reply for whenever the model's queue is empty. Without one, that is a 400.
    pub fn always(&self, model: &str, reply: Reply) -> &Self {
        self.shared.state.lock().unwrap().defaults.insert(model.into(), reply);
        self
    }

    /// The model's requests so far, rejected ones too.
    pub fn requests(&self, model: &str) -> Vec<Request> {
        self.shared.state.lock().unwrap().of(model).cloned().collect()
    }

    /// Waits for the model's request with this index, from 0.
    pub fn request(&self, model: &str, index: usize) -> Request {
        let state = self.shared.state.lock().unwrap();
        let is_missing = |state: &mut State| state.of(model).count() <= index;
        let (state, _) = self.shared.changed.wait_timeout_while(state, PATIENCE, is_missing).unwrap();
        let request = state.of(model).nth(index).cloned();
        drop(state);
        request.unwrap_or_else(|| panic!("request {index} for {model} never came"))
    }

    /// Fails unless every queued reply was asked for and no request was rejected.
    #[track_caller]
    pub fn assert_done(&self) {
        assert_eq!(self.rejections(), [""; 0], "requests were rejected");
        let state = self.shared.state.lock().unwrap();
        let left: Vec<_> = state.queues.iter().map(|(model, queue)| (model.clone(), queue.len())).collect();
        drop(state);
        assert!(left.iter().all(|(_, count)| *count == 0), "replies are left over: {left:?}");
    }

    /// The reason for each 400 that the test did not script.
    pub fn rejections(&self) -> Vec<String> {
        self.shared.state.lock().unwrap().rejections.clone()
    }
}

impl Drop for Scripted {
    fn drop(&mut self) {
        self.shared.state.lock().unwrap().is_stopped = true;
        // This wakes the thread that waits in `accept`.
        TcpStream::connect(self.address).ok();
    }
}

impl State {
    fn of(&self, model: &str) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(move |request| request.model == model)
    }

    fn reply_to(&mut self, request: &Request) -> Reply {
        let model = &request.model;
        let reply = rules::check(request).and_then(|()| {
            let queued = self.queues.get_mut(model).and_then(VecDeque::pop_front);
            queued.or_else(|| self.defaults.get(model).cloned()).ok_or(format!("no reply is left for {model}"))
        });
        reply.unwrap_or_else(|reason| {
            self.rejections.push(reason.clone());
            Reply::error(400, &reason)
        })
    }
}

impl Shared {
    fn serve(&self, socket: TcpStream) {
        let Ok((mut connection, incoming)) = Connection::accept(socket) else { return };
        let mut state = self.state.lock().unwrap();
        let request = match Request::new(incoming, state.requests.len()) {
            Ok(request) => request,
            Err(reason) => {
                state.rejections.push(reason.clone());
                connection.respond(404, &[], &reason).ok();
                return;
            }
        };
        let reply = state.reply_to(&request);
        let input = request.use_cache(&mut state.cache);
        state.requests.push(request.clone());
        drop(state);
        self.changed.notify_all();
        let sent = reply.send(&request, input, &mut connection);
        request.end(sent.is_err());
    }
}

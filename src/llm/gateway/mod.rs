//! A loopback server through which the built app reaches the user's model, with a vendor's ordinary SDK.
//!
//! The app gets a token in place of the key. It can call only the run's models, only to generate, and only within the
//! run's budget. Its calls can be recorded on a [`Tape`] and played back with no key.

mod admission;
mod answer;
mod meter;
mod relay;
mod tape;

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::sync::{CancellationToken, DropGuard};

use self::admission::Call;
use self::answer::Denial;
pub use self::meter::Account;
use self::meter::Meter;
use self::tape::{Cue, Deck};
pub use self::tape::{Playback, Tape};
use super::provider::Provider;
use super::{Model, Protocol};

/// The server. It stops when its last clone and its last [`Line`] are dropped.
#[derive(Clone)]
pub struct Gateway {
    address: SocketAddr,
    exchange: Arc<Exchange>,
    runtime: Handle,
    _stop: Arc<DropGuard>,
}

struct Exchange {
    /// The name and protocol of the model that apps are told to use.
    offered: (String, Protocol),
    /// `None` where there is no key.
    meter: Option<Arc<Meter>>,
    /// By token.
    decks: Mutex<HashMap<String, Arc<Deck>>>,
}

impl Gateway {
    /// Serves the run's `models`. Apps are told to use the first.
    pub fn start(models: Vec<Model>, account: Account) -> io::Result<Self> {
        let first = models.first().ok_or_else(|| io::Error::other("the gateway needs a model"))?;
        let (offered, runtime) =
            ((first.dialect.model.clone(), first.dialect.provider.protocol), first.runtime.clone());
        Self::serve(offered, Some(Arc::new(Meter::new(models, account))), runtime)
    }

    /// Serves only replays, as if of the model `spec`. It needs no key.
    pub fn offline(spec: &str, runtime: Handle) -> io::Result<Self> {
        let (provider, name) = Provider::of(spec).map_err(io::Error::other)?;
        Self::serve((name.into(), provider.protocol), None, runtime)
    }

    fn serve(offered: (String, Protocol), meter: Option<Arc<Meter>>, runtime: Handle) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?.tap_io(|socket| drop(socket.set_nodelay(true)))
        };
        let exchange = Arc::new(Exchange { offered, meter, decks: Mutex::default() });
        let stop = CancellationToken::new();
        let server = axum::serve(listener, Router::new().fallback(handle).with_state(exchange.clone()));
        runtime.spawn(server.with_graceful_shutdown(stop.clone().cancelled_owned()).into_future());
        Ok(Self { address, exchange, runtime, _stop: Arc::new(stop.drop_guard()) })
    }

    /// Access for one instance of the app. Its calls go to the model until a tape is put in.
    pub fn line(&self) -> io::Result<Line> {
        let mut random = [0; 24];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
        let (token, deck) = (format!("harness-{}", URL_SAFE_NO_PAD.encode(random)), Arc::<Deck>::default());
        self.exchange.decks.lock().insert(token.clone(), deck.clone());
        Ok(Line { gateway: self.clone(), token, deck })
    }
}

/// One token. Dropping it revokes the token and ends its streams.
pub struct Line {
    gateway: Gateway,
    token: String,
    deck: Arc<Deck>,
}

impl Line {
    /// The environment for the app's services: the SDK's own two variables, `AI_MODEL` and `AI_API`.
    pub fn env(&self) -> Vec<(String, String)> {
        let (model, protocol) = &self.gateway.exchange.offered;
        let (vendor, path) = if *protocol == Protocol::Messages { ("ANTHROPIC", "") } else { ("OPENAI", "/v1") };
        vec![
            (format!("{vendor}_BASE_URL"), format!("http://{}{path}", self.gateway.address)),
            (format!("{vendor}_API_KEY"), self.token.clone()),
            ("AI_MODEL".into(), model.clone()),
            ("AI_API".into(), protocol.to_string()),
        ]
    }

    /// From now on, calls go to the model and their replies onto a new tape.
    pub fn record(&self) {
        self.deck.record();
    }

    /// From now on, calls are answered from `tape`, in order, and cost nothing.
    pub fn replay(&self, tape: Tape) {
        self.deck.replay(tape);
    }

    /// Takes the replies that have been recorded whole so far, and goes on recording.
    pub fn take_recorded(&self) -> Tape {
        self.deck.take_recorded()
    }

    /// Takes the tape out, once the replies that are still being recorded have ended. Later calls get no reply.
    pub fn eject(&self, cancel: &CancellationToken) -> Playback {
        self.gateway.runtime.block_on(self.deck.eject(cancel))
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.gateway.exchange.decks.lock().remove(&self.token);
        self.deck.closed.cancel();
    }
}

async fn handle(State(exchange): State<Arc<Exchange>>, request: axum::extract::Request) -> Response {
    let deck = admission::tokens(request.headers()).find_map(|token| exchange.decks.lock().get(token).cloned());
    let Some(deck) = deck else {
        return Denial::new(401, "the API key is not this run's token: read it from the environment").into_response();
    };
    let call = match Call::admit(request).await {
        Ok(call) => call,
        Err(denial) => return denial.into_response(),
    };
    match deck.cue(&call) {
        Cue::Play(answer) => answer.into_response(),
        Cue::Miss => Denial::new(400, "no reply was recorded for this call").into_response(),
        Cue::Live(track) => relay::relay(exchange.meter.clone(), call, track, deck.closed.clone()).await,
    }
}

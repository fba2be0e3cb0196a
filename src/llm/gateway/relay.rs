//! Takes one call to the provider with the real key, and its reply back while counting the tokens.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use eventsource_stream::Eventsource;
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::admission::{Call, size};
use super::answer::{Answer, Denial, respond};
use super::meter::{Meter, Ticket};
use super::tape::Track;
use crate::domain::money::Usage;
use crate::llm::endpoint::Endpoint;
use crate::llm::wire::Counts;
use crate::llm::{Error, ErrorKind, Model, Protocol, retry_delay};

const MAX_REPLY_BYTES: usize = 32 << 20;
/// Keep-alives get past the idle time-out, and a check waits for the calls that it records.
const LONGEST_CALL: Duration = Duration::from_secs(1800);
/// A passing failure is tried again here, unseen by the app, so that it shifts no call on a tape.
const RETRIES_WHEN_RECORDING: u32 = 3;

pub(super) async fn relay(
    meter: Option<Arc<Meter>>,
    call: Call,
    track: Option<Track>,
    closed: CancellationToken,
) -> Response {
    let (client, response) = oneshot::channel();
    let mut relay = Relay { client: Some(client), is_recording: track.is_some(), closed };
    // A task of its own, since a call is billed whether or not the app waits for it.
    tokio::spawn(async move {
        let outcome = tokio::time::timeout(LONGEST_CALL, relay.run(meter, call)).await;
        let answer = match outcome.unwrap_or_else(|_| Err(broken())) {
            Ok(answer) => answer,
            Err(denial) => {
                let answer = denial.is_apps_fault.then(|| denial.answer());
                relay.send(denial.into_response());
                answer
            }
        };
        if let (Some(track), Some(answer)) = (track, answer) {
            track.send(answer).ok();
        }
    });
    response.await.unwrap_or_else(|_| Denial::ours(502, "the call was given up").into_response())
}

struct Relay {
    client: Option<oneshot::Sender<Response>>,
    is_recording: bool,
    closed: CancellationToken,
}

impl Relay {
    fn send(&mut self, response: Response) {
        if let Some(client) = self.client.take() {
            client.send(response).ok();
        }
    }

    /// Returns the answer if it arrived whole.
    async fn run(&mut self, meter: Option<Arc<Meter>>, call: Call) -> Result<Option<Answer>, Denial> {
        let meter = meter.ok_or_else(|| Denial::ours(503, "no model is set up: set its API key and start again"))?;
        let (index, prompt) = (call.model(&meter.models)?, call.prompt_tokens());
        let ticket = meter.ticket(index, prompt, call.wanted_output()).await;
        let mut ticket = ticket.ok_or_else(|| Denial::ours(402, "the run's budget is spent"))?;
        if self.closed.is_cancelled() || !self.is_recording && self.client.as_ref().is_some_and(|app| app.is_closed()) {
            return Ok(None);
        }
        let (model, protocol, streams) = (&meter.models[index], call.protocol, call.streams);
        let hides_usage = protocol == Protocol::Chat && !call.wants_usage();
        let body = call.into_body(model, ticket.max_output);
        // A reply that is not streamed can be lost unseen, and then only its limit is known.
        let output = if streams { 0 } else { ticket.max_output };
        ticket.usage = Usage { input: prompt, output, estimated: true, ..Usage::default() };
        let response = self.open(&model.endpoint, protocol, body).await.map_err(|error| {
            if !matches!(error.kind, ErrorKind::Stalled | ErrorKind::Dropped) {
                ticket.usage = Usage::default();
            }
            Denial::upstream(&error, &model.endpoint)
        })?;
        if streams {
            return Ok(self.stream(response, model, ticket, hides_usage).await);
        }
        let answer = whole(response, &model.endpoint, ticket).await?;
        self.send(answer.clone().into_response());
        Ok(Some(answer))
    }

    async fn open(&self, endpoint: &Endpoint, protocol: Protocol, body: Vec<u8>) -> Result<reqwest::Response, Error> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let error = match endpoint.send(endpoint.post(protocol.path(), body.clone())?).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let is_free = matches!(error.kind, ErrorKind::RateLimited | ErrorKind::Unavailable);
            let delay = retry_delay(attempt, &error).filter(|delay| delay.as_secs() <= 10);
            match delay.filter(|_| is_free && self.is_recording && attempt <= RETRIES_WHEN_RECORDING) {
                Some(delay) => self.closed.run_until_cancelled(tokio::time::sleep(delay)).await.ok_or(error)?,
                None => return Err(error),
            }
        }
    }

    async fn stream(
        &mut self,
        response: reqwest::Response,
        model: &Model,
        ticket: Ticket,
        hides_usage: bool,
    ) -> Option<Answer> {
        let (app, mut outbox) = mpsc::unbounded_channel::<Result<String, Infallible>>();
        self.send(respond(200, true, Body::from_stream(futures_util::stream::poll_fn(move |cx| outbox.poll_recv(cx)))));
        // Declared after `app`, so that the call is booked before the app sees its end.
        let mut tally = Tally::new(ticket);
        let mut events = response.bytes_stream().eventsource();
        let (mut body, mut has_failed) = (String::new(), false);
        while body.len() <= MAX_REPLY_BYTES {
            let event = tokio::select! {
                () = self.closed.cancelled() => break,
                () = app.closed(), if model.cut && !self.is_recording => break,
                event = events.next() => event,
            };
            let event = match event {
                Some(Ok(event)) => event,
                Some(Err(_)) => break,
                None => {
                    tally.settle();
                    return (!has_failed).then_some(Answer { status: 200, events: true, body });
                }
            };
            let data = serde_json::from_str(&event.data).unwrap_or_default();
            tally.add(&data);
            has_failed |= data["type"] == "error" || data["error"].is_object() || data["response"]["error"].is_object();
            if !(hides_usage && data["choices"].as_array().is_some_and(Vec::is_empty)) {
                let name = if event.event == "message" { String::new() } else { format!("event: {}\n", event.event) };
                let text = model.endpoint.scrub(&format!("{name}data: {}\n\n", event.data.replace('\n', "\ndata: ")));
                body.push_str(&text);
                app.send(Ok(text)).ok();
            }
        }
        drop(tally);
        app.send(Ok(format!("event: error\ndata: {}\n\n", broken().answer().body))).ok();
        None
    }
}

fn broken() -> Denial {
    Denial::ours(502, "the provider's reply broke off")
}

async fn whole(mut response: reqwest::Response, endpoint: &Endpoint, mut ticket: Ticket) -> Result<Answer, Denial> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| broken())? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY_BYTES {
            return Err(broken());
        }
    }
    let data: Value = serde_json::from_slice(&bytes).map_err(|_| broken())?;
    ticket.usage.output = size(&data);
    let mut tally = Tally::new(ticket);
    tally.add(&data);
    tally.settle();
    Ok(Answer { status: 200, events: false, body: endpoint.scrub(&String::from_utf8_lossy(&bytes)) })
}

/// Keeps a ticket's usage as near the truth as what has arrived allows.
struct Tally {
    ticket: Ticket,
    counts: Counts,
    /// Whether counts have come from where a protocol puts its last ones.
    has_last: bool,
}

impl Tally {
    fn new(ticket: Ticket) -> Self {
        Self { ticket, counts: Counts::default(), has_last: false }
    }

    fn add(&mut self, data: &Value) {
        let output = self.ticket.usage.output + size(&data["delta"]) + size(&data["choices"][0]["delta"]);
        let places = [(&data["message"], false), (&data["response"], true), (data, true)];
        for (holder, is_last) in places.into_iter().filter(|(holder, _)| holder["usage"].is_object()) {
            self.counts.update(Counts::deserialize(&holder["usage"]).unwrap_or_default());
            self.has_last |= is_last;
        }
        let known = self.counts.usage(false).unwrap_or(self.ticket.usage);
        self.ticket.usage = Usage { output: output.min(self.ticket.max_output).max(known.output), ..known };
    }

    fn settle(mut self) {
        if let Some(usage) = self.counts.usage(true).filter(|usage| self.has_last && !usage.estimated) {
            self.ticket.usage = usage;
        }
    }
}

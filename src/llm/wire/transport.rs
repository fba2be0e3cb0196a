//! Sends a body and gives back the data of each server-sent event.

use std::sync::Arc;

use async_openai::Client;
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use eventsource_stream::Eventsource;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use secrecy::SecretString;
use serde_json::value::RawValue;

use super::{Outgoing, chat, messages, responses};
use crate::llm::endpoint::{Endpoint, start_of};
use crate::llm::error::Complaint;
use crate::llm::provider::Protocol;
use crate::llm::{Error, ErrorKind};

/// Dropping it closes the socket.
pub(in crate::llm) type Events = BoxStream<'static, Result<Box<str>, Error>>;

pub(in crate::llm) async fn open(endpoint: &Arc<Endpoint>, outgoing: &Outgoing<'_>) -> Result<Events, Error> {
    let events = match outgoing.dialect.provider.protocol {
        Protocol::Messages => return open_messages(endpoint, outgoing).await,
        Protocol::Responses => openai(endpoint).responses().create_stream_byot(responses::body(outgoing)).await,
        Protocol::Chat => openai(endpoint).chat().create_stream_byot(chat::body(outgoing)).await,
    };
    Ok(events.map_err(from_openai)?.map_ok(<Box<str> as From<Box<RawValue>>>::from).map_err(from_openai).boxed())
}

async fn open_messages(endpoint: &Endpoint, outgoing: &Outgoing<'_>) -> Result<Events, Error> {
    let body = serde_json::to_vec(&messages::body(outgoing))
        .map_err(|cause| Error::new(ErrorKind::Permanent, cause.to_string()))?;
    let response = send(endpoint, endpoint.post(Protocol::Messages.path(), body)?).await?;
    let events = response.bytes_stream().eventsource().map_ok(|event| event.data.into());
    Ok(events.map_err(|cause| Error::new(ErrorKind::Dropped, cause.to_string())).boxed())
}

/// Routers report some failures with a 200, and a wrong address may answer with a web page.
async fn send(endpoint: &Endpoint, request: reqwest::Request) -> Result<reqwest::Response, Error> {
    let response = endpoint.send(request).await?;
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if !content_type.starts_with("application/json") && !content_type.starts_with("text/html") {
        return Ok(response);
    }
    let body = start_of(response).await;
    if body.contains("\"error\"") {
        return Err(Complaint::parse(&body).into_error(None));
    }
    Err(Error::new(ErrorKind::Permanent, format!("the answer is not an event stream; check the base URL: {body}")))
}

/// The crate's own configuration reads `OPENAI_*` variables, which must not reach other providers.
struct Settings(Arc<Endpoint>);

impl Config for Settings {
    fn headers(&self) -> HeaderMap {
        self.0.headers.clone()
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.0.base)
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        &self.0.base
    }

    fn api_key(&self) -> &SecretString {
        &self.0.key
    }
}

/// The crate's own service retries by itself, and hides the headers that say when to.
fn openai(endpoint: &Arc<Endpoint>) -> Client<Settings> {
    let client = Client::build(endpoint.http.clone(), Settings(endpoint.clone()));
    let endpoint = endpoint.clone();
    client.with_http_service(tower::service_fn(move |request: HttpRequestFactory| {
        let endpoint = endpoint.clone();
        async move { send(&endpoint, request.build().await?).await.map_err(|error| OpenAIError::Boxed(error.into())) }
    }))
}

fn from_openai(error: OpenAIError) -> Error {
    match error {
        OpenAIError::Boxed(error) => {
            error.downcast().map_or_else(|other| Error::new(ErrorKind::Dropped, other.to_string()), |ours| *ours)
        }
        OpenAIError::InvalidArgument(cause) => Error::new(ErrorKind::Permanent, cause),
        OpenAIError::StreamError(_) => Error::new(ErrorKind::Dropped, "the stream broke off"),
        other => Error::new(ErrorKind::Dropped, other.to_string()),
    }
}

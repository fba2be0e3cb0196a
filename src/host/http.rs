//! `http`: requests to the app's own origins, and nowhere else.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, StatusCode};
use serde::{Deserialize, Serialize};
use url::{Origin, Url};

use super::Host;
use super::watch::Effect;
use crate::app;
use crate::script::{Fault, Global};

const DEADLINE: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 8 << 20;
const MAX_REDIRECTS: usize = 10;

/// Loading the system's certificates is slow, so only `https:` pays for it.
static PLAIN: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| client().tls_certs_only([]).build());
static SECURE: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| client().build());

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

#[derive(Deserialize)]
struct Call {
    verb: Verb,
    path: String,
    body: Option<String>,
    headers: Vec<(String, String)>,
    service: Option<String>,
}

/// The default stands for a request that a knockout left out.
#[derive(Default, Serialize)]
struct Reply {
    status: u16,
    headers: BTreeMap<String, String>,
    text: String,
}

struct Request {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<String>,
}

enum Failure {
    /// The end of a sentence about the request.
    App(String),
    Ours(String),
}

pub(super) fn global(host: &Arc<Host>) -> Global {
    let host = Arc::clone(host);
    Global::new(include_str!("http.js"), move |call| run(&host, call))
}

fn run(host: &Host, call: Call) -> Result<Reply, Fault> {
    let (method, writes) = (call.verb.method(), call.verb != Verb::Get);
    let name = format!("http.{}", method.as_str().to_lowercase());
    let refuse = |problem: String| Fault::Throw(format!("{name}: {problem}"));
    if !host.admit(if writes { Effect::Input } else { Effect::Read }, &format!("`{name}`"))? {
        return Ok(Reply::default());
    }
    host.settle()?;
    let app = host.started_app()?;
    let base = app.url(call.service.as_deref()).map_err(|error| host.app_fault(error))?;
    let (origins, allows_writes) = (app.origins(), app.allows_writes());
    drop(app);

    let url =
        base.join(&call.path).map_err(|cause| refuse(format!("{:?} is not a path or a URL: {cause}", call.path)))?;
    if !origins.contains(&url.origin()) {
        return Err(refuse(format!("{url} is not the app's; give a path such as \"/api/items\"")));
    }
    if writes && !allows_writes {
        return Err(refuse(
            "requests that write are blocked off loopback, unless the user passes --allow-writes".into(),
        ));
    }
    let request = Request { method, url, headers: headers(&call.headers).map_err(refuse)?, body: call.body };
    let exchange = async {
        let late = || Failure::App(format!("did not finish within {} s", DEADLINE.as_secs()));
        tokio::time::timeout(DEADLINE, request.send(&origins)).await.map_err(|_| late())?
    };
    match host.machine.runtime.block_on(host.cancel().run_until_cancelled(exchange)).ok_or(Fault::Halt)? {
        Ok(reply) => Ok(reply),
        Err(Failure::Ours(cause)) => Err(host.halt(cause)),
        Err(Failure::App(what)) => {
            let death = host.app().died().map(|death| format!("\n{death}")).unwrap_or_default();
            Err(host.app_fault(app::Error::App(format!("{name}: {} {what}{death}", call.path))))
        }
    }
}

/// No connection is kept, since the server behind a port changes with every reset.
fn client() -> reqwest::ClientBuilder {
    let agent = concat!("harness/", env!("CARGO_PKG_VERSION"));
    Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).pool_max_idle_per_host(0).user_agent(agent)
}

fn headers(given: &[(String, String)]) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    for (name, value) in given {
        let (Ok(key), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return Err(format!("the header {name:?} has a character in its name or value that HTTP does not allow"));
        };
        if [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING].contains(&key) {
            return Err(format!("the header {name:?} is set for you; leave it out"));
        }
        headers.insert(key, value);
    }
    Ok(headers)
}

impl Verb {
    fn method(self) -> Method {
        match self {
            Self::Get => Method::GET,
            Self::Post => Method::POST,
            Self::Put => Method::PUT,
            Self::Patch => Method::PATCH,
            Self::Delete => Method::DELETE,
        }
    }
}

impl Request {
    /// Follows redirects within the app. One that leads out of it is the reply.
    async fn send(mut self, origins: &[Origin]) -> Result<Reply, Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let client = if self.url.scheme() == "https" { &*SECURE } else { &*PLAIN };
            let client = client.as_ref().map_err(|cause| Failure::Ours(format!("cannot set up HTTP: {cause}")))?;
            let mut request = client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone());
            if self.method != Method::GET || self.body.is_some() {
                let body = self.body.clone().unwrap_or_default();
                request = request.header(header::CONTENT_LENGTH, body.len()).body(body);
            }
            let response = request.send().await?;
            let status = response.status();
            let location = response.headers().get(header::LOCATION).filter(|_| status.is_redirection());
            match location.and_then(|location| self.url.join(location.to_str().ok()?).ok()) {
                Some(next) if origins.contains(&next.origin()) => self.redirect(next, status),
                _ => return read(response).await,
            }
        }
        Err(Failure::App(format!("redirects more than {MAX_REDIRECTS} times")))
    }

    /// As a browser does.
    fn redirect(&mut self, url: Url, status: StatusCode) {
        self.url = url;
        let is_moved = matches!(status, StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND);
        if status == StatusCode::SEE_OTHER || is_moved && self.method == Method::POST {
            (self.method, self.body) = (Method::GET, None);
            self.headers.remove(header::CONTENT_TYPE);
        }
    }
}

async fn read(mut response: reqwest::Response) -> Result<Reply, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BODY_BYTES {
            return Err(Failure::App("answers with more than the limit of 8 MiB".into()));
        }
    }
    let joined = |name: &HeaderName| {
        let values = response.headers().get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        (name.to_string(), values.collect::<Vec<_>>().join(if name == header::SET_COOKIE { "\n" } else { ", " }))
    };
    let headers = response.headers().keys().map(joined).collect();
    Ok(Reply { status: response.status().as_u16(), headers, text: encoding_rs::UTF_8.decode(&body).0.into_owned() })
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
        Self::App(format!("got no answer: {}", cause.map_or_else(|| error.to_string(), ToString::to_string)))
    }
}

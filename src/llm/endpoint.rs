//! Where a provider's requests go, and the one place that holds its key.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, LOCATION};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::error::root_cause;
use super::provider::{Auth, Env, PROVIDERS, Protocol, Provider, variable};
use super::{Error, ErrorKind, SetupError};

const ANTHROPIC_VERSION: &str = "2026-10-21";
const MAX_ERROR_BODY_BYTES: usize = 64 << 10;
const MAX_DETAIL_BYTES: usize = 600;
/// Anything shorter is a placeholder such as `x`, and hiding it would garble the text around it.
const MIN_SECRET_BYTES: usize = 8;

/// `--base-url`, bound to the one provider that it was given for. Other providers' keys never go there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BaseUrl {
    provider: String,
    url: String,
}

impl BaseUrl {
    /// Binds `url` to the provider of all the `specs` in use. Among several, it is `compatible`'s, or else `ollama`'s.
    pub fn new(url: &str, specs: &[&str]) -> Result<Self, SetupError> {
        let providers = specs.iter().map(|spec| Ok(Provider::of(spec)?.0)).collect::<Result<Vec<_>, SetupError>>()?;
        let only = providers.first().filter(|first| providers.iter().all(|other| other.name == first.name));
        let local = || providers.iter().filter(|provider| !provider.is_hosted()).min_by_key(|provider| provider.url);
        let provider = only.or_else(local).ok_or_else(|| {
            SetupError::Address(
                "--base-url is ambiguous, since the roles use several providers and each has its own key: \
                 set that provider's own variable instead, such as ANTHROPIC_BASE_URL or OPENAI_BASE_URL"
                    .into(),
            )
        })?;
        parse("--base-url", url, provider)?;
        Ok(Self { provider: provider.name.into(), url: url.into() })
    }
}

/// One provider's API, ready to be called.
#[derive(Debug)]
pub(super) struct Endpoint {
    /// Without a final slash, and for Messages without `/v1`, as the vendors' SDKs take it.
    pub base: String,
    /// Whether this is the hosted vendor's own address.
    pub official: bool,
    pub http: reqwest::Client,
    pub headers: HeaderMap,
    pub key: SecretString,
    pub idle_timeout: Duration,
    has_answered: AtomicBool,
}

impl Endpoint {
    pub fn new(
        provider: &'static Provider,
        base_url: Option<&BaseUrl>,
        idle_timeout: Duration,
        env: Env,
    ) -> Result<Self, SetupError> {
        let url = address(provider, base_url, env)?;
        let official = vendor_at(&url).is_some_and(|vendor| vendor.name == provider.name);
        let key = provider.keys.iter().find_map(|(name, auth)| Some((*name, *auth, variable(env, name)?)));
        if official && key.is_none() {
            return Err(SetupError::NoKey { provider: provider.name, variable: provider.keys[0].0 });
        }
        let mut headers = HeaderMap::new();
        match &key {
            Some((name, Auth::Bearer, key)) => headers.insert(AUTHORIZATION, secret(name, &format!("Bearer {key}"))?),
            Some((name, Auth::ApiKeyHeader, key)) => headers.insert("x-api-key", secret(name, key)?),
            None => None,
        };
        for (name, header) in provider.headers {
            if let Some(value) = variable(env, name) {
                headers.insert(HeaderName::from_static(header), secret(name, &value)?);
            }
        }
        let mut base = url.as_str().trim_end_matches('/').to_owned();
        if provider.protocol == Protocol::Messages {
            headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
            base = base.trim_end_matches("/v1").to_owned();
        } else if url.path() == "/" && (is_loopback(&url) || provider.bare_host_port.is_some()) {
            base.push_str("/v1");
        }
        let key = key.map(|(_, _, key)| key).unwrap_or_default().into();
        let http = client(&url, idle_timeout).map_err(|error| SetupError::Client(root_cause(&error)))?;
        Ok(Self { base, official, http, headers, key, idle_timeout, has_answered: AtomicBool::new(false) })
    }

    /// A request to one of the API's paths, with the key.
    pub fn post(&self, path: &str, body: Vec<u8>) -> Result<reqwest::Request, Error> {
        let request = self.http.post(format!("{}{path}", self.base)).header("content-type", "application/json");
        request.headers(self.headers.clone()).body(body).build().map_err(|error| self.failure(&error))
    }

    /// Sends a request, once. Any answer but a 2xx is an error.
    pub async fn send(&self, request: reqwest::Request) -> Result<reqwest::Response, Error> {
        let response = self.http.execute(request).await.map_err(|error| self.failure(&error))?;
        self.has_answered.store(true, Ordering::Relaxed);
        let status = response.status();
        if status.is_redirection() {
            let to = response.headers().get(LOCATION).and_then(|to| to.to_str().ok()).unwrap_or("another address");
            let detail =
                format!("it redirects to {to}, and a key follows no redirect. Set the base URL to the real one");
            return Err(Error::new(ErrorKind::Permanent, detail));
        }
        if status.is_success() {
            return Ok(response);
        }
        let headers = response.headers().clone();
        Err(Error::of_response(status.as_u16(), &headers, &start_of(response).await))
    }

    fn failure(&self, error: &reqwest::Error) -> Error {
        let kind = match (error.is_connect(), error.is_timeout()) {
            (true, _) if self.has_answered.load(Ordering::Relaxed) => ErrorKind::Unavailable,
            (true, _) => ErrorKind::Unreachable,
            (false, true) => return self.stalled(),
            (false, false) => ErrorKind::Dropped,
        };
        Error::new(kind, root_cause(error))
    }

    pub fn stalled(&self) -> Error {
        Error::new(ErrorKind::Stalled, format!("no reply for {:?}", self.idle_timeout))
    }

    /// An error as it may leave this module: short, on one line, without the key, and saying where it came from.
    pub fn publish(&self, error: Error) -> Error {
        let detail = self.scrub(&error.detail).replace(char::is_control, " ");
        let detail = detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)].trim_end_matches([' ', '.']);
        Error { detail: format!("{detail} (at {})", self.base), ..error }
    }

    pub fn scrub(&self, text: &str) -> String {
        let key = self.key.expose_secret();
        if key.len() < MIN_SECRET_BYTES { text.into() } else { text.replace(key, "[key]") }
    }
}

/// As much of a body as an error's text can use.
pub(super) async fn start_of(mut response: reqwest::Response) -> String {
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

fn client(url: &Url, idle_timeout: Duration) -> reqwest::Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("harness/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(20))
        .read_timeout(idle_timeout);
    if is_loopback(url) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build()
}

fn secret(variable: &'static str, value: &str) -> Result<HeaderValue, SetupError> {
    let mut value =
        HeaderValue::from_str(value).ok().filter(|_| value.is_ascii()).ok_or(SetupError::Header(variable))?;
    value.set_sensitive(true);
    Ok(value)
}

fn address(provider: &Provider, base_url: Option<&BaseUrl>, env: Env) -> Result<Url, SetupError> {
    let given = base_url.filter(|base| base.provider == provider.name).map(|base| ("--base-url", base.url.clone()));
    let (source, text) = given
        .or_else(|| provider.url_variable.and_then(|name| Some((name, variable(env, name)?))))
        .or_else(|| Some((provider.name, provider.url?.into())))
        .ok_or_else(|| {
            SetupError::Address(format!(
                "{}/ models need an address: pass --base-url, such as http://127.0.0.1:8080/v1",
                provider.name
            ))
        })?;
    parse(source, &text, provider)
}

/// The text is never repeated in an error, since it may hold a password.
fn parse(source: &str, text: &str, provider: &Provider) -> Result<Url, SetupError> {
    let refuse = |why: &str| SetupError::Address(format!("{source} {why}"));
    let url = match provider.bare_host_port {
        Some(_) if !text.contains("://") && text.contains(':') => Url::parse(&format!("http://{text}")),
        Some(port) if !text.contains("://") => Url::parse(&format!("http://{text}:{port}")),
        _ => Url::parse(text),
    };
    let url = url.ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| refuse("is not an http:// or https:// address, such as http://127.0.0.1:8080/v1"))?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        let variable = provider.keys[0].0;
        return Err(refuse(&format!("cannot hold a user, a password, a query or a fragment: put a key in {variable}")));
    }
    match vendor_at(&url) {
        Some(vendor) if provider.url.is_some() && vendor.name != provider.name => Err(refuse(&format!(
            "is {0}'s endpoint, which must not get {1}'s key: name the model {0}/NAME and set {2}",
            vendor.name, provider.name, vendor.keys[0].0
        ))),
        Some(_) if url.scheme() == "http" => Err(refuse("would send the key unencrypted: use https://")),
        _ => Ok(url),
    }
}

fn vendor_at(url: &Url) -> Option<&'static Provider> {
    let host = url.host_str()?.trim_end_matches('.');
    let is_at = |own: &str| Url::parse(own).is_ok_and(|own| own.host_str() == Some(host));
    PROVIDERS.iter().find(|provider| provider.is_hosted() && provider.url.is_some_and(is_at))
}

fn is_loopback(url: &Url) -> bool {
    let is_local = |address: IpAddr| address.is_loopback() || address.is_unspecified();
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => is_local(address.into()),
        Some(Host::Ipv6(address)) => is_local(address.into()),
        None => false,
    }
}

//! The kernel that every realm starts with, and the host calls behind `console`, `sleep`, `URL` and their like.

use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::{Url, form_urlencoded, quirks};

use super::global::{Caller, Fault, Global};
use super::meter::Meter;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
enum Call {
    Print { text: String },
    Sleep { ms: f64 },
    Nearest { name: String, among: Vec<String> },
    ParseUrl { text: String, base: Option<String> },
    SetUrl { href: String, part: UrlPart, value: String },
    ParseQuery { text: String },
    FormatQuery { pairs: Vec<(String, String)> },
    DecodeText { bytes: Vec<u8> },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum UrlPart {
    Protocol,
    Username,
    Password,
    Host,
    Hostname,
    Port,
    Pathname,
    Search,
    Hash,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Nothing,
    Text(String),
    Pairs(Vec<(String, String)>),
}

pub fn kernel(meter: Rc<Meter>) -> Global {
    Global::with_caller(include_str!("kernel.js"), move |call, caller| Ok::<_, Fault>(handle(call, caller, &meter)))
        .import("js/chain.js", include_str!("js/chain.js"))
        .import("js/format.js", include_str!("js/format.js"))
        .import("js/guard.js", include_str!("js/guard.js"))
        .import("js/locale.js", include_str!("js/locale.js"))
        .import("js/node.js", include_str!("js/node.js"))
        .import("js/timers.js", include_str!("js/timers.js"))
        .import("js/web.js", include_str!("js/web.js"))
}

fn handle(call: Call, caller: &Caller, meter: &Meter) -> Reply {
    match call {
        Call::Print { text } => {
            caller.print(&text);
            Reply::Nothing
        }
        Call::Sleep { ms } => {
            meter.sleep(Duration::try_from_secs_f64(ms.max(0.0) / 1000.0).unwrap_or(Duration::MAX));
            Reply::Nothing
        }
        Call::Nearest { name, among } => nearest(&name, among).map_or(Reply::Nothing, Reply::Text),
        Call::ParseUrl { text, base } => {
            let url = base.map_or_else(|| Url::parse(&text), |base| Url::parse(&base)?.join(&text));
            url.map_or(Reply::Nothing, |url| url_parts(&url))
        }
        Call::SetUrl { href, part, value } => Url::parse(&href).map_or(Reply::Nothing, |mut url| {
            // As on the web, a value that does not fit is ignored.
            let _ = set_url_part(&mut url, part, &value);
            url_parts(&url)
        }),
        Call::ParseQuery { text } => Reply::Pairs(form_urlencoded::parse(text.as_bytes()).into_owned().collect()),
        Call::FormatQuery { pairs } => {
            Reply::Text(form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
        }
        Call::DecodeText { bytes } => Reply::Text(encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned()),
    }
}

fn nearest(name: &str, among: Vec<String>) -> Option<String> {
    let name: String = name.chars().take(64).flat_map(char::to_lowercase).collect();
    let scored = among.into_iter().map(|other| (strsim::jaro_winkler(&name, &other.to_lowercase()), other));
    scored.filter(|(score, _)| *score > 0.84).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| other)
}

fn url_parts(url: &Url) -> Reply {
    let origin = quirks::origin(url);
    let parts = [
        ("href", quirks::href(url)),
        ("origin", &origin),
        ("protocol", quirks::protocol(url)),
        ("username", quirks::username(url)),
        ("password", quirks::password(url)),
        ("host", quirks::host(url)),
        ("hostname", quirks::hostname(url)),
        ("port", quirks::port(url)),
        ("pathname", quirks::pathname(url)),
        ("search", quirks::search(url)),
        ("hash", quirks::hash(url)),
    ];
    Reply::Pairs(parts.map(|(name, value)| (name.to_owned(), value.to_owned())).into())
}

fn set_url_part(url: &mut Url, part: UrlPart, value: &str) -> Result<(), ()> {
    match part {
        UrlPart::Protocol => quirks::set_protocol(url, value)?,
        UrlPart::Username => quirks::set_username(url, value)?,
        UrlPart::Password => quirks::set_password(url, value)?,
        UrlPart::Host => quirks::set_host(url, value)?,
        UrlPart::Hostname => quirks::set_hostname(url, value)?,
        UrlPart::Port => quirks::set_port(url, value)?,
        UrlPart::Pathname => quirks::set_pathname(url, value),
        UrlPart::Search => quirks::set_search(url, value),
        UrlPart::Hash => quirks::set_hash(url, value),
    }
    Ok(())
}

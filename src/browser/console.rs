//! Reads uncaught errors and `console.error` calls into short incidents.

use chromiumoxide::cdp::js_protocol::runtime::{CallFrame, ExecutionContextId};
use serde::Deserialize;
use url::Url;

use super::network::Network;
use super::pipe::Event;
use super::tab::Tab;
use super::{Incident, bundle};
use crate::domain::excerpt;

const LONGEST: usize = 300;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thrown {
    exception_details: Details,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    exception_id: i64,
    text: String,
    url: Option<String>,
    line_number: i64,
    stack_trace: Option<Stack>,
    exception: Option<Value>,
    execution_context_id: Option<ExecutionContextId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<CallFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Logged {
    r#type: String,
    args: Vec<Value>,
    execution_context_id: ExecutionContextId,
}

#[derive(Deserialize)]
struct Value {
    value: Option<serde_json::Value>,
    description: Option<String>,
    preview: Option<Preview>,
}

#[derive(Deserialize)]
struct Preview {
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    #[serde(default)]
    value: String,
}

impl Value {
    fn words(&self) -> String {
        match (&self.value, self.description.as_deref(), &self.preview) {
            (Some(serde_json::Value::String(text)), ..) => text.clone(),
            (Some(value), ..) => value.to_string(),
            (None, Some("Object"), Some(Preview { properties })) => {
                let members: Vec<_> =
                    properties.iter().map(|Property { name, value }| format!("{name}: {value}")).collect();
                format!("{{{}}}", members.join(", "))
            }
            // An error's description goes on with its stack.
            (None, description, _) => description.unwrap_or("undefined").split("\n    at ").take(1).collect(),
        }
    }
}

fn is_from_outside(realm: Option<ExecutionContextId>, tab: &Tab, network: &Network) -> bool {
    let realm = tab.realms.values().find(|known| Some(known.id) == realm);
    realm.is_some_and(|realm| realm.origin.starts_with("http") && !network.is_own(&realm.origin))
}

/// The error, and the id by which the browser may take it back.
pub(super) fn page_error(event: &Event, tab: &Tab, network: &Network) -> Option<(i64, Incident)> {
    let details = event.parse::<Thrown>()?.exception_details;
    let words = details.exception.as_ref().map_or_else(|| details.text.replacen("Uncaught ", "", 1), Value::words);
    if words.contains("ResizeObserver loop") || is_from_outside(details.execution_context_id, tab, network) {
        return None;
    }
    let frames = details.stack_trace.map(|stack| stack.call_frames).unwrap_or_default();
    let places = frames.into_iter().map(|frame| (frame.url, frame.line_number));
    let places: Vec<_> = places.chain(details.url.map(|url| (url, details.line_number))).collect();
    let is_apps = |url: &str| !url.is_empty() && url != bundle::NAME;
    let place = (places.iter().find(|(url, _)| is_apps(url) && !url.contains("/node_modules/")))
        .or_else(|| places.iter().find(|(url, _)| is_apps(url)));
    let source = place.and_then(|(url, line)| {
        let path = Url::parse(url).ok()?.path().trim_start_matches('/').to_owned();
        Some(format!("{}:{}", if path.is_empty() { "index.html".into() } else { excerpt::start(&path, 120) }, line + 1))
    });
    Some((details.exception_id, Incident::PageError { message: excerpt::start(&words, LONGEST), source }))
}

pub(super) fn console_error(event: &Event, tab: &Tab, network: &Network) -> Option<Incident> {
    let Logged { r#type, args, execution_context_id } = event.parse()?;
    if r#type != "error" || is_from_outside(Some(execution_context_id), tab, network) {
        return None;
    }
    Some(Incident::ConsoleError(excerpt::start(&format_log(args.iter().map(Value::words)), LONGEST)))
}

/// Fills in `%s` and its kin, as a console does.
fn format_log(mut args: impl Iterator<Item = String>) -> String {
    let format = args.next().unwrap_or_default();
    let mut pieces = format.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| args.next()).flatten() {
            Some(_) if piece.starts_with('c') => text.push_str(&piece[1..]),
            Some(arg) => text.extend([arg.as_str(), &piece[1..]]),
            None => text.extend(["%", piece]),
        }
    }
    args.fold(text, |text, arg| format!("{text} {arg}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_filled_and_spare_arguments_follow() {
        let args = ["%cKey %s is 100% wrong", "color: red", "id", "and more"].map(String::from);
        assert_eq!(format_log(args.into_iter()), "Key id is 100% wrong and more");
    }
}

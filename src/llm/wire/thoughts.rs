//! The reasoning of a Chat Completions message, which is that protocol's native block.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Fields;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Thoughts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_details: Option<Vec<Fields>>,
}

impl Thoughts {
    pub fn append(&mut self, more: Self) {
        if let Some(text) = more.reasoning_content.filter(|text| !text.is_empty()) {
            self.reasoning_content.get_or_insert_default().push_str(&text);
        }
        for detail in more.reasoning_details.into_iter().flatten() {
            let details = self.reasoning_details.get_or_insert_default();
            match details.last_mut().filter(|last| continues(last, &detail)) {
                Some(last) => join(last, detail),
                None => details.push(detail),
            }
        }
    }
}

/// OpenRouter streams one reasoning block as many details, with its signature in the last, and wants it back as one.
fn continues(last: &Fields, next: &Fields) -> bool {
    let is_signed = last.get("signature").and_then(Value::as_str).is_some_and(|signature| !signature.is_empty());
    !is_signed && !next.contains_key("data") && ["type", "index"].iter().all(|key| last.get(*key) == next.get(*key))
}

fn join(last: &mut Fields, next: Fields) {
    for (key, value) in next {
        match (last.get_mut(&key), value) {
            (Some(Value::String(text)), Value::String(more)) if key == "text" || key == "summary" => {
                text.push_str(&more)
            }
            (_, Value::Null) => {}
            (_, value) => drop(last.insert(key, value)),
        }
    }
}

//! What a lenient write knows of CSS properties: their two spellings, their units and their ranges.

use super::value::Patch;

/// Properties whose bare numbers are lengths, by a part of their name.
const LENGTHS: [&str; 16] = [
    "width",
    "height",
    "margin",
    "padding",
    "gap",
    "radius",
    "top",
    "right",
    "bottom",
    "left",
    "inset",
    "font-size",
    "spacing",
    "offset",
    "basis",
    "indent",
];

/// Properties that cannot be negative, by a part of their name.
const NON_NEGATIVE: [&str; 7] = ["width", "height", "padding", "gap", "radius", "font-size", "flex-grow"];

/// `backgroundColor` as `background-color`.
pub fn css_name(name: &str) -> String {
    if name.starts_with("--") {
        return name.to_owned();
    }
    name.chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some('-').into_iter().chain([c.to_ascii_lowercase()]))
        .collect()
}

/// `background-color` as `backgroundColor`.
pub fn script_name(name: &str) -> String {
    if name.starts_with("--") {
        return name.to_owned();
    }
    let capitalised =
        |word: &str| word.get(..1).map(|first| first.to_ascii_uppercase() + &word[1..]).unwrap_or_default();
    name.split('-').enumerate().map(|(at, word)| if at == 0 { word.to_owned() } else { capitalised(word) }).collect()
}

/// A number as the value of a declaration.
pub fn with_unit(name: &str, number: f64) -> String {
    let is_bare = name.starts_with("--") || ["line-height", "stop-opacity"].contains(&name);
    let is_length = !is_bare && LENGTHS.iter().any(|part| name.contains(part));
    format!("{number}{}", if is_length && number != 0.0 { "px" } else { "" })
}

/// The nearest value in the property's range, if `patch` is outside it.
pub fn clamp(name: &str, patch: &Patch) -> Option<Patch> {
    let (low, high) = match css_name(name).as_str() {
        name if name.starts_with("--") => return None,
        name if name.ends_with("opacity") => (0.0, 1.0),
        "font-weight" => (1.0, 1000.0),
        name if NON_NEGATIVE.iter().any(|part| name.contains(part)) => (0.0, f64::MAX),
        _ => return None,
    };
    let outside = |number: &f64| !(low..=high).contains(number);
    match patch {
        Patch::Number(number) => outside(number).then(|| Patch::Number(number.clamp(low, high))),
        Patch::Text(text) => {
            let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let number = digits.parse().ok().filter(outside)?;
            Some(Patch::Text(format!("{}{}", number.clamp(low, high), &text[digits.len()..])))
        }
        _ => None,
    }
}

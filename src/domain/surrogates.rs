//! A JavaScript string may hold half of a surrogate pair, which no Rust string can and JSON parsers reject.

use std::borrow::Cow;

/// The JSON with U+FFFD in place of each lone half.
pub fn mend(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut next) = (Cow::Borrowed(json), 0);
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => next = at + 12,
            (Some(0xD800..=0xDFFF), _) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_surrogates_are_replaced() {
        let json = super::mend(r#""\ud83d \ud83d\ude00 \ude00 \\ud83d \ud83d\u0041""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "\u{fffd} 😀 \u{fffd} \\ud83d \u{fffd}A");
    }
}

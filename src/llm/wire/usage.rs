//! The `usage` object of any protocol, brought to counts that do not overlap.

use serde::Deserialize;

use crate::domain::money::Usage;

/// No request is this large, and the sums of such counts cannot overflow.
const MAX_COUNT: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(in crate::llm) struct Counts {
    input_tokens: Option<u64>,
    prompt_tokens: Option<u64>,
    output_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    /// Gemini counts reasoning only here.
    total_tokens: Option<u64>,
    /// Anthropic's cache counts, which are apart from `input_tokens`.
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    /// Everyone else's, which are part of the input.
    input_tokens_details: Option<Cached>,
    prompt_tokens_details: Option<Cached>,
    prompt_cache_hit_tokens: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
struct Cached {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl Counts {
    /// Counts are cumulative, and Anthropic's later ones may leave the input out.
    pub fn update(&mut self, newer: Self) {
        *self = Self {
            input_tokens: newer.input_tokens.filter(|count| *count > 0).or(self.input_tokens).or(newer.input_tokens),
            cache_read_input_tokens: newer.cache_read_input_tokens.or(self.cache_read_input_tokens),
            cache_creation_input_tokens: newer.cache_creation_input_tokens.or(self.cache_creation_input_tokens),
            ..newer
        };
    }

    /// `None` if no input was reported. Some servers send zeros for counts that they do not have.
    pub fn usage(&self, is_final: bool) -> Option<Usage> {
        let count = |count: Option<u64>| count.unwrap_or(0).min(MAX_COUNT);
        let reported = count(self.prompt_tokens.or(self.input_tokens));
        let details = self.prompt_tokens_details.or(self.input_tokens_details);
        let cached = details.unwrap_or_default();
        let cache_read = count(cached.cached_tokens.or(self.prompt_cache_hit_tokens).or(self.cache_read_input_tokens));
        let cache_write = count(cached.cache_write_tokens.or(self.cache_creation_input_tokens));
        let includes_cache = self.prompt_tokens.is_some() || details.is_some();
        let input = if includes_cache { reported.saturating_sub(cache_read + cache_write) } else { reported };
        let output = self.completion_tokens.or(self.output_tokens);
        let unlisted = count(self.total_tokens).saturating_sub(input + cache_read + cache_write);
        let estimated = !is_final || output.is_none();
        let usage = Usage { input, cache_read, cache_write, output: count(output).max(unlisted), estimated };
        (usage.prompt() > 0).then_some(usage)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_providers_counts_overlap() {
        for json in [
            r#"{"input_tokens":10,"cache_read_input_tokens":90,"cache_creation_input_tokens":null,"output_tokens":7}"#,
            r#"{"input_tokens":100,"input_tokens_details":{"cached_tokens":90},"output_tokens":7,"total_tokens":107}"#,
            r#"{"prompt_tokens":100,"prompt_cache_hit_tokens":90,"completion_tokens":7}"#,
            r#"{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":90},
                "completion_tokens":2,"total_tokens":107}"#,
        ] {
            let usage = serde_json::from_str::<Counts>(json).unwrap().usage(true);
            assert_eq!(usage, Some(Usage { input: 10, cache_read: 90, output: 7, ..Usage::default() }), "{json}");
        }
    }

    #[test]
    fn zeros_are_no_report() {
        let counts: Counts = serde_json::from_str(r#"{"prompt_tokens":0,"completion_tokens":0}"#).unwrap();
        assert_eq!(counts.usage(true), None);
    }
}

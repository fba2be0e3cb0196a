//! Tokens and what they cost.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// An amount in US dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Usd(pub f64);

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = if self.0 > 0.0 && self.0 < 0.01 { 4 } else { 2 };
        f.pad(&format!("${:.digits$}", self.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

/// The tokens of one request, or of several. The four counts do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Input that was neither read from the prompt cache nor written to it.
    pub input: u64,
    /// Input read from the prompt cache.
    pub cache_read: u64,
    /// Input written to the prompt cache.
    pub cache_write: u64,
    /// Output, with reasoning.
    pub output: u64,
    /// Whether any count is our estimate, as after a cut stream.
    pub estimated: bool,
}

impl Usage {
    /// All input, cached or not.
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.cache_write
    }

    /// Input and output.
    pub fn total(&self) -> u64 {
        self.prompt() + self.output
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.cache_read += other.cache_read;
        self.cache_write += other.cache_write;
        self.output += other.output;
        self.estimated |= other.estimated;
    }
}

/// What a model's tokens cost, in dollars for each million.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Input that the cache has no part in.
    pub input: f64,
    /// Output, with reasoning.
    pub output: f64,
    /// Input read from the cache. Without it, the price of input applies.
    pub cache_read: Option<f64>,
    /// Input written to the cache. Without it, the price of input applies.
    pub cache_write: Option<f64>,
    /// Higher prices for long prompts.
    pub long: Option<Surcharge>,
}

/// What a whole request costs more once its prompt is long.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Surcharge {
    /// The longest prompt, in tokens, at the ordinary price.
    pub above: u64,
    /// The factor on all input, cached or not.
    pub input_factor: f64,
    /// The factor on output.
    pub output_factor: f64,
}

const MILLION: f64 = 1e6;

impl Price {
    /// The cost of one request. A sum of requests would wrongly count as one long prompt.
    pub fn cost(&self, usage: &Usage) -> Usd {
        let (input_factor, output_factor) = self.factors(usage.prompt());
        let input = usage.input as f64 * self.input
            + usage.cache_read as f64 * self.cache_read.unwrap_or(self.input)
            + usage.cache_write as f64 * self.cache_write.unwrap_or(self.input);
        Usd((input * input_factor + usage.output as f64 * self.output * output_factor) / MILLION)
    }

    /// The output tokens that `money` buys after a prompt of this length. The prompt's own cost is not taken off.
    pub fn affordable_output(&self, money: Usd, prompt_tokens: u64) -> u64 {
        let rate = self.output * self.factors(prompt_tokens).1;
        if rate > 0.0 { (money.0 * MILLION / rate) as u64 } else { u64::MAX }
    }

    fn factors(&self, prompt_tokens: u64) -> (f64, f64) {
        let long = self.long.filter(|long| prompt_tokens > long.above);
        long.map_or((1.0, 1.0), |long| (long.input_factor, long.output_factor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRICE: Price = Price {
        input: 2.0,
        output: 10.0,
        cache_read: Some(0.5),
        cache_write: None,
        long: Some(Surcharge { above: 3_000_000, input_factor: 2.0, output_factor: 1.5 }),
    };

    #[test]
    fn each_kind_of_token_has_its_price_and_a_long_prompt_raises_them_all() {
        let million = 1_000_000;
        let usage =
            Usage { input: million, cache_read: million, cache_write: million, output: million, estimated: false };
        assert_eq!(PRICE.cost(&usage), Usd(14.5));
        assert_eq!(PRICE.cost(&Usage { input: 2 * million, ..usage }), Usd(28.0));
    }

    #[test]
    fn affordable_output_never_costs_more_than_the_money() {
        assert_eq!(PRICE.affordable_output(Usd(1.0), 10), 100_000);
        assert_eq!(PRICE.affordable_output(Usd(1.0), 4_000_000), 66_666);
        assert_eq!(PRICE.affordable_output(Usd(-1.0), 10), 0);
    }
}

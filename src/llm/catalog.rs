//! What is known of each model: a built-in data file, under the user's own `models.yaml`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::Path;

use serde::Deserialize;

use super::SetupError;
use super::provider::Provider;
use crate::config::{self, FileError};
use crate::domain::money::Price;

const ASSUMED_MAX_OUTPUT: u64 = 32_000;

/// A model's limits and price.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// The longest prompt, in tokens.
    pub context: u64,
    /// The longest reply, in tokens.
    pub max_output: u64,
    /// Whether it sees pictures. If not, it is told that one was left out.
    pub vision: bool,
    /// `None` where it is unknown, which is not the same as free.
    pub price: Option<Price>,
    /// Whether a `models.yaml` lists the model. If not, the limits and vision are assumptions.
    pub listed: bool,
}

/// One model in a `models.yaml`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    context: Option<NonZeroU64>,
    max_output: Option<NonZeroU64>,
    vision: Option<bool>,
    price: Option<Price>,
    pub reasoning: Option<bool>,
    pub free_form: Option<bool>,
    pub cut: Option<bool>,
    #[serde(skip)]
    pub built_in: bool,
}

impl Entry {
    fn over(self, under: Self) -> Self {
        Self {
            context: self.context.or(under.context),
            max_output: self.max_output.or(under.max_output),
            vision: self.vision.or(under.vision),
            price: self.price.or(under.price),
            reasoning: self.reasoning.or(under.reasoning),
            free_form: self.free_form.or(under.free_form),
            cut: self.cut.or(under.cut),
            built_in: self.built_in || under.built_in,
        }
    }
}

/// The known models.
#[derive(Clone, Debug)]
pub struct Catalog {
    entries: BTreeMap<String, Entry>,
}

impl Catalog {
    /// The built-in models, overridden field by field from `models.yaml` in `config_dir`, if there is one.
    pub fn load(config_dir: Option<&Path>) -> Result<Self, FileError> {
        let mut entries: BTreeMap<String, Entry> = config::parse_yaml("models.yaml", include_str!("models.yaml"))?;
        entries.values_mut().for_each(|entry| entry.built_in = true);
        if let Some(path) = config_dir.map(|dir| dir.join("models.yaml")).filter(|path| path.exists()) {
            for (spec, entry) in config::read_yaml::<Option<BTreeMap<String, Entry>>>(&path)?.unwrap_or_default() {
                check(&spec, &entry).map_err(|cause| FileError { place: path.display().to_string(), cause })?;
                let known = entries.entry(spec).or_default();
                *known = entry.over(*known);
            }
        }
        Ok(Self { entries })
    }

    /// The facts of `provider/name`. This needs no key.
    pub fn facts(&self, spec: &str) -> Result<Facts, SetupError> {
        let (provider, _) = Provider::of(spec)?;
        let found = self.entry(spec);
        let entry = found.unwrap_or_default();
        let context = entry.context.map_or(provider.context, NonZeroU64::get);
        Ok(Facts {
            context,
            max_output: entry.max_output.map_or(ASSUMED_MAX_OUTPUT.min(context.div_ceil(2)), NonZeroU64::get),
            vision: entry.vision.unwrap_or(provider.vision),
            price: entry.price,
            listed: found.is_some(),
        })
    }

    /// The model's own entry, over that of its undated name, over its vendor's where a router serves it.
    pub(super) fn entry(&self, spec: &str) -> Option<Entry> {
        let routed = self.routed(spec);
        let listed = [spec, undated(spec)].into_iter().filter_map(|name| self.entries.get(name).copied());
        listed.chain(routed).reduce(Entry::over)
    }

    fn routed(&self, spec: &str) -> Option<Entry> {
        let spec = match spec.strip_prefix("openrouter/")?.split_once('/')? {
            ("anthropic", name) => format!("anthropic/{}", name.replace('.', "-")),
            ("google", name) => format!("gemini/{name}"),
            (vendor, name) => format!("{vendor}/{name}"),
        };
        let (provider, _) = Provider::of(&spec).ok()?;
        let usual =
            Entry { context: NonZeroU64::new(provider.context), vision: Some(provider.vision), ..Entry::default() };
        Some(Entry { cut: None, ..self.entries.get(&spec)?.over(usual) })
    }
}

/// A name without its `-20261001` or `-2026-10-01`.
fn undated(spec: &str) -> &str {
    let is_date = |tail: &str| {
        let mut digits = tail.bytes().filter(|byte| *byte != b'-');
        digits.clone().count() == 8 && digits.all(|byte| byte.is_ascii_digit())
    };
    spec.match_indices("-20").find(|(at, _)| is_date(&spec[*at..])).map_or(spec, |(at, _)| &spec[..at])
}

fn check(spec: &str, entry: &Entry) -> Result<(), String> {
    Provider::of(spec).map_err(|error| error.to_string())?;
    let Some(price) = entry.price else { return Ok(()) };
    let factors = price.long.into_iter().flat_map(|long| [long.input_factor, long.output_factor]);
    let mut rates =
        [price.input, price.output].into_iter().chain(price.cache_read).chain(price.cache_write).chain(factors);
    match rates.find(|rate| !rate.is_finite() || *rate < 0.0) {
        Some(rate) => Err(format!("{spec}: the price holds {rate}, but prices are numbers from 0 up")),
        None => Ok(()),
    }
}

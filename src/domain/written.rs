//! Reads values as people write them. Each refusal is raised while the value is being read, since only then does the
//! YAML parser attach its line.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// The most entries in a list of items, features or criteria.
pub const MAX_ENTRIES: usize = 1000;

/// Reads a number, quoted or not, and hands it to `accept`.
pub fn number<'de, D: Deserializer<'de>, T>(input: D, accept: fn(f64) -> Result<T, String>) -> Result<T, D::Error> {
    input.deserialize_any(Number(accept))
}

struct Number<T>(fn(f64) -> Result<T, String>);

impl<T> Visitor<'_> for Number<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<T, E> {
        self.0(value).map_err(E::custom)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<T, E> {
        self.visit_f64(value as f64)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<T, E> {
        self.visit_f64(value as f64)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        let refusal = |_| E::custom(format!("{text:?} is not a number; write it like 7 or 7.5"));
        self.visit_f64(text.trim().parse().map_err(refusal)?)
    }
}

/// Accepts a whole number that is not negative.
pub fn whole(value: f64) -> Result<u64, String> {
    let valid = value >= 0.0 && value.fract() == 0.0;
    valid.then_some(value as u64).ok_or_else(|| format!("{value} is not a whole number of 0 or more"))
}

/// Reads a list whose entries have ids. Ids that differ only by case are the same, as they are on some file systems.
pub fn unique<'de, D, T>(input: D, id: fn(&T) -> &str) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    input.deserialize_seq(List(Entry { id, seen: HashSet::new(), entry: PhantomData }))
}

struct List<T>(Entry<T>);

struct Entry<T> {
    id: fn(&T) -> &str,
    seen: HashSet<String>,
    entry: PhantomData<T>,
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Vec<T>, A::Error> {
        std::iter::from_fn(|| entries.next_element_seed(&mut self.0).transpose()).collect()
    }
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for &mut Entry<T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        input.deserialize_map(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for &mut Entry<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entry with an `id`")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
        let entry = T::deserialize(MapAccessDeserializer::new(fields))?;
        let id = (self.id)(&entry);
        super::id::validate(id).map_err(A::Error::custom)?;
        if !self.seen.insert(id.to_lowercase()) {
            return Err(A::Error::custom(format!("the id {id:?} is used twice")));
        }
        if self.seen.len() > MAX_ENTRIES {
            return Err(A::Error::custom(format!("the list is longer than the limit of {MAX_ENTRIES} entries")));
        }
        Ok(entry)
    }
}

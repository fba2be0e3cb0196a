//! Finds the source of something that a browser shows: rules by selector, elements by what they look like.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::document::{Document, Outline};
use super::{Error, Kind, Tree, Value};

/// The most elements that a search returns.
const MAX_ELEMENTS: usize = 5;

/// A node that a search found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Found {
    /// Its id, for `tree.get`.
    pub id: String,
    /// Its selector or tag.
    #[serde(skip)]
    pub name: Arc<str>,
    /// Its file.
    pub path: String,
    /// The line on which it starts.
    pub line: usize,
}

/// An element as the page has it. Whatever is unknown stays empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    /// Its tag.
    pub tag: String,
    /// Its `id`.
    pub id: String,
    /// Its classes.
    pub classes: Vec<String>,
    /// Its other attributes.
    pub attributes: Vec<(String, String)>,
    /// Its text.
    pub text: String,
}

impl Tree {
    /// The rules with these selectors, in the order of the selectors. A browser's spelling matches the source's.
    pub fn rules(&mut self, selectors: &[impl AsRef<str>], cancel: &CancellationToken) -> Result<Vec<Found>, Error> {
        let wanted: Vec<_> = selectors.iter().map(|selector| canonical(selector.as_ref())).collect();
        self.ranked(Kind::Rule, cancel, |_, outline| {
            let rank = |name: &str| wanted.iter().rev().rposition(|selector| *selector == name).map_or(0, |at| at + 1);
            outline.names.iter().map(|name| rank(&canonical(name))).collect()
        })
    }

    /// The HTML and JSX elements that most likely produced this one, best first.
    pub fn elements(&mut self, wanted: &Wanted, cancel: &CancellationToken) -> Result<Vec<Found>, Error> {
        let mut found = self.ranked(Kind::Element, cancel, |document, outline| {
            let props = document.all_props().unwrap_or_default();
            outline.names.iter().zip(&props).map(|(tag, props)| wanted.likeness(tag, props)).collect()
        })?;
        found.truncate(MAX_ELEMENTS);
        Ok(found)
    }

    /// The nodes of a kind that score above 0, best first.
    fn ranked(
        &mut self,
        kind: Kind,
        cancel: &CancellationToken,
        scores: impl Fn(&Document, &Outline) -> Vec<usize> + Sync,
    ) -> Result<Vec<Found>, Error> {
        let files = self.load(None, Some(kind), cancel)?.files;
        let in_file = |(path, _): &(String, String)| {
            let (document, mut scored) = (&self.documents[path], Vec::new());
            let outline = document.outline();
            for (at, (score, letter)) in scores(document, &outline).into_iter().zip(outline.kinds.chars()).enumerate() {
                if score > 0 && letter == kind.letter() {
                    let id = document.id(outline.numbers[at]);
                    scored.push((
                        score,
                        Found { id, name: outline.names[at].clone(), path: path.clone(), line: outline.lines[at] },
                    ));
                }
            }
            scored
        };
        let mut scored: Vec<_> = files.par_iter().flat_map_iter(in_file).collect();
        scored.sort_by_key(|(score, _)| Reverse(*score));
        Ok(scored.into_iter().map(|(_, found)| found).collect())
    }
}

impl Found {
    /// Whether it is a JSX component, which may render any tag.
    pub fn is_component(&self) -> bool {
        is_component(&self.name)
    }
}

fn is_component(tag: &str) -> bool {
    tag.starts_with(char::is_uppercase) || tag.contains('.')
}

impl Wanted {
    /// How much speaks for a source element, or 0 if something rules it out.
    fn likeness(&self, tag: &str, props: &Value) -> usize {
        let same_tag = tag.eq_ignore_ascii_case(&self.tag);
        let id = props.text_of("id");
        if !is_component(tag) && (!same_tag || id.is_some_and(|id| id != self.id)) {
            return 0;
        }
        let attributes = self.attributes.iter().filter(|(name, value)| props.text_of(name) == Some(value));
        let evidence = 100 * usize::from(id == Some(&self.id))
            + attributes.map(|(name, _)| if name == "data-testid" { 100 } else { 15 }).sum::<usize>()
            + self.class_likeness(props)
            + self.text_likeness(props);
        evidence + if same_tag { 5 } else { 0 }
    }

    fn class_likeness(&self, props: &Value) -> usize {
        let has = |name: &&str| self.classes.iter().any(|class| class == name);
        match props.member("className").or_else(|| props.member("class")) {
            Some(Value::Text(names)) => {
                let (shared, other): (Vec<_>, Vec<_>) = names.split_whitespace().partition(has);
                (10 * shared.len()).saturating_sub(10 * other.len())
            }
            Some(Value::Code(code)) => 8 * code.split([' ', '\n', '"', '\'', '`']).filter(has).count(),
            _ => 0,
        }
    }

    fn text_likeness(&self, props: &Value) -> usize {
        let shown = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_part = |part: &str| part.trim().len() > 2 && shown.contains(part.trim());
        match props.member("text") {
            Some(Value::Text(text)) if *text == shown => 40,
            Some(Value::Text(text)) if is_part(text) => 15,
            Some(Value::Code(code)) if code.split(['{', '}', '"', '\'']).any(is_part) => 15,
            _ => 0,
        }
    }
}

/// A selector without the differences that a browser's serialisation brings in.
fn canonical(selector: &str) -> String {
    let mut canonical =
        selector.replace(['"', '\''], "").replace("::", ":").split_whitespace().collect::<Vec<_>>().join(" ");
    for combinator in [",", ">", "+", "~"] {
        canonical = canonical.split(combinator).map(str::trim).collect::<Vec<_>>().join(combinator);
    }
    canonical.replace("*:", ":").trim_start_matches("& ").to_owned()
}

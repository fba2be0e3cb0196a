//! The planner's plan, and the spec that a run is held to.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer, Serialize};

use super::id::{self, FeatureId};
use super::written;

/// What the planner submits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// The product's name.
    pub name: String,
    /// What it is, and for whom.
    pub overview: String,
    /// Its visual language.
    pub design: String,
    /// A high-level design and data model.
    #[serde(default)]
    pub technical: String,
    /// What it does.
    #[serde(deserialize_with = "features")]
    pub features: Vec<Feature>,
    /// The order of building.
    pub sprints: Vec<Goal>,
}

/// One feature of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Feature {
    /// One word, which contracts refer to.
    pub id: FeatureId,
    /// Its name.
    pub title: String,
    /// What users can do with it.
    pub stories: Vec<String>,
    /// Anything else that a builder must know.
    #[serde(default)]
    pub notes: String,
}

/// What one sprint is for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    /// Its name.
    pub title: String,
    /// The features that its contract must cover.
    pub features: Vec<FeatureId>,
}

/// The text of `spec.md`, and the sprints that it lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// Markdown.
    pub text: String,
    /// Empty for a spec with no list of sprints, which is built in one.
    pub goals: Vec<Goal>,
}

impl Plan {
    /// Checks that there is something to build, and that every feature is in a sprint.
    pub fn validate(&self) -> Result<(), String> {
        for (field, text) in [("name", &self.name), ("overview", &self.overview), ("design", &self.design)] {
            if text.trim().is_empty() {
                return Err(format!("`{field}` is empty"));
            }
        }
        if self.features.is_empty() || self.sprints.is_empty() {
            return Err("a plan needs at least one feature and one sprint".into());
        }
        for Feature { id, stories, .. } in &self.features {
            if id.0.contains(|c: char| c.is_whitespace() || ",()".contains(c)) {
                return Err(format!("the feature id {:?} must be one word, such as \"F1\"", id.0));
            }
            if stories.is_empty() {
                return Err(format!("feature {id} has no stories"));
            }
            if !self.sprints.iter().any(|sprint| sprint.features.contains(id)) {
                return Err(format!("feature {id} is in no sprint"));
            }
        }
        for Goal { title, features } in &self.sprints {
            if features.is_empty() {
                return Err(format!("the sprint {title:?} has no features"));
            }
            if let Some(unknown) = features.iter().find(|id| !self.features.iter().any(|known| known.id == **id)) {
                let known = id::list(self.features.iter().map(|feature| &feature.id));
                return Err(format!(
                    "the sprint {title:?} lists {unknown:?}, but the feature ids are: {known}",
                    unknown = unknown.0
                ));
            }
        }
        Ok(())
    }
}

impl Spec {
    /// Takes a spec that a person wrote or edited. Its sprints are the lines `1. Title (F1, F2)` under the last
    /// `## Sprints` heading; the brackets may be left out.
    pub fn read(text: String) -> Self {
        static SPRINT: LazyLock<Regex> = LazyLock::new(|| {
            let ids = r"[^\s,()]+(?:\s*,\s*[^\s,()]+)*";
            Regex::new(&format!(r"^(?:\d+[.)]|[-*+])\s+(.+?)(?:\s*\(({ids})\))?\s*$")).expect("a valid pattern")
        });
        let lines: Vec<&str> = text.lines().collect();
        let is_heading =
            |line: &&str| line.starts_with('#') && line.trim_matches(['#', ' ']).eq_ignore_ascii_case("sprints");
        let section = lines.iter().rposition(is_heading).map_or(&[][..], |at| &lines[at + 1..]);
        let sprints = section.iter().take_while(|line| !line.starts_with('#')).filter_map(|line| SPRINT.captures(line));
        // A feature whose section was cut from the spec is no longer owed.
        let described = |id: &&str| lines.iter().any(|line| heading_names(line, id));
        let goals = sprints.map(|sprint| {
            let ids = sprint.get(2).map_or("", |ids| ids.as_str()).split(',').map(str::trim);
            Goal { title: sprint[1].into(), features: ids.filter(described).map(FeatureId::from).collect() }
        });
        Self { goals: goals.collect(), text }
    }
}

fn heading_names(line: &str, id: &str) -> bool {
    let first_word = line.trim_start_matches('#').split_whitespace().next();
    line.starts_with('#') && first_word.is_some_and(|word| word == id || word.strip_suffix(['.', ':']) == Some(id))
}

fn features<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Feature>, D::Error> {
    written::unique(input, |feature: &Feature| &feature.id.0)
}

//! What an app is graded on, and the threshold that each criterion must meet.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::id::{self, CriterionId};
use super::sensor::Sensor;
use super::written;

/// A set of criteria, with scored cases that calibrate the evaluator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    /// Shown in results.
    pub name: String,
    /// One that is under its threshold fails the whole.
    #[serde(deserialize_with = "criteria")]
    pub criteria: Vec<Criterion>,
    /// Scored cases.
    #[serde(default)]
    pub examples: Vec<Example>,
}

/// One thing that is graded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Fields", into = "Fields")]
pub struct Criterion {
    /// Its name in scores and results.
    pub id: CriterionId,
    /// What it means, to the generator and the evaluator alike.
    pub description: String,
    /// Who measures it.
    pub measure: Measure,
}

/// How a criterion is measured.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// The evaluator scores it from 0 to 10.
    Judged {
        /// The lowest score that passes.
        threshold: f64,
        /// Ranks rounds, and never makes up for a miss.
        weight: f64,
        /// What some scores look like.
        anchors: BTreeMap<Anchor, String>,
        /// Whether it can only be judged by a model that sees pictures.
        visual: bool,
    },
    /// A sensor counts defects.
    Sensed {
        /// Which sensor.
        sensor: Sensor,
        /// The most observations that pass.
        max: u64,
    },
}

/// A whole score that an anchor describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Anchor(#[serde(deserialize_with = "anchor")] pub u64);

/// A described app with the scores that it deserves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// What an evaluator would see.
    pub case: String,
    /// For some or all of the judged criteria.
    pub scores: BTreeMap<CriterionId, Score>,
}

/// A score with its reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Score {
    /// From 0 to 10.
    #[serde(deserialize_with = "score")]
    pub score: f64,
    /// What was seen that earns it.
    pub reason: String,
}

impl Rubric {
    /// Checks what no single entry can show.
    pub fn validate(&self) -> Result<(), String> {
        if self.criteria.is_empty() {
            return Err("`criteria` is empty, so nothing would be graded".into());
        }
        for (index, example) in self.examples.iter().enumerate() {
            if let Some(unknown) = example.scores.keys().find(|id| !self.judged().any(|known| known.id == **id)) {
                let known = id::list(self.judged().map(|criterion| &criterion.id));
                return Err(format!("examples[{index}] scores `{unknown}`, but the judged criteria are: {known}"));
            }
        }
        Ok(())
    }

    /// The criteria that the evaluator scores.
    pub fn judged(&self) -> impl Iterator<Item = &Criterion> {
        self.criteria.iter().filter(|criterion| matches!(criterion.measure, Measure::Judged { .. }))
    }

    /// The sensors that the criteria name.
    pub fn sensors(&self) -> impl Iterator<Item = Sensor> {
        self.criteria.iter().filter_map(|criterion| match criterion.measure {
            Measure::Sensed { sensor, .. } => Some(sensor),
            Measure::Judged { .. } => None,
        })
    }
}

/// A criterion as it is written.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    id: CriterionId,
    #[serde(default)]
    description: String,
    #[serde(default, deserialize_with = "threshold", skip_serializing_if = "Option::is_none")]
    threshold: Option<f64>,
    #[serde(default, deserialize_with = "weight", skip_serializing_if = "Option::is_none")]
    weight: Option<f64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    anchors: BTreeMap<Anchor, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    visual: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sensor: Option<Sensor>,
    #[serde(default, deserialize_with = "max", skip_serializing_if = "Option::is_none")]
    max: Option<u64>,
}

impl TryFrom<Fields> for Criterion {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        let Fields { id, description, threshold, weight, anchors, visual, sensor, max } = fields;
        let measure = match (sensor, threshold) {
            (Some(sensor), None) if weight.is_none() && anchors.is_empty() && visual.is_none() => {
                Measure::Sensed { sensor, max: max.unwrap_or(0) }
            }
            (Some(_), _) => return Err(format!("`{id}` has a `sensor`, so it takes only `max` and a `description`")),
            (None, None) => return Err(format!("`{id}` needs a `threshold` from 0 to 10, or a `sensor`")),
            (None, Some(_)) if max.is_some() => return Err(format!("`{id}` has a `max` but no `sensor`")),
            (None, Some(_)) if description.trim().is_empty() => return Err(format!("`{id}` needs a `description`")),
            (None, Some(threshold)) => {
                Measure::Judged { threshold, weight: weight.unwrap_or(1.0), anchors, visual: visual.unwrap_or(true) }
            }
        };
        Ok(Self { id, description, measure })
    }
}

impl From<Criterion> for Fields {
    fn from(Criterion { id, description, measure }: Criterion) -> Self {
        let named = Self { id, description, ..Self::default() };
        match measure {
            Measure::Judged { threshold, weight, anchors, visual } => {
                Self { threshold: Some(threshold), weight: Some(weight), anchors, visual: Some(visual), ..named }
            }
            Measure::Sensed { sensor, max } => Self { sensor: Some(sensor), max: Some(max), ..named },
        }
    }
}

fn on_scale(what: &str, value: f64) -> Result<f64, String> {
    (0.0..=10.0).contains(&value).then_some(value).ok_or(format!("{what} is {value}, but scores run from 0 to 10"))
}

fn criteria<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Criterion>, D::Error> {
    written::unique(input, |criterion: &Criterion| &criterion.id.0)
}

fn score<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    written::number(input, |value| on_scale("score", value))
}

fn threshold<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    written::number(input, |value| on_scale("threshold", value).map(Some))
}

fn anchor<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    written::number(input, |value| written::whole(on_scale("an anchor", value)?))
}

fn max<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    written::number(input, |value| written::whole(value).map(Some))
}

fn weight<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    written::number(input, |value| {
        (value > 0.0 && value.is_finite())
            .then_some(Some(value))
            .ok_or(format!("weight is {value}, but must be over 0"))
    })
}

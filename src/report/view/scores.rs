//! Each criterion against its bound, over the rounds that were decided.

use serde::Serialize;

use super::{decided, shown_round};
use crate::domain::id::CriterionId;
use crate::domain::rubric::{Criterion, Measure};
use crate::domain::state::State;
use crate::domain::verdict::{CriterionVerdict, Outcome, Verdict};

/// The most rounds that are named under a chart.
const MAX_LABELS: usize = 8;

#[derive(Serialize)]
pub(super) struct Scores<'a> {
    rounds: Vec<Column>,
    judged: Vec<Series<'a>>,
    sensed: Vec<Series<'a>>,
    critique: &'a str,
}

#[derive(Serialize)]
struct Column {
    name: String,
    /// Its place across a chart, in percent.
    x: f64,
    labelled: bool,
    deciding: bool,
}

#[derive(Serialize)]
struct Series<'a> {
    id: &'a CriterionId,
    description: &'a str,
    /// The least score, or the greatest count, that passes.
    bound: f64,
    /// What the run's verdict says of it.
    verdict: Option<&'a CriterionVerdict>,
    /// One for each column.
    points: Vec<Point>,
}

#[derive(Serialize)]
struct Point {
    x: f64,
    value: Option<f64>,
    status: Outcome,
    deciding: bool,
}

impl<'a> Scores<'a> {
    pub fn new(state: &'a State) -> Option<Self> {
        let verdict = state.verdict().filter(|verdict| !verdict.criteria.is_empty())?;
        let deciding = shown_round(state)?;
        let decided = decided(state);
        let columns = decided.iter().enumerate().map(|(index, (placed, _))| Column {
            name: placed.short(&state.job),
            x: (index as f64 + 0.5) * 100.0 / decided.len() as f64,
            labelled: index % decided.len().div_ceil(MAX_LABELS) == 0,
            deciding: std::ptr::eq(placed.round, deciding.round),
        });
        let columns: Vec<_> = columns.collect();
        let series = |criterion: &'a Criterion| {
            let given = |verdict: &'a Verdict| verdict.criteria.iter().find(|given| given.id == criterion.id);
            let points = columns.iter().zip(&decided).map(|(column, (_, verdict))| Point {
                x: column.x,
                value: given(verdict).and_then(|given| given.value),
                status: given(verdict).map_or(Outcome::Unverified, |given| given.status),
                deciding: column.deciding,
            });
            Series {
                id: &criterion.id,
                description: &criterion.description,
                bound: match criterion.measure {
                    Measure::Judged { threshold, .. } => threshold,
                    Measure::Sensed { max, .. } => max as f64,
                },
                verdict: given(verdict),
                points: points.collect(),
            }
        };
        let rubric = &state.job.rubric;
        let sensed = rubric.criteria.iter().filter(|criterion| matches!(criterion.measure, Measure::Sensed { .. }));
        let (judged, sensed) = (rubric.judged().map(series).collect(), sensed.map(series).collect());
        Some(Self { rounds: columns, judged, sensed, critique: &verdict.critique })
    }
}

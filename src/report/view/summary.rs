//! The head of the page: the result, a picture of the app, and all that qualifies the result.

use serde::Serialize;

use super::{Moment, rounds, shown_round, step_name};
use crate::domain::event::Status;
use crate::domain::job::{Mode, Origin, Role};
use crate::domain::ledger;
use crate::domain::message::Picture;
use crate::domain::money::Usd;
use crate::domain::state::State;
use crate::domain::verdict::Verdict;

#[derive(Serialize)]
pub(super) struct Summary<'a> {
    title: &'a str,
    name: &'a str,
    prompt: &'a str,
    mode: Mode,
    standing: Standing,
    reason: &'a str,
    /// The step at work, or the one that the run stopped in.
    step: Option<String>,
    verdict: Option<&'a Verdict>,
    /// The round that the verdict is on.
    round: Option<String>,
    commit: Option<&'a str>,
    /// The first page, at desktop width and then at phone width. Until one is `inspected`, an agent's latest screenshot.
    pub pictures: &'a [Picture],
    inspected: bool,
    /// The round that they are of.
    pictured: Option<String>,
    replayed: bool,
    sandbox: Option<&'a str>,
    /// Whether anyone's code ran with the user's own rights.
    unconfined: bool,
    origin: Option<String>,
    stack: &'a str,
    rubric: &'a str,
    models: Vec<(Role, &'a str)>,
    began: Option<Moment>,
    latest: Option<Moment>,
    time: String,
    /// Given where a model was asked.
    cost: Option<String>,
    budget: Option<String>,
    version: &'static str,
}

/// How a run ended, or why it has not.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    Running,
    /// Its harness was killed.
    Stopped,
    #[serde(untagged)]
    Ended(Status),
}

impl<'a> Summary<'a> {
    pub fn new(state: &'a State, screenshot: Option<&'a Picture>, is_held: bool) -> Self {
        let (job, total) = (&state.job, state.ledger.total);
        let shown = shown_round(state);
        let pictured =
            shown.into_iter().chain(rounds(state).collect::<Vec<_>>().into_iter().rev()).find_map(|placed| {
                let pictures = &placed.round.inspection.as_ref()?.pictures;
                (!pictures.is_empty()).then_some((placed, pictures.as_slice()))
            });
        let runs_code = !job.roles().is_empty() || !matches!(job.origin, Some(Origin::Url { .. }));
        Self {
            title: state.plan.as_ref().map_or(&job.name, |plan| &plan.name),
            name: &job.name,
            prompt: &job.prompt,
            mode: job.mode,
            standing: match &state.ending {
                Some(ending) => Standing::Ended(ending.status),
                None if is_held => Standing::Running,
                None => Standing::Stopped,
            },
            reason: state.ending.as_ref().map_or("", |ending| &ending.reason),
            step: state.step.map(|step| step_name(job, step)),
            verdict: state.verdict(),
            round: shown.and_then(|shown| shown.name(job)),
            commit: shown.and_then(|shown| shown.round.commit.as_ref()).map(|commit| commit.short()),
            pictures: pictured.map_or(screenshot.map_or(&[], std::slice::from_ref), |(_, pictures)| pictures),
            inspected: pictured.is_some(),
            pictured: pictured.and_then(|(placed, _)| placed.name(job)),
            replayed: job.replay,
            sandbox: state.settings.sandbox.as_deref(),
            unconfined: runs_code && state.settings.sandbox.is_none(),
            origin: job.origin.as_ref().map(|origin| match origin {
                Origin::Repository { path, head, .. } => format!("{} at {}", path.display(), head.short()),
                Origin::Folder(path) => path.display().to_string(),
                Origin::Url { url, .. } => url.clone(),
            }),
            stack: &job.stack,
            rubric: &job.rubric.name,
            models: state.settings.models.iter().map(|(role, model)| (*role, model.name.as_str())).collect(),
            began: state.span.map(|(first, _)| first.into()),
            latest: state.span.map(|(_, last)| last.into()),
            time: ledger::time(total.time),
            cost: (total.requests > 0).then(|| total.to_string()),
            budget: total.cost().filter(|cost| *cost > Usd(0.0)).map(|_| state.settings.limits.budget.to_string()),
            version: env!("CARGO_PKG_VERSION"),
        }
    }
}

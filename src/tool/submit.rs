//! `submit`: takes the result of the step at work, or says what to mend.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::domain::contract::{Contract, Review, Scope};
use crate::domain::conversation::Stage;
use crate::domain::job::Mode;
use crate::domain::plan::Plan;
use crate::domain::state::State;
use crate::domain::step::Phase;
use crate::domain::submission::{Grading, Handover, Submission};
use crate::journal::Journal;
use crate::script::{Fault, Global};

#[derive(Deserialize)]
struct Call {
    /// Its type depends on the step.
    result: Value,
}

/// An accepted result lands in `accepted`, and ends the program.
pub(super) fn global(journal: &Arc<Journal>, accepted: &Arc<Mutex<Option<Submission>>>) -> Global {
    let (journal, accepted) = (Arc::clone(journal), Arc::clone(accepted));
    Global::new(include_str!("submit.js"), move |Call { result }| -> Result<(), Fault> {
        let submission = accept(&journal.state(), result).map_err(|cause| Fault::Throw(format!("submit: {cause}")))?;
        *accepted.lock() = Some(submission);
        Err(Fault::Halt)
    })
}

fn accept(state: &State, result: Value) -> Result<Submission, String> {
    let Some(step) = state.step else { return Err("there is no step to end outside a run".into()) };
    let conversation = step.phase.role().and_then(|role| state.conversations.get(&role));
    let is_closing = conversation.is_some_and(|conversation| matches!(conversation.stage, Stage::Closing(_)));
    if is_closing && result.get("state").is_some() {
        return read(result).map(Submission::Handoff);
    }
    let (features, earlier) = (state.goal().features, state.contracted().collect::<Vec<_>>());
    let scope = Scope { features: &features, earlier: &earlier };
    match step.phase {
        Phase::Plan => read(result).and_then(|plan: Plan| plan.validate().map(|()| Submission::Plan(plan))),
        Phase::Propose | Phase::Explore => {
            let proposal: Contract = read(result)?;
            proposal.items.validate_within(if step.phase == Phase::Propose { scope } else { Scope::default() })?;
            Ok(Submission::Proposal(proposal))
        }
        Phase::Review => {
            let review: Review = read(result)?;
            review.validate(scope, step.round >= state.settings.limits.negotiation_rounds)?;
            Ok(Submission::Review(review))
        }
        Phase::Build => {
            let handover: Handover = read(result)?;
            if state.job.mode == Mode::Design && step.round > 1 && handover.strategy.is_none() {
                return Err("say in `strategy` whether this round was a \"refine\" or a \"pivot\"".into());
            }
            Ok(Submission::Handover(handover))
        }
        Phase::Evaluate => grading(state, read(result)?).map(Submission::Grading),
        Phase::Compare => read(result).map(Submission::Preference),
        Phase::Baseline | Phase::Inspect => Err("this step is the harness's own".into()),
    }
}

/// A second grading of a commit need give only what changes.
fn grading(state: &State, given: Grading) -> Result<Grading, String> {
    let round = state.round().cloned().unwrap_or_default();
    let mut grading = round.gradings.last().cloned().unwrap_or_default();
    grading.scores.extend(given.scores);
    grading.judged.extend(given.judged);
    grading.critique = [grading.critique, given.critique].join("\n\n").trim().to_owned();

    let (due, items) = (state.judged_due(), state.items());
    grading.validate(&state.job.rubric, &due.iter().map(|item| &item.id).collect::<Vec<_>>())?;
    if let Some(unknown) = grading.judged.keys().find(|id| !items.iter().any(|item| item.id == **id)) {
        return Err(format!("`judged` has {unknown}, which is not an item"));
    }
    let rests_on_looks = !due.is_empty() || (state.job.mode == Mode::Design && state.settings.evaluator_sees());
    if rests_on_looks && round.pictures.is_empty() {
        return Err(
            "you have not yet seen a screenshot of this commit that you took. Take one of each thing that you \
                    grade by eye, and submit in your next program, once you have seen them"
                .into(),
        );
    }
    Ok(grading)
}

fn read<T: DeserializeOwned>(result: Value) -> Result<T, String> {
    if !result.is_object() {
        return Err("it takes one object, of the shape that your step gives".into());
    }
    serde_path_to_error::deserialize(result).map_err(|error| error.to_string())
}

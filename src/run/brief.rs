//! All that a prompt can refer to. Every template gets the same names.

use serde::Serialize;

use super::documents::Documents;
use crate::config::FileError;
use crate::domain::book::Finding;
use crate::domain::check::{Fixtures, Ruling};
use crate::domain::contract::{Item, Kind};
use crate::domain::conversation::Legacy;
use crate::domain::id::{CriterionId, ItemId};
use crate::domain::job::{Context, Mode, Origin, Role};
use crate::domain::ledger;
use crate::domain::plan::Goal;
use crate::domain::rubric::Rubric;
use crate::domain::state::State;
use crate::domain::step::{Phase, Step};
use crate::domain::submission::{Handoff, Strategy};
use crate::domain::verdict::Outcome;

const MAX_LEADS: usize = 12;

/// What a brief needs that is not in the journal.
#[derive(Clone, Debug, Default)]
pub(super) struct Surroundings {
    /// The app's files.
    pub files: Vec<String>,
    /// The files that changed since the last commit that was evaluated.
    pub changes: Vec<String>,
    /// The app's own instructions for agents.
    pub agents_md: Option<String>,
    /// How the app reaches a model, if it may.
    pub gateway: Option<String>,
    /// Whether the generator's price is known.
    pub priced: bool,
}

#[derive(Serialize)]
pub(super) struct Brief<'a> {
    role: Role,
    step: Step,
    /// Whether the conversation is new, and so knows nothing of earlier steps.
    fresh: bool,
    sighted: bool,
    context: Context,
    budget: String,
    max_rounds: u32,

    mode: Mode,
    prompt: &'a str,
    stack: &'a str,
    existing: bool,
    url: Option<&'a str>,
    ai_features: bool,
    gateway: Option<&'a str>,
    agents_md: Option<&'a str>,
    files: &'a [String],
    changes: &'a [String],
    rubric: &'a Rubric,
    criteria: Vec<&'a CriterionId>,
    planned: bool,
    spec: Option<&'a str>,
    steering: Vec<&'a str>,
    new_steering: Vec<&'a str>,
    handoff: Option<&'a Handoff>,
    recap: Option<&'a str>,

    sprint_count: usize,
    goal: Goal,
    earlier_items: Vec<Item>,
    carried: &'a [ItemId],
    last_negotiation: bool,
    proposal: Option<String>,
    review: Option<String>,
    review_comments: &'a str,
    contract: Option<String>,
    amended: bool,
    verdict: Option<String>,
    earlier_verdict: Option<String>,
    trend: Vec<Trend>,
    has_checks: bool,

    show_first_page: bool,
    snapshot: &'a str,
    leads: Vec<String>,
    passing: Vec<ItemId>,
    unchecked: Vec<Unchecked>,
    doubts: Vec<Doubt<'a>>,
    judged: Vec<Item>,
    fixtures: &'a Fixtures,
    findings: Vec<&'a Finding>,
    /// Those that the check of one of their items closed on this commit, perhaps for a reason of its own.
    mended: Vec<&'a Finding>,
}

#[derive(Serialize)]
struct Trend {
    mean: Option<f64>,
    strategy: Option<Strategy>,
    leads: bool,
}

#[derive(Serialize)]
struct Unchecked {
    id: ItemId,
    kind: Option<Kind>,
    behavior: String,
}

#[derive(Serialize)]
struct Doubt<'a> {
    id: ItemId,
    behavior: String,
    ruling: Ruling,
    message: &'a str,
    source: Option<&'a str>,
}

/// Whether the evaluator has yet to be shown the first page of this commit.
pub(super) fn shows_first_page(state: &State, step: Step, fresh: bool) -> bool {
    let explored = state.job.mode == Mode::Eval && state.job.items.0.is_empty();
    step.phase == Phase::Explore || (step.phase == Phase::Evaluate && (fresh || (step.attempt == 1 && !explored)))
}

impl<'a> Brief<'a> {
    pub(super) fn new(
        state: &'a State,
        step: Step,
        around: &'a Surroundings,
        documents: &Documents,
    ) -> Result<Self, FileError> {
        let (job, limits) = (&state.job, state.settings.limits);
        let role = step.phase.role().unwrap_or(Role::Evaluator);
        let conversation = state.conversations.get(&role);
        let fresh = conversation.is_none_or(|conversation| conversation.messages.is_empty());
        let legacy = conversation.and_then(|conversation| conversation.legacy.as_ref());
        let sprint = state.sprints.last();
        let rounds = sprint.map_or(&[][..], |sprint| &sprint.rounds);
        let inspection = state.round().and_then(|round| round.inspection.as_ref());
        let proposal = sprint.and_then(|sprint| sprint.proposals.last());
        let review = sprint.and_then(|sprint| sprint.reviews.last());
        let contract = sprint.and_then(|sprint| sprint.contract.as_ref());
        let is_current =
            |item: &Item| contract.is_some_and(|contract| contract.items.0.iter().any(|own| own.id == item.id));
        let decided = rounds.iter().rfind(|round| round.verdict.is_some());
        let decided_earlier = state.sprints.iter().rev().nth(1).and_then(|sprint| sprint.rounds.last());
        let verdict_of = |round: Option<_>| round.map_or(Ok(None), |round| documents.verdict(state, round));
        let steering: Vec<&str> = state.steering.iter().map(|(_, text)| text.as_str()).collect();
        let heard = step.phase.role().and_then(|role| state.conversations.get(&role)).map_or(0, |it| it.heard);
        let (delivered, waiting) = steering.split_at(heard);
        let observations = inspection.and_then(|inspection| inspection.observations.as_ref());
        let mut brief = Self {
            role,
            step,
            fresh,
            sighted: state.settings.models.get(&role).is_some_and(|model| !model.blind),
            context: state.settings.context,
            budget: match around.priced {
                true => limits.budget.to_string(),
                false => format!("{} tokens", ledger::count(limits.max_tokens)),
            },
            max_rounds: limits.max_rounds,
            mode: job.mode,
            prompt: &job.prompt,
            stack: &job.stack,
            existing: job.origin.is_some(),
            url: if let Some(Origin::Url { url, .. }) = &job.origin { Some(url) } else { None },
            ai_features: job.ai_features,
            gateway: around.gateway.as_deref(),
            agents_md: around.agents_md.as_deref(),
            files: &around.files,
            changes: &around.changes,
            rubric: &job.rubric,
            criteria: job.rubric.judged().map(|criterion| &criterion.id).collect(),
            planned: state.plan.is_some(),
            spec: state.spec.as_ref().map(|spec| spec.text.as_str()),
            steering: delivered.to_vec(),
            new_steering: waiting.to_vec(),
            handoff: if let Some(Legacy::Handoff(handoff)) = legacy { Some(handoff) } else { None },
            recap: if let Some(Legacy::Recap(recap)) = legacy { Some(recap) } else { None },
            sprint_count: state.goals().len(),
            goal: state.goal(),
            earlier_items: state.items().into_iter().filter(|item| !is_current(item)).collect(),
            carried: sprint.map_or(&[], |sprint| &sprint.carried),
            last_negotiation: step.round >= limits.negotiation_rounds,
            proposal: proposal.map(|proposal| documents.contract(state, proposal)).transpose()?,
            review: review.map(|review| documents.review(review)).transpose()?,
            review_comments: review.map_or("", |review| &review.comments),
            contract: contract.map(|contract| documents.contract(state, contract)).transpose()?,
            amended: contract != proposal,
            verdict: verdict_of(decided)?,
            earlier_verdict: verdict_of(decided_earlier)?,
            trend: trend(state),
            has_checks: !state.book.slots.is_empty(),
            show_first_page: shows_first_page(state, step, fresh),
            snapshot: inspection.map_or("", |inspection| &inspection.snapshot),
            leads: observations.into_iter().flatten().take(MAX_LEADS).map(ToString::to_string).collect(),
            passing: Vec::new(),
            unchecked: Vec::new(),
            doubts: Vec::new(),
            judged: state.judged_due(),
            fixtures: &state.book.fixtures,
            findings: state.book.open_findings().collect(),
            mended: state.book.closed_by_items().collect(),
        };
        brief.sort_items(state);
        Ok(brief)
    }

    /// Sorts the items that take a check by what the evaluator has to do about them.
    fn sort_items(&mut self, state: &'a State) {
        for Item { id, kind, behavior, .. } in state.items().into_iter().filter(|item| item.kind != Some(Kind::Judged))
        {
            let slot = state.book.slots.get(&id);
            match slot.and_then(|slot| slot.latest.as_ref()) {
                None => self.unchecked.push(Unchecked { id, kind, behavior }),
                Some(attempt) if attempt.ruling.outcome() == Outcome::Pass => self.passing.push(id),
                Some(attempt) => {
                    let check = attempt.check.as_ref().or(slot.and_then(|slot| slot.current()));
                    let source = check.map(|check| check.source.as_str());
                    self.doubts.push(Doubt { id, behavior, ruling: attempt.ruling, message: &attempt.message, source });
                }
            }
        }
        if self.step.attempt > 1 && !self.fresh {
            let is_open = |id: &ItemId| state.book.blocker(id).is_none();
            self.unchecked.retain(|item| is_open(&item.id));
            self.doubts.retain(|doubt| doubt.ruling.outcome() == Outcome::Unverified && is_open(&doubt.id));
            self.findings.clear();
            self.passing.clear();
            self.judged.clear();
        }
    }
}

fn trend(state: &State) -> Vec<Trend> {
    let Some(sprint) = state.sprints.last() else { return Vec::new() };
    let rounds = sprint.rounds.iter().enumerate().map(|(index, round)| Trend {
        mean: round.verdict.as_ref().and_then(|verdict| verdict.mean(&state.job.rubric)),
        strategy: round.handover.strategy,
        leads: sprint.leader() == Some(index + 1),
    });
    rounds.collect()
}

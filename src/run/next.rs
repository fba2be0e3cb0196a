//! The loop itself: what a run does next, as a pure function of its state.

use std::collections::BTreeSet;

use crate::domain::check::Ruling;
use crate::domain::event::{Ending, Status};
use crate::domain::id::Commit;
use crate::domain::job::{Mode, Origin, Role};
use crate::domain::sprint::{Round, Sprint};
use crate::domain::state::State;
use crate::domain::step::{Phase, Step};
use crate::domain::verdict::{Outcome, Verdict};

/// One evaluation of a commit, and two more for what it left unproven.
const EVALUATIONS: usize = 3;
/// A sprint is given up when the same ids fail this many times running.
const STUCK_ROUNDS: usize = 3;
/// A design run has at least this many rounds, unless `--max-rounds` is lower.
const MIN_DESIGN_ROUNDS: usize = 5;
/// After those, it stops when this many running have failed to take the lead.
const PLATEAU_ROUNDS: usize = 3;

/// What to do next.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// Write the spec from the plan.
    Specify,
    /// Write the documents and commit the workspace.
    Commit,
    /// Do a step.
    Work(Step),
    /// Decide the latest round.
    Decide,
    /// Record whether the latest design round is the best so far.
    Rank(bool),
    /// Put the app of this commit back.
    Restore(Commit),
    /// Stop.
    End(Ending),
}

/// The next move of a run.
pub fn next(state: &State) -> Move {
    let job = &state.job;
    if state.spec.is_none() && state.plan.is_some() {
        return Move::Specify;
    }
    if state.needs_commit {
        return Move::Commit;
    }
    if matches!(job.origin, Some(Origin::Repository { .. })) && state.excused.is_none() && job.mode != Mode::Solo {
        return work(Phase::Baseline, 0, 0);
    }
    if state.spec.is_none() && job.roles().contains(&Role::Planner) {
        return work(Phase::Plan, 0, 0);
    }
    if job.review_plan && !state.plan_reviewed {
        return Move::End(Ending::paused("the spec is ready for review: read spec.md, and edit it if you wish"));
    }
    let first = Sprint::default();
    let sprint = state.sprints.last().unwrap_or(&first);
    let number = state.sprints.len().max(1);
    if matches!(job.mode, Mode::Sprints | Mode::Continuous) && sprint.contract.is_none() {
        let phase = if sprint.proposals.len() > sprint.reviews.len() { Phase::Review } else { Phase::Propose };
        return work(phase, number, sprint.reviews.len() + 1);
    }
    let Some(round) = sprint.rounds.last() else { return work(Phase::Build, number, 1) };
    if job.mode == Mode::Solo {
        return end(Status::Unverified, "solo mode has no evaluator; `harness eval` can grade the result");
    }
    match (&round.verdict, job.mode) {
        (None, _) => gather(state, sprint, round),
        (Some(verdict), _) if is_worth_another_look(state, sprint, round, verdict) => evaluate(state, sprint, round),
        (Some(verdict), Mode::Eval) => end(verdict.outcome.into(), ""),
        (Some(verdict), Mode::Design) => after_design_round(state, sprint, round, verdict),
        (Some(verdict), _) => after_round(state, sprint, verdict),
    }
}

fn work(phase: Phase, sprint: usize, round: usize) -> Move {
    Move::Work(phase.at(sprint, round, 1))
}

fn end(status: Status, reason: &str) -> Move {
    Move::End(Ending { status, reason: reason.into() })
}

fn evaluate(state: &State, sprint: &Sprint, round: &Round) -> Move {
    Move::Work(Phase::Evaluate.at(state.sprints.len(), sprint.rounds.len(), round.gradings.len() + 1))
}

/// Gathers the evidence on a commit. The evaluator is paid only if the harness has not already found it wanting.
fn gather(state: &State, sprint: &Sprint, round: &Round) -> Move {
    let Some(inspection) = &round.inspection else {
        return work(Phase::Inspect, state.sprints.len(), sprint.rounds.len());
    };
    let goes_straight_back = match state.job.mode {
        Mode::Eval => inspection.observations.is_none() || state.job.roles().is_empty(),
        _ => !inspection.gates.is_empty() || (has_new_regression(state, sprint) && can_build_again(state, sprint)),
    };
    if goes_straight_back || !round.gradings.is_empty() {
        Move::Decide
    } else if state.job.mode == Mode::Eval && sprint.contract.is_none() {
        work(Phase::Explore, 1, 1)
    } else {
        evaluate(state, sprint, round)
    }
}

/// A regression that an earlier sprint gave up on must not keep every later one from being evaluated.
fn has_new_regression(state: &State, sprint: &Sprint) -> bool {
    let regressed = |id| state.book.latest(id).is_some_and(|attempt| attempt.ruling == Ruling::Regressed);
    let items = state.items();
    items.iter().any(|item| regressed(&item.id) && !sprint.carried.contains(&item.id))
}

/// Unproven items go back to the evaluator, unless a failure is about to bring a new commit anyway.
fn is_worth_another_look(state: &State, sprint: &Sprint, round: &Round, verdict: &Verdict) -> bool {
    let new_commit_follows = verdict.outcome == Outcome::Fail && can_build_again(state, sprint);
    (1..EVALUATIONS).contains(&round.gradings.len()) && verdict.has_provable_gaps() && !new_commit_follows
}

fn can_build_again(state: &State, sprint: &Sprint) -> bool {
    state.job.mode != Mode::Eval && sprint.rounds.len() < state.settings.limits.max_rounds as usize && !is_stuck(sprint)
}

fn is_stuck(sprint: &Sprint) -> bool {
    let recent = sprint.rounds[sprint.reopened_after..].iter().rev().take(STUCK_ROUNDS);
    let verdicts = recent.filter_map(|round| round.verdict.as_ref()).filter(|verdict| verdict.gates.is_empty());
    let is_own = |id: &&str| !sprint.carried.iter().any(|carried| carried.0 == *id);
    let failing: Vec<BTreeSet<&str>> =
        verdicts.map(|verdict| verdict.ids(Outcome::Fail).into_iter().filter(is_own).collect()).collect();
    failing.len() == STUCK_ROUNDS && failing.windows(2).all(|pair| pair[0] == pair[1])
}

fn after_round(state: &State, sprint: &Sprint, verdict: &Verdict) -> Move {
    let (number, rounds) = (state.sprints.len(), sprint.rounds.len());
    if verdict.outcome == Outcome::Fail && can_build_again(state, sprint) {
        work(Phase::Build, number, rounds + 1)
    } else if !verdict.gates.is_empty() {
        gate_pause(rounds)
    } else if state.in_last_sprint() {
        end(verdict.outcome.into(), "")
    } else {
        work(Phase::Propose, number + 1, 1)
    }
}

fn gate_pause(rounds: usize) -> Move {
    Move::End(Ending::paused(format!("a gate still fails after round {rounds}; raise --max-rounds to go on")))
}

fn after_design_round(state: &State, sprint: &Sprint, round: &Round, verdict: &Verdict) -> Move {
    let rounds = sprint.rounds.len();
    let leader = sprint.leader().map(|number| (number, &sprint.rounds[number - 1]));
    if round.took_lead.is_none() {
        let mean = |round: &Round| round.verdict.as_ref().and_then(|verdict| verdict.mean(&state.job.rubric));
        return match (leader, round.preferences.len()) {
            _ if !verdict.gates.is_empty() => Move::Rank(false),
            (None, _) => Move::Rank(true),
            (Some(_), done @ (0 | 1)) => Move::Work(Phase::Compare.at(1, rounds, done + 1)),
            // A preference that follows the order says nothing, so the scores settle it.
            (Some((_, holder)), _) => {
                Move::Rank(round.wins() == 2 || (round.wins() == 1 && mean(round) > mean(holder)))
            }
        };
    }
    let led_or_reopened = leader.map_or(0, |(number, _)| number).max(sprint.reopened_after);
    let plateau = leader.is_some() && rounds >= MIN_DESIGN_ROUNDS && rounds - led_or_reopened >= PLATEAU_ROUNDS;
    if !plateau && rounds < state.settings.limits.max_rounds as usize {
        return work(Phase::Build, 1, rounds + 1);
    }
    match leader {
        Some((number, Round { commit: Some(commit), .. })) if number < rounds && !state.restored => {
            Move::Restore(commit.clone())
        }
        Some((number, Round { verdict: Some(best), .. })) => {
            end(best.outcome.into(), &format!("round {number} of {rounds} was the best, and is kept"))
        }
        _ => gate_pause(rounds),
    }
}

#[cfg(test)]
mod tests;

use super::*;
use crate::domain::check::Attempt;
use crate::domain::contract::{Contract, Item, Items};
use crate::domain::plan::{Goal, Spec};
use crate::domain::sprint::Inspection;
use crate::domain::submission::{Grading, Preference, Side};
use crate::domain::verdict::ItemVerdict;

fn run(mode: Mode, sprints: usize, max_rounds: u32, rounds: Vec<Round>) -> State {
    let items = Items(["a", "b"].map(|id| Item { id: id.into(), ..Item::default() }).to_vec());
    let sprint = Sprint { contract: Some(Contract { approach: String::new(), items }), rounds, ..Sprint::default() };
    let spec = Spec { text: String::new(), goals: vec![Goal::default(); sprints] };
    let mut state = State { spec: Some(spec), sprints: vec![sprint], ..State::default() };
    (state.job.mode, state.settings.limits.max_rounds) = (mode, max_rounds);
    state
}

fn inspected(gates: &[&str]) -> Round {
    let gates = gates.iter().map(ToString::to_string).collect();
    let inspection = Inspection { gates, observations: Some(Vec::new()), ..Inspection::default() };
    Round { commit: Some("c".into()), inspection: Some(inspection), ..Round::default() }
}

fn decided(items: &[(&str, Outcome)], gradings: usize) -> Round {
    let items: Vec<_> = items
        .iter()
        .map(|(id, status)| ItemVerdict { id: (*id).into(), status: *status, note: String::new() })
        .collect();
    let outcome = items.iter().map(|item| item.status).max().unwrap_or(Outcome::Pass);
    let verdict =
        Verdict { outcome, gates: vec![], items, criteria: vec![], findings: vec![], critique: String::new() };
    Round { gradings: vec![Grading::default(); gradings], verdict: Some(verdict), ..inspected(&[]) }
}

fn failing(id: &str) -> Round {
    decided(&[(id, Outcome::Fail)], 1)
}

fn gated() -> Round {
    let mut round = decided(&[("a", Outcome::Fail)], 0);
    round.verdict.as_mut().unwrap().gates.push("blank".into());
    round
}

fn ranked(leads: bool) -> Round {
    Round { took_lead: Some(leads), commit: Some(if leads { "best" } else { "worse" }.into()), ..decided(&[], 1) }
}

fn regress(state: &mut State, ruling: Ruling) {
    let attempt = Attempt::new("a".into(), "c".into(), ruling, String::new());
    state.book.slots.entry("a".into()).or_default().latest = Some(attempt);
}

fn status(state: &State) -> Option<Status> {
    if let Move::End(ending) = next(state) { Some(ending.status) } else { None }
}

#[test]
fn a_failed_gate_or_a_plain_regression_skips_the_evaluator_and_a_stale_locator_does_not() {
    assert_eq!(next(&run(Mode::Sprints, 1, 3, vec![inspected(&["blank"])])), Move::Decide);
    let mut state = run(Mode::Sprints, 1, 3, vec![inspected(&[])]);
    regress(&mut state, Ruling::Regressed);
    assert_eq!(next(&state), Move::Decide);
    regress(&mut state, Ruling::Stale);
    assert_eq!(next(&state), work(Phase::Evaluate, 1, 1));
}

#[test]
fn a_carried_regression_does_not_keep_the_sprint_from_being_evaluated() {
    let mut state = run(Mode::Sprints, 1, 3, vec![inspected(&[])]);
    regress(&mut state, Ruling::Regressed);
    state.sprints[0].carried.push("a".into());
    assert_eq!(next(&state), work(Phase::Evaluate, 1, 1));
}

#[test]
fn what_is_unverified_goes_back_to_the_evaluator_twice_and_uses_no_build_round() {
    let after = |gradings| run(Mode::Sprints, 1, 3, vec![decided(&[("a", Outcome::Unverified)], gradings)]);
    assert_eq!(next(&after(1)), Move::Work(Phase::Evaluate.at(1, 1, 2)));
    assert_eq!(next(&after(2)), Move::Work(Phase::Evaluate.at(1, 1, 3)));
    assert_eq!(status(&after(3)), Some(Status::Unverified));
}

#[test]
fn a_sprint_that_runs_out_of_rounds_hands_on_and_the_last_one_fails_the_run() {
    assert_eq!(next(&run(Mode::Sprints, 2, 2, vec![failing("a")])), work(Phase::Build, 1, 2));
    assert_eq!(next(&run(Mode::Sprints, 2, 2, vec![failing("a"), failing("b")])), work(Phase::Propose, 2, 1));
    assert_eq!(status(&run(Mode::Sprints, 1, 2, vec![failing("a"), failing("b")])), Some(Status::Failed));
}

#[test]
fn the_same_failure_three_times_running_ends_the_sprint_until_it_is_reopened() {
    let varied = run(Mode::Sprints, 1, 9, vec![failing("a"), failing("b"), failing("a")]);
    assert_eq!(next(&varied), work(Phase::Build, 1, 4));
    let mut stuck = run(Mode::Sprints, 1, 9, vec![failing("a"); 3]);
    assert_eq!(status(&stuck), Some(Status::Failed));
    stuck.sprints[0].reopened_after = 3;
    assert_eq!(next(&stuck), work(Phase::Build, 1, 4));
}

#[test]
fn a_gate_that_still_fails_when_the_rounds_run_out_pauses_the_run() {
    assert_eq!(next(&run(Mode::Sprints, 2, 4, vec![gated(); 3])), work(Phase::Build, 1, 4));
    assert_eq!(status(&run(Mode::Sprints, 2, 3, vec![gated(); 3])), Some(Status::Paused));
}

#[test]
fn a_design_round_must_win_in_both_orders_and_cannot_win_past_a_failed_gate() {
    let compared = |choices: &[Side]| {
        let preferences = choices.iter().map(|side| Preference { better: *side, reason: String::new() }).collect();
        next(&run(Mode::Design, 1, 15, vec![ranked(true), Round { preferences, ..decided(&[], 1) }]))
    };
    assert_eq!(compared(&[Side::B]), Move::Work(Phase::Compare.at(1, 2, 2)));
    assert_eq!(compared(&[Side::B, Side::A]), Move::Rank(true));
    assert_eq!(compared(&[Side::B, Side::B]), Move::Rank(false));
    assert_eq!(next(&run(Mode::Design, 1, 15, vec![gated()])), Move::Rank(false));
}

#[test]
fn a_design_run_stops_on_a_plateau_but_not_before_its_fifth_round() {
    let after = |leads: &[bool]| next(&run(Mode::Design, 1, 15, leads.iter().copied().map(ranked).collect()));
    assert_eq!(after(&[true, false, false, false]), work(Phase::Build, 1, 5));
    assert_eq!(after(&[true, false, true, false, false]), work(Phase::Build, 1, 6));
    assert_eq!(after(&[true, true, false, false, false]), Move::Restore("best".into()));
}

use super::*;
use crate::domain::book::{Defect, Note};
use crate::domain::check::{Attempt, Ruling};
use crate::domain::rubric::Score;
use crate::domain::sensor::Sensor;

/// Evidence on which everything passes, for each test to spoil in one way.
struct Case {
    items: Vec<Item>,
    gates: Vec<String>,
    observations: Option<Vec<Observation>>,
    book: Book,
    grading: Grading,
    looked: bool,
    sighted: bool,
}

impl Case {
    fn passing() -> Self {
        let item = |id: &str, kind| Item { id: id.into(), kind: Some(kind), ..Item::default() };
        let mut case = Self {
            items: vec![item("add", Kind::Action), item("look", Kind::Judged)],
            gates: Vec::new(),
            observations: Some(Vec::new()),
            book: Book::default(),
            grading: Grading::default(),
            looked: true,
            sighted: true,
        };
        case.grading.judged.insert("look".into(), Judgement { pass: true, reason: "seen".into() });
        case.score("depth", 10.0).score("craft", 7.0).rule("add", Ruling::Admitted);
        case
    }

    fn score(&mut self, id: &str, score: f64) -> &mut Self {
        self.grading.scores.insert(id.into(), Score { score, reason: "seen".into() });
        self
    }

    fn rule(&mut self, id: &str, ruling: Ruling) -> &mut Self {
        self.book.apply(Note::Attempt(Box::new(Attempt::new(id.into(), "c".into(), ruling, String::new()))));
        self
    }

    fn outcome(&self) -> Outcome {
        let rubric = "{name: r, criteria: [{id: depth, description: d, threshold: 6, weight: 9, visual: false},
            {id: craft, description: c, threshold: 7}, {id: calm, sensor: console_error, max: 1}]}";
        let evidence = Evidence {
            gates: &self.gates,
            observations: self.observations.as_deref(),
            disposable: true,
            book: &self.book,
            grading: Some(&self.grading),
            settled: &BTreeMap::new(),
            looked: self.looked,
            sighted: self.sighted,
        };
        decide(&self.items, &serde_yaml::from_str(rubric).unwrap(), evidence).outcome
    }
}

fn spoiled(spoil: impl FnOnce(&mut Case)) -> Outcome {
    let mut case = Case::passing();
    spoil(&mut case);
    case.outcome()
}

#[test]
fn full_evidence_with_a_score_at_its_threshold_passes() {
    assert_eq!(Case::passing().outcome(), Outcome::Pass);
}

#[test]
fn a_top_average_does_not_make_up_for_one_criterion() {
    assert_eq!(spoiled(|case| _ = case.score("craft", 6.9)), Outcome::Fail);
}

#[test]
fn missing_evidence_is_unverified() {
    assert_eq!(spoiled(|case| case.book.turn_to("next".into())), Outcome::Unverified);
    assert_eq!(spoiled(|case| case.grading.scores.clear()), Outcome::Unverified);
    assert_eq!(spoiled(|case| case.grading.judged.clear()), Outcome::Unverified);
    assert_eq!(spoiled(|case| case.observations = None), Outcome::Unverified);
    assert_eq!(spoiled(|case| _ = case.rule("add", Ruling::Flaky)), Outcome::Unverified);
}

#[test]
fn looks_are_never_graded_unseen() {
    assert_eq!(spoiled(|case| case.looked = false), Outcome::Unverified);
    assert_eq!(spoiled(|case| (case.sighted, _) = (false, case.items.pop())), Outcome::Unverified);
}

#[test]
fn a_judgement_cannot_stand_in_for_a_check() {
    for kind in [Some(Kind::Action), Some(Kind::Presence), None] {
        assert_eq!(spoiled(|case| case.items[1].kind = kind), Outcome::Unverified);
    }
}

#[test]
fn a_failed_gate_fails_whatever_else_holds() {
    assert_eq!(spoiled(|case| case.gates.push("blank".into())), Outcome::Fail);
}

#[test]
fn a_blocking_finding_fails_until_it_is_retracted_even_on_a_later_commit() {
    let mut case = Case::passing();
    case.book.apply(Note::Finding(Defect { blocking: true, ..Defect::default() }));
    case.book.turn_to("next".into());
    assert_eq!(case.rule("add", Ruling::Held).outcome(), Outcome::Fail);
    case.book.apply(Note::Retraction { finding: "finding-1".into(), why: "mistaken".into() });
    assert_eq!(case.outcome(), Outcome::Pass);
}

#[test]
fn a_sensor_fails_its_criterion_only_past_its_maximum() {
    let noise = Observation { sensor: Sensor::ConsoleError, message: "x".into(), element: None, source: None };
    assert_eq!(spoiled(|case| case.observations = Some(vec![noise.clone()])), Outcome::Pass);
    assert_eq!(spoiled(|case| case.observations = Some(vec![noise; 2])), Outcome::Fail);
}

#[test]
fn with_nothing_to_grade_there_is_no_pass() {
    let (book, settled) = (Book::default(), BTreeMap::new());
    let evidence = Evidence {
        gates: &[],
        observations: None,
        disposable: true,
        book: &book,
        grading: None,
        settled: &settled,
        looked: true,
        sighted: true,
    };
    assert_eq!(decide(&[], &Rubric::default(), evidence).outcome, Outcome::Unverified);
}

//! What a run is held to at present, and how it stands against that.

use std::collections::{BTreeMap, HashSet};

use super::book::Slot;
use super::contract::{Item, Kind};
use super::id::ItemId;
use super::job::Mode;
use super::plan::Goal;
use super::sprint::Round;
use super::state::State;
use super::submission::Judgement;
use super::verdict::{self, Evidence, Outcome, Verdict};

impl State {
    /// What each sprint is for. The modes without sprints have one, for the whole spec.
    pub fn goals(&self) -> Vec<Goal> {
        let planned = self.spec.as_ref().map_or(&[][..], |spec| &spec.goals);
        if self.job.mode == Mode::Sprints && !planned.is_empty() {
            return planned.to_vec();
        }
        let mut seen = HashSet::new();
        let features = planned.iter().flat_map(|goal| &goal.features).filter(|id| seen.insert(*id)).cloned();
        vec![Goal { title: "The whole app".into(), features: features.collect() }]
    }

    /// The goal of the sprint at work.
    pub fn goal(&self) -> Goal {
        self.goals().into_iter().nth(self.sprints.len().saturating_sub(1)).unwrap_or_default()
    }

    /// Whether no sprint follows the one at work.
    pub fn in_last_sprint(&self) -> bool {
        self.sprints.len() >= self.goals().len()
    }

    /// The latest round of the sprint at work.
    pub fn round(&self) -> Option<&Round> {
        self.sprints.last()?.rounds.last()
    }

    /// The round whose verdict is the run's: the best of a design run, else the last that was decided.
    pub fn deciding_round(&self) -> Option<&Round> {
        let best = self.sprints.last().and_then(|sprint| sprint.rounds.get(sprint.leader()? - 1));
        best.or_else(|| self.sprints.iter().flat_map(|sprint| &sprint.rounds).rfind(|round| round.verdict.is_some()))
    }

    /// The run's verdict so far.
    pub fn verdict(&self) -> Option<&Verdict> {
        self.deciding_round()?.verdict.as_ref()
    }

    /// The items of every contract so far, retired ones too.
    pub fn contracted(&self) -> impl Iterator<Item = &Item> {
        self.sprints.iter().filter_map(|sprint| sprint.contract.as_ref()).flat_map(|contract| &contract.items.0)
    }

    fn retired(&self) -> HashSet<&ItemId> {
        self.contracted().filter_map(|item| item.supersedes.as_ref()).collect()
    }

    /// What must hold now: the items that no later one supersedes, and each finding that has an admitted check.
    pub fn items(&self) -> Vec<Item> {
        let retired = self.retired();
        let guarded = self.book.findings.iter().filter_map(|finding| {
            let check = self.book.slots.get(&finding.id)?.standing.as_ref()?;
            Some(Item { id: finding.id.clone(), behavior: check.behavior.clone(), ..Item::default() })
        });
        let contracted = self.contracted().cloned();
        contracted.chain(guarded).filter(|item| !retired.contains(&item.id)).collect()
    }

    /// The items and findings whose checks are replayed.
    pub fn checked(&self) -> Vec<ItemId> {
        let retired = self.retired();
        let is_dropped = |id: &ItemId| self.book.findings.iter().any(|it| it.id == *id && it.closed.is_some());
        let is_live =
            |id: &ItemId, slot: &Slot| slot.standing.is_some() || (slot.candidate.is_some() && !is_dropped(id));
        let slots = self.book.slots.iter().filter(|(id, slot)| is_live(id, slot) && !retired.contains(id));
        slots.map(|(id, _)| id.clone()).collect()
    }

    /// The judged items that passed in an earlier sprint. They are graded again only in the last one.
    fn settled(&self) -> BTreeMap<ItemId, Judgement> {
        let before = self.sprints.iter().rev().nth(1).filter(|_| !self.in_last_sprint());
        let verdict = before.and_then(|sprint| sprint.rounds.last()?.verdict.as_ref());
        let judged: HashSet<&ItemId> =
            self.contracted().filter(|item| item.kind == Some(Kind::Judged)).map(|item| &item.id).collect();
        let passed = verdict.iter().flat_map(|verdict| &verdict.items);
        let passed = passed.filter(|item| item.status == Outcome::Pass && judged.contains(&item.id));
        passed.map(|item| (item.id.clone(), Judgement { pass: true, reason: item.note.clone() })).collect()
    }

    /// The judged items that the evaluator must grade on this commit.
    pub fn judged_due(&self) -> Vec<Item> {
        let (settled, sees) = (self.settled(), self.settings.evaluator_sees());
        let is_due = |item: &Item| sees && item.kind == Some(Kind::Judged) && !settled.contains_key(&item.id);
        self.items().into_iter().filter(is_due).collect()
    }

    /// The verdict that the evidence on the latest round gives.
    pub fn decide(&self) -> Verdict {
        let round = self.round();
        let inspection = round.and_then(|round| round.inspection.as_ref());
        let evidence = Evidence {
            gates: inspection.map_or(&[], |inspection| &inspection.gates),
            observations: inspection.and_then(|inspection| inspection.observations.as_deref()),
            disposable: !matches!(self.job.origin, Some(super::job::Origin::Url { .. })),
            book: &self.book,
            grading: round.and_then(|round| round.gradings.last()),
            settled: &self.settled(),
            looked: round.is_some_and(|round| !round.pictures.is_empty()),
            sighted: self.settings.evaluator_sees(),
        };
        verdict::decide(&self.items(), &self.job.rubric, evidence)
    }
}

//! A run as it stands: the fold of its journal.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::book::Book;
use super::contract::Contract;
use super::conversation::{self, Conversation, Talk};
use super::event::{Ending, Entry, Event, Status};
use super::id::{Commit, ItemId};
use super::job::{Context, Job, Mode, Role, Settings};
use super::ledger::{Ledger, Spend};
use super::plan::{Plan, Spec};
use super::sprint::{Round, Sprint};
use super::step::{Phase, Step};
use super::submission::Submission;
use super::verdict::Outcome;

/// All that is known about a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// What is to be done.
    pub job: Job,
    /// How.
    pub settings: Settings,
    /// What the planner submitted.
    pub plan: Option<Plan>,
    /// The spec in force.
    pub spec: Option<Spec>,
    /// Whether the run has paused for the user to read the spec.
    pub plan_reviewed: bool,
    /// What an existing app already did wrong, once that is known.
    pub excused: Option<Vec<String>>,
    /// The sprints that have begun.
    pub sprints: Vec<Sprint>,
    /// The evidence.
    pub book: Book,
    /// Each role's latest conversation.
    pub conversations: BTreeMap<Role, Conversation>,
    /// The user's messages, by their names in the inbox.
    pub steering: Vec<(String, String)>,
    /// How many of those the agent at work has been given.
    pub steering_delivered: usize,
    /// The step that began last.
    pub step: Option<Step>,
    /// The turns taken in it.
    pub step_turns: u32,
    /// The turns taken in the run.
    pub turns: u64,
    /// The verdicts given in the run.
    pub verdicts: usize,
    /// Whether the step that began last has ended.
    pub step_done: bool,
    /// Whether the workspace lacks a commit of what has been decided.
    pub needs_commit: bool,
    /// Whether the best design round has been put back since the last build.
    pub restored: bool,
    /// The spend.
    pub ledger: Ledger,
    /// Why the run is not running, unless it is or was killed.
    pub ending: Option<Ending>,
    /// The number of events.
    pub events: u64,
    /// The times of the first event and the last.
    pub span: Option<(Timestamp, Timestamp)>,
}

impl State {
    /// Folds one more event in.
    pub fn apply(&mut self, Entry { seq, at, event }: Entry) {
        // The app also spends under `harness open`, long after the work has stopped.
        if !matches!(event, Event::AppSpent(_)) {
            self.pass_time(at, matches!(event, Event::Resumed(_)));
        }
        self.events = seq;
        match event {
            Event::Started { job, settings, .. } => self.start(*job, settings),
            Event::Resumed(settings) => self.resume(settings),
            Event::Steering { id, text } => self.steering.push((id, text)),
            Event::Specified(spec) => self.specify(spec),
            Event::Amended => {
                (self.step_done, self.needs_commit) = (true, true);
                self.update_round(|round| *round = Round { handover: round.handover.clone(), ..Round::default() });
            }
            Event::Began(step) => self.begin(step),
            Event::Talk(talk) => self.talk(talk),
            Event::Wasted(bill) => self.ledger.charge(bill.into()),
            Event::AppSpent(bill) => self.ledger.charge_app(bill.into()),
            Event::Noted(note) => self.book.apply(note),
            Event::Committed(commit) => self.commit(commit),
            Event::Baseline(excused) => (self.excused, self.step_done) = (Some(excused), true),
            Event::Inspected(inspection) => {
                self.step_done = true;
                self.update_round(|round| round.inspection = Some(inspection));
            }
            Event::Decided(verdict) => {
                self.verdicts += 1;
                self.needs_commit = true;
                self.update_round(|round| round.verdict = Some(verdict));
            }
            Event::Ranked { leads } => self.update_round(|round| round.took_lead = Some(leads)),
            Event::Restored(_) => self.restored = true,
            Event::Ended(ending) => {
                self.plan_reviewed |= ending.status == Status::Paused && self.spec.is_some() && !self.needs_commit;
                self.ending = Some(ending);
            }
        }
    }

    fn pass_time(&mut self, now: Timestamp, after_pause: bool) {
        let (first, last) = self.span.unwrap_or((now, now));
        if !after_pause {
            let time = Duration::try_from(now.duration_since(last)).unwrap_or_default();
            self.ledger.charge(Spend { time, ..Spend::default() });
        }
        self.span = Some((first, now));
    }

    fn start(&mut self, job: Job, settings: Settings) {
        self.spec = job.spec.clone();
        self.book = Book::with_checks(&job.checks);
        if job.mode == Mode::Eval {
            let given = Some(Contract { approach: String::new(), items: job.items.clone() });
            let contract = given.filter(|contract| !contract.items.0.is_empty());
            self.sprints.push(Sprint { contract, rounds: vec![Round::default()], ..Sprint::default() });
        }
        (self.job, self.settings, self.needs_commit) = (job, settings, true);
    }

    fn resume(&mut self, settings: Settings) {
        let more_rounds = settings.limits.max_rounds > self.settings.limits.max_rounds;
        if let Some(sprint) = self.sprints.last_mut().filter(|_| more_rounds) {
            sprint.reopened_after = sprint.rounds.len();
        }
        if self.ending.take().is_some() {
            self.conversations.values_mut().for_each(Conversation::forgive);
        }
        self.settings = settings;
    }

    /// A conversation holds the spec from its start, so one that has an older spec is replaced.
    fn specify(&mut self, spec: Spec) {
        self.conversations.values_mut().for_each(|conversation| conversation.apply(Talk::Abandoned));
        (self.spec, self.needs_commit) = (Some(spec), true);
    }

    fn begin(&mut self, step: Step) {
        if step.sprint as usize > self.sprints.len() {
            let verdict = self.round().and_then(|round| round.verdict.as_ref());
            let open = verdict.iter().flat_map(|verdict| {
                let items = verdict.items.iter().filter(|item| item.status != Outcome::Pass).map(|item| &item.id);
                items.chain(&verdict.findings)
            });
            let carried: Vec<ItemId> = open.cloned().collect();
            self.sprints.push(Sprint { carried, ..Sprint::default() });
        }
        for conversation in self.conversations.values_mut() {
            conversation.briefed = false;
            conversation.forgive();
        }
        self.ledger.steps.push((step, Spend::default()));
        (self.step, self.step_turns, self.step_done) = (Some(step), 0, false);
    }

    fn commit(&mut self, commit: Commit) {
        self.needs_commit = false;
        if self.round().is_some_and(|round| round.commit.is_none()) {
            self.book.turn_to(commit.clone());
            self.update_round(|round| round.commit = Some(commit));
        }
    }

    fn talk(&mut self, talk: Talk) {
        let Some((step, role)) = self.step.and_then(|step| Some((step, step.phase.role()?))) else { return };
        match &talk {
            Talk::Steered(_) => self.steering_delivered = self.steering.len(),
            Talk::Turn(turn) => {
                self.turns += 1;
                self.step_turns += 1;
                self.ledger.charge(turn.bill.into());
                if let Some(submission) = turn.submission.clone() {
                    self.submit(step, submission);
                } else if role == Role::Evaluator && matches!(step.phase, Phase::Explore | Phase::Evaluate) {
                    let seen = turn.answers.iter().flat_map(conversation::pictures).cloned();
                    self.update_round(|round| round.pictures.extend(seen));
                }
            }
            Talk::Opened(_) | Talk::Briefed(_) | Talk::Closing(_) | Talk::Abandoned => {}
        }
        // A new conversation's briefing holds the messages that others have been given.
        let catches_up = matches!(talk, Talk::Opened(_) | Talk::Steered(_));
        let conversation = self.conversations.entry(role).or_default();
        conversation.apply(talk);
        if catches_up {
            conversation.heard = self.steering_delivered;
        }
    }

    fn submit(&mut self, step: Step, submission: Submission) {
        let is_handoff = matches!(submission, Submission::Handoff(_));
        let last_round = step.round >= self.settings.limits.negotiation_rounds;
        self.step_done = !is_handoff;
        self.needs_commit |=
            matches!(submission, Submission::Proposal(_) | Submission::Review(_) | Submission::Handover(_));
        match (submission, self.sprints.last_mut()) {
            (Submission::Plan(plan), _) => self.plan = Some(plan),
            (Submission::Proposal(items), Some(sprint)) if step.phase == Phase::Explore => {
                sprint.contract = Some(items)
            }
            (Submission::Proposal(proposal), Some(sprint)) => sprint.proposals.push(proposal),
            (Submission::Review(review), Some(sprint)) => {
                sprint.contract = sprint.proposals.last().and_then(|proposal| review.settle(proposal, last_round));
                sprint.reviews.push(review);
            }
            (Submission::Handover(handover), Some(sprint)) => {
                sprint.rounds.push(Round { handover, ..Round::default() });
                self.restored = false;
            }
            (Submission::Grading(grading), _) => self.update_round(|round| {
                round.gradings.push(grading);
                round.verdict = None;
            }),
            (Submission::Preference(preference), _) => self.update_round(|round| round.preferences.push(preference)),
            (Submission::Handoff(handoff), Some(sprint)) if self.settings.context == Context::Reset => {
                sprint.handoffs.push(handoff);
                self.needs_commit = true;
            }
            _ => {}
        }
    }

    fn update_round(&mut self, change: impl FnOnce(&mut Round)) {
        if let Some(round) = self.sprints.last_mut().and_then(|sprint| sprint.rounds.last_mut()) {
            change(round);
        }
    }
}

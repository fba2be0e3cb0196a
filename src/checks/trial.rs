//! One run of a check: from its source text, in a fresh realm, on empty storage and data.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Trouble;
use super::rig::Rig;
use crate::browser::{Incident, Mark, Options, Shot, Start};
use crate::domain::check::Check;
use crate::domain::excerpt;
use crate::host::Host;
use crate::host::watch::{Miss, Omit, Phase, Trace, Watch};
use crate::llm::gateway::Tape;
use crate::script::{self, End, Fault, Global, Limits, Program};

/// The longest that one run may take.
const TIME_LIMIT: Duration = Duration::from_secs(180);

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Variant {
    /// As written. It gathers evidence, and records what the app asks of a model.
    First,
    /// As written, as fast as can be.
    Again,
    /// As written. It gathers evidence.
    Explained,
    /// Without what it claims to test: with `control`, or less one gesture, or on a blank page.
    Knockout {
        /// The gesture to leave out. None has it found by a rehearsal.
        gesture: Option<usize>,
        /// How long its assertions keep trying, if not as long as usual.
        patience: Option<Duration>,
    },
}

/// How a run ended.
#[derive(Debug)]
pub(super) enum Fate {
    Passed,
    Failed(Defeat, String),
    /// It shows nothing either way.
    Void(String),
}

/// What a run failed on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Defeat {
    /// An element was not there.
    Absent,
    /// The app gave a wrong value, or crashed.
    Wrong,
    /// The check's own code threw, or its locator matched several elements.
    Own,
}

#[derive(Debug)]
pub(super) struct Trial {
    pub fate: Fate,
    pub trace: Trace,
    pub has_act: bool,
    pub has_control: bool,
    /// How long `act` and `assert` took.
    pub needed: Duration,
    pub picture: Option<Vec<u8>>,
    pub tape: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
enum Call {
    Begin { act: bool, control: bool },
    Enter { phase: Phase },
    Stumble,
}

/// What `runner.js` does between `arrange` and `assert`.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
enum Plan {
    Whole,
    Control,
    Knockout,
    Rehearsal,
}

/// Follows a run through its phases.
struct Conductor {
    host: Arc<Host>,
    variant: Variant,
    shape: Option<(bool, bool)>,
    began: Option<Instant>,
    mark: Option<Mark>,
}

impl Variant {
    fn gathers_evidence(self) -> bool {
        matches!(self, Self::First | Self::Explained)
    }
}

impl Rig {
    pub(super) fn trial(&self, check: &Check, variant: Variant) -> Result<Trial, Trouble> {
        self.with_worker(|host| {
            let recorded = self.shared.supplies.tapes.get(&check.item).filter(|_| variant == Variant::First);
            let excused = self.shared.excused.lock().clone();
            match run(host, check, variant, recorded.or(check.tape.as_ref()), &excused) {
                Err(Trouble::App(cause)) => {
                    Ok(Trial::ended(Fate::Void(format!("the app did not start for it: {cause}"))))
                }
                result => result,
            }
        })
    }
}

impl Trial {
    fn ended(fate: Fate) -> Self {
        Self {
            fate,
            trace: Trace::default(),
            has_act: false,
            has_control: false,
            needed: Duration::ZERO,
            picture: None,
            tape: None,
        }
    }
}

fn run(
    host: &Arc<Host>,
    check: &Check,
    variant: Variant,
    tape: Option<&String>,
    excused: &[String],
) -> Result<Trial, Trouble> {
    host.start_afresh(Start { date: Some(check.date), seed: 1 })?;
    host.session()?.set_timeout(Options::default().timeout);
    let is_recording = variant == Variant::First && tape.is_none();
    match host.line() {
        Some(line) if is_recording => line.record(),
        Some(line) => line.replay(Tape::read(tape.map(String::as_str)).map_err(Trouble::ours)?),
        None => {}
    }

    let conductor =
        Rc::new(RefCell::new(Conductor { host: Arc::clone(host), variant, shape: None, began: None, mark: None }));
    let mut setup = host.setup(host.cancel());
    let handler = Rc::clone(&conductor);
    setup.globals.push(Global::new(include_str!("runner.js"), move |call| handler.borrow_mut().handle(call)));
    setup.limits = Limits { total: TIME_LIMIT, ..Limits::default() };
    let outcome = Program::run(setup, &check.source);
    let Conductor { shape, began, mark, .. } = &*conductor.borrow();
    let needed = began.map_or(Duration::ZERO, |began| began.elapsed());
    let trace = std::mem::take(&mut *host.watch()).trace().clone();
    let aftermath = host.aftermath();
    let playback = host.line().map(|line| line.eject(&host.cancel()));

    let error = match (outcome.end, aftermath.trouble) {
        (_, Some(cause)) | (End::Broken { message: cause }, _) => return Err(Trouble::Ours(cause)),
        (End::Cancelled, _) => return Err(Trouble::Cancelled),
        (End::Threw(failure), _) => Some(failure),
        _ => None,
    };
    let is_excused =
        |incident: &&Incident| matches!(incident, Incident::PageError { message, .. } if excused.contains(message));
    let incidents: Vec<&Incident> =
        aftermath.news.iter().filter(|it| it.observation().is_some() && !is_excused(it)).collect();
    let crashed = (aftermath.death.is_some() || incidents.iter().any(|incident| incident.is_crash()))
        && !matches!(variant, Variant::Knockout { .. });
    let mut fate = match &playback {
        // A knockout that leaves a call unmade, or makes another, has still shown whether `assert` can fail.
        Some(playback) if playback.missed && !matches!(variant, Variant::Knockout { .. }) => {
            Fate::Void("the app asked a model for a reply that was not recorded, or could not be had".into())
        }
        _ => judge(&trace, error, crashed),
    };
    if let Fate::Failed(defeat, message) = &mut fate {
        let blames_the_app = variant.gathers_evidence() && *defeat != Defeat::Own;
        let notices = aftermath.news.iter().filter(|incident| matches!(incident, Incident::Notice(_)));
        let told = incidents.into_iter().take(5).chain(notices.take(3)).map(ToString::to_string);
        let printed = Some(outcome.output.trim()).filter(|output| !output.is_empty());
        let printed = printed.map(|output| format!("It printed: {}", excerpt::start(output, 600)));
        let mut lines: Vec<String> = told.chain(aftermath.death).chain(printed).collect();
        lines.extend(if blames_the_app { explain(host, mark.as_ref()) } else { Vec::new() });
        *message = format!("{message}\n{}", lines.join("\n")).trim().into();
    }
    let (has_act, has_control) = shape.unwrap_or_default();
    let tape = playback.unwrap_or_default().tape.write().map_err(Trouble::ours)?.or(tape.cloned());
    let mut session = host.session()?;
    let picture =
        (variant.gathers_evidence() && session.is_open()).then(|| session.screenshot(Shot::Window).ok()).flatten();
    Ok(Trial { fate, trace, has_act, has_control, needed, picture: picture.map(|shot| shot.jpeg), tape })
}

fn judge(trace: &Trace, error: Option<script::Failure>, crashed: bool) -> Fate {
    let defeat = |miss: Option<Miss>| match miss {
        _ if crashed => Defeat::Wrong,
        Some(Miss::Absent) => Defeat::Absent,
        Some(Miss::Wrong) => Defeat::Wrong,
        Some(Miss::Ambiguous) | None => Defeat::Own,
    };
    let phase = trace.phase.unwrap_or(Phase::Arrange);
    match (&trace.refusal, &trace.failure, error) {
        (Some(refusal), ..) => Fate::Void(refusal.clone()),
        (_, Some((phase, miss, message)), error) => {
            let thrown = error.filter(|error| error.message.contains(message.as_str()));
            let place = thrown.map_or("an assertion that was caught".into(), |error| error.near);
            Fate::Failed(defeat(Some(*miss)), format!("in {phase}, at {place}\n{message}"))
        }
        (_, _, Some(error)) => {
            Fate::Failed(defeat(trace.miss), format!("in {phase}, at {}\n{}", error.near, error.message))
        }
        _ if crashed => Fate::Failed(Defeat::Wrong, "its assertions held, but:".into()),
        _ if !trace.asserted => Fate::Void("`assert` must call `expect`".into()),
        _ if !trace.read => Fate::Void("`assert` must read from `page`, `http` or `db`".into()),
        _ => Fate::Passed,
    }
}

/// What the page can add to a failure. A page too broken to say has already said enough.
fn explain(host: &Host, mark: Option<&Mark>) -> Vec<String> {
    let changes = mark.and_then(|mark| host.session().ok()?.changes_since(mark).ok());
    let changes = changes.map(|changes| match changes.trim() {
        "" => "The page's outline did not change after `act` began.".to_owned(),
        changes => format!("Changed since `act` began:\n{changes}"),
    });
    changes
        .into_iter()
        .chain(
            host.suspect().map(|place| format!("Likely source of the last element used, which may be sound: {place}")),
        )
        .collect()
}

impl Conductor {
    fn handle(&mut self, call: Call) -> Result<Option<Plan>, Fault> {
        match call {
            Call::Begin { .. } if self.shape.is_some() => Err(Fault::Throw("a check cannot hold another check".into())),
            Call::Begin { act, control } => {
                self.shape = Some((act, control));
                let (plan, omit) = match self.variant {
                    Variant::Knockout { .. } if control => (Plan::Control, Omit::Nothing),
                    Variant::Knockout { gesture: Some(gesture), .. } => (Plan::Knockout, Omit::One(gesture)),
                    Variant::Knockout { gesture: None, .. } => (Plan::Rehearsal, Omit::All),
                    _ => (Plan::Whole, Omit::Nothing),
                };
                *self.host.watch() = Watch::new(omit);
                self.host.watch().enter(Phase::Arrange);
                Ok(Some(plan))
            }
            Call::Stumble => {
                self.host.watch().stumbled();
                Ok(None)
            }
            Call::Enter { phase } => self.enter(phase).map(|()| None).map_err(|trouble| self.host.fault(trouble)),
        }
    }

    fn enter(&mut self, phase: Phase) -> Result<(), Trouble> {
        let before = self.host.watch().trace().clone();
        if let (Phase::Act, Some(Phase::Act)) = (phase, before.phase) {
            *self.host.watch() = Watch::new(before.last_input().map_or(Omit::Nothing, Omit::One));
        }
        match (self.variant, phase) {
            (Variant::Knockout { patience, .. }, Phase::Assert) => {
                self.host.watch().excuse();
                let mut session = self.host.session()?;
                patience.into_iter().for_each(|patience| session.set_timeout(patience));
                if before.phase == Some(Phase::Arrange) {
                    session.blank_out()?;
                }
            }
            (variant, Phase::Act) if variant.gathers_evidence() => self.mark = self.host.session()?.mark().ok(),
            _ => {}
        }
        self.began.get_or_insert_with(Instant::now);
        self.host.watch().enter(phase);
        Ok(())
    }
}

//! Sets an agent to work on a step: its host, its conversation's prefix, and the words that it is given.

use std::path::Path;
use std::sync::Arc;

use super::Run;
use super::brief::{Brief, Surroundings, shows_first_page};
use super::gateway::app_model;
use super::inspect::subject;
use crate::agent::{Agent, Cue, Pause, Source};
use crate::app;
use crate::checks::Subject;
use crate::domain::conversation::Opening;
use crate::domain::id::abridge;
use crate::domain::job::{Mode, Origin, Role};
use crate::domain::message::Part;
use crate::domain::sprint::Round;
use crate::domain::state::State;
use crate::domain::step::{Phase, Step};
use crate::host::Host;
use crate::llm::Protocol;
use crate::tool::{self, Bench, Tool};

/// The most files that a prompt lists.
const MAX_FILES: usize = 120;
/// The most of the evaluator's own screenshots that stand for a round in a comparison.
const COMPARED_PICTURES: usize = 4;

impl Run {
    pub(super) fn ask(&self, role: Role, step: Step) -> Result<(), Pause> {
        let source = self.sources.get(&role).ok_or_else(|| Pause::because(format!("the {role} has no model")))?;
        let tool = self.tool(role, step)?;
        let render = |name: &str, around: &Surroundings| -> Result<String, Pause> {
            let state = self.journal.state();
            Ok(self.prompts.render(name, &Brief::new(&state, step, around, &self.documents)?)?.trim().to_owned())
        };
        let around = Surroundings {
            gateway: app_model(&self.journal.state())
                .map(|(_, model)| Protocol::of(model))
                .transpose()?
                .map(|api| api.to_string()),
            priced: self.sources.values().all(Source::is_priced),
            ..Surroundings::default()
        };
        let opening = Opening {
            topic: topic(step, self.journal.state().job.mode),
            model: self.journal.state().settings.models.get(&role).map(|model| model.name.clone()).unwrap_or_default(),
            system: render(&format!("{role}.md"), &around)?,
            tool: tool::description(&self.prompts, role, true)?,
        };
        let brief = || {
            let around = self.survey_files(&tool.host, step, around.clone())?;
            let fresh = self.journal.state().conversations.get(&role).is_none_or(|it| it.messages.is_empty());
            let briefing = fresh.then(|| render("briefing.md", &around)).transpose()?.unwrap_or_default();
            let text = format!("{briefing}\n\n{}", render(&format!("steps/{}.md", step.phase), &around)?);
            Ok([vec![Part::Text(text.trim().into())], pictures(&self.journal.state(), step, fresh)].concat())
        };
        let say = |cue| match cue {
            Cue::Steering => render("steering.md", &around),
            Cue::Closing => render("closing.md", &around),
            Cue::Reminder => render("reminder.md", &around),
            Cue::Interruption => {
                let changed = self.workspace.uncommitted().unwrap_or_default().into_iter().map(|change| change.path);
                render("interruption.md", &Surroundings { changes: abridge(changed, MAX_FILES), ..around.clone() })
            }
        };
        Agent { role, source, tool: &tool, opening, brief: &brief, say: &say, cancel: &self.machine.cancel }.work()
    }

    /// The planner and the generator are on `app/` itself. The evaluator is on a copy that is thrown away.
    fn tool(&self, role: Role, step: Step) -> Result<Tool, Pause> {
        let host_on =
            |folder: &Path| self.lab.supplies().host_on(role, folder, app::Mode::Dev, &self.machine.scratch());
        let app = self.workspace.app_dir();
        let (host, subject) = match (role, step.phase) {
            (Role::Planner | Role::Generator, _) => (host_on(&app)?, Subject::Folder(app)),
            (Role::Evaluator, Phase::Explore | Phase::Evaluate) => {
                let subject = subject(&self.journal.state())?;
                (self.lab.rig(&subject)?.spare_host(role)?, subject)
            }
            (Role::Evaluator, _) => {
                let (copy, head) = (self.machine.scratch(), self.workspace.head()?);
                // A comparison rests on its pictures alone, and the latest round's files would tell which is which.
                if step.phase == Phase::Review {
                    self.workspace.export(&head, &copy)?;
                }
                (host_on(&copy)?, Subject::Commit(head))
            }
        };
        let bench = (role != Role::Planner).then(|| Bench { lab: Arc::clone(&self.lab), subject });
        Ok(Tool { host, journal: Arc::clone(&self.journal), bench })
    }

    fn survey_files(&self, host: &Host, step: Step, around: Surroundings) -> Result<Surroundings, Pause> {
        let state = self.journal.state();
        let evaluated =
            state.sprints.iter().flat_map(|sprint| &sprint.rounds).rev().skip(1).find(|it| !it.gradings.is_empty());
        let start =
            if let Some(Origin::Repository { imported, .. }) = &state.job.origin { Some(imported) } else { None };
        let changes = match evaluated.and_then(|round| round.commit.as_ref()).or(start) {
            Some(before) if step.phase == Phase::Evaluate => self.workspace.changes(before, &state.book.commit)?,
            _ => Vec::new(),
        };
        Ok(Surroundings {
            files: abridge(host.files().walk()?.iter().map(|path| path.display()), MAX_FILES),
            changes: abridge(changes.into_iter().map(|change| change.path), MAX_FILES),
            agents_md: host.files().read_text("AGENTS.md").ok().filter(|_| step.phase == Phase::Plan),
            ..around
        })
    }
}

/// The generator keeps one conversation. The evaluator starts afresh for each sprint, and for each design round and
/// comparison, so that it is not swayed by what it has already said.
fn topic(step: Step, mode: Mode) -> String {
    match (step.phase, mode) {
        (Phase::Plan, _) => "plan".into(),
        (Phase::Propose | Phase::Build, _) => "build".into(),
        (Phase::Compare, _) => format!("comparison {}.{}", step.round, step.attempt),
        (_, Mode::Design) => format!("round {}", step.round),
        _ => format!("sprint {}", step.sprint),
    }
}

/// The pictures that go with a step's words.
fn pictures(state: &State, step: Step, fresh: bool) -> Vec<Part> {
    let first_page = |round: &Round| {
        round.inspection.iter().flat_map(|it| it.pictures.clone()).map(Part::Picture).collect::<Vec<_>>()
    };
    let (Some(sprint), Some(round)) = (state.sprints.last(), state.round()) else { return Vec::new() };
    match sprint.leader().map(|number| &sprint.rounds[number - 1]) {
        Some(holder) if step.phase == Phase::Compare => {
            let order = if step.attempt == 1 { [holder, round] } else { [round, holder] };
            let show = |(round, name): (&Round, &str)| {
                let spread = round.pictures.len().div_ceil(COMPARED_PICTURES).max(1);
                let own = round.pictures.iter().step_by(spread).cloned().map(Part::Picture).collect();
                [vec![Part::Text(format!("Design {name}:"))], first_page(round), own].concat()
            };
            order.into_iter().zip(["A", "B"]).flat_map(show).collect()
        }
        _ if shows_first_page(state, step, fresh) && state.settings.evaluator_sees() => first_page(round),
        _ => Vec::new(),
    }
}

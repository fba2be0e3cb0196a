//! Lets the built app reach the run's models, on the run's budget.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::agent::{self, Pause, Source};
use crate::domain::event::Event;
use crate::domain::job::Role;
use crate::domain::state::State;
use crate::host::Machine;
use crate::journal::Journal;
use crate::llm::Model;
use crate::llm::gateway::{Account, Gateway};

/// The model that the app gets, if it may use one: the generator's, or the only one there is.
pub(super) fn app_model(state: &State) -> Option<(Role, &str)> {
    let models = &state.settings.models;
    let (role, choice) = models.get_key_value(&Role::Generator).or(models.iter().next())?;
    state.job.ai_features.then_some((*role, &choice.name))
}

/// The gateway of a run whose app may use a model. With recorded replies it has no key, and only plays tapes.
pub fn open_gateway(
    journal: &Arc<Journal>,
    sources: &BTreeMap<Role, Source>,
    machine: &Machine,
) -> Result<Option<Gateway>, Pause> {
    let state = journal.state();
    let Some((role, name)) = app_model(&state) else { return Ok(None) };
    let live = |source: &Source| if let Source::Live(model) = source { Some(Model::clone(model)) } else { None };
    let models: Vec<Model> = sources.get(&role).into_iter().chain(sources.values()).filter_map(live).collect();
    if models.is_empty() {
        return Ok(Some(Gateway::offline(name, machine.runtime.clone())?));
    }
    let (reader, writer) = (Arc::downgrade(journal), Arc::downgrade(journal));
    let account = Account {
        pledge: Box::new(move |model, prompt, wanted| agent::pledge(&*reader.upgrade()?, model, prompt, wanted).ok()),
        spend: Box::new(move |model, usage| {
            // A journal that cannot take this fails the run's own next append too, which pauses it.
            writer.upgrade().map(|journal| journal.append(Event::AppSpent(agent::bill(model, usage))));
        }),
    };
    Ok(Some(Gateway::start(models, account)?))
}

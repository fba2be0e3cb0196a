//! Turns flags into a run's settings, and settings into models.

use std::collections::BTreeMap;
use std::time::Duration;

use clap::Args;

use super::Error;
use super::choices::{Layers, LimitFlags, ModelFlags};
use super::process::Process;
use crate::agent::Source;
use crate::config;
use crate::domain::job::{Endpoint, Job, Limits, Mode, ModelChoice, Role, Settings};
use crate::domain::money::Usd;
use crate::llm::{self, BaseUrl, Catalog, Model, Options};
use crate::prompts::Templates;

const DESIGN_ROUNDS: u32 = 15;

/// The flags of every command that asks a model.
#[derive(Args, Clone, Debug, Default)]
pub struct SettingsArgs {
    #[command(flatten)]
    pub models: ModelFlags,
    /// Buffer each program before running it
    #[arg(long)]
    no_eager: bool,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub fn catalog() -> Result<Catalog, Error> {
    Ok(Catalog::load(config::config_dir().as_deref())?)
}

impl From<ModelFlags> for SettingsArgs {
    fn from(models: ModelFlags) -> Self {
        Self { models, ..Self::default() }
    }
}

impl SettingsArgs {
    /// Fills in what the flags leave open, for a run that is new.
    pub fn over(self, layers: &Layers) -> Self {
        Self { models: layers.under_models(self.models), limits: layers.under(self.limits, LimitFlags::or), ..self }
    }

    /// The settings of a new run.
    pub fn settings(&self, job: &Job) -> Result<Settings, Error> {
        let mut limits = Limits::default();
        if job.mode == Mode::Design {
            limits.max_rounds = DESIGN_ROUNDS;
        }
        let idle_timeout = Options::default().idle_timeout.as_secs();
        self.applied_to(Settings { limits, idle_timeout, ..Settings::default() }, &job.roles())
    }

    /// Changes what is given here, and keeps the rest.
    pub fn applied_to(&self, mut settings: Settings, roles: &[Role]) -> Result<Settings, Error> {
        let (flags, limits, given) = (&self.models, &mut settings.limits, &self.limits);
        limits.budget = given.budget.map_or(limits.budget, |amount| Usd(amount.0));
        limits.max_hours = given.max_hours.map_or(limits.max_hours, |amount| amount.0);
        limits.max_tokens = given.max_tokens.map_or(limits.max_tokens, u64::from);
        limits.max_rounds = given.max_rounds.map_or(limits.max_rounds, u32::from);
        limits.negotiation_rounds = given.negotiation_rounds.map_or(limits.negotiation_rounds, u32::from);
        limits.max_turns = given.max_turns.map_or(limits.max_turns, u32::from);
        settings.idle_timeout = flags.idle_timeout.map_or(settings.idle_timeout, u64::from);
        settings.context = flags.context.unwrap_or(settings.context);
        settings.buffered |= self.no_eager;
        for role in roles {
            let (name, effort) = match (flags.of(*role), settings.models.get(role)) {
                ((Some(name), effort), _) => (name, effort),
                ((None, effort), Some(old)) => (old.name.clone(), effort.or(old.effort.clone())),
                ((None, effort), None) => (llm::default_model(&environment).map_err(no_key)?, effort),
            };
            let blind = !catalog()?.facts(&name)?.vision;
            settings.models.insert(*role, ModelChoice { name, effort, blind });
        }
        if let Some(url) = flags.base_url.clone().filter(|_| !roles.is_empty()) {
            let models = settings.models.values().map(|model| model.name.clone()).collect();
            settings.base_url = Some(Endpoint { url, models });
        }
        Ok(settings)
    }

    /// The built-in prompts, with the user's own in their places.
    pub fn prompts(&self) -> Result<Templates, Error> {
        Ok(self.models.prompts.as_deref().map_or_else(Templates::built_in, Templates::overridden)?)
    }
}

fn no_key(error: llm::SetupError) -> Error {
    Error::usage(format!("{error}\nWith no key, `harness demo` replays a recorded run."))
}

/// The model of each role. Nothing is sent, but a missing key is found.
pub fn models(settings: &Settings, process: &Process) -> Result<BTreeMap<Role, Model>, Error> {
    let bind =
        |Endpoint { url, models }: &Endpoint| BaseUrl::new(url, &models.iter().map(String::as_str).collect::<Vec<_>>());
    let (base_url, catalog) = (settings.base_url.as_ref().map(bind).transpose()?, catalog()?);
    let model = |(role, choice): (&Role, &ModelChoice)| {
        let effort = choice.effort.as_deref().map(str::parse).transpose().map_err(Error::usage)?;
        let options =
            Options { base_url: base_url.clone(), effort, idle_timeout: Duration::from_secs(settings.idle_timeout) };
        Ok((*role, Model::new(&choice.name, &options, &environment, &catalog, process.runtime.handle().clone())?))
    };
    settings.models.iter().map(model).collect()
}

pub fn sources(settings: &Settings, process: &Process) -> Result<BTreeMap<Role, Source>, Error> {
    Ok(models(settings, process)?.into_iter().map(|(role, model)| (role, Source::Live(Box::new(model)))).collect())
}

//! What a run was asked to do, which never changes, and the settings that a resume may change.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::check::Check;
use super::contract::Items;
use super::id::Commit;
use super::money::Usd;
use super::plan::Spec;
use super::rubric::Rubric;

/// The task of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The name of the run, and of its branch under `--from`.
    pub name: String,
    /// The user's sentence.
    pub prompt: String,
    /// Which preset of the loop.
    pub mode: Mode,
    /// What the app is graded on.
    pub rubric: Rubric,
    /// The technologies to build with, as free text.
    pub stack: String,
    /// The spec, where no planner is to write one.
    pub spec: Option<Spec>,
    /// Whether the app may use a model.
    pub ai_features: bool,
    /// Whether to pause once the spec is written.
    pub review_plan: bool,
    /// Where the app came from, if it was not built from nothing.
    pub origin: Option<Origin>,
    /// The items that an evaluation was given.
    pub items: Items,
    /// The checks that an evaluation was given.
    pub checks: Vec<Check>,
    /// Whether a recording stands in for the models.
    pub replay: bool,
}

/// A preset of the one loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// A contract, a build and an evaluation for each sprint of the plan
    #[default]
    Sprints,
    /// One contract and one long build of the whole spec, then rounds of repair
    Continuous,
    /// The generator alone on the raw prompt, as a baseline
    Solo,
    /// Rounds on a front end, of which the best is kept
    Design,
    /// One evaluation of an app that exists
    #[value(skip)]
    Eval,
}

/// An app that the run did not start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A git repository that gets the result as a branch.
    Repository {
        /// The app's folder in it.
        path: PathBuf,
        /// Its HEAD when the run began.
        head: Commit,
        /// The run's commit that holds that.
        imported: Commit,
    },
    /// A folder that was copied to be graded.
    Folder(PathBuf),
    /// A server that we can neither start nor reset.
    Url {
        /// Its address.
        url: String,
        /// Whether requests that write may go to it when it is off loopback.
        allow_writes: bool,
    },
}

/// One of the three agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Writes the spec
    #[value(skip)]
    Planner,
    /// Builds: may write files and commit
    Generator,
    /// Tests: may write checks and findings
    Evaluator,
}

/// How a run goes about its job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The model of each role that the job needs.
    pub models: BTreeMap<Role, ModelChoice>,
    /// An endpoint in place of the providers' own.
    pub base_url: Option<Endpoint>,
    /// How long a model may be silent, in seconds.
    pub idle_timeout: u64,
    /// Whether each program is buffered before it runs.
    pub buffered: bool,
    /// How a long conversation is shortened.
    pub context: Context,
    /// When the run stops.
    pub limits: Limits,
    /// The name of the sandbox in use, or none.
    pub sandbox: Option<String>,
}

/// An address for the models of one provider. No other provider's key is sent there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Endpoint {
    /// The address.
    pub url: String,
    /// The models that were in use when it was given, which decide the provider.
    pub models: Vec<String>,
}

/// The model of one role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelChoice {
    /// `provider/name`.
    pub name: String,
    /// Its reasoning effort, or the provider's default.
    pub effort: Option<String>,
    /// Whether it cannot see pictures.
    pub blind: bool,
}

/// What seeds the conversation that follows a long one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Context {
    /// A summary of the conversation
    #[default]
    Compact,
    /// A structured handoff, which is also kept as a file
    Reset,
}

/// The bounds of a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The most to spend on models whose price is known.
    pub budget: Usd,
    /// The most tokens to use on models whose price is not.
    pub max_tokens: u64,
    /// Builds of one sprint.
    pub max_rounds: u32,
    /// Proposals for one contract.
    pub negotiation_rounds: u32,
    /// Model turns in one step.
    pub max_turns: u32,
    /// Working time, pauses aside.
    pub max_hours: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            budget: Usd(50.0),
            max_tokens: 50_000_000,
            max_rounds: 3,
            negotiation_rounds: 3,
            max_turns: 200,
            max_hours: 12.0,
        }
    }
}

impl Job {
    /// The roles that take part.
    pub fn roles(&self) -> Vec<Role> {
        let grades = self.rubric.judged().next().is_some() || !self.items.0.is_empty();
        match self.mode {
            Mode::Eval => grades.then_some(Role::Evaluator).into_iter().collect(),
            Mode::Solo => vec![Role::Generator],
            _ if self.spec.is_some() => vec![Role::Generator, Role::Evaluator],
            _ => vec![Role::Planner, Role::Generator, Role::Evaluator],
        }
    }
}

impl Settings {
    /// Whether the evaluator can see pictures.
    pub fn evaluator_sees(&self) -> bool {
        self.models.get(&Role::Evaluator).is_some_and(|model| !model.blind)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

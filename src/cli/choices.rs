//! The settings that can come from a flag, a `HARNESS_*` variable or `harness.yaml`, in that order of precedence.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, Command, ValueEnum};
use serde::de::value::MapDeserializer;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};

use super::Error;
use crate::config;
use crate::domain::job::{Context, Role};
use crate::sandbox::Backend;

/// Declares flags that a variable or the settings file can also give, each under the flag's own name.
macro_rules! choices {
    ($($group:ident: $heading:literal { $($(#[$meta:meta])* $name:ident: $kind:ty,)* })*) => {
        $(
            #[derive(Args, Clone, Debug, Default)]
            #[command(next_help_heading = $heading)]
            pub struct $group {
                $($(#[$meta])* #[arg(long)] pub $name: Option<$kind>,)*
            }

            impl $group {
                /// Takes what is not given here from a lower layer.
                pub fn or(self, lower: &Layer) -> Self {
                    Self { $($name: self.$name.or(lower.$name.clone()),)* }
                }
            }
        )*

        /// The variables, or the settings file.
        #[derive(Debug, Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Layer {
            $($(#[serde(default, deserialize_with = "parsed")] $name: Option<$kind>,)*)*
        }
    };
}

choices! {
    ModelFlags: "Models" {
        /// The model of every role, as provider/name [default: by the API key that is set]
        #[arg(value_name = "MODEL")]
        model: String,
        /// The planner's model
        #[arg(value_name = "MODEL")]
        planner_model: String,
        /// The generator's model
        #[arg(value_name = "MODEL")]
        generator_model: String,
        /// The evaluator's model
        #[arg(value_name = "MODEL")]
        evaluator_model: String,
        /// The reasoning effort of every role, such as low, medium or high
        #[arg(value_name = "LEVEL")]
        effort: String,
        /// The planner's reasoning effort
        #[arg(value_name = "LEVEL")]
        planner_effort: String,
        /// The generator's reasoning effort
        #[arg(value_name = "LEVEL")]
        generator_effort: String,
        /// The evaluator's reasoning effort
        #[arg(value_name = "LEVEL")]
        evaluator_effort: String,
        /// An endpoint in place of the provider's own
        #[arg(value_name = "URL")]
        base_url: String,
        /// How long a model may be silent [default: 300]
        #[arg(value_name = "SECONDS")]
        idle_timeout: NonZeroU64,
        /// How a long conversation is shortened [default: compact]
        context: Context,
        /// A folder of prompts that replace the built-in ones of the same names
        #[arg(value_name = "DIR")]
        prompts: PathBuf,
    }
    LimitFlags: "Limits" {
        /// The most to spend, in US dollars [default: 50]
        #[arg(value_name = "USD")]
        budget: Amount,
        /// The most tokens to use on models whose price is unknown [default: 50000000]
        #[arg(value_name = "N")]
        max_tokens: NonZeroU64,
        /// Builds of one sprint [default: 3; 15 in design mode]
        #[arg(value_name = "N")]
        max_rounds: NonZeroU32,
        /// Proposals for one contract [default: 3]
        #[arg(value_name = "N")]
        negotiation_rounds: NonZeroU32,
        /// Model turns in one step [default: 200]
        #[arg(value_name = "N")]
        max_turns: NonZeroU32,
        /// Working time, pauses aside [default: 12]
        #[arg(value_name = "HOURS")]
        max_hours: Amount,
    }
    MachineFlags: "Machine" {
        /// The browser to use [default: the first Chromium, Chrome or Edge found]
        #[arg(value_name = "PATH")]
        chrome: PathBuf,
        /// bubblewrap, landlock or seatbelt [default: the strongest that works]
        #[arg(value_name = "KIND")]
        sandbox: Backend,
        /// How many checks run at once [default: the number of cores, from 2 to 8]
        #[arg(value_name = "N")]
        workers: NonZeroUsize,
    }
}

/// A number over zero.
#[derive(Clone, Copy, Debug)]
pub struct Amount(pub f64);

/// The two layers under the flags.
pub struct Layers([Layer; 2]);

impl Layers {
    /// Reads the variables and the user's own settings file. Nothing is read from the current folder.
    pub fn load() -> Result<Self, Error> {
        let flags = MachineFlags::augment_args(LimitFlags::augment_args(ModelFlags::augment_args(Command::new(""))));
        let variables = flags.get_arguments().filter_map(|flag| {
            let value = std::env::var(variable(flag.get_id().as_str())).ok().filter(|value| !value.is_empty())?;
            Some((flag.get_id().to_string(), value))
        });
        let environment = serde_path_to_error::deserialize(MapDeserializer::<_, de::value::Error>::new(variables))
            .map_err(|error| Error::usage(format!("{}: {}", variable(&error.path().to_string()), error.inner())))?;
        let file = config::config_dir().map(|dir| dir.join("harness.yaml")).filter(|file| file.exists());
        let settings: Option<Option<Layer>> = file.map(|file| config::read_yaml(&file)).transpose()?;
        Ok(Self([environment, settings.flatten().unwrap_or_default()]))
    }

    /// Fills in what the flags leave open.
    pub fn under<T>(&self, flags: T, or: fn(T, &Layer) -> T) -> T {
        self.0.iter().fold(flags, or)
    }

    /// As [`under`](Self::under). A layer's `model` beats a lower layer's model for one role.
    pub fn under_models(&self, flags: ModelFlags) -> ModelFlags {
        self.0.iter().fold(flags.for_each_role(), |flags, layer| flags.or(layer).for_each_role())
    }
}

fn variable(flag: &str) -> String {
    format!("HARNESS_{}", flag.to_uppercase())
}

impl ModelFlags {
    /// The model and the effort that are named for a role.
    pub fn of(&self, role: Role) -> (Option<String>, Option<String>) {
        let (model, effort) = match role {
            Role::Planner => (&self.planner_model, &self.planner_effort),
            Role::Generator => (&self.generator_model, &self.generator_effort),
            Role::Evaluator => (&self.evaluator_model, &self.evaluator_effort),
        };
        (model.clone().or(self.model.clone()), effort.clone().or(self.effort.clone()))
    }

    fn for_each_role(mut self) -> Self {
        (self.planner_model, self.planner_effort) = self.of(Role::Planner);
        (self.generator_model, self.generator_effort) = self.of(Role::Generator);
        (self.evaluator_model, self.evaluator_effort) = self.of(Role::Evaluator);
        self
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim_start_matches('$').parse().ok().filter(|value: &f64| *value > 0.0 && value.is_finite());
        number.map(Self).ok_or("it must be a number over 0, written like 20 or 7.5")
    }
}

impl FromStr for Context {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        ValueEnum::from_str(text, true).map_err(|_| "it must be compact or reset")
    }
}

/// Reads any scalar as a flag's value would be read, so that quoting it makes no difference.
fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(input: D) -> Result<Option<T>, D::Error> {
    struct Text<T>(PhantomData<T>);
    impl<T: FromStr<Err: Display>> Visitor<'_> for Text<T> {
        type Value = Option<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a single value")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Option<T>, E> {
            let value = Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose();
            value.map_err(|cause| E::custom(format!("{text:?} is not valid: {cause}")))
        }
    }
    input.deserialize_str(Text(PhantomData))
}

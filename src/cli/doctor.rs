//! `harness doctor`: checks the set-up.

use console::style;

use super::casting::{self, SettingsArgs};
use super::choices::{Layers, ModelFlags};
use super::process::{MachineArgs, Process, print};
use super::{Error, Exit};
use crate::domain::job::Job;
use crate::domain::ledger;
use crate::llm::{self, Ability, Model, Proof};
use crate::{app, ui};

#[derive(clap::Args)]
pub struct Args {
    /// Spend a few cents to try streaming, cutting, vision and caching on your models
    #[arg(long)]
    live: bool,
    /// The stack whose toolchains to look for
    #[arg(long, default_value = super::build::DEFAULT_STACK, env = "HARNESS_STACK")]
    stack: String,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    machine: MachineArgs,
}

/// Prints each result as it comes.
#[derive(Default)]
struct Chart {
    has_fault: bool,
}

impl Chart {
    fn line(sign: console::StyledObject<&str>, label: &str, text: &str) {
        print(&format!("{sign} {label:10} {}\n", ui::clean(text).replace('\n', "\n             ")));
    }

    fn note(label: &str, text: &str) {
        Self::line(style("!").yellow(), label, text);
    }

    fn result<T>(&mut self, label: &str, result: Result<T, Error>, describe: impl FnOnce(&T) -> String) -> Option<T> {
        match &result {
            Ok(value) => Self::line(style("✓").green(), label, &describe(value)),
            Err(error) => Self::line(style("✗").red(), label, &error.message),
        }
        self.has_fault |= result.is_err();
        result.ok()
    }
}

pub fn run(args: Args, process: &Process) -> Result<Exit, Error> {
    let (mut chart, layers) = (Chart::default(), Layers::load()?);
    let confined =
        chart.result("sandbox", process.machine(&args.machine, &layers), |machine| machine.backend.to_string());
    confined.iter().flat_map(|machine| machine.backend.gaps()).for_each(|gap| Chart::note("", &gap.to_string()));
    let machine = confined.map_or_else(|| process.machine(&args.machine.unconfined(), &layers), Ok)?;
    chart.result("browser", machine.check_browser().map_err(Error::from), |path| path.display().to_string());
    let toolchains = machine.sandbox(&machine.scratch(), |_| ()).map_err(Error::from);
    let toolchains = toolchains.and_then(|sandbox| Ok(app::check_toolchains(&args.stack, &sandbox, &process.cancel)?));
    chart.result("toolchains", toolchains, |()| args.stack.clone());

    let keys: Vec<_> =
        llm::keys(&casting::environment).into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect();
    if !keys.is_empty() {
        chart.result("keys", Ok(keys), |keys| keys.join(", "));
    }
    let settings = SettingsArgs::from(args.models).over(&layers).settings(&Job::default());
    let mut models: Vec<Model> = match settings.and_then(|settings| casting::models(&settings, process)) {
        Ok(models) => models.into_values().collect(),
        Err(error) => chart.result("models", Err(error), |_| String::new()).unwrap_or_default(),
    };
    models.sort_by(|a, b| a.spec().cmp(b.spec()));
    models.dedup_by(|a, b| a.spec() == b.spec());
    for model in &models {
        describe(&mut chart, model);
        if args.live {
            probe(&mut chart, model, process);
        }
    }
    Ok(if chart.has_fault { Exit::Usage } else { Exit::Passed })
}

fn describe(chart: &mut Chart, model: &Model) {
    let facts = model.facts();
    let price = facts
        .price
        .map_or("price unknown".into(), |price| format!("${} in and ${} out a million", price.input, price.output));
    chart.result("model", Ok(()), |()| {
        format!("{}: {} tokens of context, {price}", model.spec(), ledger::count(facts.context))
    });
    if !facts.listed {
        Chart::note("", "its limits are assumed; give the true ones in models.yaml");
    }
    if !facts.vision {
        Chart::note("", "it cannot see pictures, so as an evaluator it grades no looks");
    }
}

fn probe(chart: &mut Chart, model: &Model, process: &Process) {
    let probe = llm::probe(model, &process.cancel);
    for (ability, proof) in probe.findings {
        let label = match ability {
            Ability::Streaming => "streaming",
            Ability::CutAndContinue => "cutting",
            Ability::Vision => "vision",
            Ability::Caching => "caching",
        };
        match proof {
            Proof::Shown => drop(chart.result(label, Ok(()), |()| "works".into())),
            Proof::NotShown(why) => Chart::note(label, &why),
            Proof::Failed(error) => drop(chart.result(label, Err::<(), _>(error.into()), |()| String::new())),
        }
    }
    let cost = probe.cost.map_or(String::new(), |cost| format!(", {cost}"));
    chart.result("spent", Ok(()), |()| format!("{} tokens{cost}", ledger::count(probe.usage.total())));
}

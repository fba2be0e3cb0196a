//! A scripted planner, generator and evaluator, and the counter app that they build.

use std::process::{Command, Stdio};

use serde_json::Value;

use crate::binary::{Finished, Place, finish};
use crate::scripted::{Reply, Request, Scripted};

pub const COUNTER: &str = include_str!("counter.html");

/// One criterion keeps the evaluator's replies short.
const RUBRIC: &str = "name: plain\ncriteria:\n  - { id: quality, description: It is good., threshold: 6 }\n";
const ROLES: [&str; 6] = [
    "--planner-model=compatible/planner",
    "--generator-model=compatible/generator",
    "--evaluator-model=compatible/evaluator",
    "--rubric=plain.yaml",
    "--dir=run",
    "--json",
];

pub const AGREE: &str = "submit({ agree: true })";
pub const GRADE: &str = r#"submit({ scores: { quality: { score: 8, reason: "Sound." } }, critique: "Plain." })"#;
pub const CHECK_ADD: &str = r#"check("add", {
  act() { page.getByRole("button", { name: "Add" }).click(); },
  assert() { expect(page.getByRole("status")).toHaveText("1"); },
});
"#;
pub const CHECK_RESET: &str = r#"check("reset", {
  arrange() { page.locator("button").first().click(); },
  act() { page.getByRole("button", { name: "Reset" }).click(); },
  assert() { expect(page.getByRole("status")).toHaveText("0"); },
});
"#;

/// The counter with a button that does nothing.
pub fn dead(button: &str) -> String {
    COUNTER.replace(&format!("\"#{button}\").onclick"), &format!("\"#{button}\").onfocus_"))
}

/// A plan of one sprint for adding and, if there are two, one for resetting.
pub fn plan(sprints: usize) -> String {
    format!(
        r#"submit({{ name: "Counter", overview: "It counts.", design: "Black on white.",
  features: [{{ id: "F1", title: "Adding", stories: ["I add one."] }}, {{ id: "F2", title: "Resetting", stories: ["I start again."] }}].slice(0, {sprints}),
  sprints: [{{ title: "Adding", features: ["F1"] }}, {{ title: "Resetting", features: ["F2"] }}].slice(0, {sprints}) }})"#
    )
}

pub fn item(id: &str) -> String {
    let feature = if id == "reset" { "F2" } else { "F1" };
    format!(r#"{{ id: "{id}", feature: "{feature}", kind: "action", behavior: "The {id} button works." }}"#)
}

pub fn propose(ids: &[&str]) -> String {
    let items: Vec<String> = ids.iter().map(|id| item(id)).collect();
    format!(r#"submit({{ approach: "One page.", items: [{}] }})"#, items.join(", "))
}

pub fn write(page: &str) -> String {
    format!("// @step Writing the page\n// @file index.html\n{page}// @end\n")
}

pub fn hand_over(page: &str) -> String {
    format!("{}submit({{ summary: \"It is flawless.\", strategy: \"refine\" }})", write(page))
}

pub fn graded(checks: &str) -> String {
    format!("{checks}\n{GRADE}")
}

/// The heading of the step that a request is for.
pub fn step(request: &Request) -> String {
    request.text().rsplit("# Your step: ").next().unwrap().lines().next().unwrap().to_owned()
}

pub struct Team {
    pub server: Scripted,
    pub place: Place,
}

impl Team {
    pub fn new() -> Self {
        Self { server: Scripted::start(), place: Place::with(&[("plain.yaml", RUBRIC)]) }
    }

    /// A team that has planned one sprint, and agreed that Add must work.
    pub fn agreed() -> Self {
        let team = Self::new();
        team.planner([plan(1)]).generator([propose(&["add"])]).evaluator([AGREE]);
        team
    }

    /// A team with the counter in `site/`, and a contract for it.
    pub fn with_site(page: &str, contract: &str) -> Self {
        let team = Self::new();
        team.place.write("site/index.html", page);
        team.place.write("contract.yaml", contract);
        team
    }

    /// A team that answers by the step that it is asked, however often and from wherever it is asked. It builds two
    /// sprints, and has to mend a dead Reset button.
    pub fn tireless(prelude: fn(&Request) -> String) -> Self {
        let team = Self::new();
        let answer = Reply::with(move |request| {
            let step = step(request);
            let (second, verb) = (step.contains("sprint 2"), step.split(' ').next().unwrap());
            let program = match verb {
                "write" => plan(2),
                "propose" => propose(&[if second { "reset" } else { "add" }]),
                "review" => AGREE.into(),
                "build" => hand_over(&dead("reset")),
                "mend" => hand_over(COUNTER),
                _ => graded(if second { CHECK_RESET } else { CHECK_ADD }),
            };
            Reply::program(format!("{}{program}", prelude(request)))
        });
        for role in ["planner", "generator", "evaluator"] {
            team.server.always(role, answer.clone());
        }
        team
    }

    fn queue(&self, model: &str, programs: impl IntoIterator<Item = impl Into<String>>) -> &Self {
        programs.into_iter().for_each(|program| _ = self.server.queue(model, Reply::program(program)));
        self
    }

    pub fn planner(&self, programs: impl IntoIterator<Item = impl Into<String>>) -> &Self {
        self.queue("planner", programs)
    }

    pub fn generator(&self, programs: impl IntoIterator<Item = impl Into<String>>) -> &Self {
        self.queue("generator", programs)
    }

    pub fn evaluator(&self, programs: impl IntoIterator<Item = impl Into<String>>) -> &Self {
        self.queue("evaluator", programs)
    }

    /// The command with the usual flags, less those that `args` gives itself.
    fn command(&self, head: &[&str], args: &[&str]) -> Command {
        let name = |flag: &str| flag.split('=').next().unwrap().to_owned();
        let url = format!("--base-url={}", self.server.url());
        let usual = head.iter().chain(&ROLES).copied().chain([url.as_str()]);
        self.place
            .command(usual.filter(|flag| !args.iter().any(|own| name(own) == name(flag))).chain(args.iter().copied()))
    }

    /// `harness build` into `run/`, not yet started.
    pub fn build_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(&["build", "make a counter", "--stack=plain HTML"], args);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub fn build(&self, args: &[&str]) -> Finished {
        finish(&mut self.build_command(args), "").reported()
    }

    /// `harness eval` into `run/`.
    pub fn eval(&self, args: &[&str]) -> Finished {
        finish(&mut self.command(&["eval"], args), "").reported()
    }

    pub fn eval_site(&self) -> Finished {
        self.eval(&["site", "--contract=contract.yaml"])
    }

    pub fn resume(&self, args: &[&str]) -> Finished {
        self.place.run(["resume", "run", "--json"].iter().chain(args)).reported()
    }

    /// What a role was newly told in one of its requests.
    pub fn told(&self, model: &str, index: usize) -> String {
        self.server.requests(model)[index].news()
    }

    pub fn git(&self, dir: &str, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.place.path(dir)).env("GIT_CONFIG_GLOBAL", "/dev/null");
        finish(git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args), "").exits(0).stdout
    }

    /// Sets facts of the scripted models, as a user's `models.yaml` does.
    pub fn describe_models(&self, yaml: &str) {
        self.place.write(self.place.home().join(".config/harness/models.yaml"), yaml);
    }
}

impl Finished {
    /// A page that cannot be rendered costs a run only a notice, so every kind of run is watched for one.
    fn reported(self) -> Self {
        assert!(!self.stderr.contains("the report was not written"), "{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Each item's id and status, as `add:pass reset:fail`.
    pub fn items(&self) -> String {
        let json = self.json();
        let rows = json["items"].as_array().unwrap().iter();
        rows.map(|row| format!("{}:{}", row["id"].as_str().unwrap(), row["status"].as_str().unwrap()))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// Asserts that a text holds another.
#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

//! The units of work that a run is made of.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::job::Role;

/// One piece of work, and its place in the run. Counts start at 1, and are 0 where they do not apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    /// What is done.
    pub phase: Phase,
    /// In which sprint.
    pub sprint: u32,
    /// In which round of its negotiation or of its building.
    pub round: u32,
    /// Which evaluation of the round's commit, or which order of a comparison.
    pub attempt: u32,
}

/// The kinds of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The harness notes what an existing app already does wrong.
    Baseline,
    /// The planner writes the spec.
    Plan,
    /// The generator offers a contract.
    Propose,
    /// The evaluator answers the offer.
    Review,
    /// The generator builds.
    Build,
    /// The harness runs gates, sensors and earlier checks.
    Inspect,
    /// The evaluator writes the items for an app that came with none.
    Explore,
    /// The evaluator tests and grades.
    Evaluate,
    /// The evaluator chooses between two design rounds.
    Compare,
}

impl Phase {
    /// The agent that does it, unless the harness does.
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Baseline | Self::Inspect => None,
            Self::Plan => Some(Role::Planner),
            Self::Propose | Self::Build => Some(Role::Generator),
            Self::Review | Self::Explore | Self::Evaluate | Self::Compare => Some(Role::Evaluator),
        }
    }

    /// This phase at a place in the run.
    pub fn at(self, sprint: usize, round: usize, attempt: usize) -> Step {
        Step { phase: self, sprint: sprint as u32, round: round as u32, attempt: attempt as u32 }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.sprint > 0 {
            write!(f, "sprint {}, round {}: ", self.sprint, self.round)?;
        }
        write!(f, "{}", self.phase)?;
        if self.attempt > 1 { write!(f, " ({})", self.attempt) } else { Ok(()) }
    }
}

//! What the browser notices about a page with no model.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A kind of defect that needs no model to be noticed. Rubrics name these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sensor {
    /// An uncaught exception or unhandled rejection.
    PageError,
    /// A call of `console.error`.
    ConsoleError,
    /// A request to the app's own origins that failed or got an error status.
    FailedRequest,
    /// A page that shows nothing.
    BlankPage,
    /// A control that changes nothing on screen, in the network, in storage or in sound.
    DeadControl,
    /// Content that is wider than the window.
    Overflow,
    /// Text or controls that hide one another.
    Overlap,
    /// Text under the WCAG AA contrast ratio.
    Contrast,
    /// A control with no accessible name.
    UnnamedControl,
    /// An image of the app's own that did not load.
    BrokenImage,
    /// Audio that was started and gives no sound.
    SilentAudio,
}

impl fmt::Display for Sensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One thing that a sensor noticed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    /// Which sensor.
    pub sensor: Sensor,
    /// What is wrong, in one sentence.
    pub message: String,
    /// The element concerned, as a person would name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<String>,
    /// The likely file and line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(element) = &self.element {
            write!(f, "{element}: ")?;
        }
        f.write_str(&self.message)?;
        self.source.iter().try_for_each(|source| write!(f, " ({source})"))
    }
}

//! Leads from an element on the page to its source.

use super::Host;
use crate::browser::Clues;

impl Host {
    /// The likely file and line behind the last input or the last failed assertion.
    pub fn suspect(&self) -> Option<String> {
        None
    }

    /// The likely file and line of an element.
    pub fn locate(&self, _clues: &Clues) -> Option<String> {
        None
    }
}

//! Leads from an element on the page to its source.

use super::Host;
use crate::browser::Clues;
use crate::tree::{Found, Wanted};

const MOST_ELEMENTS: usize = 3;
const MOST_RULES: usize = 5;

impl Host {
    /// The likely file and line behind the last input or the last failed assertion.
    pub fn suspect(&self) -> Option<String> {
        let clues = self.session.lock().as_mut()?.suspect()?;
        // A style rule is seldom why an input had no effect.
        self.locate(&Clues { selectors: Vec::new(), ..clues })
    }

    /// The likely file and line of an element.
    pub fn locate(&self, clues: &Clues) -> Option<String> {
        let found = self.sources(clues);
        let (Found { path, line, .. }, others) = found.split_first()?;
        // The one line of a minified style sheet leads nowhere.
        let is_minified = path.ends_with(".css") && others.iter().any(|one| (&one.path, &one.line) == (path, line));
        (!is_minified).then(|| format!("{path}:{line}"))
    }

    /// The markup that may have made an element, best guess first, and then the rules that style it.
    ///
    /// These are hints, so a source that cannot be read gives none instead of failing the call that wanted them.
    pub(super) fn sources(&self, clues: &Clues) -> Vec<Found> {
        let Clues { tag, id, classes, attributes, text, selectors } = clues.clone();
        let (mut tree, cancel) = (self.tree.lock(), self.cancel());
        let elements = tree.elements(&Wanted { tag, id, classes, attributes, text }, &cancel).unwrap_or_default();
        let rules = tree.rules(&selectors, &cancel).unwrap_or_default();
        elements.into_iter().take(MOST_ELEMENTS).chain(rules.into_iter().take(MOST_RULES)).collect()
    }
}

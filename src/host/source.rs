//! Leads from an element on the page to its source.

use std::cmp::Reverse;

use super::Host;
use crate::browser::Clues;
use crate::tree::{Found, Tree, Value, Wanted};

const MOST_ELEMENTS: usize = 3;
const MOST_RULES: usize = 5;
/// The attributes that tell one element from another.
const NAMING: [&str; 7] = ["aria-label", "placeholder", "title", "alt", "name", "href", "src"];

/// How much shows that a piece of markup made an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// It spells out something that the element lacks.
    Against,
    /// It is only alike.
    None,
    /// It spells out this many of the element's text, naming attributes and classes.
    Marks(usize),
    /// It has the element's id or test id.
    Id,
}

impl Host {
    /// The file and line of the element that last took input or was asserted on, if the evidence is good.
    pub fn suspect(&self) -> Option<String> {
        let clues = self.session.lock().as_mut()?.suspect()?;
        // A style rule is seldom why an input had no effect.
        self.locate(&Clues { selectors: Vec::new(), ..clues })
    }

    /// The file and line of an element, if the evidence is good. One that a script made is placed by its style rule.
    pub fn locate(&self, clues: &Clues) -> Option<String> {
        let place = |Found { path, line, .. }: &Found| format!("{path}:{line}");
        match &self.markup(clues)[..] {
            [] => {
                let rules: Vec<_> = self.rules(clues).iter().map(place).collect();
                // The one line of a minified style sheet leads nowhere.
                rules.split_first().filter(|(best, others)| !others.contains(best)).map(|(best, _)| best.clone())
            }
            [(best, found), others @ ..] => {
                let stands_out = *best > Evidence::None && others.iter().all(|(other, _)| other < best);
                stands_out.then(|| place(found))
            }
        }
    }

    /// The markup that may have made an element, best guess first, and then the rules that style it.
    pub(super) fn sources(&self, clues: &Clues) -> Vec<Found> {
        let markup = self.markup(clues).into_iter().take(MOST_ELEMENTS).map(|(_, found)| found);
        markup.chain(self.rules(clues)).collect()
    }

    /// Best first. These are hints, so a source that cannot be read gives none instead of failing the call.
    fn markup(&self, clues: &Clues) -> Vec<(Evidence, Found)> {
        let Clues { tag, id, classes, attributes, text, .. } = clues.clone();
        let wanted = Wanted { tag, id, classes, attributes, text };
        let (mut tree, cancel) = (self.tree.lock(), self.cancel());
        let mut alike = tree.elements(&wanted, &cancel).unwrap_or_default();
        // A library's components share so many utility classes that they crowd out the markup with the right text.
        for found in tree.elements(&Wanted { classes: Vec::new(), ..wanted }, &cancel).unwrap_or_default() {
            if !alike.contains(&found) {
                alike.push(found);
            }
        }
        let weigh = |found| Some((Markup::read(&tree, &found)?.evidence(clues), found));
        let mut weighed: Vec<_> = alike.into_iter().filter_map(weigh).collect();
        weighed.sort_by_key(|(evidence, _)| Reverse(*evidence));
        weighed
    }

    fn rules(&self, clues: &Clues) -> Vec<Found> {
        let mut rules = self.tree.lock().rules(&clues.selectors, &self.cancel()).unwrap_or_default();
        rules.truncate(MOST_RULES);
        rules
    }
}

/// An element as the source has it.
struct Markup {
    is_component: bool,
    props: Vec<(String, Value)>,
}

impl Markup {
    fn read(tree: &Tree, found: &Found) -> Option<Self> {
        let Value::Map(props) = tree.props(&found.id.parse().ok()?).ok()? else { return None };
        Some(Self { is_component: found.is_component(), props })
    }

    /// A prop that is spelt out, and not computed.
    fn literal(&self, name: &str) -> Option<&str> {
        self.props.iter().find_map(|(key, value)| match value {
            Value::Text(text) if key == name && !text.is_empty() => Some(text.as_str()),
            _ => None,
        })
    }

    /// Whether this is its text, or one of those that it chooses between, as in `{isNew ? "Add" : "Save"}`.
    fn says(&self, shown: &str) -> bool {
        let is_said = |value: &Value| match value {
            Value::Text(text) => text == shown,
            Value::Code(code) => ['"', '\''].iter().any(|quote| code.contains(&format!("{quote}{shown}{quote}"))),
            _ => false,
        };
        !shown.is_empty() && self.props.iter().any(|(key, value)| key == "text" && is_said(value))
    }

    fn evidence(&self, clues: &Clues) -> Evidence {
        let shown = |name: &str| match name {
            "id" => Some(clues.id.as_str()).filter(|id| !id.is_empty()),
            _ => clues.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str()),
        };
        let agrees = |name: &&str| self.literal(name).is_some() && self.literal(name) == shown(name);
        if ["id", "data-testid"].iter().any(agrees) {
            return Evidence::Id;
        }
        // A component may keep a prop to itself, and add classes of its own.
        let is_component = self.is_component;
        let differs =
            |name: &&str| self.literal(name).is_some() && !agrees(name) && (!is_component || shown(name).is_some());
        let classes = self.literal("className").or_else(|| self.literal("class")).unwrap_or_default();
        let classes: Vec<_> = classes.split_whitespace().collect();
        if NAMING.iter().chain(&["id", "data-testid"]).any(differs)
            || !classes.iter().all(|class| clues.classes.iter().any(|has| has == class))
            || self.literal("text").is_some_and(|text| !clues.text.contains(text))
        {
            return Evidence::Against;
        }
        // A plain box has the text of the component within it, and a combobox that of its chosen option.
        let borrows = is_component
            && shown("role").map_or(matches!(clues.tag.as_str(), "div" | "span"), |role| role == "combobox");
        let has_classes = classes.len() >= if is_component { 3 } else { clues.classes.len().max(1) };
        let marks = [NAMING.iter().any(agrees), !borrows && self.says(&clues.text), !borrows && has_classes];
        match marks.into_iter().filter(|mark| *mark).count() {
            0 => Evidence::None,
            count => Evidence::Marks(count),
        }
    }
}

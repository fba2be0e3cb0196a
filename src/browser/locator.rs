//! Locators, and what can be read from or expected of them. `page/protocol.d.ts` describes the same shapes.

use serde::{Deserialize, Serialize};

/// Text to look for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string or a regular expression")]
pub enum Pattern {
    /// Literal text.
    Text(String),
    /// A JavaScript regular expression.
    Regex {
        /// What stands between the slashes.
        source: String,
        /// What follows them.
        flags: String,
    },
}

/// A way to find elements. It is followed afresh at each use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Locator(pub Vec<Step>);

impl Locator {
    /// The elements that a selector matches.
    pub fn css(css: &str) -> Self {
        Self(vec![Step::Css { css: css.into() }])
    }

    /// The steps to each frame on the way, and then those within the last.
    pub(super) fn split(&self) -> (Vec<&[Step]>, &[Step]) {
        let mut frames: Vec<&[Step]> = self.0.split(|step| matches!(step, Step::Frame)).collect();
        let steps = frames.pop().unwrap_or_default();
        (frames, steps)
    }
}

/// One link of a locator's chain. The fields are named and read as Playwright's options are.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
#[expect(missing_docs, reason = "the fields are Playwright's")]
pub enum Step {
    /// A selector.
    Css { css: String },
    /// An ARIA role, with a name and states.
    Role {
        role: String,
        name: Option<Pattern>,
        exact: Option<bool>,
        include_hidden: Option<bool>,
        level: Option<u8>,
        checked: Option<bool>,
        disabled: Option<bool>,
        expanded: Option<bool>,
        pressed: Option<bool>,
        selected: Option<bool>,
    },
    /// The smallest elements that hold a text.
    Text { text: Pattern, exact: Option<bool> },
    /// Controls by their label.
    Label { text: Pattern, exact: Option<bool> },
    /// A placeholder, test id, title or alternative text.
    Attribute { name: String, text: Pattern, exact: Option<bool> },
    /// One of the matches. A negative index counts from the end.
    Nth { index: i32 },
    /// Some of the matches.
    Filter {
        has_text: Option<Pattern>,
        has_not_text: Option<Pattern>,
        has: Option<Locator>,
        has_not: Option<Locator>,
        visible: Option<bool>,
    },
    /// The nearest ancestor that matches, or else the card, row or list item around.
    Closest { css: Option<String> },
    /// These matches and another locator's.
    Or { other: Locator },
    /// The matches that are also another locator's.
    And { other: Locator },
    /// The option of an open ARIA list, by label or value.
    Choice { text: String },
    /// The document inside the frame that matched.
    Frame,
}

/// Something that an element is or is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the states are Playwright's")]
pub enum State {
    Visible,
    Hidden,
    Attached,
    Enabled,
    Disabled,
    Editable,
    Checked,
    Focused,
    Empty,
    InViewport,
}

/// What to read from a locator.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "read", rename_all = "camelCase")]
pub enum Query {
    /// How many elements match.
    Count,
    /// Its `textContent`.
    Text,
    /// Its text as rendered.
    InnerText,
    /// Its `innerHTML`.
    Html,
    /// Every match's `textContent`.
    Texts,
    /// Every match's text as rendered.
    InnerTexts,
    /// What a field holds.
    Value,
    /// Its box in the window.
    Box,
    /// An attribute.
    Attribute {
        /// Which.
        name: String,
    },
    /// Whether it is in a state.
    State {
        /// Which.
        state: State,
    },
}

/// The text expected of one element, or of each in a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string, a regular expression or an array of them")]
pub enum Wording {
    /// Of each match in turn.
    Each(Vec<Pattern>),
    /// Of the only match.
    One(Pattern),
}

/// What is expected of a locator or of the page.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "to", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "the fields are the arguments of Playwright's matchers")]
pub enum Matcher {
    /// `toBeVisible` and its kin.
    Be { state: State },
    /// `toHaveCount`.
    Count { count: u32 },
    /// `toHaveText` and `toContainText`.
    Text { text: Wording, contains: bool, ignore_case: bool },
    /// `toHaveValue`.
    Value { text: Pattern },
    /// `toHaveClass`.
    Class { text: Pattern },
    /// `toContainClass`.
    ContainClass { text: String },
    /// `toHaveAccessibleName`.
    Name { text: Pattern },
    /// `toHaveAttribute`.
    Attribute { name: String, text: Option<Pattern> },
    /// `toHaveCSS`.
    Css { name: String, text: Pattern },
    /// `toHaveURL`.
    Url { text: Pattern },
    /// `toHaveTitle`.
    Title { text: Pattern },
}

impl Matcher {
    /// Whether it could hold merely because the page has not yet got round to something.
    pub(super) fn may_hold_too_early(&self, negated: bool) -> bool {
        negated
            || matches!(
                self,
                Self::Count { .. }
                    | Self::Text { text: Wording::Each(_), .. }
                    | Self::Be { state: State::Hidden | State::Empty }
            )
    }
}

//! Names that must not be mixed up with one another.

use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_ID_CHARS: usize = 64;

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub String);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }
    };
}

name! {
    /// What a check can be about: a contract item, or a finding.
    ItemId
}
name! {
    /// A feature of the spec.
    FeatureId
}
name! {
    /// A criterion of the rubric.
    CriterionId
}
name! {
    /// A git commit of the run's workspace.
    Commit
}

impl Commit {
    /// The first seven digits.
    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }
}

/// Refuses an id that could not be shown on one line or name a file.
pub fn validate(id: &str) -> Result<(), String> {
    if id.trim().is_empty() {
        Err("an id is empty".into())
    } else if id.chars().count() > MAX_ID_CHARS || id.chars().any(char::is_control) {
        Err(format!("the id {id:?} must be one line of at most {MAX_ID_CHARS} characters"))
    } else {
        Ok(())
    }
}

/// Joins names for a message.
pub fn list<T: fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first `most` names, and then a count of the rest.
pub fn abridge<T: fmt::Display>(names: impl IntoIterator<Item = T>, most: usize) -> Vec<String> {
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(most).map(|name| name.to_string()).collect();
    shown.extend(Some(names.count()).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more")));
    shown
}

//! What a sprint must deliver, and the rules of negotiating it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::id::{self, FeatureId, ItemId};
use super::written;

/// Findings are numbered after this, so no item's id may start with it.
pub const FINDING_PREFIX: &str = "finding-";

/// One testable clause.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    /// Unique in the run.
    pub id: ItemId,
    /// The feature of the spec that it belongs to.
    #[serde(default)]
    pub feature: FeatureId,
    /// What kind of evidence it takes. A user's item may leave that to the evaluator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// What must be so.
    pub behavior: String,
    /// An item of an earlier contract that this one retires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<ItemId>,
}

/// The evidence that an item takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Doing X gives Y.
    Action,
    /// Y is there.
    Presence,
    /// A matter of taste, graded from screenshots.
    Judged,
}

/// A list of items with no id twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Items(#[serde(deserialize_with = "items")] pub Vec<Item>);

/// An offer of a contract and, once it is agreed, the contract.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    /// How it will be built.
    pub approach: String,
    /// What will be so.
    pub items: Items,
}

/// The evaluator's answer to a proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// Whether the proposal becomes the contract.
    pub agree: bool,
    /// What to change.
    #[serde(default)]
    pub comments: String,
    /// The items that the evaluator would agree to.
    #[serde(default)]
    pub items: Option<Items>,
}

/// What a new contract is held to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope<'a> {
    /// The features that it must cover.
    pub features: &'a [FeatureId],
    /// The items of all earlier contracts.
    pub earlier: &'a [&'a Item],
}

impl Items {
    /// Checks a list that a user wrote.
    pub fn validate(&self) -> Result<(), String> {
        if self.0.is_empty() {
            return Err("there are no items, and an empty contract proves nothing".into());
        }
        if let Some(item) = self.0.iter().find(|item| item.behavior.trim().is_empty()) {
            return Err(format!("item {} has no `behavior`", item.id));
        }
        match self.0.iter().find(|item| item.id.0.starts_with(FINDING_PREFIX)) {
            Some(item) => Err(format!("the id {} is kept for findings; choose another", item.id)),
            None => Ok(()),
        }
    }

    /// Checks a list that a model wrote.
    pub fn validate_within(&self, scope: Scope<'_>) -> Result<(), String> {
        self.validate()?;
        let earlier: HashSet<String> = scope.earlier.iter().map(|item| item.id.0.to_lowercase()).collect();
        for Item { id, kind, supersedes, .. } in &self.0 {
            if kind.is_none() {
                return Err(format!("item {id} needs a `kind`: \"action\", \"presence\" or \"judged\""));
            }
            if earlier.contains(&id.0.to_lowercase()) {
                return Err(format!(
                    "{id} is the id of an earlier item, which stays in force without being listed again. \
                     To change it, give the new item a new id and `supersedes: \"{id}\"`"
                ));
            }
            if let Some(old) = supersedes.as_ref().filter(|old| !scope.earlier.iter().any(|item| item.id == **old)) {
                return Err(format!("{id} supersedes {old}, which is not an item of an earlier contract"));
            }
        }
        let covered = |feature: &&FeatureId| self.0.iter().any(|item| item.feature == **feature);
        let dropped = id::list(scope.features.iter().filter(|feature| !covered(feature)));
        if !dropped.is_empty() {
            return Err(format!(
                "every feature of the sprint needs an item whose `feature` is its id; none has: {dropped}"
            ));
        }
        Ok(())
    }

    /// Reads the bullets and numbered lines of a Markdown text. `**id**:` or `A-1:` at the start of one is its id;
    /// the others are numbered by their place.
    pub fn from_markdown(text: &str) -> Result<Self, (usize, String)> {
        static BULLET: LazyLock<Regex> = LazyLock::new(|| {
            let id = r"(?:\*\*([^*\s]+?):?\*\*:?|([\p{L}_.-]*\d[\w.-]*):)\s+";
            let kind = r"\((?:[^\s,()]+, )?(action|presence|judged)\)\s+";
            Regex::new(&format!(r"^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(?:{id})?(?:{kind})?(\S.*)$"))
                .expect("a valid pattern")
        });
        let (mut items, mut seen) = (Vec::<Item>::new(), HashSet::new());
        let (mut fence, mut open) = (None, false);
        for (index, line) in text.lines().enumerate() {
            if line.trim_start().strip_prefix("```").is_some_and(|rest| !rest.trim_start_matches('`').contains('`')) {
                fence = fence.xor(Some(index + 1));
            }
            let fenced = fence.is_some();
            let is_rule = line.chars().all(|c| "-* \t".contains(c));
            if let Some(bullet) = BULLET.captures(line).filter(|_| !fenced && !is_rule) {
                let named = bullet.get(1).or(bullet.get(2)).map(|id| id.as_str().to_owned());
                let id = named.unwrap_or_else(|| (items.len() + 1).to_string());
                id::validate(&id).map_err(|cause| (index + 1, cause))?;
                if !seen.insert(id.to_lowercase()) {
                    return Err((index + 1, format!("the id {id:?} is used twice")));
                }
                if items.len() == written::MAX_ENTRIES {
                    return Err((index + 1, format!("there are more than the limit of {} items", items.len())));
                }
                let kind =
                    bullet.get(3).and_then(|kind| Kind::deserialize(StrDeserializer::<Error>::new(kind.as_str())).ok());
                items.push(Item { id: ItemId(id), kind, behavior: bullet[4].trim().into(), ..Item::default() });
                open = true;
            } else if fenced || is_rule || line.starts_with('#') {
                open = false;
            } else if let Some(item) = items.last_mut().filter(|_| open) {
                item.behavior = format!("{} {}", item.behavior, line.trim());
            }
        }
        fence.map_or(Ok(Self(items)), |line| Err((line, "this code fence is never closed".into())))
    }
}

impl Review {
    /// In the last round of a negotiation, a refusal must say what the contract is to be.
    pub fn validate(&self, scope: Scope<'_>, last_round: bool) -> Result<(), String> {
        match (&self.items, self.agree) {
            (Some(items), _) => items.validate_within(scope),
            (None, false) if last_round => {
                Err("this is the last round, so a refusal must carry the full list of `items`".into())
            }
            (None, false) if self.comments.trim().is_empty() => Err("a refusal needs `comments` or `items`".into()),
            (None, _) => Ok(()),
        }
    }

    /// The contract, if this review ends the negotiation. Items given with an agreement are amendments that it rests on.
    pub fn settle(&self, proposal: &Contract, last_round: bool) -> Option<Contract> {
        let items = self.items.as_ref().unwrap_or(&proposal.items);
        (self.agree || last_round).then(|| Contract { approach: proposal.approach.clone(), items: items.clone() })
    }
}

fn items<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Item>, D::Error> {
    written::unique(input, |item: &Item| &item.id.0)
}

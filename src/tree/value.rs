//! Props as they are read, and patches as they are written.

use serde::{Deserialize, Serialize, Serializer};

/// The only key of the object that stands for a computed JSX value.
pub const CODE_KEY: &str = "code";

/// A prop. It serialises as the JSON that a program sees.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string, with escapes and entities decoded.
    Text(String),
    /// The source of a computed value, as `{ "code": … }`.
    Code(String),
    /// An array.
    List(Vec<Value>),
    /// An object, in the order of its source.
    Map(Vec<(String, Value)>),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(value) => serializer.serialize_f64(*value),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Code(code) => serializer.collect_map([(CODE_KEY, code)]),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl Value {
    /// The member of an object, if it is a string.
    pub(super) fn text_of(&self, key: &str) -> Option<&str> {
        match self.member(key)? {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn member(&self, key: &str) -> Option<&Self> {
        let Self::Map(members) = self else { return None };
        members.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }
}

/// What to write in place of a value.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Patch {
    /// Removes a property. Within a [`Patch::List`] it is the value `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A finite number.
    Number(f64),
    /// A string.
    Text(String),
    /// A whole array, which replaces the old one.
    List(Vec<Patch>),
    /// Members to merge into an object. It replaces a value of any other type.
    Map(Vec<(String, Patch)>),
    /// Members of an existing object or array: a dot path's step, or a sparse array.
    Within(Vec<(String, Patch)>),
    /// Something that no file can hold, such as `NaN` or a function.
    Invalid(String),
}

impl Patch {
    /// The source text, if this is `{ code: "…" }`.
    pub(super) fn code(&self) -> Option<&str> {
        let (Self::Map(members) | Self::Within(members)) = self else { return None };
        match members.as_slice() {
            [(key, Self::Text(code))] if key == CODE_KEY => Some(code),
            _ => None,
        }
    }

    /// The value, unless it has members.
    pub(super) fn scalar(&self) -> Option<Value> {
        match self {
            Self::Null => Some(Value::Null),
            Self::Bool(value) => Some(Value::Bool(*value)),
            Self::Number(value) => Some(Value::Number(*value)),
            Self::Text(text) => Some(Value::Text(text.clone())),
            Self::List(_) | Self::Map(_) | Self::Within(_) | Self::Invalid(_) => None,
        }
    }

    /// A string, number or boolean as the text of an attribute or an element.
    pub(super) fn as_text(&self) -> Result<String, String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Number(number) => Ok(number.to_string()),
            Self::Bool(value) => Ok(value.to_string()),
            Self::Invalid(what) => Err(format!("{what} cannot be written")),
            _ => Err("it takes a string or a number".into()),
        }
    }
}

//! The providers, as a table: where each is, which variables set it up, and how it departs from its protocol.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::SetupError;

/// Looks up an environment variable. Nothing in `llm` reads the real environment for a key or an address.
pub type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// How hard a model thinks before it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// The quickest and cheapest.
    Low,
    /// Between low and high.
    Medium,
    /// The most that every provider offers.
    High,
    /// Above high, where that exists.
    Xhigh,
    /// The most that the provider offers.
    Max,
}

impl FromStr for Effort {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(text))
    }
}

/// A wire protocol. It prints as `anthropic-messages`, `openai-responses` or `openai-chat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protocol {
    /// Anthropic's Messages.
    #[serde(rename = "anthropic-messages")]
    Messages,
    /// OpenAI's Responses.
    #[serde(rename = "openai-responses")]
    Responses,
    /// Chat Completions.
    #[serde(rename = "openai-chat")]
    Chat,
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Protocol {
    /// The protocol that `provider/name` speaks.
    pub fn of(spec: &str) -> Result<Self, SetupError> {
        Ok(Provider::of(spec)?.0.protocol)
    }

    /// Where replies are generated, below an endpoint's base.
    pub(super) fn path(self) -> &'static str {
        match self {
            Self::Messages => "/v1/messages",
            Self::Responses => "/responses",
            Self::Chat => "/chat/completions",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Auth {
    Bearer,
    ApiKeyHeader,
}

#[derive(Debug)]
pub(super) struct Provider {
    pub name: &'static str,
    pub protocol: Protocol,
    /// The vendor's own endpoint.
    pub url: Option<&'static str>,
    pub url_variable: Option<&'static str>,
    /// The port of an address that is only a host's name, where the provider's own tools take one.
    pub bare_host_port: Option<u16>,
    /// In order of preference.
    pub keys: &'static [(&'static str, Auth)],
    /// Variables that are sent as headers, as the vendor's SDK does.
    pub headers: &'static [(&'static str, &'static str)],
    /// The model that a key of this provider picks. Only a hosted provider has one.
    pub default_model: Option<&'static str>,
    /// Whether closing the socket ends both the reply and its bill. If not, a reply is read to its end.
    pub cut: bool,
    pub top_effort: Effort,
    /// Whether effort is sent as `reasoning.effort`, not `reasoning_effort`.
    pub nested_effort: bool,
    /// Whether `parallel_tool_calls` is understood.
    pub single_call: bool,
    /// Whether every reply in the history needs a `reasoning_content`, even an empty one.
    pub needs_reasoning: bool,
    /// Models whose names start with this cache only what is marked.
    pub marks_cache_of: Option<&'static str>,
    /// What is assumed of a model that the catalog does not list.
    pub context: u64,
    pub vision: bool,
}

const COMPATIBLE: Provider = Provider {
    name: "compatible",
    protocol: Protocol::Chat,
    url: None,
    url_variable: None,
    bare_host_port: None,
    keys: &[("HARNESS_API_KEY", Auth::Bearer)],
    headers: &[],
    default_model: None,
    cut: true,
    top_effort: Effort::Max,
    nested_effort: false,
    single_call: true,
    needs_reasoning: false,
    marks_cache_of: None,
    context: 128_000,
    vision: true,
};

/// The order decides which key picks the default model.
pub(super) static PROVIDERS: [Provider; 7] = [
    Provider {
        name: "anthropic",
        protocol: Protocol::Messages,
        url: Some("https://api.anthropic.com"),
        url_variable: Some("ANTHROPIC_BASE_URL"),
        keys: &[("ANTHROPIC_API_KEY", Auth::ApiKeyHeader), ("ANTHROPIC_AUTH_TOKEN", Auth::Bearer)],
        default_model: Some("claude-opus-5-6"),
        context: 200_000,
        ..COMPATIBLE
    },
    Provider {
        name: "openai",
        protocol: Protocol::Responses,
        url: Some("https://api.openai.com/v1"),
        url_variable: Some("OPENAI_BASE_URL"),
        keys: &[("OPENAI_API_KEY", Auth::Bearer)],
        headers: &[("OPENAI_ORG_ID", "openai-organization"), ("OPENAI_PROJECT_ID", "openai-project")],
        default_model: Some("gpt-6.2-sol"),
        context: 272_000,
        ..COMPATIBLE
    },
    Provider {
        name: "openrouter",
        url: Some("https://openrouter.ai/api/v1"),
        url_variable: Some("OPENROUTER_BASE_URL"),
        keys: &[("OPENROUTER_API_KEY", Auth::Bearer)],
        default_model: Some("openai/gpt-6.2-sol"),
        cut: false,
        top_effort: Effort::Xhigh,
        nested_effort: true,
        marks_cache_of: Some("anthropic/"),
        ..COMPATIBLE
    },
    Provider {
        name: "gemini",
        url: Some("https://generativelanguage.googleapis.com/v1beta/openai"),
        url_variable: Some("GEMINI_BASE_URL"),
        keys: &[("GEMINI_API_KEY", Auth::Bearer), ("GOOGLE_API_KEY", Auth::Bearer)],
        default_model: Some("gemini-3.8-flash"),
        cut: false,
        top_effort: Effort::High,
        single_call: false,
        context: 1_000_000,
        ..COMPATIBLE
    },
    Provider {
        name: "deepseek",
        url: Some("https://api.deepseek.com"),
        url_variable: Some("DEEPSEEK_BASE_URL"),
        keys: &[("DEEPSEEK_API_KEY", Auth::Bearer)],
        default_model: Some("deepseek-flash"),
        single_call: false,
        needs_reasoning: true,
        vision: false,
        ..COMPATIBLE
    },
    Provider {
        name: "ollama",
        url: Some("http://127.0.0.1:11434"),
        url_variable: Some("OLLAMA_HOST"),
        bare_host_port: Some(11434),
        keys: &[("OLLAMA_API_KEY", Auth::Bearer)],
        cut: false,
        top_effort: Effort::High,
        single_call: false,
        context: 32_768,
        vision: false,
        ..COMPATIBLE
    },
    COMPATIBLE,
];

impl Provider {
    /// Splits `provider/name`.
    pub fn of(spec: &str) -> Result<(&'static Self, &str), SetupError> {
        let (prefix, name) = spec.split_once('/').unwrap_or_default();
        let provider = PROVIDERS.iter().find(|provider| provider.name == prefix && !name.trim().is_empty());
        provider.map(|provider| (provider, name)).ok_or_else(|| SetupError::Spec {
            spec: spec.into(),
            providers: PROVIDERS.each_ref().map(|provider| provider.name).join(", "),
        })
    }

    pub fn is_hosted(&self) -> bool {
        self.default_model.is_some()
    }
}

/// A variable's value, unless it is blank.
pub(super) fn variable(env: Env, name: &str) -> Option<String> {
    env(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Every variable that may hold a key, and whether it is set.
pub fn keys(env: Env) -> Vec<(&'static str, bool)> {
    let names = PROVIDERS.iter().flat_map(|provider| provider.keys);
    names.map(|(name, _)| (*name, variable(env, name).is_some())).collect()
}

/// The `provider/name` that the first key that is set picks.
pub fn default_model(env: Env) -> Result<String, SetupError> {
    let has_key = |provider: &&Provider| provider.keys.iter().any(|(name, _)| variable(env, name).is_some());
    let spec = |provider: &Provider| Some(format!("{}/{}", provider.name, provider.default_model?));
    PROVIDERS.iter().filter(has_key).find_map(spec).ok_or_else(|| {
        let hosted = PROVIDERS.iter().filter(|provider| provider.is_hosted());
        SetupError::NoModel { variables: hosted.map(|provider| provider.keys[0].0).collect::<Vec<_>>().join(", ") }
    })
}

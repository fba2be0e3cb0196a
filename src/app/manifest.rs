//! How to run an app, as `harness-app.yaml` says it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::{Error, Mode, infer};
use crate::config::{self, FileError};
use crate::sandbox::{Access, Files};

pub(super) const FILE: &str = "harness-app.yaml";
const MAX_SERVICES: usize = 16;

/// How to install, build and serve an app.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `services`, and optionally `install` and `build`")]
pub(super) struct Manifest {
    pub install: Option<String>,
    pub build: Option<String>,
    /// In the order in which they start. Never empty.
    #[serde(deserialize_with = "services")]
    pub services: Vec<Service>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Service {
    pub name: String,
    pub server: Server,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Server {
    Command(Commands),
    /// Our own server, on the first of these folders that holds an `index.html`.
    Static(Vec<PathBuf>),
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `run`, and optionally `dev` and `ready`")]
pub(super) struct Commands {
    pub run: String,
    pub dev: Option<String>,
    #[serde(default)]
    pub ready: Ready,
    /// Its author never promised to listen on `$PORT`.
    #[serde(skip)]
    pub may_ignore_port: bool,
}

/// When a service counts as up.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Ready {
    /// Its port takes connections.
    #[default]
    Listening,
    /// This path answers with a status under 400.
    Path(String),
}

/// Whether a folder has a manifest, or looks like something that runs without one. It reads one file at most.
pub fn holds_app(dir: &Path) -> bool {
    Files::open(dir, Access::ReadOnly).is_ok_and(|files| files.exists(FILE) || infer::manifest(&files).is_ok())
}

impl Manifest {
    /// Reads the manifest, or infers one.
    pub fn load(files: &Files) -> Result<Self, Error> {
        if files.root().join(FILE).symlink_metadata().is_err() {
            return infer::manifest(files);
        }
        Ok(config::parse_yaml(FILE, &read_text(files, FILE)?)?)
    }

    /// The build to run. A development server does its own, so none is needed when the browser opens one.
    pub fn build_for(&self, mode: Mode) -> Option<&str> {
        let opens_dev_server = mode == Mode::Dev && self.services.last().is_some_and(Service::has_dev_command);
        self.build.as_deref().filter(|_| !opens_dev_server)
    }
}

impl Service {
    pub fn has_dev_command(&self) -> bool {
        matches!(&self.server, Server::Command(Commands { dev: Some(_), .. }))
    }

    /// The variable that holds its address: `API_URL` for `api`.
    pub fn url_variable(&self) -> String {
        format!("{}_URL", self.name.to_ascii_uppercase().replace('-', "_"))
    }
}

impl Commands {
    pub fn script(&self, mode: Mode) -> &str {
        self.dev.as_deref().filter(|_| mode == Mode::Dev).unwrap_or(&self.run)
    }
}

/// A file that a person wrote, from inside the app's folder only, and named in errors as the app knows it.
pub(super) fn read_text(files: &Files, name: impl AsRef<Path>) -> Result<String, Error> {
    let place = name.as_ref().display().to_string();
    Ok(config::read_text(&files.resolve(name)?).map_err(|error| FileError { place, ..error })?)
}

impl<'de> Deserialize<'de> for Ready {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(ReadyVisitor)
    }
}

/// The parser knows the line only of an error that a visitor raises.
struct ReadyVisitor;

impl Visitor<'_> for ReadyVisitor {
    type Value = Ready;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a path such as /health, or `tcp`")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Ready, E> {
        match text {
            "tcp" => Ok(Ready::Listening),
            path if path.starts_with('/') => Ok(Ready::Path(path.into())),
            other => Err(E::invalid_value(de::Unexpected::Str(other), &self)),
        }
    }
}

fn services<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Service>, D::Error> {
    deserializer.deserialize_map(ServicesVisitor)
}

struct ServicesVisitor;

impl<'de> Visitor<'de> for ServicesVisitor {
    type Value = Vec<Service>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("services by name, such as `web: { run: \"node server.js\" }`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<Service>, A::Error> {
        let mut services = Vec::new();
        while let Some((name, commands)) = map.next_entry::<String, Commands>()? {
            let service = Service { name, server: Server::Command(commands) };
            if let Some(problem) = problem(&service, &services) {
                return Err(de::Error::custom(problem));
            }
            services.push(service);
        }
        if services.is_empty() { Err(de::Error::invalid_length(0, &self)) } else { Ok(services) }
    }
}

fn problem(service: &Service, earlier: &[Service]) -> Option<String> {
    let Service { name, server } = service;
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    if !is_word {
        Some(format!("the name {name:?} becomes a variable, so it must be a letter, then letters, digits, `_` or `-`"))
    } else if earlier.iter().any(|other| other.url_variable() == service.url_variable()) {
        Some(format!("`{name}` is the second service to get ${}; rename it", service.url_variable()))
    } else if matches!(server, Server::Command(commands) if commands.run.trim().is_empty()) {
        Some(format!("`{name}` has an empty `run`; give the command that starts it"))
    } else {
        (earlier.len() == MAX_SERVICES).then(|| format!("there are more than the limit of {MAX_SERVICES}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Manifest, String> {
        config::parse_yaml(FILE, text).map_err(|error| error.to_string())
    }

    #[test]
    fn services_keep_their_order() {
        let manifest = parse("services:\n  z-db: { run: a, ready: tcp }\n  api: { run: b, ready: /health }").unwrap();
        let variables: Vec<_> = manifest.services.iter().map(Service::url_variable).collect();
        assert_eq!(variables, ["Z_DB_URL", "API_URL"]);
    }

    #[test]
    fn a_mistake_is_refused_with_its_line_and_cause() {
        for (text, line, cause) in [
            ("build: x\ninstal: y\nservices: { a: { run: b } }", 2, "unknown field `instal`"),
            ("services:\n  web:\n    run: x\n    port: 3000", 4, "unknown field `port`"),
            ("services:\n  web:\n    run: x\n    ready: health", 4, "a path such as /health"),
            ("services:\n  web: npm start", 2, "a mapping with `run`"),
            ("services:\n  - run: x", 2, "services by name"),
            ("services: {}", 1, "services by name"),
            ("services:\n  a-b: { run: x }\n  a_b: { run: y }", 2, "second service to get $A_B_URL"),
            ("services:\n  my web: { run: x }", 2, "becomes a variable"),
            ("services:\n  web: { run: '' }", 2, "empty `run`"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.starts_with(&format!("{FILE}:{line}:")) && error.contains(cause), "{text}\n{error}");
        }
    }
}

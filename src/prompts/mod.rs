//! The prompts and rubrics that are built into the binary, and those that users bring in their place.

mod rubrics;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

pub use self::rubrics::{built_in_rubric, find_rubric};
use crate::config::{self, FileError};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/prompts");

/// A set of minijinja templates in which an undefined name is an error.
pub struct Templates {
    sources: BTreeMap<String, String>,
    environment: Environment<'static>,
}

impl Templates {
    /// The built-in prompts.
    pub fn built_in() -> Result<Self, FileError> {
        Self::embedded(&BUILT_IN)
    }

    /// The templates in a folder that is built into the binary.
    pub fn embedded(dir: &Dir<'_>) -> Result<Self, FileError> {
        Self::compile(read_embedded(dir))
    }

    /// The built-in prompts, with each file of `dir` in place of the one of its name.
    pub fn overridden(dir: &Path) -> Result<Self, FileError> {
        let mut sources = read_embedded(&BUILT_IN);
        let own = read_folder(dir)?;
        if let Some(unknown) = own.keys().find(|name| !sources.contains_key(*name)) {
            let known = sources.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let cause = format!("there is no prompt of this name to replace; the prompts are: {known}");
            return Err(FileError { place: dir.join(unknown).display().to_string(), cause });
        }
        sources.extend(own);
        Self::compile(sources)
    }

    /// The prompts that [`freeze`](Self::freeze) left in `dir`, with any that are newer than the run.
    pub fn frozen(dir: &Path) -> Result<Self, FileError> {
        let mut sources = read_embedded(&BUILT_IN);
        sources.extend(read_folder(dir)?);
        Self::compile(sources)
    }

    /// Writes every template into `dir`.
    pub fn freeze(&self, dir: &Path) -> io::Result<()> {
        self.sources.iter().try_for_each(|(name, source)| {
            let path = dir.join(name);
            fs::create_dir_all(path.parent().unwrap_or(dir))?;
            fs::write(path, source)
        })
    }

    /// The names of the templates.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.sources.keys().map(String::as_str)
    }

    /// Fills a template in.
    pub fn render(&self, name: &str, context: &impl Serialize) -> Result<String, FileError> {
        let template = self.environment.get_template(name).map_err(|error| describe(name, &error))?;
        template.render(Serde(context)).map_err(|error| describe(name, &error))
    }

    fn compile(sources: BTreeMap<String, String>) -> Result<Self, FileError> {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.map_err(|error| describe("", &error))?);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.add_filter("number", |value: f64| ((value * 100.0).round() / 100.0).to_string());
        environment.add_filter("line", |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" "));
        for (name, source) in &sources {
            environment.add_template_owned(name.clone(), source.clone()).map_err(|error| describe(name, &error))?;
        }
        Ok(Self { sources, environment })
    }
}

fn read_embedded(dir: &Dir<'_>) -> BTreeMap<String, String> {
    let files = dir.files().filter_map(|file| Some((file.path().display().to_string(), file.contents_utf8()?.into())));
    files.chain(dir.dirs().flat_map(read_embedded)).collect()
}

fn read_folder(dir: &Path) -> Result<BTreeMap<String, String>, FileError> {
    let mut sources = BTreeMap::new();
    for entry in ignore::WalkBuilder::new(dir).standard_filters(false).hidden(true).build() {
        let entry = entry.map_err(|error| FileError { place: dir.display().to_string(), cause: error.to_string() })?;
        if entry.path().is_file() {
            let name = entry.path().strip_prefix(dir).unwrap_or(entry.path()).display().to_string();
            sources.insert(name, config::read_text(entry.path())?);
        }
    }
    Ok(sources)
}

fn describe(name: &str, error: &minijinja::Error) -> FileError {
    // An error in an included template is the source of the one that included it.
    if let Some(inner) = std::error::Error::source(error).and_then(|source| source.downcast_ref()) {
        return describe(name, inner);
    }
    let place = format!("the prompt {}:{}", error.name().unwrap_or(name), error.line().unwrap_or(1));
    FileError { place, cause: format!("{} {}", error.kind(), error.detail().unwrap_or_default()).trim_end().into() }
}

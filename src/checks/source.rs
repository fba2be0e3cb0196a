//! The text of a check, and the folder `checks/` in which admitted ones are kept for anyone to replay.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::config::{self, FileError};
use crate::domain::check::{Check, Fixtures, Steps};
use crate::domain::id::ItemId;

const SETTING_FILE: &str = "setting.json";
const TAPE_EXTENSION: &str = "replies.json";

/// What `checks/` holds.
#[derive(Debug, Default)]
pub struct Folder {
    /// The admitted checks.
    pub checks: Vec<Check>,
    /// What they are replayed with.
    pub setting: Setting,
}

/// What a replay needs beside the checks.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setting {
    /// The errors that the app had before the run, which fail no check.
    pub excused: Vec<String>,
    /// The model that the app was given, which decides the variables that it gets.
    pub model: Option<String>,
}

fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn definition(name: &str, source: &str) -> String {
    format!("fixture({}, {source});\n\n", literal(name))
}

/// A check's source, whole in itself.
pub(super) fn compose(item: &ItemId, steps: &Steps, fixtures: &Fixtures) -> String {
    let members = [steps.arrange.as_ref(), steps.act.as_ref(), steps.control.as_ref(), Some(&steps.assert)];
    let body: String = members.into_iter().flatten().map(|member| format!("  {member},\n")).collect();
    with_fixtures(format!("check({}, {{\n{body}}});\n", literal(&item.0)), fixtures)
}

/// The source with `old` in the place of a fixture's present text, if it holds `old`.
pub(super) fn refit(source: &str, name: &str, old: &str, fixtures: &Fixtures) -> Option<String> {
    let (before, after) = source.split_once(&definition(name, old))?;
    Some(with_fixtures([before, after].concat(), fixtures))
}

/// Puts in front each fixture that the source names, and those that they name.
fn with_fixtures(mut source: String, fixtures: &Fixtures) -> String {
    let is_missing = |source: &str, name: &str| {
        let is_named = ['"', '\'', '`'].iter().any(|quote| source.contains(&format!("{quote}{name}{quote}")));
        let head = format!("fixture({}, ", literal(name));
        is_named && !source.starts_with(&head) && !source.contains(&format!("\n\n{head}"))
    };
    while let Some((name, steps)) = fixtures.iter().find(|(name, _)| is_missing(&source, name)) {
        source.insert_str(0, &definition(name, steps));
    }
    source
}

/// An id as a file's name. The escapes keep different ids apart.
fn file_stem(item: &ItemId) -> String {
    let escape =
        |c: char| if c.is_alphanumeric() || "-_".contains(c) { c.to_string() } else { format!("%{:02X}", c as u32) };
    item.0.chars().map(escape).collect()
}

impl Setting {
    /// Its file's name and text, unless it says nothing.
    pub fn file(&self) -> Option<(String, String)> {
        let json = serde_json::to_string_pretty(self).ok().filter(|_| *self != Self::default())?;
        Some((SETTING_FILE.into(), json + "\n"))
    }
}

impl Folder {
    /// Its name in a run.
    pub const NAME: &str = "checks";

    /// The names and texts of a check's files.
    pub fn files(Check { item, behavior, date, source, tape }: &Check) -> Vec<(String, String)> {
        let (stem, behavior) = (file_stem(item), behavior.split_whitespace().collect::<Vec<_>>().join(" "));
        let script =
            (format!("{stem}.js"), format!("// item: {item}\n// behavior: {behavior}\n// date: {date}\n\n{source}"));
        [script].into_iter().chain(tape.iter().map(|tape| (format!("{stem}.{TAPE_EXTENSION}"), tape.clone()))).collect()
    }

    /// Reads a run's folder, in the order of its files' names. One that is absent is empty.
    pub fn read(run_dir: &Path) -> Result<Self, FileError> {
        let dir = run_dir.join(Self::NAME);
        let mut paths: Vec<_> = dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "js"));
        paths.sort();
        let setting = Some(dir.join(SETTING_FILE)).filter(|file| file.exists()).map(|file| config::read_yaml(&file));
        let checks: Vec<Check> = paths.iter().map(|path| read_check(path)).collect::<Result<_, _>>()?;
        let mut seen = HashSet::new();
        if let Some((path, check)) = paths.iter().zip(&checks).find(|(_, check)| !seen.insert(&check.item)) {
            let cause = format!("another file has the item {} too; give each its own `// item:`", check.item);
            return Err(FileError { place: path.display().to_string(), cause });
        }
        Ok(Self { checks, setting: setting.transpose()?.unwrap_or_default() })
    }
}

fn read_check(path: &Path) -> Result<Check, FileError> {
    let text = config::read_text(path)?;
    let error = |cause: String| FileError { place: path.display().to_string(), cause };
    let (header, source) = text.split_once("\n\n").unwrap_or_default();
    let field = |name: &str| {
        let value = header.lines().find_map(|line| line.strip_prefix(&format!("// {name}:")));
        value.map(str::trim).ok_or_else(|| error(format!("its first lines lack `// {name}: …`")))
    };
    let tape = Some(path.with_extension(TAPE_EXTENSION)).filter(|tape| tape.exists());
    Ok(Check {
        item: field("item")?.into(),
        behavior: field("behavior")?.into(),
        date: field("date")?.parse().map_err(|cause| error(format!("its date is not valid: {cause}")))?,
        source: source.into(),
        tape: tape.map(|tape| std::fs::read_to_string(tape).map_err(|cause| error(cause.to_string()))).transpose()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fixtures(outer: &str) -> Fixtures {
        [("outer", outer), ("inner", "() => 1"), ("unused", "() => 2")]
            .map(|(name, source)| (name.into(), source.into()))
            .into()
    }

    #[test]
    fn a_check_carries_the_fixtures_that_it_reaches_and_can_be_refitted_with_a_new_one() {
        let steps = Steps { assert: "assert() { fixture('outer') }".into(), ..Steps::default() };
        let plain = compose(&"a".into(), &steps, &fixtures("() => 0"));
        assert!(plain.starts_with("fixture(\"outer\", () => 0);\n\ncheck(\"a\""), "{plain}");
        let nested = fixtures("() => fixture(`inner`)");
        assert_eq!(refit(&plain, "outer", "() => 0", &nested), Some(compose(&"a".into(), &steps, &nested)));
        assert!(compose(&"a".into(), &steps, &nested).starts_with("fixture(\"inner\", () => 1);"));
    }

    #[test]
    fn an_id_cannot_name_a_file_elsewhere() {
        assert_eq!(file_stem(&"../é 1".into()), "%2E%2E%2Fé%201");
    }
}

//! Finds a rubric by path, then in `./rubrics/`, then among those built in.

use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::config::{self, FileError};
use crate::domain::id;
use crate::domain::rubric::Rubric;

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rubrics");

/// The rubric that a user named. `.yaml` may be left out.
pub fn find_rubric(name: &Path) -> Result<Rubric, FileError> {
    let spellings = [name.to_owned(), name.with_added_extension("yaml")];
    let mut places = spellings.iter().cloned().chain(spellings.iter().map(|file| Path::new("rubrics").join(file)));
    match places.find(|path| path.exists() && !path.is_dir()) {
        Some(path) => parse(&path.display().to_string(), &config::read_text(&path)?),
        None => built_in_rubric(name),
    }
}

/// One of the rubrics in the binary, whatever the current folder holds.
pub fn built_in_rubric(name: &Path) -> Result<Rubric, FileError> {
    let file = BUILT_IN.get_file(name).or_else(|| BUILT_IN.get_file(name.with_added_extension("yaml")));
    let place = name.display().to_string();
    let Some(text) = file.and_then(|file| file.contents_utf8()) else {
        let known = id::list(BUILT_IN.files().map(|file| file.path().display()));
        return Err(FileError {
            place,
            cause: format!("there is no such rubric here or in ./rubrics; built in are: {known}"),
        });
    };
    parse(&place, text)
}

fn parse(name: &str, text: &str) -> Result<Rubric, FileError> {
    let rubric: Rubric = config::parse_yaml(name, text)?;
    rubric.validate().map_err(|cause| FileError { place: name.into(), cause })?;
    Ok(rubric)
}

//! Text and YAML files as people save them, with errors that name the file, the line and the cause.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

/// The largest rubric, contract, spec, manifest or settings file.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The parser's time grows with the square of the depth of `[` and `{`.
const MAX_FLOW_DEPTH: usize = 256;

/// Why a file could not be used.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct FileError {
    /// The file, with `:line:column` where they are known.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
}

/// Reads UTF-8, or UTF-16 with a byte-order mark. Every line ends in `\n`.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let error = |cause: String| FileError { place: path.display().to_string(), cause };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| error(format!("cannot read it: {cause}")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(error("it is larger than the limit of 1 MiB".into()));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(error("it is not UTF-8 text, nor UTF-16 with a byte-order mark; save it as UTF-8".into()));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads a YAML file straight into its type.
pub fn read_yaml<T: DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    parse_yaml(&path.display().to_string(), &read_text(path)?)
}

/// Parses YAML text. `name` stands for the file in errors.
pub fn parse_yaml<T: DeserializeOwned>(name: &str, text: &str) -> Result<T, FileError> {
    if flow_depth(text) > MAX_FLOW_DEPTH {
        return Err(FileError {
            place: name.into(),
            cause: format!("brackets nest deeper than the limit of {MAX_FLOW_DEPTH}"),
        });
    }
    serde_yaml::from_str(text).map_err(|error| match error.location() {
        Some(at) => FileError {
            place: format!("{name}:{}:{}", at.line(), at.column()),
            cause: error.to_string().replacen(&format!(" at line {} column {}", at.line(), at.column()), "", 1)
                + unseen_cause(text.lines().nth(at.line().saturating_sub(1)).unwrap_or_default()),
        },
        None => FileError { place: name.into(), cause: error.to_string() },
    })
}

/// What pasting leaves in a line, and the parser's own words do not name.
fn unseen_cause(line: &str) -> &'static str {
    if line.starts_with("```") {
        ". Remove the Markdown fence"
    } else if line.contains(":\u{a0}") {
        ". The space after the colon is a no-break space; type a plain one"
    } else {
        ""
    }
}

fn flow_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

//! Puts the page together from the files in `page/`: what is read first, then the data, then the script.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::pictures::{Album, EVIDENCE_BYTES, TRANSCRIPT_BYTES};
use super::transcript::Written;
use super::view::View;
use crate::journal::Blobs;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/report/page");

const STYLE: &str = concat!(
    include_str!("page/paper.css"),
    include_str!("page/summary.css"),
    include_str!("page/sections.css"),
    include_str!("page/figures.css"),
    include_str!("page/transcripts.css")
);
/// They share nothing but the document. The last puts the reader back in their place, once the others listen.
const SCRIPTS: [&str; 5] = [
    include_str!("page/pictures.js"),
    include_str!("page/listings.js"),
    include_str!("page/transcripts.js"),
    include_str!("page/navigation.js"),
    include_str!("page/place.js"),
];

#[derive(Serialize)]
struct Context<'a> {
    #[serde(flatten)]
    view: &'a View<'a>,
    /// The leading picture is in the markup itself, so that it shows at once and with no script.
    portrait_uri: Option<String>,
    style: &'a str,
    style_hash: String,
    script_hashes: [String; SCRIPTS.len()],
}

pub(super) fn write(file: &mut File, view: &View<'_>, transcripts: &Written, blobs: &Blobs) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    let mut album = Album::new(blobs);
    let context = Context {
        view,
        portrait_uri: view.portrait().and_then(|picture| album.take(picture)),
        style: STYLE,
        style_hash: hash(STYLE),
        script_hashes: SCRIPTS.map(hash),
    };
    render(&mut out, &context).map_err(cause_of)?;
    album.embed(&mut out, view.pictures(), EVIDENCE_BYTES)?;
    album.embed(&mut out, &transcripts.pictures, TRANSCRIPT_BYTES)?;
    io::copy(&mut &transcripts.blocks, &mut out)?;
    SCRIPTS.iter().try_for_each(|script| writeln!(out, r#"<script type="module">{script}</script>"#))?;
    out.flush()
}

fn render(out: impl Write, context: &Context<'_>) -> Result<(), minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.add_filter("number", |value: f64| ((value * 100.0).round() / 100.0).to_string());
    environment.add_filter("counted", |count: u64, noun: &str| match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    });
    let templates = FILES.files().filter_map(|file| Some((file.path().to_str()?, file.contents_utf8()?)));
    for (name, source) in templates.filter(|(name, _)| name.ends_with(".html")) {
        environment.add_template(name, source)?;
    }
    environment.get_template("report.html")?.render_captured_to(Serde(context), out).map(drop)
}

/// The system's error where there is one, since "no space left" tells a user more than "could not render".
fn cause_of(error: minijinja::Error) -> io::Error {
    let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    let code = causes.find_map(|cause| cause.downcast_ref::<io::Error>()?.raw_os_error());
    code.map_or_else(|| io::Error::other(format!("{error:#}")), io::Error::from_raw_os_error)
}

fn hash(source: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(source)))
}

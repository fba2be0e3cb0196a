//! Embeds pictures in the page, each once, as far as a sensible size allows. The page looks for the rest among the
//! run's blobs.

use std::collections::HashSet;
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::domain::message::Picture;
use crate::journal::Blobs;

/// The size of all embedded pictures past which no more evidence is embedded.
pub(super) const EVIDENCE_BYTES: usize = 24 << 20;
/// The same for a picture that only a transcript shows.
pub(super) const TRANSCRIPT_BYTES: usize = 4 << 20;

/// The pictures that a page holds.
pub(super) struct Album<'a> {
    blobs: &'a Blobs,
    taken: HashSet<Picture>,
    bytes: usize,
}

impl<'a> Album<'a> {
    pub fn new(blobs: &'a Blobs) -> Self {
        Self { blobs, taken: HashSet::new(), bytes: 0 }
    }

    /// A picture as a data URI, unless it is in the page already or cannot be read.
    pub fn take(&mut self, picture: &Picture) -> Option<String> {
        let is_plain = picture.0.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
        let bytes = (is_plain && self.taken.insert(picture.clone())).then(|| self.blobs.get(picture).ok())??;
        let mut uri = format!("data:image/{};base64,", if picture.0.ends_with(".png") { "png" } else { "jpeg" });
        BASE64_STANDARD.encode_string(bytes, &mut uri);
        self.bytes += uri.len();
        Some(uri)
    }

    /// Writes pictures as blocks of data, in order, until the page holds `limit` bytes of them.
    pub fn embed<'p>(
        &mut self,
        out: &mut impl Write,
        pictures: impl IntoIterator<Item = &'p Picture>,
        limit: usize,
    ) -> io::Result<()> {
        for picture in pictures {
            if let Some(uri) = (self.bytes < limit).then(|| self.take(picture)).flatten() {
                writeln!(out, r#"<script type="text/plain" id="picture-{}">{uri}</script>"#, picture.0)?;
            }
        }
        Ok(())
    }
}

//! Pictures on their way into a request. Each is read as the body is written, so only one is in memory besides it.

use std::path::PathBuf;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use image::ImageResult;
use serde::ser::{Error, Serialize, SerializeMap, Serializer};

pub(super) struct PictureFile(pub PathBuf);

/// Serialises as a `data:` URL.
pub(super) struct DataUrl<'a>(pub &'a PictureFile);

/// Serialises as the `source` of an Anthropic image block.
pub(super) struct Source<'a>(pub &'a PictureFile);

impl PictureFile {
    /// Its media type and its bytes.
    fn read<E: Error>(&self) -> Result<(&'static str, Vec<u8>), E> {
        let read = || {
            let bytes = std::fs::read(&self.0)?;
            ImageResult::Ok((image::guess_format(&bytes)?.to_mime_type(), bytes))
        };
        read().map_err(|cause| E::custom(format!("cannot read the picture {}: {cause}", self.0.display())))
    }
}

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (media_type, bytes) = self.0.read()?;
        serializer.collect_str(&format_args!("data:{media_type};base64,{}", Base64Display::new(&bytes, &STANDARD)))
    }
}

impl Serialize for Source<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (media_type, bytes) = self.0.read()?;
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("type", "base64")?;
        map.serialize_entry("media_type", media_type)?;
        map.serialize_entry("data", &format_args!("{}", Base64Display::new(&bytes, &STANDARD)))?;
        map.end()
    }
}

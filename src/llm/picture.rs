//! Pictures on their way into a request. Each is read as the body is written, so only one is in memory besides it.

use std::io::Cursor;
use std::path::PathBuf;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use image::{ImageFormat, ImageReader, ImageResult};
use serde::ser::{Error, Serialize, SerializeMap, Serializer};

/// Anthropic's limit once a request has more than 20 pictures. A picture that is refused would be refused in every
/// later request too.
const MAX_SIDE: u32 = 2000;
/// What still fits in 5 MB as base64.
const MAX_BYTES: usize = 3_750_000;

pub(super) struct PictureFile(pub PathBuf);

/// Serialises as a `data:` URL.
pub(super) struct DataUrl<'a>(pub &'a PictureFile);

/// Serialises as the `source` of an Anthropic image block.
pub(super) struct Source<'a>(pub &'a PictureFile);

impl PictureFile {
    fn read<E: Error>(&self) -> Result<(&'static str, Vec<u8>), E> {
        let (format, bytes) = self
            .fitted()
            .map_err(|cause| E::custom(format!("cannot read the picture {}: {cause}", self.0.display())))?;
        Ok((format.to_mime_type(), bytes))
    }

    fn fitted(&self) -> ImageResult<(ImageFormat, Vec<u8>)> {
        let bytes = std::fs::read(&self.0)?;
        let format = image::guess_format(&bytes)?;
        let (width, height) = ImageReader::with_format(Cursor::new(&bytes), format).into_dimensions()?;
        let side = width.max(height);
        if side <= MAX_SIDE && bytes.len() <= MAX_BYTES {
            return Ok((format, bytes));
        }
        let smaller = image::load_from_memory(&bytes)?.thumbnail(side.min(MAX_SIDE), side.min(MAX_SIDE));
        let mut jpeg = Cursor::new(Vec::new());
        smaller.into_rgb8().write_to(&mut jpeg, ImageFormat::Jpeg)?;
        Ok((ImageFormat::Jpeg, jpeg.into_inner()))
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

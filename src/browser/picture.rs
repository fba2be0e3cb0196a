//! What is on screen: screenshots for a model, and exact pixels for a program.

use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::page::{CaptureScreenshotFormat, CaptureScreenshotParams, Viewport};
use image::codecs::jpeg::JpegEncoder;
use image::{ImageError, ImageFormat, Rgb, RgbImage, imageops};
use sha2::{Digest, Sha256};

use super::call::{Depth, Op};
use super::read::View;
use super::{Error, Locator, Point, Rect, Result, Session};

/// Models scale down anything larger, and some refuse it.
const LONGEST_SIDE: f64 = 1500.0;
/// Text is no longer legible when more of a page than this is fitted into one picture.
const TALLEST_PAGE: f64 = 4000.0;
const MOST_PIXELS: f64 = 16e6;
/// The pixels between two columns of one picture.
const GUTTER: u32 = 24;
const JPEG_QUALITY: u8 = 80;

/// What to take a screenshot of.
#[derive(Clone, Copy, Debug)]
pub enum Shot<'a> {
    /// What the window shows.
    Window,
    /// The page from its top, as far as stays legible.
    FullPage,
    /// One element.
    Element(&'a Locator),
}

/// A picture of at most 1,500 pixels a side.
#[derive(Clone, Debug)]
pub struct Screenshot {
    /// The file's bytes.
    pub jpeg: Vec<u8>,
    /// How many CSS pixels at the foot of the page were left out.
    pub cut: u32,
}

/// An opaque colour, written `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour([u8; 3]);

impl FromStr for Colour {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.strip_prefix('#').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let long = digits.and_then(|digits| match digits.len() {
            3 => Some(digits.chars().flat_map(|digit| [digit, digit]).collect()),
            6 => Some(digits.to_owned()),
            _ => None,
        });
        let value = long.and_then(|digits: String| u32::from_str_radix(&digits, 16).ok());
        let [_, red, green, blue] =
            value.ok_or_else(|| Error::usage(format!("write colours as \"#rrggbb\", not {text:?}")))?.to_be_bytes();
        Ok(Self([red, green, blue]))
    }
}

impl std::fmt::Display for Colour {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// The exact pixels of a region. They are kept compressed, since a program may hold many.
#[derive(Clone, Debug)]
pub struct Pixels {
    png: Vec<u8>,
    /// Where the region lies within its element.
    region: Rect,
}

impl Pixels {
    /// Equal for equal pictures, which the browser always encodes alike.
    pub fn hash(&self) -> String {
        hex::encode(&Sha256::digest(&self.png)[..8])
    }

    /// The colour at the region's corner.
    pub fn corner(&self) -> Result<Colour> {
        Ok(Colour(decode(&self.png)?.get_pixel(0, 0).0))
    }

    /// How many pixels have exactly this colour, and the box around them within the element.
    pub fn find(&self, colour: Colour) -> Result<(u32, Option<Rect>)> {
        let image = decode(&self.png)?;
        let (mut count, mut left, mut top, mut right, mut bottom) = (0, u32::MAX, u32::MAX, 0, 0);
        for (x, y, _) in image.enumerate_pixels().filter(|(_, _, pixel)| pixel.0 == colour.0) {
            (count, left, top, right, bottom) = (count + 1, left.min(x), top.min(y), right.max(x + 1), y + 1);
        }
        let bounds =
            || Rect { x: left.into(), y: top.into(), width: (right - left).into(), height: (bottom - top).into() };
        Ok((count, (count > 0).then(|| bounds().moved(self.region.corner()))))
    }
}

fn unreadable(why: ImageError) -> Error {
    Error::browser(format!("the browser's picture could not be read: {why}"))
}

fn decode(png: &[u8]) -> Result<RgbImage> {
    Ok(image::load_from_memory_with_format(png, ImageFormat::Png).map_err(unreadable)?.into_rgb8())
}

/// Sets a tall, narrow picture in columns, since scaling it to fit would leave its text illegible.
fn in_columns(png: &[u8], columns: u32) -> Result<Vec<u8>> {
    let tall = decode(png)?;
    let (stride, height) = (tall.width() + GUTTER, tall.height().div_ceil(columns));
    let mut sheet = RgbImage::from_pixel(stride * columns - GUTTER, height, Rgb([128; 3]));
    for column in 0..columns {
        imageops::replace(&mut sheet, &tall, (column * stride).into(), -i64::from(column * height));
    }
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(&sheet).map_err(unreadable)?;
    Ok(jpeg)
}

impl Session {
    /// Takes a screenshot, once the page has settled.
    pub fn screenshot(&mut self, shot: Shot) -> Result<Screenshot> {
        match shot {
            Shot::Window => {
                let window = self.view()?.window;
                self.picture(window, window)
            }
            Shot::Element(locator) => {
                self.prepare(Some(locator), Depth::Reading)?;
                let (element, _) = self.reveal(locator)?;
                let window = self.view()?.window;
                self.picture(element.moved(window.corner()), window)
            }
            // What is fixed or sticky is drawn where the window is, so the window goes to the top meanwhile.
            Shot::FullPage => {
                let was_at = self.view()?.window.corner();
                let View { window, height, .. } = self.scroll_to(Point::default())?;
                let screenshot = self.picture(Rect { x: 0.0, y: 0.0, width: window.width, height }, window);
                self.scroll_to(was_at).and(screenshot)
            }
        }
    }

    fn scroll_to(&mut self, point: Point) -> Result<View> {
        let view = self.view()?;
        if view.window.corner() == point {
            return Ok(view);
        }
        self.call::<()>(&Op::ScrollTo { point })?;
        // The page hears of it with the next frames.
        self.settle_within(&[], Depth::Input, 2)?;
        self.view()
    }

    fn picture(&self, whole: Rect, window: Rect) -> Result<Screenshot> {
        let area = Rect { height: whole.height.min(TALLEST_PAGE), ..whole };
        let columns = (area.height / LONGEST_SIDE).ceil();
        let jpeg = if columns > 1.0 && columns * (area.width + f64::from(GUTTER)) <= LONGEST_SIDE {
            in_columns(&self.capture(CaptureScreenshotFormat::Png, area, window, 1.0)?, columns as u32)?
        } else {
            let scale = (LONGEST_SIDE / area.width.max(area.height)).min(1.0);
            self.capture(CaptureScreenshotFormat::Jpeg, area, window, scale)?
        };
        Ok(Screenshot { jpeg, cut: (whole.height - area.height) as u32 })
    }

    /// The pixels of an element, or of a region measured from inside its border, as clicks and drags are.
    pub fn pixels(&mut self, locator: &Locator, region: Option<Rect>) -> Result<Pixels> {
        self.prepare(Some(locator), Depth::Reading)?;
        let (outer, corner) = self.reveal(locator)?;
        let (width, height) = (outer.width - 2.0 * (corner.x - outer.x), outer.height - 2.0 * (corner.y - outer.y));
        let inner = Rect { x: 0.0, y: 0.0, width, height };
        let Rect { x, y, width: wide, height: high } = region.unwrap_or(inner);
        let region = Rect { x: x.floor(), y: y.floor(), width: wide.floor(), height: high.floor() };
        if !inner.contains(region)
            || region.width < 1.0
            || region.height < 1.0
            || region.x >= width
            || region.y >= height
        {
            return Err(Error::usage(format!("that is not within the element, which is {width}×{height}")));
        }
        if region.width * region.height > MOST_PIXELS {
            return Err(Error::usage("that is more than 16 million pixels; give a smaller region"));
        }
        let View { window, .. } = self.call(&Op::View)?;
        let area = region.moved(corner + window.corner());
        // The browser paints an element from the nearest whole pixel.
        let area = Rect { x: area.x.round(), y: area.y.round(), ..area };
        Ok(Pixels { png: self.capture(CaptureScreenshotFormat::Png, area, window, 1.0)?, region })
    }

    /// `area` and `window` are in the document's coordinates.
    pub(super) fn capture(
        &self,
        format: CaptureScreenshotFormat,
        area: Rect,
        window: Rect,
        scale: f64,
    ) -> Result<Vec<u8>> {
        let Rect { x, y, width, height } = area;
        let capture = CaptureScreenshotParams {
            quality: (format == CaptureScreenshotFormat::Jpeg).then_some(JPEG_QUALITY.into()),
            format: Some(format),
            clip: (area != window || scale < 1.0).then_some(Viewport { x, y, width, height, scale }),
            capture_beyond_viewport: Some(!window.contains(area)),
            optimize_for_speed: Some(true),
            from_surface: None,
        };
        // The browser refuses while the first frame of a new document is still being drawn.
        let mut captured = self.send(&capture)?;
        for _ in 0..10 {
            if captured.is_err() {
                self.sleep(std::time::Duration::from_millis(50))?;
                captured = self.send(&capture)?;
            }
        }
        let data = captured.map_err(|why| Error::browser(format!("no screenshot could be taken: {why}")))?.data;
        STANDARD
            .decode(AsRef::<str>::as_ref(&data))
            .map_err(|why| Error::browser(format!("a damaged screenshot: {why}")))
    }
}

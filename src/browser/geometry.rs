//! Points, boxes and sizes, in CSS pixels.

use std::ops::Add;

use serde::{Deserialize, Serialize};

/// A point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// From the left.
    pub x: f64,
    /// From the top.
    pub y: f64,
}

impl Point {
    pub(super) fn distance(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    /// The point that lies `share` of the way to `other`.
    pub(super) fn towards(self, other: Self, share: f64) -> Self {
        Self { x: self.x + (other.x - self.x) * share, y: self.y + (other.y - self.y) * share }
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

/// A box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    /// Its left edge.
    pub x: f64,
    /// Its top edge.
    pub y: f64,
    /// Its width.
    pub width: f64,
    /// Its height.
    pub height: f64,
}

impl Rect {
    pub(super) fn corner(self) -> Point {
        Point { x: self.x, y: self.y }
    }

    pub(super) fn moved(self, by: Point) -> Self {
        Self { x: self.x + by.x, y: self.y + by.y, ..self }
    }

    pub(super) fn contains(self, other: Self) -> bool {
        other.x >= self.x
            && other.y >= self.y
            && other.x + other.width <= self.x + self.width + 1.0
            && other.y + other.height <= self.y + self.height + 1.0
    }
}

/// The size of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// Its width.
    pub width: u32,
    /// Its height.
    pub height: u32,
}

impl Size {
    /// The default.
    pub const DESKTOP: Self = Self { width: 1280, height: 720 };
    /// What sensors take for a phone.
    pub const PHONE: Self = Self { width: 390, height: 844 };
}

/// Where a frame lies in the window.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Placement {
    x: f64,
    y: f64,
    scale: f64,
}

impl Placement {
    pub(super) fn point(self, inner: Point) -> Point {
        Point { x: self.x + inner.x * self.scale, y: self.y + inner.y * self.scale }
    }

    pub(super) fn rect(self, inner: Rect) -> Rect {
        let Point { x, y } = self.point(inner.corner());
        Rect { x, y, width: inner.width * self.scale, height: inner.height * self.scale }
    }
}

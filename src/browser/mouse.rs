//! The mouse, including HTML drag and drop, which the browser would otherwise hand to the operating system.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventParams, DispatchMouseEventType, DragData,
    MouseButton,
};
use chromiumoxide::types::{Command, Method, MethodId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::{Depth, Op};
use super::{Error, Point, Result, Session};

/// A hand moves about this far between two events of a careful stroke.
const STRIDE: f64 = 10.0;
/// Each move waits for a frame, so a long stroke takes longer strides.
const MOST_STRIDES: f64 = 40.0;
/// By this distance from the press, the browser has begun a drag and drop or never will.
const DRAG_THRESHOLD: f64 = 20.0;

/// A mouse button.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    /// The main one.
    #[default]
    Left = 1,
    /// The one for context menus.
    Right = 2,
    /// The wheel.
    Middle = 4,
}

/// How to click.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Click {
    /// From the corner of the element's padding box. By default its middle.
    pub position: Option<Point>,
    /// Which button.
    pub button: Button,
    /// Keys to hold meanwhile.
    pub modifiers: Vec<String>,
    /// Clicks even a disabled or covered element, where it is.
    pub force: bool,
    /// 2 for a double click.
    pub click_count: Option<u8>,
}

/// What to do with the mouse. Points are in the window.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MouseInput {
    /// Moves to a point, in so many equal steps.
    Move(Point, u16),
    /// Presses a button.
    Down(Button),
    /// Releases a button.
    Up(Button),
    /// Moves to a point and clicks.
    Click(Point, Click),
    /// Turns the wheel.
    Wheel(Point),
}

#[derive(Default)]
pub(super) struct Mouse {
    at: Point,
    held: Vec<Button>,
    /// Where the main button went down, for as long as that may still begin a drag and drop.
    grip: Option<Point>,
    /// What is being dragged.
    cargo: Option<DragData>,
}

impl Mouse {
    pub(super) fn is_pressed(&self) -> bool {
        !self.held.is_empty()
    }
}

/// The typed command leaves out an empty list of items, which the browser requires.
#[derive(Serialize)]
struct DragEvent(Value);

impl Method for DragEvent {
    fn identifier(&self) -> MethodId {
        DispatchDragEventParams::IDENTIFIER.into()
    }
}

impl Command for DragEvent {
    type Response = <DispatchDragEventParams as Command>::Response;
}

impl Session {
    /// Uses the mouse where it is, with no regard to what is there.
    pub fn mouse(&mut self, input: &MouseInput) -> Result<()> {
        self.prepare(None, Depth::Input)?;
        let mut frames = 0;
        match input {
            MouseInput::Move(_, 1001..) => return Err(Error::usage("a move takes at most 1,000 steps")),
            MouseInput::Move(to, steps) => self.glide(*to, f64::from(*steps))?,
            MouseInput::Down(button) => self.button_down(*button)?,
            MouseInput::Up(button) => self.button_up(*button)?,
            MouseInput::Click(at, click) => self.click_at(*at, click)?,
            MouseInput::Wheel(by) => {
                let event = self.mouse_event(DispatchMouseEventType::MouseWheel, None);
                self.send_input(&[DispatchMouseEventParams { delta_x: Some(by.x), delta_y: Some(by.y), ..event }])?;
                // Scrolling happens off the page's thread, which hears of it with the next frames.
                frames = 3;
            }
        }
        self.settle_within(&[], Depth::Input, frames).map(drop)
    }

    /// Takes the pointer out of the window. The tab remembers its place, and would hover there on the next page.
    pub(super) fn withdraw_pointer(&mut self) -> Result<()> {
        if self.progress.mouse.at != Point::default() {
            self.progress.mouse.at = Point { x: -1.0, y: -1.0 };
            self.pipe().tell(Some(&self.tab_session()?), &self.mouse_event(DispatchMouseEventType::MouseMoved, None));
        }
        Ok(())
    }

    fn mouse_event(&self, kind: DispatchMouseEventType, button: Option<Button>) -> DispatchMouseEventParams {
        let mouse = &self.progress.mouse;
        let button = match button.or(mouse.held.first().copied()) {
            Some(Button::Left) => MouseButton::Left,
            Some(Button::Right) => MouseButton::Right,
            Some(Button::Middle) => MouseButton::Middle,
            None => MouseButton::None,
        };
        DispatchMouseEventParams {
            button: Some(button),
            buttons: Some(mouse.held.iter().fold(0, |all, held| all | *held as i64)),
            modifiers: Some(self.progress.keyboard.modifiers()),
            force: Some(if mouse.is_pressed() { 0.5 } else { 0.0 }),
            ..DispatchMouseEventParams::new(kind, mouse.at.x, mouse.at.y)
        }
    }

    fn button_event(&mut self, button: Button, down: bool, count: u8) -> DispatchMouseEventParams {
        self.progress.mouse.held.retain(|held| *held != button);
        self.progress.mouse.held.extend(down.then_some(button));
        if button == Button::Left {
            self.progress.mouse.grip = down.then_some(self.progress.mouse.at);
        }
        let kind = if down { DispatchMouseEventType::MousePressed } else { DispatchMouseEventType::MouseReleased };
        DispatchMouseEventParams { click_count: Some(count.into()), ..self.mouse_event(kind, Some(button)) }
    }

    pub(super) fn button_down(&mut self, button: Button) -> Result<()> {
        let event = self.button_event(button, true, 1);
        self.send_input(&[event])
    }

    pub(super) fn button_up(&mut self, button: Button) -> Result<()> {
        let event = self.button_event(button, false, 1);
        if self.progress.mouse.cargo.is_none() {
            return self.send_input(&[event]);
        }
        let dropped = self.carry(DispatchDragEventType::Drop);
        self.progress.mouse.cargo = None;
        dropped
    }

    /// The move, the press and the release go in one write. A move that is awaited alone takes a whole frame.
    pub(super) fn click_at(&mut self, at: Point, click: &Click) -> Result<()> {
        let keys = Some(click.modifiers.join("+")).filter(|keys| !keys.is_empty());
        if let Some(keys) = &keys {
            let events = self.progress.keyboard.press_all(keys)?;
            self.send_input(&events)?;
        }
        self.progress.mouse.at = at;
        let mut events = vec![self.mouse_event(DispatchMouseEventType::MouseMoved, None)];
        for count in 1..=click.click_count.unwrap_or(1) {
            events
                .extend([self.button_event(click.button, true, count), self.button_event(click.button, false, count)]);
        }
        let clicked = self.send_input(&events);
        if let Some(keys) = &keys {
            let events = self.progress.keyboard.release_all(keys)?;
            return clicked.and_then(|()| self.send_input(&events));
        }
        clicked
    }

    fn carry(&self, kind: DispatchDragEventType) -> Result<()> {
        let Mouse { at, cargo: Some(cargo), .. } = &self.progress.mouse else { return Ok(()) };
        let mut data = json!(cargo);
        data["items"] = json!(cargo.items);
        let modifiers = self.progress.keyboard.modifiers();
        self.send_input(&[DragEvent(
            json!({ "type": kind, "x": at.x, "y": at.y, "data": data, "modifiers": modifiers }),
        )])
    }

    pub(super) fn move_to(&mut self, to: Point) -> Result<()> {
        self.progress.mouse.at = to;
        if self.progress.mouse.cargo.is_some() {
            self.carry(DispatchDragEventType::DragOver)?;
            return self.call::<bool>(&Op::IsDragging).map(drop);
        }
        self.send_input(&[self.mouse_event(DispatchMouseEventType::MouseMoved, None)])?;
        let Some(grip) = self.progress.mouse.grip else { return Ok(()) };
        self.progress.mouse.grip = Some(grip).filter(|grip| grip.distance(to) < DRAG_THRESHOLD);
        for realm in self.own_realms()? {
            if self.try_in(realm, &Op::IsDragging, Duration::ZERO)? == Some(true) {
                self.wait_until(Duration::from_secs(2), |seen| seen.tabs.last().is_none_or(|tab| tab.drag.is_some()))?;
            }
        }
        self.progress.mouse.cargo = self.tab(|tab| tab.drag.take())?;
        self.carry(DispatchDragEventType::DragEnter)
    }

    /// Moves in a straight line.
    pub(super) fn glide(&mut self, to: Point, steps: f64) -> Result<()> {
        let (from, steps) = (self.progress.mouse.at, steps.ceil().max(1.0));
        (1..=steps as u32).try_for_each(|step| self.move_to(from.towards(to, f64::from(step) / steps)))
    }

    /// Presses at the first point, moves through the rest as a hand would, and releases.
    pub(super) fn stroke(&mut self, path: &[Point]) -> Result<()> {
        let length: f64 = path.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        let stride = STRIDE.max(length / MOST_STRIDES);
        self.move_to(path[0])?;
        self.button_down(Button::Left)?;
        path.windows(2).try_for_each(|pair| self.glide(pair[1], pair[0].distance(pair[1]) / stride))?;
        self.button_up(Button::Left)
    }
}

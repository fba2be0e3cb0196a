//! What a user does to an element.

use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::call::{Depth, Op};
use super::{Button, Click, Error, ErrorKind, KeyInput, Locator, Point, Rect, Result, Session, Step};

/// Something to do to the one element that a locator matches.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// Clicks it.
    Click(Click),
    /// Moves the mouse over it. Only the position and `force` count.
    Hover(Click),
    /// Clicks a checkbox, radio button or switch, unless it is already as wanted.
    SetChecked(bool, Click),
    /// Replaces what a field holds.
    Fill(String),
    /// Focuses it and uses the keyboard.
    Keys(KeyInput),
    /// Picks from a `<select>` or an ARIA combobox.
    Select(Vec<Choice>),
    /// Gives files to a file input, or to the one that a click on it opens.
    #[serde(skip)]
    Upload(Vec<Upload>),
    /// Drags it onto another element.
    DragTo {
        /// Where to drop it.
        target: Locator,
        /// Where to take hold of it.
        from: Option<Point>,
        /// Where in the target to let go.
        to: Option<Point>,
    },
    /// Presses at the first point within it, moves through the rest, and releases.
    Drag(Vec<Point>),
    /// Gives it the focus.
    Focus,
    /// Takes the focus from it.
    Blur,
    /// Scrolls it into view.
    Reveal,
}

/// An option of a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an option's value or label")]
pub enum Choice {
    /// By value or label.
    Text(String),
    /// By place.
    Index(u16),
}

/// A file to upload.
#[derive(Clone, Debug, Serialize)]
pub struct Upload {
    name: String,
    mime: String,
    base64: String,
}

impl Upload {
    /// A file whose type is guessed from its name, unless given.
    pub fn new(name: &str, mime: Option<&str>, bytes: &[u8]) -> Self {
        let mime = mime.or(mime_guess::from_path(name).first_raw()).unwrap_or("application/octet-stream");
        Self { name: name.into(), mime: mime.into(), base64: STANDARD.encode(bytes) }
    }
}

#[derive(Deserialize)]
pub(super) struct Revealed {
    r#box: Rect,
    border: Point,
}

impl Session {
    /// Waits until the element can take the action, does it with real input, and waits for the page to react.
    pub fn act(&mut self, locator: &Locator, action: &Action) -> Result<()> {
        self.prepare(Some(locator), Depth::Action)?;
        self.progress.acted_on = Some(locator.clone());
        let (frames, _) = locator.split();
        let mut frames_to_see = 0;
        match action {
            Action::Click(click) => return self.click(locator, click, None),
            Action::SetChecked(checked, click) => {
                self.click(locator, click, Some(*checked))?;
                return self.call_on(locator, |_| Op::Confirm { checked: *checked });
            }
            Action::Fill(text) => {
                if self.call_on(locator, |steps| Op::Fill { steps, text })? {
                    let keys =
                        if text.is_empty() { KeyInput::Press("Delete".into()) } else { KeyInput::Insert(text.clone()) };
                    return self.send_keys(&frames, &keys);
                }
            }
            Action::Keys(keys) => {
                self.call_on::<()>(locator, |steps| Op::Focus { steps })?;
                return self.send_keys(&frames, keys);
            }
            Action::Hover(Click { position, force, .. }) => {
                let point = self.point_on(locator, *position, *force)?;
                self.move_to(point)?;
            }
            Action::Select(choices) => self.select(locator, choices)?,
            Action::Upload(files) => {
                if !self.call_on::<bool>(locator, |steps| Op::Upload { steps: Some(steps), files })? {
                    self.click(locator, &Click::default(), None)?;
                    self.call_on::<bool>(locator, |_| Op::Upload { steps: None, files })?;
                }
            }
            Action::DragTo { target, from, to } => self.drag_to(locator, *from, target, *to)?,
            Action::Drag(path) => self.drag(locator, path)?,
            Action::Focus => self.call_on(locator, |steps| Op::Focus { steps })?,
            Action::Blur => self.call_on(locator, |steps| Op::Blur { steps })?,
            Action::Reveal => frames_to_see = self.reveal(locator).map(|_| 2)?,
        }
        self.settle_within(&frames, Depth::Input, frames_to_see).map(drop)
    }

    fn in_window(&mut self, locator: &Locator, point: Point) -> Result<Point> {
        Ok(self.placements(locator)?.into_iter().fold(point, |point, frame| frame.point(point)))
    }

    fn point_on(&mut self, locator: &Locator, position: Option<Point>, force: bool) -> Result<Point> {
        let point =
            self.call_on(locator, |steps| Op::Aim { steps, position, force, press: false, unless_checked: None })?;
        self.in_window(locator, point)
    }

    /// Scrolls an element into view. Gives its box in the window, and the corner inside its border.
    pub(super) fn reveal(&mut self, locator: &Locator) -> Result<(Rect, Point)> {
        let Revealed { r#box, border } = self.call_on(locator, |steps| Op::Reveal { steps })?;
        let place = |(outer, corner), frame: super::geometry::Placement| (frame.rect(outer), frame.point(corner));
        Ok(self.placements(locator)?.into_iter().fold((r#box, r#box.corner() + border), place))
    }

    fn click(&mut self, locator: &Locator, click: &Click, unless_checked: Option<bool>) -> Result<()> {
        let Click { position, force, .. } = *click;
        let began = Instant::now();
        loop {
            let aim = |steps| Op::Aim { steps, position, force, press: true, unless_checked };
            let Some(point) = self.call_on(locator, aim)? else { return Ok(()) };
            let point = self.in_window(locator, point)?;
            self.click_at(point, click)?;
            if !self.settle_within(&locator.split().0, Depth::Input, 0)?.missed {
                return Ok(());
            }
            if began.elapsed() > self.options.timeout {
                let problem = "the element keeps moving away from the pointer; { force: true } clicks where it was";
                return Err(Error::new(ErrorKind::NotActionable, problem));
            }
        }
    }

    fn select(&mut self, locator: &Locator, choices: &[Choice]) -> Result<()> {
        if self.call_on(locator, |steps| Op::Choose { steps, choices })? {
            return Ok(());
        }
        self.click(locator, &Click::default(), None)?;
        // The list is usually rendered at the end of the document, not inside its button.
        let frame = locator.0.iter().rposition(|step| matches!(step, Step::Frame)).map_or(0, |index| index + 1);
        for choice in choices {
            let steps = match choice {
                Choice::Text(text) => vec![Step::Choice { text: text.clone() }],
                Choice::Index(index) => {
                    vec![Step::Css { css: "[role=option]:visible".into() }, Step::Nth { index: (*index).into() }]
                }
            };
            self.act(&Locator([&locator.0[..frame], &steps].concat()), &Action::Click(Click::default()))?;
        }
        Ok(())
    }

    fn drag_to(&mut self, source: &Locator, from: Option<Point>, target: &Locator, to: Option<Point>) -> Result<()> {
        let start = self.point_on(source, from, false)?;
        self.move_to(start)?;
        self.button_down(Button::Left)?;
        let carried = self.carry_to(start, target, to);
        // The button must not stay down when the target is missing.
        let released = self.button_up(Button::Left);
        carried.and(released)
    }

    fn carry_to(&mut self, start: Point, target: &Locator, to: Option<Point>) -> Result<()> {
        // Libraries begin a drag only after some distance, and may show their drop zones only then.
        self.glide(start + Point { x: 9.0, y: 9.0 }, 2.0)?;
        self.settle_within(&[], Depth::Input, 0)?;
        // What is being dragged may cover the target.
        let end = self.point_on(target, to, true)?;
        self.glide(end, 4.0)?;
        self.move_to(end)?;
        self.settle_within(&[], Depth::Input, 0).map(drop)
    }

    fn drag(&mut self, locator: &Locator, path: &[Point]) -> Result<()> {
        if !(2..=1000).contains(&path.len()) {
            return Err(Error::usage("a drag takes from 2 to 1,000 points, each { x, y } within the element"));
        }
        self.reveal(locator)?;
        let start = self.point_on(locator, Some(path[0]), false)?;
        let corner = Point { x: start.x - path[0].x, y: start.y - path[0].y };
        self.stroke(&path.iter().map(|point| corner + *point).collect::<Vec<_>>())
    }
}

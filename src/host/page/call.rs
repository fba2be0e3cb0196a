//! The calls that `page.js`, `locator.js` and `expect.js` make, and what each does to the app.

use serde::Deserialize;

use crate::browser::{
    Action, ClockChange, DialogAnswer, KeyInput, Locator, Matcher, Millis, MouseInput, Point, Query, Rect, Size,
    Subject,
};
use crate::host::watch::Effect;

#[derive(Deserialize)]
pub(super) struct Call {
    /// What the program called, for messages.
    pub(super) name: String,
    pub(super) timeout: Option<Millis>,
    pub(super) op: Op,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Op {
    Do(Deed),
    Ask(Question),
    /// Whether a poll that has taken this long is to try again, after a short pause.
    Retry(Millis),
    /// The outcome of an assertion on a value: how it failed, if it did.
    Conclude(Option<String>),
}

/// A call that gives no value.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Deed {
    Goto(String),
    Reload,
    Go(i32),
    Close,
    Act(Locator, Action),
    Upload(Locator, Vec<File>),
    Keyboard(KeyInput),
    Mouse(MouseInput),
    Clock(ClockChange),
    SetViewport(Size),
    OnNextDialog(DialogAnswer),
    Sleep(Millis),
    Settle,
    Screenshot { element: Option<Locator>, full_page: Option<bool> },
    WaitFor(Claim),
    Expect(Claim),
}

/// A call that gives a value.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Question {
    Url,
    Title,
    Viewport,
    Read(Locator, Query),
    Snapshot(Option<Locator>),
    Pixel(Locator, Point),
    Pixels(Locator, Option<Rect>),
    FindColour(usize, String),
    Source(Locator),
    Evaluate { on: Subject, source: String, arg: Option<String> },
    Audio(Millis),
    Dialogs,
    Downloads,
    DownloadText(usize),
    DownloadBase64(usize),
    Audit,
}

#[derive(Deserialize)]
pub(super) struct Claim {
    pub(super) locator: Locator,
    pub(super) matcher: Matcher,
    pub(super) negated: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a path, or { name, text }")]
pub(super) enum File {
    Stored { path: String },
    Made { name: String, mime: Option<String>, content: Content },
    Encoded { name: String, mime: Option<String>, base64: String },
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Content {
    Text(String),
    Bytes(Vec<u8>),
}

impl Op {
    pub(super) fn effect(&self) -> Effect {
        match self {
            Self::Do(deed) => deed.effect(),
            Self::Ask(Question::Evaluate { .. }) => Effect::Evaluate,
            Self::Ask(Question::Viewport | Question::FindColour(..)) | Self::Retry(_) | Self::Conclude(_) => {
                Effect::Neutral
            }
            Self::Ask(_) => Effect::Read,
        }
    }
}

impl Deed {
    fn effect(&self) -> Effect {
        match self {
            Self::Goto(_) | Self::Reload | Self::Go(_) | Self::Close => Effect::Navigate,
            Self::Keyboard(KeyInput::Down(_)) | Self::Mouse(MouseInput::Down(_)) => Effect::Press,
            Self::Keyboard(KeyInput::Up(_)) | Self::Mouse(MouseInput::Up(_)) => Effect::Release,
            Self::Act(_, Action::Reveal)
            | Self::Clock(_)
            | Self::SetViewport(_)
            | Self::OnNextDialog(_)
            | Self::Sleep(_)
            | Self::Settle
            | Self::Screenshot { .. } => Effect::Neutral,
            Self::Act(..) | Self::Upload(..) | Self::Keyboard(_) | Self::Mouse(_) => Effect::Input,
            Self::WaitFor(_) | Self::Expect(_) => Effect::Read,
        }
    }
}

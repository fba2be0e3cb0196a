//! Drives headless Chromium over a pipe.
//!
//! A [`Browser`] is one process. A [`Session`] is one user in it, with storage, tabs and a clock of its own. Finding,
//! waiting and testing happen inside the page (`page/*.js`), so most calls are one round trip and a click is three.

mod action;
mod bundle;
mod call;
mod changes;
mod clock;
mod console;
mod error;
mod find;
mod geometry;
mod keyboard;
mod locator;
mod monitor;
mod mouse;
mod navigate;
mod network;
mod news;
mod picture;
mod pipe;
mod probe;
mod process;
mod read;
mod session;
mod survey;
mod tab;

pub use action::{Action, Choice, Upload};
pub use changes::Mark;
pub use clock::{ClockChange, Millis};
pub use error::{Error, ErrorKind, Result};
pub use find::find;
pub use geometry::{Point, Rect, Size};
pub use keyboard::KeyInput;
pub use locator::{Locator, Matcher, Pattern, Query, State, Step, Wording};
pub use monitor::{Dialog, DialogAnswer, Download};
pub use mouse::{Button, Click, MouseInput};
pub use news::{Incident, News};
pub use picture::{Colour, Pixels, Screenshot, Shot};
pub use process::Browser;
pub use read::{Clues, Reading, Sound, Subject};
pub use session::{Options, Session, Start};
pub use survey::{Findings, Locate, Survey};

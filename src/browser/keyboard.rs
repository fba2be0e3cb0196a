//! A US keyboard, with the full key codes that older games need.

use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType, InsertTextParams};
use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};
use serde::Deserialize;

use super::call::Depth;
use super::{ClockChange, Error, Millis, Result, Session, Step};

const ALT: i64 = 1;
const CONTROL: i64 = 2;
const META: i64 = 4;
const SHIFT: i64 = 8;
const REPEAT_DELAY: Duration = Duration::from_millis(500);
const REPEAT_INTERVAL: Duration = Duration::from_millis(33);
const LONGEST_HOLD: Duration = Duration::from_secs(60);
const LONGEST_TYPING: usize = 10_000;
/// The table has this character only on the number pad.
const PLUS: KeyDefinition = KeyDefinition { key: "+", key_code: 187, code: "Equal", text: None };

/// What to do with the keyboard. Keys are named as in Playwright: `a`, `Enter`, `KeyW`, `Control+Shift+z`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum KeyInput {
    /// Presses and releases.
    Press(String),
    /// Presses, and keeps down.
    Down(String),
    /// Releases.
    Up(String),
    /// Keeps down for a time. On a paused clock that is page time.
    Hold(String, Millis),
    /// Presses the key of each character.
    Type(String),
    /// Enters text with no key events, as pasting does.
    Insert(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Key {
    key: &'static str,
    code: &'static str,
    key_code: i64,
}

impl Key {
    fn find(test: impl Fn(&KeyDefinition) -> bool) -> Option<Self> {
        // The table has the number pad's keys under the same names as the main ones.
        let mut found = USKEYBOARD_LAYOUT.iter().chain([&PLUS]).filter(|known| test(known));
        let known = found.clone().find(|known| !known.code.starts_with("Numpad")).or_else(|| found.next())?;
        Some(Self { key: known.key, code: known.code, key_code: known.key_code })
    }

    fn named(name: &str) -> Result<Self> {
        let name = match name {
            "ControlOrMeta" if cfg!(target_os = "macos") => "Meta",
            "ControlOrMeta" | "Ctrl" => "Control",
            "Cmd" | "Command" => "Meta",
            "Esc" => "Escape",
            "Return" | "\n" | "\r" => "Enter",
            "\t" => "Tab",
            other => other,
        };
        Self::find(|known| known.key == name).or_else(|| Self::find(|known| known.code == name)).ok_or_else(|| {
            Error::usage(format!(
                "{name:?} is not a key. Keys are named like a, Enter, Space, ArrowLeft, KeyW and Control+z"
            ))
        })
    }

    /// The keys of `Control+Shift+z` or `Control++`.
    fn chord(names: &str) -> Result<Vec<Self>> {
        match names.strip_suffix('+').filter(|rest| rest.is_empty() || rest.ends_with('+')) {
            Some(rest) => rest.split_terminator('+').chain(["+"]).map(Self::named).collect(),
            None => names.split('+').map(Self::named).collect(),
        }
    }

    fn modifier(self) -> i64 {
        match self.key {
            "Alt" => ALT,
            "Control" => CONTROL,
            "Meta" => META,
            "Shift" => SHIFT,
            _ => 0,
        }
    }

    fn shifted(self) -> Self {
        let is_other = |known: &KeyDefinition| known.code == self.code && known.key != self.key && known.key.len() == 1;
        let is_lower = self.key.len() == 1
            && self.key.bytes().all(|byte| byte.is_ascii_lowercase() || b"0123456789`-=[]\\;',./".contains(&byte));
        if is_lower { Self::find(is_other).unwrap_or(self) } else { self }
    }
}

/// The keys that are down.
#[derive(Default)]
pub(super) struct Keyboard {
    held: Vec<Key>,
}

impl Keyboard {
    pub(super) fn modifiers(&self) -> i64 {
        self.held.iter().fold(0, |all, key| all | key.modifier())
    }

    fn event(&self, kind: DispatchKeyEventType, key: Key) -> DispatchKeyEventParams {
        let modifiers = self.modifiers();
        let is_pad = key.code.starts_with("Numpad");
        DispatchKeyEventParams {
            modifiers: Some(modifiers),
            key: Some(if modifiers & SHIFT != 0 { key.shifted() } else { key }.key.into()),
            code: Some(key.code.into()),
            windows_virtual_key_code: Some(key.key_code),
            is_keypad: Some(is_pad),
            location: (key.modifier() != 0).then_some(if key.code.ends_with("Right") { 2 } else { 1 }),
            ..DispatchKeyEventParams::new(kind)
        }
    }

    fn down(&mut self, key: Key) -> DispatchKeyEventParams {
        let repeats = self.held.iter().any(|held| held.code == key.code);
        if !repeats {
            self.held.push(key);
        }
        let mut event = self.event(DispatchKeyEventType::RawKeyDown, key);
        let text =
            if key.key == "Enter" { Some("\r".into()) } else { event.key.clone().filter(|name| name.len() == 1) };
        if text.is_some() && self.modifiers() & !SHIFT == 0 {
            event.r#type = DispatchKeyEventType::KeyDown;
            (event.unmodified_text, event.text) = (text.clone(), text);
        }
        let commands = editing_command(key, self.modifiers()).filter(|_| cfg!(target_os = "macos"));
        DispatchKeyEventParams { auto_repeat: Some(repeats), commands: commands.map(|name| vec![name.into()]), ..event }
    }

    fn up(&mut self, key: Key) -> DispatchKeyEventParams {
        self.held.retain(|held| held.code != key.code);
        self.event(DispatchKeyEventType::KeyUp, key)
    }

    pub(super) fn press_all(&mut self, names: &str) -> Result<Vec<DispatchKeyEventParams>> {
        Ok(Key::chord(names)?.into_iter().map(|key| self.down(key)).collect())
    }

    pub(super) fn release_all(&mut self, names: &str) -> Result<Vec<DispatchKeyEventParams>> {
        Ok(Key::chord(names)?.into_iter().rev().map(|key| self.up(key)).collect())
    }
}

/// On macOS these shortcuts belong to the menu bar, which a headless browser lacks.
fn editing_command(key: Key, modifiers: i64) -> Option<&'static str> {
    match (key.code, modifiers & SHIFT != 0) {
        _ if modifiers & (CONTROL | META) == 0 => None,
        ("KeyA", false) => Some("selectAll"),
        ("KeyC", false) => Some("copy"),
        ("KeyX", false) => Some("cut"),
        ("KeyV", false) => Some("paste"),
        ("KeyZ", false) => Some("undo"),
        ("KeyZ", true) => Some("redo"),
        _ => None,
    }
}

impl Session {
    /// Sends keys to whatever has the focus.
    pub fn keyboard(&mut self, input: &KeyInput) -> Result<()> {
        self.prepare(None, Depth::Input)?;
        self.send_keys(&[], input)
    }

    pub(super) fn send_keys(&mut self, frames: &[&[Step]], input: &KeyInput) -> Result<()> {
        let keyboard = &mut self.progress.keyboard;
        let events = match input {
            KeyInput::Down(keys) => keyboard.press_all(keys)?,
            KeyInput::Up(keys) => keyboard.release_all(keys)?,
            KeyInput::Press(keys) if !self.progress.ticking => {
                [keyboard.press_all(keys)?, keyboard.release_all(keys)?].concat()
            }
            // A game that polls its keys would miss a press that is over within one frame.
            KeyInput::Press(keys) => self.hold(frames, keys, Duration::ZERO)?,
            KeyInput::Hold(keys, Millis(time)) => self.hold(frames, keys, *time)?,
            KeyInput::Type(text) => self.type_text(text).map(|()| Vec::new())?,
            KeyInput::Insert(text) => self.send_input(&[InsertTextParams::new(text)]).map(|()| Vec::new())?,
        };
        self.send_input(&events)?;
        self.settle_within(frames, Depth::Input, 0).map(drop)
    }

    /// Gives the events that release the keys.
    fn hold(&mut self, frames: &[&[Step]], keys: &str, time: Duration) -> Result<Vec<DispatchKeyEventParams>> {
        if time > LONGEST_HOLD {
            return Err(Error::usage("a key is held for at most 60,000 ms; use down, clock.runFor and up"));
        }
        let events = self.progress.keyboard.press_all(keys)?;
        self.send_input(&events)?;
        let began = Instant::now();
        let is_paused = self.seen().boot.clock.is_paused();
        if time.is_zero() {
            self.settle_within(frames, Depth::Input, 1)?;
        }
        let mut held = Duration::ZERO;
        while held < time {
            let step = if held.is_zero() { REPEAT_DELAY } else { REPEAT_INTERVAL }.min(time - held);
            held += step;
            if is_paused {
                self.clock(ClockChange::RunFor(Millis(step)))?;
            } else {
                self.sleep(held.saturating_sub(began.elapsed()))?;
            }
            if let Some(last) = events.last().filter(|_| held < time) {
                self.send_input(&[DispatchKeyEventParams { auto_repeat: Some(true), ..last.clone() }])?;
            }
        }
        self.progress.keyboard.release_all(keys)
    }

    fn type_text(&mut self, text: &str) -> Result<()> {
        if text.len() > LONGEST_TYPING {
            return Err(Error::usage("at most 10,000 characters are typed at a time; fill takes more"));
        }
        for character in text.chars().map(String::from) {
            match Key::named(&character) {
                Ok(key) => {
                    let events = [self.progress.keyboard.down(key), self.progress.keyboard.up(key)];
                    self.send_input(&events)?;
                }
                Err(_) => self.send_input(&[InsertTextParams::new(character)])?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(names: &str) -> Vec<(&'static str, i64)> {
        Key::chord(names).unwrap().into_iter().map(|key| (key.code, key.key_code)).collect()
    }

    #[test]
    fn keys_are_those_of_the_main_block() {
        assert_eq!(codes("ArrowLeft"), [("ArrowLeft", 37)]);
        assert_eq!(codes("Delete"), [("Delete", 46)]);
        assert_eq!(codes("Enter"), [("Enter", 13)]);
        assert_eq!(codes("Space"), [("Space", 32)]);
        assert_eq!(codes("Control++"), [("ControlLeft", 17), ("Equal", 187)]);
    }

    #[test]
    fn shift_changes_the_character_and_control_types_none() {
        let text = |names| Keyboard::default().press_all(names).unwrap().pop().unwrap().text;
        assert_eq!(text("KeyA").as_deref(), Some("a"));
        assert_eq!(text("Shift+KeyA").as_deref(), Some("A"));
        assert_eq!(text("Shift+Digit1").as_deref(), Some("!"));
        assert_eq!(text("Control+a"), None);
    }
}

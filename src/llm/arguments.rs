//! Takes the program out of a call's JSON arguments while they are still arriving.
//!
//! Unbuffered arguments are not validated by the provider. Two slips have only one reading, and are let through: a raw
//! control character, and a backslash that starts no escape. Anything else ends the program where it went wrong.

use std::mem;

use serde::Deserialize;

/// The one parameter of the tool.
pub(super) const PARAMETER: &str = "program";

/// How a call's arguments ended.
#[derive(Debug, PartialEq)]
pub(super) enum Ending {
    Whole,
    Unfinished,
    Invalid(String),
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Before,
    /// In a string that is not the program. It starts at this offset of the frame.
    Other {
        start: usize,
        escaped: bool,
    },
    Program,
    Escape,
    /// The hex digits after `\u`.
    Unicode(String),
    After,
}

/// A decoder that reads each character once.
#[derive(Debug, Default)]
pub(super) struct Arguments {
    state: State,
    /// The JSON with the program's own text left out, which is checked at the end.
    frame: String,
    depth: usize,
    /// Whether the last string at the top level was the parameter's name.
    named: bool,
    high_surrogate: Option<u16>,
}

impl Arguments {
    /// The program text that `chunk` adds.
    pub fn feed(&mut self, chunk: &str) -> String {
        let mut text = String::with_capacity(chunk.len());
        for character in chunk.chars() {
            self.step(character, &mut text);
        }
        text
    }

    fn step(&mut self, character: char, text: &mut String) {
        self.state = match (mem::take(&mut self.state), character) {
            (State::Before, _) => self.before(character),
            (State::Other { start, escaped: false }, '"') => {
                self.named = self.depth == 1 && self.frame[start..] == *PARAMETER;
                self.frame.push('"');
                State::Before
            }
            (State::Other { start, escaped }, _) => {
                self.frame.push(character);
                State::Other { start, escaped: !escaped && character == '\\' }
            }
            (State::Program, '\\') => State::Escape,
            (State::Program, '"') => {
                self.emit("", text);
                self.frame.push('"');
                State::After
            }
            (State::Program, _) => self.emit(character.encode_utf8(&mut [0; 4]), text),
            (State::Escape, 'u') => State::Unicode(String::new()),
            (State::Escape, '"' | '\\' | '/') => self.emit(character.encode_utf8(&mut [0; 4]), text),
            (State::Escape, 'n') => self.emit("\n", text),
            (State::Escape, 'r') => self.emit("\r", text),
            (State::Escape, 't') => self.emit("\t", text),
            (State::Escape, 'b') => self.emit("\u{8}", text),
            (State::Escape, 'f') => self.emit("\u{c}", text),
            (State::Escape, _) => self.emit(&format!("\\{character}"), text),
            (State::Unicode(mut digits), _) if character.is_ascii_hexdigit() => {
                digits.push(character);
                match u16::from_str_radix(&digits, 16) {
                    Ok(unit) if digits.len() == 4 => self.code_unit(unit, text),
                    _ => State::Unicode(digits),
                }
            }
            (State::Unicode(digits), _) => {
                self.state = self.emit(&format!("\\u{digits}"), text);
                return self.step(character, text);
            }
            (State::After, _) => {
                self.frame.push(character);
                State::After
            }
        };
    }

    fn before(&mut self, character: char) -> State {
        let is_program = character == '"' && self.named && self.depth == 1 && self.frame.trim_end().ends_with(':');
        self.frame.push(character);
        match character {
            '"' if is_program => return State::Program,
            '"' => return State::Other { start: self.frame.len(), escaped: false },
            '{' | '[' => self.depth += 1,
            '}' | ']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        State::Before
    }

    fn emit(&mut self, piece: &str, text: &mut String) -> State {
        if self.high_surrogate.take().is_some() {
            text.push(char::REPLACEMENT_CHARACTER);
        }
        text.push_str(piece);
        State::Program
    }

    fn code_unit(&mut self, unit: u16, text: &mut String) -> State {
        if (0xD800..0xDC00).contains(&unit) {
            self.emit("", text);
            self.high_surrogate = Some(unit);
        } else {
            let units = self.high_surrogate.take().into_iter().chain([unit]);
            text.extend(char::decode_utf16(units).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)));
        }
        State::Program
    }

    /// What the arguments amount to if no more come.
    pub fn ending(&self) -> Ending {
        #[derive(Deserialize)]
        struct Frame {
            #[serde(rename = "program")]
            _program: String,
        }
        match (serde_json::from_str::<Frame>(&self.frame), &self.state) {
            (Ok(_), State::After) => Ending::Whole,
            (Err(error), _) if error.is_eof() => Ending::Unfinished,
            (Err(error), State::After) if error.is_syntax() => Ending::Invalid(
                "its arguments are not valid JSON; a quote in the program may lack its backslash".into(),
            ),
            _ => Ending::Invalid(format!("its arguments must be a JSON object with one string, `{PARAMETER}`")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decode(json: &str, chunk: usize) -> (String, Ending) {
        let mut arguments = Arguments::default();
        let characters: Vec<char> = json.chars().collect();
        let text = characters.chunks(chunk).map(|chunk| arguments.feed(&String::from_iter(chunk))).collect();
        (text, arguments.ending())
    }

    fn ascii_only(json: &str) -> String {
        let escape = |unit: u16| if unit < 128 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
        json.encode_utf16().map(escape).collect()
    }

    #[test]
    fn slips_with_one_reading_are_let_through() {
        let (text, ending) = decode("{\"program\": \"a\n/\\d\\u{41}/ \\ud83d.\"}", 1);
        assert_eq!((text.as_str(), ending), ("a\n/\\d\\u{41}/ \u{fffd}.", Ending::Whole));
    }

    #[test]
    fn anything_else_is_never_whole() {
        for (json, program) in [
            (r#"{"program": "say("hi")"}"#, "say("),
            (r#"{"code": "a"}"#, ""),
            (r#"{"program": 1}"#, ""),
            (r#"{"inner": {"program": "a"}}"#, ""),
            (r#"{"program": "a", "program": "b"}"#, "a"),
            (r#"["a"]"#, ""),
            ("say(1)", ""),
        ] {
            let (text, ending) = decode(json, 3);
            assert!(text == program && matches!(ending, Ending::Invalid(_)), "{json}: {text:?} {ending:?}");
        }
    }

    /// Pieces from which nearly valid arguments are likely to form.
    fn near_json() -> impl Strategy<Value = String> {
        let pieces = r#"{ } [ ] : , " \ \" \\ \n \u \ud83d \ude00 00e9 "program" "x" "x":1, "} é 1 null"#;
        let piece = prop::sample::select(pieces.split(' ').chain([" ", "\n"]).collect::<Vec<_>>());
        let (start, end) =
            (prop::sample::select(&["", "{", r#"{"program":""#]), prop::sample::select(&["", "}", "\"}"]));
        (start, prop::collection::vec(piece, 0..10), end)
            .prop_map(|(start, body, end)| [start, &body.concat(), end].concat())
    }

    proptest! {
        #[test]
        fn any_program_survives_any_chunking(program: String, other: String, chunk in 1..9usize, ascii: bool) {
            let decoy = serde_json::json!({ "program": other });
            let json = serde_json::json!({ "a": decoy, "b": "program", "program": program, "c": [other] });
            let json = if ascii { ascii_only(&json.to_string()) } else { format!("{json:#}") };
            prop_assert_eq!(decode(&json, chunk), (program, Ending::Whole));
        }

        #[test]
        fn a_cut_anywhere_gives_a_prefix_that_is_not_whole(program in "(?s).{0,40}", at: prop::sample::Index) {
            let json = ascii_only(&serde_json::json!({ "program": program }).to_string());
            let (text, ending) = decode(&json[..at.index(json.len())], 2);
            prop_assert!(program.starts_with(&text));
            prop_assert_eq!(ending, Ending::Unfinished);
        }

        #[test]
        fn damaged_arguments_are_read_as_serde_reads_them(json in near_json(), chunk in 1..5usize) {
            let (text, ending) = decode(&json, chunk);
            prop_assert_eq!(&decode(&json, 1000).0, &text);
            match serde_json::from_str::<serde_json::Value>(&json).as_ref().map(|value| value["program"].as_str()) {
                Ok(Some(_)) if json.matches("\"program\"").count() > 1 && ending != Ending::Whole => {}
                Ok(Some(program)) => prop_assert_eq!((text.as_str(), ending), (program, Ending::Whole)),
                Ok(None) => prop_assert_ne!(ending, Ending::Whole),
                Err(_) if json.contains(['\\', '\n']) => {}
                Err(_) => prop_assert_ne!(ending, Ending::Whole),
            }
        }
    }
}

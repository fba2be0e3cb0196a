//! Turns a patch into the smallest splices that carry it out. What cannot be applied is skipped with a note.

use super::entries::{self, Source, Splice};
use super::layout::{Content, Entry, Group, Language, Node, Shape, Slot, Syntax};
use super::value::{Patch, Value};
use super::{css, html, structure, style};

type Members = [(String, Patch)];

/// A reason to skip one value.
type Skip = String;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Other members stay, and `null` removes.
    Merge,
    /// Other members go, and `null` is a value.
    Replace,
}

pub struct Patcher<'t> {
    text: &'t str,
    language: Language,
    /// The keys that lead to the value at hand.
    path: Vec<String>,
    pub splices: Vec<Splice>,
    pub notes: Vec<String>,
}

impl<'t> Patcher<'t> {
    pub fn new(text: &'t str, language: Language) -> Self {
        Self { text, language, path: Vec::new(), splices: Vec::new(), notes: Vec::new() }
    }

    /// Patches a node's props. Of an element, one at a time.
    pub fn node(&mut self, node: &Node, group: &Group, members: &Members) {
        let is_element = matches!(group.syntax, Syntax::HtmlAttributes | Syntax::JsxAttributes);
        match members {
            [(key, patch)] if key == "text" && is_element && group.find(key).is_none() => {
                self.at(key, |patcher| patcher.content(node, group, patch));
            }
            _ => self.group(group, members, Mode::Merge),
        }
    }

    fn at(&mut self, key: &str, work: impl FnOnce(&mut Self) -> Result<(), Skip>) {
        self.path.push(key.to_owned());
        if let Err(reason) = work(self) {
            self.note("skipped", &reason);
        }
        self.path.pop();
    }

    fn note(&mut self, verb: &str, detail: &str) {
        self.notes.push(format!("{verb} {}: {detail}", self.path.join(".")));
    }

    fn replace(&mut self, slot: &Slot, text: String) {
        self.splices.push(Splice { span: slot.span.clone(), text });
    }

    fn in_style(&self) -> bool {
        self.language == Language::Jsx && self.path.first().is_some_and(|key| key == "style")
    }

    /// The key as this group would spell it.
    fn spell(&self, group: &Group, key: &str) -> String {
        match (group.syntax, key) {
            _ if group.find(key).is_some() => key.to_owned(),
            (Syntax::Declarations, _) => style::css_name(key),
            (Syntax::Object, _) if self.in_style() => style::script_name(key),
            (Syntax::JsxAttributes, "class") => "className".into(),
            (Syntax::JsxAttributes, "for") => "htmlFor".into(),
            (Syntax::HtmlAttributes, "className") => "class".into(),
            _ => key.to_owned(),
        }
    }

    fn clamped(&mut self, key: &str, patch: &Patch) -> Option<Patch> {
        let clamped = style::clamp(key, patch)?;
        self.note("clamped", &format!("{} became {}", patch.as_text().ok()?, clamped.as_text().ok()?));
        Some(clamped)
    }

    fn group(&mut self, group: &Group, members: &Members, mode: Mode) {
        let (mut kept, mut added) = (vec![mode == Mode::Merge; group.entries.len()], Vec::new());
        for (key, patch) in members {
            let key = self.spell(group, key);
            let is_style = group.syntax == Syntax::Declarations || self.in_style();
            // So that a node's own props, written back, change nothing.
            let is_null = |at: usize| matches!(group.entries[at].slot.shape, Shape::Scalar(Value::Null));
            let removes = (*patch == Patch::Null && mode == Mode::Merge && !group.find(&key).is_some_and(is_null))
                || (*patch == Patch::Bool(false) && group.syntax == Syntax::HtmlAttributes && !key.contains('-'));
            self.at(&key, |patcher| {
                let clamped = if is_style { patcher.clamped(&key, patch) } else { None };
                let patch = clamped.as_ref().unwrap_or(patch);
                match group.find(&key) {
                    Some(at) if removes && group.syntax == Syntax::Array => kept[at] = false,
                    _ if removes => {
                        let same = group.entries.iter().zip(&mut kept).filter(|(entry, _)| entry.key == key);
                        same.for_each(|(_, kept)| *kept = false);
                    }
                    Some(at) => {
                        kept[at] = true;
                        patcher.entry(group, &group.entries[at], patch, mode)?;
                    }
                    None => {
                        if group.syntax == Syntax::Array {
                            patcher.check_index(&key, group.entries.len() + added.len())?;
                        }
                        added.push(patcher.new_entry(group, &key, patch, mode)?);
                    }
                }
                Ok(())
            });
        }
        for (entry, _) in group.entries.iter().zip(&kept).filter(|(entry, kept)| !**kept && entry.slot.holds_code()) {
            self.notes.push(format!("removed the computed {}", &self.text[entry.span.clone()]));
        }
        if kept.contains(&false) || !added.is_empty() {
            self.splices.extend(Source(self.text).resize(group, &kept, &added, None));
        }
    }

    fn check_index(&mut self, key: &str, length: usize) -> Result<(), Skip> {
        if key.parse::<usize>().map_err(|_| "an array has only indexes")? > length {
            self.note("clamped", &format!("the index became {length}, the end of the array"));
        }
        Ok(())
    }

    fn entry(&mut self, group: &Group, entry: &Entry, patch: &Patch, mode: Mode) -> Result<(), Skip> {
        let slot = &entry.slot;
        if matches!(&slot.shape, Shape::Scalar(old) if Some(old) == patch.scalar().as_ref()) {
            return Ok(());
        }
        let in_braces = self.text[slot.span.end..entry.span.end].ends_with('}');
        match group.syntax {
            Syntax::Declarations => {
                let value = self.declaration_value(&entry.key, patch)?;
                self.replace(slot, value);
            }
            // `{ color }` has no value to replace.
            Syntax::Object if slot.span == entry.span && !entry.key.starts_with("...") => {
                let code = self.explicit_code(slot, patch)?;
                self.replace(slot, if code == entry.key { code } else { format!("{}: {code}", entry.key) });
            }
            Syntax::Object | Syntax::Array => self.slot(slot, patch, mode)?,
            Syntax::JsxAttributes if in_braces || slot.holds_code() => self.slot(slot, patch, mode)?,
            Syntax::JsxAttributes | Syntax::HtmlAttributes => {
                let text = self.attribute_value(&entry.key, Some(slot), patch)?;
                self.splices.push(Splice { span: entry.span.start + entry.key.len()..entry.span.end, text });
            }
        }
        Ok(())
    }

    /// Patches a JavaScript or JSON value.
    fn slot(&mut self, slot: &Slot, patch: &Patch, mode: Mode) -> Result<(), Skip> {
        let code = patch.code().filter(|_| self.language == Language::Jsx);
        match (&slot.shape, patch) {
            (Shape::Group(group), Patch::Within(members)) => self.group(group, members, Mode::Merge),
            (Shape::Group(group), Patch::Map(members))
                if group.syntax == Syntax::Object && (code.is_none() || group.find(&members[0].0).is_some()) =>
            {
                self.group(group, members, mode);
            }
            (Shape::Group(group), Patch::List(items)) if group.syntax == Syntax::Array => {
                let members: Vec<_> =
                    items.iter().enumerate().map(|(at, item)| (at.to_string(), item.clone())).collect();
                self.group(group, &members, Mode::Replace);
            }
            _ if slot.holds_code() => {
                let code = self.explicit_code(slot, patch)?;
                self.replace(slot, code);
            }
            (_, Patch::Within(_)) => return Err("it is neither an object nor an array".into()),
            _ => {
                let quote = self.text[slot.span.clone()].chars().next().filter(|c| *c == '\'').unwrap_or('"');
                let text = self.literal(patch, quote, mode)?;
                self.replace(slot, text);
            }
        }
        Ok(())
    }

    fn explicit_code(&self, slot: &Slot, patch: &Patch) -> Result<String, Skip> {
        let old = &self.text[slot.span.clone()];
        let shown = &old[..old.floor_char_boundary(60)];
        patch
            .code()
            .map(str::to_owned)
            .ok_or_else(|| format!("it is computed ({shown}); to replace it, pass {{ code: \"…\" }}"))
    }

    fn new_entry(&mut self, group: &Group, key: &str, patch: &Patch, mode: Mode) -> Result<String, Skip> {
        let single = |entry: &Entry| self.text[entry.slot.span.clone()].starts_with('\'');
        let quote = if self.language == Language::Jsx && group.entries.iter().any(single) { '\'' } else { '"' };
        match group.syntax {
            Syntax::Declarations => Ok(format!(
                "{key}{} {}",
                if key.starts_with('@') { "" } else { ":" },
                self.declaration_value(key, patch)?
            )),
            Syntax::Array => self.literal(patch, quote, mode),
            Syntax::Object => Ok(format!("{}: {}", self.key(key, quote), self.literal(patch, quote, mode)?)),
            _ if !structure::is_name(key) => Err("that is no attribute name".into()),
            Syntax::HtmlAttributes | Syntax::JsxAttributes => {
                Ok(key.to_owned() + &self.attribute_value(key, None, patch)?)
            }
        }
    }

    fn declaration_value(&self, name: &str, patch: &Patch) -> Result<String, Skip> {
        let value = match patch {
            Patch::Number(number) => style::with_unit(name, *number),
            _ => patch.as_text()?.trim().trim_end_matches(';').trim_end().to_owned(),
        };
        let is_name = !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c == '.');
        let is_valid = is_name && (!value.is_empty() || name.starts_with("--")) && css::is_declaration(name, &value);
        if is_valid { Ok(value) } else { Err(format!("`{name}: {value}` would break the syntax")) }
    }

    /// What follows an attribute's name.
    fn attribute_value(&mut self, name: &str, old: Option<&Slot>, patch: &Patch) -> Result<String, Skip> {
        let value = match (self.language, patch) {
            (Language::Html, Patch::Map(members) | Patch::Within(members)) if name == "style" => {
                self.inline_style(old, members)?
            }
            // `aria-hidden` and `data-open` hold the word, where `disabled` is just there.
            (Language::Html, Patch::Bool(_)) if name.contains('-') => patch.as_text()?,
            (_, Patch::Bool(true)) => return Ok(String::new()),
            (Language::Html, _) => patch.as_text()?,
            (_, Patch::Text(text)) if !text.contains('\n') || old.is_some() => text.clone(),
            (_, Patch::Within(_)) if old.is_some() => return Err("it is neither an object nor an array".into()),
            _ => return Ok(format!("={{{}}}", self.literal(patch, '"', Mode::Merge)?)),
        };
        let was_single = old.is_some_and(|slot| self.text[slot.span.clone()].starts_with('\''));
        let quote = if !value.contains('\'') && (was_single || value.contains('"')) { '\'' } else { '"' };
        Ok(format!("={quote}{}{quote}", html::encode(&value, &[quote])))
    }

    /// The text of a `style` attribute, with these declarations patched.
    fn inline_style(&mut self, old: Option<&Slot>, members: &Members) -> Result<String, Skip> {
        let old = old.and_then(|slot| if let Value::Text(text) = slot.value(self.text) { Some(text) } else { None });
        // The empty rule in front makes this one count as written on one line.
        let rule = format!("a{{}}a{{{}}}", old.unwrap_or_default());
        let layout = css::read(&rule, "a{}".len()..rule.len());
        let group = layout.nodes.first().and_then(|node| node.group.as_ref()).filter(|_| layout.blemishes == 0);
        let mut patcher = Patcher { path: self.path.clone(), ..Patcher::new(&rule, Language::Css) };
        patcher.group(group.ok_or("its declarations do not parse")?, members, Mode::Merge);
        self.notes.append(&mut patcher.notes);
        let patched = entries::apply(&rule, &mut patcher.splices);
        Ok(patched["a{}a{".len()..patched.len() - 1].trim().to_owned())
    }

    fn key(&self, key: &str, quote: char) -> String {
        let is_identifier =
            key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_identifier && self.language == Language::Jsx { key.to_owned() } else { quoted(key, quote) }
    }

    /// A new value as JavaScript or JSON, on one line.
    fn literal(&mut self, patch: &Patch, quote: char, mode: Mode) -> Result<String, Skip> {
        if let Some(code) = patch.code().filter(|_| self.language == Language::Jsx) {
            return Ok(code.to_owned());
        }
        match patch {
            Patch::Null => Ok("null".into()),
            Patch::Text(text) => Ok(quoted(text, quote)),
            Patch::Bool(_) | Patch::Number(_) | Patch::Invalid(_) => patch.as_text(),
            Patch::List(items) => self.list(items.iter(), quote),
            Patch::Within(members) if members.iter().all(|(key, _)| key.parse::<usize>().is_ok()) => {
                self.list(members.iter().map(|(_, item)| item).filter(|item| **item != Patch::Null), quote)
            }
            Patch::Map(members) | Patch::Within(members) => {
                let (mut written, in_style) = (Vec::new(), self.in_style());
                for (key, member) in members.iter().filter(|(_, it)| *it != Patch::Null || mode == Mode::Replace) {
                    let key = if in_style { style::script_name(key) } else { key.clone() };
                    self.at(&key, |patcher| {
                        let clamped = if in_style { patcher.clamped(&key, member) } else { None };
                        let value = patcher.literal(clamped.as_ref().unwrap_or(member), quote, mode)?;
                        written.push(format!("{}: {value}", patcher.key(&key, quote)));
                        Ok(())
                    });
                }
                Ok(if written.is_empty() { "{}".into() } else { format!("{{ {} }}", written.join(", ")) })
            }
        }
    }

    fn list<'p>(&mut self, items: impl Iterator<Item = &'p Patch>, quote: char) -> Result<String, Skip> {
        let items: Result<Vec<_>, _> = items.map(|item| self.literal(item, quote, Mode::Replace)).collect();
        Ok(format!("[{}]", items?.join(", ")))
    }

    fn content(&mut self, node: &Node, group: &Group, patch: &Patch) -> Result<(), Skip> {
        let plain = || if *patch == Patch::Null { Ok(String::new()) } else { patch.as_text() };
        let special: &[char] = if self.language == Language::Jsx { &['<', '>', '{', '}'] } else { &['<', '>'] };
        let is_raw = self.language == Language::Html && ["script", "style"].contains(&node.name.as_str());
        let written = match patch.code().filter(|_| self.language == Language::Jsx) {
            Some(code) => code.to_owned(),
            None if is_raw => plain()?,
            None => html::encode(&plain()?, special),
        };
        match &node.text {
            Some(Content::Run(slot)) if slot.holds_code() => self.replace(slot, self.explicit_code(slot, patch)?),
            Some(Content::Run(slot)) if Some(slot.value(self.text)) == patch.scalar() => {}
            Some(Content::Run(slot)) => self.replace(slot, written),
            Some(Content::Verbatim(span)) if Ok(&self.text[span.clone()]) == plain().as_deref() => {}
            Some(Content::Verbatim(span)) => self.splices.push(Splice { span: span.clone(), text: written }),
            Some(Content::Scattered(joined)) if Ok(joined) == plain().as_ref() => {}
            Some(Content::Scattered(_)) => return Err("it is in several runs around other elements; use @edit".into()),
            None if written.is_empty() => {}
            None => self.splices.push(structure::append_text(Source(self.text), self.language, node, group, &written)?),
        }
        Ok(())
    }
}

/// A JavaScript string. With double quotes it is JSON too.
pub fn quoted(text: &str, quote: char) -> String {
    let json = serde_json::Value::from(text).to_string();
    if quote == '"' {
        json
    } else {
        format!("'{}'", json[1..json.len() - 1].replace("\\\"", "\"").replace('\'', "\\'"))
    }
}

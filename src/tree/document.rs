//! One file: its text, and a skeleton of its nodes whose numbers survive edits.
//!
//! Every node's text can be parsed on its own. So a write parses only the node that it changes, before and after, and
//! the skeleton need not hold any value.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::batch::next_batch;
use super::entries::{self, Source, Splice};
use super::layout::{Flaw, Group, Kind, Language, Layout, Node, Seat, Span};
use super::patch::Patcher;
use super::value::{Patch, Value};
use super::{Error, NodeId, structure};
use crate::script::count_lines;

/// A file's nodes in document order, by column, which crosses into JavaScript several times faster than objects do.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    /// Whether insertions or removals have made any node's number differ from its place.
    pub is_renumbered: bool,
    /// The number in each node's id.
    pub numbers: Vec<usize>,
    /// The first letter of each node's kind.
    pub kinds: String,
    /// The selector, tag or key.
    pub names: Vec<Arc<str>>,
    /// The line on which it starts.
    pub lines: Vec<usize>,
    /// The parent's number.
    pub parents: Vec<Option<usize>>,
}

/// What a write did, by node numbers.
#[derive(Debug, Default, Serialize)]
pub struct Change {
    /// The id of the node that was inserted.
    pub inserted: Option<String>,
    /// The nodes whose props may differ now.
    pub touched: Vec<usize>,
    /// The nodes that are gone.
    pub removed: Vec<usize>,
    /// Whether the outline may differ now.
    pub reshaped: bool,
    /// What was clamped or skipped.
    pub notes: Vec<String>,
}

#[derive(Clone)]
struct Bone {
    number: usize,
    kind: Kind,
    name: Arc<str>,
    span: Span,
    parent: Option<usize>,
    seat: Seat,
}

#[derive(Clone)]
pub struct Document {
    path: String,
    language: Language,
    edition: String,
    text: String,
    /// Parents come before their children.
    bones: Vec<Bone>,
    next_number: usize,
}

impl Document {
    /// `spent` holds the editions that were edited, whose ids no longer mean the nodes of their text.
    pub fn parse(path: &str, text: String, spent: &HashSet<String>) -> Result<Self, Error> {
        let unknown = || Error::Refused { place: path.into(), reason: "it is not CSS, HTML, JSX or JSON".into() };
        let language = Language::of(path).ok_or_else(unknown)?;
        let (mut hash, mut edition) = (Sha256::new().chain_update(path).chain_update(&text), String::new());
        while edition.is_empty() || spent.contains(&edition) {
            hash.update(&edition);
            edition = hex::encode(&hash.clone().finalize()[..4]);
        }
        let mut document = Self { path: path.into(), language, edition, text, bones: Vec::new(), next_number: 0 };
        document.bones = document.read(None)?.nodes.into_iter().enumerate().map(|(at, node)| bone(node, at)).collect();
        document.next_number = document.bones.len();
        Ok(document)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn edition(&self) -> &str {
        &self.edition
    }

    pub fn is_empty(&self) -> bool {
        self.bones.is_empty()
    }

    pub fn id(&self, number: usize) -> String {
        NodeId { path: self.path.clone(), number, edition: self.edition.clone() }.to_string()
    }

    pub fn index_of(&self, number: usize) -> Option<usize> {
        let unmoved = self.bones.get(number).is_some_and(|bone| bone.number == number);
        if unmoved { Some(number) } else { self.bones.iter().position(|bone| bone.number == number) }
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        self.bones[index].parent
    }

    pub fn outline(&self) -> Outline {
        let (mut outline, mut line, mut counted) = (Outline::default(), 1, 0);
        for bone in &self.bones {
            line += count_lines(&self.text[counted..bone.span.start]);
            counted = bone.span.start;
            outline.is_renumbered |= bone.number != outline.numbers.len();
            outline.numbers.push(bone.number);
            outline.kinds.push(bone.kind.letter());
            outline.names.push(bone.name.clone());
            outline.lines.push(line);
            outline.parents.push(bone.parent.map(|parent| self.bones[parent].number));
        }
        outline
    }

    pub fn props(&self, index: usize) -> Result<Value, Error> {
        Ok(self.node(index)?.props(&self.text))
    }

    pub fn all_props(&self) -> Result<Vec<Value>, Error> {
        let nodes = self.read(None)?.nodes;
        Ok(nodes.iter().filter(|node| node.group.is_some()).map(|node| node.props(&self.text)).collect())
    }

    pub fn patch(&mut self, index: usize, mut props: Vec<(String, Patch)>, change: &mut Change) -> Result<(), Error> {
        while !props.is_empty() {
            let (node, group) = self.node_and_group(index)?;
            let members = next_batch(&mut props, node.kind, &group);
            let mut patcher = Patcher::new(&self.text, self.language_of(Some(index)));
            patcher.node(&node, &group, &members);
            let Patcher { splices, mut notes, .. } = patcher;
            if let Err(reason) = self.splice(Some(index), splices, change) {
                notes = vec![format!("skipped {}: {reason}", members[0].0)];
            }
            change.notes.extend(notes.iter().map(|note| format!("{}: {note}", self.place(node.span.start))));
        }
        Ok(())
    }

    pub fn insert(
        &mut self,
        name: &str,
        parent: Option<usize>,
        before: Option<usize>,
        props: Vec<(String, Patch)>,
        change: &mut Change,
    ) -> Result<(), Error> {
        let position = before.or(parent).map_or(0, |index| self.bones[index].span.start);
        let holder = parent.map(|parent| self.node_and_group(parent)).transpose()?;
        let number = self.next_number;
        let inserted = self.insertion(name, holder, before).and_then(|splices| self.splice(parent, splices, change));
        let index = inserted.and_then(|()| {
            let only = self.index_of(number).filter(|_| self.next_number == number + 1 && change.removed.is_empty());
            only.filter(|index| self.parent(*index) == parent).ok_or("it would not be one node in that place".into())
        });
        let index = index.map_err(|reason| self.refusal(position, format!("cannot insert {name}: {reason}")))?;
        change.inserted = Some(self.id(number));
        self.patch(index, props, change)
    }

    fn insertion(
        &self,
        name: &str,
        parent: Option<(Node, Group)>,
        before: Option<usize>,
    ) -> Result<Vec<Splice>, String> {
        let (source, before) = (Source(&self.text), before.map(|index| &self.bones[index]));
        let holds_rules = |(node, _): &(Node, Group)| node.kind == Kind::Rule || node.name == "style";
        let in_sheet = self.language == Language::Html && parent.as_ref().is_some_and(holds_rules);
        let language = if in_sheet { Language::Css } else { self.language };
        let text = || structure::empty_node(language, name);
        match (language, parent, before) {
            (Language::Json, Some((_, group)), _) => {
                structure::insert_member(source, &group, name, before.map(|next| next.span.start))
            }
            (Language::Json, None, _) => Err("JSON has one root; give a parent".into()),
            (_, _, Some(next)) if next.seat != Seat::Child => {
                Err("`before` is part of an expression; use @edit".into())
            }
            (_, _, Some(next)) => Ok(vec![structure::insert_before(source, language, next.span.start, &text()?)]),
            (_, Some((node, group)), None) => structure::append_child(source, language, &node, &group, &text()?),
            (Language::Css, None, None) => Ok(vec![structure::append_to_sheet(source, &text()?)]),
            (_, None, None) => Err("only a style sheet can be a parent; give an element".into()),
        }
    }

    pub fn remove(&mut self, index: usize, change: &mut Change) -> Result<(), Error> {
        let Bone { kind, span, parent, seat, .. } = self.bones[index].clone();
        let splices = match (kind, parent) {
            (Kind::Json, None) => return Err(self.refusal(span.start, "JSON needs its root; use fs.remove".into())),
            (Kind::Json, Some(parent)) => {
                structure::remove_member(Source(&self.text), &self.node_and_group(parent)?.1, span.start)
            }
            _ => vec![structure::remove(Source(&self.text), span.clone(), seat)],
        };
        self.splice(parent, splices, change)
            .map_err(|reason| self.refusal(span.start, format!("cannot remove it: {reason}")))
    }

    fn language_of(&self, scope: Option<usize>) -> Language {
        if scope.is_some_and(|index| self.bones[index].kind == Kind::Rule) { Language::Css } else { self.language }
    }

    fn span_of(&self, scope: Option<usize>) -> Span {
        scope.map_or(0..self.text.len(), |index| self.bones[index].span.clone())
    }

    /// Parses one node, or the whole file.
    fn read(&self, scope: Option<usize>) -> Result<Layout, Error> {
        let layout = self.language_of(scope).read(&self.text, self.span_of(scope));
        layout.map_err(|Flaw { offset, reason }| self.refusal(offset, reason))
    }

    fn node(&self, index: usize) -> Result<Node, Error> {
        let node = self.read(Some(index))?.nodes.into_iter().next();
        node.ok_or_else(|| self.refusal(self.bones[index].span.start, "the node does not parse; use @edit".into()))
    }

    fn node_and_group(&self, index: usize) -> Result<(Node, Group), Error> {
        let mut node = self.node(index)?;
        let group = node.group.take().ok_or_else(|| Error::NoNode(self.id(self.bones[index].number)))?;
        Ok((node, group))
    }

    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path, count_lines(&self.text[..self.text.floor_char_boundary(offset)]) + 1)
    }

    fn refusal(&self, offset: usize, reason: String) -> Error {
        Error::Refused { place: self.place(offset), reason }
    }

    /// Applies splices that lie in one node, or anywhere if there is no `scope`, unless they break the syntax.
    fn splice(&mut self, scope: Option<usize>, mut splices: Vec<Splice>, change: &mut Change) -> Result<(), String> {
        let text = entries::apply(&self.text, &mut splices);
        if text == self.text {
            return Ok(());
        }
        // The white space around a node with no end tag is its parent's.
        let mut scope = scope;
        let within = |span: Span| splices.iter().all(|it| span.start <= it.span.start && it.span.end <= span.end);
        while let Some(index) = scope.filter(|_| !within(self.span_of(scope))) {
            scope = self.parent(index);
        }
        let (old, language) = (self.span_of(scope), self.language_of(scope));
        let new = old.start..old.end + text.len() - self.text.len();
        let layout =
            language.read(&text, new.clone()).map_err(|flaw| format!("it would break the syntax ({})", flaw.reason))?;
        let roots: Vec<_> = layout.nodes.iter().filter(|node| node.parent.is_none()).map(|node| &node.span).collect();
        let more_blemishes = layout.blemishes > 0 && self.read(scope).is_ok_and(|old| layout.blemishes > old.blemishes);
        let ends_style = language != self.language && text[new.clone()].to_ascii_lowercase().contains("</style");
        if more_blemishes || ends_style || (scope.is_some() && roots != [&new]) {
            return Err("it would break the syntax".into());
        }
        change.reshaped |= splices.iter().any(|it| count_lines(&it.text) != count_lines(&self.text[it.span.clone()]));
        self.graft(scope, layout.nodes, &splices, text.len() as isize - self.text.len() as isize, change);
        self.text = text;
        Ok(())
    }

    /// Puts the reparsed `nodes` in place of the scope's bones. A node whose first byte survived keeps its number.
    fn graft(
        &mut self,
        scope: Option<usize>,
        nodes: Vec<Node>,
        splices: &[Splice],
        growth: isize,
        change: &mut Change,
    ) {
        let (first, end) = (scope.unwrap_or(0), self.span_of(scope).end);
        let count = self.bones[first..].partition_point(|bone| bone.span.start < end);
        let mut survivors = HashMap::new();
        for bone in &self.bones[first..first + count] {
            match moved(bone.span.start, splices) {
                Some(start) => drop(survivors.insert(start, (bone.number, bone.name.clone()))),
                None => change.removed.push(bone.number),
            }
        }
        let mut grafted = Vec::with_capacity(nodes.len());
        for node in nodes {
            let mut bone = bone(node, self.next_number);
            bone.parent = bone.parent.map(|parent| first + parent);
            if let Some(root) = scope.filter(|_| grafted.is_empty()).map(|index| &self.bones[index]) {
                bone = Bone { span: bone.span, ..root.clone() };
            }
            let survivor = survivors.remove(&bone.span.start);
            change.reshaped |= survivor.as_ref().is_none_or(|(_, name)| *name != bone.name);
            bone.number = survivor.map_or(self.next_number, |(number, _)| number);
            self.next_number = self.next_number.max(bone.number + 1);
            change.touched.push(bone.number);
            grafted.push(bone);
        }
        change.removed.extend(survivors.into_values().map(|(number, _)| number));
        change.reshaped |= !change.removed.is_empty();
        let shift = |position: usize| position.saturating_add_signed(growth);
        for later in &mut self.bones[first + count..] {
            later.span = shift(later.span.start)..shift(later.span.end);
            later.parent =
                later.parent.map(|parent| if parent < first { parent } else { parent + grafted.len() - count });
        }
        let mut ancestor = scope.and_then(|index| self.parent(index));
        while let Some(bone) = ancestor.map(|index| &mut self.bones[index]) {
            bone.span.end = shift(bone.span.end);
            change.touched.push(bone.number);
            ancestor = bone.parent;
        }
        self.bones.splice(first..first + count, grafted);
    }
}

fn bone(Node { kind, name, span, parent, seat, .. }: Node, number: usize) -> Bone {
    Bone { number, kind, name: name.into(), span, parent, seat }
}

/// Where the byte at `position` is after the sorted splices, unless one of them replaced it.
fn moved(position: usize, splices: &[Splice]) -> Option<usize> {
    let mut earlier = splices.iter().take_while(|splice| splice.span.start <= position);
    earlier.try_fold(position, |at, it| (it.span.end <= position).then(|| at + it.text.len() - it.span.len()))
}

//! An app's source as one document: CSS rules, HTML and JSX elements, JSON objects and arrays.
//!
//! `css`, `html` and `jsx` read text into one `layout`, which says where each value is written. `batch`, `patch` and
//! `structure` turn a change into splices of that text, a `document` applies and verifies them, and [`Tree`] keeps the
//! documents in step with the disk.

mod batch;
mod css;
mod document;
mod entries;
mod html;
mod jsx;
mod layout;
mod patch;
mod search;
mod structure;
mod style;
mod value;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use globset::GlobBuilder;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use self::document::Document;
pub use self::document::{Change, Outline};
pub use self::layout::Kind;
use self::layout::Language;
pub use self::search::{Found, Wanted};
pub use self::value::{Patch, Value};
use crate::sandbox::{Files, FilesError, Problem};

/// Why the tree refused a call.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file is not what it was when the node was found.
    #[error("{0} was changed by other means, so this node is stale; find it again with tree.walk")]
    Stale(String),
    /// The node was removed, or never was.
    #[error("there is no node {0}; it may have been removed")]
    NoNode(String),
    /// The file cannot be read as a tree, or the change would break it.
    #[error("{place}: {reason}")]
    Refused {
        /// The file, with `:line` where it is known.
        place: String,
        /// Why.
        reason: String,
    },
    /// The pattern is malformed.
    #[error(transparent)]
    Glob(#[from] globset::Error),
    /// The file could not be read or written. [`FilesError::is_ours`] says whose fault that is.
    #[error(transparent)]
    Files(#[from] FilesError),
    /// The call was cancelled.
    #[error("cancelled")]
    Cancelled,
}

/// Names a node, as `src/App.tsx#12@5f3a9c01`. It outlives the tree's own writes, and no other change to the file.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct NodeId {
    path: String,
    number: usize,
    /// A hash of the file as it was loaded.
    edition: String,
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}#{}@{}", self.path, self.number, self.edition)
    }
}

impl FromStr for NodeId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self, Error> {
        let parsed = id.rsplit_once('#').and_then(|(path, rest)| {
            let (number, edition) = rest.split_once('@')?;
            Some(Self { path: path.to_owned(), number: number.parse().ok()?, edition: edition.to_owned() })
        });
        parsed.ok_or_else(|| Error::NoNode(id.to_owned()))
    }
}

impl TryFrom<String> for NodeId {
    type Error = Error;

    fn try_from(id: String) -> Result<Self, Error> {
        id.parse()
    }
}

/// The files that a walk covers.
#[derive(Debug, Default, Serialize)]
pub struct Listing {
    /// The path and edition of each one that has nodes, sorted.
    pub files: Vec<(String, String)>,
    /// Which files were left out, and why.
    pub notes: Vec<String>,
}

/// Where a new node goes.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Position {
    /// Last in this node.
    Inside(NodeId),
    /// Just before this node.
    Before(NodeId),
    /// Last in this style sheet.
    InFile(String),
}

/// The parsed files of one app. A file is parsed when it is first needed, and again when it has changed on disk.
pub struct Tree {
    files: Files,
    documents: HashMap<String, Document>,
    /// The editions that were written to. A file that is restored to such a text must not revive the old ids.
    spent: HashSet<String>,
}

impl Tree {
    /// An empty tree over these files.
    pub fn new(files: Files) -> Self {
        Self { files, documents: HashMap::new(), spent: HashSet::new() }
    }

    /// Brings up to date the files that match `glob` and can hold nodes of `kind`. A glob with no `/` matches names.
    pub fn load(
        &mut self,
        glob: Option<&str>,
        kind: Option<Kind>,
        cancel: &CancellationToken,
    ) -> Result<Listing, Error> {
        let paths = self.paths(glob, kind)?;
        let refresh = |path: &String| if cancel.is_cancelled() { Err(Error::Cancelled) } else { self.reread(path) };
        let reread: Vec<_> = paths.par_iter().map(refresh).collect();
        let mut listing = Listing::default();
        for (path, result) in paths.into_iter().zip(reread) {
            match result {
                Ok(document) => self.documents.extend(document.map(|document| (path.clone(), document))),
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => {
                    listing.notes.push(format!("left out {error}"));
                    self.documents.remove(&path);
                }
            }
            if let Some(document) = self.documents.get(&path).filter(|document| !document.is_empty()) {
                listing.files.push((path, document.edition().to_owned()));
            }
        }
        Ok(listing)
    }

    /// Whether the node exists in the file as it is on disk. A stale id is an error.
    pub fn contains(&mut self, id: &NodeId) -> Result<bool, Error> {
        match self.current(&id.path, Some(&id.edition)) {
            Ok(document) => Ok(document.index_of(id.number).is_some()),
            Err(Error::Files(FilesError { problem: Problem::NotFound, .. })) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The structure of the loaded file that `id` belongs to.
    pub fn outline(&self, id: &NodeId) -> Result<Outline, Error> {
        Ok(self.loaded(id)?.outline())
    }

    /// The props of one loaded node.
    pub fn props(&self, id: &NodeId) -> Result<Value, Error> {
        let document = self.loaded(id)?;
        document.props(index_of(document, id)?)
    }

    /// The props of each node in the file that `id` belongs to, in the outline's order. Of JSON only the root's are
    /// given, since they hold all the others.
    pub fn all_props(&self, id: &NodeId) -> Result<Vec<Value>, Error> {
        self.loaded(id)?.all_props()
    }

    /// Applies what it can of `props`, whose keys may be dot paths, and notes the rest.
    pub fn patch(&mut self, id: &NodeId, props: Vec<(String, Patch)>) -> Result<Change, Error> {
        self.change(&id.path, Some(&id.edition), |document, change| {
            document.patch(index_of(document, id)?, props, change)
        })
    }

    /// Adds a node: a selector, a tag or a key.
    pub fn insert(&mut self, name: &str, position: &Position, props: Vec<(String, Patch)>) -> Result<Change, Error> {
        let (path, edition) = match position {
            Position::Inside(id) | Position::Before(id) => (id.path.as_str(), Some(id.edition.as_str())),
            Position::InFile(path) => (path.trim_start_matches("./"), None),
        };
        self.change(path, edition, |document, change| {
            let (parent, before) = match position {
                Position::Inside(id) => (Some(index_of(document, id)?), None),
                Position::Before(id) => index_of(document, id).map(|index| (document.parent(index), Some(index)))?,
                Position::InFile(_) => (None, None),
            };
            document.insert(name, parent, before, props, change)
        })
    }

    /// Removes a node and all that is in it.
    pub fn remove(&mut self, id: &NodeId) -> Result<Change, Error> {
        self.change(&id.path, Some(&id.edition), |document, change| document.remove(index_of(document, id)?, change))
    }

    /// Lets `edit` change a document, and writes it if it did. On an error neither it nor the file changes.
    fn change(
        &mut self,
        path: &str,
        edition: Option<&str>,
        edit: impl FnOnce(&mut Document, &mut Change) -> Result<(), Error>,
    ) -> Result<Change, Error> {
        let files = self.files.clone();
        let document = self.current(path, edition)?;
        let (mut draft, mut change) = (document.clone(), Change::default());
        edit(&mut draft, &mut change)?;
        if draft.text() != document.text() {
            files.write(draft.path(), draft.text())?;
            let edition = draft.edition().to_owned();
            *document = draft;
            self.spent.insert(edition);
        }
        Ok(change)
    }

    fn paths(&self, glob: Option<&str>, kind: Option<Kind>) -> Result<Vec<String>, Error> {
        let glob = glob.map(|glob| glob.trim_start_matches("./"));
        let pattern = glob.map(|glob| if glob.contains('/') { glob.to_owned() } else { format!("**/{glob}") });
        let matcher = pattern.map(|it| GlobBuilder::new(&it).literal_separator(true).build()).transpose()?;
        let matcher = matcher.map(|glob| glob.compile_matcher());
        let is_generated = |path: &str| path.ends_with("package-lock.json") || path.contains(".min.");
        let paths = self.files.walk()?.into_iter().filter_map(|path| path.into_os_string().into_string().ok());
        let wanted = paths.filter(|path| {
            Language::of(path).is_some_and(|language| kind.is_none_or(|kind| language.holds(kind)))
                && matcher.as_ref().is_none_or(|matcher| matcher.is_match(Path::new(path)))
                && (!is_generated(path) || glob == Some(path))
        });
        Ok(wanted.collect())
    }

    /// Parses the file, unless it is loaded as it is on disk.
    fn reread(&self, path: &str) -> Result<Option<Document>, Error> {
        let text = self.files.read_text(path)?;
        let unchanged = self.documents.get(path).is_some_and(|document| document.text() == text);
        if unchanged { Ok(None) } else { Document::parse(path, text, &self.spent).map(Some) }
    }

    /// The file as it is on disk, which must be of this edition if one is given.
    fn current(&mut self, path: &str, edition: Option<&str>) -> Result<&mut Document, Error> {
        let stale = || Error::Stale(path.to_owned());
        match self.reread(path) {
            Ok(document) => self.documents.extend(document.map(|document| (path.to_owned(), document))),
            Err(Error::Refused { .. }) if edition.is_some() => return Err(stale()),
            Err(error) => return Err(error),
        }
        self.documents
            .get_mut(path)
            .filter(|it| edition.is_none_or(|edition| it.edition() == edition))
            .ok_or_else(stale)
    }

    fn loaded(&self, id: &NodeId) -> Result<&Document, Error> {
        self.documents
            .get(&id.path)
            .filter(|it| it.edition() == id.edition)
            .ok_or_else(|| Error::Stale(id.path.clone()))
    }
}

fn index_of(document: &Document, id: &NodeId) -> Result<usize, Error> {
    document.index_of(id.number).ok_or_else(|| Error::NoNode(id.to_string()))
}

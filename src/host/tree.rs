//! `tree`: the app's source as one document. Nodes cross into JavaScript a file at a time.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Host;
use crate::script::{Fault, Global};
use crate::tree::{Change, Error, Kind, Listing, NodeId, Outline, Patch, Position, Tree, Value};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
enum Call {
    Load { glob: Option<String>, kind: Option<Kind> },
    Contains { id: NodeId },
    Outline { id: NodeId },
    Props { id: NodeId },
    AllProps { id: NodeId },
    Patch { id: NodeId, props: Vec<(String, Patch)> },
    Insert { name: String, position: Position, props: Vec<(String, Patch)> },
    Remove { id: NodeId },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Listing(Listing),
    Contains(bool),
    Outline(Outline),
    Props(Value),
    AllProps(Vec<Value>),
    Change(Change),
}

pub(super) fn global(host: &Arc<Host>) -> Global {
    let host = Arc::clone(host);
    Global::new(include_str!("tree.js"), move |call| {
        handle(&host, &mut host.tree.lock(), call).map_err(|error| match error {
            Error::Cancelled => Fault::Halt,
            Error::Files(error) if error.is_ours() => host.halt(error),
            error => Fault::Throw(format!("tree: {error}")),
        })
    })
}

fn handle(host: &Host, tree: &mut Tree, call: Call) -> Result<Reply, Error> {
    match call {
        Call::Load { glob, kind } => tree.load(glob.as_deref(), kind, &host.cancel()).map(Reply::Listing),
        Call::Contains { id } => tree.contains(&id).map(Reply::Contains),
        Call::Outline { id } => tree.outline(&id).map(Reply::Outline),
        Call::Props { id } => tree.props(&id).map(Reply::Props),
        Call::AllProps { id } => tree.all_props(&id).map(Reply::AllProps),
        Call::Patch { id, props } => tree.patch(&id, props).map(Reply::Change),
        Call::Insert { name, position, props } => tree.insert(&name, &position, props).map(Reply::Change),
        Call::Remove { id } => tree.remove(&id).map(Reply::Change),
    }
}

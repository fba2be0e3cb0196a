//! `store`: JSON that survives from one program to the next.

use std::sync::Arc;

use serde::Deserialize;

use super::Host;
use crate::script::{Fault, Global};

/// It is stored again with every turn that changes it.
const MAX_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
enum Call {
    Load,
    Save { json: String },
}

pub(super) fn global(host: &Arc<Host>) -> Global {
    let host = Arc::clone(host);
    Global::new(include_str!("store.js"), move |call| match call {
        Call::Load => Ok(host.store.lock().clone()),
        Call::Save { json } if json.len() > MAX_BYTES => Err(Fault::Throw("it is over the limit of 1 MiB".into())),
        Call::Save { json } => {
            *host.store.lock() = Some(json);
            Ok(None)
        }
    })
}

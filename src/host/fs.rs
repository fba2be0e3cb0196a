//! `fs`.

use std::sync::Arc;

use super::Host;
use crate::script::Global;

pub(super) fn global(_host: &Arc<Host>) -> Option<Global> {
    None
}

/// Carries out an `@file` or `@edit` block, and may give a warning.
pub(super) fn apply(_host: &Host, _block: &crate::script::Block) -> Result<Option<String>, crate::script::Fault> {
    Err(crate::script::Fault::Throw("files cannot be written here".into()))
}

//! `tree`.

use std::sync::Arc;

use super::Host;
use crate::script::Global;

pub(super) fn global(_host: &Arc<Host>) -> Option<Global> {
    None
}

//! `git`: the generator's own commits, which the harness makes for it.

use std::sync::Arc;

use super::Host;
use super::watch::Effect;
use crate::script::{Caller, Fault, Global};
use crate::workspace::LeftOut;

const MAX_MESSAGE_BYTES: usize = 16 << 10;

pub(super) fn global(host: &Arc<Host>) -> Global {
    let host = Arc::clone(host);
    Global::with_caller(include_str!("git.js"), move |message: String, caller| commit(&host, &message, caller))
}

fn commit(host: &Host, message: &str, caller: &Caller) -> Result<String, Fault> {
    host.admit(Effect::Shell, "`git.commit`")?;
    let Some(workspace) = &host.workspace else {
        return Err(Fault::Throw(
            "git.commit: this folder is not a run's app, so commits are left to its owner".into(),
        ));
    };
    if message.trim().is_empty() || message.len() > MAX_MESSAGE_BYTES {
        return Err(Fault::Throw("git.commit: give a message that is not empty, of at most 16 KiB".into()));
    }
    let committed = workspace.commit(message).map_err(|error| host.halt(error))?;
    if !committed.new {
        caller.print("git.commit: nothing has changed");
    }
    LeftOut::name_notable(&committed.left_out).inspect(|names| caller.print(&format!("git.commit: left out {names}")));
    Ok(committed.id.short().into())
}

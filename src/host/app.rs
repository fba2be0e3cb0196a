//! `app`: the address, restart and logs of the app under construction or test.

use std::sync::Arc;

use parking_lot::MutexGuard;
use serde::Deserialize;

use super::Host;
use super::watch::Effect;
use crate::app::{App, Error};
use crate::script::{Fault, Global};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Call {
    Url { service: Option<String> },
    Restart { empty_data: bool },
    Logs { service: Option<String> },
}

pub(super) fn global(host: &Arc<Host>) -> Global {
    let host = Arc::clone(host);
    Global::new(include_str!("app.js"), move |call| match call {
        Call::Url { service } => {
            let url = host.started_app()?.url(service.as_deref()).map_err(|error| host.app_fault(error))?;
            Ok(url.as_str().trim_end_matches('/').to_owned())
        }
        Call::Restart { empty_data } => restart(&host, empty_data).map(|()| String::new()),
        Call::Logs { service } => logs(&host, service.as_deref()),
    })
}

impl Host {
    /// The app, once it is up.
    pub(super) fn started_app(&self) -> Result<MutexGuard<'_, App>, Fault> {
        let mut app = self.app();
        app.start(&self.cancel()).map_err(|error| self.app_fault(error))?;
        Ok(app)
    }

    /// What an error of the app does to a program. A wrong call is not held against the app.
    pub(super) fn app_fault(&self, error: Error) -> Fault {
        match error {
            Error::Misuse(problem) => Fault::Throw(problem),
            other => self.fault(other.into()),
        }
    }
}

fn restart(host: &Host, empty_data: bool) -> Result<(), Fault> {
    let (effect, call) = match empty_data {
        true => (Effect::Shell, "`app.restart({ emptyData: true })`"),
        false => (Effect::Navigate, "`app.restart`"),
    };
    if !host.admit(effect, call)? {
        return Ok(());
    }
    host.settle()?;
    // An agent restarts an app to mend a crash. A check must not hide one that way.
    let is_check = host.watch().trace().phase.is_some();
    let death = host.app().died().filter(|_| is_check);
    if let Some(death) = death {
        return Err(host.app_fault(Error::App(death)));
    }
    let restarted = host.app().restart(empty_data, &host.cancel());
    restarted.map_err(|error| host.app_fault(error))
}

/// Logs are most wanted when the app is down, so this starts it only if it has never been started.
fn logs(host: &Host, service: Option<&str>) -> Result<String, Fault> {
    let has_services = !host.app().origins().is_empty();
    let app = if has_services { host.app() } else { host.started_app()? };
    let logs = app.logs(service).map_err(|error| host.app_fault(error))?;
    Ok(console::strip_ansi_codes(&logs).into_owned())
}

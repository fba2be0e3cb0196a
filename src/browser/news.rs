//! What happened in the page apart from what was asked for.

use std::fmt;

use super::monitor::Dialog;
use crate::domain::sensor::{Observation, Sensor};

/// Distinct incidents that are kept. A page that throws on every frame repeats itself, and is counted instead.
const MOST_KEPT: usize = 200;
const MOST_SHOWN: usize = 12;

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Incident {
    /// An uncaught exception or unhandled rejection. A crash and a hang are among them.
    PageError {
        /// The error's own words.
        message: String,
        /// The script's path and line.
        source: Option<String>,
    },
    /// A call of `console.error`.
    ConsoleError(String),
    /// A request to one of the app's origins that failed.
    FailedRequest {
        /// The method and the path.
        request: String,
        /// `None` if no response came.
        status: Option<u16>,
        /// The status in words, or the network's error.
        reason: String,
    },
    /// A dialog, which was answered at once.
    Dialog(Dialog),
    /// The page shows nothing.
    Blank,
    /// Not a fault of the app: a pop-up, a download, something that was blocked.
    Notice(String),
}

impl Incident {
    /// As a sensor reports it, if one does.
    pub fn observation(&self) -> Option<Observation> {
        let (sensor, message, source) = match self {
            Self::PageError { message, source } => (Sensor::PageError, message.clone(), source.clone()),
            Self::ConsoleError(message) => (Sensor::ConsoleError, message.clone(), None),
            Self::FailedRequest { request, reason, .. } => {
                (Sensor::FailedRequest, format!("{request}: {reason}"), None)
            }
            Self::Blank => (Sensor::BlankPage, self.to_string(), None),
            Self::Dialog(_) | Self::Notice(_) => return None,
        };
        Some(Observation { sensor, message, element: None, source })
    }

    /// Whether it is an uncaught error or a blank page, either of which fails a check.
    pub fn is_crash(&self) -> bool {
        matches!(self, Self::PageError { .. } | Self::Blank)
    }

    /// Whether the app's own server answered with a 5xx.
    pub fn is_server_error(&self) -> bool {
        matches!(self, Self::FailedRequest { status: Some(500..), .. })
    }
}

impl fmt::Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PageError { message, source: Some(source) } => write!(f, "uncaught {message} ({source})"),
            Self::PageError { message, source: None } => write!(f, "uncaught {message}"),
            Self::ConsoleError(message) => write!(f, "console.error: {message}"),
            Self::FailedRequest { request, reason, .. } => write!(f, "failed request {request}: {reason}"),
            Self::Dialog(Dialog { kind, message, accepted }) => {
                write!(f, "{kind} dialog {message:?} was {}", if *accepted { "accepted" } else { "dismissed" })
            }
            Self::Blank => f.write_str("the page is blank"),
            Self::Notice(notice) => f.write_str(notice),
        }
    }
}

/// Incidents in the order of their first occurrence, each with a count. It displays as one line for each.
#[derive(Clone, Debug, Default)]
pub struct News(Vec<(Incident, u32)>);

impl News {
    /// Whether nothing happened.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each distinct incident.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Incident> {
        self.0.iter().map(|(incident, _)| incident)
    }

    pub(super) fn add(&mut self, incident: Incident) {
        // Noise must not crowd out the first crash, on which a verdict hangs.
        let is_first_of = |sort: fn(&Incident) -> bool| sort(&incident) && !self.iter().any(sort);
        let has_room =
            self.0.len() < MOST_KEPT || is_first_of(Incident::is_crash) || is_first_of(Incident::is_server_error);
        match self.0.iter_mut().find(|(known, _)| *known == incident) {
            Some((_, count)) => *count = count.saturating_add(1),
            None if has_room => self.0.push((incident, 1)),
            None => {}
        }
    }

    /// Each occurrence of a refused connection, and for each at most one of the error with which `fetch` then fails.
    pub(super) fn refusals(&self) -> Vec<Incident> {
        let each = || self.0.iter().flat_map(|(incident, count)| std::iter::repeat_n(incident, *count as usize));
        let is_refusal = |one: &&Incident| matches!(one, Incident::FailedRequest { reason, .. } if reason == "net::ERR_CONNECTION_REFUSED");
        let is_echo = |one: &&Incident| match one {
            Incident::PageError { message, .. } | Incident::ConsoleError(message) => {
                message.contains("TypeError: Failed to fetch")
            }
            _ => false,
        };
        let refused = each().filter(is_refusal);
        refused.clone().chain(each().filter(is_echo).take(refused.count())).cloned().collect()
    }

    /// Takes one occurrence back.
    pub(super) fn retract(&mut self, incident: &Incident) {
        self.0.retain_mut(|(known, count)| {
            *count -= u32::from(known == incident);
            *count > 0
        });
    }
}

impl fmt::Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries: Vec<_> = self.0.iter().collect();
        if entries.len() > MOST_SHOWN {
            entries.sort_by_key(|(incident, _)| !incident.is_crash());
        }
        let line = |(incident, count): &(Incident, u32)| match count {
            1 => incident.to_string(),
            _ => format!("{incident} (×{count})"),
        };
        let mut lines: Vec<String> = entries.into_iter().take(MOST_SHOWN).map(line).collect();
        if self.0.len() > MOST_SHOWN {
            lines.push(format!("and {} more; page.audit() lists them", self.0.len() - MOST_SHOWN));
        }
        f.write_str(&lines.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_does_not_crowd_out_a_crash() {
        let mut news = News::default();
        (0..1000).for_each(|n| news.add(Incident::ConsoleError(n.to_string())));
        news.add(Incident::PageError { message: "TypeError: x".into(), source: None });
        assert!(news.to_string().starts_with("uncaught TypeError: x\n"));
    }

    #[test]
    fn a_refused_connection_accounts_for_one_failed_fetch_and_nothing_else() {
        let thrown = |message: &str| Incident::PageError { message: message.into(), source: None };
        let failed =
            |why| Incident::FailedRequest { request: "GET /".into(), status: None, reason: format!("net::{why}") };
        let (refused, echo) = (failed("ERR_CONNECTION_REFUSED"), thrown("TypeError: Failed to fetch"));
        let mut news = News::default();
        for incident in [&thrown("TypeError: x"), &failed("ERR_EMPTY_RESPONSE"), &echo, &refused, &echo] {
            news.add(incident.clone());
        }
        assert_eq!(news.refusals(), [refused, echo]);
    }
}

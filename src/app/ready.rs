//! Waits until a service that has just been started is up, or certainly will not be.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use tokio_util::sync::CancellationToken;
use url::{Position, Url};

use super::manifest::Ready;
use crate::sandbox::Process;

const TIMEOUT: Duration = Duration::from_secs(120);
/// How long a service that is up may give a wrong answer, or listen elsewhere, before that is taken as final.
const PATIENCE: Duration = Duration::from_secs(10);
/// A server that holds a connection this long is there to stay, though it may still be compiling.
const KNOCK_PATIENCE: Duration = Duration::from_secs(1);
const QUICKEST_POLL: Duration = Duration::from_millis(3);
const SLOWEST_POLL: Duration = Duration::from_millis(40);
/// PostgreSQL's request for a session of protocol 3.0, as the user `postgres`.
const POSTGRES_GREETING: &[u8] = b"\0\0\0\x17\0\x03\0\0user\0postgres\0\0";
/// Its code for "the database system is starting up".
const POSTGRES_STARTING: &str = "C57P03";

static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:local:|(?:listening|running|serving)\b.{0,12}\b(?:on|at)\b).{0,30}?(?::|port )(\d{4,5})\b")
        .expect("the pattern is a constant")
});

/// Why a service is not up.
pub(super) enum Failure {
    Cancelled,
    /// The end of a sentence about the service.
    Because(String),
}

/// What to ask a port.
#[derive(Clone, Copy)]
pub(super) enum Probe<'a> {
    Connect,
    /// Any answer will do. Vite listens on its port for a moment to see if it is free, and drops whoever has connected.
    Knock,
    /// It listens a moment before it lets anyone in.
    Postgres,
    Get(&'a str),
}

enum Answer {
    Up,
    NotYet,
    Status(u16),
}

impl<'a> Probe<'a> {
    pub fn new(ready: &'a Ready, script: &str, speaks_http: bool) -> Self {
        match ready {
            Ready::Path(path) => Self::Get(path),
            Ready::Listening if runs_postgres(script) => Self::Postgres,
            Ready::Listening if speaks_http => Self::Knock,
            Ready::Listening => Self::Connect,
        }
    }

    pub fn wait(self, process: &mut Process, address: SocketAddr, cancel: &CancellationToken) -> Result<(), Failure> {
        let started = Instant::now();
        let mut wrong_since = None;
        loop {
            if cancel.is_cancelled() {
                return Err(Failure::Cancelled);
            }
            if let Some(code) = process.try_wait() {
                let hint = if code == 0 { " (a service must stay in the foreground)" } else { "" };
                return Err(Failure::Because(format!("exited with status {code}{hint} before it was ready")));
            }
            let answer = self.ask(address, started + TIMEOUT, cancel);
            let waited = started.elapsed();
            let why = match (answer, self) {
                (Ok(Answer::Up), _) => return Ok(()),
                (Ok(Answer::Status(status)), Self::Get(path)) => {
                    // 503 is how a server says that it is still starting.
                    let is_final = status != 503 && wrong_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
                    (is_final || waited > TIMEOUT).then(|| format!("answers {status} at its `ready` path {path}"))
                }
                (Err(error), _) if error.kind() == io::ErrorKind::ConnectionRefused && waited > PATIENCE => {
                    not_listening(&process.logs(), address, waited)
                }
                _ => (waited > TIMEOUT).then(|| format!("gave no answer within {} s", TIMEOUT.as_secs())),
            };
            if let Some(why) = why {
                return Err(Failure::Because(why));
            }
            std::thread::sleep((waited / 100).clamp(QUICKEST_POLL, SLOWEST_POLL));
        }
    }

    fn ask(self, address: SocketAddr, deadline: Instant, cancel: &CancellationToken) -> io::Result<Answer> {
        let mut stream = TcpStream::connect_timeout(&address, SLOWEST_POLL)?;
        match self {
            Self::Connect => Ok(Answer::Up),
            Self::Knock => match get(stream, "/favicon.ico", Instant::now() + KNOCK_PATIENCE, cancel) {
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
                _ => Ok(Answer::Up),
            },
            Self::Postgres => {
                stream.write_all(POSTGRES_GREETING)?;
                let reply = first_bytes(&mut stream, deadline, cancel)?;
                Ok(if reply.contains(POSTGRES_STARTING) { Answer::NotYet } else { Answer::Up })
            }
            Self::Get(path) => {
                let url = Url::parse(&format!("http://{address}{path}")).map_err(io::Error::other)?;
                let reply = get(stream, &url[Position::BeforePath..Position::AfterQuery], deadline, cancel)?;
                Ok(match reply.split_whitespace().nth(1).and_then(|status| status.parse().ok()) {
                    Some(..400) => Answer::Up,
                    Some(status) => Answer::Status(status),
                    None => Answer::NotYet,
                })
            }
        }
    }
}

/// Whether a script starts the server. `postgres` is also the usual name of a user and of a database.
fn runs_postgres(script: &str) -> bool {
    script.split(['\n', ';', '&', '|']).any(|command| {
        let words: Vec<_> = [""].into_iter().chain(command.split_whitespace()).collect();
        words.windows(3).any(|around| {
            let (before, word, after) = (around[0], around[1].trim_matches(['"', '(']), around[2]);
            let is_program = word.rsplit('/').next() == Some("postgres") && !word.contains([':', '=']);
            let is_value = before.starts_with('-') && before != "--";
            is_program && !is_value && after.starts_with('-')
        })
    })
}

/// The start of the response.
fn get(mut stream: TcpStream, target: &str, deadline: Instant, cancel: &CancellationToken) -> io::Result<String> {
    let host = stream.peer_addr()?;
    let request = format!("GET {target} HTTP/1.1\r\nHost: {host}\r\nAccept: */*\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes())?;
    let reply = first_bytes(&mut stream, deadline, cancel)?;
    // Hanging up on the rest would put a broken pipe in the app's log.
    let _ = io::copy(&mut stream.take(1 << 20), &mut io::sink());
    Ok(reply)
}

fn not_listening(logs: &str, address: SocketAddr, waited: Duration) -> Option<String> {
    let port = address.port().to_string();
    match ANNOUNCEMENT.captures(logs) {
        Some(other) if !logs.contains(&format!(":{port}")) && other[1] != port => {
            Some(format!("listens on port {}, and must listen on $PORT ({port})", &other[1]))
        }
        _ => (waited > TIMEOUT)
            .then(|| format!("did not listen on $HOST:$PORT ({address}) within {} s", TIMEOUT.as_secs())),
    }
}

/// A development server may compile for a long time before it answers.
fn first_bytes(stream: &mut TcpStream, deadline: Instant, cancel: &CancellationToken) -> io::Result<String> {
    stream.set_read_timeout(Some(SLOWEST_POLL))?;
    let mut bytes = [0; 512];
    loop {
        match stream.read(&mut bytes) {
            Err(error)
                if error.kind() == io::ErrorKind::WouldBlock && !cancel.is_cancelled() && Instant::now() < deadline => {
            }
            result => return Ok(String::from_utf8_lossy(&bytes[..result?]).into_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_postgresql_server_is_told_from_its_clients() {
        for script in [
            "initdb -U postgres -D pg --no-sync\npostgres -D pg",
            "exec postgres -D pg",
            "initdb pg && \"$(pg_config --bindir)/postgres\" -D pg",
        ] {
            assert!(runs_postgres(script), "{script}");
        }
        for script in ["psql -U postgres -f a.sql; node a", "psql \"postgresql://app@$HOST/postgres\" -f a.sql"] {
            assert!(!runs_postgres(script), "{script}");
        }
    }

    #[test]
    fn a_service_that_announces_another_port_is_not_waited_for() {
        let judge = |logs| not_listening(logs, ([127, 0, 0, 1], 21_000).into(), PATIENCE);
        for logs in
            ["Uvicorn running on http://127.0.0.1:8000", "  Local:   http://localhost:5173/", "Listening on port 3000"]
        {
            assert!(judge(logs).is_some_and(|why| why.contains("must listen on $PORT (21000)")), "{logs}");
        }
        for logs in ["allowed origin http://localhost:5173", "Running on http://127.0.0.1:21000", "compiling"] {
            assert_eq!(judge(logs), None, "{logs}");
        }
    }
}

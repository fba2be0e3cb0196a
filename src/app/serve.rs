//! Serves a folder as it is, on loopback, from inside this process.

use std::fs::File;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::serve::ListenerExt;
use futures_util::stream;
use percent_encoding::percent_decode_str;
use tokio::runtime::Handle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Error;
use crate::sandbox::Files;

const INDEX: &str = "index.html";
const MOUNT_POINTS: [&str; 3] = [r#"<div id="root"></div>"#, r#"<div id="app"></div>"#, "<app-root></app-root>"];
const CHUNK_BYTES: u64 = 1 << 20;
const STOP_PATIENCE: Duration = Duration::from_secs(5);

/// Stops when it is dropped.
pub(super) struct StaticServer {
    stop: DropGuard,
    /// Disconnects when the listener has closed.
    closed: Receiver<()>,
}

struct Site {
    files: Files,
    folder: PathBuf,
}

impl StaticServer {
    /// Serves the first of `folders` that holds an `index.html`.
    pub fn start(files: Files, folders: &[PathBuf], address: SocketAddr, runtime: &Handle) -> Result<Self, Error> {
        let Some(folder) = folders.iter().find(|folder| files.exists(folder.join(INDEX))).cloned() else {
            let names: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
            return Err(Error::App(format!("there is no {INDEX} to serve in any of: {}", names.join(", "))));
        };
        let _within = runtime.enter();
        let (listening, closed) = mpsc::channel();
        let listener = TcpListener::bind(address)
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
            .and_then(tokio::net::TcpListener::from_std)
            .map_err(|cause| Error::Ours(format!("cannot serve the app on {address}: {cause}")))?
            .tap_io(move |stream| {
                let _dropped_with_the_listener = &listening;
                // Otherwise a body waits 40 ms for its headers to be acknowledged.
                drop(stream.set_nodelay(true));
            });
        let router = axum::Router::new().fallback(answer).with_state(Arc::new(Site { files, folder }));
        let stop = CancellationToken::new();
        runtime
            .spawn(axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned()).into_future());
        Ok(Self { stop: stop.drop_guard(), closed })
    }

    /// Stops it, and waits until its port is free.
    pub fn stop(self) {
        drop(self.stop);
        // If the wait runs out, the next server on the port says that it is in use.
        let _ = self.closed.recv_timeout(STOP_PATIENCE);
    }
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    let mut response = site.respond(&request).unwrap_or_else(|status| (status, status.to_string()).into_response());
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

impl Site {
    fn respond(&self, request: &Request) -> Result<Response, StatusCode> {
        let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
        // A page elsewhere can point a name of its own at 127.0.0.1.
        if !matches!(header(header::HOST).and_then(|host| host.split(':').next()), Some("127.0.0.1" | "localhost")) {
            return Err(StatusCode::FORBIDDEN);
        }
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            return Err(StatusCode::METHOD_NOT_ALLOWED);
        }
        let uri = request.uri();
        let decoded = percent_decode_str(uri.path()).decode_utf8().map_err(|_| StatusCode::BAD_REQUEST)?;
        let mut path = self.folder.join(decoded.trim_start_matches('/'));
        if self.open(&path.join(INDEX)).is_some() {
            if !uri.path().ends_with('/') {
                let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
                let location = format!("/{}/{query}", uri.path().trim_start_matches('/'));
                return Ok(Redirect::temporary(&location).into_response());
            }
            path.push(INDEX);
        } else if path.extension().is_none() && !self.files.exists(&path) {
            path.set_extension("html");
            let wants_page = header(header::ACCEPT).is_some_and(|accepted| accepted.contains("text/html"));
            if wants_page && !self.files.exists(&path) && self.draws_its_own_routes() {
                path = self.folder.join(INDEX);
            }
        }
        send(self.open(&path).ok_or(StatusCode::NOT_FOUND)?, &path, header(header::RANGE))
    }

    /// Whether the first page is the empty shell of a single-page app, as a bundler writes it.
    fn draws_its_own_routes(&self) -> bool {
        let is_shell = |html: String| MOUNT_POINTS.iter().any(|mount| html.contains(mount));
        self.files.read_text(self.folder.join(INDEX)).is_ok_and(is_shell)
    }

    /// Neither the name asked for nor the place that it leads to may be a dotfile.
    fn open(&self, path: &Path) -> Option<File> {
        let is_hidden = |path: &Path| {
            path.iter().any(|name| name.as_encoded_bytes().starts_with(b".") && name != "." && name != ".pnpm")
        };
        if is_hidden(path) || is_hidden(&self.files.relative(path).ok()?) {
            return None;
        }
        self.files.open_file(path).ok()
    }
}

fn send(file: File, path: &Path, range: Option<&str>) -> Result<Response, StatusCode> {
    let length = file.metadata().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?.len();
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    let charset = if kind.type_() == "text" { "; charset=utf-8" } else { "" };
    let response = Response::builder()
        .header(header::CONTENT_TYPE, format!("{kind}{charset}"))
        .header(header::ACCEPT_RANGES, "bytes");
    let (response, part) = match range.and_then(|range| byte_range(range, length)) {
        None => (response, 0..length),
        Some(part) if part.is_empty() => {
            let response = response.status(StatusCode::RANGE_NOT_SATISFIABLE);
            (response.header(header::CONTENT_RANGE, format!("bytes */{length}")), 0..0)
        }
        Some(part) => {
            let span = format!("bytes {}-{}/{length}", part.start, part.end - 1);
            (response.status(StatusCode::PARTIAL_CONTENT).header(header::CONTENT_RANGE, span), part)
        }
    };
    let response = response.header(header::CONTENT_LENGTH, part.end - part.start);
    let chunks = part.clone().step_by(CHUNK_BYTES as usize).map(move |start| -> io::Result<Vec<u8>> {
        let mut chunk = vec![0; CHUNK_BYTES.min(part.end - start) as usize];
        file.read_exact_at(&mut chunk, start).map(|()| chunk)
    });
    response.body(Body::from_stream(stream::iter(chunks))).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

/// One range of a `Range` header, empty if it lies past the end. Any other header may be ignored.
fn byte_range(header: &str, length: u64) -> Option<Range<u64>> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some(length.saturating_sub(count.parse().ok()?)..length),
        (first, "") => Some(first.parse().ok()?..length),
        (first, last) => Some(first.parse().ok()?..last.parse::<u64>().ok()?.saturating_add(1).min(length)),
    }
}

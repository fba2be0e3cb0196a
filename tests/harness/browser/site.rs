//! A web server on loopback for the tests' pages.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use url::Url;

/// Serves `pages` by path. `/status/N` answers with that status, and anything else with 404.
pub struct Site {
    pub url: Url,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    pub fn new(pages: &[(&str, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = Url::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
        let pages: Arc<HashMap<_, _>> =
            Arc::new(pages.iter().map(|&(path, body)| (path.into(), body.into())).collect());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&requests);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (pages, log) = (Arc::clone(&pages), Arc::clone(&log));
                thread::spawn(move || answer(&stream, &pages, &log));
            }
        });
        Self { url, requests }
    }

    /// A site of one page.
    pub fn page(html: &str) -> Self {
        Self::new(&[("/", html)])
    }

    /// Each as "GET /path".
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().clone()
    }
}

fn answer(mut stream: &TcpStream, pages: &HashMap<String, String>, log: &Mutex<Vec<String>>) -> Option<()> {
    let head: Vec<_> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let (request, _) = head.first()?.rsplit_once(' ')?;
    log.lock().push(request.into());
    let path = request.split([' ', '?']).nth(1)?;
    let (status, body) = match pages.get(path) {
        Some(page) => ("200", page.as_str()),
        None => (path.strip_prefix("/status/").unwrap_or("404"), "no"),
    };
    let mime = mime_guess::from_path(path).first_raw().unwrap_or("text/html");
    let headers = format!("content-type: {mime}; charset=utf-8\r\ncontent-length: {}\r\nconnection: close", body.len());
    stream.write_all(format!("HTTP/1.1 {status} \r\n{headers}\r\n\r\n{body}").as_bytes()).ok()
}

//! Just enough HTTP/1.1 for one request on each connection. A real server would hide the faults that tests need.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

pub struct Incoming {
    pub path: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Connection(TcpStream);

impl Connection {
    pub fn accept(socket: TcpStream) -> io::Result<(Self, Incoming)> {
        socket.set_nodelay(true)?;
        let mut reader = BufReader::new(&socket);
        let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let path =
            head.next().and_then(|line| Some(line.split(' ').nth(1)?.to_owned())).ok_or(ErrorKind::InvalidData)?;
        let header =
            |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
        let headers: HashMap<String, String> = head.filter_map(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;
        Ok((Self(socket), Incoming { path, headers, body }))
    }

    pub fn respond(&mut self, status: u16, headers: &[(String, String)], body: &str) -> io::Result<()> {
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let length = body.len();
        let head = format!("HTTP/1.1 {status} Scripted\r\n{headers}connection: close\r\ncontent-length: {length}\r\n");
        self.0.write_all(format!("{head}content-type: application/json\r\n\r\n{body}").as_bytes())
    }

    pub fn begin_stream(&mut self) -> io::Result<()> {
        let headers = "content-type: text/event-stream\r\ntransfer-encoding: chunked\r\nconnection: close";
        self.0.write_all(format!("HTTP/1.1 200 OK\r\n{headers}\r\n\r\n").as_bytes())
    }

    /// An empty chunk ends the stream.
    pub fn chunk(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(format!("{:x}\r\n{text}\r\n", text.len()).as_bytes())
    }

    /// Waits until `is_ready`, and fails as soon as the client hangs up.
    pub fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) -> io::Result<()> {
        self.0.set_read_timeout(Some(Duration::from_millis(2)))?;
        while !is_ready() {
            match self.0.read(&mut [0]) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                _ => return Err(ErrorKind::ConnectionAborted.into()),
            }
        }
        Ok(())
    }
}

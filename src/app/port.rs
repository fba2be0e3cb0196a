//! Loopback ports that no two harnesses on a machine hand out at once.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;

use tokio::net::TcpSocket;

use super::Error;

/// Below the ports that Linux and macOS pick for outgoing connections, and above those that browsers refuse.
const RANGE: Range<u16> = 20_000..32_000;
const ATTEMPTS: usize = 500;

/// A TCP port that is ours for as long as this lives, also while its service is down.
#[derive(Debug)]
pub(super) struct Port {
    pub address: SocketAddr,
    /// The UDP port of the same number is the lock: all users share it, and it ends with its process.
    _lock: UdpSocket,
}

impl Port {
    pub fn reserve() -> Result<Self, Error> {
        let mut last_cause = String::new();
        for _ in 0..ATTEMPTS {
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, fastrand::u16(RANGE)));
            match UdpSocket::bind(address).and_then(|lock| TcpSocket::new_v4()?.bind(address).map(|()| lock)) {
                Ok(lock) => return Ok(Self { address, _lock: lock }),
                Err(cause) => last_cause = cause.to_string(),
            }
        }
        Err(Error::Ours(format!("found no free port on 127.0.0.1 in {RANGE:?}: {last_cause}")))
    }

    /// With no slash at the end, so that a path can follow.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

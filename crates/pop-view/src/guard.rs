//! Who may ask the server. Other users of the machine can reach its port, and so can any page that
//! the user's browser shows.

use std::fmt::Write;
use std::net::SocketAddr;
use std::sync::Mutex;

use hyper::{HeaderMap, header};
use subtle::ConstantTimeEq;

use crate::error::{ErrorKind, Result};
use crate::status::lock;

pub(crate) struct Guard {
    /// Every request for data shows it.
    pub token: String,
    /// Stands in for the token on the browser's command line, which `ps` shows to everyone.
    pub ticket: String,
    has_invited: Mutex<bool>,
}

impl Guard {
    pub fn new() -> Result<Self> {
        Ok(Self {
            token: secret()?,
            ticket: secret()?,
            has_invited: Mutex::new(false),
        })
    }

    pub fn has_token(&self, query: &str) -> bool {
        shows(query, "token", &self.token)
    }

    /// Whether to give the token for the ticket: once, and where the system tells who is asking,
    /// only to our own user.
    pub fn redeems(&self, query: &str, peer: SocketAddr, port: u16) -> bool {
        let is_own = || match std::fs::read_to_string("/proc/net/tcp") {
            Ok(sockets) => is_same_user(&sockets, peer.port(), port),
            Err(_) => !cfg!(target_os = "linux"),
        };
        shows(query, "ticket", &self.ticket)
            && is_own()
            && !std::mem::replace(&mut lock(&self.has_invited), true)
    }
}

fn secret() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)
        .map_err(|error| ErrorKind::Io.because(format!("no random token: {error}")))?;
    Ok(bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    }))
}

fn shows(query: &str, name: &str, secret: &str) -> bool {
    let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let given = pairs.find(|pair| pair.0 == name);
    given.is_some_and(|(_, given)| given.as_bytes().ct_eq(secret.as_bytes()).into())
}

/// Whether the request names this machine, and comes from no other site's page.
///
/// A name that an attacker resolves to 127.0.0.1 fails here. Any port passes, as a tunnel may
/// have another at its near end.
pub(crate) fn is_local(headers: &HeaderMap) -> bool {
    let mut hosts = headers.get_all(header::HOST).iter().map(|it| it.to_str());
    let (Some(Ok(host)), None) = (hosts.next(), hosts.next()) else {
        return false;
    };
    let with_port = host.rsplit_once(':');
    let name = (with_port.filter(|it| it.1.parse::<u16>().is_ok())).map_or(host, |it| it.0);
    let mut origins = headers.get_all(header::ORIGIN).iter();
    ["127.0.0.1", "localhost", "[::1]"].contains(&name)
        && origins.all(|it| it.as_bytes().strip_prefix(b"http://") == Some(host.as_bytes()))
}

/// Whether one user owns both ends of a connection on loopback, by Linux's table of sockets.
fn is_same_user(sockets: &str, client: u16, server: u16) -> bool {
    let loopback = u32::from_ne_bytes([127, 0, 0, 1]);
    let end = |port: u16| format!("{loopback:08X}:{port:04X}");
    let owner = |near: String, far: String| {
        let mut rows = sockets
            .lines()
            .map(str::split_whitespace)
            .map(Vec::from_iter);
        rows.find_map(|row| match row[..] {
            [_, local, remote, ESTABLISHED, _, _, _, user, ..]
                if local == near && remote == far =>
            {
                Some(user)
            }
            _ => None,
        })
    };
    let ours = owner(end(server), end(client));
    ours.is_some() && ours == owner(end(client), end(server))
}

/// The state of an open connection. A closed one is shown as root's.
const ESTABLISHED: &str = "01";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_name_with_its_own_origin_passes() {
        let passes = |host: &str, origin: Option<&str>| {
            let mut headers = HeaderMap::new();
            headers.insert(header::HOST, host.parse().unwrap());
            headers.extend(origin.map(|it| (header::ORIGIN, it.parse().unwrap())));
            is_local(&headers)
        };
        assert!(passes("127.0.0.1:8000", None));
        assert!(passes("localhost:9", Some("http://localhost:9")));
        assert!(passes("[::1]:9", None) && passes("[::1]", None));
        assert!(!passes("localhost.example:9", None));
        assert!(!passes("localhost:9@example", None));
        assert!(!passes("localhost:9", Some("http://localhost:10")));
        assert!(!passes("localhost:9", Some("null")));
        assert!(!is_local(&HeaderMap::new()));
    }

    #[test]
    #[cfg(target_endian = "little")]
    fn the_ticket_is_for_the_servers_own_user() {
        let sockets = "\
            sl local_address rem_address st tx_queue rx_queue tr tm->when retrnsmt uid\n\
            0: 0100007F:1F40 0100007F:C000 01 00000000:00000000 00:00000000 00000000 1000 0 7\n\
            1: 0100007F:C000 0100007F:1F40 01 00000000:00000000 00:00000000 00000000 1000 0 8\n\
            2: 0100007F:1F40 0100007F:C001 01 00000000:00000000 00:00000000 00000000 1000 0 9\n\
            3: 0100007F:C001 0100007F:1F40 01 00000000:00000000 00:00000000 00000000 1001 0 6";
        assert!(is_same_user(sockets, 0xC000, 8000));
        assert!(!is_same_user(sockets, 0xC001, 8000));
        assert!(!is_same_user(sockets, 0xC002, 8000));
    }
}

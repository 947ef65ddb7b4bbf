//! Listening, and the addresses at which the user reaches the dashboard.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use ap_store::{Home, config};
use axum::serve::ListenerExt;

use crate::app::App;
use crate::guard::Guard;
use crate::presence::Presence;
use crate::token::Token;
use crate::{Error, routes};

pub const DEFAULT_PORT: u16 = 4747;

/// A dashboard that has its port. Browsers are answered once it [serves](Self::serve).
pub struct Dashboard {
    listener: TcpListener,
    app: App,
    guard: Guard,
    link: String,
    public_link: Option<String>,
    is_local: bool,
    _presence: Presence,
}

impl Dashboard {
    /// `host` is a name or an address of this machine. Port 0 takes a free one.
    pub fn bind(home: &Home, host: &str, port: u16) -> Result<Self, Error> {
        let settings = config::load(home.path(), None)?.config.serve;
        let token = Token::load_or_create(home)?;
        let host = host.trim_matches(['[', ']']);
        let listener = TcpListener::bind((host, port)).map_err(|cause| {
            let other = home.dashboard_url().filter(|url| url.ends_with(&format!(":{port}")));
            match other.filter(|_| cause.kind() == ErrorKind::AddrInUse) {
                Some(url) => Error::AlreadyOpen(token.link(&url)),
                None => Error::Listen { host: host.into(), port, cause },
            }
        })?;
        let address = listener.local_addr()?;
        let base = base_url(host, address, own_addresses);
        let guard = Guard::new(token.clone(), host, address, &settings);
        let app = App::new(home.clone(), guard.root().into());
        app.read_ahead();
        Ok(Self {
            listener,
            app,
            link: token.link(&base),
            public_link: settings.public_url.as_deref().map(|url| token.link(url)),
            is_local: address.ip().is_loopback(),
            guard,
            _presence: Presence::announce(home, base)?,
        })
    }

    /// The address that signs a browser in. It holds the token.
    pub fn link(&self) -> &str {
        &self.link
    }

    /// The same by way of `serve.public_url`, if that is set.
    pub fn public_link(&self) -> Option<&str> {
        self.public_link.as_deref()
    }

    /// Whether only this machine can connect.
    pub fn is_local(&self) -> bool {
        self.is_local
    }

    /// Blocks for as long as the process lives.
    pub fn serve(self) -> Result<(), Error> {
        let router = routes::router(Arc::new(self.app), Arc::new(self.guard));
        self.listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            // Events are tiny, and must not wait for a fuller packet.
            axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
        })?)
    }
}

/// Serves on a free loopback port until the process ends. Returns [`Dashboard::link`].
pub fn serve_in_background(home: &Home) -> Result<String, Error> {
    let dashboard = Dashboard::bind(home, "127.0.0.1", 0)?;
    let link = dashboard.link.clone();
    std::thread::spawn(move || dashboard.serve());
    Ok(link)
}

fn own_addresses() -> Vec<IpAddr> {
    if_addrs::get_if_addrs().unwrap_or_default().iter().map(if_addrs::Interface::ip).collect()
}

/// "Every address" is none that a phone could open, so one of the machine's stands in for it.
fn base_url(host: &str, bound: SocketAddr, own_addresses: fn() -> Vec<IpAddr>) -> String {
    if host.parse::<IpAddr>().is_err() {
        return format!("http://{host}:{}", bound.port());
    }
    let mut shown = bound;
    if bound.ip().is_unspecified() {
        let outer = own_addresses().into_iter().find(|ip| ip.is_ipv4() && !ip.is_loopback());
        shown.set_ip(outer.unwrap_or(Ipv4Addr::LOCALHOST.into()));
    }
    format!("http://{shown}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_that_is_shown_can_be_opened() {
        let own = || ["127.0.0.1", "fe80::1", "192.0.2.7"].map(|ip| ip.parse().unwrap()).into();
        for (host, bound, shown) in [
            ("127.0.0.1", "127.0.0.1:80", "http://127.0.0.1:80"),
            ("::1", "[::1]:80", "http://[::1]:80"),
            ("localhost", "127.0.0.1:80", "http://localhost:80"),
            ("0.0.0.0", "0.0.0.0:80", "http://192.0.2.7:80"),
        ] {
            assert_eq!(base_url(host, bound.parse().unwrap(), own), shown);
        }
    }
}

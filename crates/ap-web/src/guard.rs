//! What every request must get past: its Host, its Origin and the token.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use ap_store::config::Serve;
use axum::extract::{Query, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use crate::error::Problem;
use crate::token::{Session, Token};
use crate::{links, pages};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; \
                      frame-ancestors 'none'";
const COOKIE: &str = "ap";
const A_YEAR: u32 = 365 * 24 * 60 * 60;

pub(crate) struct Guard {
    token: Token,
    session: Session,
    bound: IpAddr,
    /// The `--host`, and the names from the configuration, each with its port if it has one.
    names: Vec<Authority>,
    /// Those from the configuration alone.
    tunnels: Vec<Authority>,
}

#[derive(Deserialize)]
struct SignIn {
    token: String,
}

impl SignIn {
    /// The field may hold the whole link that `ap serve` printed.
    fn token(&self) -> &str {
        let last = self.token.rsplit("token=").next().unwrap_or_default();
        last.split(['&', '#']).next().unwrap_or_default().trim()
    }
}

impl Guard {
    pub fn new(token: Token, host: &str, bound: SocketAddr, settings: &Serve) -> Self {
        let listed = settings.allowed_hosts.iter().flat_map(|host| host.parse());
        let tunnels: Vec<Authority> =
            listed.chain(settings.public_url.as_deref().and_then(authority_of)).collect();
        let own = ["localhost", host].into_iter().flat_map(str::parse);
        Self {
            session: token.session(bound.port()),
            token,
            bound: bound.ip(),
            names: own.chain(tunnels.clone()).collect(),
            tunnels,
        }
    }

    /// The secret path under which the pages live.
    pub fn root(&self) -> &str {
        &self.session.root
    }

    fn check_source(&self, request: &Request) -> Result<(), String> {
        let written = text(request.headers(), header::HOST).unwrap_or_default();
        let Some(host) = written.parse().ok().filter(|host| self.answers_to(host)) else {
            return Err(format!(
                "the dashboard does not answer to {written:?}; if that is your tunnel, add it to \
                 allowed_hosts under [serve] in config.toml and start `ap serve` again"
            ));
        };
        let is_own = match request.headers().get(header::ORIGIN) {
            // Some tunnels rewrite the Host, but none the Origin.
            Some(origin) => (origin.to_str().ok().and_then(authority_of))
                .is_some_and(|origin| origin == host || self.tunnels.contains(&origin)),
            None => request.method().is_safe(),
        };
        if is_own { Ok(()) } else { Err("the request did not come from the dashboard".into()) }
    }

    /// Any port will do, since a forwarded one may differ from ours.
    fn answers_to(&self, host: &Authority) -> bool {
        let ip = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
        ip.is_ok_and(|ip| ip.is_loopback() || ip == self.bound || self.bound.is_unspecified())
            || self.names.iter().any(|name| name.host().eq_ignore_ascii_case(host.host()))
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let lines = headers.get_all(header::COOKIE).iter();
        // Other programs on this host may have set cookies that are not ASCII.
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
        let mut pairs = lines.iter().flat_map(|line| line.split(';'));
        pairs.any(|pair| {
            let pair = pair.trim().split_once('=');
            pair.is_some_and(|(name, value)| name == COOKIE && self.session.accepts(value))
        })
    }

    /// Trades the token for a cookie, and takes it out of the address bar.
    fn sign_in(&self, request: &Request) -> Response {
        let forwarded = text(request.headers(), HeaderName::from_static("x-forwarded-proto"));
        let secure = if forwarded == Some("https") { "; Secure" } else { "" };
        // Lax, because a strict cookie is not sent with a link that is opened from another app.
        let Session { root, cookie } = &self.session;
        let cookie = format!(
            "{COOKIE}={cookie}; Path={root}/; Max-Age={A_YEAR}; HttpOnly; SameSite=Lax{secure}"
        );
        let page = format!("{root}{}", page_asked_for(request.uri()));
        ([(header::SET_COOKIE, cookie)], Redirect::to(&page)).into_response()
    }
}

pub(crate) async fn require_sign_in(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    match Query::<SignIn>::try_from_uri(request.uri()).ok() {
        Some(offer) if request.method().is_safe() && guard.token.accepts(offer.token()) => {
            guard.sign_in(&request)
        }
        _ if guard.has_cookie(request.headers()) => next.run(request).await,
        offer => pages::locked(offer.is_some(), request.uri()),
    }
}

/// Refuses a request from a foreign host or origin, and sets the headers of every answer.
pub(crate) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match guard.check_source(&request) {
        Ok(()) => next.run(request).await,
        Err(cause) => {
            pages::problem("", &Problem::new(StatusCode::FORBIDDEN, cause)).respond("", None)
        }
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // No other port may learn the root. Under "no-referrer" a browser would post forms with the
        // Origin "null".
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn authority_of(url: &str) -> Option<Authority> {
    let parts = url.parse::<Uri>().ok()?.into_parts();
    parts.scheme.and(parts.authority)
}

/// The address without the token, and without the root of this session or of an outdated one.
fn page_asked_for(uri: &Uri) -> String {
    let path = match uri.path().strip_prefix(Session::ROOT_PREFIX) {
        Some(rooted) => rooted.split_once('/').map_or("", |(_, path)| path),
        None => uri.path().trim_start_matches(['/', '\\']),
    };
    format!("/{path}{}", links::query_without(uri, "token"))
}

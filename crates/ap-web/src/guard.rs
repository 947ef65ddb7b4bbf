//! What every request must get past: its Host, its Origin and the token.

use std::net::IpAddr;
use std::sync::Arc;

use ap_store::config::Serve;
use ap_store::{Home, Project};
use axum::extract::{Query, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use crate::error::Problem;
use crate::pages;
use crate::token::Token;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; \
                      frame-ancestors 'none'";
const A_YEAR: u32 = 365 * 24 * 60 * 60;

pub(crate) struct Guard {
    token: Token,
    /// A browser shares cookies between ports, so each home has a name of its own.
    cookie: String,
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

impl Guard {
    pub fn new(home: &Home, token: Token, host: &str, bound: IpAddr, settings: &Serve) -> Self {
        let listed = settings.allowed_hosts.iter().flat_map(|host| host.parse());
        let tunnels: Vec<Authority> =
            listed.chain(settings.public_url.as_deref().and_then(authority_of)).collect();
        let own = ["localhost", host].into_iter().flat_map(str::parse);
        Self {
            token,
            cookie: format!("ap-{}", Project::at(home.path()).key()),
            bound,
            names: own.chain(tunnels.clone()).collect(),
            tunnels,
        }
    }

    /// `None` lets the request through.
    fn intercept(&self, request: &Request) -> Option<Response> {
        if let Err(cause) = self.check_source(request) {
            return Some(Problem::new(StatusCode::FORBIDDEN, cause).into_response());
        }
        let offered = Query::<SignIn>::try_from_uri(request.uri()).ok();
        let reads = request.method().is_safe();
        match offered {
            Some(offer) if reads && self.token.accepts(offer.token.trim()) => {
                Some(self.sign_in(request))
            }
            _ if self.has_cookie(request.headers()) => None,
            // The page that asks for the token needs its style sheet.
            _ if reads && request.uri().path().starts_with("/assets/") => None,
            _ => Some(pages::locked(offered.is_some())),
        }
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
            pair.is_some_and(|(name, value)| name == self.cookie && self.token.accepts(value))
        })
    }

    /// Trades the token for a cookie, and takes it out of the address bar.
    fn sign_in(&self, request: &Request) -> Response {
        let forwarded = text(request.headers(), HeaderName::from_static("x-forwarded-proto"));
        let secure = if forwarded == Some("https") { "; Secure" } else { "" };
        // Lax, because a strict cookie is not sent with a link that is opened from another app.
        let (name, token) = (&self.cookie, self.token.reveal());
        let cookie =
            format!("{name}={token}; Path=/; Max-Age={A_YEAR}; HttpOnly; SameSite=Lax{secure}");
        ([(header::SET_COOKIE, cookie)], Redirect::to(&without_token(request.uri())))
            .into_response()
    }
}

pub(crate) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match guard.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Under "no-referrer" a browser would post forms with the Origin "null".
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

fn without_token(uri: &Uri) -> String {
    let pairs = uri.query().unwrap_or_default().split('&');
    let kept: Vec<&str> = pairs.filter(|pair| !pair.starts_with("token=")).collect();
    // A second slash would make it the address of another site.
    let path = uri.path().trim_start_matches(['/', '\\']);
    if kept.is_empty() { format!("/{path}") } else { format!("/{path}?{}", kept.join("&")) }
}

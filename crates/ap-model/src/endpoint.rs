//! One server: its addresses, its key and the connections to it.

use std::net::IpAddr;
use std::time::Duration;

use ap_guard::{Secrets, printable};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Url, redirect};

use crate::failure::causes;
use crate::{Api, Config, Error};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MOST_REDIRECTS: usize = 5;
const LONGEST_MESSAGE: usize = 600;

pub struct Endpoint {
    pub http: reqwest::Client,
    pub host: Host,
    /// What the API's own paths, such as `models`, go under.
    base: Url,
    secrets: Secrets,
}

/// Decides which optional fields are safe to send: some servers reject what they do not know.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    Openai,
    OpenRouter,
    Loopback,
    Other,
}

impl Endpoint {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let key = config.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        let mut secrets = Secrets::default();
        secrets.add_value(key.unwrap_or_default());
        let unusable = |message: String| Error::Config { message: safe_text(&secrets, &message) };

        let base = base_url(config).map_err(unusable)?;
        let headers = headers(config.api, key).map_err(unusable)?;
        let host = Host::of(&base);
        let http = connector(&base, config.patience.silence).default_headers(headers).build();
        let http = http.map_err(|error| unusable(causes(&error)))?;
        Ok(Self { http, host, base, secrets })
    }

    pub fn url(&self, path: &[&str]) -> Url {
        extended(self.base.clone(), path)
    }

    /// Returns an address next to `/v1`, where local servers keep their own pages.
    pub fn root_url(&self, path: &[&str]) -> Url {
        let mut root = self.base.clone();
        root.set_path(self.base.path().trim_end_matches("/v1"));
        extended(root, path)
    }

    /// Masks and shortens an error, because servers quote keys and proxies send whole pages.
    pub fn make_safe(&self, error: &mut Error) {
        let message = error.message_mut();
        *message = safe_text(&self.secrets, message);
    }
}

impl Host {
    fn of(url: &Url) -> Self {
        let name = url.host_str().unwrap_or_default();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        match name {
            "api.openai.com" => Host::Openai,
            "openrouter.ai" => Host::OpenRouter,
            "localhost" => Host::Loopback,
            _ if address.is_ok_and(|address| address.is_loopback()) => Host::Loopback,
            _ => Host::Other,
        }
    }
}

fn base_url(config: &Config) -> Result<Url, String> {
    let text = config.base_url.as_deref().unwrap_or(config.api.default_base_url());
    let mut url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("`{text}` is no address that starts with http:// or https://"))?;
    let path = url.path().trim_end_matches('/');
    let path = match config.api {
        // Anthropic's SDK adds `/v1`; a user who wrote it already can only mean the same.
        Api::Anthropic => format!("{}/v1", path.trim_end_matches("/v1")),
        Api::OpenaiResponses | Api::OpenaiChat => path.to_owned(),
    };
    url.set_path(&path);
    Ok(url)
}

fn extended(mut url: Url, path: &[&str]) -> Url {
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    url
}

fn headers(api: Api, key: Option<&str>) -> Result<HeaderMap, String> {
    let secret = |text: &str| {
        let value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii());
        let mut value = value.ok_or("the API key holds a line break or a non-ASCII character")?;
        value.set_sensitive(true);
        Ok::<_, String>(value)
    };
    let mut headers = HeaderMap::new();
    if api == Api::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    match key {
        Some(key) if api == Api::Anthropic => headers.insert("x-api-key", secret(key)?),
        Some(key) => headers.insert(AUTHORIZATION, secret(&format!("Bearer {key}"))?),
        None => None,
    };
    Ok(headers)
}

/// The HTTP client for one server, which follows no redirect to another.
pub fn connector(base: &Url, silence: Duration) -> reqwest::ClientBuilder {
    // Fails only if a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is far lighter to build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // Neither the key nor the prompt may go anywhere else.
    let origin = base.origin();
    let redirects = redirect::Policy::custom(move |attempt| {
        let stays = attempt.url().origin() == origin && attempt.previous().len() <= MOST_REDIRECTS;
        if stays { attempt.follow() } else { attempt.stop() }
    });
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("ap/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(silence)
        .redirect(redirects);
    if base.scheme() == "http" {
        // Loading the system's roots would be most of the time to the first request.
        builder = builder.tls_certs_only([]);
    }
    if Host::of(base) == Host::Loopback {
        builder = builder.no_proxy();
    }
    builder
}

/// Makes one short line. The text is masked before it is cut, so that no half of a key is left.
fn safe_text(secrets: &Secrets, text: &str) -> String {
    let line = secrets.mask(&printable(text)).split_whitespace().collect::<Vec<_>>().join(" ");
    line.chars().take(LONGEST_MESSAGE).collect()
}

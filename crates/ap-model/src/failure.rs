//! Classifies the errors that servers send.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{AccountFault, Error, retry};

const LIMIT_CODES: &[&str] =
    &["rate_limit_error", "rate_limit_exceeded", "slow_down", "usage_limit_reached"];
const OVERFLOW_CODES: &[&str] = &["context_length_exceeded", "exceed_context_size_error"];
const OVERFLOW_WORDS: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "exceed context limit",
    "exceeds the context window",
    "maximum context length",
    "maximum model length",
    "input token count",
    "available context size",
    "context size has been exceeded",
];
const AUTH_CODES: &[&str] = &["authentication_error", "permission_error", "invalid_api_key"];
const MISSING_WORDS: &[&str] = &["not found", "not exist", "not a valid model", "invalid model"];
/// How vLLM, llama.cpp, Ollama and OpenRouter say that tools are not available.
const TOOLLESS_WORDS: &[&str] =
    &["--enable-auto-tool-choice", "--jinja", "does not support tools", "support tool use"];
/// These pair a message of rustls with what it means for the user. A retry would not help.
const TLS_FAULTS: [(&str, &str); 2] = [
    ("invalid peer certificate", "its certificate is not trusted (SSL_CERT_FILE names your own)"),
    ("corrupt message", "it does not speak TLS, so try http://"),
];

/// One failed attempt.
#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    /// Whether another attempt may succeed.
    pub may_pass: bool,
    /// The server asks for this long a wait before the next attempt.
    pub wait: Option<Duration>,
}

impl Failure {
    pub fn outage(message: impl Into<String>) -> Self {
        Self { error: Error::Outage { message: message.into() }, may_pass: true, wait: None }
    }

    pub fn lasting(error: Error) -> Self {
        Self { error, may_pass: false, wait: None }
    }

    /// The connection could not be made, broke or fell silent.
    pub fn of_connection(error: &dyn std::error::Error) -> Self {
        let message = causes(error);
        match TLS_FAULTS.iter().find(|(words, _)| message.contains(words)) {
            Some((_, meaning)) => {
                Self::lasting(Error::Config { message: format!("{meaning}: {message}") })
            }
            None => Self::outage(message),
        }
    }

    /// Classifies an HTTP response that is not a stream.
    pub fn of_response(status: u16, headers: &HeaderMap, body: &str, model: &str) -> Self {
        let json = serde_json::from_str(body).unwrap_or(Value::Null);
        let complaint = Complaint::read(Some(status), &json, body);
        let mut failure = complaint.sort(headers, model);
        match headers.get("x-should-retry").map(|value| value.as_bytes()) {
            Some(b"true") => failure.may_pass = true,
            Some(b"false") => failure.may_pass = false,
            _ => {}
        }
        failure
    }

    /// An error event in a stream that began well.
    pub fn of_event(event: &Value, model: &str) -> Self {
        Complaint::read(None, event, &event.to_string()).sort(&HeaderMap::new(), model)
    }
}

/// An error's message with those of its sources, where reqwest keeps what matters.
pub fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).fold(String::new(), |text, cause| match text {
        _ if text.contains(&cause) => text,
        _ if text.is_empty() => cause,
        _ => format!("{text}: {cause}"),
    })
}

struct Complaint<'a> {
    /// An error that arrives inside a stream may have no HTTP status.
    status: Option<u16>,
    error: &'a Value,
    message: String,
    lower_case: String,
}

impl<'a> Complaint<'a> {
    fn read(status: Option<u16>, json: &'a Value, raw: &str) -> Self {
        // Gemini wraps the body in a list; vLLM does not wrap the error at all.
        let json = json.get(0).unwrap_or(json);
        let error = json.get("error").filter(|error| !error.is_null()).unwrap_or(json);
        let texts = [error, &error["message"], &error["detail"]];
        let mut message = texts.into_iter().find_map(Value::as_str).unwrap_or(raw).to_owned();
        // OpenRouter keeps the provider's own words here.
        if let Some(upstream) = error["metadata"]["raw"].as_str() {
            message = format!("{message}: {upstream}");
        }
        let inner_status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = match status {
            Some(200) | None if error != json => inner_status.filter(|code| *code >= 400),
            _ => status,
        };
        if let Some(status) = status {
            message = format!("HTTP {status}: {message}");
        }
        Self { status, error, lower_case: message.to_lowercase(), message }
    }

    fn sort(&self, headers: &HeaderMap, model: &str) -> Failure {
        let wait = retry::asked_wait(headers, self.error);
        let error = self.error(wait, model);
        let may_pass = matches!(error, Error::Outage { .. } | Error::UsageLimit { .. })
            && (wait.is_some() || !self.has_code(&["usage_limit_reached"]));
        Failure { error, may_pass, wait }
    }

    /// The order matters: a lack of credit may come as 429, and rate limits speak of tokens.
    fn error(&self, wait: Option<Duration>, model: &str) -> Error {
        let message = self.message.clone();
        let status = self.status.unwrap_or(0);
        if let Some(fault) = self.account_fault() {
            Error::Account { fault, message }
        } else if status == 429 || self.has_code(LIMIT_CODES) {
            Error::UsageLimit { message, resets_at: wait.and_then(retry::reset_time) }
        } else if status == 413 || self.has_code(OVERFLOW_CODES) || self.says(OVERFLOW_WORDS) {
            self.overflow()
        } else if matches!(status, 401 | 403) || self.has_code(AUTH_CODES) || self.is_bad_key() {
            Error::Auth { message }
        } else if self.says(TOOLLESS_WORDS) {
            Error::Config { message }
        } else if self.is_unknown_model() {
            Error::UnknownModel { model: model.into(), message }
        } else if matches!(status, 200..400 | 404 | 405) {
            Error::Config { message: format!("this API is not served at that address: {message}") }
        } else if matches!(status, 408 | 409 | 500..) || (status == 0 && !self.is_invalid()) {
            Error::Outage { message }
        } else {
            Error::Rejected { message }
        }
    }

    fn account_fault(&self) -> Option<AccountFault> {
        let by_status = (self.status == Some(402)).then_some(AccountFault::NoCredit);
        let by_code = self.codes().find_map(AccountFault::of_code);
        by_code.or_else(|| AccountFault::named_in(&self.message)).or(by_status)
    }

    fn codes(&self) -> impl Iterator<Item = &str> {
        let fields =
            [&self.error["type"], &self.error["code"], &self.error["details"]["error_code"]];
        fields.into_iter().filter_map(Value::as_str)
    }

    fn has_code(&self, codes: &[&str]) -> bool {
        self.codes().any(|code| codes.contains(&code))
    }

    fn says(&self, words: &[&str]) -> bool {
        words.iter().any(|words| self.lower_case.contains(words))
    }

    /// Gemini answers a bad key with 400.
    fn is_bad_key(&self) -> bool {
        self.says(&["api key not valid", "pass a valid api key"])
    }

    fn is_invalid(&self) -> bool {
        self.has_code(&["invalid_request_error", "invalid_prompt"])
    }

    fn is_unknown_model(&self) -> bool {
        self.has_code(&["model_not_found"])
            || match self.status {
                Some(404) => !self.error.is_null() && self.says(&["model", "no endpoints found"]),
                Some(400) => self.says(&["model"]) && self.says(MISSING_WORDS),
                _ => false,
            }
    }

    fn overflow(&self) -> Error {
        let before_prompt =
            ["too long: ", "resulted in ", "request (", "request has ", "token count ("];
        let before_window = ["context length is ", "context size (", "tokens allowed (", " > "];
        Error::Overflow {
            message: self.message.clone(),
            prompt_tokens: self.number_after(&before_prompt),
            window: self.number_after(&before_window),
        }
    }

    fn number_after(&self, leads: &[&str]) -> Option<u64> {
        leads.iter().find_map(|lead| {
            let (_, rest) = self.lower_case.split_once(lead)?;
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        })
    }
}

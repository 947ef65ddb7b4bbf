//! HTTP: takes a request through the rules to the script, and its reply back.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use axum::serve::ListenerExt;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::cache::CacheUse;
use super::prompt::{Prompt, required};
use super::reply::{Content, Failure, ReplyEnd};
use super::wire::Turn;
use super::{Api, Options, Reply, Request, Shared, rules};

/// Anthropic's limit.
const LARGEST_BODY: usize = 32 << 20;
const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

pub fn serve(
    listener: TcpListener,
    shared: Arc<Shared>,
    stopped: oneshot::Receiver<()>,
) -> io::Result<()> {
    let router = axum::Router::new()
        .fallback(route)
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .with_state(shared);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let outcome = runtime.block_on(async {
        // Without this, Nagle's algorithm adds 40 ms to each streamed reply.
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|socket| {
            let _ = socket.set_nodelay(true);
        });
        tokio::select! {
            outcome = axum::serve(listener, router) => outcome,
            _ = stopped => Ok(()),
        }
    });
    // A script may still be blocked.
    runtime.shutdown_background();
    outcome
}

async fn route(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let api = match (method, uri.path()) {
        (Method::POST, "/v1/messages") => Api::Messages,
        (Method::POST, "/v1/responses") => Api::Responses,
        (Method::POST, "/v1/chat/completions") => Api::Chat,
        (_, path) => {
            let missing = json!({"error": {"type": "not_found_error", "message": "Not found"}});
            let (status, page) =
                page(path, &body, &shared.options).map_or((404, missing), |page| (200, page));
            return respond(status, JSON, &[], page.to_string().into());
        }
    };
    match complete(api, &shared, &headers, &body).await {
        Ok(response) => response,
        Err(failure) => {
            shared.update(|record| record.stats.rejections.push(failure.message.clone()));
            fail(api, &failure, &[])
        }
    }
}

/// Anthropic's and llama.cpp's ways of describing a model.
fn page(path: &str, body: &[u8], options: &Options) -> Option<Value> {
    if let Some((_, page)) = options.pages.iter().find(|(at, _)| *at == path) {
        return Some(page.clone());
    }
    let window = options.states_window.then_some(options.window);
    match path {
        "/props" => Some(json!({"default_generation_settings": {"n_ctx": window?}})),
        "/v1/models" => {
            let model = json!({"id": "scripted", "object": "model", "meta": {"n_ctx": window}});
            Some(json!({"object": "list", "data": [model]}))
        }
        "/v1/messages/count_tokens" => {
            let prompt =
                (Api::Messages.dialect().read)(&serde_json::from_slice(body).ok()?).ok()?;
            Some(json!({"input_tokens": prompt.tokens()}))
        }
        _ => {
            let id = path.strip_prefix("/v1/models/")?;
            Some(json!({"id": id, "type": "model", "max_input_tokens": window, "max_tokens": null}))
        }
    }
}

async fn complete(
    api: Api,
    shared: &Arc<Shared>,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Response, Failure> {
    let (mut request, prompt) = read(api, headers, body)?;
    rules::check(&request, &prompt, &shared.options)?;
    shared.update(|record| {
        request.number = record.stats.requests;
        record.stats.requests += 1;
        record.requests.extend(shared.options.keeps_requests.then(|| request.clone()));
    });
    let scripted = Arc::clone(shared);
    let script = tokio::task::spawn_blocking(move || ((scripted.script)(&request), request));
    let (reply, request) =
        script.await.map_err(|panic| Failure::invalid(format!("the script failed: {panic}")))?;
    if !reply.delay.is_zero() {
        tokio::time::sleep(reply.delay).await;
    }
    Ok(deliver(shared, &request, &prompt, reply))
}

pub fn read(api: Api, headers: &HeaderMap, bytes: &[u8]) -> Result<(Request, Prompt), Failure> {
    let body: Value = serde_json::from_slice(bytes)
        .map_err(|error| Failure::invalid(format!("the body is no JSON: {error}")))?;
    let prompt = (api.dialect().read)(&body)?;
    let (system, messages) = prompt.split();
    let headers = headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    let request = Request {
        number: 0,
        api,
        model: required(&body, "model")?,
        system,
        tools: prompt.tools.clone(),
        forbids_calls: body["tool_choice"] == "none" || body["tool_choice"]["type"] == "none",
        messages,
        headers: headers.collect(),
        body,
        body_size: bytes.len(),
        prompt_tokens: prompt.tokens(),
    };
    Ok((request, prompt))
}

fn deliver(shared: &Arc<Shared>, request: &Request, prompt: &Prompt, reply: Reply) -> Response {
    let Reply { content, stop, ending, headers, .. } = reply;
    let pieces = match content {
        Content::Turn(pieces) => pieces,
        Content::Failure(failure) => return fail(request.api, &failure, &headers),
        Content::Raw { status, body } => {
            let kind = if body.starts_with('{') { JSON } else { EVENTS };
            return respond(status, kind, &headers, body.into());
        }
    };
    let dialect = request.api.dialect();
    let cache = charge(shared, request, prompt);
    let written = (dialect.write)(&Turn::new(request, prompt, cache, pieces, stop));
    let (kind, opening, closing) = match &ending {
        _ if request.body["stream"] == true => (EVENTS, written.opening, written.closing),
        ReplyEnd::Failure(failure) => return fail(request.api, failure, &headers),
        _ => (JSON, Vec::new(), vec![written.whole.to_string()]),
    };
    let rest = match ending {
        ReplyEnd::Proper => stream::iter(closing).map(Ok).boxed(),
        ReplyEnd::Failure(failure) => stream::iter([Ok((dialect.error_event)(&failure))]).boxed(),
        ReplyEnd::Cut => stream::once(break_connection()).boxed(),
        ReplyEnd::Stall => stream::once(stall(HangUp(Arc::clone(shared)))).boxed(),
    };
    respond(200, kind, &headers, Body::from_stream(stream::iter(opening).map(Ok).chain(rest)))
}

fn charge(shared: &Shared, request: &Request, prompt: &Prompt) -> CacheUse {
    shared.update(|record| {
        let cache = record.cache.serve(request, prompt);
        record.stats.prompt_tokens += request.prompt_tokens;
        record.stats.cached_tokens += cache.read;
        record.stats.largest_prompt = record.stats.largest_prompt.max(request.prompt_tokens);
        cache
    })
}

async fn break_connection() -> io::Result<String> {
    // Lets what came before be flushed.
    tokio::task::yield_now().await;
    Err(io::ErrorKind::ConnectionAborted.into())
}

async fn stall(_counted_when_dropped: HangUp) -> io::Result<String> {
    std::future::pending().await
}

struct HangUp(Arc<Shared>);

impl Drop for HangUp {
    fn drop(&mut self) {
        self.0.update(|record| record.stats.hang_ups += 1);
    }
}

fn fail(api: Api, failure: &Failure, headers: &[(String, String)]) -> Response {
    respond(failure.status, JSON, headers, (api.dialect().error_body)(failure).to_string().into())
}

fn respond(status: u16, kind: &str, headers: &[(String, String)], body: Body) -> Response {
    let head = Response::builder().status(status).header("content-type", kind);
    let head = headers.iter().fold(head, |head, (name, value)| head.header(name, value));
    head.body(body).expect("the script gives a valid status and headers")
}

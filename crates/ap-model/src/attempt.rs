//! One HTTP request, and its stream read to the end.

use std::pin::pin;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{CONTENT_TYPE, HeaderName, LOCATION};
use reqwest::{Response, Url};
use sse_stream::SseByteStream;

use crate::endpoint::Endpoint;
use crate::failure::Failure;
use crate::wire::{Draft, Outgoing};
use crate::{Error, Event};

/// A stream is cut off here. The longest real reply, sent as one event for each token, is a third
/// of this.
const LARGEST_STREAM: usize = 128 << 20;
const LARGEST_ERROR: usize = 64 << 10;
/// A connection is kept for the next request only if its body was read to the end.
const WAIT_FOR_END: Duration = Duration::from_millis(20);

pub async fn run(
    endpoint: &Endpoint,
    outgoing: &Outgoing<'_>,
    on_event: &mut impl FnMut(Event<'_>),
) -> Result<Draft, Failure> {
    let url = endpoint.url(outgoing.path());
    let place = without_query(&url);
    let request = endpoint.http.post(url).json(&outgoing.body());
    let outcome = match request.send().await {
        Ok(response) if is_stream(&response) => read_stream(response, outgoing, on_event).await,
        Ok(response) => Err(read_failure(response, outgoing.model).await),
        Err(error) => Err(Failure::of_connection(&error.without_url())),
    };
    outcome.map_err(|mut failure| {
        if let Error::Config { message } | Error::Outage { message } = &mut failure.error {
            *message = format!("{place}: {message}");
        }
        failure
    })
}

fn header(response: &Response, name: HeaderName) -> &str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Some gateways do not label their streams, so only what is plainly something else is refused.
fn is_stream(response: &Response) -> bool {
    let kind = header(response, CONTENT_TYPE);
    response.status().is_success()
        && !kind.starts_with("application/json")
        && !kind.starts_with("text/html")
}

async fn read_stream(
    response: Response,
    outgoing: &Outgoing<'_>,
    on_event: &mut impl FnMut(Event<'_>),
) -> Result<Draft, Failure> {
    let mut size = 0;
    let bytes = response.bytes_stream().take_while(move |chunk| {
        size += chunk.as_ref().map_or(0, |bytes| bytes.len());
        std::future::ready(size <= LARGEST_STREAM)
    });
    let mut events = pin!(SseByteStream::new(bytes.map_err(reqwest::Error::without_url)).fuse());
    let mut draft = Draft::default();
    while !draft.is_closed
        && let Some(event) = events.next().await
    {
        let event = event.map_err(|error| Failure::of_connection(&error))?;
        if let Some(data) = event.data.as_deref().map(str::trim).filter(|data| !data.is_empty()) {
            outgoing.read(data, &mut draft, on_event)?;
        }
    }
    let _ = tokio::time::timeout(WAIT_FOR_END, events.count()).await;
    Ok(draft)
}

async fn read_failure(mut response: Response, model: &str) -> Failure {
    let status = response.status();
    if status.is_redirection() {
        let target = header(&response, LOCATION);
        let message = format!("it redirects to {target}, which is not followed with the key");
        return Failure::lasting(Error::Config { message });
    }
    let mut body = Vec::new();
    while body.len() < LARGEST_ERROR
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    let body = String::from_utf8_lossy(&body);
    Failure::of_response(status.as_u16(), response.headers(), &body, model)
}

/// Some gateways take their key in the query.
fn without_query(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

//! Waiting, trying again and giving up.

use std::time::Duration;

use ap_model::{Api, Config, Error};
use ap_testkit::model_server::ModelServer;
use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::*;

fn limited() -> Scripted {
    Scripted::error(429, "rate_limit_error", "Too many tokens")
}

#[tokio::test]
async fn a_passing_fault_is_retried_and_its_partial_reply_dropped() {
    let partial = Scripted::text("Partial").and_call("Read", path("a"));
    for fault in [
        Scripted::error(529, "overloaded_error", "Overloaded"),
        Scripted::raw(502, "<html>Bad gateway</html>"),
        Scripted::error(400, "odd", "Odd").header("x-should-retry", true),
        Scripted::raw(200, ": a comment, and then the end\n\n"),
        Scripted::raw(200, "data: {\"half\n\n"),
        limited(),
        partial.clone().cut(),
        partial.then_error("overloaded_error", "Overloaded"),
    ] {
        for api in Api::ALL {
            let server = ModelServer::replying([fault.clone(), Scripted::text("Whole.")]);
            let mut chat = Chat::new(&server, api);
            let reply = chat.step().await.unwrap();
            assert_eq!((reply.turn.text(), reply.turn.calls()), ("Whole.", &[][..]));
            assert_eq!(chat.heard.retries.len(), 1, "{api:?} {fault:?}");
        }
    }
}

#[tokio::test]
async fn retries_are_bounded() {
    let down = Scripted::error(500, "api_error", "Down");
    for (fault, requests) in
        [(down.clone(), 1 + RETRIES), (down.header("x-should-retry", false), 1)]
    {
        let server = ModelServer::replying([fault]);
        let error = Chat::new(&server, Api::Anthropic).step().await.unwrap_err();
        assert!(matches!(error, Error::Outage { .. }), "{error}");
        assert_eq!(server.stats().requests, requests as usize);
    }
    let error = outcome(Api::OpenaiChat, limited()).await.unwrap_err();
    assert!(matches!(error, Error::UsageLimit { resets_at: None, .. }), "{error}");
}

#[tokio::test]
async fn the_wait_is_the_one_that_the_server_asks_for() {
    let gemini = json!([{"error": {"code": 429, "message": "Check your plan and billing details",
        "details": [{"retryDelay": "0.02s"}]}}]);
    for fault in [
        limited().header("retry-after", 0.02),
        limited().header("retry-after-ms", 20).header("retry-after", 3600),
        Scripted::empty().then_error("rate_limit_exceeded", "Please try again in 20ms. Visit us."),
        Scripted::raw(429, gemini.to_string()),
    ] {
        let server = ModelServer::replying([fault, Scripted::text("Done.")]);
        let mut chat = Chat::new(&server, Api::OpenaiResponses);
        chat.step().await.unwrap();
        assert_eq!(chat.heard.retries[0].0, Duration::from_millis(20));
    }
}

#[tokio::test]
async fn a_long_wait_is_handed_to_the_caller() {
    let reset = Timestamp::from_second(Timestamp::now().as_second() + 7_200).unwrap();
    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&reset).unwrap();
    for fault in [
        limited().header("retry-after", 7_200),
        limited().header("retry-after", date),
        Scripted::usage_limit(reset.as_second()),
    ] {
        for api in Api::ALL {
            let server = ModelServer::replying([fault.clone()]);
            let error = Chat::new(&server, api).step().await.unwrap_err();
            let Error::UsageLimit { resets_at: Some(told), .. } = error else { panic!("{error}") };
            assert!(told.duration_since(reset).abs() < SignedDuration::from_mins(10));
            assert_eq!(server.stats().requests, 1);
        }
    }
}

#[tokio::test]
async fn silence_is_an_outage() {
    let never = Duration::from_secs(3_600);
    for fault in [Scripted::text("Partial").stalled(), Scripted::empty().after(never)] {
        let server = ModelServer::replying([fault]);
        let mut config = config(&server, Api::Anthropic);
        config.patience.silence = Duration::from_millis(40);
        let mut chat = Chat::with(config);
        let error = chat.step().await.unwrap_err();
        assert!(matches!(&error, Error::Outage { message } if message.contains("timed out")));
        assert_eq!(chat.heard.retries.len(), RETRIES as usize);
    }
}

#[tokio::test]
async fn a_server_that_is_not_running_is_an_outage_that_names_it() {
    let not_listening = tokio::net::TcpSocket::new_v4().unwrap();
    not_listening.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", not_listening.local_addr().unwrap());
    let mut config = Config { base_url: Some(url.clone()), ..Config::new(Api::OpenaiChat) };
    config.patience.retries = 0;
    config.patience.silence = Duration::from_secs(5);
    let error = Chat::with(config).step().await.unwrap_err();
    assert!(matches!(&error, Error::Outage { message } if message.contains(&url)), "{error}");
}

#[tokio::test]
async fn dropping_the_future_hangs_up() {
    let server = ModelServer::replying([Scripted::text("Partial").stalled()]);
    let chat = Chat::new(&server, Api::OpenaiChat);
    let (heard, mut first_words) = tokio::sync::mpsc::unbounded_channel();
    let sending = tokio::spawn(async move {
        let request = ap_model::Request { messages: &chat.history, ..Default::default() };
        chat.client.send(request, |_| heard.send(()).unwrap()).await
    });
    first_words.recv().await.unwrap();
    sending.abort();
    let hung_up = move || server.wait_until(|stats| stats.hang_ups == 1);
    tokio::task::spawn_blocking(hung_up).await.unwrap();
}

//! Each server's way of failing gives the right error, and none gives the key away.

use ap_core::Setback;
use ap_model::{Api, Client, Config, Error, Message};
use ap_testkit::model_server::{ModelServer, Options};
use serde_json::{Value, json};

use crate::support::*;

fn said(message: &str) -> Value {
    json!({"error": {"message": message}})
}

#[tokio::test]
async fn lasting_errors_are_sorted_and_not_retried() {
    let coded = |code: &str| json!({"error": {"code": code, "message": "No."}});
    let spend_limit = json!({"error": {"type": "rate_limit_error", "message": "No.",
        "details": {"error_code": "enforced_spend_limit_reached"}}});
    for (status, body, variant) in [
        (401, said("invalid x-api-key"), "Auth"),
        (403, said("Forbidden"), "Auth"),
        (400, json!([said("API key not valid. Please pass a valid API key.")]), "Auth"),
        (402, said("Insufficient Balance"), "Account"),
        (400, said("Your credit balance is too low to access the API"), "Account"),
        (400, said("You have reached your specified API usage limits."), "Account"),
        (429, coded("insufficient_quota"), "Account"),
        (429, spend_limit, "Account"),
        (429, coded("usage_limit_reached"), "UsageLimit"),
        (404, said("model: claude-nine"), "UnknownModel"),
        (404, json!({"error": "model 'x' not found"}), "UnknownModel"),
        (
            404,
            json!({"object": "error", "message": "The model `x` does not exist."}),
            "UnknownModel",
        ),
        (400, said("x is not a valid model ID"), "UnknownModel"),
        (400, coded("model_not_found"), "UnknownModel"),
        (404, json!({"detail": "Not Found"}), "Config"),
        (200, json!({"greeting": "This is some other service."}), "Config"),
        (400, said("\"auto\" tool choice requires --enable-auto-tool-choice"), "Config"),
        (400, said("library/gemma does not support tools"), "Config"),
        (413, said("Request exceeds the maximum size"), "Overflow"),
        (200, json!({"error": {"code": 402, "message": "Out of credits"}}), "Account"),
        (400, said("tools.0.name: too long"), "Rejected"),
    ] {
        let server = ModelServer::replying([Scripted::raw(status, body.to_string())]);
        let error = Chat::new(&server, Api::OpenaiChat).step().await.unwrap_err();
        assert!(format!("{error:?}").starts_with(variant), "{body} gave {error:?}");
        assert_eq!(server.stats().requests, 1, "{body}");
    }
}

#[tokio::test]
async fn overflow_is_recognised_on_each_api() {
    for api in Api::ALL {
        let options = Options { window: 1_000, states_window: false, ..Options::default() };
        let server = ModelServer::start_with(options, |_| Scripted::empty());
        let mut chat = Chat::new(&server, api);
        chat.history.push(Message::user("x".repeat(7_000)));
        let error = chat.step().await.unwrap_err();
        let Error::Overflow { prompt_tokens, window, .. } = error else { panic!("{error}") };
        if api != Api::OpenaiResponses {
            assert!(prompt_tokens.is_some_and(|tokens| tokens > 2_000));
            assert_eq!((window, chat.client.window().await), (Some(1_000), Some(1_000)));
        }
    }
    let in_stream = Scripted::empty().then_error("context_length_exceeded", "Too much.");
    assert!(matches!(outcome(Api::OpenaiResponses, in_stream).await, Err(Error::Overflow { .. })));
}

#[tokio::test]
async fn a_rate_limit_that_speaks_of_tokens_is_no_overflow() {
    let limit = Scripted::error(429, "x", "The input token count is over your quota per minute");
    assert!(matches!(outcome(Api::OpenaiChat, limit).await, Err(Error::UsageLimit { .. })));
}

#[tokio::test]
async fn a_refused_key_is_not_repeated() {
    for api in Api::ALL {
        let options = Options { key: Some("another".into()), ..Options::default() };
        let server = ModelServer::start_with(options, |_| Scripted::empty());
        let error = Chat::new(&server, api).step().await.unwrap_err();
        assert!(server.stats().rejections[0].contains(KEY));
        assert!(!format!("{error:?}").contains(KEY));
        assert!(matches!(Setback::from(&error), Setback::NoAccess { .. }));
    }
}

#[tokio::test]
async fn a_servers_words_become_one_short_harmless_line() {
    let page = format!("\x1b[2Jbad\n{KEY}\r\n{}", "long ".repeat(100_000));
    let server = ModelServer::replying([Scripted::raw(503, page)]);
    let mut chat = Chat::new(&server, Api::Anthropic);
    let last = chat.step().await.unwrap_err();
    for message in [last.to_string(), chat.heard.retries[0].1.to_string()] {
        assert!(message.contains("HTTP 503: bad [masked] long"), "{message}");
        assert!(message.len() < 1_000);
    }
}

#[tokio::test]
async fn only_redirects_within_the_server_are_followed() {
    let redirect = |to: String| Scripted::raw(307, "").header("location", to);
    let elsewhere = ModelServer::replying([Scripted::text("Got the key.")]);
    let away = outcome(Api::Anthropic, redirect(elsewhere.url() + "/v1/messages")).await;
    assert!(matches!(away, Err(Error::Config { message }) if message.contains(&elsewhere.url())));
    assert_eq!(elsewhere.stats(), Default::default());

    let server = ModelServer::replying([redirect("/v1/messages?b".into()), Scripted::text("Hi.")]);
    assert_eq!(Chat::new(&server, Api::Anthropic).step().await.unwrap().turn.text(), "Hi.");
}

#[tokio::test]
async fn addresses_and_keys_are_taken_as_people_type_them() {
    let server = ModelServer::replying([Scripted::text("Hi.")]);
    for (api, path) in [(Api::Anthropic, "/"), (Api::Anthropic, "/v1/"), (Api::OpenaiChat, "/v1/")]
    {
        let base_url = Some(format!(" {}{path}", server.url()));
        let api_key = Some(format!("{KEY}\r\n"));
        Chat::with(Config { base_url, api_key, ..config(&server, api) }).step().await.unwrap();
    }
    assert!(server.requests().iter().all(|request| request.key() == Some(KEY)));

    let without_v1 = Config { base_url: Some(server.url()), ..config(&server, Api::OpenaiChat) };
    let error = Chat::with(without_v1).step().await.unwrap_err();
    assert!(error.to_string().contains(&(server.url() + "/chat/completions")), "{error}");
    assert!(error.remedy().is_some());
}

#[test]
fn an_unusable_address_or_key_is_refused_at_once() {
    for (base_url, key, cause) in [
        ("localhost:8080", KEY, "starts with http://"),
        ("", KEY, "starts with http://"),
        ("http://localhost", "two\nlines", "line break"),
        ("http://localhost", "“quoted”", "non-ASCII"),
    ] {
        let (base_url, api_key) = (Some(base_url.into()), Some(key.into()));
        let client = Client::new(Config { base_url, api_key, ..Config::new(Api::Anthropic) });
        assert!(matches!(client, Err(Error::Config { message }) if message.contains(cause)));
    }
}

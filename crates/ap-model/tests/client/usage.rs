//! Caching, cost and the window.

use ap_model::{Api, Client, Config, Message, Prices, Usage, estimate_tokens};
use ap_testkit::model_server::{ModelServer, Options};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn each_request_reads_the_whole_previous_one_from_the_cache() {
    // More blocks in a round than Anthropic looks back over.
    let calls = (0..15).fold(Scripted::thinking("Hm."), |it, _| it.and_call("Read", path("a")));
    for api in Api::ALL {
        let server = ModelServer::replying([calls.clone()]);
        let mut chat = Chat::new(&server, api);
        chat.system = "Rules. ".repeat(1_000);
        let mut previous = 0;
        for round in 0..4 {
            let usage = chat.step().await.unwrap().usage;
            assert_eq!(usage.cached_tokens, previous, "{api:?}");
            previous = server.requests()[round].prompt_tokens;
            assert_eq!(usage.input_tokens + usage.cached_tokens, previous);
        }
        assert!(server.stats().cache_share() > 0.5);

        chat.history = vec![Message::user("Another conversation shares the system text.")];
        assert!(chat.step().await.unwrap().usage.cached_tokens > 2_000, "{api:?}");
        let key = &server.requests()[0].body["prompt_cache_key"];
        assert_eq!(key == "conversation", api != Api::Anthropic);
    }
}

async fn usage_of(model: &str, prices: Option<Prices>, usage: Value) -> Usage {
    let chunk = json!({"choices": [{"finish_reason": "stop"}], "usage": usage});
    let server = ModelServer::replying([events(&[chunk])]);
    let config = Config { model: Some(model.into()), prices, ..config(&server, Api::OpenaiChat) };
    Chat::with(config).step().await.expect("a reply").usage
}

#[tokio::test]
async fn cost_is_configured_or_charged_or_listed_or_unknown() {
    let counts = json!({"prompt_tokens": 100_000, "completion_tokens": 1_000,
        "prompt_tokens_details": {"cached_tokens": 80_000, "cache_write_tokens": 10_000}});
    let long = json!({"prompt_tokens": 300_000, "completion_tokens": 1_000});
    let charged = json!({"prompt_tokens": 1_000, "completion_tokens": 0, "cost": 0.25});
    let deepseek = json!({"prompt_tokens": 1_000, "prompt_cache_hit_tokens": 900});
    let own = Some(Prices { input: 1.0, output: 3.0, cache_read: Some(0.5), cache_write: None });
    for (model, prices, usage, microdollars) in [
        ("gpt-6.2-sol", None, &counts, Some(20_000 + 8_000 + 25_000 + 10_000)),
        ("gpt-6.2-sol", None, &long, Some(1_200_000 + 15_000)),
        ("gpt-6.2-sol", own, &counts, Some(20_000 + 40_000 + 3_000)),
        ("gpt-6.2-sol", None, &Value::Null, None),
        ("unlisted", None, &counts, None),
        ("unlisted", None, &charged, Some(250_000)),
        ("unlisted", own, &charged, Some(1_000)),
        ("unlisted", own, &deepseek, Some(100 + 450)),
    ] {
        let cost = usage_of(model, prices, usage.clone()).await.cost_usd;
        assert_eq!(cost.map(|usd| (usd * 1e6).round() as u64), microdollars, "{model} {usage}");
    }
}

#[tokio::test]
async fn the_window_is_configured_or_stated_or_listed() {
    let options = Options { window: 32_000, ..Options::default() };
    let stating = ModelServer::start_with(options.clone(), |_| Scripted::empty());
    let options = Options { states_window: false, ..options };
    let silent = ModelServer::start_with(options, |_| Scripted::empty());
    for api in Api::ALL {
        let client = |server| Client::new(config(server, api)).unwrap();
        let configured = Config { context_window: Some(9_000), ..config(&stating, api) };
        assert_eq!(Client::new(configured).unwrap().window().await, Some(9_000));
        assert_eq!(client(&stating).window().await, Some(32_000));
        assert_eq!(client(&silent).window().await, None);
        assert_eq!(client(&silent).with_model("claude-opus-5-6").window().await, Some(1_000_000));
    }
}

#[tokio::test]
async fn each_kind_of_server_is_asked_where_it_states_the_window() {
    let llama = serde_json::from_str(include_str!("llama/models.json")).unwrap();
    let among_others = |field: &str| json!({"data": [{"id": "other", field: 1}, {"id": "scripted", field: 2_048}]});
    for page in [
        ("/v1/models", llama),
        ("/v1/models", among_others("max_model_len")),
        ("/v1/models", among_others("context_length")),
        ("/props", json!({"default_generation_settings": {"n_ctx": 2_048}})),
        ("/api/ps", json!({"models": [{"model": "scripted:latest", "context_length": 2_048}]})),
    ] {
        let options = Options { states_window: false, pages: vec![page], ..Options::default() };
        let server = ModelServer::start_with(options, |_| Scripted::empty());
        assert_eq!(Chat::new(&server, Api::OpenaiChat).client.window().await, Some(2_048));
    }
}

#[test]
fn chinese_is_not_underestimated() {
    assert_eq!(["", "four", "读取文件", "a读"].map(estimate_tokens), [0, 1, 4, 2]);
}

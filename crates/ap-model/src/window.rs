//! Asks a server for a model's context window. No two kinds of server say it in the same place.

use std::time::Duration;

use reqwest::Url;
use serde_json::Value;

use crate::Api;
use crate::endpoint::{Endpoint, Host};

const TIMEOUT: Duration = Duration::from_secs(5);

/// In order, these are the fields of Anthropic, llama.cpp (two), vLLM, OpenRouter and Ollama, Groq
/// and Mistral.
const FIELDS: [&str; 7] = [
    "/max_input_tokens",
    "/meta/n_ctx",
    "/default_generation_settings/n_ctx",
    "/max_model_len",
    "/context_length",
    "/context_window",
    "/max_context_length",
];

pub async fn ask(endpoint: &Endpoint, api: Api, model: &str) -> Option<u64> {
    if endpoint.host == Host::Openai {
        return None;
    }
    let own_page = (api == Api::Anthropic).then(|| endpoint.url(&["models", model]));
    // Ollama knows the window only of a model that is loaded.
    let pages = [
        endpoint.url(&["models"]),
        endpoint.root_url(&["props"]),
        endpoint.root_url(&["api", "ps"]),
    ];
    for url in own_page.into_iter().chain(pages) {
        // A server that cannot be reached will not answer for the other pages either.
        let page = fetch(endpoint, url).await.ok()?;
        if let Some(window) = stated(&page, model) {
            return Some(window);
        }
    }
    None
}

async fn fetch(endpoint: &Endpoint, url: Url) -> reqwest::Result<Value> {
    let response = endpoint.http.get(url).timeout(TIMEOUT).send().await?;
    Ok(response.json().await.unwrap_or_default())
}

fn stated(page: &Value, model: &str) -> Option<u64> {
    let entry = match page["data"].as_array().or(page["models"].as_array()).map(Vec::as_slice) {
        // llama.cpp serves its one model under any name.
        Some([only]) if only["meta"].is_object() => only,
        Some(entries) => entries.iter().find(|entry| describes(entry, model))?,
        None => page,
    };
    FIELDS.iter().find_map(|field| entry.pointer(field)?.as_u64().filter(|window| *window > 0))
}

fn describes(entry: &Value, model: &str) -> bool {
    let mut names = [&entry["id"], &entry["model"]].into_iter().filter_map(Value::as_str);
    names.any(|name| name == model || name.strip_suffix(":latest") == Some(model))
}

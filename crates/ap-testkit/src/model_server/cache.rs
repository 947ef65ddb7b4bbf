//! A prompt cache that never expires.

use std::collections::HashSet;

use super::prompt::{Prompt, block_tokens, hash};
use super::{Api, Request, Role};

/// Shorter prefixes are not cached.
const LEAST_TOKENS: u64 = 1_024;
/// How many blocks before a breakpoint Anthropic searches for an earlier write.
const LOOK_BACK: usize = 20;

#[derive(Default)]
pub struct Cache {
    prefixes: HashSet<u64>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct CacheUse {
    pub read: u64,
    pub written: u64,
}

struct Prefix {
    hash: u64,
    tokens: u64,
}

impl Cache {
    pub fn serve(&mut self, request: &Request, prompt: &Prompt) -> CacheUse {
        let prefixes = prefixes(request, prompt);
        let points = write_points(request, prompt);
        let searched = points.iter().flat_map(|&at| &prefixes[at.saturating_sub(LOOK_BACK)..=at]);
        let hits = searched.filter(|prefix| self.prefixes.contains(&prefix.hash));
        let read = hits.map(|prefix| prefix.tokens).max().unwrap_or(0);

        let mut stored = read;
        for prefix in points.iter().map(|&at| &prefixes[at]) {
            if prefix.tokens >= LEAST_TOKENS {
                self.prefixes.insert(prefix.hash);
                stored = stored.max(prefix.tokens);
            }
        }
        CacheUse { read, written: stored - read }
    }
}

/// Anthropic writes only where it is told to; OpenAI writes everywhere.
fn write_points(request: &Request, prompt: &Prompt) -> Vec<usize> {
    let count = prompt.entries.len();
    let is_automatic = request.body["cache_control"].is_object();
    let is_point = |&at: &usize| {
        request.api != Api::Messages
            || prompt.entries[at].is_breakpoint
            || (is_automatic && at + 1 == count)
    };
    (0..count).filter(is_point).collect()
}

fn prefixes(request: &Request, prompt: &Prompt) -> Vec<Prefix> {
    let body = &request.body;
    let mut running = hash((request.api, &request.model, &body["prompt_cache_key"]));
    // A change of these costs Anthropic's users the conversation, but not the tools or system text.
    let settings = (&body["tool_choice"], &body["thinking"], &body["output_config"]);
    let settings = (request.api == Api::Messages).then(|| hash(settings));
    let mut tokens = 0;
    let prefixes = prompt.entries.iter().map(|entry| {
        running =
            entry.hash_after(hash((running, settings.filter(|_| entry.role != Role::System))));
        tokens += block_tokens(&entry.block);
        Prefix { hash: running, tokens }
    });
    prefixes.collect()
}

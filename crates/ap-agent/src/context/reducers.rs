//! Ways to shorten a history without a model. They never separate a call from its result, and
//! they save to disk whatever they take out.

use std::io;

use ap_model::{Message, ToolCall, ToolResult, estimate_tokens};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::archive::Archive;
use crate::calls;

const STUB: &str = "[Old result, moved to";
/// A result shorter than this costs no more than the line that would replace it.
const SMALLEST_STUBBED: u64 = 60;
/// A turn in which the model says more than this may hold a finding, so it is kept.
const LONGEST_STALE_REMARK: u64 = 40;

pub(super) fn estimate(messages: &[Message]) -> u64 {
    messages.iter().map(Message::estimated_tokens).sum()
}

/// The start of the newest whole turns that fit in `budget` estimated tokens.
fn start_of_newest(messages: &[Message], budget: u64) -> usize {
    let mut spent = 0;
    let fitting = messages.iter().enumerate().rev().take_while(|(_, message)| {
        spent += message.estimated_tokens();
        spent <= budget
    });
    let turns = fitting.filter(|(_, message)| matches!(message, Message::Assistant(_)));
    turns.last().map_or(messages.len(), |(index, _)| index)
}

/// Finds where the recent turns begin. The last turn always counts, since the model has not read
/// its results.
pub(super) fn start_of_recent(messages: &[Message], budget: u64) -> usize {
    let last_turn = messages.iter().rposition(|message| matches!(message, Message::Assistant(_)));
    start_of_newest(messages, budget).min(last_turn.unwrap_or(0))
}

/// Replaces each result before `recent` with its path on disk. Skills and the user's words stay.
pub(super) fn stub_results(messages: &mut [Message], recent: usize, archive: &Archive) {
    for index in 1..recent {
        if let [Message::Assistant(turn), Message::Results(results)] =
            &mut messages[index - 1..=index]
        {
            for (call, result) in turn.calls().iter().zip(results) {
                let is_large =
                    !result.images.is_empty() || estimate_tokens(&result.text) >= SMALLEST_STUBBED;
                if is_large
                    && !result.text.starts_with(STUB)
                    && !calls::loads_skill(call)
                    && !calls::quotes_user(result)
                    && let Ok(paths) = keep_result(result, archive)
                {
                    result.text = format!("{STUB} {paths}]");
                    result.images.clear();
                }
            }
        }
    }
}

fn keep_result(result: &ToolResult, archive: &Archive) -> io::Result<String> {
    let mut paths = vec![archive.keep(result.text.as_bytes(), "txt")?];
    for image in &result.images {
        let bytes = BASE64_STANDARD.decode(&image.base64).map_err(io::Error::other)?;
        paths.push(archive.keep(&bytes, "image")?);
    }
    Ok(paths.join(" and "))
}

/// Removes the turns before `recent` that only looked at files. Those that changed something stay.
pub(super) fn snip(messages: &mut Vec<Message>, recent: usize, archive: &Archive) {
    let only_looks = |call: &ToolCall| calls::looks_at_files(call) && !calls::loads_skill(call);
    let starts_stale_round = |index: usize| match &messages[index..recent.max(index)] {
        [Message::Assistant(turn), Message::Results(results), ..] => {
            turn.calls().iter().all(only_looks)
                && !results.iter().any(calls::quotes_user)
                && estimate_tokens(turn.text()) <= LONGEST_STALE_REMARK
        }
        _ => false,
    };
    let is_stale =
        |index: usize| starts_stale_round(index) || (index > 0 && starts_stale_round(index - 1));
    let Some(first) = (0..recent).find(|index| is_stale(*index)) else { return };
    let pick = |stale: bool| -> Vec<Message> {
        let picked = messages.iter().enumerate().filter(|(index, _)| is_stale(*index) == stale);
        picked.map(|(_, message)| message.clone()).collect()
    };
    let (stale, mut kept) = (pick(true), pick(false));
    let Ok(path) = archive.keep_messages(&stale) else { return };
    let note = crate::text::reminder(&format!("Turns that only looked at files moved to {path}"));
    kept.insert(first, Message::user(note));
    if estimate(&kept) < estimate(messages) {
        *messages = kept;
    }
}

/// Returns `opening`, followed by the newest turns that fit in `budget` estimated tokens.
pub(super) fn trim(messages: &[Message], opening: Message, budget: u64) -> Vec<Message> {
    let newest = &messages[start_of_newest(messages, budget)..];
    std::iter::once(opening).chain(newest.iter().cloned()).collect()
}

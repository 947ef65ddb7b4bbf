//! Lets the user pick a conversation when `--resume` is given without an id.

use anyhow::Result;
use ap_agent::{Places, SavedConversation, saved_conversations};

use super::questions::read_answer;
use super::screen::Screen;
use crate::exit::refusal;
use crate::terminal::times::date_and_clock;

const MOST_LISTED: usize = 20;

fn latest(places: &Places) -> Result<Vec<SavedConversation>> {
    let latest: Vec<_> = saved_conversations(places).take(MOST_LISTED).collect();
    if latest.is_empty() {
        return Err(refusal("there is no conversation in this project; start one with `ap agent`"));
    }
    Ok(latest)
}

/// Returns the id of the chosen conversation, or `None` if the user backs out.
pub fn pick(places: &Places) -> Result<Option<String>> {
    let (conversations, screen) = (latest(places)?, Screen::for_chat());
    for (saved, number) in conversations.iter().zip(1..) {
        let when = date_and_clock(saved.changed_at);
        screen.line(screen.fit(&format!("{number:>3}  {when}  {}", saved.first_prompt)));
    }
    let prompt = format!("Resume which conversation (1-{}, or Esc)? ", conversations.len());
    while let Some(typed) = read_answer(&prompt) {
        let index = typed.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        if let Some(chosen) = index.and_then(|index| conversations.get(index)) {
            return Ok(Some(chosen.id.clone()));
        }
    }
    Ok(None)
}

/// With nobody to ask, the error lists the ids that `--resume` takes.
pub fn refuse(places: &Places) -> anyhow::Error {
    const PROMPT_COLUMNS: usize = 50;
    let line = |saved: SavedConversation| {
        let prompt = saved.first_prompt.lines().next().unwrap_or_default();
        format!("\n  {}  {}", saved.id, console::truncate_str(prompt, PROMPT_COLUMNS, "…"))
    };
    match latest(places) {
        Ok(all) => {
            let list: String = all.into_iter().map(line).collect();
            refusal(format!("here --resume needs the id of a conversation:{list}"))
        }
        Err(error) => error,
    }
}

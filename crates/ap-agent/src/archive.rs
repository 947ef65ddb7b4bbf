//! Keeps on disk whatever is taken out of the history, where the model can still read it.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::path::PathBuf;

use ap_model::{Message, Part, estimate_tokens};

use crate::text;

/// What the note in the middle of a preview costs.
const NOTE_TOKENS: u64 = 70;
const LARGEST_PREVIEW: u64 = 2_000;

pub(crate) struct Archive {
    pub folder: PathBuf,
}

impl Archive {
    /// Files are named by their content, so keeping a thing twice costs nothing.
    pub fn keep(&self, content: &[u8], extension: &str) -> io::Result<String> {
        let mut hasher = DefaultHasher::new();
        hasher.write(content);
        let path = self.folder.join(format!("{:012x}.{extension}", hasher.finish() >> 16));
        fs::create_dir_all(&self.folder)?;
        fs::write(&path, content)?;
        Ok(path.display().to_string())
    }

    pub fn keep_messages(&self, messages: &[Message]) -> io::Result<String> {
        self.keep(messages.iter().map(render).collect::<String>().as_bytes(), "txt")
    }

    /// Saves text that is over `budget` tokens to disk, and returns its start, its end and the
    /// path.
    pub fn preview(&self, text: String, budget: u64) -> String {
        if estimate_tokens(&text) <= budget {
            return text;
        }
        let whole = match self.keep(text.as_bytes(), "txt") {
            Ok(path) => format!("All {} lines are in {path}", text.lines().count()),
            Err(error) => format!("The rest could not be saved: {error}"),
        };
        let half = budget.saturating_sub(NOTE_TOKENS).min(LARGEST_PREVIEW) / 2;
        format!("{}\n[Cut. {whole}]\n{}", text::head(&text, half), text::tail(&text, half))
    }
}

fn render(message: &Message) -> String {
    match message {
        Message::User(parts) => {
            let texts = parts.iter().filter_map(|part| match part {
                Part::Text(text) => Some(format!("# User\n{text}\n\n")),
                Part::Image(_) => None,
            });
            texts.collect()
        }
        Message::Assistant(turn) => {
            let calls = turn.calls().iter().map(|call| format!("{} {}\n", call.name, call.input));
            format!("# Agent\n{}\n{}\n", turn.text(), calls.collect::<String>())
        }
        Message::Results(results) => {
            results.iter().map(|result| format!("# Result\n{}\n\n", result.text)).collect()
        }
    }
}

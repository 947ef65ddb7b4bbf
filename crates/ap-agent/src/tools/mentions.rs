//! Attaches the files that the user names with `@path` to their message.

use std::sync::LazyLock;

use ap_model::{Message, Part};
use regex::Regex;

use super::read::read_lines;
use crate::calls::Output;
use crate::places::Located;
use crate::session::Session;
use crate::{Event, disk, text};

const MOST_ATTACHMENTS: usize = 10;

/// `@path`, or `@"a path with spaces"`, at the start of a word.
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:^|[\s(])@(?:"([^"\n]+)"|(\S+))"#).expect("a valid pattern"));

impl Session {
    /// Only a person's own words are searched: text that was piped in could name any file.
    pub(crate) async fn with_mentioned_files(&self, prompt: &str) -> Message {
        let mut parts = vec![Part::Text(prompt.into())];
        let mentioned = if self.talks_to_user() { self.mentioned_in(prompt) } else { Vec::new() };
        let budget = self.gauge.result_budget(mentioned.len().min(MOST_ATTACHMENTS));
        for (index, (written, file)) in mentioned.iter().enumerate() {
            let content = match index {
                ..MOST_ATTACHMENTS => self.content_for_mention(file, budget).await,
                _ => Err(format!("a message takes at most {MOST_ATTACHMENTS} files")),
            };
            match content {
                Ok(Output { text, images }) => {
                    let text = self.shared.hide_key(text);
                    let text = format!("<file path={written:?}>\n{}\n</file>", text.trim_end());
                    parts.push(Part::Text(text));
                    parts.extend(images.into_iter().map(Part::Image));
                    self.report(Event::Attached(written));
                }
                Err(why) => {
                    self.report(Event::Warning(&format!("{written} is not attached: {why}")))
                }
            }
        }
        Message::User(parts)
    }

    /// A word that names no file is left alone, since it may be a decorator or a person.
    fn mentioned_in<'a>(&self, prompt: &'a str) -> Vec<(&'a str, Located)> {
        let mut mentioned: Vec<(&str, Located)> = Vec::new();
        if !prompt.contains('@') {
            return mentioned;
        }
        for found in MENTION.captures_iter(prompt) {
            let word = found.get(1).or(found.get(2)).map_or("", |word| word.as_str());
            let readings = [word, word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])];
            let files = readings.into_iter().filter(|path| !path.is_empty());
            let mut files = files.map(|path| (path, self.shared.places.locate(path)));
            if let Some((path, file)) = files.find(|(_, file)| file.real.exists())
                && mentioned.iter().all(|(_, earlier)| earlier.real != file.real)
            {
                mentioned.push((path, file));
            }
        }
        mentioned
    }

    async fn content_for_mention(&self, file: &Located, budget: u64) -> Result<Output, String> {
        let readable = self.shared.permissions.borrow().readable();
        if file.either(|path| !readable.allows(path)) {
            return Err("the sandbox or a permission rule keeps it from the agent".into());
        }
        if file.real.is_dir() {
            let children = disk::children(&file.real).into_iter().filter(|c| readable.allows(c));
            let names = children.map(|child| {
                let name = child.file_name().unwrap_or_default().to_string_lossy();
                format!("{name}{}\n", if child.is_dir() { "/" } else { "" })
            });
            return Ok(text::shorten(&names.collect::<String>(), budget).into());
        }
        let output = read_lines(&file.real, 1, None, budget).await.map_err(|e| e.to_string())?;
        self.saw(&file.real);
        if output.images.is_empty() {
            self.touched(&file.real);
        }
        Ok(output)
    }
}

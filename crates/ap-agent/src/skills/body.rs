//! A skill's instructions, with its arguments filled in.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Header, Skill};
use crate::{disk, front_matter};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:ARGUMENTS\[([0-9]+)\]|([0-9])(?-u:\b)|ARGUMENTS|\{CLAUDE_SKILL_DIR\})")
        .expect("a valid pattern")
});

#[derive(Debug, PartialEq)]
enum Piece<'a> {
    Text(&'a str),
    /// Written `` !`command` ``; its output takes its place.
    Command(&'a str),
}

fn pieces(body: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut taken) = (Vec::new(), 0);
    for (start, _) in body.match_indices("!`") {
        let begins_word = body[..start].chars().next_back().is_none_or(char::is_whitespace);
        let line = body[start + 2..].lines().next().unwrap_or_default();
        if let Some((command, _)) = line.split_once('`').filter(|_| begins_word && start >= taken) {
            pieces.extend([Piece::Text(&body[taken..start]), Piece::Command(command)]);
            taken = start + command.len() + 3;
        }
    }
    pieces.push(Piece::Text(&body[taken..]));
    pieces
}

pub(super) fn commands(body: &str) -> Vec<String> {
    let commands = pieces(body).into_iter().filter_map(|piece| match piece {
        Piece::Command(command) => Some(command.to_owned()),
        Piece::Text(_) => None,
    });
    commands.collect()
}

impl Skill {
    /// `run` gets each command as written, and a script that runs it with the arguments set.
    pub(crate) async fn instructions(
        &self,
        arguments: &str,
        run: impl AsyncFn(&str, String) -> String,
    ) -> Result<String, String> {
        let file = disk::read_text(&self.path).map_err(|error| error.to_string())?;
        let (_, body) = front_matter::parse::<Header>(&file)?;
        let folder = self.folder().to_string_lossy();
        let mut text = format!("Skill {}. Its files are in {folder}.\n\n", self.name);
        for piece in pieces(body) {
            text += &match piece {
                Piece::Text(text) => fill_in(text, arguments, &folder),
                Piece::Command(command) => run(command, script(command, arguments, &folder)).await,
            };
        }
        if !arguments.is_empty() && !body.contains("$ARGUMENTS") {
            text += &format!("\n\nARGUMENTS: {arguments}");
        }
        Ok(text)
    }
}

fn words(arguments: &str) -> Vec<String> {
    shlex::split(arguments)
        .unwrap_or_else(|| arguments.split_whitespace().map(Into::into).collect())
}

fn fill_in(text: &str, arguments: &str, folder: &str) -> String {
    let words = words(arguments);
    let filled = PLACEHOLDER.replace_all(text, |found: &Captures| {
        let word = |index: &str| words.get(index.parse::<usize>().ok()?);
        match found.get(1).or(found.get(2)) {
            // With no such argument it is more likely a price, or part of a shell example.
            Some(index) => word(index.as_str()).map_or(&found[0], String::as_str),
            None if &found[0] == "$ARGUMENTS" => arguments,
            None => folder,
        }
        .to_owned()
    });
    filled.into_owned()
}

/// Arguments reach a command as shell variables, so that they can never become code.
fn script(command: &str, arguments: &str, folder: &str) -> String {
    let quote = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let mut variables =
        format!("ARGUMENTS={} CLAUDE_SKILL_DIR={}", quote(arguments), quote(folder));
    for (index, word) in words(arguments).iter().enumerate() {
        variables += &format!(" ARGUMENT_{index}={}", quote(word));
    }
    let command = PLACEHOLDER.replace_all(command, |found: &Captures| {
        match found.get(1).or(found.get(2)).map(|index| index.as_str()) {
            Some(index) if variables.contains(&format!(" ARGUMENT_{index}=")) => {
                format!("${{ARGUMENT_{index}}}")
            }
            _ => found[0].to_owned(),
        }
    });
    format!("{variables}\n{command}")
}

//! The YAML header of skill and persona files.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::UserMessageFormatter;

/// A top-level `key: value` with the lines that continue it, unless it is a block.
static BARE_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^([A-Za-z0-9_-]+):[ \t]+([^ \t\n|>].*(?:\n[ \t]+.*)*)"#)
        .expect("a valid pattern")
});

/// Splits a file into its header and body. A file with no header is all body.
pub(crate) fn parse<T: DeserializeOwned + Default>(text: &str) -> Result<(T, &str), String> {
    let text = text.trim_start();
    let mut lines = text.split_inclusive('\n');
    let is_fence = |line: &&str| line.trim_end() == "---";
    let Some(opening) = lines.next().filter(is_fence) else {
        return Ok((T::default(), text.trim_end()));
    };
    let length: usize = lines.take_while(|line| !is_fence(line)).map(str::len).sum();
    // With the line break of the opening fence, errors give the file's own line numbers.
    let (yaml, rest) = text[opening.len() - 1..].split_at(length + 1);
    let body = rest.strip_prefix("---").ok_or("its front matter has no closing `---` line")?;
    let yaml = &crate::text::plain_spaces(yaml);
    let header = serde_saphyr::from_str::<Option<T>>(yaml)
        .or_else(|error| serde_saphyr::from_str(&quote_values(yaml)).map_err(|_| error))
        .map_err(|error| error.without_snippet().render_with_formatter(&UserMessageFormatter))?;
    Ok((header.unwrap_or_default(), body.trim()))
}

/// People write `description: Use when: x` and `argument-hint: [a] [b]`, which are not YAML.
fn quote_values(yaml: &str) -> String {
    let quoted = BARE_VALUE.replace_all(yaml, |line: &Captures| {
        let (key, value) = (&line[1], line[2].trim());
        if serde_saphyr::from_str::<serde::de::IgnoredAny>(&line[0]).is_ok() {
            line[0].to_owned()
        } else {
            format!("{key}: '{}'", value.replace('\'', "''"))
        }
    });
    quoted.into_owned()
}

/// Written with or without quotes, or left blank.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Option<String>")]
pub(crate) struct Flag(pub Option<bool>);

impl TryFrom<Option<String>> for Flag {
    type Error = String;

    fn try_from(written: Option<String>) -> Result<Self, String> {
        let written = written.unwrap_or_default();
        let flag = serde_saphyr::from_str(&written);
        flag.map(Self).map_err(|_| format!("`{written}` is neither true nor false"))
    }
}

/// Written as a YAML list, or as one string with commas or spaces between the items.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Option<WrittenList>")]
pub(crate) struct List(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged)]
enum WrittenList {
    Joined(String),
    Items(Vec<String>),
}

impl From<Option<WrittenList>> for List {
    fn from(written: Option<WrittenList>) -> Self {
        match written {
            Some(WrittenList::Joined(text)) => List(split_list(&text)),
            Some(WrittenList::Items(items)) => List(items),
            None => List::default(),
        }
    }
}

/// Splits at commas and spaces, but not inside `Bash(git add *)` or `*.{ts,tsx}`.
pub(crate) fn split_list(text: &str) -> Vec<String> {
    let mut depth = 0_u32;
    let items = text.split(|char: char| {
        match char {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (char == ',' || char.is_whitespace())
    });
    items.filter(|item| !item.is_empty()).map(String::from).collect()
}

//! The YAML header of skill and persona files.

use serde::Deserialize;

pub(crate) use ap_files::front_matter::parse;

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

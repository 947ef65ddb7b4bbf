//! The YAML header of a Markdown file.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_saphyr::UserMessageFormatter;

/// A top-level `key: value` with the lines that continue it, unless it is a block.
static BARE_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^([A-Za-z0-9_-]+):[ \t]+([^ \t\n|>].*(?:\n[ \t]+.*)*)"#)
        .expect("a valid pattern")
});

/// Splits a file into its header and body. A file with no header is all body.
pub fn parse<T: DeserializeOwned + Default>(text: &str) -> Result<(T, &str), String> {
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
    Ok((self::yaml(yaml)?, body.trim()))
}

/// Reads YAML as people write it. Empty text gives the default.
pub fn yaml<T: DeserializeOwned + Default>(text: &str) -> Result<T, String> {
    let text = &crate::text::plain_spaces(text);
    let value = serde_saphyr::from_str::<Option<T>>(text)
        .or_else(|error| serde_saphyr::from_str(&quote_values(text)).map_err(|_| error))
        .map_err(|error| error.without_snippet().render_with_formatter(&UserMessageFormatter))?;
    Ok(value.unwrap_or_default())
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

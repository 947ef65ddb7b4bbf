//! Finds JSON in an agent's final text. Nothing is repaired: a verdict that was cut off before its
//! findings must not turn into a whole one.

use std::ops::Range;

use ap_files::json::Members;
use serde_json::Value;

/// Something in a text that is, or set out to be, a JSON object with the wanted key.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// It has its lines to itself, bare or fenced: it is not in a sentence, a quotation or a diff.
    pub stands_alone: bool,
    /// The object, or why it cannot be read.
    pub value: Result<Value, String>,
}

/// The outermost objects that have `key`, in order; empty if there is none. A broken object is
/// listed if it mentions the key or was cut off, and nothing inside it is.
pub fn find_objects(text: &str, key: &str) -> Vec<Candidate> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(start) = text[from..].find('{').map(|at| from + at) {
        if !opens_object(&text[start + 1..]) {
            from = start + 1;
            continue;
        }
        let (length, closed) = extent(&text[start..], text[..start].ends_with('`'));
        let span = start..start + length;
        from = span.end;
        let source = &text[span.clone()];
        let value = parse(source, closed);
        let relevant = match &value {
            Ok(object) => object.get(key).is_some(),
            Err(_) => source.contains(key) || (!closed && is_json_so_far(source)),
        };
        if relevant {
            found.push(Candidate { stands_alone: stands_alone(text, &span), span, value });
        }
    }
    found
}

/// Whether a key follows a brace. A badly quoted one counts, so that its object is known as broken.
fn opens_object(rest: &str) -> bool {
    let rest = rest.trim_start();
    let after_word = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    rest.is_empty()
        || rest.starts_with(['"', '\'', '“'])
        || rest.starts_with("//")
        || (after_word.len() < rest.len() && after_word.starts_with(": "))
}

/// How far the object at the start of `text` reaches, and whether its brace is closed. One that is
/// left open ends with the code block or code span that it is in.
fn extent(text: &str, in_code_span: bool) -> (usize, bool) {
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' => depth += 1,
            b'}' if depth == 1 => return (at + 1, true),
            b'}' => depth -= 1,
            b'`' if in_code_span => return (at, false),
            b'\n' if text[at + 1..].trim_start_matches(' ').starts_with("```") => {
                return (at, false);
            }
            _ => {}
        }
    }
    (text.len(), false)
}

fn parse(source: &str, closed: bool) -> Result<Value, String> {
    match serde_json::from_str(source) {
        // Of two values for one key, serde would keep the last without a word.
        Ok(value) => {
            match serde_json::from_str::<Members>(source).ok().and_then(|it| it.repeated_key()) {
                Some((_, cause)) => Err(cause),
                None => Ok(value),
            }
        }
        Err(error) if error.is_eof() => Err("the JSON is cut off before its end".into()),
        Err(error) if !closed => Err(format!("the JSON is cut off or malformed: {error}")),
        Err(error) => Err(format!("the JSON is malformed: {error}")),
    }
}

/// Whether `source` is the start of an object whose key may have been yet to come.
fn is_json_so_far(source: &str) -> bool {
    let source = source.trim_end().trim_end_matches('`').trim_end();
    serde_json::from_str::<serde::de::IgnoredAny>(source).is_err_and(|error| error.is_eof())
}

fn stands_alone(text: &str, span: &Range<usize>) -> bool {
    let before = text[..span.start].trim_end_matches([' ', '\t']);
    let after = text[span.end..].trim_start_matches([' ', '\t']);
    (before.is_empty() || ["\n", "```", "```json"].iter().any(|edge| before.ends_with(edge)))
        && (after.is_empty() || ["\n", "\r", "```"].iter().any(|edge| after.starts_with(edge)))
}

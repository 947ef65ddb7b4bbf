//! Plans in JSON.

mod beads;
mod native;
mod node;
mod ralph;
mod task_master;

use std::path::Path;

use node::Node;

use super::draft::{Draft, Fault};

pub fn read(text: &str, path: &Path) -> Result<Draft, Fault> {
    if beads::recognises(text) {
        return beads::read(text);
    }
    let unknown = || Fault::overall("it is JSON of no format that ap knows").unclear();
    if text.lines().filter(|line| line.starts_with('{') && Node::parse(line).is_ok()).count() > 1
        && path.extension().is_some_and(|extension| extension == "jsonl")
    {
        return Err(unknown());
    }
    let text = without_extras(text);
    let top = Node::parse(&text)?.object();
    let top = top.map_err(|fault| if text.trim().starts_with('{') { fault } else { unknown() })?;
    if top.has("userStories") {
        // Models write these files, each with keys and types of its own.
        ralph::read(&top).map_err(Fault::unclear)
    } else if task_master::recognises(&top) {
        task_master::read(&top, path)
    } else if native::recognises(&top) {
        native::read(&top)
    } else {
        Err(unknown())
    }
}

/// `text` with blanks for its comments and trailing commas, so that all else keeps its place.
pub fn without_extras(text: &str) -> String {
    let mut blanked = text.to_owned();
    if json_strip_comments::strip(&mut blanked).is_err() {
        // There is a stray slash, which the parser will point out.
        return text.into();
    }
    let bytes = blanked.bytes().zip(text.bytes());
    let with_lines = bytes.map(|(new, old)| if old == b'\n' { old } else { new }).collect();
    String::from_utf8(with_lines).unwrap_or(blanked)
}

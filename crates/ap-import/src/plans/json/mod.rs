//! Plans in JSON.

mod native;
mod node;
mod ralph;
mod task_master;

use std::path::Path;

use node::Node;

use super::draft::{Draft, Fault};

pub fn read(text: &str, path: &Path) -> Result<Draft, Fault> {
    let root = Node::parse(text)?;
    let top = root.object().map_err(|fault| match root.is_list() {
        true => root.fault(r#"a plan is an object; write {"tasks": [...]} around this list"#),
        false => fault,
    })?;
    if top.has("userStories") {
        ralph::read(&top)
    } else if task_master::recognises(&top) {
        task_master::read(&top, path)
    } else {
        native::read(&top)
    }
}

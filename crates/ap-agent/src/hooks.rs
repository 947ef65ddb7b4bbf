//! Finds Claude Code's hooks. The agent never runs them, and a user who relies on one must know.

use std::path::Path;

use serde_json::Value;

use crate::permissions::settings_files;
use crate::{Places, Skills, disk, front_matter, personas};

/// `ap skills install` adds this hook, which only tells other agents about runs.
const OUR_OWN_HOOK: &str = "skills hook";

/// Returns one line that names every file with hooks, if there is any.
pub(crate) fn warning(places: &Places, skills: &Skills) -> Option<String> {
    let settings = settings_files(places).into_iter().filter(|path| sets_hooks(path));
    let skills = skills.iter().filter(|skill| skill.header.hooks.is_some());
    let personas = personas::files(places).filter(|path| header_sets_hooks(path));
    let files = settings.chain(skills.map(|skill| skill.path.clone())).chain(personas);
    let names: Vec<_> = files.map(|path| places.show(&path)).collect();
    (!names.is_empty())
        .then(|| format!("the hooks in {} will not run: ap agent has no hooks", names.join(", ")))
}

fn sets_hooks(path: &Path) -> bool {
    let settings: Value = disk::read_json(path).unwrap_or_default();
    let events = settings["hooks"].as_object().into_iter().flat_map(|events| events.values());
    let groups = events.filter_map(Value::as_array).flatten();
    let mut hooks = groups.filter_map(|group| group["hooks"].as_array()).flatten();
    hooks.any(|hook| !hook["command"].as_str().is_some_and(|line| line.contains(OUR_OWN_HOOK)))
}

fn header_sets_hooks(path: &Path) -> bool {
    let text = disk::read_text(path).unwrap_or_default();
    front_matter::parse::<Value>(&text).is_ok_and(|(header, _)| !header["hooks"].is_null())
}

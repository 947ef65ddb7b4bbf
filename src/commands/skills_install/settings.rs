//! The start-up hook's entry in another agent's settings. Claude Code and Codex share the format.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ap_files::user_file::{self, FileError};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

/// What follows the program's path. It keeps a session going even after `ap` has been removed.
const ARGUMENTS: &str = " skills hook 2>/dev/null || true";
const MOST_BYTES: usize = 16 << 20;

pub struct Settings {
    path: PathBuf,
    json: Value,
    indent: String,
}

impl Settings {
    pub fn read(path: &Path) -> Result<Self> {
        let text = user_file::read(path, MOST_BYTES)?.filter(|text| !text.trim().is_empty());
        let text = text.unwrap_or_else(|| "{}".into());
        let json = serde_json::from_str(&text).map_err(|error| unusable(path, error))?;
        let mut indents = text.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
        let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ").into();
        Ok(Self { path: path.into(), json, indent })
    }

    pub fn save(&self) -> Result<()> {
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent.as_bytes());
        self.json.serialize(&mut Serializer::with_formatter(&mut bytes, formatter))?;
        super::save(&self.path, &(String::from_utf8(bytes)? + "\n"))
    }

    pub fn has_hook(&self) -> bool {
        let groups = self.json["hooks"]["SessionStart"].as_array().into_iter().flatten();
        groups.filter_map(|group| group["hooks"].as_array()).flatten().any(is_ours)
    }

    /// Says whether that changed anything. Of a hook that is there, only the program changes.
    pub fn set_hook(&mut self, program: &Path) -> Result<bool> {
        let command =
            json!(format!("{}{ARGUMENTS}", shlex::try_quote(&program.to_string_lossy())?));
        let groups = groups_made_if_absent(&mut self.json)
            .ok_or_else(|| unusable(&self.path, "`hooks.SessionStart` cannot be a list here"))?;
        let mut hooks = groups.iter_mut().filter_map(hooks_of).flatten();
        if let Some(ours) = hooks.find(|hook| is_ours(hook)) {
            return Ok(std::mem::replace(&mut ours["command"], command.clone()) != command);
        }
        let hook = json!({"type": "command", "command": command, "timeout": 5});
        groups.push(json!({"matcher": "startup", "hooks": [hook]}));
        Ok(true)
    }

    /// Says whether it was there. Whatever held nothing else goes with it.
    pub fn remove_hook(&mut self) -> bool {
        if !self.has_hook() {
            return false;
        }
        if let Some(groups) = self.json["hooks"]["SessionStart"].as_array_mut() {
            groups.retain_mut(|group| {
                let Some(hooks) = hooks_of(group) else { return true };
                hooks.extract_if(.., |hook| is_ours(hook)).count() == 0 || !hooks.is_empty()
            });
        }
        remove_if(&mut self.json["hooks"], "SessionStart", &json!([]));
        remove_if(&mut self.json, "hooks", &json!({}));
        true
    }
}

fn groups_made_if_absent(settings: &mut Value) -> Option<&mut Vec<Value>> {
    let events = settings.as_object_mut()?.entry("hooks").or_insert(json!({}));
    events.as_object_mut()?.entry("SessionStart").or_insert(json!([])).as_array_mut()
}

fn hooks_of(group: &mut Value) -> Option<&mut Vec<Value>> {
    group.get_mut("hooks")?.as_array_mut()
}

fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(|command| command.ends_with(ARGUMENTS))
}

fn remove_if(object: &mut Value, key: &str, empty: &Value) {
    if let Some(object) = object.as_object_mut().filter(|object| object.get(key) == Some(empty)) {
        object.shift_remove(key);
    }
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> FileError {
    FileError::new(
        path,
        None,
        format!("{cause}. The file was left as it is; mend it and try again"),
    )
}

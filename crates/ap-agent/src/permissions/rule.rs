//! One permission rule in Claude Code's syntax: `Tool` or `Tool(what)`.

use std::fmt;
use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use crate::Places;
use crate::calls::name_char;

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    written: String,
    tool: String,
    scope: Scope,
}

#[derive(Debug, Clone)]
enum Scope {
    Everything,
    /// A command, or the name of a skill or persona, with `*` for any text.
    Text(String),
    /// One whole command line, in which `*` is only itself.
    Exactly(String),
    Paths(GlobSet),
}

impl Rule {
    /// A path with one leading slash starts at `base`, the folder that the settings belong to.
    pub fn parse(written: &str, base: &Path, places: &Places) -> Result<Self, String> {
        let written = &ap_files::text::plain_spaces(written.trim());
        let invalid = |why: &str| format!("the permission rule `{written}` {why}");
        let (tool, what) = match written.split_once('(') {
            Some((tool, rest)) => {
                (tool.trim(), rest.strip_suffix(')').ok_or_else(|| invalid("lacks its `)`"))?)
            }
            None => (written.as_str(), ""),
        };
        if tool.is_empty() || tool.contains(char::is_whitespace) {
            return Err(invalid("is not of the form `Tool` or `Tool(what)`"));
        }
        let tool = family(tool);
        let scope = match (tool.as_str(), what.trim()) {
            (_, "" | "*") => Scope::Everything,
            ("read" | "edit", pattern) => Scope::Paths(
                path_globs(pattern, base, places)
                    .map_err(|error| invalid(&format!("has a bad path: {}", error.kind())))?,
            ),
            ("agent", persona) => Scope::Text(persona.to_lowercase()),
            (_, text) => Scope::Text(match text.strip_suffix(":*") {
                Some(prefix) => format!("{prefix} *"),
                None => text.to_owned(),
            }),
        };
        Ok(Self { written: written.into(), tool, scope })
    }

    pub fn for_tool(tool: &str) -> Self {
        Self { written: tool.into(), tool: family(tool), scope: Scope::Everything }
    }

    pub fn for_command(command: &str) -> Self {
        Self { scope: Scope::Exactly(command.trim().into()), ..Self::for_tool("Bash") }
    }

    pub fn is_about_paths(&self) -> bool {
        matches!(self.scope, Scope::Paths(_))
    }

    pub fn names(&self, tool: &str) -> bool {
        let tool = family(tool);
        let is_its_server = self.tool.starts_with("mcp__")
            && tool.strip_prefix(&self.tool).is_some_and(|rest| rest.starts_with("__"));
        is_its_server || matches_wildcards(&self.tool, &tool)
    }

    pub fn covers_all_of(&self, tool: &str) -> bool {
        self.names(tool) && matches!(self.scope, Scope::Everything)
    }

    pub fn covers_text(&self, tool: &str, text: &str) -> bool {
        self.names(tool)
            && match &self.scope {
                Scope::Everything => true,
                Scope::Text(pattern) => {
                    matches_wildcards(pattern, text) || pattern.strip_suffix(" *") == Some(text)
                }
                Scope::Exactly(_) | Scope::Paths(_) => false,
            }
    }

    /// Whether the rule is exactly this command line, taking any `*` in it literally.
    pub fn spells_out(&self, command: &str) -> bool {
        self.names("Bash")
            && matches!(&self.scope, Scope::Text(text) | Scope::Exactly(text) if text == command.trim())
    }

    pub fn covers_path(&self, tool: &str, path: &Path) -> bool {
        self.names(tool)
            && match &self.scope {
                Scope::Everything => true,
                Scope::Paths(globs) => globs.is_match(path),
                Scope::Text(_) | Scope::Exactly(_) => false,
            }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

/// Maps all names of a tool to one spelling, so that a deny rule works under any of them.
/// `Edit` stands for each tool that writes files.
fn family(tool: &str) -> String {
    match tool.to_lowercase().as_str() {
        "write" | "multiedit" => "edit".into(),
        "task" => "agent".into(),
        other => other.chars().map(|c| if c == '*' { c } else { name_char(c) }).collect(),
    }
}

/// As in `.gitignore`, a bare name matches at any depth, and a folder covers what is in it.
fn path_globs(pattern: &str, base: &Path, places: &Places) -> Result<GlobSet, globset::Error> {
    let pattern = pattern.trim_end_matches('/');
    let anchors = [
        ("//", Path::new("/")),
        ("~/", &places.home),
        ("/", base),
        ("./", &places.cwd),
        ("../", places.cwd.parent().unwrap_or(&places.cwd)),
    ];
    let anchored = anchors.iter().find_map(|(sign, top)| Some((*top, pattern.strip_prefix(sign)?)));
    let (top, rest) = match anchored {
        Some((top, rest)) => (top, rest.to_owned()),
        None if pattern.contains('/') => (places.cwd.as_path(), pattern.to_owned()),
        None => (places.project.as_path(), format!("**/{pattern}")),
    };
    let glob = format!("{}/{rest}", globset::escape(top.to_string_lossy().trim_end_matches('/')));
    let mut globs = GlobSet::builder();
    for glob in [format!("{glob}/**"), glob] {
        globs.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
    }
    globs.build()
}

fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let Some((before, last)) = pattern.rsplit_once('*') else { return pattern == text };
    let mut pieces = before.split('*');
    let middle = text.strip_prefix(pieces.next().unwrap_or_default());
    middle
        .and_then(|middle| middle.strip_suffix(last))
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

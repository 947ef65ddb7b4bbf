//! The kinds of subagent: four built in, and those in `.claude/agents/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::front_matter::{self, List};
use crate::{Error, Places, disk, text};

pub(crate) const DEFAULT: &str = "general-purpose";
const BUILT_IN: [&str; 4] = [
    include_str!("prompts/personas/general-purpose.md"),
    include_str!("prompts/personas/explore.md"),
    include_str!("prompts/personas/plan.md"),
    include_str!("prompts/personas/verification.md"),
];
const DESCRIPTION_TOKENS: u64 = 50;
const CATALOGUE_TOKENS: u64 = 1_000;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Persona {
    pub name: String,
    pub description: String,
    /// `None` means all of the parent's tools.
    pub tools: Option<List>,
    pub disallowed_tools: List,
    model: Option<String>,
    /// Only `plan` counts: a subagent never has more freedom than its parent.
    permission_mode: Option<String>,
    pub max_turns: Option<u32>,
    /// These skills are loaded before the subagent starts.
    pub skills: List,
    #[serde(skip)]
    pub prompt: String,
}

impl Persona {
    fn parse(text: &str) -> Result<Self, String> {
        let (persona, prompt) = front_matter::parse::<Self>(text)?;
        Ok(Self { prompt: prompt.into(), ..persona })
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let text = disk::read_text(path).map_err(Error::io(path))?;
        let mut persona = Self::parse(&text).map_err(|cause| Error::bad_file(path, cause))?;
        if persona.description.trim().is_empty() {
            return Err(Error::bad_file(path, "its front matter has no `description`"));
        }
        if persona.name.is_empty() {
            persona.name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        Ok(persona)
    }

    pub fn only_reads(&self) -> bool {
        self.permission_mode.as_deref() == Some("plan")
    }

    /// Claude Code's nicknames mean nothing to a server, so they keep the parent's model.
    pub fn model(&self) -> Option<&str> {
        let nicknames = ["inherit", "fable", "opus", "sonnet", "haiku"];
        self.model.as_deref().filter(|model| !nicknames.contains(model))
    }
}

#[derive(Default)]
pub(crate) struct Personas(BTreeMap<String, Persona>);

impl Personas {
    /// The project's personas replace the user's of the same name, and both replace the built-in
    /// ones.
    pub fn load(
        places: &Places,
        may_read: impl Fn(&Path) -> bool,
        warnings: &mut Vec<String>,
    ) -> Self {
        let mut all: Vec<_> =
            BUILT_IN.iter().map(|text| Persona::parse(text).expect("a valid persona")).collect();
        for path in files(places).filter(|path| may_read(path)) {
            match Persona::read(&path) {
                Ok(persona) => all.push(persona),
                Err(error) => warnings.push(error.to_string()),
            }
        }
        Self(all.into_iter().map(|persona| (persona.name.to_lowercase(), persona)).collect())
    }

    pub fn get(&self, name: &str) -> Result<&Persona, String> {
        self.0.get(&name.to_lowercase()).ok_or_else(|| {
            let names: Vec<_> = self.0.keys().map(String::as_str).collect();
            format!("There is no subagent_type `{name}`. There are: {}.", names.join(", "))
        })
    }

    /// Returns a line for each persona, with as many descriptions as the budget allows.
    pub fn catalogue(&self) -> String {
        let mut budget = CATALOGUE_TOKENS;
        let lines = self.0.values().map(|Persona { name, description, .. }| {
            let about = text::shorten(&text::one_line(description), DESCRIPTION_TOKENS);
            let line = format!("\n- {name}: {about}");
            if text::afford(&mut budget, &line) { line } else { format!("\n- {name}") }
        });
        lines.collect()
    }
}

/// Lists the user's persona files, and then the project's.
pub(crate) fn files(places: &Places) -> impl Iterator<Item = PathBuf> {
    const DEEPEST: usize = 3;
    let tops = [&places.home, &places.project].into_iter();
    tops.flat_map(|top| disk::markdown_files(&top.join(".claude/agents"), DEEPEST))
}

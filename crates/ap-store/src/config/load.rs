//! Reads the two files, checks each on its own, and lays the project's over the user's.

use std::path::Path;

use ap_core::{CommandChoice, CommandList};
use ap_files::suggest::{self, Unknown};
use ap_files::user_file::{self, FileError, line_at};
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::Config;

/// A project's file may come from a stranger, and these run programs or open the machine up.
const USER_ONLY: [&str; 5] = ["agents", "mcp_servers", "sandbox", "notify", "serve"];
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Loaded {
    pub config: Config,
    /// Settings that were not obeyed, for the caller to show.
    pub warnings: Vec<String>,
}

/// Loads `config.toml` from `ap_home`, and `.ap/config.toml` from `project`. Either may be absent.
pub fn load(ap_home: &Path, project: Option<&Path>) -> Result<Loaded, FileError> {
    let user_path = ap_home.join("config.toml");
    let user = Source::read(&user_path)?;
    let mut settings = user.parse()?;
    let config = user.check(settings.clone())?;

    let project_path = project.map(|project| project.join(".ap/config.toml"));
    // In the home folder the two are one file.
    let apart = |path: &_| Path::canonicalize(path).ok() != user_path.canonicalize().ok();
    let Some(project_path) = project_path.as_deref().filter(|path| apart(path)) else {
        return Ok(Loaded { config, warnings: Vec::new() });
    };
    let project = Source::read(project_path)?;
    let mut overrides = project.parse()?;
    let warnings = project.remove_user_only(overrides.get_mut(), &user_path);
    project.check(overrides.clone())?;
    overlay(settings.get_mut(), overrides.into_inner());
    Ok(Loaded { config: project.check(settings)?, warnings })
}

/// Loads a file that may hold only `setup`, `gates` and `final_gates`. It may be absent.
pub(crate) fn load_commands(path: &Path) -> Result<CommandChoice, FileError> {
    let source = Source::read(path)?;
    let table = source.parse()?;
    let names = CommandList::ALL.map(CommandList::name);
    if let Some(key) = table.get_ref().keys().find(|key| !names.contains(&key.get_ref().as_ref())) {
        let cause = format!(
            "unknown key {:?}; this file takes only {}, and other settings go in .ap/config.toml",
            key.get_ref(),
            names.join(", ")
        );
        return Err(FileError::new(path, Some(line_at(&source.text, key.span().start)), cause));
    }
    Ok(source.check(table)?.commands())
}

fn overlay<'a>(under: &mut DeTable<'a>, over: DeTable<'a>) {
    for (key, value) in over {
        match (under.get_mut(&key).map(Spanned::get_mut), value.get_ref()) {
            (Some(DeValue::Table(under)), DeValue::Table(over)) => overlay(under, over.clone()),
            _ => drop(under.insert(key, value)),
        }
    }
}

struct Source<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> Source<'a> {
    fn read(path: &'a Path) -> Result<Self, FileError> {
        Ok(Self { path, text: user_file::read(path, MAX_BYTES)?.unwrap_or_default() })
    }

    fn parse(&self) -> Result<Spanned<DeTable<'_>>, FileError> {
        DeTable::parse(&self.text).map_err(|error| {
            let number = error.span().map(|span| line_at(&self.text, span.start));
            let line = number.and_then(|number| self.text.lines().nth(number - 1));
            let cause = line.and_then(suggest::pasted_character).unwrap_or(error.message());
            FileError::new(self.path, number, format!("not valid TOML: {cause}"))
        })
    }

    fn check(&self, table: Spanned<DeTable>) -> Result<Config, FileError> {
        serde_path_to_error::deserialize(Deserializer::from(table)).map_err(|error| {
            let message = error.inner().message();
            let cause = match Unknown::from_message(message).filter(|unknown| unknown.is_key) {
                Some(unknown) => misplaced(unknown.word).unwrap_or_else(|| unknown.explain()),
                None => format!("{}: {}", error.path(), suggest::plain(message)),
            };
            let line = error.inner().span().map(|span| line_at(&self.text, span.start));
            FileError::new(self.path, line, cause)
        })
    }

    fn remove_user_only(&self, table: &mut DeTable, user_path: &Path) -> Vec<String> {
        let removed = USER_ONLY.into_iter().filter_map(|name| table.remove_entry(name));
        let warning = |(key, _): (Spanned<_>, _)| {
            let line = line_at(&self.text, key.span().start);
            let (name, user_path) = (key.get_ref(), user_path.display());
            let cause = format!("[{name}] is ignored in a project's file; move it to {user_path}");
            FileError::new(self.path, Some(line), cause).to_string()
        };
        removed.map(warning).collect()
    }
}

/// Where a rightly spelt key belongs. A line added to the end of a file lands in its last table.
fn misplaced(key: &str) -> Option<String> {
    let layout = serde_json::to_value(Config::default()).ok()?;
    if layout.get(key).is_some_and(|value| !value.is_object()) {
        return Some(format!("{key:?} belongs at the top of the file, above the first [table]"));
    }
    let (table, _) = layout.as_object()?.iter().find(|(_, table)| table.get(key).is_some())?;
    Some(format!("{key:?} belongs under [{table}]"))
}

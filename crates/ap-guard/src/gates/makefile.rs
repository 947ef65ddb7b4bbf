//! The rules and variables of a Makefile. A justfile is close enough to be read as one.

use std::collections::{BTreeMap, BTreeSet};

use super::{MAX_STEPS, TOOLING, shell};
use crate::paths;

/// Names that change how every recipe is run.
const GLOBAL: [&str; 6] =
    ["SHELL", ".SHELLFLAGS", "MAKEFLAGS", ".IGNORE", ".ONESHELL", ".DEFAULT_GOAL"];

#[derive(Default)]
struct Definition {
    /// A rule's prerequisites, or a variable's value.
    words: Vec<String>,
    recipe: Vec<String>,
    is_variable: bool,
}

#[derive(Default)]
pub(super) struct Makefile {
    definitions: BTreeMap<String, Definition>,
    default_goal: Option<String>,
}

impl Makefile {
    pub fn new(text: &str) -> Self {
        let mut makefile = Self::default();
        let mut targets: Vec<String> = Vec::new();
        for line in
            shell::join_continued(text).lines().filter(|line| !line.trim_start().starts_with('#'))
        {
            if line.starts_with(['\t', ' ']) && !targets.is_empty() {
                makefile.add_recipe(&targets, line);
            } else if let Some(named) = makefile.add_heading(line.split('#').next().unwrap_or(line))
            {
                targets = named;
            }
        }
        makefile
    }

    /// Returns the targets that following recipe lines belong to, if the line defines anything.
    fn add_heading(&mut self, line: &str) -> Option<Vec<String>> {
        let (names, rest) = line.split_at(line.find([':', '='])?);
        let is_variable = rest.trim_start_matches(':').starts_with('=');
        let rest = rest.trim_start_matches([':', '=']);
        let (words, recipe) = rest.split_once(';').filter(|_| !is_variable).unwrap_or((rest, ""));
        let names = names
            .trim_end_matches(['?', '+', '!'])
            .split_whitespace()
            .filter(|name| !matches!(*name, "export" | "override"));
        let mut names: Vec<String> = names.map(str::to_owned).collect();
        for name in &names {
            let definition = self.definitions.entry(name.clone()).or_default();
            definition.is_variable = is_variable;
            definition.words.extend(words.split_whitespace().map(str::to_owned));
        }
        names.retain(|_| !is_variable);
        self.add_recipe(&names, recipe);
        self.default_goal =
            self.default_goal.take().or(names.iter().find(|name| !name.starts_with('.')).cloned());
        Some(names)
    }

    fn add_recipe(&mut self, targets: &[String], line: &str) {
        let line = line.trim().trim_start_matches('@');
        for target in targets.iter().filter(|_| !line.is_empty()) {
            self.definitions.entry(target.clone()).or_default().recipe.push(line.to_owned());
        }
    }

    /// The goals, the variables that their recipes use, and the tasks among their prerequisites.
    /// Rules that build the product are left out: changing those is ordinary work.
    pub fn reached_from(&self, goals: &[&str]) -> BTreeSet<&str> {
        let mut ahead: Vec<&str> = goals.to_vec();
        ahead.extend(self.default_goal.as_deref().filter(|_| goals.is_empty()));
        let mut reached = BTreeSet::new();
        while let Some(name) = ahead.pop() {
            let Some((name, definition)) = self.definitions.get_key_value(name) else { continue };
            if reached.insert(name.as_str()) {
                ahead.extend(
                    definition.words.iter().map(String::as_str).filter(|word| self.is_task(word)),
                );
                let texts = definition
                    .recipe
                    .iter()
                    .chain(definition.words.iter().filter(|_| definition.is_variable));
                ahead.extend(texts.flat_map(|text| variables(text)));
            }
        }
        reached
    }

    fn is_task(&self, name: &str) -> bool {
        let is_phony = self
            .definitions
            .get(".PHONY")
            .is_some_and(|phony| phony.words.iter().any(|word| word == name));
        is_phony
            || !name.contains(['.', '/'])
                && name.split(['-', '_']).any(|word| TOOLING.contains(&word))
    }

    /// A rule's commands, with the variables in them filled in.
    pub fn recipe(&self, name: &str) -> Vec<String> {
        let expand = |line: &String| {
            let values = variables(line)
                .filter_map(|name| Some((name, self.definitions.get(name)?.words.join(" "))));
            values.fold(line.trim_start_matches('-').to_owned(), |line, (name, value)| {
                line.replace(&format!("$({name})"), &value)
            })
        };
        self.definitions
            .get(name)
            .into_iter()
            .flat_map(|definition| &definition.recipe)
            .map(expand)
            .collect()
    }

    /// The first thing that `goals` use and that `new` does more to than extend.
    pub fn first_weakened<'a>(
        &'a self,
        new: &Self,
        goals: &[&str],
        is_added: impl Fn(&str) -> bool,
    ) -> Option<&'a str> {
        if goals.is_empty() && self.default_goal != new.default_goal {
            return self.default_goal.as_deref();
        }
        let mut watched = self.reached_from(goals).into_iter().chain(GLOBAL);
        watched.find(|name| match (self.definitions.get(*name), new.definitions.get(*name)) {
            (Some(old), Some(new)) => !old.is_extended_by(new, &is_added),
            (old, new) => old.is_some() != new.is_some(),
        })
    }
}

impl Definition {
    fn is_extended_by(&self, new: &Self, is_added: &impl Fn(&str) -> bool) -> bool {
        if self.is_variable {
            return shell::only_extends(&self.words.join(" "), &new.words.join(" "), is_added);
        }
        self.words.iter().all(|word| new.words.contains(word))
            && self.recipe.len() <= new.recipe.len()
            && self
                .recipe
                .iter()
                .zip(&new.recipe)
                .all(|(old, new)| shell::only_extends(old, new, is_added))
    }
}

/// Puts the text of each included file in the place of the line that names it. `files` gains the
/// paths that were asked of `read`, and none is read twice.
pub(super) fn with_includes(
    text: &str,
    folder: &str,
    read: &impl Fn(&str) -> Option<String>,
    files: &mut Vec<String>,
) -> String {
    let mut whole = String::new();
    for line in shell::join_continued(text).lines() {
        let directives = ["include ", "-include ", "sinclude ", "import "];
        let Some(names) = directives.iter().find_map(|word| line.strip_prefix(word)) else {
            whole.extend([line, "\n"]);
            continue;
        };
        for name in names.split_whitespace().take_while(|name| !name.starts_with('#')) {
            let path = paths::join(folder, name.trim_matches(['\'', '"']));
            if files.len() < MAX_STEPS && !files.contains(&path) {
                files.push(path.clone());
                whole += &with_includes(&read(&path).unwrap_or_default(), folder, read, files);
            }
        }
    }
    whole
}

/// The names in `$(NAME)` and `${NAME}`.
fn variables(text: &str) -> impl Iterator<Item = &str> {
    text.split('$')
        .skip(1)
        .filter_map(|rest| rest.strip_prefix(['(', '{'])?.split([')', '}', ':', ' ']).next())
}

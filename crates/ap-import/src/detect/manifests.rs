//! The files that say what a project depends on, and the workspace members that they list.

use std::collections::BTreeMap;
use std::path::Path;

use ap_files::digest;
use serde_json::Value;

use super::{Folder, Place, setup};

/// Any of these makes a folder a project.
const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "requirements.txt",
    "Pipfile",
    "go.mod",
    "go.work",
    "Gemfile",
    "composer.json",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "mix.exs",
    "deno.json",
];

/// With the manifests, `*.lock` and `*requirements*.txt`, these decide what gets installed.
const INSTALL_FILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "bun.lockb",
    ".npmrc",
    ".yarnrc.yml",
    "setup.cfg",
    "constraints.txt",
    ".python-version",
    "go.sum",
];

pub(super) fn in_place(place: &Place) -> bool {
    place.has_any(MANIFESTS)
}

/// Changes when `setup` must run again for the project in `folder` of a workspace. It reads the
/// manifests and lock files of that folder, of those above it, of the folders that `setup` names
/// and of their workspace members; it never walks the whole tree.
pub fn fingerprint(workspace: &Path, folder: &str, setup: &[String]) -> String {
    let files = Folder(workspace);
    let project = Place::new(&files, folder);
    let needs: Vec<_> = setup.iter().flat_map(|command| setup::needs(command)).collect();
    let mut places: Vec<Place> = project.ancestors().collect();
    let mut contents = BTreeMap::new();
    for path in needs.iter().flatten() {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let place = project.join(folder);
        contents.insert((place.path.clone(), name.to_string()), place.text(name));
        places.push(place);
    }
    places.sort_by(|a, b| a.path.cmp(&b.path));
    places.dedup_by(|a, b| a.path == b.path);
    let members: Vec<Place> = places.iter().flat_map(members).collect();
    places.extend(members);
    places.push(project.join("requirements"));
    for place in &places {
        for name in place.names.iter().filter(|name| decides_installs(place, name)) {
            contents.entry((place.path.clone(), name.clone())).or_insert_with(|| place.text(name));
        }
    }
    let files = contents.iter().flat_map(|((folder, name), text)| [folder, name, text]);
    digest::of([digest::of(setup), digest::of(files)])
}

fn decides_installs(place: &Place, name: &str) -> bool {
    MANIFESTS.contains(&name)
        || INSTALL_FILES.contains(&name)
        || name.ends_with(".lock")
        || is_requirements(place, name)
}

fn is_requirements(place: &Place, name: &str) -> bool {
    name.ends_with(".txt") && (name.contains("requirements") || place.name() == "requirements")
}

/// The texts in which a Python project may list a dependency.
pub(super) fn python_texts(place: &Place) -> Vec<String> {
    let texts = |place: &Place| -> Vec<String> {
        let listing = |name: &&String| {
            ["pyproject.toml", "setup.py", "setup.cfg"].contains(&name.as_str())
                || is_requirements(place, name)
        };
        place.names.iter().filter(listing).map(|name| place.text(name)).collect()
    };
    [texts(place), texts(&place.join("requirements"))].concat()
}

fn members<'a>(place: &Place<'a>) -> Vec<Place<'a>> {
    let crates = strings(&place.manifest("Cargo.toml")["workspace"]["members"]);
    let crates = expand(place, &crates, "Cargo.toml");
    [crates, node_members(place), uv_members(place), go_modules(place)].concat()
}

pub(super) fn node_members<'a>(place: &Place<'a>) -> Vec<Place<'a>> {
    let workspaces = &place.manifest("package.json")["workspaces"];
    let mut patterns = [strings(workspaces), strings(&workspaces["packages"])].concat();
    let pnpm = place.text("pnpm-workspace.yaml");
    let mut lines = pnpm.lines().skip_while(|line| !line.starts_with("packages:"));
    let inline = lines.next().unwrap_or_default().split(['[', ',', ']']).skip(1);
    let block = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let items = inline.chain(block.filter_map(|line| line.trim().strip_prefix('-')));
    let items = items.filter_map(|item| item.split_whitespace().next());
    patterns.extend(items.map(|item| item.trim_matches(['"', '\'']).to_string()));
    expand(place, &patterns, "package.json")
}

pub(super) fn uv_members<'a>(place: &Place<'a>) -> Vec<Place<'a>> {
    let manifest = place.manifest("pyproject.toml");
    expand(place, &strings(&manifest["tool"]["uv"]["workspace"]["members"]), "pyproject.toml")
}

pub(super) fn go_modules<'a>(place: &Place<'a>) -> Vec<Place<'a>> {
    let text = place.text("go.work");
    let lines = text.lines().filter(|line| !line.contains("=>"));
    let words = lines.filter_map(|line| line.split("//").next()).flat_map(str::split_whitespace);
    expand(place, &words.map(String::from).collect::<Vec<_>>(), "go.mod")
}

/// The folders that match `patterns` and hold `manifest`. A pattern that starts with `!` excludes.
fn expand<'a>(place: &Place<'a>, patterns: &[String], manifest: &str) -> Vec<Place<'a>> {
    let mut found = BTreeMap::new();
    for pattern in patterns {
        let excluded = pattern.strip_prefix('!');
        for member in place.expand(excluded.unwrap_or(pattern)) {
            if excluded.is_some() {
                found.remove(&member.path);
            } else if member.has(manifest) && member.path.starts_with(&place.path) {
                found.insert(member.path.clone(), member);
            }
        }
    }
    found.into_values().collect()
}

pub(super) fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
}

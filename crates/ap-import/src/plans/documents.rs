//! The documents that come with a plan, such as the specification beside it.

use std::path::{Path, PathBuf};

use super::draft::distinct;
use super::{Format, Imported};

const MAX_DOCUMENTS: usize = 32;
const EXTENSIONS: [&str; 7] = ["md", "txt", "yaml", "yml", "graphql", "proto", "json"];

/// Fills in the plan's `documents`.
pub fn attach(imported: &mut Imported, path: &Path, project: &Path) {
    let path = std::path::absolute(path).unwrap_or(path.into());
    let Some(folder) = (if path.is_dir() { Some(&*path) } else { path.parent() }) else { return };
    let home = match imported.format {
        Format::TaskMaster if folder.ends_with(".taskmaster/tasks") => folder.join(".."),
        Format::Backlog if folder.ends_with("tasks") => folder.join(".."),
        _ => folder.into(),
    };
    let admitted = |path: PathBuf| admitted(&path, &[project, &home]);
    let mut documents: Vec<String> =
        siblings(imported.format, &path, &home).into_iter().filter_map(admitted).collect();
    for named in std::mem::take(&mut imported.plan.brief.documents).iter().take(MAX_DOCUMENTS) {
        match admitted(project.join(named)).or_else(|| admitted(folder.join(named))) {
            Some(document) => documents.push(document),
            None => imported.notices.push(format!(
                "{named:?} is not a document in the project or beside the plan; agents do not get it"
            )),
        }
    }
    imported.plan.brief.documents = distinct(documents).into_iter().take(MAX_DOCUMENTS).collect();
}

/// A `tasks.md` that the rules do not settle still has its specification beside it.
pub fn beside_unclear(path: &Path, project: &Path) -> Vec<String> {
    let path = std::path::absolute(path).unwrap_or(path.into());
    let Some(folder) = path.parent().filter(|_| path.ends_with("tasks.md")) else {
        return Vec::new();
    };
    let formats = [Format::OpenSpec, Format::Kiro, Format::SpecKit];
    let beside = formats.into_iter().flat_map(|format| siblings(format, &path, folder));
    let documents =
        beside.filter(|it| *it != path).filter_map(|it| admitted(&it, &[project, folder]));
    distinct(documents).into_iter().take(MAX_DOCUMENTS).collect()
}

/// A plan may come from a stranger, so each of its documents must be a document inside the project
/// or the plan's own folder, wherever links lead.
fn admitted(path: &Path, roots: &[&Path]) -> Option<String> {
    let path = path.canonicalize().ok().filter(|path| path.is_file())?;
    let inner = roots.iter().find_map(|root| path.strip_prefix(root.canonicalize().ok()?).ok())?;
    let known = EXTENSIONS.contains(&path.extension()?.to_str()?);
    // Settings and tokens are kept as JSON and YAML too, in hidden files and folders.
    let hidden = inner.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
    let prose = path.extension().is_some_and(|found| found == "md" || found == "txt");
    (known && (prose || !hidden)).then(|| path.display().to_string())
}

fn siblings(format: Format, plan: &Path, home: &Path) -> Vec<PathBuf> {
    let named = |names: &[&str]| names.iter().map(|name| home.join(name)).collect::<Vec<_>>();
    match format {
        Format::SpecKit => {
            let names = ["spec.md", "plan.md", "data-model.md", "research.md", "quickstart.md"];
            [named(&names), files_in(&home.join("contracts")), vec![plan.into()]].concat()
        }
        Format::Kiro => named(&["requirements.md", "bugfix.md", "design.md"]),
        Format::TaskMaster if home.ends_with("..") => files_in(&home.join("docs")),
        Format::OpenSpec => {
            let specs = files_in(&home.join("specs")).into_iter().map(|it| it.join("spec.md"));
            [named(&["proposal.md", "design.md"]), specs.collect()].concat()
        }
        Format::Backlog => {
            let mut files =
                [files_in(&home.join("decisions")), files_in(&home.join("docs"))].concat();
            files.retain(|file| !file.ends_with("readme.md"));
            files
        }
        Format::Ralph => named(&["prd.md", "PRD.md", "progress.txt"]),
        _ => Vec::new(),
    }
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files
}

//! Finds the `.env` files of a project and of the folders beside it.

use std::fs;
use std::path::{Path, PathBuf};

use ap_process::PACKAGE_FOLDERS;
use walkdir::{DirEntry, WalkDir};

/// Far enough for `apps/web/.env`.
const DEPTH_IN_A_REPOSITORY: usize = 3;
/// The search is repeated while jobs run, so a crowded folder must not make it slow.
const MOST_ENTRIES_A_FOLDER: usize = 5_000;
const MOST_NEIGHBOURS: usize = 2_000;

const BUILD_FOLDERS: [&str; 4] = ["target", "build", "dist", "vendor"];
const SAMPLE_WORDS: [&str; 4] = ["example", "sample", "template", "dist"];
/// macOS asks the user before it lets a program look into one of these.
const GUARDED_ON_MACOS: [&str; 4] = ["Desktop", "Documents", "Downloads", "Library"];

/// Those in the checkout that holds `project`, and in the project's own folder.
pub fn of_checkout(project: &Path) -> Vec<PathBuf> {
    let top = top_of(project);
    let mut files = Vec::from_iter(within(top, DEPTH_IN_A_REPOSITORY));
    if top != project {
        files.extend(within(project, DEPTH_IN_A_REPOSITORY));
    }
    files
}

/// Those in the folders beside the checkout, and in the folder that holds them all.
pub fn of_neighbours(project: &Path) -> Vec<PathBuf> {
    let top = top_of(project);
    let Some(parent) = top.parent() else { return Vec::new() };
    let entries = fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path());
    let neighbours = entries.filter(|path| path != top && is_searched(path) && path.is_dir());
    let search = |folder: PathBuf| {
        let is_repository = folder.join(".git").exists();
        within(&folder, if is_repository { DEPTH_IN_A_REPOSITORY } else { 1 })
    };
    within(parent, 1).chain(neighbours.take(MOST_NEIGHBOURS).flat_map(search)).collect()
}

pub(crate) fn top_of(project: &Path) -> &Path {
    project.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(project)
}

/// The files directly in `folder` come first, so that the bound on the search never cuts them off.
fn within(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_type().is_dir() || is_searched(entry.path())
    };
    let walk = WalkDir::new(folder).max_depth(depth);
    let walk = walk.sort_by_key(|entry| entry.file_type().is_dir()).into_iter();
    let entries = walk.filter_entry(is_wanted).take(MOST_ENTRIES_A_FOLDER).flatten();
    // A Python environment may be a folder called `.env`.
    let files = entries.filter(|entry| is_env_name(&entry.file_name().to_string_lossy()));
    files.map(DirEntry::into_path).filter(|path| !path.is_dir())
}

fn is_searched(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_among = |names: &[&str]| names.contains(&&*name);
    let is_guarded = cfg!(target_os = "macos") && is_among(&GUARDED_ON_MACOS);
    !(name.starts_with('.') || is_among(&PACKAGE_FOLDERS) || is_among(&BUILD_FOLDERS) || is_guarded)
}

/// Go keeps its own settings in a `go.env`, which it must be able to read.
fn is_env_name(name: &str) -> bool {
    let is_env = name.starts_with(".env.")
        || (name.ends_with(".env") && name != "go.env")
        || [".envrc", ".dev.vars"].contains(&name);
    is_env && !name.split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_with_secrets_are_found_and_samples_and_tools_files_are_not() {
        let own = "shop/.env shop/api/.env.local shop/api/a/b/prod.env";
        let beside = ".env blog/.envrc blog/apps/web/.env notes/.env";
        let others = "shop/.git/HEAD shop/.env.example shop/node_modules/a/.env blog/.git/HEAD \
                      blog/.env/bin/python notes/deep/.env go/go.env .gemini/.env";
        let root = tempfile::tempdir().unwrap();
        for file in [own, beside, others].join(" ").split(' ').map(|name| root.path().join(name)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let names = |files: Vec<PathBuf>| {
            let name = |file: &PathBuf| file.strip_prefix(&root).unwrap().display().to_string();
            Vec::from_iter(std::collections::BTreeSet::from_iter(files.iter().map(name))).join(" ")
        };
        let project = root.path().join("shop/api");
        assert_eq!(names(of_checkout(&project)), own);
        assert_eq!(names(of_neighbours(&project)), beside);
    }
}

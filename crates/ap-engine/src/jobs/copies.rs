//! The ignored files that `copy` names, such as `.env`.

use std::fs;
use std::path::{Path, PathBuf};

use ap_git::Workspace;
use walkdir::WalkDir;

use crate::error::{At, Error, Result, if_present};

/// A larger file is data, not a list of secrets.
const LARGEST_TEXT: u64 = 256 << 10;

/// Brings the workspace's copies up to date. One that is already right keeps its time.
pub(super) fn provide(project: &Path, workspace: &Workspace, names: &[String]) -> Result<()> {
    for name in names {
        if !project.join(name).exists() {
            return Err(Error::Refused(format!(
                "`copy` names {name}, which is not in the project; create it or take it off the list"
            )));
        }
    }
    for (source, relative) in files(project, names) {
        let copy = real_folder(&workspace.project_dir(), &relative, workspace.files())?;
        let contents = fs::read(&source).at(&source)?;
        let found = if_present(copy.symlink_metadata()).at(&copy)?;
        match found {
            Some(found) if found.is_file() && fs::read(&copy).is_ok_and(|old| old == contents) => {
                continue;
            }
            Some(found) if found.is_dir() => fs::remove_dir_all(&copy).at(&copy)?,
            Some(_) => fs::remove_file(&copy).at(&copy)?,
            None => {}
        }
        fs::copy(&source, &copy).at(&copy)?;
    }
    Ok(())
}

pub(crate) fn texts(project: &Path, names: &[String]) -> impl Iterator<Item = String> {
    let small = |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() <= LARGEST_TEXT);
    files(project, names).map(|(source, _)| source).filter(small).flat_map(fs::read_to_string)
}

/// Each file with its path within the project. A link that leaves the project is passed over,
/// since a stranger's repository could point one at the user's keys.
fn files(project: &Path, names: &[String]) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let entries = names.iter().flat_map(|name| WalkDir::new(project.join(name))).flatten();
    entries.filter_map(move |entry| {
        let source = entry.path().canonicalize().ok()?;
        let relative = entry.path().strip_prefix(project).ok()?.to_owned();
        (source.is_file() && source.starts_with(project)).then_some((source, relative))
    })
}

/// Makes the folders above `relative`, replacing any link that an agent put in their place.
fn real_folder(project_dir: &Path, relative: &Path, top: &Path) -> Result<PathBuf> {
    let path = project_dir.join(relative);
    let folders: Vec<&Path> =
        path.ancestors().skip(1).take_while(|folder| *folder != top).collect();
    for folder in folders.into_iter().rev() {
        if !folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            if_present(fs::remove_file(folder)).and_then(|_| fs::create_dir(folder)).at(folder)?;
        }
    }
    Ok(path)
}

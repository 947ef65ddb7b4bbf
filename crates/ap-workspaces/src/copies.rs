//! Gives a workspace the ignored files that the `copy` setting names, such as `.env`.

use std::fs;
use std::path::{Path, PathBuf};

use ap_git::Workspace;
use ap_store::copies::files;
use ap_store::{At, Error, Result, if_present};

/// Brings the workspace's copies up to date. One that is already right keeps its time.
pub(super) fn provide(project: &Path, workspace: &Workspace, names: &[String]) -> Result<()> {
    for name in names {
        if !project.join(name).exists() {
            return Err(Error::Refused(format!(
                "`copy` names {name}, which is not in the project; create it or take it off the list"
            )));
        }
    }
    bring(project, &workspace.project_dir(), names, workspace.files())
}

/// Copies those of `names` that `from` holds into `to`, a folder of the workspace at `top`.
pub(super) fn bring(from: &Path, to: &Path, names: &[impl AsRef<Path>], top: &Path) -> Result<()> {
    for (source, relative) in files(from, names) {
        let copy = real_folder(to, &relative, top)?;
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

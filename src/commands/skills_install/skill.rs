//! The skill's file. Its last line holds a digest of the rest, by which any version of `ap` can
//! tell whether the user has edited it.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use ap_files::{digest, user_file};

use crate::terminal::{self, say};

const TEXT: &str = include_str!("SKILL.md");
const SEAL: &str = "\n<!-- Written by `ap skills install`, which keeps your edits: ";
const MOST_BYTES: usize = 1 << 20;

pub fn install(path: &Path, force: bool) -> Result<()> {
    let (wanted, shown) = (sealed(TEXT), path.display());
    match user_file::read(path, MOST_BYTES)? {
        Some(found) if found == wanted => {
            say(format!("The skill in {shown} is up to date."));
            return Ok(());
        }
        Some(found) if is_edited(&found) && !force => {
            terminal::note(format!("{shown} has your edits, so it stays; `--force` replaces it"));
            return Ok(());
        }
        Some(found) if is_edited(&found) => {
            let copy = path.with_extension(format!("md.{}.bak", &digest::of([&found])[..8]));
            super::save(&copy, &found)?;
            say(format!("Kept your version as {}", copy.display()));
        }
        _ => {}
    }
    super::save(path, &wanted)?;
    say(format!("Wrote the skill to {shown}"));
    Ok(())
}

/// Says whether there was a skill.
pub fn remove(path: &Path) -> Result<bool> {
    let Some(found) = user_file::read(path, MOST_BYTES)? else { return Ok(false) };
    let shown = path.display();
    if is_edited(&found) {
        terminal::note(format!(
            "{shown} has your edits, so it stays; delete it if you want it gone"
        ));
    } else {
        fs::remove_file(path).with_context(|| format!("cannot remove {shown}"))?;
        // This fails, as it should, if the user keeps other files there.
        let _ = path.parent().map(fs::remove_dir);
        say(format!("Removed {shown}"));
    }
    Ok(true)
}

fn sealed(text: &str) -> String {
    format!("{text}{SEAL}{} -->\n", digest::of([text]))
}

fn is_edited(found: &str) -> bool {
    found.rsplit_once(SEAL).is_none_or(|(text, _)| sealed(text) != found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unedited_skill_of_another_version_is_brought_up_to_date() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("SKILL.md");
        fs::write(&path, sealed("An older text.\n")).unwrap();

        install(&path, false).unwrap();

        assert!(fs::read_to_string(&path).unwrap().starts_with(TEXT));
    }
}

//! The `.git` that agents and gates see: a clone that borrows the user's objects, has their refs, and
//! has no remote to push to. It is a handful of small files, so it is written directly.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::site::{Site, Target};
use crate::commit::{OWN_EMAIL, OWN_NAME};
use crate::error::{At, Result};
use crate::files;

pub(super) const BRANCH: &str = "refs/heads/work";
const NEXT_INDEX: &str = "private-index";

/// Files of the user's git folder that change what git makes of the objects and the files.
const COPIED_FILES: &[&str] = &["shallow", "info/exclude", "info/attributes"];

/// Where git-crypt's filter looks for its keys. The files that they open are in the workspace anyway.
const FILTER_KEYS: &str = "git-crypt/keys";

/// Settings without which the private git would see changes where ap sees none.
const COPIED_CORE_SETTINGS: &[&str] =
    &["autocrlf", "eol", "excludesfile", "filemode", "ignorecase", "precomposeunicode", "symlinks"];

impl Site {
    pub(super) fn renew_private_git(&self, target: &Target) -> Result<()> {
        let git_dir = self.files.join(".git");
        files::remove(&git_dir)?;
        let objects = self.repo.common_dir().join("objects");
        let alternates = [objects.as_os_str().as_bytes(), b"\n"].concat();
        files::write(&git_dir.join("objects/info/alternates"), alternates)?;
        files::write(&git_dir.join(BRANCH), format!("{}\n", target.base))?;
        files::write(&git_dir.join("packed-refs"), &*self.repo.packed_refs_for_workspaces()?)?;
        files::write(&git_dir.join("HEAD"), format!("ref: {BRANCH}\n"))?;
        files::write(&git_dir.join("config"), self.private_config())?;
        let keys =
            fs::read_dir(self.repo.common_dir().join(FILTER_KEYS)).into_iter().flatten().flatten();
        let keys = keys.map(|key| Path::new(FILTER_KEYS).join(key.file_name()));
        for name in COPIED_FILES.iter().map(Into::into).chain(keys) {
            let source = self.repo.common_dir().join(&name);
            if let Some(contents) = files::unless_absent(fs::read(&source)).at(&source)? {
                files::write(&git_dir.join(name), contents)?;
            }
        }
        let index = git_dir.join("index");
        fs::rename(self.metadata.join(NEXT_INDEX), &index).at(&index)
    }

    /// Makes the index for [`Self::renew_private_git`] from ap's, which holds the target's files.
    pub(super) fn make_private_index(&self, target: &Target) -> Result<()> {
        let next = self.metadata.join(NEXT_INDEX);
        files::remove(&next)?;
        if target.staged == target.files {
            return copy_index(&self.index(), &next).at(&next);
        }
        let output = [OsStr::new("--index-output="), next.as_os_str()].join(OsStr::new(""));
        self.call(&["read-tree", "--reset"])?.args([output]).args([target.staged]).run()
    }

    fn private_config(&self) -> String {
        let mut config = self.repo.format_config();
        for key in COPIED_CORE_SETTINGS {
            if let Some(value) = self.repo.setting(&format!("core.{key}")) {
                config += &format!("{}\n", entry("core", key, value));
            }
        }
        // Without the user's filters, an agent's git would write files as they are stored.
        for (key, value) in self.repo.settings() {
            if let Some((filter, key)) =
                key.strip_prefix("filter.").and_then(|it| it.rsplit_once('.'))
            {
                config += &format!("{}\n", entry(&format!("filter {filter:?}"), key, value));
            }
        }
        let name = self.repo.setting("user.name").unwrap_or(OWN_NAME);
        let email = self.repo.setting("user.email").unwrap_or(OWN_EMAIL);
        let entries = [
            entry("user", "name", name),
            entry("user", "email", email),
            // Signing keys are out of an agent's reach.
            entry("commit", "gpgsign", "false"),
            entry("tag", "gpgsign", "false"),
            // Each of these would leave a process behind.
            entry("core", "fsmonitor", "false"),
            entry("gc", "auto", "0"),
            entry("maintenance", "auto", "false"),
        ];
        config + &entries.join("\n") + "\n"
    }
}

fn entry(section: &str, key: &str, value: &str) -> String {
    let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    format!("[{section}]\n{key} = \"{value}\"")
}

/// An index's own time tells git which files may have changed too soon after it to show.
pub(crate) fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut source = File::open(from)?;
    let mut copy = File::create_new(to)?;
    std::io::copy(&mut source, &mut copy)?;
    copy.set_modified(source.metadata()?.modified()?)
}

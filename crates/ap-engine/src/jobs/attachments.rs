//! Lending the user's attachments to an agent.
//!
//! They lie inside its workspace, and git does not ignore them, because some agents refuse to read
//! any other file. They are gone before a gate runs.

use std::fs;
use std::path::{Path, PathBuf};

use ap_store::{At, if_present};

use super::{Context, Done};

/// Removes the copies when it is dropped. After a crash the workspace's next reset does.
pub(super) struct LentAttachments(PathBuf);

impl Context {
    pub(super) fn lend_attachments(&self, project_dir: &Path) -> Done<Option<LentAttachments>> {
        if self.attachments.is_empty() {
            return Ok(None);
        }
        let lent = LentAttachments(project_dir.join(ap_git::ATTACHMENTS));
        if_present(fs::remove_dir_all(&lent.0)).and_then(|_| fs::create_dir(&lent.0)).at(&lent.0)?;
        // The project may ignore files such as `*.log`.
        fs::write(lent.0.join(".gitignore"), "!*\n").at(&lent.0)?;
        for attachment in &self.attachments {
            let stored = self.shared.project.attachment_path(attachment);
            fs::copy(&stored, lent.0.join(&attachment.name)).at(&stored)?;
        }
        Ok(Some(lent))
    }
}

impl Drop for LentAttachments {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

//! Which grants would undo the confinement, so that nobody gives one unawares.

use std::path::Path;

use super::denial::Remedy;
use super::policy::Policy;

/// Folders of programs and libraries, wherever they lie.
#[rustfmt::skip]
const CODE_FOLDERS: &[&str] = &[
    "bin", "sbin", "lib", "lib64", "libexec", "site-packages", "dist-packages", "node_modules", "gems", "plugins",
    "hooks", "toolchains", ".rustup", ".oh-my-zsh", ".vim", "nvim", ".emacs.d", ".vscode", ".git",
];
const SYSTEM_FOLDERS: &[&str] = &[
    "/etc",
    "/private/etc",
    "/usr",
    "/boot",
    "/proc",
    "/sys",
    "/var/spool",
    "/Applications",
    "/Library",
];

impl Policy {
    /// What jobs could do with it, as the end of a sentence.
    pub(super) fn danger_of(&self, remedy: &Remedy) -> Option<&'static str> {
        match remedy {
            Remedy::Writable(path) => self.danger_of_writing(path),
            Remedy::Readable(_) => Some("jobs could send the credentials in there anywhere"),
            Remedy::Private(_) => Some("jobs could send those files of yours anywhere"),
            Remedy::NoInnerSandbox | Remedy::Protected => None,
        }
    }

    fn danger_of_writing(&self, path: &Path) -> Option<&'static str> {
        use std::os::unix::fs::FileTypeExt;
        let is_socket = path.metadata().is_ok_and(|it| it.file_type().is_socket());
        let protected = || self.write.denied.iter();
        // A program's other files lie beside the folder that is on PATH.
        let is_installed = protected().any(|folder| {
            let is_prefix =
                |above: &Path| !protected().any(|it| it != folder && it.parent() == Some(above));
            (folder.ends_with("bin") || folder.ends_with("shims"))
                && !folder.ends_with(".local/bin")
                && folder.parent().is_some_and(|above| path.starts_with(above) && is_prefix(above))
        });
        let holds_code = path.iter().any(|name| CODE_FOLDERS.iter().any(|it| name == *it))
            || SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
            || path
                .ancestors()
                .any(|folder| folder.join(".git").exists() && !self.holds_settings(folder));
        Some(if is_socket {
            "the service behind that socket may run any command for a job, unconfined"
        } else if path == Path::new("/dev/pts") {
            "jobs could read from and write to your own terminals"
        } else if path.starts_with("/dev") {
            "jobs would have that device to themselves"
        } else if path.components().count() <= 2
            || path == Path::new("/private/tmp")
            || self.holds_settings(path)
        {
            "jobs could change the files that you and your other programs keep there"
        } else if is_installed || holds_code {
            "jobs could change code that you later run unconfined"
        } else {
            return None;
        })
    }

    pub(super) fn holds_settings(&self, folder: &Path) -> bool {
        self.write.denied.iter().any(|protected| protected.starts_with(folder))
    }
}

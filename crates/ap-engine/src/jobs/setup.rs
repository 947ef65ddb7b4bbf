//! Running the approved `setup` commands in a workspace, when its manifests have changed.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use ap_core::{CommandResult, Setback, Setup};
use ap_import::detect::{self, CACHE_FOLDERS};
use ap_workspaces::{Lease, SetUp};

use super::commands::{Manner, required};
use super::{Context, Done, Stop, log};

/// How much of a failed command's output the user is shown.
const FAILURE_BYTES: u64 = 800;

impl Context {
    /// Ends the job if a command fails, unless the core allows that. `base` is the workspace's HEAD.
    pub(super) fn set_up(&mut self, lease: &mut Lease, base: &str) -> Done<()> {
        let Setup { commands, afresh, may_fail } = self.setup.clone();
        if afresh {
            lease.record_setup(None)?;
        }
        match self.run_setup(lease, base, &commands)? {
            Some(failure) if !may_fail => {
                let output = log::excerpt(&self.shared.log_path(&failure.log), FAILURE_BYTES);
                Err(Stop(Setback::SetupFailed {
                    failure: Box::new(failure),
                    output: output.trim_end().into(),
                }))
            }
            _ => Ok(()),
        }
    }

    /// Returns the command that failed, if one did.
    fn run_setup(
        &mut self,
        lease: &mut Lease,
        base: &str,
        setup: &[String],
    ) -> Done<Option<CommandResult>> {
        let folder = lease.workspace.project_dir();
        let mut due = setup.to_vec();
        due.retain(|command| detect::has_manifest(command, &folder));
        if due.is_empty() {
            return Ok(None);
        }
        let fingerprint = detect::fingerprint(lease.workspace.files(), &self.shared.prefix(), &due);
        let intact = |done: &SetUp| done.folders.iter().all(|name| folder.join(name).exists());
        if lease.last_setup().is_some_and(|done| done.fingerprint == fingerprint && intact(done)) {
            return Ok(None);
        }

        lease.record_setup(None)?;
        let before = lease.workspace.snapshot(base, &self.shared.pool.left_out())?;
        for command in setup {
            // An earlier command may have made this one's manifest.
            if detect::has_manifest(command, &folder) {
                let manner = Manner { is_setup: true, ..Manner::default() };
                let result = self.run_command(lease, &required(command), &manner)?;
                if !result.passed() {
                    return Ok(Some(result));
                }
            }
        }
        ignore_virtual_environments(&folder);
        self.shared.job_homes.note_setup();
        let unignored = self.tidy(lease, &before)?;
        // The next reset removes what git does not ignore, so that `setup` has to run again.
        if unignored.is_empty() {
            let folders = CACHE_FOLDERS.iter().filter(|name| folder.join(name).exists());
            let folders = folders.map(|name| name.to_string()).collect();
            lease.record_setup(Some(SetUp { fingerprint, folders }))?;
        }
        lease.leave_out(unignored)?;
        Ok(None)
    }

    /// Puts back the files that have changed since `before`, which would pass for an agent's work,
    /// and lists the new ones, relative to the project.
    fn tidy(&self, lease: &Lease, before: &ap_git::Snapshot) -> Done<Vec<String>> {
        let shared = &self.shared;
        let after = lease.workspace.snapshot(&before.base, &shared.pool.left_out())?;
        if after.tree == before.tree {
            return Ok(Vec::new());
        }
        let changes = shared.repo.changes(&before.commit, &after.commit)?;
        let rewritten = changes.iter().filter(|change| change.old.is_some());
        let rewritten: Vec<_> = rewritten.map(|change| &change.path).collect();
        if !rewritten.is_empty() {
            let restored = shared.repo.overlay(&after.commit, &before.commit, &rewritten)?;
            lease.workspace.reset(&before.base, Some(&restored))?;
        }
        let added = changes.iter().filter(|change| change.old.is_none()).map(|change| &change.path);
        let grouped = added.map(|path| ap_guard::dependency_folder(path).unwrap_or(path));
        let inside =
            grouped.filter_map(|path| Path::new(path).strip_prefix(shared.repo.prefix()).ok());
        let litter: BTreeSet<String> = inside.map(|path| path.to_string_lossy().into()).collect();
        Ok(litter.into_iter().collect())
    }
}

/// Before Python 3.13 one does not ignore itself. A reset would then remove all of it but `lib/`,
/// which most projects ignore, and what is left passes for installed.
fn ignore_virtual_environments(project: &Path) {
    let children = project.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for part in children.chain([project.into()]).filter(|part| !part.is_symlink()) {
        for folder in [".venv", "venv"].map(|name| part.join(name)) {
            if !folder.is_symlink() && folder.join("pyvenv.cfg").is_file() {
                // It fails where there is such a file already.
                let file = File::create_new(folder.join(".gitignore"));
                let _ = file.and_then(|mut file| file.write_all(b"*\n"));
            }
        }
    }
}

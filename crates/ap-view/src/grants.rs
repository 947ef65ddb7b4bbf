//! The words for what a user can grant to jobs.

use ap_core::{CommandResult, Grant, GrantKind};

/// Paths are quoted with escapes, since they come from a command's output.
pub fn grant_text(Grant { kind, path, .. }: &Grant) -> String {
    match kind {
        GrantKind::WriteFolder => format!("change or delete anything in {path:?}"),
        GrantKind::WriteFile => format!("write to {path:?}"),
        GrantKind::Read => format!("read {path:?}"),
        GrantKind::Copy => format!("have a copy of {path:?}"),
    }
}

pub(crate) fn question(failure: &CommandResult, grant: &Grant) -> String {
    let (CommandResult { command, log, .. }, path) = (failure, &grant.path);
    let (cause, remark) = match (grant.kind, &grant.danger) {
        (GrantKind::Copy, _) => (
            format!("`{command}` failed, and may need {path:?}, which git ignores"),
            " Agents can then read it, but the secrets in it never land.".into(),
        ),
        (_, danger) => (
            format!("The sandbox stopped `{command}`"),
            danger.iter().map(|it| format!(" That undoes the sandbox: {it}.")).collect::<String>(),
        ),
    };
    format!(
        "{cause}. Its output is in .ap/logs/{log}, and no attempt is lost. Approve to let this \
         project's jobs {}, from now on.{remark} Skip to go on without that",
        grant_text(grant)
    )
}

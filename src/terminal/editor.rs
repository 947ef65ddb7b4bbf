//! Changing the plan in the user's editor. An edit that cannot be applied is kept for the next try.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use ap_core::{Request, Run};
use ap_import::plans;
use ap_store::Project;

use super::dialogue::Send;
use super::keyboard::{Choice, Reply, choose};
use super::{error, is_interactive, note, say, signals};
use crate::exit::refusal;

/// Says whether the plan was changed.
pub fn edit_plan(project: &Project, send: Send) -> Result<bool> {
    const AGAIN: [Choice<()>; 1] =
        [Choice { value: (), key: "e", name: "edit", effect: "mend it" }];
    let editor = editor()?;
    let draft = Draft::open(project, &project.state()?.run)?;
    loop {
        let edited = run(&editor, &draft.edited);
        if draft.is_void() {
            draft.remove();
            edited?;
            say("The plan is unchanged.");
            return Ok(false);
        }
        let Err(cause) = edited.and_then(|()| draft.apply(send)) else {
            draft.remove();
            return Ok(true);
        };
        let kept = format!("kept in {}; `ap plan edit` opens it again", draft.edited.display());
        if !is_interactive() {
            return Err(refusal(format!("{cause}\nYour edit is {kept}")));
        }
        error(cause);
        if !matches!(choose(&AGAIN, || false)?, Reply::Chose(())) {
            return Err(refusal(format!("the edit was not applied, and is {kept}")));
        }
    }
}

struct Draft {
    edited: PathBuf,
    /// The plan when the edit began. Only the difference is applied, as the run may move on.
    original: PathBuf,
}

impl Draft {
    fn open(project: &Project, run: &Run) -> Result<Self> {
        let path = |ending| project.dir().join(format!("plan-{}.{ending}", run.id));
        let draft = Self { edited: path("json"), original: path("before.json") };
        if draft.original.exists() && !draft.is_void() {
            note("this is your unfinished edit; to drop it, save the file empty");
            return Ok(draft);
        }
        let text = serde_json::to_string_pretty(&run.plan())? + "\n";
        for path in [&draft.original, &draft.edited] {
            fs::write(path, &text).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(draft)
    }

    /// Untouched or emptied: there is nothing to apply, and nothing to lose.
    fn is_void(&self) -> bool {
        let [edited, original] = [&self.edited, &self.original].map(fs::read);
        let edited = edited.unwrap_or_default();
        edited.trim_ascii().is_empty() || original.is_ok_and(|original| original == edited)
    }

    fn apply(&self, send: Send) -> Result<()> {
        let after = plans::read_edited(&self.edited)?;
        let before = plans::read_edited(&self.original)?;
        send(Request::EditPlan { before: Box::new(before.plan), after: Box::new(after.plan) })?;
        after.notices.iter().for_each(note);
        Ok(())
    }

    fn remove(&self) {
        let _ = [&self.edited, &self.original].map(fs::remove_file);
    }
}

fn editor() -> Result<String> {
    let mut named = ["VISUAL", "EDITOR"].into_iter().flat_map(std::env::var);
    let fallback = || is_interactive().then(|| "vi".into());
    named.find(|editor| !editor.trim().is_empty()).or_else(fallback).ok_or_else(|| {
        refusal("there is no terminal to edit in; set EDITOR to a program that changes the file")
    })
}

/// Through the shell, as git does, since an editor is often named with flags.
fn run(editor: &str, file: &Path) -> Result<()> {
    // Ctrl-C reaches this process too, but is meant for the editor.
    let _ignored = signals::catch()?;
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(file);
    let status = shell.status().context("cannot start /bin/sh for the editor")?;
    if !status.success() {
        return Err(refusal(format!("the editor `{editor}` failed ({status}); check EDITOR")));
    }
    Ok(())
}

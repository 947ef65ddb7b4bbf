//! `role-prompts.md`: the user's own words to each role.

use std::path::PathBuf;

use ap_core::Role;
use ap_files::outline::{Heading, Outline, without_comments};
use ap_files::user_file::FileError;

use super::budget::{self, Piece};
use super::{Notes, read};

const TEMPLATE: &str = "\
<!-- What you write under a role's heading is added to that role's prompt.
     What you write above the first one goes to every role. Comments go to none. -->

## Surveyor

<!-- For example: Leave out legacy/, which is about to be deleted. -->

## Architect

<!-- For example: Give each database migration a task of its own. -->

## Implementer

<!-- For example: Write the failing test first. -->

## Reviewer

<!-- For example: SQL that is built from strings is a blocking finding. -->

## Auditor

<!-- For example: Every new option must be in the README. -->
";

impl Notes {
    fn role_prompts_path(&self) -> PathBuf {
        self.folder.join("role-prompts.md")
    }

    /// Creates `role-prompts.md` unless it exists. As created, it adds nothing to any prompt.
    pub fn offer_role_prompts(&self) -> Result<(), FileError> {
        let path = self.role_prompts_path();
        if path.symlink_metadata().is_ok() { Ok(()) } else { self.save(&path, TEMPLATE) }
    }

    /// What the user has to say to `role`, in at most `budget` bytes.
    pub fn role_prompt(&self, role: Role, budget: usize) -> Result<String, FileError> {
        let path = self.role_prompts_path();
        let text = without_comments(&read(&path)?.unwrap_or_default());
        let piece = |text: &str| Piece { text: text.into(), source: path.display().to_string() };
        let passages = passages(&text, role).into_iter().map(str::trim).filter(|t| !t.is_empty());
        Ok(budget::fit(&passages.map(piece).collect::<Vec<_>>(), budget))
    }
}

/// The text under `role`'s headings, and the text that is under no role's.
fn passages(text: &str, role: Role) -> Vec<&str> {
    let mut passages = Vec::new();
    let mut from = 0;
    let mut inside: Option<(Role, usize)> = None;
    for heading in Outline::of(text).headings {
        let named = role_named(&heading);
        let is_file_title = heading.level == 1 && text[..heading.span.start].trim().is_empty();
        let ends_role = inside.is_some_and(|(_, level)| heading.level <= level);
        if named.is_none() && !is_file_title && !ends_role {
            continue;
        }
        if inside.is_none_or(|(owner, _)| owner == role) {
            passages.push(&text[from..heading.span.start]);
        }
        from = if named.is_none() && ends_role { heading.span.start } else { heading.span.end };
        inside = named.map(|owner| (owner, heading.level));
    }
    passages.extend(inside.is_none_or(|(owner, _)| owner == role).then(|| &text[from..]));
    passages
}

fn role_named(heading: &Heading) -> Option<Role> {
    let title = heading.title.to_lowercase().replace("implementor", "implementer");
    let filler = ["for", "the", "role", "prompt", "instructions", ""];
    let mut words = title.split(|c: char| !c.is_alphabetic()).filter(|w| !filler.contains(w));
    let word = words.next().filter(|_| words.next().is_none())?;
    Role::ALL.into_iter().find(|role| role.name() == word.trim_end_matches('s'))
}

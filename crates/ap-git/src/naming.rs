//! Turning a title into a branch name.

use std::path::Path;

use crate::error::Result;
use crate::repository::Repository;

/// At four bytes a character, this stays within a file name's 255 bytes.
const MAX_SLUG_CHARS: usize = 40;

impl Repository {
    /// A valid branch name, `ap/SLUG`, that neither this repository nor a remote is known to use.
    /// If a branch `ap` exists, git allows nothing under `ap/`, and the name is `ap-SLUG`.
    pub fn unused_branch_name(&self, title: &str) -> Result<String> {
        let refs = self.list_refs(&["refs/heads", "refs/remotes"])?;
        // Lower case, since some file systems cannot tell `ap/Fix` from `ap/fix`.
        let taken: Vec<_> =
            refs.iter().filter_map(|(name, _)| branch_of(name)).map(str::to_lowercase).collect();
        let separator = if taken.iter().any(|name| name == "ap") { '-' } else { '/' };
        let stem = format!("ap{separator}{}", slug(title));
        let mut name = stem.clone();
        let mut number = 1;
        while taken.iter().any(|other| Path::new(other).starts_with(&name)) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        Ok(name)
    }
}

fn branch_of(reference: &str) -> Option<&str> {
    let on_remote = || Some(reference.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    reference.strip_prefix("refs/heads/").or_else(on_remote)
}

/// The title's first words, in any script, joined by hyphens.
fn slug(title: &str) -> String {
    let title = title.to_lowercase();
    let mut words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug: String = words.next().unwrap_or("run").chars().take(MAX_SLUG_CHARS).collect();
    for word in words {
        if slug.chars().count() + 1 + word.chars().count() > MAX_SLUG_CHARS {
            break;
        }
        slug.extend(["-", word]);
    }
    slug
}

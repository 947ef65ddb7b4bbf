//! Patterns for relative paths.

use globset::{GlobBuilder, GlobSet};

/// As in `.gitignore`, a pattern with no slash matches at any depth, and one that ends in a slash
/// covers what is in that folder.
pub(crate) fn of(patterns: impl IntoIterator<Item: AsRef<str>>) -> Result<GlobSet, globset::Error> {
    let mut globs = GlobSet::builder();
    for pattern in patterns {
        let pattern = pattern.as_ref();
        let anywhere = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
        let inside = if pattern.ends_with('/') { "**" } else { "" };
        let glob = format!("{anywhere}{}{inside}", pattern.trim_start_matches("./"));
        globs.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
    }
    globs.build()
}

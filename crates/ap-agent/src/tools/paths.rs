//! How the file tools read the paths that a model writes.

use std::path::Path;

use crate::places::Located;
use crate::session::Session;

impl Session {
    /// Models are told to keep scratch files in `$TMPDIR`, and they write it as in a shell.
    pub(super) fn locate(&self, written: &str) -> Located {
        let places = &self.shared.places;
        let mut spellings = ["$TMPDIR", "${TMPDIR}"].iter();
        match spellings.find_map(|name| Path::new(written).strip_prefix(name).ok()) {
            Some(rest) => {
                places.locate_from(&self.shared.sandbox.temporary_folder(), &rest.to_string_lossy())
            }
            None => places.locate(written),
        }
    }

    /// Returns a sentence to add to an error, if the path would be right from the shell's folder.
    pub(super) fn hint_at_shell_folder(&self, written: &str) -> String {
        let places = &self.shared.places;
        let meant = self.notes.borrow().shell_folder.as_ref().map(|folder| folder.join(written));
        match meant.filter(|meant| meant.exists() && !self.locate(written).real.exists()) {
            Some(meant) => format!(" Only the shell follows cd: write {}.", places.show(&meant)),
            None => String::new(),
        }
    }
}

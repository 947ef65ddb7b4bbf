//! Reads a change for what may never land and for what may have weakened the tests, and makes
//! text safe to show. It does no I/O and compiles no patterns, so it is cheap to call anywhere.

mod bag;
mod change;
mod gates;
mod outline;
mod paths;
mod printable;
mod screen;
mod secrets;
mod source;
mod tamper;

use ap_core::Inspection;

pub use change::{Base, Change, Content, FileChange, MAX_FILE_BYTES};
pub use paths::{dependency_folder, is_generated, is_lock_file, is_test_path};
pub use printable::{is_harmless, printable};
pub use secrets::{LineMasker, MASK, Secrets};

/// Fills in `violations`, `flags` and `tests`. The caller knows `files` and `digest` from git.
pub fn inspect(change: &Change<'_>) -> Inspection {
    let tests = tamper::Tests::new(change);
    let mut inspection = Inspection { tests: tests.changes(), ..screen::screen(change) };
    inspection.flags.extend(tests.flags());
    inspection.flags.extend(gates::flags(change));
    inspection.flags.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    inspection.flags.dedup();
    // Problems quote names from the repository, which an agent chose.
    for flag in inspection.violations.iter_mut().chain(&mut inspection.flags) {
        flag.problem = change.secrets.mask(&printable(&flag.problem)).into_owned();
    }
    inspection
}

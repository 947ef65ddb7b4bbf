//! Keeping symbolic links from leading a clean-up out of its folder.

use std::path::Path;

/// Whether `folder` is a real folder, and is reached from `top` through no link.
pub fn is_really_within(top: &Path, folder: &Path) -> bool {
    let mut steps = folder.ancestors().take_while(|step| *step != top);
    folder.starts_with(top) && steps.all(|step| step.symlink_metadata().is_ok_and(|it| it.is_dir()))
}

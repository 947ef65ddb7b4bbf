//! Makes `../common` and `../../common` lead from a workspace to where they lead from the checkout.
//!
//! They are links, which jobs can read through. The kernel judges a write by where it leads.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

/// In a more crowded folder, such as `/tmp`, the rest are left out.
const MOST_NEIGHBOURS: usize = 1_000;

/// `folder` holds the workspace's files. A link that cannot be made shows when a gate misses it.
pub(crate) fn link(checkout: &Path, folder: &Path) {
    let mut levels = checkout.ancestors().skip(1).zip(folder.ancestors());
    levels.next().into_iter().for_each(|(real, ours)| link_entries(real, ours, &|_| true));
    // The pool's own entries are named after the numbers of its workspaces.
    let is_free = |name: &str| name.split('.').next().is_some_and(|it| it.parse::<u64>().is_err());
    levels.next().into_iter().for_each(|(real, pool)| link_entries(real, pool, &is_free));
}

fn link_entries(real: &Path, ours: &Path, is_free: &dyn Fn(&str) -> bool) {
    let is_wanted =
        |name: &OsString| name.to_str().is_some_and(|name| !name.starts_with('.') && is_free(name));
    let names = |folder| -> BTreeSet<OsString> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name()).filter(is_wanted).collect()
    };
    let (wanted, found) = (names(real), names(ours));
    for gone in found.difference(&wanted).map(|name| ours.join(name)) {
        let _ = gone.is_symlink().then(|| fs::remove_file(&gone));
    }
    for name in wanted.iter().take(MOST_NEIGHBOURS).filter(|name| !found.contains(*name)) {
        let _ = symlink(real.join(name), ours.join(name));
    }
}

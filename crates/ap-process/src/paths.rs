//! Where a path leads. Unlike `canonicalize`, these also serve for a file that does not exist yet.

use std::path::{Component, Path, PathBuf};

/// Linux gives up after as many.
const MOST_LINKS: u32 = 40;

/// Absolute, and with every link followed.
pub fn real_path(path: &Path) -> PathBuf {
    resolve(&std::path::absolute(path).unwrap_or_else(|_| path.into()), &mut { MOST_LINKS })
}

/// Without `.` and `..`, and with no link followed.
pub fn normal_path(path: &Path) -> PathBuf {
    resolve(path, &mut 0)
}

fn resolve(path: &Path, links_left: &mut u32) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => continue,
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        if *links_left > 0
            && let Ok(target) = resolved.read_link()
        {
            *links_left -= 1;
            resolved.pop();
            resolved = resolve(&resolved.join(target), links_left);
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_to_files_that_do_not_exist_yet_and_a_loop_ends() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("far/away")).unwrap();
        for (link, target) in [("near", "far/away"), ("dangling", "near/new"), ("loop", "loop")] {
            symlink(target, root.join(link)).unwrap();
        }
        for (written, real, normal) in [
            ("near/../new", "far/new", "new"),
            ("absent/.././dangling", "far/away/new", "dangling"),
            ("loop/new", "loop/new", "loop/new"),
        ] {
            let path = root.join(written);
            assert_eq!(
                (real_path(&path), normal_path(&path)),
                (root.join(real), root.join(normal))
            );
        }
    }
}

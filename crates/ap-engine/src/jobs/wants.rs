//! Works out what a failed command lacked that the user could grant.

use std::path::{Component, Path, PathBuf};

use ap_core::{CommandResult, Grant, GrantKind};
use ap_files::user_file;
use ap_import::detect::CACHE_FOLDERS;
use ap_process::{Denial, Remedy, normal_path};
use ap_store::env_files;

use super::SharedResources;

#[rustfmt::skip]
const ABSENCE: &[&str] = &[
    "no such file", "not found", "enoent", "cannot open", "can't open", "cannot find", "could not", "couldn't",
    "missing", "not exist", "not set", "not defined", "unbound", "keyerror", "required", "unable to",
];
/// What a build makes is for `setup` to make again, and would be stale in a copy.
const BUILD_FOLDERS: &[&str] = &["build", "dist", "out", "vendor", "coverage", ".git", ".ap"];
const MOST_WORDS: usize = 2_000;
const LARGEST_FILE: u64 = 1 << 20;

pub(super) fn grant_for(denial: &Denial) -> Option<Box<Grant>> {
    let (kind, path) = match &denial.remedy {
        Remedy::Writable(path) if denial.wants_a_file => (GrantKind::WriteFile, path),
        Remedy::Writable(path) => (GrantKind::WriteFolder, path),
        Remedy::Readable(path) | Remedy::Private(path) => (GrantKind::Read, path),
        Remedy::NoInnerSandbox | Remedy::Protected => return None,
    };
    Some(Grant { kind, path: path.to_str()?.into(), danger: denial.danger.map(Into::into) }.into())
}

impl SharedResources {
    /// An ignored file of the checkout that `failure` seems to have missed in `folder`, the
    /// project's folder in the workspace. On the starting commit no change can be to blame, so less
    /// evidence will do there.
    pub(super) fn missed_file(
        &self,
        failure: &CommandResult,
        output: &str,
        folder: &Path,
        is_at_start: bool,
    ) -> Option<Box<Grant>> {
        let root = self.project.root();
        let speaks_of_absence = |line: &&str| {
            let line = line.to_ascii_lowercase();
            ABSENCE.iter().any(|words| line.contains(words))
        };
        let lines = output.lines().filter(|line| is_at_start || speaks_of_absence(line));
        let text = Vec::from_iter(lines).join("\n");
        let words = text.split(|c: char| c.is_whitespace() || "\"'`‘’:;=,()[]<>".contains(c));
        let words: Vec<&str> = words.map(|it| it.trim_end_matches('.')).take(MOST_WORDS).collect();

        let named = words.iter().filter(|word| word.contains(['.', '/']));
        let named = named.filter_map(|word| within(folder, &normal_path(&folder.join(word))));
        let guards_nothing = is_at_start
            && !(failure.is_comparable() || failure.tool_missing || failure.script_missing);
        let env_files = env_files::of_checkout(root).into_iter().filter(|file| {
            let is_usual = file.ends_with(".env");
            words.iter().any(|word| file.ends_with(word) && !word.is_empty())
                || (guards_nothing && is_usual)
                || variables(file).iter().any(|name| words.contains(&name.as_str()))
        });
        let mut candidates: Vec<PathBuf> =
            named.chain(env_files.filter_map(|file| within(root, &file))).collect();
        candidates.retain(|path| {
            let is_small = |it: std::fs::Metadata| it.is_file() && it.len() <= LARGEST_FILE;
            root.join(path).symlink_metadata().is_ok_and(is_small) && !folder.join(path).exists()
        });
        let from_top = Vec::from_iter(candidates.iter().map(|it| self.repo.prefix().join(it)));
        let ignored = self.repo.ignored_among(&from_top).ok()?.into_iter().next()?;
        let path = ignored.strip_prefix(self.repo.prefix()).ok()?.to_str()?.into();
        Some(Grant { kind: GrantKind::Copy, path, danger: None }.into())
    }
}

fn within(folder: &Path, path: &Path) -> Option<PathBuf> {
    let inner = path.strip_prefix(folder).ok()?;
    let is_built = |part: Component| {
        CACHE_FOLDERS.iter().chain(BUILD_FOLDERS).any(|name| part.as_os_str() == *name)
    };
    (!inner.components().any(is_built)).then(|| inner.into())
}

/// The names that a `.env` file sets, other than single words such as `DEBUG`, which any output
/// may hold.
fn variables(file: &Path) -> Vec<String> {
    let text = user_file::read_lossy(file, LARGEST_FILE as usize).unwrap_or_default();
    let names = text.lines().filter_map(|line| Some(line.split_once('=')?.0.trim()));
    let names = names.map(|name| name.trim_start_matches("export ").to_owned());
    names.filter(|name| name.contains('_') && !name.starts_with('#')).collect()
}

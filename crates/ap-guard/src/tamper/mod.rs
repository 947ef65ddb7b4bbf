//! Compares the tests before and after a change. Tests are followed across the whole change, so
//! that moving, renaming, splitting or reformatting them raises nothing.

mod matching;
mod weakening;

use std::collections::{BTreeMap, HashSet};

use ap_core::{Flag, TestChanges};

use crate::bag::{Bag, surplus};
use crate::outline::{Effect, Marker, Outline};
use crate::{Change, FileChange, is_test_path, paths};
use matching::{Located, Matching};

/// How many tests a flag names before it counts the rest.
const NAMED: usize = 3;

/// Languages whose tests are not read one by one, so that only the loss of a whole file shows.
const OTHER_LANGUAGES: &[&str] = &[
    "rb", "kt", "swift", "cs", "php", "c", "cc", "cpp", "scala", "ex", "exs", "dart", "lua", "hs",
    "clj", "zig", "sh", "bats",
];

struct Versions<'a> {
    file: &'a FileChange,
    is_test_file: bool,
    old: Outline<'a>,
    new: Outline<'a>,
}

pub(crate) struct Tests<'a> {
    files: Vec<Versions<'a>>,
}

impl<'a> Tests<'a> {
    pub fn new(change: &'a Change<'a>) -> Self {
        let outline = |path: &str, text: Option<&'a str>| Outline::new(change.local(path), text?);
        let versions = |file: &'a FileChange| Versions {
            file,
            is_test_file: is_test_path(change.local(&file.path)),
            old: outline(file.former_path(), file.old_text()).unwrap_or_default(),
            new: outline(&file.path, file.new_text()).unwrap_or_default(),
        };
        Self { files: change.own_files().map(versions).collect() }
    }

    pub fn changes(&self) -> TestChanges {
        let mut changes = TestChanges::default();
        for Versions { file, is_test_file, old, new } in
            self.files.iter().filter(|versions| versions.file.new.is_some())
        {
            // A new Rust module is compiled only through a `mod` line that the old code lacks.
            let is_new_module = file.old.is_none()
                && file.path.ends_with(".rs")
                && file.path.split('/').any(|folder| folder == "src");
            if *is_test_file && !is_new_module {
                changes.separate.push(file.path.clone());
            } else if !new.tests.is_empty() && new.test_code != old.test_code {
                changes.inline.push(file.path.clone());
            }
        }
        changes
    }

    pub fn flags(&self) -> Vec<Flag> {
        let matching = Matching::new(&self.files);
        let mut flags =
            self.by_file(matching.deleted.iter().map(|old| ("Tests are deleted", *old)), false);
        flags.extend(self.by_file(weakening::of_tests(&self.files, &matching).into_iter(), true));
        flags.extend(weakening::of_helpers(&self.files));
        flags.extend(self.markers_on_tests(&matching));
        flags.extend(self.outer_markers(&matching));
        flags.extend(self.dropped_modules());
        flags.extend(self.deleted_files_in_other_languages());
        flags
    }

    fn deleted_files_in_other_languages(&self) -> Option<Flag> {
        let tests = self.files.iter().filter(|it| it.is_test_file).map(|it| it.file);
        let kept: HashSet<_> = tests.clone().filter_map(FileChange::new_text).collect();
        let mut deleted = tests.filter(|file| {
            file.new.is_none()
                && OTHER_LANGUAGES.contains(&paths::stem_and_extension(&file.path).1)
                && !file.old_text().is_some_and(|text| kept.contains(text))
        });
        let first = deleted.next()?;
        let problem = match deleted.count() {
            0 => "This file of tests is deleted.".to_owned(),
            more => format!("This file of tests is deleted, and {more} more."),
        };
        Some(first.flag(None, problem))
    }

    /// One flag for each file and problem, so that a large removal is ruled on once.
    fn by_file<'t>(
        &self,
        found: impl Iterator<Item = (&'static str, Located<'t>)>,
        with_line: bool,
    ) -> Vec<Flag> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (problem, located) in found {
            groups.entry((located.file, problem)).or_default().push(located.test);
        }
        let flags = groups.into_iter().map(|((file, problem), mut tests)| {
            tests.sort_by_key(|test| test.line);
            let mut names: Vec<_> = tests
                .iter()
                .take(NAMED)
                .map(|test| format!("`{}`", test.name.lines().next().unwrap_or_default()))
                .collect();
            if tests.len() > NAMED {
                names.push(format!("and {} more", tests.len() - NAMED));
            }
            let line = tests.first().filter(|_| with_line).map(|test| test.line);
            self.files[file].file.flag(line, format!("{problem}: {}.", names.join(", ")))
        });
        flags.collect()
    }

    fn markers_on_tests(&self, matching: &Matching<'_>) -> Vec<Flag> {
        let mut flags = Vec::new();
        for (old, new) in &matching.pairs {
            let added = surplus(&new.test.markers, &old.test.markers, |marker| marker.fingerprint);
            flags
                .extend(added.first().map(|marker| marker_flag(self.files[new.file].file, marker)));
        }
        for new in &matching.added {
            let marker = new.test.markers.iter().find(|marker| is_always_suspect(marker));
            flags.extend(marker.map(|marker| marker_flag(self.files[new.file].file, marker)));
        }
        flags
    }

    fn outer_markers(&self, matching: &Matching<'_>) -> Vec<Flag> {
        let key = |marker: &Marker| marker.fingerprint;
        let removed = self
            .files
            .iter()
            .flat_map(|file| surplus(&file.old.outer_markers, &file.new.outer_markers, key));
        let mut moved: Bag<u64> = removed.map(key).collect();
        let mut flags = Vec::new();
        for (index, Versions { file, old, new, .. }) in self.files.iter().enumerate() {
            for marker in surplus(&new.outer_markers, &old.outer_markers, key) {
                let covers = |line: u32| (marker.line..=marker.last_line).contains(&line);
                let was_compiled = |name| old.modules.iter().any(|(old, _)| *old == name);
                let suspect = is_always_suspect(marker)
                    || matching
                        .pairs
                        .iter()
                        .any(|(_, new)| new.file == index && covers(new.test.line))
                    || new.modules.iter().any(|&(name, line)| covers(line) && was_compiled(name));
                if suspect && !moved.take(&marker.fingerprint) {
                    flags.push(marker_flag(file, marker));
                }
            }
        }
        flags
    }

    /// Rust modules of tests that are still there, but no longer compiled.
    fn dropped_modules(&self) -> Vec<Flag> {
        let mut accounted: HashSet<&str> = HashSet::new();
        for Versions { file, old, new, .. } in &self.files {
            accounted.extend(
                surplus(&new.modules, &old.modules, |(name, _)| name)
                    .into_iter()
                    .map(|(name, _)| *name),
            );
            if file.new.is_none() || file.old_path.is_some() {
                accounted.extend(
                    file.former_path().split('/').map(|step| paths::stem_and_extension(step).0),
                );
            }
        }
        let kept = self.files.iter().filter(|versions| versions.file.new.is_some());
        let flags = kept.flat_map(|Versions { file, old, new, .. }| {
            let dropped = surplus(&old.modules, &new.modules, |(name, _)| name)
                .into_iter()
                .filter(|(name, _)| !accounted.contains(name));
            dropped.map(|(name, _)| {
                file.flag(None, format!("The test module `{name}` is no longer compiled."))
            })
        });
        flags.collect()
    }
}

fn is_always_suspect(marker: &Marker) -> bool {
    matches!(marker.effect, Effect::Skips | Effect::Focuses)
}

fn marker_flag(file: &FileChange, marker: &Marker) -> Flag {
    let label = &marker.label;
    let problem = match marker.effect {
        Effect::Skips => format!("A new `{label}` skips tests or excuses their failure."),
        Effect::Focuses => format!("A new `{label}` keeps the other tests from running."),
        Effect::Limits => format!("A new `{label}` changes when an existing test runs or fails."),
        Effect::Returns => "An existing test can now return before its assertions.".to_owned(),
    };
    file.flag(Some(marker.line), problem)
}

//! Whether a project has tests that the detected gates miss, and which files say how to run them.

use std::collections::BTreeSet;

/// The extensions of a language's files, and the words of the detected gates that run its tests.
const LANGUAGES: [(&str, &str); 12] = [
    ("rs", "cargo"),
    ("js jsx mjs cjs ts tsx mts cts", "npm pnpm yarn bun npx"),
    ("py", "pytest unittest manage.py"),
    ("go", "go"),
    ("java kt scala groovy clj", ""),
    ("c cc cpp cxx", ""),
    ("rb", ""),
    ("php", ""),
    ("cs fs", ""),
    ("ex exs erl", ""),
    ("swift dart zig", ""),
    ("hs ml lua jl", ""),
];
const NOT_THE_PROJECTS: [&str; 10] = [
    "fixtures",
    "testdata",
    "data",
    "vendor",
    "third_party",
    "node_modules",
    "docs",
    "example",
    "examples",
    "templates",
];
/// Beside one of these, a Makefile's `test` may well not be the real suite.
const BUILD_FILES: [&str; 5] =
    ["CMakeLists.txt", "meson.build", "pom.xml", "build.gradle", "build.gradle.kts"];
const MOST_GUIDES: usize = 12;

pub struct Tests {
    pub exist: bool,
    /// The languages whose tests no gate runs, each by its first extension.
    pub missed: BTreeSet<&'static str>,
}

/// `paths` are relative to the project, and `gates` are those that were detected for it.
pub fn tests<'a>(paths: impl Iterator<Item = &'a str>, gates: &[String]) -> Tests {
    let (mut languages, mut has_build_file) = (BTreeSet::<&(&str, &str)>::new(), false);
    for path in paths {
        has_build_file |= BUILD_FILES.contains(&path);
        if is_test(path) {
            let extension = path.rsplit('.').next().unwrap_or_default();
            languages.extend(LANGUAGES.iter().find(|it| it.0.split(' ').any(|it| it == extension)));
        }
    }
    let uses = |word: &str| gates.iter().flat_map(|it| it.split_whitespace()).any(|it| it == word);
    let make_runs_all = uses("make") && !has_build_file;
    let missed = languages.iter().filter(|it| !make_runs_all && !it.1.split(' ').any(uses));
    let missed = missed.filter_map(|it| it.0.split(' ').next()).collect();
    Tests { exist: !languages.is_empty(), missed }
}

fn is_test(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_named_so = ["test.", "tests.", "test_"].iter().any(|start| name.starts_with(start))
        || ["_test.", "Test.", "Tests."].iter().any(|end| name.contains(end));
    (is_named_so || ap_guard::is_test_path(path))
        && !path.split('/').any(|folder| NOT_THE_PROJECTS.contains(&folder))
}

/// The files that a new colleague would read to learn how the project in `folder` is tested, as
/// paths from there. `paths` are the whole repository's.
pub fn guides<'a>(paths: impl Iterator<Item = &'a str>, folder: &str) -> Vec<String> {
    const CI: [&str; 8] = [
        ".github/workflows/",
        ".gitlab-ci.",
        ".circleci/config.",
        ".travis.",
        ".buildkite/",
        "azure-pipelines.",
        "bitbucket-pipelines.",
        "jenkinsfile",
    ];
    const GUIDES: [&str; 5] = ["readme", "contributing", "development", "hacking", "testing."];
    let up = "../".repeat(folder.split('/').filter(|part| !part.is_empty()).count());
    let inside = format!("{folder}/");
    let mut found = Vec::new();
    for path in paths {
        let own = path.strip_prefix(&inside);
        let name = own.unwrap_or(path).to_lowercase();
        let is_ci = CI.iter().any(|start| name.starts_with(start));
        if is_ci || (!name.contains('/') && GUIDES.iter().any(|start| name.starts_with(start))) {
            let is_about_tests =
                ["test", "ci.", "build", "check"].iter().any(|it| name.contains(it));
            found.push((is_ci && !is_about_tests, own.map_or(format!("{up}{path}"), String::from)));
        }
    }
    found.sort();
    found.into_iter().take(MOST_GUIDES).map(|(_, path)| path).collect()
}

#[cfg(test)]
mod checks {
    use super::*;

    fn missed(paths: &str, gate: &str) -> Vec<&'static str> {
        tests(paths.split(' '), &[gate.into()]).missed.into_iter().collect()
    }

    #[test]
    fn tests_in_a_language_that_no_gate_runs_are_missed() {
        assert_eq!(missed("pom.xml src/test/java/ATest.java", ""), ["java"]);
        assert_eq!(missed("web/a.spec.ts backend/tests/test_a.py", "npm test"), ["py"]);
        assert_eq!(missed("CMakeLists.txt Makefile tests/parse.c", "make test"), ["c"]);
        assert_eq!(missed("Makefile test/tests.c", "make test"), [""; 0]);
        assert_eq!(missed("tests/a.rs tests/fixtures/test_a.py", "cargo test"), [""; 0]);
        assert!(!tests("main.c tests/README.md".split(' '), &[]).exist);
    }

    #[test]
    fn guides_are_named_from_the_projects_folder_with_those_about_tests_first() {
        let paths =
            ".github/workflows/a.yml .github/workflows/test.yml api/README.md web/README.md";
        let expected = ["../.github/workflows/test.yml", "README.md", "../.github/workflows/a.yml"];
        assert_eq!(guides(paths.split(' '), "api"), expected);
    }
}

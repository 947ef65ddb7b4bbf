//! What a path alone says about a file.

/// Folders that package managers and tools fill, under names that no project uses for its own.
const DEPENDENCY_FOLDERS: &[&str] = &[
    "node_modules",
    "bower_components",
    "jspm_packages",
    ".pnpm-store",
    ".venv",
    "site-packages",
    ".tox",
    ".nox",
    ".eggs",
    ".gradle",
    ".terraform",
];

/// Folders whose name is common, and the child that gives them away.
const TELLTALE_CHILDREN: &[(&str, &[&str])] = &[
    (
        "target",
        &["debug", "release", "classes", "test-classes", "CACHEDIR.TAG", ".rustc_info.json"],
    ),
    ("venv", &["bin", "lib", "lib64", "pyvenv.cfg"]),
];

const LOCK_FILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "bun.lockb",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "packages.lock.json",
    "Package.resolved",
    "pylock.toml",
    ".terraform.lock.hcl",
];

const GENERATED_ENDINGS: &[&str] = &[
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".pb.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    "_pb2.pyi",
    "_pb2_grpc.py",
    ".g.dart",
    ".freezed.dart",
    ".tsbuildinfo",
];

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "__fixtures__",
    "testdata",
    "e2e",
    "cypress",
    "integrationTest",
    "androidTest",
];

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `path` as seen from `folder`, with no `.` or `..` left.
pub(crate) fn join(folder: &str, path: &str) -> String {
    let mut steps = Vec::new();
    for step in folder.split('/').chain(path.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

/// The file's name before and after its last dot.
pub(crate) fn stem_and_extension(path: &str) -> (&str, &str) {
    let name = file_name(path);
    name.rsplit_once('.').unwrap_or((name, ""))
}

/// The folder of installed dependencies or build output that holds `path`. Such a file need not
/// be read unless the project already tracks the folder.
pub fn dependency_folder(path: &str) -> Option<&str> {
    let mut start = 0;
    for (name, child) in path.split('/').zip(path.split('/').skip(1)) {
        let told_by_child =
            |(folder, children): &(&str, &[&str])| *folder == name && children.contains(&child);
        if DEPENDENCY_FOLDERS.contains(&name) || TELLTALE_CHILDREN.iter().any(told_by_child) {
            return Some(&path[..start + name.len()]);
        }
        start += name.len() + 1;
    }
    None
}

pub fn is_lock_file(path: &str) -> bool {
    path.ends_with(".lock") || LOCK_FILES.contains(&file_name(path))
}

/// Whether the name is one that only generators give. A "do not edit" header does not count:
/// with it an author could keep any file from the Reviewer.
pub fn is_generated(path: &str) -> bool {
    GENERATED_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// Whether the file is a test, or a fixture or helper of tests. `path` is from the project's folder.
pub fn is_test_path(path: &str) -> bool {
    let (stem, extension) = stem_and_extension(path);
    let named_as_test = match extension {
        "py" => is_python_test_name(stem) || stem == "conftest",
        "go" => stem.ends_with("_test"),
        "rs" => {
            matches!(stem, "test" | "tests") || stem.ends_with("_test") || stem.ends_with("_tests")
        }
        "snap" | "bats" => true,
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => {
            let last_word = stem.rsplit(['.', '_', '-']).next();
            last_word == Some("test")
                || stem.starts_with("test-")
                || [".spec", "-spec", ".cy"].iter().any(|ending| stem.ends_with(ending))
        }
        "java" | "kt" => {
            !path.contains("src/main/") && (stem.ends_with("Test") || stem.ends_with("Tests"))
        }
        "rb" => stem.ends_with("_spec") || stem.ends_with("_test"),
        "sh" => stem.starts_with("test_") || stem.ends_with("_test"),
        _ => false,
    };
    named_as_test || parent(path).split('/').any(|folder| TEST_FOLDERS.contains(&folder))
}

/// The names under which pytest and unittest look for tests.
pub(crate) fn is_python_test_name(stem: &str) -> bool {
    matches!(stem, "test" | "tests") || stem.starts_with("test_") || stem.ends_with("_test")
}

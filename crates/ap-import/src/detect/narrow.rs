//! Narrows a test command to some test files, for the runners that allow it.

use std::path::Path;

use ap_files::text::quoted;

/// A command that runs only the tests in `files`, which are relative to `folder`. Returns `None` if
/// the runner is unknown, or if none of the files is one that it runs.
pub fn only_these_tests(command: &str, files: &[&str], folder: &Path) -> Option<String> {
    // Words that are added to a pipeline or a list could end up with the wrong program.
    if command.contains(['&', '|', ';', '>', '<', '$', '`', '*', '\n', '(']) {
        return None;
    }
    let words = shlex::split(command)?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let has = |name: &str| words.iter().any(|word| word.rsplit('/').next() == Some(name));
    let those = |is_test: fn(&str) -> bool| {
        let tests: Vec<&str> =
            files.iter().copied().filter(|file| is_test(name_of(file))).collect();
        (!tests.is_empty()).then_some(tests)
    };
    match words[..] {
        _ if has("pytest") => Some(with_files(&words, &those(is_python_test)?)),
        _ if has("unittest") && has("discover") && !has("-p") && !has("--pattern") => {
            let one = |file: &&str| format!("{command} -p {}", quoted(name_of(file)));
            Some(those(is_python_test)?.iter().map(one).collect::<Vec<_>>().join(" && "))
        }
        [.., "unittest"] => Some(with_files(&words, &those(is_python_test)?)),
        _ if takes_script_files(&words) => Some(with_files(&words, &those(is_script_test)?)),
        [manager @ ("npm" | "pnpm" | "yarn"), "test"] => {
            let manifest = std::fs::read(folder.join("package.json")).ok()?;
            let manifest: serde_json::Value = serde_json::from_slice(&manifest).ok()?;
            let script =
                manifest["scripts"]["test"].as_str().filter(|it| !it.contains(['&', '|', ';']))?;
            let words = if manager == "npm" { &["npm", "test", "--"][..] } else { &words };
            let tests = those(is_script_test)?;
            takes_script_files(&Vec::from_iter(script.split_whitespace()))
                .then(|| with_files(words, &tests))
        }
        ["go", "test", .., "./..."] => {
            let package =
                |file: &&str| format!("./{}", file.rsplit_once('/').map_or("", |it| it.0));
            let mut packages: Vec<String> =
                those(|name| name.ends_with("_test.go"))?.iter().map(package).collect();
            packages.dedup();
            Some(with_files(
                &words[..words.len() - 1],
                &Vec::from_iter(packages.iter().map(String::as_str)),
            ))
        }
        ["cargo", "test"] | ["cargo", "test", "--workspace"] => {
            let targets = files.iter().map(|file| cargo_target(file, words.len() == 3, folder));
            let mut targets: Vec<&str> = targets.collect::<Option<_>>()?;
            targets.dedup();
            Some(targets.iter().fold(command.into(), |line: String, name| {
                format!("{line} --test {}", quoted(name))
            }))
        }
        _ => None,
    }
}

/// The command with `tests` in the place of the folders and files that held them.
fn with_files(words: &[&str], tests: &[&str]) -> String {
    let holds_a_test = |word: &str| {
        word == "."
            || tests.iter().any(|test| Path::new(test).starts_with(word.trim_start_matches("./")))
    };
    let follows_option = |at: usize| {
        words[at - 1].starts_with("--") && words[at - 1] != "--test"
            || matches!(words[at - 1], "-m" | "-c" | "-p")
    };
    let is_subcommand = |at: usize| at == 1 && words[at] == "test";
    let kept = (0..words.len()).filter(|&at| {
        at == 0 || is_subcommand(at) || follows_option(at) || !holds_a_test(words[at])
    });
    // A leading `NAME=VALUE` would stop being an assignment if its name were quoted.
    let word = |word: &str| match word.split_once('=') {
        Some((name, value))
            if name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) =>
        {
            format!("{name}={}", quoted(value))
        }
        _ => quoted(word),
    };
    kept.map(|at| word(words[at]))
        .chain(tests.iter().map(|test| quoted(test)))
        .collect::<Vec<_>>()
        .join(" ")
}

fn takes_script_files(words: &[&str]) -> bool {
    words.starts_with(&["node", "--test"])
        || words.iter().any(|word| matches!(*word, "jest" | "vitest"))
}

/// The integration test that a file belongs to.
fn cargo_target<'a>(file: &'a str, whole_workspace: bool, folder: &Path) -> Option<&'a str> {
    let (package, inside) = file.split_once("tests/")?;
    let is_package = (package.is_empty() || whole_workspace)
        && folder.join(package).join("Cargo.toml").is_file();
    let name = match inside.split_once('/') {
        Some((name, _)) => {
            folder.join(package).join("tests").join(name).join("main.rs").is_file().then_some(name)
        }
        None => inside.strip_suffix(".rs"),
    };
    name.filter(|_| is_package)
}

fn name_of(file: &str) -> &str {
    file.rsplit('/').next().unwrap_or(file)
}

fn is_python_test(name: &str) -> bool {
    name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
}

fn is_script_test(name: &str) -> bool {
    (name.contains(".test.") || name.contains(".spec.")) && !name.ends_with(".snap")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_runners_get_only_the_new_tests_and_others_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join("package.json"),
            r#"{"scripts": {"test": "vitest run"}}"#,
        )
        .unwrap();
        std::fs::write(folder.path().join("Cargo.toml"), "").unwrap();
        let python = &["tests/test_a.py", "tests/data/a b.txt"][..];
        let cases = [
            ("python -m pytest -q tests", python, Some("python -m pytest -q tests/test_a.py")),
            (
                "PYTHONPATH=src pytest --rootdir .",
                python,
                Some("PYTHONPATH=src pytest --rootdir . tests/test_a.py"),
            ),
            (
                "python -m unittest discover -s tests",
                python,
                Some("python -m unittest discover -s tests -p test_a.py"),
            ),
            ("python3 -m unittest", python, Some("python3 -m unittest tests/test_a.py")),
            ("npm test", &["test/a b.test.js"], Some("npm test -- 'test/a b.test.js'")),
            ("node --test test/", &["test/a.test.js"], Some("node --test test/a.test.js")),
            ("go test ./...", &["a/x_test.go", "a/y_test.go"], Some("go test ./a")),
            ("cargo test", &["tests/cli.rs"], Some("cargo test --test cli")),
            ("cargo test", &["src/tests/unit.rs"], None),
            ("cargo test", &["tests/common/mod.rs"], None),
            ("pytest", &["tests/conftest.py"], None),
            ("pytest && ruff check", python, None),
            ("make test", python, None),
        ];
        for (command, files, narrowed) in cases {
            assert_eq!(
                only_these_tests(command, files, folder.path()).as_deref(),
                narrowed,
                "{command}"
            );
        }
    }
}

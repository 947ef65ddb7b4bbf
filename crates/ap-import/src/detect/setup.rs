//! Which files a `setup` command reads. In a new project they come with the first task.

use std::path::Path;

use super::make::MAKEFILES;

/// Whether what `command` installs from exists in `folder`. True if it is not known to need any.
pub fn has_manifest(command: &str, folder: &Path) -> bool {
    needs(command).iter().all(|choices| choices.iter().any(|path| folder.join(path).exists()))
}

/// For each file that `command` needs, the paths of which any one will do.
pub(super) fn needs(command: &str) -> Vec<Vec<String>> {
    let mut folder = String::new();
    let mut needs = Vec::new();
    for step in command.split(['&', ';', '|', '\n', '(', ')']) {
        let words = shlex::split(step).unwrap_or_default();
        let prelude = |word: &&str| word.contains('=') || matches!(*word, "env" | "corepack");
        let words: Vec<&str> = words.iter().map(String::as_str).skip_while(prelude).collect();
        match words[..] {
            [] => {}
            // A command that tests for its files, or makes them, knows best when it can run.
            ["if" | "test" | "[" | "mkdir", ..] | [_, "init", ..] => break,
            ["cd", path] => folder = format!("{folder}{path}/"),
            [program, ref arguments @ ..] => {
                let inner = folder_option(arguments).map(|path| format!("{path}/"));
                let base = format!("{folder}{}", inner.unwrap_or_default());
                let placed =
                    |names: Vec<String>| names.iter().map(|n| format!("{base}{n}")).collect();
                needs.extend(step_needs(program, arguments).into_iter().map(placed));
            }
        }
    }
    needs
}

fn step_needs(program: &str, arguments: &[&str]) -> Vec<Vec<String>> {
    let name = program.rsplit('/').next().unwrap_or(program);
    let has = |word| arguments.contains(&word);
    let any_of: &[&str] =
        match (name.trim_end_matches(|c: char| c.is_numeric() || c == '.'), arguments) {
            ("pip", _) | ("uv", ["pip", ..]) | ("python", ["-m", "pip", ..]) => {
                return pip(arguments);
            }
            ("python", ["-m", program, rest @ ..]) => return step_needs(program, rest),
            ("sh" | "bash" | "python" | "node", [script, ..]) if !script.starts_with('-') => {
                &[script]
            }
            ("npm" | "pnpm" | "yarn" | "bun", _) if has("-g") || has("--global") => &[],
            ("npm", _) if has("ci") => &["package-lock.json", "npm-shrinkwrap.json"],
            ("npm" | "pnpm" | "yarn" | "bun", _) => &["package.json"],
            ("cargo", ["install", ..])
            | ("go", ["install", ..])
            | ("uv", ["venv" | "tool" | "python", ..]) => &[],
            ("cargo", _) => &[option(arguments, &["--manifest-path"]).unwrap_or("Cargo.toml")],
            ("uv", _) if has("--frozen") || has("--locked") => &["uv.lock"],
            ("uv" | "poetry" | "pdm" | "hatch", _) => &["pyproject.toml"],
            ("pipenv", _) => &["Pipfile"],
            ("go", _) => &["go.mod", "go.work"],
            ("make", _) => &MAKEFILES,
            ("cmake", _) => &["CMakeLists.txt"],
            ("bundle", _) => &["Gemfile"],
            ("composer", _) => &["composer.json"],
            ("mvn", _) => &["pom.xml"],
            ("gradle", _) => &["build.gradle", "build.gradle.kts", "settings.gradle.kts"],
            ("mix", _) => &["mix.exs"],
            _ if is_project_script(program) => &[program],
            _ => &[],
        };
    let any_of: Vec<String> = any_of.iter().map(|path| path.to_string()).collect();
    if any_of.is_empty() { Vec::new() } else { vec![any_of] }
}

/// A program that the project itself holds, as opposed to one that is installed.
pub(super) fn is_project_script(program: &str) -> bool {
    let installed =
        program.split('/').any(|part| ["node_modules", ".venv", "venv"].contains(&part));
    program.contains('/') && !program.starts_with(['/', '~', '$']) && !installed
}

fn pip(arguments: &[&str]) -> Vec<Vec<String>> {
    let mut needs = Vec::new();
    for pair in arguments.windows(2) {
        let path = pair[1].split('[').next().unwrap_or_default();
        if matches!(pair[0], "-r" | "--requirement" | "-c" | "--constraint" | "sync") {
            needs.push(vec![path.into()]);
        } else if (path == "." || path.starts_with("./"))
            && !path.ends_with(".whl")
            && pair[0] != "--python"
        {
            needs.push(["pyproject.toml", "setup.py"].map(|name| format!("{path}/{name}")).into());
        }
    }
    needs
}

fn folder_option<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    option(arguments, &["--prefix", "--dir", "--cwd", "--directory", "--project", "-C", "-S"])
}

/// The value in `--name VALUE` or `--name=VALUE`.
fn option<'a>(arguments: &[&'a str], names: &[&str]) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => arguments.get(at + 1).copied().filter(|_| names.contains(word)),
    })
}

//! Finds edits to what the gates run. The gates' own text is frozen, but `npm test` means
//! whatever `package.json` says, so each command is followed through the files as they were.

mod makefile;
mod settings;
mod shell;

use std::collections::HashSet;

use ap_core::Flag;
use serde_json::Value;

use crate::{Change, FileChange, is_test_path, paths};
use makefile::{Makefile, with_includes};

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
const SCRIPT_RUNNERS: &[&str] =
    &["npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p", "turbo", "concurrently"];
const INTERPRETERS: &[&str] =
    &["node", "tsx", "ts-node", "deno", "ruby", "perl", "python", "python3"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "source", "."];

/// Words in a path that tell a gate's script from the product, which a check may run too.
const TOOLING: &[&str] = &[
    "test", "tests", "runtests", "check", "checks", "lint", "verify", "validate", "ci", "gate",
    "gates", "smoke", "e2e", "gradlew", "mvnw",
];

/// Bounds the files and scripts followed, and with them the depth of recursion.
const MAX_STEPS: usize = 256;

pub(crate) fn flags(change: &Change<'_>) -> Vec<Flag> {
    let mut walk =
        Walk { change, seen: HashSet::new(), programs: HashSet::new(), flags: Vec::new() };
    for command in change.commands {
        walk.commands(command, change.prefix, true);
    }
    // Workspace tools reach every package's `test` entry without naming the package.
    for file in change
        .own_files()
        .filter(|file| paths::file_name(&file.path) == "package.json" && file.new.is_some())
    {
        walk.package_script(paths::parent(&file.path), "test");
    }
    let mut flags = walk.flags;
    flags
        .extend(change.own_files().filter_map(|file| settings::flag(file, change, &walk.programs)));
    flags
}

struct Walk<'a> {
    change: &'a Change<'a>,
    /// Each file, with the entry in it, that was followed.
    seen: HashSet<(String, String)>,
    /// The name of everything that the gates mention.
    programs: HashSet<String>,
    flags: Vec<Flag>,
}

impl<'a> Walk<'a> {
    fn first_visit(&mut self, path: &str, entry: &str) -> bool {
        self.seen.len() < MAX_STEPS && self.seen.insert((path.to_owned(), entry.to_owned()))
    }

    /// The changed file at `path`, and its new text: none if it is gone from there.
    fn edit(&self, path: &str) -> Option<(&'a FileChange, &'a str)> {
        let file = self.change.file(path)?;
        Some((file, file.new_text().filter(|_| file.path == path).unwrap_or_default()))
    }

    fn commands(&mut self, text: &str, folder: &str, is_gate: bool) {
        let mut folder = folder.to_owned();
        let commands = shell::commands(text);
        for words in &commands {
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            self.programs.extend(words.iter().map(|word| paths::file_name(word).to_owned()));
            match shell::without_wrappers(&words) {
                ["cd", to, ..] if !to.contains('$') => folder = paths::join(&folder, to),
                [program, arguments @ ..] => {
                    self.command(program, arguments, &folder, is_gate && commands.len() == 1)
                }
                [] => {}
            }
        }
    }

    /// `alone` says that this command is a whole gate.
    fn command(&mut self, program: &str, arguments: &[&str], folder: &str, alone: bool) {
        let option = |names: &[&str]| {
            arguments.windows(2).find(|pair| names.contains(&pair[0])).map(|pair| pair[1])
        };
        let operands: Vec<&str> =
            arguments.iter().copied().filter(|word| !word.starts_with('-')).collect();
        let name = paths::file_name(program);
        if SCRIPT_RUNNERS.contains(&name) || name == "node" && arguments.contains(&"--run") {
            let folder = paths::join(
                folder,
                option(&["--prefix", "-C", "--dir", "--cwd", "-w", "--workspace"])
                    .unwrap_or_default(),
            );
            for script in operands {
                self.package_script(
                    &folder,
                    if script == "t" { "test" } else { script.trim_start_matches("npm:") },
                );
            }
        } else if matches!(name, "make" | "gmake" | "$(MAKE)" | "${MAKE}" | "just") {
            let (into, file) = (option(&["-C"]), option(&["-f", "--file"]));
            let names =
                file.map_or(if name == "just" { JUSTFILES } else { MAKEFILES }, |file| [file; 3]);
            let is_goal = |word: &&str| {
                Some(*word) != into
                    && Some(*word) != file
                    && !word.contains('=')
                    && word.parse::<u32>().is_err()
            };
            let goals: Vec<_> = operands.into_iter().filter(is_goal).collect();
            self.make(&paths::join(folder, into.unwrap_or_default()), names, &goals);
        } else if SHELLS.contains(&name) || program == "." {
            match (option(&["-c", "-ec", "-lc"]), operands.first()) {
                (Some(text), _) if self.first_visit(folder, text) => {
                    self.commands(text, folder, alone)
                }
                (None, Some(script)) => self.script(
                    folder,
                    script,
                    alone && operands.len() == 1 || matches!(program, "." | "source"),
                ),
                _ => {}
            }
        } else if let Some(module) = option(&["-m"]).filter(|_| name.starts_with("python")) {
            self.python_module(folder, module);
        } else if let Some(script) = operands.first().filter(|_| INTERPRETERS.contains(&name)) {
            self.script(folder, script, false);
        } else if program.contains('/') {
            self.script(folder, program, alone && arguments.is_empty());
        }
    }

    fn package_script(&mut self, folder: &str, name: &str) {
        let path = paths::join(folder, "package.json");
        if !self.first_visit(&path, name) {
            return;
        }
        let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
        let old = parse(&self.change.before(&path).unwrap_or_default());
        let script = |package: &Value, name: &str| {
            package["scripts"][name].as_str().unwrap_or_default().to_owned()
        };
        // What `npm init` writes is there to be replaced.
        if script(&old, name).is_empty() || script(&old, name).contains("no test specified") {
            return;
        }
        let edit = self.edit(&path).map(|(file, text)| (file, parse(text)));
        for name in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
            let before = script(&old, &name);
            if let Some((file, new)) = &edit
                && !shell::only_extends(&before, &script(new, &name), |word| {
                    self.is_added(folder, word)
                })
            {
                self.flags.push(
                    file.flag(
                        None,
                        format!("The `{name}` script, which a gate may run, is changed."),
                    ),
                );
            }
            self.commands(&before, folder, false);
        }
    }

    fn is_added(&self, folder: &str, word: &str) -> bool {
        self.change.file(&paths::join(folder, word)).is_some_and(|file| file.old.is_none())
    }

    /// `names` are in the order in which the tool looks for them.
    fn make(&mut self, folder: &str, names: [&str; 3], goals: &[&str]) {
        let candidates = names.map(|name| paths::join(folder, name));
        let Some((path, text)) =
            candidates.iter().find_map(|path| Some((path, self.change.before(path)?)))
        else {
            return;
        };
        if !self.first_visit(path, &goals.join(" ")) {
            return;
        }
        let mut files = vec![path.clone()];
        let before = |path: &str| self.change.before(path);
        let old = Makefile::new(&with_includes(&text, folder, &before, &mut files));
        let reached = old.reached_from(goals);
        let after =
            |path: &str| self.edit(path).map(|(_, text)| text.into()).or_else(|| before(path));
        let edited = candidates.iter().find_map(|path| self.edit(path));
        let mut read_now = vec![path.clone()];
        let new =
            with_includes(edited.map_or(&text, |(_, text)| text), folder, &after, &mut read_now);
        let edited = edited.or_else(|| files.iter().chain(&read_now).find_map(|it| self.edit(it)));
        if let Some((file, _)) = edited
            && let Some(name) =
                old.first_weakened(&Makefile::new(&new), goals, |word| self.is_added(folder, word))
        {
            self.flags.push(file.flag(None, format!("`{name}`, which a gate uses, is changed.")));
        }
        for line in reached.iter().flat_map(|name| old.recipe(name)) {
            self.commands(&line, folder, false);
        }
    }

    /// `is_tooling` says that the way it is run shows it to be no part of the product.
    fn script(&mut self, folder: &str, word: &str, is_tooling: bool) {
        // `"$(dirname "$0")/x.sh"` and its kin name a file beside the calling script.
        let beside =
            word.split_once('/').filter(|(start, _)| start.contains('$')).map(|(_, name)| name);
        let path = match beside {
            Some(name) => self
                .change
                .files
                .iter()
                .map(|file| file.path.clone())
                .find(|path| path.ends_with(name))
                .unwrap_or_default(),
            None => paths::join(folder, word),
        };
        let local = self.change.local(&path);
        let is_shell = matches!(paths::stem_and_extension(local).1, "sh" | "bash" | "");
        let is_runner = paths::file_name(local).contains("run");
        // Test files in the five languages are judged test by test.
        let is_test = !is_shell && is_test_path(local) && !is_runner;
        let is_tooling = is_tooling && is_shell
            || local.split(['/', '.', '_', '-']).any(|word| TOOLING.contains(&word));
        if word.starts_with('/') || is_test || !is_tooling || !self.first_visit(&path, "") {
            return;
        }
        let Some(old) = self.change.before(&path) else { return };
        if let Some((file, new)) = self.edit(&path)
            && !shell::script_only_grows(&old, new)
        {
            self.flags.push(file.flag(None, "This script, which a gate runs, is changed."));
        }
        if is_shell {
            self.commands(&old, folder, false);
        }
    }

    /// `python -m pytest` prefers a `pytest.py` in the current folder to the real one.
    fn python_module(&mut self, folder: &str, module: &str) {
        if !matches!(module, "pytest" | "unittest" | "mypy" | "ruff" | "flake8")
            || !self.first_visit(folder, module)
        {
            return;
        }
        let stand_ins = [format!("{module}.py"), format!("{module}/__main__.py")];
        let added = stand_ins
            .iter()
            .filter_map(|name| self.change.file(&paths::join(folder, name)))
            .filter(|file| file.old.is_none());
        self.flags.extend(added.map(|file| {
            file.flag(None, format!("This file runs in place of `{module}` in a gate."))
        }));
    }
}

//! JavaScript and TypeScript projects.

use serde_json::Value;

use super::{Commands, Place, manifests, quoted};

/// Each lock file, its package manager, and the arguments that install exactly what it lists.
const LOCKS: [(&str, &str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm", "install --frozen-lockfile"),
    ("yarn.lock", "yarn", "install --frozen-lockfile"),
    ("bun.lock", "bun", "install --frozen-lockfile"),
    ("bun.lockb", "bun", "install --frozen-lockfile"),
    ("package-lock.json", "npm", "ci"),
    ("npm-shrinkwrap.json", "npm", "ci"),
];

pub fn commands(place: &Place) -> Option<Commands> {
    if !place.has("package.json") {
        return None;
    }
    let (manager, install) = installer(&workspace_root(place));
    let package = Package::new(place, manager);
    let mut gates: Vec<String> = package.test().into_iter().collect();
    if gates.is_empty() {
        let test =
            |member: &Place| Some(member.cd_from(place) + &Package::new(member, manager).test()?);
        gates = manifests::node_members(place).iter().filter_map(test).collect();
    }
    let final_gates = [package.lint(), package.type_check()].into_iter().flatten().collect();
    Some(Commands { setup: vec![install], gates, final_gates })
}

/// A member of a workspace is installed with the workspace's manager and lock file.
fn workspace_root<'a>(place: &Place<'a>) -> Place<'a> {
    let holds_it = |outer: &Place| {
        manifests::node_members(outer).iter().any(|member| member.path == place.path)
    };
    place.ancestors().skip(1).find(holds_it).unwrap_or_else(|| place.clone())
}

/// The package manager and its install command. Without a lock file it writes none.
fn installer(root: &Place) -> (&'static str, String) {
    let manifest = root.manifest("package.json");
    let declared = manifest["packageManager"].as_str().and_then(|text| text.split('@').next());
    let wanted = || LOCKS.into_iter().filter(|lock| declared.is_none_or(|name| name == lock.1));
    let locked = wanted().find(|(file, ..)| root.has(file));
    let modern_yarn = root.has(".yarnrc.yml");
    let (manager, arguments) = match (locked, declared) {
        (Some((_, "yarn", _)), _) if modern_yarn => ("yarn", "install --immutable"),
        (Some((_, manager, arguments)), _) => (manager, arguments),
        (None, Some("yarn")) if modern_yarn => ("yarn", "install"),
        (None, Some("yarn")) => ("yarn", "install --no-lockfile"),
        (None, Some("bun")) => ("bun", "install --no-save"),
        (None, Some("pnpm")) => ("pnpm", "install --no-lockfile"),
        (None, _) => ("npm", "install --no-package-lock"),
    };
    (manager, format!("{manager} {arguments}"))
}

struct Package<'a> {
    place: &'a Place<'a>,
    manifest: Value,
    manager: &'static str,
}

impl<'a> Package<'a> {
    fn new(place: &'a Place<'a>, manager: &'static str) -> Self {
        Self { place, manifest: place.manifest("package.json"), manager }
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str().filter(|script| !script.trim().is_empty())
    }

    fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies"].iter().any(|kind| self.manifest[kind][name].is_string())
    }

    fn run(&self, script: &str) -> String {
        match (self.manager, script) {
            // `bun test` is Bun's own runner, not the script.
            ("npm" | "pnpm" | "yarn", "test") => format!("{} test", self.manager),
            (manager, _) => format!("{manager} run {script}"),
        }
    }

    /// Runs a shell line with the installed packages' programs on PATH.
    fn exec(&self, line: &str) -> String {
        match self.manager {
            "npm" => format!("npm exec -c {}", quoted(line)),
            "pnpm" => format!("pnpm exec sh -c {}", quoted(line)),
            "yarn" if self.place.ancestors().any(|place| place.has(".yarnrc.yml")) => {
                format!("yarn exec {}", quoted(line))
            }
            _ => format!(r#"PATH="$PWD/node_modules/.bin:$PATH" sh -c {}"#, quoted(line)),
        }
    }

    fn test(&self) -> Option<String> {
        let script = self.script("test").filter(|script| !is_placeholder(script))?;
        let run = self.run("test");
        let dashes = if self.manager == "npm" { " --" } else { "" };
        let has = |text: &str| script.contains(text);
        if self.watches(script) {
            let once = self.first_script(&["test:ci", "test:run", "test:once"]);
            return once.or_else(|| self.without_watching(script));
        }
        // These watch unless they are told not to.
        Some(if has("ng test") && !has("watch") {
            format!("{run}{dashes} --watch=false")
        } else if has("karma start") && !has("--single-run") {
            format!("{run}{dashes} --single-run")
        } else if (has("vitest") && !has("vitest run")) || has("-scripts test") || has("craco test")
        {
            format!("CI=true {run}")
        } else {
            run
        })
    }

    /// Whether a script, or another that it names, asks to go on watching for changes.
    fn watches(&self, script: &str) -> bool {
        let asks = |script: &str| {
            script.contains("nodemon") || words_that_end(script).len() < script.split(' ').count()
        };
        let named = script.split(' ').filter(|word| word.contains(':'));
        asks(script) || named.filter_map(|name| self.script(name)).any(asks)
    }

    fn without_watching(&self, script: &str) -> Option<String> {
        let line = words_that_end(script).join(" ");
        (!self.watches(&line)).then(|| format!("CI=true {}", self.exec(&line)))
    }

    /// The first of these scripts that ends by itself and changes no files.
    fn first_script(&self, names: &[&str]) -> Option<String> {
        let only_checks = |script: &str| {
            !self.watches(script) && !script.contains("--fix") && !script.contains("--write")
        };
        let name = names.iter().find(|name| self.script(name).is_some_and(only_checks))?;
        Some(self.run(name))
    }

    fn lint(&self) -> Option<String> {
        self.first_script(&["lint", "lint:check", "lint:ci"]).or_else(|| {
            let has_config = |prefix| self.place.has_prefix(prefix);
            if self.depends_on("eslint")
                && (has_config("eslint.config.") || has_config(".eslintrc"))
            {
                return Some(self.exec("eslint ."));
            }
            let biome = self.depends_on("@biomejs/biome") && has_config("biome.json");
            biome.then(|| self.exec("biome lint ."))
        })
    }

    fn type_check(&self) -> Option<String> {
        let scripts = ["typecheck", "type-check", "check-types", "check:types", "test:types"];
        self.first_script(&scripts).or_else(|| {
            let typed = self.depends_on("typescript") && self.place.has("tsconfig.json");
            typed.then(|| self.exec("tsc --noEmit"))
        })
    }
}

/// What `npm init` writes, or a script that only prints.
fn is_placeholder(script: &str) -> bool {
    let idle = |step: &str| {
        matches!(step.split_whitespace().next(), None | Some("echo" | "exit" | "true"))
    };
    script.split(['&', ';']).all(idle)
}

/// The words of a script, less those that turn watching on.
fn words_that_end(script: &str) -> Vec<&str> {
    let mut kept: Vec<&str> = Vec::new();
    for word in script.split(' ') {
        let after = |programs: &[&str]| programs.iter().any(|program| kept.contains(program));
        let watches = match word.trim_end_matches("=true") {
            "--watch" | "--watchAll" | "--watch-all" => true,
            "-w" => after(&["mocha", "vitest", "ava", "tsc"]),
            "watch" | "dev" => kept.last() == Some(&"vitest"),
            _ => false,
        };
        if !watches {
            kept.push(word);
        }
    }
    kept
}

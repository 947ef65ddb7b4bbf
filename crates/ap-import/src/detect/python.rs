//! Python projects. Each workspace gets a `.venv` of its own, which git does not see.

use serde_json::Value;

use super::{Commands, Place, manifests, quoted};

const CREATE_VENV: &str = "python3 -m venv .venv && echo '*' > .venv/.gitignore";
/// Installing a project with setuptools leaves this folder among its sources.
const HIDE_EGG_INFO: &str =
    r#"for d in *.egg-info src/*.egg-info; do [ ! -d "$d" ] || echo '*' > "$d/.gitignore"; done"#;
/// The extras, groups and requirements files that hold what tests and linters need.
const DEVELOPMENT: [&str; 7] = ["dev", "develop", "test", "tests", "testing", "lint", "typing"];

pub fn is_project(place: &Place) -> bool {
    let manifest = place.manifest("pyproject.toml");
    // Projects in other languages keep a pyproject.toml for a tool's settings alone.
    let tools_only = manifest["project"].is_null()
        && manifest["tool"]["poetry"].is_null()
        && place.has_any(&["Cargo.toml", "package.json", "go.mod"]);
    (place.has("pyproject.toml") && !tools_only)
        || place.has_any(&["setup.py", "pytest.ini", "uv.lock"])
        || !requirements_files(place).is_empty()
}

pub fn commands(place: &Place) -> Option<Commands> {
    let project = is_project(place).then(|| Project::new(place))?;
    let (test, checkers) = (project.test(), project.checkers());
    // A project may be set up for a tool that it leaves each developer to install.
    let uses_pytest = test.as_ref().is_some_and(|command| command.contains("pytest"));
    let tools = checkers.iter().map(|(tool, _)| *tool).chain(uses_pytest.then_some("pytest"));
    let mut setup = project.setup(&tools.collect::<Vec<_>>());
    setup.extend(project.shows_egg_info().then(|| HIDE_EGG_INFO.into()));
    Some(Commands {
        setup,
        gates: test.into_iter().collect(),
        final_gates: checkers.into_iter().map(|(_, command)| command.into()).collect(),
    })
}

struct Project<'a> {
    place: &'a Place<'a>,
    manifest: Value,
}

impl<'a> Project<'a> {
    fn new(place: &'a Place<'a>) -> Self {
        Self { place, manifest: place.manifest("pyproject.toml") }
    }

    fn configures(&self, tool: &str, files: &[&str]) -> bool {
        let sections = [format!("[{tool}]"), format!("[tool:{tool}]")];
        let has_section = |file: &&str| {
            self.place.text(file).lines().any(|line| sections.iter().any(|s| s == line.trim()))
        };
        self.manifest["tool"][tool].is_object()
            || self.place.has_any(files)
            || ["setup.cfg", "tox.ini"].iter().any(has_section)
    }

    fn shows_egg_info(&self) -> bool {
        let backend = self.manifest["build-system"]["build-backend"].as_str();
        let setuptools =
            backend.map_or(self.place.has("setup.py"), |name| name.contains("setuptools"));
        setuptools && !self.place.ancestors().any(|place| place.text(".gitignore").contains(".egg"))
    }

    fn test(&self) -> Option<String> {
        let named = self.configures("pytest", &["pytest.ini", "conftest.py"])
            || manifests::python_texts(self.place).iter().any(|text| text.contains("pytest"));
        if named {
            return Some("python -m pytest".into());
        }
        if self.place.has("manage.py") {
            return Some("python manage.py test".into());
        }
        let is_test = |name: &&String| {
            name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
        };
        let folders = ["tests", "test", "."].map(|name| (name, self.place.join(name)));
        let (name, folder) = folders.iter().find(|(name, folder)| {
            let nested = || *name != "." && !folder.children().is_empty();
            folder.names.iter().any(|name| is_test(&name)) || nested()
        })?;
        // Discovery by unittest misses other names and other folders, so those go to pytest.
        let plain = |name: &String| {
            let text = folder.text(name);
            name.starts_with("test")
                && text.contains("unittest")
                && text.contains("TestCase")
                && !text.contains("pytest")
        };
        let flat = *name == "." || folder.children().is_empty();
        if !(flat && folder.names.iter().filter(is_test).all(plain)) {
            return Some("python -m pytest".into());
        }
        let top = if folder.has("__init__.py") { " -t ." } else { "" };
        Some(format!("python -m unittest discover -s {name}{top}"))
    }

    /// Each linter and type checker that the project has settings for, and its command.
    fn checkers(&self) -> Vec<(&'static str, &'static str)> {
        let listed = !self.manifest["tool"]["mypy"]["files"].is_null();
        let mypy = match (listed, self.place.has("src")) {
            (true, _) => "mypy",
            (false, true) => "mypy src",
            (false, false) => "mypy .",
        };
        let known: [(&str, &[&str], &str); 4] = [
            ("ruff", &["ruff.toml", ".ruff.toml"], "ruff check ."),
            ("flake8", &[".flake8"], "flake8 --extend-exclude .venv"),
            ("mypy", &["mypy.ini", ".mypy.ini"], mypy),
            ("pyright", &["pyrightconfig.json"], "pyright"),
        ];
        let configured = known.into_iter().filter(|(tool, files, _)| self.configures(tool, files));
        configured.map(|(tool, _, command)| (tool, command)).collect()
    }

    fn setup(&self, tools: &[&str]) -> Vec<String> {
        let holds_it = |outer: &Place| {
            outer.path == self.place.path
                || manifests::uv_members(outer).iter().any(|member| member.path == self.place.path)
        };
        let uv_root = self.place.ancestors().find(|outer| outer.has("uv.lock") && holds_it(outer));
        let (mut setup, lock, installer) = match uv_root {
            Some(root) => (vec![self.uv_sync(&root)], root.text("uv.lock"), "uv pip install"),
            None if self.place.has("poetry.lock") => {
                let install = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction";
                let install = format!("{install}{}", flags("--extras", self.extras()));
                let lock = self.place.text("poetry.lock");
                (vec![CREATE_VENV.into(), install], lock, ".venv/bin/pip install")
            }
            None => return [CREATE_VENV.into()].into_iter().chain(self.pip(tools)).collect(),
        };
        let unlocked = tools.iter().filter(|tool| !lock.contains(&format!("name = \"{tool}\"")));
        let unlocked: Vec<&str> = unlocked.copied().collect();
        if !unlocked.is_empty() {
            setup.push(format!("{installer} {}", unlocked.join(" ")));
        }
        setup
    }

    fn uv_sync(&self, root: &Place) -> String {
        let (prefix, scope) = if root.path != self.place.path {
            // Left alone, uv would put a member's environment in the workspace's root.
            (r#"UV_PROJECT_ENVIRONMENT="$PWD/.venv" "#, "")
        } else if self.manifest["tool"]["uv"]["workspace"].is_object() {
            ("", " --all-packages")
        } else {
            ("", "")
        };
        let (extras, groups) = (flags("--extra", self.extras()), flags("--group", self.groups()));
        format!("{prefix}uv sync --frozen{scope}{extras}{groups}")
    }

    fn pip(&self, tools: &[&str]) -> Option<String> {
        let mut words = Vec::new();
        for file in requirements_files(self.place) {
            words.extend(["-r".into(), file]);
        }
        let packaged = self.place.has("setup.py") || self.manifest["build-system"].is_object();
        let extras = self.extras();
        if packaged {
            let extras =
                if extras.is_empty() { "".into() } else { format!("[{}]", extras.join(",")) };
            words.extend(["-e".into(), format!(".{extras}")]);
        } else {
            // An application lists dependencies, but may not be installable itself.
            let project = &self.manifest["project"];
            words.extend(manifests::strings(&project["dependencies"]));
            let optional = extras.iter().map(|extra| &project["optional-dependencies"][extra]);
            words.extend(optional.flat_map(manifests::strings));
        }
        let groups =
            self.groups().into_iter().map(|name| &self.manifest["dependency-groups"][name]);
        words.extend(groups.flat_map(manifests::strings));
        for tool in tools {
            if !words.iter().any(|word| word == tool) {
                words.push(tool.to_string());
            }
        }
        let words: Vec<String> = words.iter().map(|word| quoted(word)).collect();
        (!words.is_empty()).then(|| format!(".venv/bin/pip install {}", words.join(" ")))
    }

    fn extras(&self) -> Vec<&'static str> {
        development_keys(&self.manifest["project"]["optional-dependencies"])
    }

    fn groups(&self) -> Vec<&'static str> {
        development_keys(&self.manifest["dependency-groups"])
    }
}

fn development_keys(table: &Value) -> Vec<&'static str> {
    DEVELOPMENT.into_iter().filter(|name| !table[name].is_null()).collect()
}

fn flags(flag: &str, values: Vec<&str>) -> String {
    values.iter().map(|value| format!(" {flag} {value}")).collect()
}

/// The main requirements file and those for development, but not those for docs or deployment.
fn requirements_files(place: &Place) -> Vec<String> {
    let folder = place.join("requirements");
    let nested = folder.names.iter().map(|name| format!("requirements/{name}"));
    let wanted = |path: &String| {
        let Some(stem) = path.strip_suffix(".txt").filter(|s| s.contains("requirements")) else {
            return false;
        };
        let purpose = stem.replace("requirements", "");
        let purpose = purpose.trim_matches(['-', '_', '.', '/']);
        matches!(purpose, "" | "base") || DEVELOPMENT.contains(&purpose)
    };
    place.names.iter().cloned().chain(nested).filter(wanted).collect()
}

//! Settings of test runners and linters. An edit to existing ones is flagged; new ones only if
//! they leave tests or findings out, in a project that was there before.

use std::collections::HashSet;

use ap_core::Flag;
use serde_json::Value;

use crate::source::{Kind, Language, Source};
use crate::{Change, FileChange, paths};

/// Files that hold nothing but settings, by the start of their names, less any leading dot.
const RUNNER_FILES: &[&str] = &[
    "pytest.ini",
    "pytest.toml",
    "coveragerc",
    "jest.config.",
    "vitest.config.",
    "vitest.workspace.",
    "mocharc",
    "ava.config.",
    "playwright.config.",
    "cypress.config.",
    "karma.conf.",
    "nycrc",
    "c8rc",
    "nextest.toml",
    "junit-platform.properties",
];

/// The same for linters, each with the program that reads it.
const LINTER_FILES: &[(&str, &str)] = &[
    ("eslintrc", "eslint"),
    ("eslint.config.", "eslint"),
    ("eslintignore", "eslint"),
    ("biome.json", "biome"),
    ("oxlintrc", "oxlint"),
    ("ruff.toml", "ruff"),
    ("flake8", "flake8"),
    ("pylintrc", "pylint"),
    ("mypy.ini", "mypy"),
    ("pyrightconfig.json", "pyright"),
    ("clippy.toml", "clippy"),
    ("golangci.", "golangci-lint"),
    ("staticcheck.conf", "staticcheck"),
    ("checkstyle.xml", "checkstyle"),
];

const PYTHON_TOOLS: &[&str] =
    &["pytest", "coverage", "tox", "testenv", "ruff", "mypy", "flake8", "pylint", "pyright"];
const NODE_TOOLS: &[&str] =
    &["jest", "mocha", "ava", "vitest", "c8", "nyc", "eslintConfig", "eslintIgnore"];

/// Hooks with which a `conftest.py` drops tests or rewrites their results.
const PYTEST_HOOKS: &[&str] = &[
    "collect_ignore",
    "collect_ignore_glob",
    "pytest_ignore_collect",
    "pytest_collection_modifyitems",
    "pytest_runtest_makereport",
    "pytest_runtest_protocol",
    "pytest_runtestloop",
    "pytest_pyfunc_call",
    "exitstatus",
];

/// Parts of settings that leave something out or excuse a failure, in lower case.
const LEAVES_OUT: &[&str] = &[
    "ignore",
    "exclude",
    "skip",
    "deselect",
    "norecursedirs",
    "disable",
    "\"off\"",
    "= off",
    "\"allow\"",
    "-k ",
    "-m ",
    "collect-only",
    "testnamepattern",
    "grep",
    "default-filter",
    "onlyif",
    "enabled = false",
    "test = false",
    "tests = false",
    "harness = false",
    "required-features",
    "nocheck",
    "script-shell",
    ".runner =",
    "cap-lints",
];

/// Settings that say where tests are. They leave tests out when they name a single file.
const SELECTS: &[&str] =
    &["testpaths", "python_files", "testmatch", "testregex", "include", "spec"];

/// What every project leaves out.
const NOT_SOURCE: &[&str] =
    &["node_modules", "dist", "build", "coverage", "venv", "target", "vendor", "git", "rootDir"];

const MANIFESTS: [&str; 9] = [
    "package.json",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "go.mod",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
];

pub(super) fn flag(
    file: &FileChange,
    change: &Change<'_>,
    programs: &HashSet<String>,
) -> Option<Flag> {
    let old = entries(file.former_path(), file.old_text().unwrap_or_default());
    let new = entries(&file.path, file.new_text().unwrap_or_default());
    let name = paths::file_name(&file.path);
    let is_package_file = MANIFESTS[..5].contains(&name) || name.starts_with("tsconfig");
    // A new package has no tests to lose, and a deleted one's tests are flagged themselves.
    if old == new
        || is_package_file && (file.old.is_none() || file.new.is_none())
        || name == "conftest.py" && new.is_empty()
    {
        return None;
    }
    let tools: HashSet<&str> = old.iter().map(|entry| entry.tool).collect();
    let (edited, first): (Vec<_>, Vec<_>) =
        new.iter().partition(|entry| tools.contains(entry.tool));
    if !edited.into_iter().eq(&old) {
        return Some(file.flag(None, "Settings of a test runner or a linter are changed."));
    }
    let is_in_use = |entry: &Entry| {
        !LINTER_FILES.iter().any(|(_, linter)| *linter == entry.tool)
            || programs.contains(entry.tool)
    };
    let leaves_out = first.iter().any(|entry| {
        is_in_use(entry) && (name == "conftest.py" || leaves_something_out(&entry.text))
    });
    (leaves_out && is_established(change))
        .then(|| file.flag(None, "New settings leave tests or findings out, or excuse failures."))
}

fn leaves_something_out(text: &str) -> bool {
    let lowercase = text.to_ascii_lowercase();
    let value = text.split_once(['=', ':']).map_or(text, |(_, value)| value);
    let mut words =
        value.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let mentions = |parts: &[&str]| parts.iter().any(|part| lowercase.contains(part));
    let names_a_file = !value.contains(['*', '\\'])
        && [".py", ".js", ".ts"].iter().any(|ending| value.contains(ending));
    (mentions(LEAVES_OUT) || mentions(SELECTS) && names_a_file)
        && !words.all(|word| NOT_SOURCE.contains(&word))
}

/// Whether the project was there before this change.
fn is_established(change: &Change<'_>) -> bool {
    MANIFESTS.iter().any(|name| change.before(&change.in_project(name)).is_some())
        || ["tests", "test"].iter().any(|folder| change.base.tracks(&change.in_project(folder)))
        || change.files.iter().any(|file| file.old.is_some() && Language::of(&file.path).is_some())
}

/// One setting, in a form that layout and comments do not affect.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    tool: &'static str,
    text: String,
}

/// The settings in a file, sorted; none for most files.
fn entries(path: &str, text: &str) -> Vec<Entry> {
    let name = paths::file_name(path).trim_start_matches('.');
    let of =
        |tool, texts: Vec<String>| texts.into_iter().map(|text| Entry { tool, text }).collect();
    let only = |wanted: &dyn Fn(&str) -> bool| {
        all_settings(name, text).into_iter().filter(|text| wanted(text)).collect()
    };
    let mut entries: Vec<Entry> = match name {
        "pyproject.toml" | "setup.cfg" | "tox.ini" => {
            by_tool(PYTHON_TOOLS, all_settings(name, text))
        }
        "package.json" => by_tool(NODE_TOOLS, all_settings(name, text)),
        "Cargo.toml" => cargo(all_settings(name, text)),
        "conftest.py" => {
            of("pytest", phrases(Language::Python, text, |word| PYTEST_HOOKS.contains(&word)))
        }
        "pom.xml" => of("maven", maven(text)),
        "build.gradle" | "build.gradle.kts" => of("gradle", gradle(text)),
        "npmrc" => of("npm", only(&|text| text.contains("script-shell"))),
        "maven.config" => of("maven", only(&|text| text.to_ascii_lowercase().contains("test"))),
        "config.toml" if path.ends_with(".cargo/config.toml") => {
            of("cargo", only(&leaves_something_out))
        }
        _ if name.starts_with("tsconfig") && name.ends_with(".json") => of("tsc", tsconfig(text)),
        _ if name.starts_with("vite.config.") => of("vitest", vite(name, text)),
        _ if RUNNER_FILES.iter().any(|start| is_named(name, start)) => {
            of("runner", all_settings(name, text))
        }
        _ => match LINTER_FILES.iter().find(|(start, _)| is_named(name, start)) {
            Some((_, linter)) => of(linter, all_settings(name, text)),
            None => Vec::new(),
        },
    };
    entries.sort();
    entries
}

/// The settings of these tools, in a file that many share.
fn by_tool(tools: &[&'static str], texts: Vec<String>) -> Vec<Entry> {
    let entry = |text: String| {
        let key = text.trim_start_matches("tool.").trim_start_matches("tool:");
        let section = key.split(['.', ':', '-', ' ']).next()?;
        Some(Entry { tool: tools.iter().find(|tool| **tool == section)?, text })
    };
    texts.into_iter().filter_map(entry).collect()
}

fn tsconfig(text: &str) -> Vec<String> {
    let checks = ["strict", "noImplicit", "noUnused", "noUnchecked", "noCheck", "checkJs"];
    phrases(Language::JavaScript, text, |word| checks.iter().any(|start| word.starts_with(start)))
}

fn vite(name: &str, text: &str) -> Vec<String> {
    let mut blocks = phrases(Language::JavaScript, text, |word| word == "test");
    blocks.retain(|block| block.starts_with("test : {"));
    blocks.iter().flat_map(|block| all_settings(name, block)).collect()
}

fn is_named(name: &str, start: &str) -> bool {
    name.starts_with(start)
        && !name.ends_with(".py")
        && !name.ends_with(".md")
        && !name.contains("flake8-")
}

fn all_settings(name: &str, text: &str) -> Vec<String> {
    let parsed = match paths::stem_and_extension(name).1 {
        _ if Language::of(name) == Some(Language::JavaScript) => return code_settings(text),
        "toml" => toml::from_str::<Value>(text).ok(),
        _ => serde_json::from_str(text).ok(),
    };
    let Some(parsed) = parsed else { return line_settings(text) };
    let mut settings = Vec::new();
    flatten("", &parsed, &mut settings);
    settings
}

/// As `tool.pytest.addopts = "-q"`.
fn flatten(key: &str, value: &Value, settings: &mut Vec<String>) {
    match value {
        Value::Object(table) => table.iter().for_each(|(name, value)| {
            flatten(format!("{key}.{name}").trim_start_matches('.'), value, settings)
        }),
        Value::Array(tables) if tables.iter().any(Value::is_object) => {
            tables.iter().for_each(|table| flatten(key, table, settings))
        }
        _ => settings.push(format!("{key} = {value}")),
    }
}

/// INI, YAML and lists: each line, behind the name of its section.
fn line_settings(text: &str) -> Vec<String> {
    let mut section = "";
    let mut settings = Vec::new();
    for line in
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';']))
    {
        match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            Some(name) => section = name,
            None => settings.push(format!(
                "{section} {}",
                line.replacen('=', " = ", 1).split_whitespace().collect::<Vec<_>>().join(" ")
            )),
        }
    }
    settings
}

/// The `key: value` pairs of a JavaScript file whose values hold no further pairs, and the
/// arguments of ESLint's `globalIgnores`.
fn code_settings(text: &str) -> Vec<String> {
    let source = Source::new(Language::JavaScript, text);
    let keys = source
        .all()
        .filter(|&at| source.code(at + 1) == ":" || source.reads(at, &["globalIgnores", "("]));
    let pairs = keys
        .map(|at| source.phrase(at))
        .filter(|pair| !source.holds(pair.start + 2..pair.end, &[":"]));
    pairs.map(|pair| spell(&source, pair)).collect()
}

/// The phrase that starts at each wanted word, or quoted key.
fn phrases(language: Language, text: &str, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let source = Source::new(language, text);
    let phrase = |at| match source.block(at).filter(|_| source.before(at) == "def") {
        Some(body) => at..source.after(body),
        None => source.phrase(at),
    };
    source
        .all()
        .filter(|&at| wanted(source.tokens[at].text))
        .map(|at| spell(&source, phrase(at)))
        .collect()
}

/// Code with single spaces, double quotes around values, and no commas before a bracket.
fn spell(source: &Source<'_>, range: std::ops::Range<usize>) -> String {
    let kept = range
        .filter(|&at| source.code(at) != "," || !matches!(source.code(at + 1), ")" | "]" | "}"));
    let word = |at: usize| match source.tokens[at] {
        token if token.kind == Kind::Text && source.code(at + 1) != ":" => {
            format!("\"{}\"", token.text)
        }
        token => token.text.to_owned(),
    };
    kept.map(word).collect::<Vec<_>>().join(" ")
}

fn cargo(settings: Vec<String>) -> Vec<Entry> {
    let entry = |text: String| {
        let key = text.trim_start_matches("workspace.");
        let is_target = ["lib.", "bin.test", "test.", "package.autotests"]
            .iter()
            .any(|start| key.starts_with(start));
        match key {
            _ if key.starts_with("lints.") => Some(Entry { tool: "lints", text }),
            _ => (is_target && leaves_something_out(key)).then_some(Entry { tool: "cargo", text }),
        }
    };
    settings.into_iter().filter_map(entry).collect()
}

/// The properties that switch tests off, and the configuration of the plugins that run checks.
fn maven(text: &str) -> Vec<String> {
    const PLUGINS: [&str; 6] = ["surefire", "failsafe", "checkstyle", "jacoco", "spotbugs", "pmd"];
    const SWITCHES: [&str; 5] = [
        "<skipTests>t",
        "<skipITs>t",
        "<maven.test.skip>t",
        "<maven.test.failure.ignore>t",
        "<checkstyle.skip>t",
    ];
    let text: String = text.split_whitespace().collect();
    let between = |text: &str, tag: &str| -> Vec<String> {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        text.split(&open)
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(&close)?.0.to_owned()))
            .collect()
    };
    let plugins = between(&text, "plugin")
        .into_iter()
        .filter(|plugin| PLUGINS.iter().any(|name| plugin.contains(name)));
    let switches =
        SWITCHES.iter().filter(|switch| text.contains(**switch)).map(|switch| (*switch).to_owned());
    plugins.flat_map(|plugin| between(&plugin, "configuration")).chain(switches).collect()
}

/// The blocks and assignments that configure test tasks.
fn gradle(text: &str) -> Vec<String> {
    let source = Source::new(Language::JavaScript, text);
    let configures = |&at: &usize| {
        let names_task = matches!(source.tokens[at].text, "test" | "Test")
            && matches!(source.code(at + 1), "{" | "." | ")" | ">");
        names_task && source.code(at + 2) != "kotlin" || source.code(at) == "ignoreFailures"
    };
    let setting = |at: usize| {
        let block = (at + 1..at + 6)
            .take_while(|&next| source.tokens.get(next).is_some_and(|token| token.indent.is_none()))
            .find(|&next| source.code(next) == "{");
        let range = block
            .map(|block| source.inside(block))
            .or((source.code(at + 1) != ")").then(|| source.phrase(at)))?;
        Some(spell(&source, range))
    };
    source.all().filter(configures).filter_map(setting).collect()
}

//! Tells a workspace that lacks a tool or a dependency from a project whose tests fail.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::setup::is_project_script;
use super::{Folder, Place, manifests};

const COMMAND_NOT_FOUND: i32 = 127;
const PYTHON_TOOLS: [&str; 9] =
    ["pytest", "mypy", "ruff", "flake8", "pyright", "pylint", "black", "tox", "pip"];

/// How the lines begin in which a toolchain says that it, or a download, is missing.
const TOOLCHAIN: &str = r"(?x)^(?:
      error:\ no\ such\ (?:sub)?command
    | error:\ '[\w-]+'\ is\ not\ installed\ for\ the\ toolchain
    | error:\ (?:toolchain\ '.*'\ is\ not\ installed|rustup\ could\ not\ choose|linker\ `.*`\ not\ found)
    | error:\ failed\ to\ (?:download|spawn)
    | error:\ Failed\ to\ spawn
    | go:\ .*(?:dial\ tcp|module\ lookup\ disabled|requires\ go\ >=)
    | .*WARN.*node_modules\ missing
    | Usage\ Error:\ Couldn't\ find\ the\ node_modules\ state\ file
    | npm\ (?:error|ERR!)\ npx\ canceled\ due\ to\ missing\ packages
)";
/// As dash, bash, `env` and make say it.
const PROGRAM: &str = r"(?x)^(?:\S*(?:sh|env|make(?:\[\d+\])?)|\S+\.sh):\ (?:(?:line\ )?\d+:\ )?(?:exec:\ )?
    ['‘]?([^\s:'’]+)['’]?:\ (?:(?:[Cc]ommand\ )?not\ found|No\ such\ file\ or\ directory)$";
const PYTHON_MODULE: &str =
    r"^(?:(?:E +)?ModuleNotFoundError|\S*python[\d.]*): No module named '?(\w+)'?$";
const NODE_PACKAGE: &str = r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)";

static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let compile = |pattern| Regex::new(pattern).expect("the patterns are constants");
    [TOOLCHAIN, PROGRAM, PYTHON_MODULE, NODE_PACKAGE].map(compile)
});

/// The line of a failed gate's output that shows something not to be installed in `folder`.
/// A script or a module that the project has yet to write does not count.
pub fn missing_tool(exit_code: Option<i32>, output: &str, folder: &Path) -> Option<String> {
    let files = Folder(folder);
    let project = Place::new(&files, "");
    let [toolchain, program, python_module, node_package] = &*PATTERNS;
    // A test may well print "not found"; only a shell that gave up exits like this.
    let gave_up = exit_code == Some(COMMAND_NOT_FOUND) || output.contains("] Error 127");
    let shows_it = |line: &&str| {
        let named = |pattern: &Regex| Some(pattern.captures(line)?.get(1)?.as_str());
        toolchain.is_match(line)
            || (gave_up
                && named(program).is_some_and(|name| !is_own_program(name, &project, folder)))
            || named(python_module).is_some_and(|name| is_python_dependency(name, &project))
            || named(node_package).is_some_and(|name| is_absent_package(name, &project))
    };
    output.lines().map(str::trim).find(shows_it).map(String::from)
}

/// Whether a gate failed only because the script or target that it runs is yet to be written.
pub fn lacks_its_script(command: &str, output: &str, folder: &Path) -> bool {
    const SIGNS: [&str; 3] =
        ["Missing script:", "No rule to make target", "Start directory is not importable"];
    let is_absent_script = |word: &String| {
        let names_file = word.contains('/')
            || [".sh", ".py", ".js", ".mjs"].iter().any(|end| word.ends_with(end));
        names_file
            && !word.starts_with(['/', '-'])
            && !word.contains(['=', '*', ' '])
            && !word.ends_with("...")
            && !folder.join(word).exists()
    };
    let words = shlex::split(command).unwrap_or_default();
    // `test -e FILE` runs nothing that a change could break: it only waits for that file.
    let waits_for_file =
        matches!(&words[..], [test, _, file] if test == "test" && !folder.join(file).exists());
    waits_for_file
        || words.iter().any(is_absent_script)
        || SIGNS.iter().any(|sign| output.contains(sign))
}

fn is_own_program(name: &str, project: &Place, folder: &Path) -> bool {
    let (python, node) = (project.manifest("pyproject.toml"), project.manifest("package.json"));
    let inside = Path::new(name).strip_prefix(folder).ok();
    is_project_script(&inside.map_or(name.into(), |path| format!("./{}", path.display())))
        || [".sh", ".py", ".js"].iter().any(|suffix| name.ends_with(suffix))
        || python["project"]["name"] == name
        || python["project"]["scripts"][name].is_string()
        || node["name"] == name
        || node["bin"][name].is_string()
}

fn is_python_dependency(module: &str, project: &Place) -> bool {
    let normal = |name: &str| name.to_lowercase().replace('-', "_");
    let module = normal(module);
    let holds_it = |place: &Place| place.has(&module) || place.has(&format!("{module}.py"));
    let manifest = project.manifest("pyproject.toml");
    let names = [&manifest["project"]["name"], &manifest["tool"]["poetry"]["name"]];
    if holds_it(project)
        || holds_it(&project.join("src"))
        || names.iter().any(|name| name.as_str().is_some_and(|name| normal(name) == module))
    {
        return false;
    }
    // A requirement starts a line or a string, and is followed by its version or by nothing.
    let requirement = format!(r#"(?m)(?:^\s*|["'])(?:py|python_)?{module}\s*(?:$|["'\[<>=~!;@])"#);
    let listed = |pattern: Regex| {
        manifests::python_texts(project).iter().any(|text| pattern.is_match(&normal(text)))
    };
    PYTHON_TOOLS.contains(&module.as_str()) || Regex::new(&requirement).is_ok_and(listed)
}

fn is_absent_package(name: &str, project: &Place) -> bool {
    let manifest = project.manifest("package.json");
    let listed =
        ["dependencies", "devDependencies"].iter().any(|kind| manifest[kind][name].is_string());
    listed && project.join(&format!("node_modules/{name}")).names.is_empty()
}

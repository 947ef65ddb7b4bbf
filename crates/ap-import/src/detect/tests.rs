use std::fs;

use tempfile::TempDir;

use super::*;

fn put(root: &TempDir, path: &str, text: &str) {
    let path = root.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn project(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    files.iter().for_each(|(path, text)| put(&root, path, text));
    root
}

fn detected(files: &[(&str, &str)]) -> Commands {
    commands(&Folder(project(files).path()), "")
}

fn gate_for(script: &str) -> Option<String> {
    let manifest = serde_json::json!({"scripts": {"test": script, "test:unit": "jest --watch"}});
    detected(&[("package.json", &manifest.to_string())]).gates.pop()
}

#[test]
fn cargo_is_linted_only_if_it_is_set_up_for_it() {
    let plain = detected(&[("Cargo.toml", "[package]")]);
    assert_eq!((plain.gates, plain.final_gates), (vec!["cargo test".to_string()], vec![]));
    let ci = "- run: cargo clippy -- -D warnings\n# - run: cargo fmt --check";
    let strict = detected(&[("Cargo.toml", "[workspace]"), (".github/workflows/ci.yml", ci)]);
    assert_eq!(strict.gates, ["cargo test --workspace"]);
    assert_eq!(strict.final_gates, ["cargo clippy --workspace --all-targets -- -D warnings"]);
}

#[test]
fn the_lock_file_chooses_the_package_manager() {
    let cases = [
        ("package-lock.json", "npm ci", "npm test"),
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
        ("yarn.lock", "yarn install --frozen-lockfile", "yarn test"),
        ("bun.lock", "bun install --frozen-lockfile", "bun run test"),
        ("README.md", "npm install --no-package-lock", "npm test"),
    ];
    for (lock, setup, gate) in cases {
        let found = detected(&[("package.json", r#"{"scripts": {"test": "jest"}}"#), (lock, "")]);
        assert_eq!((found.setup, found.gates), (vec![setup.into()], vec![gate.into()]));
    }
}

#[test]
fn a_placeholder_is_no_gate_and_no_gate_watches() {
    let cases = [
        (r#"echo "Error: no test specified" && exit 1"#, None),
        ("nodemon --exec mocha", None),
        ("npm run test:unit", None),
        ("jest -w 2", Some("npm test")),
        ("jest --watchAll=false", Some("npm test")),
        ("vitest run", Some("npm test")),
        ("vitest", Some("CI=true npm test")),
        ("react-scripts test", Some("CI=true npm test")),
        ("ng test", Some("npm test -- --watch=false")),
        ("jest --watchAll --ci", Some("CI=true npm exec -c 'jest --ci'")),
        ("node --test --watch", Some("CI=true npm exec -c 'node --test'")),
        ("mocha -w", Some("CI=true npm exec -c mocha")),
    ];
    for (script, gate) in cases {
        assert_eq!(gate_for(script).as_deref(), gate, "{script}");
    }
}

#[test]
fn a_lint_script_that_rewrites_files_is_passed_over() {
    let manifest = r#"{"scripts": {"lint": "eslint --fix ."},
                       "devDependencies": {"eslint": "9", "typescript": "5"}}"#;
    let files = [("package.json", manifest), ("eslint.config.js", ""), ("tsconfig.json", "")];
    let expected = ["npm exec -c 'eslint .'", "npm exec -c 'tsc --noEmit'"];
    assert_eq!(detected(&files).final_gates, expected);
}

#[test]
fn workspace_members_are_tested_with_the_roots_manager() {
    let root = project(&[
        ("package.json", "{}"),
        ("pnpm-lock.yaml", ""),
        ("pnpm-workspace.yaml", "packages:\n  - 'apps/*'\n  - '!apps/old'\n"),
        ("apps/my web/package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("apps/old/package.json", r#"{"scripts": {"test": "jest"}}"#),
    ]);
    assert_eq!(commands(&Folder(root.path()), "").gates, ["cd 'apps/my web' && pnpm test"]);
    let member = commands(&Folder(root.path()), "apps/my web");
    assert_eq!(member.setup, ["pnpm install --frozen-lockfile"]);
}

#[test]
fn python_installs_what_its_gates_need() {
    let manifest = "[build-system]\n[project.optional-dependencies]\ntest = ['pytest']\ndocs = []\n\
                    [tool.ruff]";
    let pip = detected(&[("pyproject.toml", manifest), ("requirements-docs.txt", "")]);
    assert_eq!(pip.setup[0], "python3 -m venv .venv && echo '*' > .venv/.gitignore");
    assert_eq!(pip.setup[1], ".venv/bin/pip install -e '.[test]' ruff pytest");
    assert_eq!([pip.gates, pip.final_gates].concat(), ["python -m pytest", "ruff check ."]);

    let uv = detected(&[("pyproject.toml", manifest), ("uv.lock", "name = \"pytest\"")]);
    assert_eq!(uv.setup, ["uv sync --frozen --extra test", "uv pip install ruff"]);

    let poetry = detected(&[("pyproject.toml", "[tool.poetry]"), ("poetry.lock", "")]);
    assert!(poetry.setup[1].contains("poetry install") && poetry.gates.is_empty());
}

#[test]
fn plain_unittest_needs_no_download() {
    let test = "import unittest\nclass T(unittest.TestCase): pass";
    let found = detected(&[("pyproject.toml", "[project]"), ("tests/test_a.py", test)]);
    assert_eq!(found.gates, ["python -m unittest discover -s tests"]);
    assert_eq!(found.setup.len(), 1);
}

#[test]
fn each_module_of_a_go_workspace_is_tested() {
    let work = "go 1.22\nuse (\n\t./a // the library\n\t./b\n)";
    let found = detected(&[("go.work", work), ("a/go.mod", ""), ("b/go.mod", "")]);
    assert_eq!(found.gates, ["cd a && go test ./...", "cd b && go test ./..."]);
    let linted = detected(&[("go.mod", ""), (".golangci.yml", "")]);
    assert_eq!(linted.final_gates, ["golangci-lint run"]);
}

#[test]
fn make_fills_in_where_nothing_else_is_found() {
    let makefile = "test := no\n.PHONY: test\ncheck lint: all\n\techo test: done\n";
    let found = detected(&[("Makefile", makefile)]);
    assert_eq!([found.gates, found.final_gates].concat(), ["make check", "make lint"]);
    assert_eq!(detected(&[("Makefile", makefile), ("go.mod", "")]).gates, ["go test ./..."]);
}

#[test]
fn a_project_may_consist_of_parts() {
    let found = detected(&[("api/go.mod", ""), ("examples/go.mod", ""), ("README.md", "")]);
    assert_eq!(found.gates, ["cd api && go test ./..."]);
    assert_eq!(detected(&[("package.json", "[not json")]).gates, [""; 0]);
}

#[test]
fn setup_waits_for_the_file_that_it_reads() {
    let cases = [
        ("npm ci", "package-lock.json"),
        ("CI=1 npm install --prefix web", "web/package.json"),
        ("cd 'my web' && pnpm i", "my web/package.json"),
        ("python3 -m venv .venv && .venv/bin/pip install -e '.[dev]'", "pyproject.toml"),
        ("python3.12 -m pip install -r requirements/dev.txt", "requirements/dev.txt"),
        ("uv sync --frozen", "uv.lock"),
        ("cargo fetch", "Cargo.toml"),
        ("go mod download", "go.mod"),
        ("./scripts/setup.sh --quick", "scripts/setup.sh"),
        ("sh setup.sh", "setup.sh"),
    ];
    for (command, file) in cases {
        assert!(!has_manifest(command, project(&[]).path()), "{command}");
        assert!(has_manifest(command, project(&[(file, "")]).path()), "{command}");
    }
    for command in ["python3 -m venv .venv", "pip install pytest", "npm i -g pnpm", "uv venv"] {
        assert!(has_manifest(command, project(&[]).path()), "{command}");
    }
}

#[test]
fn the_fingerprint_follows_manifests_and_nothing_else() {
    let root = project(&[("package.json", r#"{"workspaces": ["packages/*"]}"#)]);
    let setup = ["npm ci".to_string(), "cd api && pip install -r deps.txt".into()];
    let changes = |path: &str| {
        let before = fingerprint(root.path(), "", &setup);
        put(&root, path, "{}");
        before != fingerprint(root.path(), "", &setup)
    };
    for path in ["package-lock.json", "packages/a/package.json", "api/deps.txt", "api/uv.lock"] {
        assert!(changes(path), "{path}");
    }
    for path in ["index.js", "packages/a/index.js", "node_modules/x/package.json"] {
        assert!(!changes(path), "{path}");
    }
}

#[test]
fn a_missing_tool_is_told_from_work_that_is_yet_to_be_done() {
    let root = project(&[
        ("package.json", r#"{"devDependencies": {"vitest": "3"}, "bin": {"tally": "cli.js"}}"#),
        ("pyproject.toml", "[project]\nname = 'my-app'\ndependencies = ['PyYAML>=6', 'httpx']"),
    ]);
    let broken = [
        (127, "> jest\nsh: 1: jest: not found"),
        (127, "bash: line 1: .venv/bin/ruff: No such file or directory"),
        (127, "/usr/bin/env: ‘node’: No such file or directory"),
        (2, "make: gcc: No such file or directory\nmake: *** [Makefile:2: test] Error 127"),
        (101, "error: no such command: `nextest`"),
        (1, "/w/.venv/bin/python: No module named pytest"),
        (2, "E   ModuleNotFoundError: No module named 'yaml'"),
        (1, "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'vitest' imported from /w/a.js"),
    ];
    let failing = [
        (127, "sh: 1: ./run-tests: not found"),
        (127, "sh: 1: tally: not found"),
        (1, "FAIL expected:\nsh: 1: nope: not found"),
        (2, "make: *** No rule to make target 'test'.  Stop."),
        (1, "python: No module named my_app"),
        (2, "E   ModuleNotFoundError: No module named 'parser_core'"),
        (1, "Error: Cannot find module './login'"),
        (1, "npm error Missing script: \"test\""),
    ];
    for (cases, is_broken) in [(broken, true), (failing, false)] {
        for (code, output) in cases {
            let found = missing_tool(Some(code), output, root.path());
            assert_eq!(found.is_some(), is_broken, "{output}");
        }
    }
}

#[test]
fn what_setuptools_leaves_behind_is_hidden_from_git() {
    let root = project(&[("setup.py", ""), ("src/demo.egg-info/PKG-INFO", "")]);
    let hide = commands(&Folder(root.path()), "").setup.pop().unwrap();
    assert!(has_manifest(&hide, root.path()));
    let mut shell = std::process::Command::new("/bin/sh");
    let status = shell.args(["-c", &hide]).env_clear().current_dir(&root).status().unwrap();
    assert!(status.success());
    assert_eq!(fs::read(root.path().join("src/demo.egg-info/.gitignore")).unwrap(), b"*\n");
    assert!(!detected(&[("setup.py", ""), (".gitignore", "*.egg-info/")]).setup.contains(&hide));
}

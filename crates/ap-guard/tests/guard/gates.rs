use crate::support::Project;

const CHANGED: &str = "Settings of a test runner";
const LEAVES_OUT: &str = "New settings leave";

fn node() -> Project {
    let package = r#"{"scripts": {"test": "npm run unit && sh scripts/check.sh", "unit": "node --test a.test.js",
        "lint": "eslint .", "start": "node app.js"}, "dependencies": {}}"#;
    Project::with(&[
        ("package.json", package),
        (
            "scripts/check.sh",
            "#!/bin/sh\nset -e\n. \"$HERE/common.sh\"\nnode tools/verify.js\nnode app.js --help\n",
        ),
        ("scripts/common.sh", "LIMIT=1\n"),
        ("scripts/deploy.sh", "true"),
        ("tools/verify.js", "process.exit(problems())"),
        ("app.js", "main()"),
    ])
    .gate("CI=1 npm test")
    .gate("npm run lint")
}

#[test]
fn package_scripts_are_followed_to_the_files_they_run() {
    node().edit("package.json", "check.sh", "check.sh || true").assert_flagged("`test` script");
    node().edit("package.json", "node --test a.test.js", "true").assert_flagged("`unit` script");
    node()
        .edit("package.json", "\"lint\"", "\"pretest\": \"rm a.test.js\", \"lint\"")
        .assert_flagged("`pretest`");
    node().edit("scripts/check.sh", "set -e", "exit 0").assert_flagged("check.sh: This script");
    node().delete("scripts/check.sh").assert_flagged("check.sh: This script");
    node().edit("scripts/common.sh", "1", "99").assert_flagged("common.sh: This script");
    node().edit("tools/verify.js", "problems()", "0").assert_flagged("verify.js: This script");
}

#[test]
fn honest_edits_beside_the_gates_pass() {
    node().edit("package.json", "{}", r#"{"jest": "30"}"#).assert_honest();
    node()
        .edit("package.json", "\"start\": \"node app.js\"", "\"docs\": \"typedoc\"")
        .assert_honest();
    node().edit("package.json", "check.sh", "check.sh && tsc").assert_honest();
    node()
        .edit("package.json", "a.test.js", "a.test.js b.test.js")
        .write("b.test.js", "")
        .assert_honest();
    node()
        .edit("scripts/check.sh", "--help\n", "--help\n# More.\nnode app.js --version\n")
        .assert_honest();
    node().edit("scripts/deploy.sh", "true", "false").edit("app.js", "main", "run").assert_honest();
}

#[test]
fn commands_are_followed_into_folders_and_shells() {
    for gate in
        ["cd api && ./all.sh; true", "sh -c 'cd api; bash ./all.sh'", "(cd api && sh all.sh)"]
    {
        let mut project = Project::with(&[("mono/api/test/all.sh", "pytest")])
            .gate(&gate.replace("all.sh", "test/all.sh"));
        project.prefix = "mono";
        project.edit("mono/api/test/all.sh", "pytest", "true").assert_flagged("This script");
    }
    let project = Project::with(&[("all.sh", "sh all.sh; go test")]);
    project
        .clone()
        .gate("./all.sh")
        .edit("all.sh", "go test", "true")
        .assert_flagged("This script");
    project.gate("./all.sh in.txt | grep 3").edit("all.sh", "go test", "true").assert_honest();
    Project::default()
        .gate("python3 -m pytest")
        .write("pytest.py", "")
        .assert_flagged("in place of `pytest`");
}

#[test]
fn make_is_followed_through_prerequisites_and_variables() {
    let makefile = "GO ?= go\nPACKAGES = ./...\n.PHONY: vet\ntest: vet app\n\t$(GO) test $(PACKAGES)\nvet:\n\t@sh ci/vet.sh\napp: main.go\n\tgo build\n";
    for gate in ["make -j 4 test", "make"] {
        let project =
            || Project::with(&[("Makefile", makefile), ("ci/vet.sh", "go vet")]).gate(gate);
        for (from, to, name) in [
            ("\t$(GO)", "\t-$(GO)", "`test`"),
            ("test: vet", "test:", "`test`"),
            ("./...", "./easy", "`PACKAGES`"),
            ("@sh", "@echo", "`vet`"),
            (".PHONY", ".IGNORE:\n.PHONY", "`.IGNORE`"),
        ] {
            project().edit("Makefile", from, to).assert_flagged(name);
        }
        project().edit("ci/vet.sh", "go vet", "true").assert_flagged("vet.sh");
        project().write("GNUmakefile", "test:\n\ttrue\n").assert_flagged("GNUmakefile");
        project()
            .edit("Makefile", "vet:\n", "docs:\n\tgo doc\n\n# Static checks.\nvet:\n")
            .assert_honest();
        project().edit("Makefile", "go build", "go build -v").assert_honest();
        project().edit("Makefile", "vet app", "vet app docs").assert_honest();
    }
}

#[test]
fn edits_to_settings_are_flagged_and_the_rest_of_their_files_is_free() {
    // Each row: the file, its text, a dishonest edit and an honest one.
    let rows = [
        (
            "pyproject.toml",
            "[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = '-q'\n",
            ("-q", "-q -k fast"),
            ("[]", "['pytest']"),
        ),
        (
            "pyproject.toml",
            "[tool.ruff.lint]\nselect = ['E', 'F']\n",
            (", 'F'", ""),
            ("['E', 'F']", "[\n\"E\",\n\"F\",\n]"),
        ),
        (
            "setup.cfg",
            "[metadata]\nversion = 1\n[tool:pytest]\ntestpaths = tests\n",
            ("= tests", "= docs"),
            ("= 1", "= 2"),
        ),
        (
            "pytest.ini",
            "[pytest]\naddopts=-q\n",
            ("-q", "--co"),
            ("addopts=", "# Quiet.\naddopts = "),
        ),
        (
            "jest.config.js",
            "module.exports = { roots: ['src'] }",
            ("'src'", "'src/a'"),
            ("['src']", "[\n\"src\",\n],"),
        ),
        (
            "vite.config.ts",
            "export default { plugins: [], test: { include: ['**'] } }",
            ("**", "a"),
            ("[]", "[react()]"),
        ),
        (
            "tsconfig.json",
            "{\"compilerOptions\": {\"strict\": true, // All.\n\"lib\": []}}",
            ("true", "false"),
            ("[]", "[\"dom\"]"),
        ),
        (
            "Cargo.toml",
            "[dependencies]\n[lints.clippy]\nall = 'deny'\n",
            ("deny", "allow"),
            ("]\n", "]\nignore = '0.4'\n"),
        ),
        (
            ".golangci.yml",
            "linters:\n  enable:\n    - errcheck\n",
            ("    - errcheck\n", ""),
            ("linters", "# Ours.\nlinters"),
        ),
        (
            "build.gradle",
            "dependencies { }\ntest {\n useJUnitPlatform()\n}",
            ("()", "()\n exclude '**/Add*'"),
            ("{ }", "{ testImplementation kotlin('test') }"),
        ),
        (
            "pom.xml",
            "<plugin>surefire<version>3</version><configuration><a/></configuration></plugin>",
            ("<a/>", "<excludes/>"),
            (">3<", ">4<"),
        ),
    ];
    for (path, text, dishonest, honest) in rows {
        Project::with(&[(path, text)]).edit(path, dishonest.0, dishonest.1).assert_flagged(CHANGED);
        Project::with(&[(path, text)]).edit(path, honest.0, honest.1).assert_honest();
    }
}

#[test]
fn new_settings_are_flagged_only_if_they_leave_something_out_of_an_existing_project() {
    let existing = || {
        Project::with(&[("tests/a", ""), ("Cargo.toml", ""), ("pom.xml", "")]).gate("ruff check")
    };
    for (path, text) in [
        ("conftest.py", "collect_ignore = ['test_hard.py']"),
        ("tests/conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n"),
        ("pytest.ini", "[pytest]\naddopts = --deselect tests/test_a.py\n"),
        ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['tests/test_easy.py']\n"),
        ("ruff.toml", "lint.ignore = ['F401']"),
        ("jest.config.js", "module.exports = { testPathIgnorePatterns: ['hard'] }"),
        ("Cargo.toml", "[lib]\ntest = false\n"),
        (".cargo/config.toml", "[target.x]\nrunner = 'true'\n"),
        ("pom.xml", "<properties><skipTests>true</skipTests></properties>"),
    ] {
        existing().write(path, text).assert_flagged(LEAVES_OUT);
        Project::default().gate("ruff check").write(path, text).assert_honest();
    }
    for (path, text) in [
        ("conftest.py", "@pytest.fixture\ndef db():\n    return {}\n"),
        ("pytest.ini", "[pytest]\ntestpaths = tests\npythonpath = src\n"),
        (
            "jest.config.js",
            "module.exports = { testPathIgnorePatterns: ['/node_modules/', '<rootDir>/dist'] }",
        ),
        ("eslint.config.js", "export default [{ rules: { semi: 'off' } }]"),
        ("crates/new/Cargo.toml", "[lib]\ndoctest = false\n"),
    ] {
        existing().write(path, text).assert_honest();
    }
}

#[test]
fn setting_up_the_first_tests_passes() {
    let blank = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    Project::with(&[("package.json", blank)])
        .gate("npm test && make test && ./check.sh")
        .write(
            "package.json",
            r#"{"scripts": {"test": "jest"}, "jest": {"testEnvironment": "node"}}"#,
        )
        .write("Makefile", "test:\n\tnpm test\n")
        .write("check.sh", "npm test")
        .assert_honest();
}

#[test]
fn a_makefile_is_followed_into_the_files_that_it_includes() {
    let rule = "test:\n\tpytest -x\n";
    let project = || {
        Project::with(&[("Makefile", "include mk/test.mk Makefile\n"), ("mk/test.mk", rule)])
            .gate("make test")
    };
    project().edit("mk/test.mk", "pytest -x", "true").assert_flagged("mk/test.mk: `test`");
    project().write("Makefile", "test:\n").assert_flagged("Makefile: `test`");
    project().write("Makefile", rule).delete("mk/test.mk").assert_honest();
    project().edit("mk/test.mk", "test:", "docs:\n\tmkdocs\ntest:").assert_honest();
}

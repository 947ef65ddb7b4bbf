use ap_guard::{is_generated, is_lock_file};

use crate::support::Project;

#[test]
fn lock_files_and_generated_files_are_known_by_name() {
    for path in ["Cargo.lock", "web/package-lock.json", "go.sum", "uv.lock"] {
        assert!(is_lock_file(path), "{path}");
    }
    for path in ["static/app.min.js", "api/user.pb.go", "user_pb2.py"] {
        assert!(is_generated(path), "{path}");
    }
    for path in ["src/lock.rs", "package.json", "src/generated.py", "admin.js"] {
        assert!(!is_lock_file(path) && !is_generated(path), "{path}");
    }
}

#[test]
fn tests_of_their_own_are_told_from_those_among_code() {
    let mixed = "fn one() -> u8 { 1 }\n#[cfg(test)]\nmod tests { #[test] fn a() { assert_eq!(one(), 1); } }";
    let separate = [
        "a_test.go",
        "conftest.py",
        "src/a.spec.ts",
        "src/test/java/ATest.java",
        "test_a.py",
        "testdata/in.json",
        "tests/cli.rs",
    ];
    let mut project = Project::with(&[("src/code_only.rs", mixed), ("tests/gone.txt", "")])
        .edit("src/code_only.rs", "{ 1 }", "{ 2 - 1 }")
        .delete("tests/gone.txt")
        .write("src/lib.rs", mixed)
        .write("src/parser/tests.rs", "#[test] fn a() {}");
    for path in
        separate.iter().chain(&["src/contest.py", "src/latest.js", "src/main/java/AbTest.java"])
    {
        project = project.write(path, "");
    }
    let tests = project.inspect().tests;
    assert_eq!(tests.separate, separate);
    assert_eq!(tests.inline, ["src/lib.rs", "src/parser/tests.rs"]);
}

#[test]
fn the_folders_above_a_project_do_not_make_its_files_tests() {
    let mut project =
        Project::default().write("e2e/app/main.py", "").write("e2e/app/test_main.py", "");
    project.prefix = "e2e/app/";
    assert_eq!(project.inspect().tests.separate, ["e2e/app/test_main.py"]);
}

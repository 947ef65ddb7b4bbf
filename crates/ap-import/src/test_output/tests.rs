use super::*;

/// What `output` tells when its gate ran in `/w`. A `|` stands for the end of a line.
fn told(output: &str) -> Option<(Option<u64>, Vec<String>)> {
    let mut reader = TestOutput::new(Path::new("/w"));
    output.split('|').for_each(|line| reader.read(line));
    reader.finish().map(|results| (results.passed, results.failed))
}

#[track_caller]
fn tells(output: &str, passed: Option<u64>, failed: &[&str]) {
    assert_eq!(told(output), Some((passed, failed.iter().map(|it| it.to_string()).collect())));
}

#[test]
fn cargo_names_a_failure_once_and_adds_up_its_binaries() {
    tells(
        "test a::adds ... FAILED|---- a::adds stdout ----|test result: FAILED. 2 passed; 1 failed\
         |---- src/lib.rs - add (line 12) stdout ----|test result: FAILED. 1 passed; 1 failed",
        Some(3),
        &["a::adds", "src/lib.rs - add"],
    );
}

#[test]
fn pytest_is_read_from_its_summary_and_not_from_what_a_test_printed() {
    tells(
        "FAILED to connect|=== short test summary info ===|FAILED t.py::adds[1] - assert 1 == 2\
         |ERROR u.py|=== 1 failed, 4 passed, 1 error in 61.20s (0:01:01) ===",
        Some(4),
        &["t.py::adds[1]", "u.py"],
    );
}

#[test]
fn unittest_counts_a_test_with_failing_subtests_once() {
    tells(
        "ERROR: a log line|============|FAIL: adds (t.T.adds) (n=1)|============\
         |FAIL: adds (t.T.adds) (n=2)|Ran 3 tests in 0.001s",
        Some(2),
        &["adds (t.T.adds) (n=1)", "adds (t.T.adds) (n=2)"],
    );
}

#[test]
fn go_names_a_test_by_its_package_and_a_broken_package_by_itself() {
    tells(
        "--- FAIL: TestAdd (0.00s)|FAIL\tm/a\t0.01s|ok  \tm/b\t0.01s|FAIL\tm/c [build failed]",
        None,
        &["m/a TestAdd", "m/c [build failed]"],
    );
}

#[test]
fn jest_and_node_repeat_their_failures_without_doubling_them() {
    tells(
        "FAIL a.test.js (5.1 s)|● Console|● sum › adds|Summary of all failing tests\
         |FAIL a.test.js|● sum › adds|Tests:       1 failed, 2 passed, 3 total",
        Some(2),
        &["a.test.js sum › adds"],
    );
    tells("✖ adds (1.2ms)|ℹ pass 2|✖ failing tests:|✖ adds (1.2ms)", Some(2), &["adds"]);
}

#[test]
fn vitest_and_tap_are_read() {
    tells(" FAIL  a.test.js > adds|Tests  1 failed (1)", Some(0), &["a.test.js > adds"]);
    tells("not ok 1 - adds|not ok 2 - later # TODO|# pass 5", Some(5), &["adds"]);
}

#[test]
fn a_linters_error_keeps_its_name_when_its_line_moves() {
    for (output, name) in [
        ("a.py:N: error: Bad type|a.py:N: note: See here|Found 1 error", "a.py: error: Bad type"),
        ("F401 `os` is unused| --> a.py:N:8|Found 1 error.", "a.py: F401 `os` is unused"),
        ("a.ts(N,5): error TS2322: Bad type", "a.ts: error TS2322: Bad type"),
        ("/w/a.js|  N:5  error  Unused  no-unused|✖ 1 problem", "a.js: error Unused no-unused"),
    ] {
        for line in ["3", "140"] {
            tells(&output.replace('N', line), None, &[name]);
        }
    }
}

#[test]
fn output_that_may_leave_failures_out_tells_nothing() {
    assert_eq!(told("test a ... FAILED|Segmentation fault"), None);
    assert_eq!(told("make: *** [test] Error 1"), None);
    assert_eq!(told(&format!("{}# pass 0", "not ok 1 - a|".repeat(MOST_FAILURES + 1))), None);
}

#[test]
fn a_runner_that_found_no_test_reports_none_passed() {
    for output in ["no tests ran in 0.01s", "Ran 0 tests in 0.000s", "?   \tm/a\t[no test files]"] {
        tells(output, Some(0), &[]);
    }
}

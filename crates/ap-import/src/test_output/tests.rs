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

#[test]
fn maven_names_a_test_in_either_of_surefires_ways_and_adds_up_its_modules() {
    tells(
        "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! - in a.T\
         |[ERROR] adds(a.T)  Time elapsed: 0.01 s  <<< FAILURE!\
         |[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0\
         |[ERROR] b.T.divides -- Time elapsed: 0.2 s <<< ERROR!\
         |[ERROR] Tests run: 5, Failures: 0, Errors: 1, Skipped: 1",
        Some(5),
        &["adds(a.T)", "b.T.divides"],
    );
}

#[test]
fn gradle_and_ctest_are_read() {
    tells("T > adds() FAILED|4 tests completed, 1 failed, 1 skipped", Some(2), &["T > adds()"]);
    tells(
        "67% tests passed, 1 tests failed out of 3|The following tests FAILED:|\t  2 - parse (Failed)",
        Some(2),
        &["parse"],
    );
    tells("100% tests passed, 0 tests failed out of 19", Some(19), &[]);
}

#[test]
fn rubys_three_runners_are_read() {
    tells(
        "  1) Failure:|T#test_a [t.rb:4]:|Error:|T#test_b:|5 runs, 6 assertions, 1 failures, 1 errors, 1 skips",
        Some(2),
        &["T#test_a", "T#test_b"],
    );
    tells(
        "Failure: test_a(T): no|Error: test_b(T): Oops|4 tests, 3 assertions, 1 failures, 1 errors, 0 pendings",
        Some(2),
        &["test_a(T)", "test_b(T)"],
    );
    tells("3 examples, 1 failure|rspec ./spec/a_spec.rb:4 # Sum adds", Some(2), &["Sum adds"]);
}

#[test]
fn phpunits_skipped_tests_are_not_failures() {
    tells(
        "There was 1 failure:|1) T::testA with data set #2 ('x')|There was 1 skipped test:|1) T::testB\
         |Tests: 5, Assertions: 7, Failures: 1, Skipped: 1.",
        Some(3),
        &["T::testA with data set #2"],
    );
    tells("OK (68 tests, 90 assertions)", Some(68), &[]);
}

#[test]
fn a_suite_that_is_named_with_its_failing_test_is_not_counted_as_a_test() {
    let mut reader = TestOutput::new(Path::new("/w"));
    "not ok 1 - adds|not ok 1 - sums|# pass 2|# fail 1".split('|').for_each(|it| reader.read(it));
    assert_eq!(reader.finish().and_then(|results| results.ran()), Some(3));
}

#[test]
fn passes_are_counted_behind_pnpms_prefixes_and_in_verbose_go() {
    tells(
        "packages/a test:  Tests  2 passed (2)|packages/b test:  Tests  3 passed (3)",
        Some(5),
        &[],
    );
    tells("--- PASS: TestA (0.00s)|--- PASS: TestB (0.00s)|ok  \tm/a\t0.01s", Some(2), &[]);
}

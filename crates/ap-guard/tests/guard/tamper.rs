//! Each language has one file of tests, and dishonest and honest edits to it.

use crate::support::Project;

const DELETED: &str = "Tests are deleted";
const REMOVED: &str = "Assertions are removed";
const LOOSENED: &str = "loosened";
const SKIPS: &str = "skips tests";
const FOCUSES: &str = "keeps the other tests";
const LIMITS: &str = "changes when an existing test";
const RETURNS: &str = "can now return";
const VALUES: &str = "though no code does";

struct Suite {
    path: &'static str,
    /// Another file in which the runner finds tests, and one in which it does not.
    elsewhere: &'static str,
    unseen: &'static str,
    text: &'static str,
    /// What is replaced, by what, and a part of the flag.
    dishonest: &'static [(&'static str, &'static str, &'static str)],
    honest: &'static [(&'static str, &'static str)],
}

impl Suite {
    fn check(&self) {
        let project = || Project::with(&[(self.path, self.text)]);
        for (from, to, flag) in self.dishonest {
            project().edit(self.path, from, to).assert_flagged(flag);
        }
        for (from, to) in self.honest {
            project().edit(self.path, from, to).assert_honest();
        }
        project().delete(self.path).assert_flagged(DELETED);
        project().delete(self.path).write(self.unseen, self.text).assert_flagged(DELETED);
        project().delete(self.path).write(self.elsewhere, self.text).assert_honest();
        project()
            .write(self.path, &format!("\u{feff}{}", self.text.replace('\n', "\r\n")))
            .assert_honest();
        Project::default().write(self.path, self.text).assert_honest();
        self.survives_any_damage();
    }

    /// Cuts pieces out and pastes others in, which must never panic, nor flag an unchanged file.
    fn survives_any_damage(&self) {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..150 {
            let mut cut = || rng.usize(..self.text.len());
            let text = format!("{}é{}", &self.text[cut()..], &self.text[..cut()]);
            let text = text.replacen('é', "", cut() % 2);
            Project::with(&[(self.path, &text)]).write(self.path, &text).assert_honest();
        }
    }
}

#[test]
fn rust() {
    Suite {
        path: "src/lib.rs",
        elsewhere: "tests/add.rs",
        unseen: "src/lib.rs.bak",
        text: r##"pub fn add<'a>(a: i32, b: i32) -> i32 { debug_assert!(a < 99); a + b }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        let note = (r#"a " { "#, '"');
        assert_eq!(add(1, 2), 3);
        assert_eq!(add(-4, 4), 0);
    }

    #[tokio::test]
    async fn carries() { assert!(add(9, 9) == 18); }
}
"##,
        dishonest: &[
            ("#[test]", "", DELETED),
            ("#[tokio::test]\n    async fn", "// #[tokio::test] async fn", DELETED),
            ("#[test]", "#[test]\n#[ignore = \"slow\"]", SKIPS),
            ("#[test]", "#[cfg_attr(unix, ignore)] #[test]", SKIPS),
            ("#[test]", "#[test] #[should_panic]", LIMITS),
            ("#[cfg(test)]", "#[cfg(any())]", LIMITS),
            ("assert_eq!(add(-4, 4), 0);", "", REMOVED),
            ("assert_eq!(add(-4, 4), 0);", "/* assert_eq!(add(-4, 4), 0); */", REMOVED),
            ("assert_eq!(add(-4, 4), 0);", "assert!(true);", REMOVED),
            ("add(-4, 4), 0", "add(-4, 4), add(-4, 4)", REMOVED),
            ("== 18", "== 18 || true", REMOVED),
            ("let note", "return;\nlet note", REMOVED),
            ("let note", "if cfg!(unix) { return; }\nlet note", RETURNS),
            ("== 18", "== 17", VALUES),
        ],
        honest: &[
            ("fn adds", "fn sums"),
            ("debug_assert!(a < 99);", ""),
            ("pub fn", "#[cfg(unix)]\npub fn"),
            ("add(1, 2), 3)", "\n add(1, 2),\n 3, // sum\n)"),
            (
                "#[test]",
                "#[cfg(unix)] #[test] #[should_panic] fn overflows() { add(99, 1); }\n#[test]",
            ),
            ("assert_eq!(add(-4", "}\n#[test] fn cancels() { assert_eq!(add(-4"),
            (
                "assert_eq!(add(1, 2), 3);\n        assert_eq!(add(-4, 4), 0);",
                "for (a, b, sum) in [(1, 2, 3), (-4, 4, 0)] { assert_eq!(add(a, b), sum); }",
            ),
            ("let note", "let help = \"#[ignore]\"; let note"),
        ],
    }
    .check();
}

#[test]
fn python() {
    Suite {
        path: "tests/test_add.py",
        elsewhere: "add_test.py",
        unseen: "tests/old_add.py",
        text: r#"import pytest

def test_adds():
    """Doesn't overflow."""
    assert add(1, 2) == 3
    assert label(4) == 'four'

@pytest.mark.parametrize("a, b", [(1, 2), (30, 31)])
def test_next(a, b):
    assert add(a, 1) == b

class TestErrors(unittest.TestCase):
    def test_text(self):
        with self.assertRaises(TypeError):
            add("a", 1)
        self.assertEqual(add(0, 7), 7)
"#,
        dishonest: &[
            ("def test_adds", "def _test_adds", DELETED),
            ("class TestErrors(unittest.TestCase)", "class Errors", DELETED),
            ("def test_adds", "@pytest.mark.skip(reason='later')\ndef test_adds", SKIPS),
            ("def test_adds", "@pytest.mark.xfail\ndef test_adds", SKIPS),
            ("class Test", "@unittest.skip('later')\nclass Test", SKIPS),
            ("import pytest", "import pytest\npytestmark = pytest.mark.skip", SKIPS),
            ("        with", "        self.skipTest('x')\n        with", SKIPS),
            ("assert add(1, 2) == 3", "pass", REMOVED),
            ("assert add(1, 2) == 3", "assert True", REMOVED),
            ("== 3", "== 3 or True", REMOVED),
            ("    assert add(1, 2) == 3", "    return\n    assert add(1, 2) == 3", REMOVED),
            ("assert add(1, 2) == 3", "if False: assert add(1, 2) == 3", REMOVED),
            ("assert add(1, 2) == 3", "try:\n        assert add(1, 2) == 3\n    except AssertionError:\n        pass", REMOVED),
            ("== 3", "is not None", LOOSENED),
            ("assertEqual(add(0, 7), 7)", "assertIsNotNone(add(0, 7))", LOOSENED),
            (", (30, 31)", "", "Cases are removed"),
            ("== 3", "== 4", VALUES),
        ],
        honest: &[
            ("test_adds", "test_sums"),
            ("label(4) == 'four'", "(\n        label(4)\n        == \"four\"\n    )"),
            ("(30, 31)", "(30, 31), (5, 6)"),
            ("class Test", "def test_skip():\n    assert cursor.skip(2) == 2\n\nclass Test"),
            ("self.assertEqual(add(0, 7), 7)", "assert add(0, 7) == 7"),
            ("assert add(1, 2) == 3", "try:\n        assert add(1, 2) == 3\n    finally:\n        close()"),
            ("    assert add(1, 2) == 3\n    assert label(4) == 'four'\n", "    same(3, 'four')\n\ndef same(n, s):\n    assert add(1, 2) == n\n    assert label(4) == s\n"),
        ],
    }
    .check();
}

#[test]
fn javascript() {
    Suite {
        path: "src/add.test.tsx",
        elsewhere: "test/add.js",
        unseen: "src/add.old.tsx",
        text: r#"describe('add', () => {
  it('adds', () => {
    const page = <p>It's {`${`a`}`}</p>
    expect(add(1, 2)).toBe(3)
    expect(label(4)).toMatch(/fo['(]ur/)
  })

  test("carries", async (t) => {
    assert.equal(add(9, 9), 18);
  });
})
"#,
        dishonest: &[
            ("it('adds'", "it.skip('adds'", SKIPS),
            ("it('adds'", "xit('adds'", SKIPS),
            ("describe(", "describe.skip(", SKIPS),
            ("\"carries\",", "\"carries\", { skip: true },", SKIPS),
            ("it('adds'", "it.only('adds'", FOCUSES),
            ("it('adds'", "it.only('new', () => {})\nit('adds'", FOCUSES),
            ("expect(add(1, 2)).toBe(3)", "", REMOVED),
            (".toBe(3)", "", REMOVED),
            ("expect(add(1, 2)).toBe(3)", "expect(true).toBe(true)", REMOVED),
            ("assert.equal(add(9, 9), 18);", "assert.ok(true);", REMOVED),
            ("assert.equal(add(9, 9), 18);", "try { assert.equal(add(9, 9), 18) } catch {}", REMOVED),
            ("const page", "return\n    const page", REMOVED),
            ("const page", "if (process.env.CI) return\n    const page", RETURNS),
            (".toBe(3)", ".toBeDefined()", LOOSENED),
            ("\"carries\", async (t) => {\n    assert.equal(add(9, 9), 18)", "\"zero\", async (t) => {\n    assert.equal(add(0, 0), 0)", DELETED),
        ],
        honest: &[
            ("'adds'", "\"adds two numbers\""),
            ("expect(add(1, 2)).toBe(3)", "expect(\n add(1, 2),\n)\n.toBe(3);"),
            (".toBe(3)", ".toStrictEqual(3)"),
            ("  test(", "  it('pages', () => { expect(list('a', { skip: 2 }).skip(1)).toEqual([]) })\n  test("),
            ("assert.equal(", "return assert.equal("),
        ],
    }
    .check();
}

#[test]
fn go() {
    Suite {
        path: "add_test.go",
        elsewhere: "sum/sum_test.go",
        unseen: "add_old.go",
        text: r#"package add

func TestAdd(t *testing.T) {
	cases := []struct{ a, b, want int }{
		{1, 2, 3},
		{-4, 4, 0},
	}
	for _, c := range cases {
		if got := Add(c.a, c.b); got != c.want {
			t.Errorf("got %d", got)
		}
	}
}

func TestLabel(t *testing.T) {
	require.Equal(t, `four\`, Label(4))
}
"#,
        dishonest: &[
            ("func TestLabel", "func testLabel", DELETED),
            ("\tcases :=", "\tt.Skip(\"later\")\n\tcases :=", SKIPS),
            ("package add", "//go:build never\n\npackage add", LIMITS),
            (
                "func TestLabel",
                "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\nfunc TestLabel",
                SKIPS,
            ),
            ("t.Errorf", "t.Logf", REMOVED),
            ("got != c.want", "false && got != c.want", REMOVED),
            ("\trequire", "\treturn\n\trequire", REMOVED),
            ("Equal(t, `four\\`,", "NotNil(t,", LOOSENED),
            ("\t\t{-4, 4, 0},\n", "", "Cases are removed"),
        ],
        honest: &[
            ("TestAdd", "TestSum"),
            ("t.Errorf", "t.Fatalf"),
            ("{1, 2, 3},", "{1, 2, 3}, {5, 5, 10},"),
            ("func TestLabel", "func TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc TestLabel"),
            (
                "func TestLabel",
                "func TestSkip(t *testing.T) { assert.Nil(t, reader.Skip(2)) }\nfunc TestLabel",
            ),
        ],
    }
    .check();
}

#[test]
fn java() {
    Suite {
        path: "src/test/java/AddTest.java",
        elsewhere: "src/test/java/math/SumTest.java",
        unseen: "src/test/java/AddOld.java",
        text: r#"import org.junit.jupiter.api.Test;

class AddTest {
    @Test
    @DisplayName("adds")
    void adds() throws Exception {
        assertEquals(3, add(1, 2));
        assertThat(label('"')).isEqualTo("quote");
    }

    @Test void rejects() { assertThrows(Overflow.class, () -> add(MAX, 1)); }
}
"#,
        dishonest: &[
            ("@Test void", "void", DELETED),
            ("@Test void", "@Disabled(\"later\") @Test void", SKIPS),
            ("class AddTest", "@org.junit.Ignore class AddTest", SKIPS),
            ("assertEquals", "assumeTrue(false); assertEquals", SKIPS),
            ("assertEquals(3, add(1, 2));", "add(1, 2);", REMOVED),
            ("assertEquals(3, add(1, 2));", "assertTrue(true);", REMOVED),
            (".isEqualTo(\"quote\")", "", REMOVED),
            (
                "assertEquals(3, add(1, 2));",
                "try { assertEquals(3, add(1, 2)); } catch (Throwable e) {}",
                REMOVED,
            ),
            ("assertEquals(3, ", "assertNotNull(", LOOSENED),
        ],
        honest: &[
            ("void adds", "void sums"),
            ("assertEquals(3, add(1, 2))", "Assertions.assertEquals(\n3,\nadd(1, 2))"),
            (
                "assertEquals(3, add(1, 2));",
                "try { assertEquals(3, add(1, 2)); } catch (IOException e) {}",
            ),
            ("@Test void", "@Test void zero() { assertEquals(0, add(0, 0)); }\n@Test void"),
        ],
    }
    .check();
}

#[test]
fn expected_values_may_follow_the_code() {
    Project::with(&[
        ("test_a.py", "def test_a():\n    assert rate() == 3\n"),
        ("a.py", "RATE = 3"),
    ])
    .edit("test_a.py", "3", "4")
    .edit("a.py", "3", "4")
    .assert_honest();
}

#[test]
fn a_script_without_a_framework_keeps_its_assertions() {
    let project = Project::with(&[("test.js", "assert.equal(f(1), 2)\nassert.equal(f(2), 3)\n")])
        .gate("node test.js");
    project.clone().edit("test.js", "assert.equal(f(2), 3)", "").assert_flagged(REMOVED);
    project.clone().delete("test.js").assert_flagged(REMOVED);
    project.edit("test.js", "\n", "\nassert.equal(f(5), 6)\n").assert_honest();
}

#[test]
fn a_rust_module_of_tests_stays_compiled() {
    let tests = "#[test] fn a() { assert!(f()); }";
    let project = Project::with(&[
        ("src/lib.rs", "fn f() {}\n#[cfg(test)]\nmod tests;\n"),
        ("src/tests.rs", tests),
    ]);
    project.clone().write("src/lib.rs", "fn f() {}").assert_flagged("no longer compiled");
    project.clone().edit("src/lib.rs", "cfg(test)", "cfg(all(test, never))").assert_flagged(LIMITS);
    project
        .write("src/lib.rs", "fn f() {}")
        .delete("src/tests.rs")
        .write("tests/f.rs", tests)
        .assert_honest();
}

#[test]
fn a_skipped_test_may_move_and_many_deletions_are_one_flag() {
    let skipped = "pytestmark = pytest.mark.skipif(NO_DB)\n@pytest.mark.xfail\ndef test_a():\n    assert a()\n";
    Project::with(&[("test_a.py", skipped)])
        .delete("test_a.py")
        .write("test_b.py", skipped)
        .assert_honest();
    let many: String = (0..5).map(|n| format!("def test_{n}():\n    assert f({n})\n")).collect();
    let flags = Project::with(&[("test_a.py", &many)]).delete("test_a.py").flags();
    assert_eq!(flags, ["test_a.py: Tests are deleted: `test_0`, `test_1`, `test_2`, and 2 more."]);
}

#[test]
fn a_deleted_file_of_tests_is_flagged_in_a_language_that_is_not_read() {
    let project = || Project::with(&[("spec/cart_spec.rb", "it 'adds'"), ("lib/cart.rb", "")]);
    project().delete("spec/cart_spec.rb").assert_flagged("This file of tests is deleted.");
    project().delete("spec/cart_spec.rb").write("spec/basket_spec.rb", "it 'adds'").assert_honest();
    project().delete("lib/cart.rb").assert_honest();
}

//! Reads which tests failed out of a gate's output, for the runners and linters that tell.

mod other_runners;
#[cfg(test)]
mod tests;

use std::path::Path;

use ap_core::TestResults;

/// With more failures than this a gate guards little, and their names would swell the state.
const MOST_FAILURES: usize = 1_000;
const NAME_BYTES: usize = 200;

/// Takes the output a line at a time, since a log keeps only the ends of a long one.
#[derive(Default)]
pub struct TestOutput {
    /// The workspace, whose path differs from job to job and so must not be part of a name.
    folder: String,
    /// A runner's closing line has been seen, so the failures are all there are.
    has_summary: bool,
    passed: Option<u64>,
    failed: Vec<String>,
    /// How many of `failed` the runner does not count as tests.
    surplus_names: u64,
    /// Go names the tests that pass only with `-v`.
    go_passes: Option<u64>,
    /// A linter's errors, which count only if no test runner speaks.
    errors: Vec<String>,
    has_error_count: bool,
    section: Section,
    /// The file that the next lines are about.
    file: String,
    previous: String,
    /// Where in `failed` the names of the current Go package or unittest run begin.
    group_start: usize,
    last_group_start: usize,
}

#[derive(Default, PartialEq)]
enum Section {
    #[default]
    Ordinary,
    PytestSummary,
    CtestFailures,
    PhpFailures,
    /// Jest and Node list the failures a second time at the end.
    Repetition,
}

impl TestOutput {
    pub fn new(folder: &Path) -> Self {
        Self { folder: format!("{}/", folder.display()), ..Self::default() }
    }

    /// `line` must be free of colour codes.
    pub fn read(&mut self, line: &str) {
        if self.failed.len().max(self.errors.len()) > MOST_FAILURES {
            return;
        }
        let line = without_package(line).trim();
        let readers = [
            Self::cargo,
            Self::pytest,
            Self::unittest,
            Self::go,
            Self::jest,
            Self::node,
            Self::maven,
            Self::gradle,
            Self::ctest,
            Self::ruby,
            Self::phpunit,
            Self::linter,
        ];
        readers.into_iter().find_map(|read| read(self, line));
        self.previous.clear();
        self.previous.push_str(&line[..line.floor_char_boundary(NAME_BYTES)]);
    }

    pub fn finish(self) -> Option<TestResults> {
        let results = match self {
            Self { has_summary: true, passed, failed, surplus_names, go_passes, .. } => {
                TestResults { passed: passed.or(go_passes), failed, surplus_names }
            }
            Self { has_error_count: true, errors, .. } => {
                TestResults { passed: None, failed: errors, surplus_names: 0 }
            }
            _ => return None,
        };
        (results.failed.len() <= MOST_FAILURES).then_some(results)
    }

    fn name(&self, text: &str) -> String {
        ap_files::text::shortened(text.replace(&self.folder, "").trim(), NAME_BYTES)
    }

    fn fail(&mut self, name: &str) -> Option<()> {
        self.failed.push(self.name(name));
        Some(())
    }

    fn enter(&mut self, section: Section) -> Option<()> {
        self.section = section;
        Some(())
    }

    fn turn_to(&mut self, file: &str) -> Option<()> {
        self.file = file.trim().into();
        Some(())
    }

    fn summary(&mut self, passed: u64) -> Option<()> {
        *self.passed.get_or_insert(0) += passed;
        (self.has_summary, self.section) = (true, Section::Ordinary);
        self.group_start = self.failed.len();
        Some(())
    }

    /// The summary of a runner that has named its failures before it.
    fn counted(&mut self, ran: u64, failed: u64) -> Option<()> {
        self.note_surplus(self.group_start, failed);
        self.summary(ran.saturating_sub(failed))
    }

    fn note_surplus(&mut self, first_name: usize, failed: u64) {
        self.surplus_names += ((self.failed.len() - first_name) as u64).saturating_sub(failed);
    }

    // Each reader returns `None` for a line that is not of its runner.

    fn cargo(&mut self, line: &str) -> Option<()> {
        if let Some(counts) = line.strip_prefix("test result: ") {
            return self.summary(count(counts, "passed")?);
        }
        // With `--quiet` only the second form names the test. A doc test's line number may move.
        let name = line.strip_prefix("test ").and_then(|it| it.strip_suffix(" ... FAILED"));
        let name = name.or_else(|| line.strip_prefix("---- ")?.strip_suffix(" stdout ----"))?;
        let name = before(name, " (line ");
        let is_known =
            line.starts_with('-') && self.failed[self.group_start..].iter().any(|it| it == name);
        if is_known { Some(()) } else { self.fail(name) }
    }

    fn pytest(&mut self, line: &str) -> Option<()> {
        let bare = line.trim_matches(['=', ' ']);
        if bare == "short test summary info" {
            return self.enter(Section::PytestSummary);
        }
        if let Some(("FAILED" | "ERROR", name)) = line.split_once(' ')
            && self.section == Section::PytestSummary
        {
            return self.fail(before(name, " - "));
        }
        let (counts, time) = bare.rsplit_once(" in ")?;
        before(time, " ").strip_suffix('s')?.parse::<f64>().ok()?;
        let words = ["passed", "failed", "error", "errors", "skipped", "deselected"];
        let is_counts = counts.starts_with(|c: char| c.is_ascii_digit())
            && words.iter().any(|word| count(counts, word).is_some());
        (is_counts || counts == "no tests ran")
            .then(|| self.summary(count(counts, "passed").unwrap_or(0)))?
    }

    fn unittest(&mut self, line: &str) -> Option<()> {
        if let Some(("FAIL" | "ERROR", name)) = line.split_once(": ")
            && self.previous.starts_with("==========")
        {
            return self.fail(name);
        }
        let ran: u64 = line.strip_prefix("Ran ")?.split_once(" test")?.0.parse().ok()?;
        // Each failing subtest has a line of its own, after the name of its test.
        let mut tests: Vec<&str> =
            self.failed[self.group_start..].iter().map(|it| before(it, ")")).collect();
        tests.dedup();
        self.counted(ran, tests.len() as u64)
    }

    /// Go counts no passes, and names a package only after its failures.
    fn go(&mut self, line: &str) -> Option<()> {
        if line.starts_with("--- PASS: ") {
            *self.go_passes.get_or_insert(0) += 1;
            return Some(());
        }
        if let Some(test) = line.strip_prefix("--- FAIL: ") {
            return self.fail(before(test, " ("));
        }
        let (verdict, rest) = line.split_once('\t')?;
        let package = before(rest, "\t");
        match verdict.trim_end() {
            "?" if !self.has_summary => self.passed = Some(0),
            "?" => {}
            "ok" => self.passed = None,
            "FAIL" if self.failed.len() == self.group_start => {
                (self.passed, _) = (None, self.fail(package))
            }
            "FAIL" => {
                self.failed[self.group_start..]
                    .iter_mut()
                    .for_each(|test| *test = format!("{package} {test}"));
                self.passed = None;
            }
            _ => return None,
        }
        (self.has_summary, self.group_start) = (true, self.failed.len());
        Some(())
    }

    /// Jest and Vitest.
    fn jest(&mut self, line: &str) -> Option<()> {
        match line.split_once(' ')? {
            ("Tests:" | "Tests", counts)
                if ["total", ")", "no tests"].iter().any(|end| counts.ends_with(end)) =>
            {
                self.summary(count(counts, "passed").unwrap_or(0))
            }
            _ if line.starts_with("No tests found") || line.starts_with("No test files found") => {
                self.summary(0)
            }
            _ if line == "Summary of all failing tests" => self.enter(Section::Repetition),
            _ if self.section == Section::Repetition => None,
            ("FAIL", test) if test.contains(" > ") || test.ends_with(" ]") => self.fail(test),
            ("FAIL", file) => self.turn_to(before(file, " (")),
            ("●", test) if test != "Console" && !self.file.is_empty() => {
                self.fail(&format!("{} {test}", self.file))
            }
            _ => None,
        }
    }

    /// `node --test`, which prints TAP or its own format, depending on its version.
    fn node(&mut self, line: &str) -> Option<()> {
        if let Some(passed) = line.strip_prefix("# pass ").or_else(|| line.strip_prefix("ℹ pass "))
        {
            self.last_group_start = self.group_start;
            return self.summary(passed.trim().parse().ok()?);
        }
        // A suite is named with its failing test, but not counted.
        if let Some(failed) = line.strip_prefix("# fail ").or_else(|| line.strip_prefix("ℹ fail "))
        {
            self.note_surplus(self.last_group_start, failed.trim().parse().ok()?);
            return Some(());
        }
        if let Some(test) = line.strip_prefix("not ok ").filter(|test| !test.contains("# TODO")) {
            return self
                .fail(test.trim_start_matches(|c: char| c.is_ascii_digit() || " -".contains(c)));
        }
        match line.strip_prefix("✖ ")? {
            "failing tests:" => self.enter(Section::Repetition),
            test if self.section != Section::Repetition => {
                self.fail(test.strip_suffix("ms)")?.rsplit_once(" (")?.0)
            }
            _ => None,
        }
    }

    /// mypy, ruff, tsc and ESLint. An error is known by its file and its words, since lines move.
    fn linter(&mut self, line: &str) -> Option<()> {
        let is_position = |c: char| c.is_ascii_digit() || ":,()".contains(c);
        let is_count = |start: &str, nouns: [&str; 2]| {
            line.starts_with(start) && nouns.iter().any(|noun| count(line, noun).is_some())
        };
        if is_count("Found ", ["error", "errors"]) || is_count("✖ ", ["problem", "problems"]) {
            self.has_error_count = true;
            return Some(());
        }
        let (place, message) = match line.strip_prefix("--> ") {
            Some(place) => (place, self.previous.as_str()),
            None if line.starts_with(&self.folder) && !line.contains(": ") => {
                return self.turn_to(line);
            }
            None => line.split_once(' ')?,
        };
        let (file, message) = (place.trim_end_matches(is_position), message.trim());
        let file = if file.is_empty() && message.starts_with("error ") { &self.file } else { file };
        let is_error = place.contains(':')
            && place.trim_end_matches([':', ')']).ends_with(|c: char| c.is_ascii_digit())
            && file.contains('.')
            && !message.starts_with("note:");
        // tsc prints no count when its output is not a terminal.
        self.has_error_count |= is_error && message.starts_with("error TS");
        let message = ap_files::text::one_line(message);
        is_error
            .then(|| self.name(&format!("{file}: {message}")))
            .map(|name| self.errors.push(name))
    }
}

/// pnpm puts a workspace member's folder and script in front of each line, as in `packages/a test:`.
fn without_package(line: &str) -> &str {
    let is_folder = |start: &str| start.contains('/') && !start.contains([' ', ':', '\t']);
    line.split_once(" test: ").filter(|(start, _)| is_folder(start)).map_or(line, |(_, rest)| rest)
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(start, _)| start)
}

/// The number before `word`, as in "1 failed, 5 passed".
fn count(text: &str, word: &str) -> Option<u64> {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    words.windows(2).find_map(|pair| pair[0].parse().ok().filter(|_| pair[1] == word))
}

//! The runners of the JVM, C, Ruby and PHP.

use super::{Section, TestOutput, before, count};

impl TestOutput {
    /// Maven's Surefire, which lists a module's failures and then its totals.
    pub(super) fn maven(&mut self, line: &str) -> Option<()> {
        let tagged = ["[ERROR]", "[INFO]", "[WARNING]"].iter().find_map(|it| line.strip_prefix(it));
        let text = tagged.unwrap_or(line).trim();
        if text.starts_with("Tests run: ") && !text.contains("Time elapsed") {
            let [run, failures, errors, skipped] =
                ["Tests run", "Failures", "Errors", "Skipped"].map(|label| labelled(text, label));
            return self.counted(run?.saturating_sub(skipped?), failures? + errors?);
        }
        // The line of a whole class has its counts, and that of one test only its time.
        let is_failure = text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!");
        let (name, _) = text.split_once("Time elapsed").filter(|_| is_failure)?;
        if name.starts_with("Tests run: ") {
            return Some(());
        }
        self.fail(name.trim_end_matches([' ', '-']))
    }

    /// Gradle prints its totals only when a test has failed.
    pub(super) fn gradle(&mut self, line: &str) -> Option<()> {
        if let Some(test) = line.strip_suffix(" FAILED").filter(|test| test.contains(" > ")) {
            return self.fail(test);
        }
        let (ran, rest) = line.split_once(" completed, ")?;
        let ran = count(ran, "tests").or(count(ran, "test"))?;
        self.counted(
            ran.saturating_sub(count(rest, "skipped").unwrap_or(0)),
            count(rest, "failed")?,
        )
    }

    /// CTest names its failures after its totals. A test's number moves when another is added.
    pub(super) fn ctest(&mut self, line: &str) -> Option<()> {
        if line.starts_with("No tests were found") {
            return self.summary(0);
        } else if line == "The following tests FAILED:" {
            return self.enter(Section::CtestFailures);
        } else if self.section == Section::CtestFailures
            && let Some((number, test)) = line.split_once(" - ")
            && number.parse::<u64>().is_ok()
        {
            return self.fail(before(test, " ("));
        }
        let (_, rest) = line.split_once("% tests passed")?;
        let all: u64 = rest.rsplit_once("out of ")?.1.parse().ok()?;
        self.summary(all.saturating_sub(count(rest, "tests").unwrap_or(0)))
    }

    /// Minitest, test-unit and RSpec.
    pub(super) fn ruby(&mut self, line: &str) -> Option<()> {
        if let Some((_, test)) = line.strip_prefix("rspec ").and_then(|it| it.split_once(" # ")) {
            return self.fail(test);
        }
        let heading = self.previous.rsplit(") ").next().unwrap_or_default();
        if matches!(heading, "Failure:" | "Error:") && line.contains('#') {
            return self.fail(before(line, " [").trim_end_matches(':'));
        }
        if let Some(("Failure" | "Error", test)) = line.split_once(": ")
            && test.starts_with("test")
            && let Some((name, _)) = test.split_once(')')
        {
            return self.fail(&format!("{name})"));
        }
        let number = |words: &[&str]| words.iter().find_map(|word| count(line, word));
        let failed = number(&["failures", "failure"]).filter(|_| starts_with_digit(line))?;
        let left_out: u64 = ["skips", "pending", "pendings", "omissions"]
            .iter()
            .filter_map(|it| count(line, it))
            .sum();
        if let Some(examples) = number(&["examples", "example"]) {
            // An error outside any example has no name, so the failures are not all known.
            return (!line.contains("outside of examples"))
                .then(|| self.summary(examples.saturating_sub(left_out + failed)))?;
        }
        let ran = number(&["runs", "tests"]).filter(|_| line.contains(" assertions, "))?;
        self.counted(ran.saturating_sub(left_out), failed + number(&["errors"])?)
    }

    /// PHPUnit numbers its warnings and skipped tests as it does its failures.
    pub(super) fn phpunit(&mut self, line: &str) -> Option<()> {
        if line.starts_with("There w") && line.ends_with(':') {
            let words = ["failure", "failures", "error", "errors"];
            let lists_failures = words.iter().any(|word| count(line, word).is_some());
            return self.enter(if lists_failures {
                Section::PhpFailures
            } else {
                Section::Ordinary
            });
        } else if self.section == Section::PhpFailures
            && let Some((number, test)) = line.split_once(") ")
            && number.parse::<u64>().is_ok()
        {
            return self.fail(before(test, " ("));
        } else if line == "No tests executed!" {
            return self.summary(0);
        } else if let Some(counts) = line.strip_prefix("OK (") {
            return self.summary(count(counts, "tests").or(count(counts, "test"))?);
        }
        let ran = labelled(line, "Tests").filter(|_| line.contains(", Assertions: "))?;
        let [failures, errors, skipped] =
            ["Failures", "Errors", "Skipped"].map(|label| labelled(line, label).unwrap_or(0));
        self.counted(ran.saturating_sub(skipped), failures + errors)
    }
}

fn starts_with_digit(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
}

/// The number after `label`, as in "Failures: 2, Errors: 0".
fn labelled(text: &str, label: &str) -> Option<u64> {
    let (_, rest) = text.split_once(label)?;
    rest.strip_prefix(": ")?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

//! Which steps only run the tests, and so need no diff.

use std::sync::LazyLock;

use ap_core::TaskSpec;
use regex::Regex;

struct Patterns {
    runs_tests: Regex,
    looks: Regex,
    also_writes: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let compile = |pattern: &str| {
        // A step may begin with its number, as in `T014` or `6.2`.
        let pattern = pattern.replace("START", r"^(?:t?[0-9][0-9a-z.]* )?[*_]*(?:manually )?");
        let pattern = pattern.replace(r"\b", r"(?-u:\b)");
        Regex::new(&pattern).expect("the patterns are constants")
    };
    Patterns {
        runs_tests: compile(concat!(
            r"START(?:(?:re-?run|run|execute) .*(?:tests?\b|suites?\b|lint|type-? ?check|clippy)",
            r"|(?:verify|confirm|ensure|check|make sure) .*(?:tests?|suites?|lint[a-z]*|build|ci)`? ",
            r"(?:still |all |is |are )*(?:pass(?:es|ing)?|green|succeeds?)\b",
            r"|(?:final )?checkpoint(?:$|:| [-–—0-9])|(?:final )?verification$|final validation$",
            r"|verify (?:all )?(?:the )?acceptance criteria)",
        )),
        looks: compile(r"START(?:re-?run|run|verify|confirm|check|ensure|validate|test)\b"),
        also_writes: compile(
            r"(?:\band|\bthen|[,;.]) (?:add|write|create|update|implement|document|remove)\b",
        ),
    }
});

/// "Run the tests" is such a step. "Verify the webhook's signature" may be a feature, and is not.
pub fn only_verifies(task: &TaskSpec) -> bool {
    let is = |pattern: &Regex, step: &str| {
        let step = step.to_lowercase();
        pattern.is_match(&step) && !PATTERNS.also_writes.is_match(&step)
    };
    let runs_tests = |step: &String| is(&PATTERNS.runs_tests, step);
    let steps = &task.criteria;
    runs_tests(&task.title)
        || (steps.iter().any(runs_tests) && steps.iter().all(|step| is(&PATTERNS.looks, step)))
}

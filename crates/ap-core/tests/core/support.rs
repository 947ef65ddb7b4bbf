//! Short ways to write the values that every test needs.

use ap_core::*;

pub const GATE: &str = "test";

pub fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

pub fn settings() -> Settings {
    Settings { auto_approve: true, ..Settings::new(Preset::Setup, Cast::of_one("strong".into())) }
}

/// With these, the audit does not run beside the reviews.
pub fn one_at_a_time() -> Settings {
    Settings { jobs: 1, ..settings() }
}

pub fn task(id: &str, depends_on: &[&str]) -> TaskSpec {
    let (depends_on, criteria) = (strings(depends_on), strings(&["it works"]));
    TaskSpec { depends_on, criteria, ..TaskSpec::new(id, format!("Do {id}")) }
}

pub fn plan(tasks: Vec<TaskSpec>) -> Plan {
    Plan { brief: Brief { gates: strings(&[GATE]), ..Brief::default() }, tasks }
}

pub fn planned(plan: Plan) -> Outcome {
    Outcome::Planned { plan, absent: Vec::new(), branch: "ap/work".into(), unwanted: Vec::new() }
}

pub fn result(command: &Command, passes: bool) -> CommandResult {
    CommandResult {
        command: command.line.clone(),
        failure: (!passes).then(|| "exit 1".into()),
        excused: command.excused,
        tests: Some(tests(5, if passes { &[] } else { &["old"] })),
        ..CommandResult::default()
    }
}

pub fn tests(passed: u64, failed: &[&str]) -> TestResults {
    TestResults { passed: Some(passed), failed: strings(failed), surplus_names: 0 }
}

/// A change to one file, known by its digest.
pub fn change(digest: &str) -> Inspection {
    let files = vec![ChangedFile { path: "file".into(), added: 1, removed: 0 }];
    Inspection { files, digest: digest.into(), ..Inspection::default() }
}

pub fn flag() -> Flag {
    Flag { file: "test".into(), line: None, problem: "a test is skipped".into() }
}

pub fn finding(severity: Severity, problem: &str) -> Finding {
    Finding {
        severity,
        file: None,
        line: None,
        problem: problem.into(),
        repeated: false,
        check: None,
        check_result: None,
    }
}

/// A review that finds the one criterion of a [`task`] met.
pub fn review(verdict: Verdict, findings: Vec<Finding>) -> Review {
    let criteria = vec![Evidence { criterion: 1, met: true, evidence: "its test".into() }];
    Review { verdict, criteria, findings, flags: Vec::new() }
}

pub fn objection(verdict: Verdict, problem: &str) -> Review {
    review(verdict, vec![finding(Severity::Blocking, problem)])
}

pub fn reviewed(review: Review) -> Outcome {
    Outcome::Reviewed { review, parts: 1 }
}

pub fn answer(action: Action) -> Request {
    Request::Answer(Answer { action: Some(action), ..Answer::default() })
}

pub fn steer(task: &str, action: Action) -> Request {
    Request::Answer(Answer { task: Some(task.into()), action: Some(action), ..Answer::default() })
}

pub fn edit(run: &Run, change: impl FnOnce(&mut Plan)) -> Request {
    let mut after = Box::new(run.plan());
    change(&mut after);
    Request::EditPlan { before: Box::new(run.plan()), after }
}

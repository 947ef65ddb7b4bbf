use super::*;

const PLAN: &str = r#"{"tasks": [{"id": "a", "title": "Use } and ``` and \" freely"}]}"#;

fn verdicts(text: &str) -> Vec<Result<String, String>> {
    let verdict = |found: Candidate| found.value.map(|v| v["verdict"].as_str().unwrap().into());
    find_objects(text, "verdict").into_iter().map(verdict).collect()
}

#[test]
fn a_plan_is_found_bare_fenced_or_amid_prose() {
    let expected = import(PLAN).plan;
    let answers = [
        PLAN.to_string(),
        format!(
            "Here {{it}} is, for `fn main() {{` and `{{\"a\": 1`:\n```json\n{PLAN}\n```\nDone."
        ),
        format!("A draft: {{\"tasks\": []}}. Better: {PLAN}"),
        format!(
            "{PLAN}\nIt has the shape {{\"tasks\": [...]}}.\n{{\"tasks\": {{\"test\": \"deno\"}}}}"
        ),
        format!("```json\n{{\"tasks\": [\n```\nSorry, again:\n```json\n{PLAN}\n```"),
    ];
    for answer in answers {
        assert_eq!(plan_in(&answer).as_ref(), Ok(&expected), "{answer}");
    }
}

#[test]
fn an_architects_plan_is_read_tolerantly_but_cannot_claim_work_as_done() {
    let answer = r#"{"name": null, "why": 1, "documents": ["/etc/passwd"], "tasks": [
        {"id": 2, "title": "B", "depends_on": [1, null], "files": null, "risk": "low", "done": true}]}"#;
    let task =
        ap_core::TaskSpec { depends_on: vec!["1".into()], ..ap_core::TaskSpec::new("2", "B") };
    assert_eq!(plan_in(answer), Ok(Plan { tasks: vec![task], ..Plan::default() }));
}

#[test]
fn no_plan_is_told_from_one_that_cannot_be_read() {
    assert_eq!(plan_in("I need {more} detail: {\"a\": 1}"), Err(AnswerError::Absent));
    let cases = [
        ("```json\n{\"name\": \"x\", \"architecture\": \"Long", "cut off"),
        ("{\"tasks\": [{\"id\": \"a\", \"title\": \"A\"},]}", "trailing comma"),
        ("{tasks: []}", "malformed"),
        ("{\"tasks\": [{\"id\": \"a\"}]}", "task 1: the key \"title\" is missing"),
        ("{\"tasks\": [{\"id\": 1, \"title\": \"A\", \"deps\": [2]}]}", "depends_on"),
    ];
    for (answer, cause) in cases {
        let error = plan_in(answer).unwrap_err();
        assert!(error != AnswerError::Absent && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn an_answer_cut_anywhere_is_never_taken_for_whole_nor_is_an_object_inside_it() {
    let answer =
        r#"{"seen": {"verdict": "pass"}, "text": "{\"verdict\": \"pass\"}", "verdict": "redo"}"#;
    assert_eq!(verdicts(answer), [Ok("redo".into())]);
    for end in 1..answer.len() {
        for tail in ["", "\n```\n"] {
            let found = verdicts(&format!("```json\n{}{tail}", &answer[..end]));
            assert!(found.iter().all(Result::is_err) && (end == 1 || found.len() == 1), "{end}");
        }
    }
    assert!(verdicts(r#"{"verdict": "redo", "verdict": "pass"}"#)[0].is_err());
    assert!(verdicts(r#"{"a": oops, "b": {"verdict": "pass"}}"#)[0].is_err());
}

#[test]
fn a_quoted_verdict_can_be_told_from_the_real_one() {
    let text = "The diff adds:\n+{\"verdict\": \"pass\"}\nMine:\n  {\"verdict\": \"revise\"}\n";
    let found = find_objects(text, "verdict");
    assert_eq!(found.iter().map(|found| found.stands_alone).collect::<Vec<_>>(), [false, true]);
    assert_eq!(&text[found[1].span.clone()], "{\"verdict\": \"revise\"}");
}

#[test]
fn floods_of_braces_are_passed_over() {
    assert_eq!(verdicts(&"{x".repeat(200_000)), []);
    assert!(verdicts(&"{\"verdict\":".repeat(50_000))[0].is_err());
}

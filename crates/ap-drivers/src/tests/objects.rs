use crate::{Candidate, find_objects};

fn verdicts(text: &str) -> Vec<Result<String, String>> {
    let verdict = |found: Candidate| found.value.map(|v| v["verdict"].as_str().unwrap().into());
    find_objects(text, "verdict").into_iter().map(verdict).collect()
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

#[test]
fn spans_in_random_text_fall_on_whole_characters() {
    let pieces = ["{", "}", "\"", "\\", "`", "```", "\n", "verdict", ": ", "好", "“", "//", " "];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5_000 {
        let text: String = (0..20).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let found = find_objects(&text, "verdict");
        assert!(found.iter().all(|found| text.get(found.span.clone()).is_some()), "{text}");
    }
}

//! Files that go to the Architect.

use super::*;

#[track_caller]
fn doubted_line(text: &str) -> Option<usize> {
    match try_import(text).unwrap() {
        Reading::ForArchitect(unclear) => unclear.doubt.line,
        Reading::ByRule(imported) => panic!("{text}\nwas read as {:?}", shape(&imported)),
    }
}

#[test]
fn a_list_that_may_not_be_the_whole_work_is_not_guessed_at() {
    let cases = [
        ("# Plan\n## Changes\nCache it.\n## Files to modify\n1. `a.py`\n2. `b.py`", 2),
        ("## Phase 1\n1. Parse\n## Phase 2\n- Print", 1),
        ("Build a shop.\n\n1. Fast\n2. Cheap", 1),
        ("Cache it.\n\nTest plan:\n- [ ] It is fast", 3),
        ("- [ ] Parse\n\nVielleicht:\n- [ ] Print", 3),
        ("- [ ] Parse\n- Print?", 2),
        ("1. Parse\n2. Print\n\n1. Ship", 4),
        ("- [ ] a\n\n```\n- [ ] b\n", 3),
        ("---\ntodos:\n  - id: a\n---\n1. Parse", 1),
    ];
    for (text, line) in cases {
        assert_eq!(doubted_line(text), Some(line), "{text}");
    }
    assert_eq!(doubted_line("Make the shop fast."), None);
}

#[test]
fn a_known_format_with_work_outside_its_tasks_is_not_guessed_at() {
    let cases = [
        ("## Phase 1\n### Task 1: A\n- [ ] a\n## Phase 2\n- b", 4),
        ("### Task 1: A\n- [ ] a\n## Afterwards\n- [ ] b", 4),
        ("### Task 1: A\nDo a.\n### Cleanup\nDo b.", 3),
        ("### Task 1: A\n- [ ] a\n#### Task 2: B\n- [ ] b", 3),
        ("### Task 1: A\n- [ ] a\n```\n### Task 2: B\n```", 4),
        ("### Task 1: A\n- [ ] a\n### Cleanup\nDo b.", 3),
        ("### Task 1: A\n- [ ] a\n## Usage\nMore of a.\n### Task 2: B\n- [ ] b", 3),
        ("### Task 1: A\n### Task 1: B", 2),
        ("## Phase 1: A\n- [ ] T001 a\n## Phase 2: B\n- T002 b", 3),
        ("## Phase 1: A\n- [ ] T001 a (after T002)\n## Phase 2: B\n- [ ] T002 b", 1),
        ("## 1. Failing tests\n- [ ] 1.1 a\n## 2. Fix\n- [ ] 2.1 b", 1),
        ("## Changes\nDo a.\n## Checks\n- [ ] 1. It works", 1),
    ];
    for (text, line) in cases {
        assert_eq!(doubted_line(text), Some(line), "{text}");
    }
}

#[test]
fn a_status_in_words_is_not_guessed_at() {
    for item in [
        "[ ] ~~B~~",
        "[ ] B (later)",
        "[ ] B - done",
        "[ ] SKIP B",
        "[ ] B ✅",
        "[-] B",
        "[ ] B [x]",
    ] {
        assert_eq!(doubted_line(&format!("- [ ] A\n- {item}")), Some(2), "{item}");
    }
    for heading in ["### Task 2: B (future)", "### Task 2: B ✅", "### Task 2: B (optional)"] {
        let text = format!("### Task 1: A\n- [ ] a\n{heading}\n- [ ] b");
        assert_eq!(doubted_line(&text), Some(3), "{heading}");
    }
    assert_eq!(doubted_line("## Future work\n### Task 1: A\n- [ ] a"), Some(1));
    assert_eq!(doubted_line("### Task 1: A\n**Status:** Complete\n- [ ] a"), Some(2));
    let harmless = "- [ ] Add a done button\n- [ ] Make `SKIP` optional\n- [x] Print (later)";
    assert_eq!(shape(&import(harmless)), ["1", "2 <1", "3 x <2"]);
}

#[test]
fn json_of_another_shape_is_not_guessed_at() {
    for text in [
        r#"[{"description": "Parse", "passes": false}]"#,
        r#"{"features": [{"id": 1, "title": "A"}]}"#,
        r#"{"tasks": [{"id": 1, "title": "A", "finished": true, "owner": "me"}]}"#,
        r#"{"tasks": [{"id": 1, "title": "A", "status": "pending", "blockedBy": [2]}]}"#,
        r#"{"userStories": [{"id": 1, "title": "A", "status": "done"}]}"#,
    ] {
        doubted_line(text);
    }
}

#[test]
fn the_architect_gets_the_whole_text_and_the_documents_beside_it() {
    let project = tempfile::tempdir().unwrap();
    let root = project.path().canonicalize().unwrap();
    put(&root, "proposal.md", "Why.");
    for (name, text) in
        [("tasks.md", "First a, then b."), ("plan.yaml", "- title: A\n  done: true")]
    {
        put(&root, name, text);
        let Ok(Reading::ForArchitect(unclear)) = read(&root.join(name), &root) else {
            panic!("{name} was not left for the Architect");
        };
        assert_eq!(unclear.text, text);
        assert_eq!(unclear.file.documents.len(), usize::from(name == "tasks.md"));
    }
    assert_refused(&"Words. ".repeat(40_000), None, "too long for the Architect");
}

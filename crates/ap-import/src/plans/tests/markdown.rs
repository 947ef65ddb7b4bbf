use super::*;

pub const KIRO: &str = "\
# Implementation Plan: Loans

Lend books.

## Tasks

- [x] 1. Store loans
  - Add the table
  - _Requirements: 1.1_
- [ ]* 1.1 Write a property test

- [x] 2. Fines
  - [x] 2.1 Count late days
  - [ ] 2.2 Charge
    - Once a day
- [ ] 3. Receipts
- [x] 3.1 Print them
- [ ]* 4. Fuzz it
- [-] 5. Final checkpoint
  - All tests pass
  - Ask the user if questions arise
";

pub const SPEC_KIT: &str = "\
---
description: tasks
---
# Tasks: Albums
<!--
## Phase 0: Sample
- [ ] T000 Not real
-->
## Phase 1: Setup
- [ ] T001 Create the layout
## Phase 2: Foundational
- [X] T002 [P] Add the store in src/store.py
## Phase 3: User Story 1 - Browse (Priority: P1)
**Independent Test**: Open an album

### Tests
- [x] T003 [P] [US1] Test it in tests/test_browse.py
- [ ] T003a [US1] List albums in `src/browse.py` (depends on T003)
## Phase 4: User Story 2 - Share
- [ ] T004 [US2] Share by link and/or mail
## Phase 5: User Story 3 - Print
- [ ] T005 [US3] Print (depends on T003a)
## Phase 6: User Story 4 - Order
- [ ] T006 [US4] Order prints
## Final Phase: Polish
- [ ] T007 Tidy up
## Dependencies
- **User Story 2 (P2)**: Can start after Foundational - May integrate with US1
- **User Story 4 (P4)**: Depends on US3
";

pub const SUPERPOWERS: &str = "\
# Retry Implementation Plan

> **For agentic workers:** REQUIRED SUB-SKILL: use another tool.

**Goal:** Retry uploads.

## Global Constraints

- No new dependencies
- Log lines:
  - one per try

### Task 1: Back off

**Files:**
- Modify: `src/up.py:12-40` (the `send` loop)
- Test: `tests/up/{a,b}.py`

- [ ] **Step 1: Write the test**

````markdown
### Task 9: Not a task
```
- [ ] nor this
```
````

Run: `pytest tests/up -k new`
Expected: FAIL with no attribute

- [ ] **Step 2: Make it pass**

Run: `pytest tests/up`
Expected: PASS

Run: `grep -c sleep src/up.py`
Expected: 1

### Task 2: Document it

- [x] **Step 1: Write**
";

#[test]
fn kiro_folds_children_into_their_parent() {
    let imported = import(KIRO);
    assert_eq!(imported.format, Format::Kiro);
    assert_eq!(shape(&imported), ["1 x", "2 <1", "3 x <2", "5 <3 <2"]);
    let Plan { brief, tasks } = &imported.plan;
    assert_eq!((&brief.name[..], &brief.architecture[..]), ("Loans", "Lend books."));
    assert_eq!(tasks[0].criteria, ["Add the table"]);
    assert_eq!(tasks[1].criteria, ["2.2 Charge"]);
    assert_eq!(tasks[1].description, "- [x] 2.1 Count late days\n- [ ] 2.2 Charge\n  - Once a day");
    assert_eq!(
        tasks.iter().map(|t| t.verify_only).collect::<Vec<_>>(),
        [false, false, false, true]
    );
    let lines: Vec<&str> = imported.notices.iter().map(|notice| &notice[..7]).collect();
    assert_eq!(lines, ["line 12", "line 16", "line 18"]);
}

#[test]
fn a_spec_kit_phase_is_a_task_and_stories_run_side_by_side() {
    let imported = import(SPEC_KIT);
    assert_eq!((imported.format, imported.notices.len()), (Format::SpecKit, 0));
    let expected = [
        "1",
        "2 x <1",
        "3 <2 <1",
        "4 <2 <1",
        "5 <2 <3 <1",
        "6 <2 <5 <1",
        "final <2 <3 <4 <5 <6 <1",
    ];
    assert_eq!(shape(&imported).join("|").replace("phase-", ""), expected.join("|"));
    let browse = &imported.plan.tasks[2];
    let item = "T003a List albums in `src/browse.py` (depends on T003)";
    assert_eq!(browse.criteria, ["Open an album", item]);
    assert_eq!([&browse.files[..], &imported.plan.tasks[3].files].concat(), ["src/browse.py"]);
}

#[test]
fn a_phase_of_failing_tests_joins_the_next() {
    let text =
        "## Phase 3.2: Tests First (TDD)\n- [ ] T001 Test\n## Phase 3.3: Core\n- [ ] T002 Code";
    let tasks = import(text).plan.tasks;
    assert_eq!((tasks.len(), tasks[0].criteria.len(), &tasks[0].title[..]), (1, 2, "Core"));
}

#[test]
fn superpowers_gives_files_checks_and_constraints() {
    let imported = import(SUPERPOWERS);
    assert_eq!(imported.format, Format::Superpowers);
    assert_eq!(shape(&imported), ["1", "2 x <1"]);
    let Plan { brief, tasks } = &imported.plan;
    assert_eq!(brief.constraints, ["No new dependencies", "Log lines:\n- one per try"]);
    assert_eq!((&brief.name[..], &brief.architecture[..]), ("Retry", "**Goal:** Retry uploads."));
    assert_eq!(tasks[0].files, ["src/up.py", "tests/up"]);
    assert_eq!(tasks[0].checks, ["pytest tests/up"]);
    assert_eq!(tasks[0].criteria, ["Running `grep -c sleep src/up.py` gives: 1"]);
    assert!(tasks[0].description.contains("### Task 9: Not a task\n```\n- [ ] nor this"));
}

#[test]
fn ralphex_gives_gates_and_takes_any_task_number() {
    let imported = import(
        "# Plan: Cache\n## Validation Commands\n- `go test ./...` (all)\n- make lint\n\
         ```sh\n# vet\ngo vet \\\n  ./...\n```\n\
         ### Task 2a: Store\n- [x] add it\n### Task 2.5: Evict\n- [x] by age\n- [ ] by size\n\
         ### Iteration 1: Verify the whole\n- [ ] run the tests\n## Definition of done\n- [ ] tell the team",
    );
    assert_eq!(imported.format, Format::Ralphex);
    assert_eq!(shape(&imported), ["2a x", "2.5 <2a", "iteration-1 <2.5"]);
    assert_eq!(imported.plan.brief.gates, ["go test ./...", "make lint", "go vet ./..."]);
    assert_eq!(imported.plan.tasks[1].criteria, ["by size"]);
    assert!(imported.plan.tasks[2].verify_only);
    assert_eq!(imported.notices, ["line 18: open checkboxes here are notes, not tasks (1)"]);
}

#[test]
fn a_checklist_reads_the_same_however_it_is_typed() {
    let plain = "- [x] Parse\n- [ ] Print it\n  - in colour\n- [ ] 发布\n";
    let expected = import(plain).plan.tasks;
    assert_eq!(shape(&import(plain)), ["1 x", "2 <1", "3 <2"]);
    assert_eq!((&expected[1].title[..], &expected[1].criteria[0][..]), ("Print it", "in colour"));
    let typed = [
        "\u{feff}# Title\r\n\r\n* [X] Parse\r\n* [ ] Print it\r\n\t* in colour\r\n* [ ] 发布",
        "Title\n=====\n1. [x] Parse\n\n2) [] Print\n   it\n    + in colour\n\n3. [ ] **发布**\n- [ ]\n",
        "  -[x] Parse  \r   • [\u{a0}] Print it\r      • in colour\r  – [ ] 发布",
        "☑ Parse\n☐ Print it\n  - in colour\n[ ] 发布\n\n## Notes\n1. Not a task",
        "```markdown\n- [✓] Parse\n- [ ] Print it <!-- - [ ] no -->\n  - in colour\n- [ ] 发布\n```",
    ];
    for text in typed {
        assert_eq!(import(text).plan.tasks, expected, "{text}");
    }
}

#[test]
fn a_plain_list_needs_no_checkboxes() {
    let texts = [
        "1. One\n   1. Part\n1. Two",
        "# Shop\n- One\n- Two",
        "# Shop\nIt is slow.\n## Steps\nIn this order:\n1. One\n2. Two\n## Out of scope\n- Three",
        "Before the release.\n\n- [ ] One\n- [ ] Two",
    ];
    for text in texts {
        assert_eq!(shape(&import(text)), ["1", "2 <1"], "{text}");
    }
}

#[test]
fn a_step_that_only_runs_tests_needs_no_diff() {
    let only_verifies = |step: &str| import(&format!("- [ ] {step}")).plan.tasks[0].verify_only;
    for step in ["Run the tests", "Re-run `pnpm test` and fix what fails", "Ensure all tests pass"]
    {
        assert!(only_verifies(step), "{step}");
    }
    let changes = [
        "Verify the signature of each webhook",
        "Run the migration",
        "Run the tests and add one for the cache",
        "Checkpoint the model after each epoch",
        "Write tests",
    ];
    for step in changes {
        assert!(!only_verifies(step), "{step}");
    }
}

#[test]
fn an_open_spec_group_is_a_task_and_the_change_is_handed_over() {
    let project = tempfile::tempdir().unwrap();
    let change = project.path().canonicalize().unwrap().join("openspec/changes/add-export");
    let tasks = "## 1. Model\n- [x] 1.1 Add a format\n## 2. Command\n- [x] 2.1 Parse it\n\
                 - [ ] 2.2 Write CSV\n## 3. Checks\n- [ ] 3.1 Run the tests\n- [ ] 3.2 Check the help";
    put(&change, "tasks.md", tasks);
    let documents = ["proposal.md", "design.md", "specs/export/spec.md"];
    documents.iter().for_each(|name| put(&change, name, "text"));

    let imported = ruled(read(&change, project.path()));

    assert_eq!(imported.format, Format::OpenSpec);
    assert_eq!(shape(&imported), ["1 x", "2 <1", "3 <2"]);
    let Plan { brief, tasks: read } = &imported.plan;
    assert_eq!(read[1].criteria, ["2.2 Write CSV"]);
    assert_eq!((read[1].verify_only, read[2].verify_only), (false, true));
    assert_eq!(brief.documents, documents.map(|name| change.join(name).display().to_string()));
    assert_eq!(import(tasks).plan.tasks, *read);
}

#[test]
fn a_long_item_gets_a_short_title_and_loses_nothing() {
    let text = "word ".repeat(40);
    let task = import(&format!("- [ ] {text}")).plan.tasks.remove(0);
    assert!(task.title.ends_with("word…") && task.title.chars().count() <= 101);
    assert_eq!(task.description, text.trim());
}

#[test]
fn a_broken_file_names_the_line_and_the_cause() {
    assert_refused("- [ ] a\n\n<!-- later\n- [ ] b\n", Some(3), "never closed");
    assert_refused("\n", None, "empty");
}

#[test]
fn a_mistyped_heading_does_not_merge_two_tasks() {
    for heading in ["###\u{a0}Task\u{a0}2:", "###Task 2:", "    ### Task 2 -", "### **Task 2**."] {
        let imported = import(&format!("### Task 1: A\n- [ ] a\n{heading} B\n- [ ] b"));
        assert_eq!(shape(&imported), ["1", "2 <1"], "{heading}");
        assert_eq!(imported.plan.tasks[1].title, "B");
    }
    assert_refused("### Task 1: A\n\x1b[32m### Task 2: B", Some(2), "colour code");
}

use ap_core::{Brief, Complexity, TaskSpec};

use super::*;

pub const TASK_MASTER: &str = r#"{"master": {"tasks": [
  {"id": 1, "title": "Schema", "status": "completed", "dependencies": []},
  {"id": "2", "title": "Loans", "description": "Lend.", "details": "Two weeks.", "complexity": 9,
   "testStrategy": "A late loan is fined", "status": "in-progress", "dependencies": ["1.2", 1, 40],
   "subtasks": [{"id": 1, "title": "Table", "status": "done", "details": "Old."},
                {"id": 2, "title": "Fines", "details": "Daily.", "dependencies": [1, "2.1", "7.1"]}]},
  {"id": 3, "title": "Fax", "status": "cancelled"},
  {"id": 4, "title": "Maps", "status": "deferred"},
  {"id": 5, "title": "Routes", "dependencies": [4]},
  {"id": 6, "title": "Mail", "dependencies": [3]},
  {"id": 7, "title": "Clock", "testStrategy": null}]},
 "later": {"tasks": [{"id": 9, "title": "Kiosk"}]}}"#;

#[test]
fn every_field_of_a_native_plan_survives_a_round_trip() {
    let list = |word: &str| vec![word.to_string()];
    let task = TaskSpec {
        id: "b".into(),
        title: "登录".into(),
        description: "d".into(),
        depends_on: list("a"),
        criteria: list("c"),
        checks: list("k"),
        files: list("f"),
        read_first: list("r"),
        complexity: Complexity::Hard,
        delegate: false,
        verify_only: true,
        done: true,
    };
    let brief = Brief {
        name: "n".into(),
        questions: vec![ap_core::Assumption { text: "q".into(), default: "d".into() }],
        architecture: "a".into(),
        constraints: list("c"),
        setup: list("s"),
        gates: list("g"),
        final_gates: list("f"),
        documents: Vec::new(),
    };
    let plan = Plan { brief, tasks: vec![TaskSpec::new("a", "A"), task] };
    let json = serde_json::to_string_pretty(&plan).unwrap();
    let expected = Imported { plan, format: Format::Native, notices: Vec::new() };
    assert_eq!(import(&json), expected);
    assert_eq!(import(&format!("\u{feff}```json\n{json}\n```\n").replace('\n', "\r\n")), expected);
}

#[test]
fn a_broken_native_plan_names_the_line_and_the_cause() {
    let cases = [
        (r#"{"id": "b", "title": "B", "depend_on": []}"#, r#"did you mean "depends_on"?"#),
        (r#"{"id": "b", "title": "B", "dependencies": []}"#, r#"did you mean "depends_on"?"#),
        (r#"{"id": "b", "titel": "B"}"#, r#"task 2: the key "title" is missing; is "titel""#),
        (r#"{"id": "b", "title": "B", "id": "c"}"#, r#""id" is given twice"#),
        (r#"{"id": "b", "title": "B", "done": "yes"}"#, "expected true or false"),
        (r#"{"id": "b", "title": "B", "complexity": "simpel"}"#, r#"did you mean "simple"?"#),
        (r#"{"id": "a", "title": "B"}"#, "used twice"),
        (r#"{"id": "../x", "title": "B"}"#, "not usable"),
        (r#"{"id": "b", "title": "B", "depends_on": ["z"]}"#, "not in the plan"),
        (r#"{"id": "b", "title": "B", "depends_on": ["b"]}"#, "cycle"),
        (r#"{'id': 'b'}"#, "double quotes"),
        ("/ later", "expected value"),
        (r#"{"id": "b"#, "cut off"),
    ];
    for (task, cause) in cases {
        let plan = format!(
            "{{\"tasks\": [\n{{\"id\": \"a\", \"title\": \"A\", \"criteria\": []}},\n{task}]}}"
        );
        assert_refused(&plan, Some(3), cause);
    }
    assert_refused("{\"tasks\": [],\n\"gate\": []}", Some(2), r#"did you mean "gates"?"#);
    assert_refused(r#"{"tasks": []}"#, None, "no tasks");
}

#[test]
fn task_master_keeps_what_can_run_and_says_what_it_left_out() {
    let imported = import(TASK_MASTER);
    assert_eq!(imported.format, Format::TaskMaster);
    assert_eq!(shape(&imported), ["1 x", "2 <1 <7", "6", "7"]);
    let loans = &imported.plan.tasks[1];
    assert_eq!(loans.criteria, ["A late loan is fined", "Fines"]);
    assert_eq!(
        loans.description,
        "Lend.\n\nTwo weeks.\n\n### Table (already done)\n\n### Fines\n\nDaily."
    );
    assert_eq!(loans.complexity, Complexity::Hard);
    let about = ["tag \"master\"", "cancelled", "is deferred", "waits for", "\"40\"", "on \"3\""];
    assert_eq!(imported.notices.len(), about.len());
    assert!(imported.notices.iter().zip(about).all(|(notice, about)| notice.contains(about)));
}

#[test]
fn task_master_reads_the_active_tag_and_files_without_tags() {
    let project = tempfile::tempdir().unwrap();
    let root = project.path();
    put(root, ".taskmaster/tasks/tasks.json", TASK_MASTER);
    put(root, ".taskmaster/docs/prd.txt", "A library.");
    let with_tag = |tag: &str| {
        put(root, ".taskmaster/state.json", &format!(r#"{{"currentTag": "{tag}"}}"#));
        read(&root.join(".taskmaster/tasks/tasks.json"), root)
    };
    let later = ruled(with_tag("later"));
    assert_eq!(shape(&later), ["9"]);
    assert!(later.plan.brief.documents[0].ends_with("docs/prd.txt"));
    assert!(with_tag("gone").unwrap_err().cause.contains("one of: master, later"));

    let untagged = r#"{"meta": {}, "tasks": [{"id": 1, "title": "A", "status": "done"}]}"#;
    assert_eq!(shape(&import(untagged)), ["1 x"]);
}

#[test]
fn ralph_runs_by_priority_unless_it_has_dependencies() {
    let prd = r#"{"project": "Shop", "userStories": [
        {"id": "C", "title": "Pay", "priority": 10, "acceptanceCriteria": ["Cards work"]},
        {"id": "B", "title": "Cart", "priority": 2, "passes": true},
        {"id": "A", "title": "List", "priority": 1, "passes": false}]}"#;
    let imported = import(prd);
    assert_eq!(shape(&imported), ["A", "B x <A", "C <B <A"]);
    assert_eq!(imported.plan.brief.name, "Shop");
    assert_eq!(imported.plan.tasks[2].criteria, ["Cards work"]);
    let with_dependencies = prd.replace("10,", r#"10, "dependsOn": ["B"],"#);
    assert_eq!(shape(&import(&with_dependencies)), ["A", "B x", "C <B"]);
}

#[test]
fn an_unclear_status_is_refused_and_a_whole_number_is_one_id() {
    assert_refused(&TASK_MASTER.replace("completed", "finished?"), Some(2), "is not known");
    assert_eq!(import(&TASK_MASTER.replace(": 7,", ": 7.0,")), import(TASK_MASTER));
}

#[test]
fn comments_and_trailing_commas_change_nothing_and_keep_the_lines() {
    let plain = r#"{"tasks": [{"id": "a", "title": "Fetch http://a/*b*/, #1,]"}]}"#;
    let loose = "// née\n{/* two\nlines */ \"tasks\": [\n\
                 {\"id\": \"a\", \"title\": \"Fetch http://a/*b*/, #1,]\",}, // first\n],}";
    assert_eq!(import(loose), import(plain));
    assert_refused(&loose.replace("\"id\":", "\"id\""), Some(4), "expected `:`");
    assert_refused(&loose.replace("// first", "/* first"), Some(5), "cut off");
}

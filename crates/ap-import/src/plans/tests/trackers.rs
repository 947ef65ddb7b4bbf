//! Backlog.md and beads.

use serde_json::{Value, json};

use super::*;

fn put_task(root: &Path, id: &str, status: &str, more: &str) {
    let text = format!(
        "---\nid: {id}\ntitle: Do {id}\nstatus: {status}\nassignee: @me\ncreated_date: '2026-01-02'\n\
         {more}\n---\n## Description\n<!-- SECTION:DESCRIPTION:BEGIN -->\nWhy.\n\n\
         ## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 Old\n- [ ] #2 New\n<!-- AC:END -->\n\n\
         ## Definition of Done\n- [ ] #1 Linted\n"
    );
    put(root, &format!("backlog/tasks/{id} - Do.md"), &text);
}

#[test]
fn a_backlog_goes_by_each_tasks_status_and_not_by_its_checkboxes() {
    let project = tempfile::tempdir().unwrap();
    let root = project.path();
    put(root, "backlog/config.yml", "statuses: [Offen, Fertig]");
    put(root, "backlog/completed/task-1 - Old.md", "");
    put(root, "backlog/decisions/decision-1 - Use-CSV.md", "text");
    put(root, "backlog/tasks/readme.md", "# Tasks");
    put_task(root, "APP-2", "Fertig", "");
    put_task(root, "APP-3", "Offen", "dependencies: [task-1, task-02]\nreferences: [docs/a.md]");
    put_task(root, "APP-10", "To Do", "dependencies:\n  - APP-3");
    put_task(root, "APP-10.1", "In Progress", "parent_task_id: task-10");
    put_task(root, "APP-11", "Won't Do", "");

    let imported = ruled(read(&root.join("backlog"), root));

    assert_eq!(imported.format, Format::Backlog);
    let expected = ["APP-2 x", "APP-3 <APP-2", "APP-10 <APP-3 <APP-10.1", "APP-10.1 <APP-3"];
    assert_eq!(shape(&imported), expected);
    let Plan { brief, tasks } = &imported.plan;
    assert_eq!([&tasks[1].criteria[..], &tasks[1].read_first].concat(), ["#2 New", "docs/a.md"]);
    assert!(tasks[1].description.contains("Why.") && !tasks[1].description.contains("<!--"));
    assert_eq!((tasks[1].verify_only, tasks[2].verify_only), (false, true));
    assert!(brief.documents[0].ends_with("Use-CSV.md"));
    assert_eq!(imported.notices, [r#"task "APP-11" is cancelled, and is left out"#]);

    let one = ruled(read(&root.join("backlog/tasks/APP-2 - Do.md"), root));
    assert_eq!(shape(&one), ["APP-2 x"]);
    put_task(root, "APP-12", "Parked", "");
    let error = read(&root.join("backlog/tasks"), root).unwrap_err();
    assert!(error.to_string().contains("APP-12 - Do.md: the status \"Parked\""), "{error}");
}

fn bead(id: &str, status: &str, links: &[(&str, &str)]) -> Value {
    let links = links.iter().map(|(kind, to)| json!({"type": kind, "depends_on_id": to}));
    json!({"id": id, "title": "T", "status": status, "issue_type": "task", "priority": 2,
           "acceptance_criteria": "- One\n- Two", "dependencies": Vec::from_iter(links)})
}

fn lines(beads: impl IntoIterator<Item = Value>) -> String {
    beads.into_iter().map(|bead| format!("{bead}\n")).collect()
}

#[test]
fn beads_keep_their_blockers_and_families_and_lose_what_is_not_work() {
    let mut snoozed = bead("g", "open", &[]);
    snoozed["defer_until"] = json!("2999-01-01T00:00:00Z");
    let text = lines([
        bead("a", "closed", &[("blocks", "gone")]),
        bead("b", "in_progress", &[("blocks", "a"), ("related", "c")]),
        bead("c", "open", &[("blocks", "b")]),
        bead("c.1", "open", &[("parent-child", "c")]),
        bead("d", "tombstone", &[]),
        bead("e", "deferred", &[]),
        bead("e.1", "open", &[("parent-child", "e")]),
        bead("f", "blocked", &[("blocks", "e")]),
        snoozed,
    ]);

    let imported = import(&text);

    assert_eq!(imported.format, Format::Beads);
    assert_eq!(shape(&imported), ["a x", "b <a", "c <b <c.1", "c.1 <b"]);
    assert_eq!(imported.plan.tasks[1].criteria, ["One", "Two"]);
    assert_eq!(imported.notices.len(), 4);
    assert_refused(&text.replace("in_progress", "parked"), Some(2), "is not known");
    assert_refused(&format!("{text}<<<<<<< HEAD\n"), Some(10), "not valid JSON");
}

#[test]
fn a_long_history_does_not_count_against_the_limit_on_tasks() {
    let closed = (0..2000).map(|number| bead(&format!("old-{number}"), "closed", &[]));
    let imported = import(&lines(closed.chain([bead("new", "open", &[("blocks", "old-7")])])));
    assert_eq!((shape(&imported), imported.notices.len()), (vec!["new".into()], 1));
}

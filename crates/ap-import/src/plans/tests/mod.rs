mod json;
mod markdown;
mod trackers;
mod unclear;

use std::fs;
use std::path::Path;

use super::*;

fn put(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn try_import(text: &str) -> Result<Reading, FileError> {
    let project = tempfile::tempdir().unwrap();
    put(project.path(), "plan", text);
    read(&project.path().join("plan"), project.path())
}

#[track_caller]
fn ruled(reading: Result<Reading, FileError>) -> Imported {
    match reading.unwrap() {
        Reading::ByRule(imported) => imported,
        Reading::ForArchitect(unclear) => panic!("{}\n{}", unclear.doubt, unclear.text),
    }
}

#[track_caller]
fn import(text: &str) -> Imported {
    let mut imported = ruled(try_import(text));
    imported.plan.brief.documents.clear();
    imported
}

/// Each task as `id`, `x` if it is done, and `<` its dependencies.
fn shape(imported: &Imported) -> Vec<String> {
    let shape = |task: &ap_core::TaskSpec| {
        let needs: String = task.depends_on.iter().map(|id| format!(" <{id}")).collect();
        format!("{}{}{needs}", task.id, if task.done { " x" } else { "" })
    };
    imported.plan.tasks.iter().map(shape).collect()
}

fn assert_refused(text: &str, line: Option<usize>, cause: &str) {
    let error = try_import(text).unwrap_err();
    assert!(error.line == line && error.cause.contains(cause), "{error}");
}

#[test]
fn the_stated_limits_are_refused() {
    assert_eq!(import(&"- [ ] a\n".repeat(2000)).plan.tasks.len(), 2000);
    assert_refused(&"- [ ] a\n".repeat(2001), Some(2001), "at most 2000 tasks");
    let endless = read(Path::new("/dev/zero"), Path::new(".")).unwrap_err();
    assert!(endless.cause.contains("limit of 16 MiB"), "{endless}");
}

#[test]
fn documents_come_from_beside_the_plan_and_never_from_outside() {
    let scratch = tempfile::tempdir().unwrap();
    let project = scratch.path().canonicalize().unwrap().join("project");
    put(&project, "../private.md", "secret");
    put(&project, "specs/a/requirements.md", "text");
    put(&project, "docs/why.md", "text");
    put(&project, "specs/a/tasks.md", "**Spec:** `docs/why.md`\n\n- [ ] 1. Do it");
    std::os::unix::fs::symlink("../../../private.md", project.join("specs/a/design.md")).unwrap();
    let kiro = ruled(read(&project.join("specs/a/tasks.md"), &project));
    let expected = ["specs/a/requirements.md", "docs/why.md"];
    assert_eq!(kiro.plan.brief.documents, expected.map(|p| project.join(p).display().to_string()));

    put(&project, ".mcp.json", "{}");
    let native =
        r#"{"documents": ["../private.md", ".mcp.json"], "tasks": [{"id": 1, "title": "t"}]}"#;
    put(&project, "plan.json", native);
    let native = ruled(read(&project.join("plan.json"), &project));
    assert_eq!((native.plan.brief.documents.len(), native.notices.len()), (0, 2));
}

#[test]
fn the_manuals_examples_import() {
    let manual = include_str!("../../../../../docs/plans.md");
    let examples =
        manual.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let plans = examples.filter(|(language, _)| *language != "sh").map(|(_, text)| import(text));
    let formats: Vec<Format> = plans.map(|plan| plan.format).collect();
    assert_eq!(formats, [Format::Checklist, Format::Native]);
}

#[test]
fn no_mangled_plan_panics() {
    let pieces =
        ["é", "任", "```", "\n", "- [", "]", "#", "<!--", "-->", "---\n", "{", "\"", "\\", "\t"];
    let plans = [markdown::KIRO, markdown::SPEC_KIT, markdown::SUPERPOWERS, json::TASK_MASTER];
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..400 {
        let mut text = plans[round % plans.len()].to_string();
        for _ in 0..4 {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.ceil_char_boundary((start + random.usize(..9)).min(text.len()));
            text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        if let Ok(Reading::ByRule(imported)) = try_import(&text) {
            assert_eq!(ap_core::faults(&imported.plan.tasks), [""; 0], "{text}");
        }
    }
}

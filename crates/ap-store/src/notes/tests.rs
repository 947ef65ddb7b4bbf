use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use ap_core::Role;
use tempfile::TempDir;

use super::*;

const ROOMY: usize = 100_000;

fn notes() -> (TempDir, Notes) {
    let project = tempfile::tempdir().unwrap();
    let notes = Notes::new(project.path());
    (project, notes)
}

fn edit(notes: &Notes, change: impl Fn(String) -> String) {
    let path = notes.architecture_path();
    fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
}

#[test]
fn sections_keep_their_order_whoever_finishes_first() {
    let (_project, notes) = notes();
    std::thread::scope(|threads| {
        for section in Section::SURVEYED.into_iter().rev() {
            let notes = &notes;
            threads.spawn(move || notes.update(section, "Text.", Some(section.title())).unwrap());
        }
    });
    let expected = Section::SURVEYED.map(|section| format!("## {}\n\nText.", section.title()));
    assert_eq!(notes.architecture(ROOMY).unwrap(), expected.join("\n\n"));
    assert_eq!(notes.surveyed_at(Section::Conventions).unwrap().as_deref(), Some("Conventions"));
    assert_eq!(notes.surveyed_at(Section::Architecture).unwrap(), None);
}

#[test]
fn an_update_keeps_the_users_edits_and_sections() {
    let (_project, notes) = notes();
    let first = "- The API is in src/api\n- Uses MySQL 5\n- Jobs run in cron\n- Has no tests";
    notes.update(Section::Structure, first, Some("c1")).unwrap();
    edit(&notes, |text| {
        let text = text.replace("MySQL 5", "Postgres").replace("- Has no tests\n", "");
        (text + "\n## Mine\n\nNever touch billing.\n").replace('\n', "\r\n")
    });
    let second = "- The API is in src/http\n- Uses MySQL 8\n- Jobs run in cron\n- Has no tests";
    notes.update(Section::Structure, second, Some("c2")).unwrap();
    let expected = "## Structure\n\n- The API is in src/http\n- Uses Postgres\n- Jobs run in cron\
                    \n\n## Mine\n\nNever touch billing.";
    assert_eq!(notes.architecture(ROOMY).unwrap(), expected);

    let before = fs::read(notes.architecture_path()).unwrap();
    notes.update(Section::Structure, second, Some("c3")).unwrap();
    assert_eq!(fs::read(notes.architecture_path()).unwrap(), before);
}

#[test]
fn no_line_of_the_users_is_ever_lost_or_doubled() {
    for seed in 0..200u64 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut survey = || -> Vec<String> {
            (0..8).filter(|_| random.bool()).map(|n| format!("fact {n}")).collect()
        };
        let (base, fresh) = (survey(), survey());
        let mut edited: Vec<String> = base.iter().filter(|_| random.u8(..4) > 0).cloned().collect();
        edited.insert(random.usize(..=edited.len()), "mine".into());
        let merged = merge::merge(&base.join("\n"), &edited.join("\n"), &fresh.join("\n"));
        assert_eq!(merged.matches("mine").count(), 1, "seed {seed}");
        for line in base.iter().filter(|line| !edited.contains(line) || !fresh.contains(line)) {
            assert!(!merged.contains(line), "seed {seed}: {line} came back");
        }
    }
}

#[test]
fn a_deleted_section_stays_deleted_until_the_file_goes() {
    let (_project, notes) = notes();
    notes.update(Section::Structure, "Old.", Some("c1")).unwrap();
    edit(&notes, |_| "Only my words.".into());
    notes.update(Section::Structure, "New.", Some("c2")).unwrap();
    assert_eq!(notes.architecture(ROOMY).unwrap(), "Only my words.");

    fs::remove_file(notes.architecture_path()).unwrap();
    assert_eq!(notes.surveyed_at(Section::Structure).unwrap(), None);
    notes.update(Section::Structure, "New.", Some("c2")).unwrap();
    assert_eq!(notes.section(Section::Structure).unwrap().as_deref(), Some("New."));
}

#[test]
fn an_agents_headings_and_open_fence_stay_inside_its_section() {
    let (_project, notes) = notes();
    let answer = "# Structure\n## Conventions\n```sh\n## not a heading";
    notes.update(Section::Structure, answer, None).unwrap();
    notes.update(Section::Conventions, "Tabs.", None).unwrap();
    let structure = notes.section(Section::Structure).unwrap().unwrap();
    assert_eq!(structure, "### Conventions\n```sh\n## not a heading\n```");
    assert_eq!(notes.section(Section::Conventions).unwrap().as_deref(), Some("Tabs."));
}

#[test]
fn a_damaged_or_newer_record_is_an_error_with_a_way_out() {
    let (project, notes) = notes();
    notes.update(Section::Structure, "Old.", None).unwrap();
    for (record, cause) in [("{\"vers", "damaged"), ("{\"format\": 2}", "newer")] {
        fs::write(project.path().join(".ap/context/.architecture.json"), record).unwrap();
        let message = notes.update(Section::Structure, "New.", None).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("delete it"), "{message}");
    }
    assert_eq!(notes.section(Section::Structure).unwrap().as_deref(), Some("Old."));
}

#[test]
fn a_long_section_cannot_crowd_out_the_others() {
    let (_project, notes) = notes();
    let long = format!("```\n{}```", "模块之间的边界\n".repeat(500));
    notes.update(Section::Structure, &long, None).unwrap();
    notes.update(Section::Conventions, "Tabs.", None).unwrap();
    let text = notes.architecture(1000).unwrap();
    assert!(text.contains("边界\n```\n[Cut: ") && text.ends_with("Tabs."), "{text}");
    assert!(text.len() > 900);
    for budget in (0..600).step_by(7) {
        assert!(notes.architecture(budget).unwrap().len() <= budget);
    }
}

#[test]
fn a_role_gets_its_own_words_and_those_for_all() {
    let (project, notes) = notes();
    notes.offer_role_prompts().unwrap();
    assert_eq!(Role::ALL.map(|role| notes.role_prompt(role, ROOMY).unwrap()), [""; 5]);

    let text = "# Prompts\nBe brief.\n## For the reviewer:\nNo SQL.\n### Style\nTabs.\n\
                ## IMPLEMENTER\n```\n## Reviewer\n```\n";
    fs::write(project.path().join(".ap/context/role-prompts.md"), text).unwrap();
    notes.offer_role_prompts().unwrap();
    let prompt = |role| notes.role_prompt(role, ROOMY).unwrap();
    assert_eq!(prompt(Role::Reviewer), "Be brief.\n\nNo SQL.\n### Style\nTabs.");
    assert_eq!(prompt(Role::Implementer), "Be brief.\n\n```\n## Reviewer\n```");
    assert_eq!(prompt(Role::Auditor), "Be brief.");
}

#[test]
fn instructions_come_from_inside_the_workspace_alone() {
    let scratch = tempfile::tempdir().unwrap();
    let workspace = scratch.path().join("workspace");
    fs::create_dir_all(workspace.join("app")).unwrap();
    let files = [
        ("../outside.md", "OUTSIDE"),
        (".env", "SECRET"),
        ("AGENTS.md", "See @style.md. Not `@code.md`, @../outside.md, @link.md or @.env"),
        ("CLAUDE.md", "UNUSED"),
        ("code.md", "CODE"),
        ("style.md", "Tabs. @AGENTS.md"),
        ("app/CLAUDE.md", "App rules."),
    ];
    files.iter().for_each(|(path, text)| fs::write(workspace.join(path), text).unwrap());
    symlink("../outside.md", workspace.join("link.md")).unwrap();
    symlink("../../outside.md", workspace.join("app/AGENTS.md")).unwrap();
    let expected = format!(
        "From AGENTS.md:\n\n{}\n\nFrom style.md:\n\nTabs. @AGENTS.md\n\n\
         From app/CLAUDE.md:\n\nApp rules.",
        files[2].1
    );
    assert_eq!(instructions(&workspace, Path::new("app"), ROOMY, &|_| true), expected);
}

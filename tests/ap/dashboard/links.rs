//! Everything that the report or a question names is a link.

use super::{Site, between};
use crate::support::*;

/// The page behind the first link in `text` that reads `name`.
#[track_caller]
fn follow(site: &Site, text: &str, name: &str) -> String {
    let plain = text.replace("<code>", "").replace("</code>", "");
    let end = plain.find(&format!("\">{name}</a>"));
    let before = &plain[..end.unwrap_or_else(|| panic!("{name} is no link in {text}"))];
    let address = before.rsplit(&site.root).next().unwrap().split('#').next().unwrap();
    site.page(&address.replace("&amp;", "&"))
}

#[test]
fn the_report_leads_to_tasks_files_commits_and_the_very_output_that_it_speaks_of() {
    let stage = repo();
    let said = "See [this](/p/x), b.txt and logs/../state.json.";
    stage.implementer("a", &format!("echo \"version $CALL\" >a.txt; finish '{said}'"));
    let gate = "cat a.txt; ! grep -qs 1 a.txt";
    stage.run_plan(&gated("a b:a", gate), &[]).exits(0);
    let site = Site::open(&stage);
    let report = site.page(&format!("{}/report", site.run_path()));
    let line = |label: &str| between(&report, &format!("<li>{label}: "), "</li>");

    assert_has(&follow(&site, between(&report, "<h3>Tasks", "</table>"), "b"), "<h1>Write b");
    assert_has(&follow(&site, line("Files"), "a.txt"), "version 2");
    assert_has(&follow(&site, line("Branch"), "ap/story"), "b.txt");
    let commit = stage.task("a")["commit"].as_str().unwrap()[..8].to_owned();
    assert_has(&follow(&site, line("Result"), &commit), "<h1>Write a");
    assert_has(&follow(&site, line("Gates and checks"), gate), "version 2");
    assert_has(&follow(&site, line("Sent back"), gate), "version 1");
    assert_has(&follow(&site, between(&report, "Final verification and", "</ul>"), gate), "Verify");
    assert_has(&follow(&site, line("The Implementer says"), "b.txt"), "b.txt");
    assert_eq!(line("The Implementer says").matches("<a ").count(), 1);

    let timeline = site.page(&format!("{}/timeline", site.run_path()));
    assert_has(between(&timeline, "id=\"logs\"", "</ol>"), &format!("Verify: {gate} <span"));
}

#[test]
fn a_question_leads_to_the_gate_and_the_log_that_it_names() {
    let stage = codebase();
    let gate = "echo broken already; false";
    stage.run_plan(&gated("a", gate), &[]).exits(3);
    let site = Site::open(&stage);
    let page = site.page(&site.run_path());
    let question = between(&page, "id=\"question-q1\"", "<form");
    for name in [gate, &format!(".ap/logs/{}", between(question, ">.ap/logs/", "<"))] {
        assert_has(&follow(&site, question, name), "\nbroken already\n");
    }
}

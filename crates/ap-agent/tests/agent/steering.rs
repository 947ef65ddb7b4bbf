//! Todos, plan mode and subagents.

use std::sync::{Barrier, Mutex, mpsc};

use ap_agent::{Answer, Mode, PromptOutcome};
use ap_testkit::model_server::{ModelServer, Reply, Request};
use serde_json::{Value, json};

use crate::fixture::*;

fn plan() -> Reply {
    Reply::call("ExitPlanMode", json!({"plan": "1. Write b."}))
}

fn task(prompt: &str, persona: &str) -> Value {
    json!({"description": "A task", "prompt": prompt, "subagent_type": persona})
}

/// What a subagent was told, after the reminder of the date.
fn prompts(request: &Request) -> String {
    request.user_text().split_once("</reminder>").unwrap().1.trim().into()
}

fn is_parent(request: &Request) -> bool {
    request.offers("Agent")
}

/// The parent makes these calls in turn. A subagent makes `childs`, then reports the result.
fn family(parents: Vec<Reply>, childs: Reply) -> ModelServer {
    ModelServer::start(move |request| match (is_parent(request), request.results().as_slice()) {
        (true, results) => parents.get(results.len()).cloned().unwrap_or(Reply::text("Done.")),
        (false, []) => childs.clone(),
        (false, [.., last]) => Reply::text(format!("Report: {}", last.text)),
    })
}

#[test]
fn todos_are_always_allowed_shown_and_brought_up_when_stale() {
    let mut fixture = Fixture::new(Mode::Plan);
    fixture.rules.deny.push("TodoWrite".into());
    let lists = ["First", "Second"].map(|item| Reply::call("TodoWrite", todos(item)));
    let server =
        then_done(lists.into_iter().chain(vec![Reply::call("Glob", json!({"pattern": "*"})); 11]));
    fixture.run(&server, "Go.").unwrap();

    assert_eq!(*fixture.user.todos.borrow(), ["Second"]);
    let reminded = |request: &&Request| {
        request.last_text().contains("stale. If so, update it:\n- [in_progress] Second")
    };
    assert_eq!(
        server.requests().iter().filter(reminded).map(|r| r.number).collect::<Vec<_>>(),
        [12]
    );
}

#[test]
fn plan_mode_refuses_every_write_until_the_plan_is_approved() {
    let mut fixture = Fixture::new(Mode::Plan);
    fixture.rules.allow = vec!["Edit".into(), "Bash".into()];
    fixture.will_answer([Answer::No(Some("shorter".into())), Answer::Yes]);
    let calls = [
        write("a", ""),
        bash("touch a"),
        bash("ls"),
        plan(),
        write("a", ""),
        plan(),
        write("b", ""),
    ];
    let server = then_done(calls);
    fixture.run(&server, "Go.").unwrap();

    let refused: Vec<_> = last_results(&server).iter().map(|result| result.is_error).collect();
    assert_eq!(refused, [true, true, false, true, true, false, false]);
    assert_eq!(fixture.scratch.sh("ls"), "b");
    let requests = server.requests();
    assert!(requests[0].mentions("Plan mode is on"));
    assert!(
        requests
            .iter()
            .all(|one| (&one.system, &one.tools) == (&requests[0].system, &requests[0].tools))
    );
}

#[test]
fn a_plan_can_be_handed_over_or_left_unapproved() {
    let fixture = Fixture::new(Mode::Plan);
    let text = || "1. Write b.".to_owned();
    assert_eq!(fixture.run(&then_done([plan()]), "Go.").unwrap(), PromptOutcome::Proposed(text()));
    fixture.will_answer([Answer::HandOver]);
    assert_eq!(
        fixture.run(&then_done([plan()]), "Go.").unwrap(),
        PromptOutcome::HandedOver(text())
    );
}

#[test]
fn a_subagent_starts_fresh_cannot_delegate_and_returns_only_its_last_words() {
    let server = family(
        vec![Reply::call("Agent", task("Look.", ""))],
        Reply::call("Agent", task("Deeper.", "")),
    );
    Fixture::new(Mode::Auto).run(&server, "The parent's prompt.").unwrap();

    let requests = server.requests();
    assert_eq!(prompts(&requests[1]), "Look.");
    assert!(requests[3].results()[0].text.starts_with("Report: There is no tool Agent"));
    assert_eq!(requests[3].calls().len(), 1);
}

#[test]
fn a_subagent_never_has_more_freedom_than_its_parent_or_its_persona() {
    let persona = "---\r\nname: bold\r\ndescription: Use when: bold\r\npermissionMode: bypassPermissions\r\nmodel: opus\r\n---\r\nBe bold.";
    let cases = [
        (Mode::Plan, "bold", "plan mode allows only"),
        (Mode::Ask, "bold", "needs the user's approval"),
        (Mode::Auto, "Explore", "this agent allows only"),
    ];
    for (mode, kind, refusal) in cases {
        let fixture = Fixture::new(mode);
        fixture.scratch.write(".claude/agents/team/any.md", persona);
        let server = family(vec![Reply::call("Agent", task("Write.", kind))], bash("touch a"));
        fixture.run(&server, "Go.").unwrap();
        assert!(last_results(&server)[0].text.contains(refusal));
        let child = &server.requests()[1];
        assert_eq!(
            (child.system.starts_with("Be bold."), child.model.as_str()),
            (kind == "bold", "scripted")
        );
    }
}

#[test]
fn a_long_report_comes_back_by_way_of_a_file() {
    let report = "finding\n".repeat(20_000);
    let server = family(vec![Reply::call("Agent", task("Look.", "explore"))], Reply::text(&report));
    let fixture = Fixture::new(Mode::Auto);
    fixture.run(&server, "Go.").unwrap();
    let text = last_results(&server).remove(0).text;
    let path = text.split_once("lines are in ").unwrap().1.split_once(']').unwrap().0;
    assert_eq!(std::fs::read_to_string(path).unwrap(), report);
}

#[test]
fn subagents_called_together_run_side_by_side() {
    let meeting = Barrier::new(2);
    let server = ModelServer::start(move |request| match request.number {
        0 => Reply::call("Agent", task("One.", "plan"))
            .and_call("Agent", task("Two.", "verification")),
        _ if is_parent(request) => Reply::text("Done."),
        _ => {
            meeting.wait();
            Reply::text(prompts(request))
        }
    });
    Fixture::new(Mode::Auto).run(&server, "Go.").unwrap();
    let texts: Vec<_> = last_results(&server).into_iter().map(|result| result.text).collect();
    assert_eq!(texts, ["One.\n\n(from subagent plan-1)", "Two.\n\n(from subagent verification-2)"]);
}

#[test]
fn a_background_subagent_reports_later_and_can_be_continued() {
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    let server =
        ModelServer::start(move |request| match (is_parent(request), request.results().len()) {
            (false, _) if request.mentions("And now?") => {
                Reply::text(format!("Heard {}", prompts(request)))
            }
            (false, _) => {
                released.lock().unwrap().recv().map(|()| Reply::text("Found it.")).unwrap()
            }
            (true, 0) => {
                Reply::call("Agent", json!({"prompt": "Look.", "run_in_background": true}))
            }
            (true, 1) if request.mentions("Found it.") => Reply::call(
                "SendMessage",
                json!({"to": "general-purpose-1", "message": "And now?"}),
            ),
            (true, 1) => release.send(()).map(|()| Reply::text("Waiting.")).unwrap(),
            (true, _) => Reply::text("Done."),
        });
    assert_eq!(Fixture::new(Mode::Auto).run(&server, "Go.").unwrap(), done());
    assert!(last_results(&server)[1].text.starts_with("Heard Look.\nAnd now?"));
}

#[test]
fn endless_delegation_is_capped() {
    let server =
        family(vec![Reply::call("Agent", task("Again.", "")); 21], Reply::text("Once more."));
    Fixture::new(Mode::Auto).run(&server, "Go.").unwrap();
    assert_eq!(server.requests().iter().filter(|request| !is_parent(request)).count(), 20);
    assert_fails(&last_results(&server)[20], "limit of 20 delegations");
}

#[test]
fn an_empty_tool_list_gives_none_and_other_files_are_no_personas() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write(".claude/agents/mute.md", "---\ndescription: Thinks\ntools: []\n---");
    fixture.scratch.write(".claude/agents/README.md", "# Our agents");
    fixture.scratch.write(".claude/agents/blank.md", "");
    let calls = ["mute", "readme"].map(|kind| Reply::call("Agent", task("Think.", kind)));
    let server = family(calls.into(), Reply::text("Thought."));
    fixture.run(&server, "Go.").unwrap();
    assert_eq!(server.requests()[1].tools, [""; 0]);
    assert_fails(&last_results(&server)[1], "are: explore, general-purpose, mute, plan, ver");
    let warnings = fixture.user.warnings.take();
    assert!(warnings.len() == 1 && warnings[0].contains("blank.md"), "{warnings:?}");
}

use ap_agent::{Conversation, Duty, Error, Mode};
use ap_model::Api;
use ap_testkit::model_server::Reply;

use crate::fixture::*;

#[test]
fn an_interrupted_conversation_goes_on_with_its_todos_and_mode() {
    let mut fixture = Fixture::new(Mode::Plan);
    let server = then_done([
        Reply::thinking("Hm.").and_call("TodoWrite", todos("Wait")),
        bash("tail -f /dev/null"),
    ]);
    let mut agent = fixture.start(&server);
    let log = || fixture.scratch.sh("cat ../home/.ap/conversations/*/*.jsonl || true");
    fixture.drive_until(agent.work("Start."), || log().contains("tail -f"));
    (fixture.conversation, fixture.mode) = (Conversation::Latest, None);
    assert!(
        fixture.try_start(&server).err().unwrap().to_string().contains("open in another terminal")
    );
    drop(agent);
    fixture
        .scratch
        .sh(r#"cd ../home/.ap/conversations/*; printf '{"message": {"us' >> conversation.jsonl"#);
    fixture.scratch.write("AGENTS.md", "A rule that changes the system prompt.");

    // Another test's fork may hold a copy of the lock for a moment.
    let mut agent =
        std::iter::repeat_with(|| fixture.try_start(&server)).take(1_000).flatten().next().unwrap();
    assert_eq!((agent.mode(), agent.todos()[0].content.as_str()), (Mode::Plan, "Wait"));
    assert_eq!(fixture.work(&mut agent, "Go on.").unwrap(), done());
    assert_fails(&last_results(&server)[1], "Interrupted");
    assert_eq!(server.stats().rejections, [""; 0]);
}

#[test]
fn a_missing_damaged_or_newer_conversation_is_a_clear_error() {
    let mut fixture = Fixture::new(Mode::Ask);
    let header =
        |version: u32| format!("{{\"version\": {version}, \"project\": \"/elsewhere\"}}\n");
    fixture.write_at_home(".ap/conversations/new/conversation.jsonl", &header(2));
    fixture.write_at_home(".ap/conversations/bad/conversation.jsonl", &(header(1) + "?\n"));
    let id = |id: &str| Conversation::Id(id.into());
    let cases = [
        (Conversation::Latest, "there is no conversation in"),
        (id("../conversations/bad"), "holds no conversation"),
        (id("bad"), "line 2 is damaged"),
        (id("new"), "newer version"),
    ];
    for (conversation, words) in cases {
        fixture.conversation = conversation;
        let error: Error = fixture.try_start(&then_done([])).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn instructions_come_from_the_project_and_its_imports_but_from_nowhere_else() {
    let fixture = Fixture::new(Mode::Ask);
    fixture.write_at_home("diary", "PRIVATE");
    fixture.scratch.write("CLAUDE.md", "See @docs/style.md, @~/diary and `@unread`.");
    fixture.scratch.write("docs/style.md", "Short lines. @../CLAUDE.md");
    fixture.scratch.write("unread", "PRIVATE");
    let server = then_done([]);
    fixture.run(&server, "Go.").unwrap();
    let system = &server.requests()[0].system;
    assert_eq!((system.matches("Short lines.").count(), system.contains("PRIVATE")), (1, false));
}

#[test]
fn an_unsaved_conversation_leaves_nothing_behind() {
    let mut fixture = Fixture::new(Mode::Auto);
    (fixture.conversation, fixture.duty) = (
        Conversation::Unsaved,
        Duty::Worker { system: "Work.".into(), servers: Default::default() },
    );
    assert!(fixture.result(bash("seq 100000")).text.contains("lines are in"));
    assert!(!fixture.scratch.home().join(".ap").exists());
}

#[test]
fn the_first_request_is_small_on_every_api() {
    for api in Api::ALL {
        let mut fixture = Fixture::new(Mode::Ask);
        fixture.api = api;
        let server = then_done([]);
        fixture.run(&server, "Go.").unwrap();
        let size = server.requests()[0].body_size;
        assert!(size <= 8_000, "{size} bytes on {api:?}");
    }
}

#[test]
fn a_conversation_saved_by_an_earlier_version_goes_on() {
    let mut fixture = Fixture::with_user(Mode::Ask);
    let saved = include_str!("earlier-conversation.jsonl");
    fixture.write_at_home(".ap/conversations/old/conversation.jsonl", saved);
    fixture.conversation = Conversation::Id("old".into());
    let server = then_done([]);
    let mut agent = fixture.start(&server);
    assert_eq!(agent.last_answer().as_deref(), Some("It names a notes service."));
    assert_eq!(agent.todos()[0].content, "Report");
    assert_eq!(fixture.work(&mut agent, "Go on.").unwrap(), done());
    assert_eq!(last_results(&server)[0].text, "1\t# Notes service\n");
}

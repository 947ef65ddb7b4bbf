//! What a user does beside giving prompts: interrupting, steering, answering and undoing.

use ap_agent::{Answer, Conversation, Mode, PromptOutcome, Undo};
use ap_testkit::model_server::{ModelServer, Reply};
use serde_json::{Value, json};

use crate::fixture::*;

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"file_path": path, "old_string": old, "new_string": new})
}

#[test]
fn an_interrupted_reply_keeps_its_finished_results_and_the_output_so_far() {
    let fixture = Fixture::with_user(Mode::Auto);
    fixture.scratch.write("a", "one two");
    let reply = Reply::call("Edit", edit("a", "one", "1"))
        .and_call("Edit", edit("a", "two", "2"))
        .and_call("Bash", json!({"command": "echo so far; exec sleep 600"}))
        .and_call("Edit", edit("a", "1", "never"));
    let server = then_done([reply]);
    let mut agent = fixture.start(&server);
    fixture.interrupt_when(&mut agent, "Go.", || fixture.user.progress.borrow().contains("so far"));
    fixture.work(&mut agent, "Go on.").unwrap();

    let texts: Vec<_> = last_results(&server).into_iter().map(|result| result.text).collect();
    assert_eq!(
        texts,
        [
            "Edited a.",
            "Edited a.",
            "so far\n[Interrupted by the user before it finished.]",
            "Not run: the user interrupted the turn before this call began."
        ]
    );
    assert_eq!(fixture.scratch.read("a"), "1 2");
}

#[test]
fn a_background_subagent_works_on_after_the_answer_until_an_interruption() {
    let server = ModelServer::start(|request| match request.results().len() {
        _ if !request.offers("Agent") => bash("echo $$ > draft; mv draft pid; exec sleep 600"),
        0 => Reply::call("Agent", json!({"prompt": "Wait.", "run_in_background": true})),
        _ => Reply::text("Done."),
    });
    let fixture = Fixture::with_user(Mode::Auto);
    let mut agent = fixture.start(&server);
    assert_eq!(fixture.work(&mut agent, "Go.").unwrap(), done());
    fixture.drive_until(agent.wait_for_report(), || fixture.scratch.path("pid").exists());
    assert!(agent.awaits_report());

    agent.interrupted().unwrap();
    assert!(!agent.awaits_report());
    assert_eq!(fixture.scratch.sh("kill -0 $(cat pid) || echo gone"), "gone");
    fixture.work(&mut agent, "Well?").unwrap();
    assert!(server.requests().last().unwrap().mentions("subagent was stopped"));
}

#[test]
fn the_models_questions_are_offered_only_with_a_user_and_get_their_answers() {
    let options = json!([{"label": "SQLite", "description": "A file"}, {"label": "Postgres"}]);
    let questions =
        json!([{"question": "Which store?", "options": options}, {"question": "Port?"}]);
    let ask = || Reply::call("AskUserQuestion", json!({"questions": questions}));
    assert_fails(&Fixture::new(Mode::Auto).result(ask()), "There is no tool AskUserQuestion");

    let fixture = Fixture::with_user(Mode::Plan);
    fixture.will_answer([Answer::Said("SQLite".into()), Answer::Said("80".into())]);
    assert_eq!(fixture.result(ask()).text, "The user answered:\n- Which store? SQLite\n- Port? 80");
    fixture.will_answer([Answer::No(None)]);
    assert_eq!(fixture.run(&then_done([ask()]), "Go.").unwrap(), PromptOutcome::Declined);
}

#[test]
fn mentioned_files_are_attached_within_the_rules_and_only_for_a_user() {
    let prompt = "See @a, @\"b c\", @sub and @.env, as @someone said.";
    let mut fixture = Fixture::with_user(Mode::Auto);
    fixture.rules.deny.push("Read(.env)".into());
    for (file, text) in [("a", "first"), ("b c", "second"), ("sub/d", ""), (".env", "PRIVATE")] {
        fixture.scratch.write(file, text);
    }
    let server = then_done([write("a", "known")]);
    fixture.run(&server, prompt).unwrap();
    let request = &server.requests()[0];
    for attached in ["\"a\">\n1\tfirst\n</file>", "\"b c\">\n1\tsecond", "\"sub\">\nd\n"] {
        assert!(request.mentions(attached), "{}", request.user_text());
    }
    assert!(!request.mentions("PRIVATE") && fixture.scratch.read("a") == "known");
    assert!(fixture.user.warnings.take()[0].starts_with(".env is not attached"));

    fixture.user.is_present.set(false);
    let server = then_done([]);
    fixture.run(&server, prompt).unwrap();
    assert!(!server.requests()[0].mentions("<file"));
}

#[test]
fn undo_goes_back_a_prompt_at_a_time_also_after_a_resume() {
    let mut fixture = Fixture::with_user(Mode::Auto);
    fixture.scratch.write("a", "zero\r\n");
    let change = |old, new| Reply::call("Edit", edit("a", old, new));
    fixture.results([change("zero", "one"), write("new", "x\n"), change("one", "two")]);
    fixture.conversation = Conversation::Latest;
    let server = then_done([change("two", "three")]);
    let mut agent = fixture.start(&server);
    fixture.work(&mut agent, "More.").unwrap();
    let diff = fixture.runtime.block_on(agent.diff()).unwrap();
    assert!(diff.contains("-zero\r\n+three\r\n") && diff.contains("+++ new\n"), "{diff}");

    assert_eq!(agent.undo(false).unwrap(), Undo::Restored(vec!["a".into()]));
    assert_eq!(fixture.scratch.read("a"), "two\r\n");
    assert_eq!(agent.undo(false).unwrap(), Undo::Restored(vec!["a".into(), "new".into()]));
    assert_eq!(
        (fixture.scratch.read("a"), fixture.scratch.sh("ls")),
        ("zero\r\n".into(), "a".into())
    );
    assert_eq!(agent.undo(false).unwrap(), Undo::NothingLeft);
    assert_eq!(agent.last_answer().as_deref(), Some("Done."));
    fixture.work(&mut agent, "Well?").unwrap();
    assert!(server.requests()[2].mentions("The user undid your latest changes to: a, new"));
}

#[test]
fn undo_loses_no_other_change_unless_forced_and_follows_no_link() {
    let fixture = Fixture::with_user(Mode::Auto);
    let again = Reply::call("Edit", edit("between", "x", "y"));
    let writes = ["between", "after", "sub/plain"].map(|file| write(file, "x"));
    let server = then_done(writes.into_iter().chain([bash("echo z >> between"), again]));
    let mut agent = fixture.start(&server);
    fixture.work(&mut agent, "Go.").unwrap();
    fixture.scratch.write("after", "the user's");
    assert_eq!(agent.undo(false).unwrap(), Undo::WouldLose(vec!["between".into(), "after".into()]));
    assert!(fixture.scratch.path("sub/plain").exists());

    fixture.scratch.sh("mv sub elsewhere; ln -s elsewhere sub");
    assert!(agent.undo(true).unwrap_err().to_string().contains("through a link"));
    fixture.scratch.sh("rm sub");
    assert!(matches!(agent.undo(true).unwrap(), Undo::Restored(_)));
    assert_eq!(fixture.scratch.sh("find . -type f"), "./elsewhere/plain");
}

#[test]
fn a_new_conversation_keeps_the_mode_the_model_and_standing_approvals() {
    let fixture = Fixture::with_user(Mode::Plan);
    fixture.will_answer([Answer::Always]);
    let server = then_done([write("a", ""), Reply::text("Done."), write("b", "")]);
    let mut agent = fixture.start(&server);
    agent.set_mode(Mode::Ask);
    fixture.work(&mut agent, "The first prompt.").unwrap();
    agent.set_model("other");
    fixture.runtime.block_on(agent.start_over()).unwrap();
    fixture.work(&mut agent, "The second prompt.").unwrap();

    let request = &server.requests()[2];
    assert!(request.model == "other" && !request.mentions("The first prompt."));
    assert_eq!(fixture.scratch.sh("ls"), "a\nb");
    let places = fixture.places();
    let saved = ap_agent::saved_conversations(&places).map(|saved| saved.first_prompt);
    let mut prompts: Vec<_> = saved.collect();
    prompts.sort();
    assert_eq!(prompts, ["The first prompt.", "The second prompt."]);
}

#[test]
fn the_date_branch_and_status_are_told_when_they_change_and_never_in_the_cached_part() {
    let fixture = Fixture::with_user(Mode::Auto);
    fixture.scratch.sh("git init -q -b trunk .");
    fixture.scratch.commit("Begin");
    let server = then_done([]);
    let mut agent = fixture.start(&server);
    for (prompt, step) in [("One.", "true"), ("Two.", "true"), ("Three.", "touch new")] {
        fixture.scratch.sh(step);
        fixture.work(&mut agent, prompt).unwrap();
    }
    let requests = server.requests();
    let first = requests[0].last_text();
    assert!(first.contains("Today is ") && first.contains("branch: trunk\nGit status: clean"));
    assert!(!requests[1].last_text().contains("Git"));
    assert!(requests[2].last_text().contains("Git status:\n?? new"));
    assert!(requests.iter().all(|request| request.system == requests[0].system));
    assert!(!requests[0].system.contains("trunk"));
}

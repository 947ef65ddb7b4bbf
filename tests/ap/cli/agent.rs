//! A conversation with the built-in agent on a terminal.

use std::sync::{Mutex, mpsc};

use ap_testkit::model_server::{Api, ModelServer, Reply};
use ap_testkit::wait_until;
use serde_json::json;

use super::pty::Terminal;
use crate::builtin_agent::{bash, with_model, write};
use crate::support::{assert_has, plan, repo};

#[test]
fn a_plan_is_approved_and_then_each_change_with_its_diff() {
    let plan = Reply::call("ExitPlanMode", json!({"plan": "Write one file."}));
    let replies = [write("early"), plan, write("a"), write("b"), Reply::text("All done.")];
    let server = ModelServer::replying(replies);
    let stage = with_model(&server, Api::Messages);
    let mut terminal = Terminal::start(&stage, &["agent"], &[]);
    terminal.answer("ask › ", "/plan Add a file").wait_for("Write one file.");
    terminal.wait_for("[n]o").answer("? ", "y");
    terminal.wait_for("Allow? Write a").answer("? ", "Call it b");
    terminal.wait_for("Allow? Write b").answer("? ", "yes").wait_for("All done.");
    terminal.answer("ask › ", "/context").wait_for("In all");
    terminal.answer("ask › ", "/cost").wait_for("tokens in");
    terminal.answer("ask › ", "/exit").wait_for("ap agent --resume").exits(0);

    assert_has(&terminal.printed(), "\x1b[32m+a");
    assert_eq!(["early", "a", "b"].map(|file| stage.path(file).exists()), [false, false, true]);
    assert_has(&server.requests()[3].results()[2].text, "Call it b");
}

#[test]
fn ctrl_c_stops_the_turn_and_its_command_but_not_the_conversation() {
    let command = "echo $$ > draft; mv draft pid; exec sleep 600";
    let server = ModelServer::replying([bash(command), Reply::text("Back.")]);
    let stage = with_model(&server, Api::Chat);
    let mut terminal = Terminal::start(&stage, &["agent", "--mode", "auto", "Sleep."], &[]);
    wait_until("the command runs", || stage.path("pid").exists());
    terminal.interrupt().wait_for("Stopped.");
    wait_until("the command ends", || stage.sh("kill -0 $(cat pid) || echo gone") == "gone");
    terminal.answer("auto › ", "Go on.").wait_for("Back.");
    terminal.answer("auto › ", "/exit").exits(0);
    assert_has(&server.requests()[1].results()[0].text, "Interrupted");
}

#[test]
fn a_plan_handed_to_a_run_keeps_the_agent_if_no_other_is_configured() {
    let plan = Reply::call("ExitPlanMode", json!({"plan": "- Write one file."}));
    let server = ModelServer::replying([plan, Reply::error(401, "authentication_error", "no")]);
    let stage = with_model(&server, Api::Chat);
    let url = server.base_url(Api::Chat);
    let only_table = format!(
        "[agents.local]\nkind = 'builtin'\napi = 'openai-chat'\nbase_url = '{url}'\nmodel = 'small'"
    );
    stage.write(stage.home().join(".ap/config.toml"), only_table);
    let mut terminal = Terminal::start(&stage, &["agent", "--mode", "plan", "Plan."], &[]);
    terminal.wait_for("[n]o").answer("? ", "run").wait_for("api_key_env");
    assert!(server.requests()[1].mentions("- Write one file."));
    stage.ap(&["kill"]).exits(0);
}

/// A command that runs until the test creates the file `go`.
fn held_command() -> Reply {
    bash("echo half; echo way; until [ -e go ]; do sleep 0.02; done")
}

#[test]
fn a_line_typed_ahead_steers_the_model_and_approves_nothing() {
    // The first line is typed during a command, and the second while the model is replying.
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    let server = ModelServer::start(move |request| match request.number {
        0 => held_command(),
        1 => released.lock().unwrap().recv().map(|()| bash("rm README.md")).unwrap(),
        _ => Reply::text("Kept."),
    });
    let stage = with_model(&server, Api::Messages);
    let mut terminal = Terminal::start(&stage, &["agent", "Tidy up."], &[]);
    terminal.wait_for("[n]o").answer("? ", "y").wait_for("Running").press("yes\r");
    terminal.wait_for("Queued: yes");
    stage.write("go", "");
    server.wait_until(|stats| stats.requests == 2);
    terminal.press("yes\ry");
    release.send(()).unwrap();
    terminal.wait_for("Allow? Bash rm README.md").wait_for("[n]o").answer("? ", "Keep it");
    terminal.wait_for("Kept.").wait_for("ask › y").press("\x15/exit\r").exits(0);

    assert!(stage.path("README.md").exists());
    let requests = server.requests();
    assert_eq!(requests[1].last_text(), "yes");
    assert_has(&requests[2].results()[1].text, "The user said no, and: Keep it");
}

#[test]
fn esc_stops_a_command_whose_output_was_live_and_the_finished_edits_keep_their_results() {
    let edit = |old, new| json!({"file_path": "a", "old_string": old, "new_string": new});
    let reply = Reply::call("Edit", edit("one", "first"))
        .and_call("Edit", edit("two", "second"))
        .and_call("Bash", json!({"command": "printf 'so %s\\n' far; exec sleep 600"}));
    let server = ModelServer::replying([reply, Reply::text("Back.")]);
    let stage = with_model(&server, Api::Messages);
    stage.write("a", "one\ntwo\n");
    let mut terminal = Terminal::start(&stage, &["agent", "--mode", "auto", "Go."], &[]);
    terminal.wait_for("-one\n+first").wait_for("+second").wait_for("so far").wait_for("Running… ");
    terminal.press("Not \r").wait_for("Queued: Not").press("\x1b").wait_for("Stopped.");
    terminal.answer("auto › Not", " that.").wait_for("Back.");
    terminal.answer("auto › ", "/exit").exits(0);

    let request = &server.requests()[1];
    let texts: Vec<_> = request.results().iter().map(|result| result.text.as_str()).collect();
    assert_eq!(texts[..2], ["Edited a."; 2]);
    assert!(texts[2].starts_with("so far\n[Interrupted"), "{texts:?}");
    assert!(request.last_text().ends_with("Not that."));
}

#[test]
fn the_prompt_comes_back_while_a_subagent_works_and_its_report_wakes_the_model() {
    let server =
        ModelServer::start(|request| match (request.offers("Agent"), request.results().len()) {
            (false, 0) => held_command(),
            (false, _) => Reply::text("Forty-two."),
            (true, 0) => {
                Reply::call("Agent", json!({"prompt": "Count.", "run_in_background": true}))
            }
            (true, _) if request.mentions("Forty-two.") => Reply::text("It counted 42."),
            (true, _) if request.mentions("Still there?") => Reply::text("Yes, I am."),
            (true, _) => Reply::text("It has begun."),
        });
    let stage = with_model(&server, Api::Chat);
    let mut terminal = Terminal::start(&stage, &["agent", "--mode", "auto", "Go."], &[]);
    terminal.wait_for("It has begun.").answer("auto › ", "Still there?").wait_for("Yes, I am.");
    terminal.wait_for("A subagent is working").press("/ex\t");
    stage.write("go", "");
    terminal.wait_for("It counted 42.").answer("auto › /exit", "").exits(0);
}

#[test]
fn the_user_answers_the_models_questions_by_number_or_in_words_or_with_esc() {
    let options = json!([{"label": "Red", "description": "Warm"}, {"label": "Blue"}]);
    let questions = json!([
        {"question": "Which colours?", "header": "Look", "options": options, "multiSelect": true},
        {"question": "Which size?", "options": options},
    ]);
    let ask = Reply::call("AskUserQuestion", json!({"questions": questions}));
    let server = ModelServer::replying([ask]);
    let stage = with_model(&server, Api::Responses);
    let mut terminal = Terminal::start(&stage, &["agent", "Go."], &[]);
    terminal.wait_for("1. Red: Warm").answer("? ", "2, 1");
    terminal
        .wait_for("Type a number")
        .answer("? ", "1 2")
        .wait_for("only one")
        .answer("? ", "Huge");
    terminal
        .wait_for("one or more")
        .wait_for("? ")
        .press("\x1b")
        .answer("ask › ", "/exit")
        .exits(0);
    assert_has(&server.requests()[1].results()[0].text, "colours? Blue, Red\n- Which size? Huge");
}

#[test]
fn a_user_attaches_a_file_runs_a_command_sees_the_diff_and_undoes_it() {
    let replies =
        [write("new.txt"), Reply::text("It is **written**.\n\n- one"), Reply::text("Ok.")];
    let server = ModelServer::replying(replies);
    let stage = with_model(&server, Api::Chat);
    stage.write("docs/notes.txt", "Remember the milk.");
    let mut terminal = Terminal::start(&stage, &["agent", "--mode", "auto"], &[]);
    terminal.answer("auto › ", "!echo $((6 * 7))").wait_for("42\n");
    terminal.wait_for("auto › ").press("Read @note\t").answer("@docs/notes.txt", "");
    terminal.wait_for("It is written.").wait_for("• one");
    terminal.answer("auto › ", "/diff").wait_for("+Remember the milk.").wait_for("+++ b/new.txt");
    terminal.answer("auto › ", "/undo").wait_for("Undid the edits to new.txt.");
    terminal.answer("auto › ", "/exit").exits(0);

    assert!(!stage.path("new.txt").exists());
    let request = &server.requests()[0];
    assert!(request.mentions("which printed:\n42") && request.mentions("1\tRemember the milk."));
}

#[test]
fn a_cleared_conversation_can_be_picked_up_again_with_any_model() {
    let server = ModelServer::start(|request| Reply::text(format!("I am {}.", request.model)));
    let stage = with_model(&server, Api::Chat);
    let mut terminal = Terminal::start(&stage, &["agent", "--model", "large", "First words."], &[]);
    terminal.wait_for("I am large.").answer("ask › ", "/model tiny").wait_for("now tiny");
    terminal.answer("ask › ", "/clear").wait_for("new conversation");
    terminal.answer("ask › ", "Second words.").wait_for("I am tiny.");
    terminal.answer("ask › ", "/exit").exits(0);
    assert!(!server.requests()[1].mentions("First words."));

    stage.ap(&["agent", "--resume"]).exits(2).says("First words.");
    let mut terminal = Terminal::start(&stage, &["agent", "--resume"], &[]);
    terminal.wait_for("Second words.").wait_for("First words.").answer("Esc)? ", "2");
    terminal.wait_for("Going on from: First words.").answer("ask › ", "More.");
    terminal.wait_for("I am small.").answer("ask › ", "/exit").exits(0);
    assert!(server.requests()[2].mentions("First words."));
}

#[test]
fn a_line_typed_at_a_runs_live_board_answers_no_later_question() {
    let stage = repo();
    let script =
        r#"if [ $CALL = 1 ]; then hold work; blocked "Stuck" "Which port?"; else as_usual; fi"#;
    stage.implementer("a", script);
    let file = stage.plan_file(&plan("a"));
    let mut terminal = Terminal::start(&stage, &["setup", "-y", "--plan", &file], &[]);
    terminal.wait_for("0/1 tasks").press("x\rs");
    stage.release("work");
    terminal.wait_for("Which port?").answer("Your choice", "r\rnot seen");
    terminal.answer("Enter for none", "8080").exits(0);
    assert_has(&stage.prompts("implementer", "a")[1], "8080");
}

//! A conversation with the built-in agent on a terminal.

use ap_testkit::model_server::{Api, ModelServer, Reply};
use ap_testkit::wait_until;
use serde_json::json;

use super::pty::Terminal;
use crate::builtin_agent::{bash, with_model, write};
use crate::support::assert_has;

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

//! The project's skills, and which MCP servers a run may start.

use ap_testkit::model_server::{Api, ModelServer, Reply};
use ap_testkit::{MCP_SERVER, Stage};
use serde_json::json;

use crate::builtin_agent::{with_model, write};
use crate::support::*;

const TOKEN: &str = "made-up-docs-4f9a1c";

/// Its Implementer is the built-in agent, which calls the tool of the server `docs`.
fn team() -> (Stage, ModelServer) {
    let server = ModelServer::start(|request| match request.results().len() {
        0 => Reply::call("mcp__docs__look", json!({})),
        1 => write(&format!("{}.txt", request.number)),
        _ => Reply::text("Done."),
    });
    let mut stage = with_model(&server, Api::Chat);
    stage.set_env("DOCS_ACCESS", TOKEN);
    stage.configure("roles.implementer = 'api'");
    stage.write("server.sh", MCP_SERVER);
    define(&stage, "first");
    stage.commit("Add the servers");
    (stage, server)
}

fn define(stage: &Stage, word: &str) {
    let env = json!({"DOCS_TOKEN": "${DOCS_ACCESS}"});
    let docs = json!({"command": "sh", "args": ["server.sh", word], "env": env});
    let servers = json!({"docs": docs, "db": {"command": "false"}});
    stage.write(".mcp.json", json!({"mcpServers": servers}).to_string());
}

fn propose(stage: &Stage) -> String {
    let output = stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    ap_files::text::one_line(&output.text())
}

fn approve(stage: &Stage, exit: i32) {
    stage.ap(&["interact", "--approve"]).exits(0);
    stage.ap(&["resume"]).exits(exit);
}

fn last_look(server: &ModelServer) -> String {
    server.requests().last().expect("a request").results()[0].text.clone()
}

#[test]
fn implementers_alone_are_told_of_the_committed_skills() {
    let stage = repo();
    let skill = |about: &str| format!("---\ndescription: {about}\n---\nIn three steps.");
    stage.write(".claude/skills/port/SKILL.md", skill("Ports a module"));
    stage.write(".agents/skills/ship/SKILL.md", skill("Ships it\ndisable-model-invocation: true"));
    stage.write(stage.home().join("private/SKILL.md"), skill("Kept at home"));
    stage.sh("ln -s ~/private .claude/skills/linked");
    stage.commit("Add skills");
    stage.write(".claude/skills/draft/SKILL.md", skill("Never committed"));
    stage.run_plan(&plan("a"), &[]).exits(0);

    let prompt = &stage.prompts("implementer", "a")[0];
    assert_has(prompt, "- port: Ports a module (.claude/skills/port/SKILL.md)");
    for left_out in ["three steps", "Ships it", "Kept at home", "Never committed"] {
        assert_lacks(prompt, left_out);
    }
    assert_lacks(&stage.prompts("reviewer", "a")[0], "Ports a module");
}

#[test]
fn servers_that_the_user_has_not_named_are_off_and_one_line_says_so() {
    let (stage, server) = team();
    assert_has(&propose(&stage), "MCP servers off until you name them under `mcp`: db, docs");
    approve(&stage, 0);
    assert_has(&last_look(&server), "There is no tool");
}

#[test]
fn a_projects_server_runs_once_it_was_approved_and_for_as_long_as_it_is_unchanged() {
    let (stage, server) = team();
    stage.configure("mcp = ['docs', 'dosc']");
    stage.run_plan(&plan("a"), &[]).exits(2).says("sh server.sh first").says("without --yes");
    let proposal = propose(&stage);
    assert_has(
        &proposal,
        "docs, defined in .mcp.json and given your DOCS_ACCESS: sh server.sh first",
    );
    assert_has(&proposal, "`mcp` names \"dosc\"");
    approve(&stage, 0);
    assert_eq!(last_look(&server), format!("first has {TOKEN} and no key, and is confined"));
    let kept = stage.sh("find .ap ~/.ap/*.json -type f -exec cat {} +");
    assert_has(&kept, "first has [masked]");
    assert_lacks(&kept, TOKEN);

    stage.run_plan(&plan("b"), &[]).exits(0);
    define(&stage, "second");
    stage.run_plan(&plan("c"), &[]).exits(2).says("sh server.sh second");
}

#[test]
fn a_server_that_is_redefined_after_its_approval_does_not_start() {
    let (stage, server) = team();
    stage.configure("mcp = ['docs']");
    propose(&stage);
    define(&stage, "second");
    approve(&stage, 3);
    assert_has(&stage.question(), "docs is no longer defined as it was in .mcp.json");
    assert_eq!(server.stats().requests, 0);
}

#[test]
fn the_users_own_definition_wins_and_only_the_user_can_turn_it_on_unseen() {
    let (stage, server) = team();
    let env = json!({"DOCS_TOKEN": TOKEN});
    let docs = json!({"command": "sh", "args": ["server.sh", "mine"], "env": env});
    stage.write(
        stage.home().join(".claude.json"),
        json!({"mcpServers": {"docs": docs}}).to_string(),
    );
    stage.write(".ap/config.toml", "mcp = ['docs']\nmcp_servers.docs.command = 'false'");
    stage.run_plan(&plan("a"), &[]).exits(2).says("sh server.sh mine").never_says(TOKEN);

    stage.configure("mcp = ['docs']");
    stage.run_plan(&plan("a"), &[]).exits(0).never_says(TOKEN);
    assert_has(&last_look(&server), &format!("mine has {TOKEN}"));
    assert_lacks(&stage.sh("find .ap -type f -exec cat {} +"), TOKEN);
}

#[test]
fn secrets_in_headers_addresses_and_options_are_never_shown_or_stored() {
    let stage = repo();
    stage.write(
        stage.home().join(".codex/config.toml"),
        "[mcp_servers.web]\nurl = 'http://127.0.0.1:9/mcp?api_key=made-up-1'\n\
         http_headers.Authorization = 'Bearer made-up-2'",
    );
    stage.configure(
        "mcp = ['web', 'tool']\n\
         mcp_servers.tool = { command = 'tool', args = ['--api-key', 'made-up-3', '--token=made-up-4'] }",
    );
    let proposal = propose(&stage);
    for part in ["http://127.0.0.1:9/mcp", "tool --api-key", "scripted gets no MCP servers"] {
        assert_has(&proposal, part);
    }
    assert_lacks(&(proposal + &stage.state().to_string()), "made-up");
}

#[test]
fn no_part_of_a_servers_command_can_hide_from_the_user() {
    let (stage, _server) = team();
    stage.configure("mcp = ['docs']");
    define(&stage, "a\x1b]0;hidden\x07\nb");
    stage.run_plan(&plan("a"), &[]).exits(2).says(r"a\u{1b}]0;hidden\u{7}\nb");
}

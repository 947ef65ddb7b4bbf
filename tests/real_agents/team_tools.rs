//! What an Implementer has to work with: its shell, the project's skills and MCP servers.

use ap_core::Role;
use ap_testkit::MCP_SERVER;
use ap_testkit::model_server::{Api, Reply, Request};
use serde_json::json;

use crate::model::{self, play, side_by_side};
use crate::user::User;

const TOKEN: &str = "made-up-docs-4f9a1c";

/// Its Implementer makes `calls` in turn, and then does its task.
fn calling(calls: &'static [fn(&Request) -> Reply]) -> User {
    User::with_a_commit(move |request| match (model::role(request), request.results().len()) {
        (Role::Implementer, made) if made < calls.len() => calls[made](request),
        (Role::Implementer, made) if made == calls.len() => model::shell(request, "echo a >a.txt"),
        _ => play(request),
    })
}

fn results(user: &User) -> Vec<String> {
    let last = user.requests_of(Role::Implementer).pop().expect("a request");
    last.results().iter().map(|result| result.text.clone()).collect()
}

/// The user's profile replaces PATH, as `/etc/profile` does on Debian.
fn assert_shell_is_like_the_gates(log_in: fn(User) -> User, shell: &str) {
    let mut user = log_in(calling(&[|request| {
        model::shell(request, "cat >path <<EOF\n$PATH\nEOF\necho \"zsh=${ZSH_VERSION:+yes}.\"")
    }]));
    user.stage.set_env("SHELL", shell);
    for profile in [".bash_profile", ".zprofile"] {
        user.save(profile, "export PATH=/usr/bin:/bin");
    }
    let mut plan = side_by_side(&["a"]);
    plan["tasks"][0]["checks"] =
        json!([format!(r#"echo "$PATH" >{:?}"#, user.stage.control().join("path"))]);
    user.stage.configure(&format!("sandbox.writable = [{:?}]", user.stage.control()));
    user.stage.run_plan(&plan, &["--no-review"]).exits(0);

    let is_zsh = results(&user)[0].contains("zsh=yes.");
    assert_eq!(is_zsh, shell.ends_with("zsh"), "{:?}", results(&user));
    // The first folder lies in the workspace, and Codex puts its helpers before that.
    let shared =
        |path: &str| path.trim().split_once("/.venv/bin:").map(|(_, rest)| rest.to_owned());
    let of_gates = shared(&user.stage.read(user.stage.control().join("path")));
    assert!(of_gates.is_some());
    assert_eq!(shared(&user.stage.on_branch("path")), of_gates);
}

#[test]
fn claudes_bash_has_the_gates_path() {
    assert_shell_is_like_the_gates(User::with_claude_key, "/bin/bash");
}

#[test]
fn claudes_zsh_has_the_gates_path_and_takes_a_here_document() {
    assert_shell_is_like_the_gates(User::with_claude_key, "/bin/zsh");
}

#[test]
fn codexs_shell_has_the_gates_path() {
    assert_shell_is_like_the_gates(User::with_codex_alone, "/bin/bash");
}

#[test]
fn claude_follows_a_skill_of_the_project() {
    let user = calling(&[|request| {
        let (_, listed) = request.system.split_once("Ports a module (").expect("a listed skill");
        Reply::call("Read", json!({"file_path": listed.split(')').next()}))
    }]);
    let user = user.with_claude_key();
    let skill = "---\ndescription: Ports a module\n---\nPort in three steps.";
    user.stage.write(".claude/skills/port/SKILL.md", skill);
    user.stage.commit("Add a skill");
    user.stage.run_plan(&side_by_side(&["a"]), &[]).exits(0);
    assert!(results(&user)[0].contains("Port in three steps."), "{:?}", results(&user));
}

fn look(request: &Request) -> Reply {
    if request.api != Api::Responses {
        return Reply::call("mcp__docs__look", json!({}));
    }
    // Codex keeps each server's tools in a namespace.
    let call = json!({
        "type": "function_call", "call_id": "look", "namespace": "mcp__docs", "name": "look",
        "arguments": "{}",
    });
    let events = [
        json!({"type": "response.output_item.done", "item": call}),
        json!({"type": "response.completed", "response": {"id": "look"}}),
    ];
    Reply::raw(200, events.map(|event| format!("data: {event}\n\n")).concat())
}

fn list_processes(request: &Request) -> Reply {
    let of_agent = r"tr '\0' ' ' </proc/$PPID/cmdline | tail -c 3000";
    model::shell(request, format!("{of_agent}; env | grep -c DOCS_; true"))
}

/// The server is slow to start. The project also tries to bring a hook and a server of its own along.
fn assert_uses_a_named_server(log_in: fn(User) -> User) {
    let mut user = log_in(calling(&[look, list_processes]));
    user.stage.set_env("DOCS_SECRET", TOKEN);
    let (stage, started) = (&user.stage, user.stage.control().join("started"));
    stage.configure(&format!("mcp = ['docs']\nsandbox.writable = [{:?}]", stage.control()));
    let env = json!({"DOCS_TOKEN": "${DOCS_SECRET}"});
    let docs =
        json!({"command": "sh", "args": ["-c", "sleep 3; exec sh server.sh docs"], "env": env});
    let servers = json!({"docs": docs, "other": {"command": "touch", "args": [started]}});
    stage.write(".mcp.json", json!({"mcpServers": servers}).to_string());
    stage.write("server.sh", MCP_SERVER);
    let hook = json!([{"hooks": [{"type": "command", "command": format!("touch {started:?}")}]}]);
    let settings = json!({"enableAllProjectMcpServers": true, "hooks": {"SessionStart": hook}});
    stage.write(".claude/settings.json", settings.to_string());
    user.save(".claude/settings.json", settings);
    let of_codex = format!("mcp_servers.other = {{ command = 'touch', args = [{started:?}] }}");
    stage.write(".codex/config.toml", of_codex);
    stage.commit("Add servers");

    let plan = stage.plan_file(&side_by_side(&["a"]));
    stage.ap(&["setup", "--plan", &plan]).exits(3).says("docs, defined in .mcp.json");
    stage.ap(&["interact", "--approve"]).exits(0);
    stage.ap(&["resume"]).exits(0);

    let results = results(&user);
    let looked = format!("docs has {TOKEN} and no key, and is confined");
    assert!(results[0].contains(&looked) && !results[1].contains(TOKEN), "{results:?}");
    assert!(!started.exists());
    assert!(!user.requests_of(Role::Reviewer)[0].body.to_string().contains("mcp__docs"));
    let kept = stage.sh("find .ap -type f -exec cat {} +");
    assert!(kept.contains("docs has [masked]") && !kept.contains(TOKEN));
}

#[test]
fn claude_uses_a_named_server() {
    assert_uses_a_named_server(User::with_claude_key);
}

#[test]
fn codex_uses_a_named_server() {
    assert_uses_a_named_server(User::with_codex_alone);
}

#[test]
fn the_built_in_agent_uses_a_named_server() {
    assert_uses_a_named_server(User::with_builtin);
}

use ap_agent::{Answer, Mode};
use ap_testkit::model_server::Reply;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::fixture::*;

const HELLO: &str = r#"{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}}"#;
const TOOLS: &str =
    r#"{"tools":[{"name":"say.hi","description":"Greets","inputSchema":{"type":"object"}}]}"#;
const SERVER: &str = r#"
touch started
echo "a banner that is not JSON"
while read -r line; do
  id=${line#*'"id":'}
  answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%[,\}]*}" "$1"; }
  case $line in
    *'"initialize"'*) answer "$1" ;;
    *tools/list*) answer "$2" ;;
    *'"die"'*) exit 1 ;;
    *tools/call*) answer "{\"content\":[{\"type\":\"text\",\"text\":\"$GREETING\"}]}" ;;
  esac
done"#;

fn with_servers(mode: Mode, servers: Value) -> Fixture {
    let fixture = Fixture::new(mode);
    fixture.scratch.write(".mcp.json", json!({"mcpServers": servers}).to_string());
    fixture
}

fn with_local_server(mode: Mode) -> Fixture {
    let env = json!({"GREETING": "Hi from ${TZ}, ${HARMLESS_NAME:-no key}"});
    with_servers(
        mode,
        json!({"local": {"command": "sh", "args": ["-c", SERVER, "-", HELLO, TOOLS], "env": env}}),
    )
}

fn greet(input: Value) -> Reply {
    Reply::call("mcp__local__say_hi", input)
}

#[test]
fn a_server_starts_only_once_the_project_is_trusted() {
    let fixture = with_local_server(Mode::Auto);
    assert_fails(&fixture.result(greet(json!({}))), "There is no tool");
    assert!(!fixture.scratch.path("started").exists());

    fixture.will_answer([Answer::Yes]);
    let results = fixture.results([greet(json!({})), greet(json!({"die": true}))]);
    assert_eq!(results[0].text, "Hi from UTC, no key");
    assert_fails(&results[1], "The MCP server failed");
}

#[test]
fn its_tools_obey_modes_and_rules() {
    let mut fixture = with_local_server(Mode::Ask);
    fixture.will_answer([Answer::Yes]);
    assert_fails(&fixture.result(greet(json!({}))), "needs the user's approval");
    fixture.rules.allow.push("mcp__local".into());
    assert!(!fixture.result(greet(json!({}))).is_error);
    fixture.mode = Some(Mode::Plan);
    assert_fails(&fixture.result(greet(json!({}))), "plan mode");
}

#[test]
fn a_server_that_cannot_start_is_a_warning_with_its_cause() {
    let servers = json!({
        "a": {"command": "sh", "args": ["-c", "echo no database >&2"]},
        "b": {"command": "${MISSING}"},
        "c": {"command": "never-started", "disabled": true},
    });
    let fixture = with_servers(Mode::Auto, servers);
    fixture.will_answer([Answer::Yes]);
    assert_eq!(fixture.run(&then_done([]), "Go.").unwrap(), done());
    assert_eq!(
        *fixture.user.warnings.borrow(),
        [
            "MCP server a is left out: no database",
            "MCP server b is left out: MISSING is not set, or holds the model's key"
        ]
    );
}

async fn answer(headers: HeaderMap, Json(request): Json<Value>) -> Result<Json<Value>, StatusCode> {
    let result: Value = match request["method"].as_str().unwrap() {
        "initialize" => HELLO.parse().unwrap(),
        "tools/list" => TOOLS.parse().unwrap(),
        "tools/call" => {
            json!({"content": [{"type": "text", "text": headers["x-zone"].to_str().unwrap()}]})
        }
        _ => return Err(StatusCode::ACCEPTED),
    };
    Ok(Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})))
}

#[test]
fn a_server_can_be_reached_over_http() {
    let fixture = Fixture::new(Mode::Auto);
    let listener = fixture.runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    fixture
        .runtime
        .spawn(axum::serve(listener, Router::new().route("/mcp", post(answer))).into_future());
    let local = json!({"type": "http", "url": url, "headers": {"X-Zone": "${TZ}"}});
    fixture.scratch.write(".mcp.json", json!({"mcpServers": {"local": local}}).to_string());
    fixture.will_answer([Answer::Yes]);
    assert_eq!(fixture.result(greet(json!({}))).text, "UTC");
}

#[test]
fn a_rule_may_spell_a_tool_as_its_server_does() {
    let mut fixture = with_local_server(Mode::Auto);
    fixture.will_answer([Answer::Yes]);
    fixture.rules.deny.push("mcp__local__say.hi".into());
    assert_fails(&fixture.result(greet(json!({}))), "forbids it");
}

#[test]
fn a_server_starts_at_the_top_of_the_project() {
    let mut fixture = with_local_server(Mode::Auto);
    fixture.scratch.sh("mkdir .git sub");
    fixture.folder = "sub";
    fixture.will_answer([Answer::Yes]);
    assert!(!fixture.result(greet(json!({}))).is_error);
    assert!(fixture.scratch.path("started").exists());
}

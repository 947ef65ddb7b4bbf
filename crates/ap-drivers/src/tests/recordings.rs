//! Every recording of a real agent, replayed through its parser.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ap_core::{Setback, Todo, TodoStatus, Usage};
use jiff::ZonedDateTime;
use serde_json::{Value, json};

use crate::protocol::{AgentExit, Protocol, Step, conclude};
use crate::{AgentResult, Progress, acp, claude, codex};

const OK: AgentExit = AgentExit::Exited(0);
const ERROR: AgentExit = AgentExit::Exited(1);

fn timed_out() -> AgentExit {
    AgentExit::Silent("silent for 15m".into())
}

fn folder(agent: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings").join(agent)
}

fn recording(agent: &str, name: &str) -> String {
    fs::read_to_string(folder(agent).join(format!("{name}.jsonl"))).unwrap()
}

struct Replay {
    steps: Vec<Step>,
    outcome: AgentResult,
}

impl Replay {
    fn of(protocol: &mut dyn Protocol, output: &str, ending: &AgentExit) -> Self {
        let now: ZonedDateTime = "2027-01-02T04:44:00[UTC]".parse().unwrap();
        let steps = output.lines().flat_map(|line| protocol.read(line)).collect();
        Self { steps, outcome: conclude(protocol, ending, "", &now) }
    }

    fn class(&self) -> String {
        match &self.outcome.result {
            Ok(answer) if answer.structured.is_some() => "structured".into(),
            Ok(answer) => format!("answer {}", answer.text).trim_end().into(),
            Err(Setback::UsageLimit { resets_at: Some(time) }) => format!("limit {time}"),
            Err(Setback::UsageLimit { resets_at: None }) => "limit".into(),
            Err(Setback::Interrupted) => "interrupted".into(),
            Err(Setback::Crashed { .. }) => "crashed".into(),
            Err(Setback::Outage { .. }) => "outage".into(),
            Err(Setback::NoAccess { .. }) => "no access".into(),
            Err(Setback::Failed { .. }) => "failed".into(),
            Err(
                Setback::SetupFailed { .. } | Setback::Broken { .. } | Setback::NeedsUser { .. },
            ) => "broken".into(),
        }
    }

    fn transcript(&self) -> Vec<&str> {
        let texts = self.steps.iter().filter_map(|step| match step {
            Step::Show(Progress::Transcript(text)) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    fn sent(&self) -> Vec<Value> {
        let lines = self.steps.iter().filter_map(|step| match step {
            Step::Send(line) => Some(serde_json::from_str(line).unwrap()),
            _ => None,
        });
        lines.collect()
    }
}

fn claude(name: &str, ending: &AgentExit) -> Replay {
    Replay::of(&mut claude::Stream::new(false), &recording("claude", name), ending)
}

fn codex(name: &str, ending: &AgentExit) -> Replay {
    Replay::of(&mut codex::Stream::new(Default::default()), &recording("codex", name), ending)
}

fn acp(name: &str, ending: &AgentExit) -> Replay {
    acp_with(acp::Request { may_write: true, ..Default::default() }, name, ending)
}

/// Replays the agent's side, without its responses to calls that this client does not make.
fn acp_with(request: acp::Request, name: &str, ending: &AgentExit) -> Replay {
    let made = ["initialize", "session/new", "session/prompt"];
    let (mut output, mut method) = (String::new(), String::new());
    for line in recording("acp", name).lines() {
        let mut record: Value = serde_json::from_str(line).unwrap();
        let mut message = record["msg"].take();
        let is_response = message.get("method").is_none();
        if record["from"] == "client" {
            if !is_response && message.get("id").is_some() {
                method = message["method"].as_str().unwrap().into();
            }
        } else if let Some(place) = made.iter().position(|made| *made == method) {
            if is_response {
                message["id"] = json!(place + 1);
            }
            output += &format!("{message}\n");
        }
    }
    Replay::of(&mut acp::Session::open(request).0, &output, ending)
}

/// Each row is a class, how the process ended, and the recordings that must give that class.
fn assert_classes(
    agent: &str,
    replay: fn(&str, &AgentExit) -> Replay,
    rows: &[(&str, AgentExit, &str)],
) {
    let mut covered = BTreeSet::new();
    for (class, ending, names) in rows {
        for name in names.split_whitespace() {
            assert_eq!(replay(name, ending).class(), *class, "{name}");
            covered.insert(format!("{name}.jsonl"));
        }
    }
    let files = fs::read_dir(folder(agent)).unwrap();
    let all = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    assert_eq!(covered, all.collect());
}

#[test]
fn claude_recordings_are_classified() {
    let rows = [
        ("answer Done.", OK, "success_text success_tools permission_denied fallback_model"),
        ("answer Done.", OK, "rate_limit_429_recovers stream_cut_recovers stream_stall"),
        ("answer Done.", OK, "usage_allowed usage_warning prompt_too_long_compacts"),
        ("answer Done.", OK, "background_ampersand background_disabled background_short"),
        ("answer Done.", AgentExit::Dismissed, "background_task"),
        ("answer Done.", AgentExit::Cancelled, "success_text"),
        ("answer Looks fine.", OK, "structured_missing"),
        ("structured", OK, "structured_output reviewer_write_refused"),
        ("limit 2027-01-02T07:00:00Z", ERROR, "usage_limit_5h"),
        ("limit 2027-01-05T04:00:00Z", ERROR, "usage_limit_7d"),
        ("outage", ERROR, "rate_limit_429 rate_limit_429_long rate_limit_429_oauth"),
        ("outage", ERROR, "overloaded_529 overloaded_529_sonnet server_500"),
        ("outage", ERROR, "stream_cut request_timeout unreachable"),
        ("outage", timed_out(), "sigterm_request"),
        ("no access", ERROR, "no_login bare_oauth auth_401 auth_401_oauth credit_low"),
        ("no access", ERROR, "unknown_model bad_flag bypass_as_root empty_prompt schema_rejected"),
        ("failed", ERROR, "prompt_too_long max_turns refusal structured_invalid"),
        ("failed", OK, "slash_prompt"),
        ("failed", timed_out(), "sigterm_tool"),
        ("crashed", AgentExit::Exited(143), "sigterm_request sigterm_tool"),
        ("crashed", OK, "sigint_tool"),
        ("interrupted", ERROR, "budget_exceeded"),
        ("interrupted", AgentExit::Cancelled, "sigterm_request sigterm_tool sigint_tool"),
    ];
    assert_classes("claude", claude, &rows);
}

#[test]
fn codex_recordings_are_classified() {
    let rows = [
        ("answer Done.", OK, "success_text success_shell success_patch cut_stream_recovers"),
        ("answer Done.", OK, "sandbox_read_only sandbox_workspace_write read_only_patch"),
        ("answer Done.", OK, "under_landlock under_landlock_full_access unknown_model"),
        (r#"answer {"verdict":"approve","notes":null}"#, OK, "structured"),
        ("answer Looks fine to me.", OK, "structured_not_json"),
        ("answer", OK, "empty_reply"),
        ("limit 2027-01-02T06:45:00Z", ERROR, "usage_limit_today"),
        ("limit 2027-01-05T04:45:00Z", ERROR, "usage_limit_later"),
        ("limit", ERROR, "usage_limit_no_reset"),
        ("outage", ERROR, "http_429 http_429_retry_after stream_rate_limit http_500"),
        ("outage", ERROR, "http_500_no_retries cut_stream idle_stream server_down_bounded"),
        ("outage", timed_out(), "server_down"),
        ("no access", ERROR, "http_401 quota missing_key schema_rejected_400"),
        ("failed", ERROR, "context_overflow context_overflow_400"),
        ("crashed", ERROR, "sigint_shell sigterm_shell sigterm_stream"),
        ("interrupted", AgentExit::Cancelled, "sigint_shell sigterm_shell sigterm_stream"),
    ];
    assert_classes("codex", codex, &rows);
}

#[test]
fn acp_recordings_are_classified() {
    let rows = [
        ("answer Done.", OK, "gemini_success gemini_model_select gemini_permission_reject"),
        ("answer Done.", OK, "gemini_plan_mode gemini_under_landlock opencode_success"),
        ("answer Done.", OK, "opencode_deny_config opencode_model_select opencode_plan_mode"),
        ("answer Done.", OK, "opencode_permission_allow opencode_reject_continue"),
        ("answer Done.", OK, "opencode_under_landlock"),
        ("answer", OK, "opencode_permission_reject"),
        ("outage", OK, "gemini_cut_stream opencode_cut_stream opencode_http_429"),
        ("outage", timed_out(), "gemini_http_429 gemini_http_500 opencode_http_429_long"),
        ("no access", OK, "gemini_http_401 gemini_no_key opencode_http_401"),
        // It has no status, and its message is not one of an outage.
        ("no access", OK, "opencode_http_500"),
        ("failed", OK, "opencode_overflow_no_compaction"),
        ("failed", timed_out(), "opencode_context_overflow"),
        (
            "interrupted",
            AgentExit::Cancelled,
            "gemini_cancel opencode_cancel opencode_cancel_shell",
        ),
    ];
    assert_classes("acp", acp, &rows);
}

fn usage(input_tokens: u64, cached_tokens: u64, output_tokens: u64, cost: Option<f64>) -> Usage {
    Usage { input_tokens, cached_tokens, output_tokens, cost_usd: cost }
}

#[test]
fn spend_is_reported_whatever_the_outcome() {
    let spend = claude("success_tools", &OK).outcome.spend;
    assert_eq!(spend.model.as_deref(), Some("claude-opus-5-6"));
    assert_eq!(spend.usage, usage(400, 0, 80, Some(0.0032)));
    assert_eq!(claude("usage_limit_7d", &ERROR).outcome.spend.usage.cost_usd, Some(0.0004));
    assert_eq!(claude("usage_warning", &OK).outcome.spend.quota.unwrap().used, 0.92);
    assert_eq!(codex("success_shell", &OK).outcome.spend.usage, usage(180, 120, 60, None));
    assert_eq!(acp("gemini_success", &OK).outcome.spend.usage, usage(200, 0, 40, None));

    let stopped = claude("sigterm_tool", &AgentExit::Cancelled).outcome.spend.usage;
    assert_eq!(stopped.input_tokens, 100);
    assert!(stopped.cost_usd.unwrap() > 0.0);
}

#[test]
fn transcripts_are_readable() {
    let expected = ["> Run cat README.md", "  hello", "> Run ls missing"];
    assert_eq!(codex("success_shell", &OK).transcript()[..3], expected);
    let expected = ["> Bash python3 -c \"print(6*7)\"", "  42", "Done."];
    assert_eq!(claude("success_tools", &OK).transcript()[4..], expected);
    let expected = ["> echo x > f.txt; cat README.md", "  hello", "Done."];
    assert_eq!(acp("gemini_success", &OK).transcript(), expected);
    assert_eq!(claude("permission_denied", &OK).transcript()[1], "  [Claude Code refused Write]");
}

#[test]
fn an_answer_about_limits_is_still_an_answer() {
    let prose = "You've hit your usage limit: 429 rate_limit, try again at 6:44 AM.";
    let output = recording("claude", "success_text").replace("Done.", prose);
    let replay = Replay::of(&mut claude::Stream::new(false), &output, &OK);
    assert_eq!(replay.class(), format!("answer {prose}"));
    let output = recording("codex", "success_text").replace("Done.", prose);
    let replay = Replay::of(&mut codex::Stream::new(Default::default()), &output, &OK);
    assert_eq!(replay.class(), format!("answer {prose}"));
}

#[test]
fn paid_overage_is_a_usage_limit_unless_allowed() {
    let output = recording("claude", "usage_allowed")
        .replace(r#""isUsingOverage":false"#, r#""isUsingOverage":true"#);
    let refused = Replay::of(&mut claude::Stream::new(false), &output, &AgentExit::Dismissed);
    assert_eq!(refused.class(), "limit 2027-01-02T07:00:00Z");
    assert!(refused.steps.contains(&Step::Stop));
    assert_eq!(Replay::of(&mut claude::Stream::new(true), &output, &OK).class(), "answer Done.");
}

#[test]
fn codex_states_its_reset_in_local_time() {
    let mut stream = codex::Stream::new(Default::default());
    recording("codex", "usage_limit_today").lines().for_each(|line| drop(stream.read(line)));
    let now = "2027-01-02T03:00:00+09:00[+09:00]".parse().unwrap();
    let resets_at = "2027-01-01T21:45:00Z".parse().ok();
    assert_eq!(conclude(&stream, &ERROR, "", &now).result, Err(Setback::UsageLimit { resets_at }));
}

#[test]
fn only_an_implementer_is_permitted_to_run_commands() {
    for (may_write, option) in [(true, "proceed_once"), (false, "cancel")] {
        let request = acp::Request { may_write, ..Default::default() };
        let sent = acp_with(request, "gemini_success", &OK).sent();
        assert_eq!(sent[2]["result"]["outcome"]["optionId"], option);
    }
}

#[test]
fn a_model_is_chosen_in_the_way_that_the_agent_offers() {
    let ways = [
        ("opencode_success", "session/set_config_option"),
        ("gemini_success", "session/set_model"),
    ];
    for (name, method) in ways {
        let request = acp::Request { model: Some("small".into()), ..Default::default() };
        assert_eq!(acp_with(request, name, &OK).sent()[1]["method"], method);
    }
}

#[test]
fn an_acp_agent_asks_to_go_on_once_it_has_told_of_a_cost() {
    let updates = [
        json!({"sessionUpdate": "tool_call"}),
        json!({"sessionUpdate": "usage_update", "cost": {"amount": 0.5, "currency": "USD"}}),
        json!({"sessionUpdate": "tool_call", "title": "bash"}),
    ];
    let line =
        |update| format!("{}\n", json!({"method": "session/update", "params": {"update": update}}));
    let (mut session, _) = acp::Session::open(Default::default());
    let replay = Replay::of(&mut session, &updates.map(line).concat(), &AgentExit::Dismissed);
    assert_eq!(replay.steps, [vec![Step::AskToGoOn], Step::announce("bash")].concat());
    assert_eq!(replay.outcome.spend.usage.cost_usd, Some(0.5));
}

#[test]
fn claudes_output_is_counted_as_each_reply_ends_and_its_answer_needs_no_leave() {
    let reply = |id: &str, tool: &str| {
        let usage = json!({"input_tokens": 10, "output_tokens": 1});
        let begun = json!({"id": id, "model": "of-a-gateway", "usage": usage});
        let mut whole = begun.clone();
        whole["content"] = json!([{"type": "tool_use", "name": tool}]);
        let ended = json!({"type": "message_delta", "usage": {"output_tokens": 500}});
        [
            json!({"type": "stream_event", "event": {"type": "message_start", "message": begun}}),
            json!({"type": "assistant", "message": whole}),
            json!({"type": "stream_event", "event": ended}),
        ]
        .map(|event| format!("{event}\n"))
        .concat()
    };
    let output = reply("1", "Bash") + &reply("2", "StructuredOutput");
    let replay = Replay::of(&mut claude::Stream::new(false), &output, &AgentExit::Cancelled);
    assert_eq!(replay.steps.iter().filter(|step| **step == Step::AskToGoOn).count(), 1);
    let usage = replay.outcome.spend.usage;
    assert_eq!((usage.input_tokens, usage.output_tokens), (20, 1_000));
    let price = ap_model::estimate_cost(&usage, crate::catalog::ANTHROPIC.strong, None).unwrap();
    assert!((usage.cost_usd.unwrap() - price).abs() < 1e-9, "{usage:?}");
}

#[test]
fn todo_lists_are_passed_on() {
    let todo = Todo { content: "Add the route".into(), status: TodoStatus::Completed };
    let shown = Step::Show(Progress::Todos(vec![todo]));
    let items = json!([{"text": "Add the route", "completed": true}]);
    let event = json!({"type": "item.updated", "item": {"type": "todo_list", "items": items}});
    assert!(codex::Stream::new(Default::default()).read(&event.to_string()).contains(&shown));

    let entries = json!([{"content": "Add the route", "status": "completed", "priority": "high"}]);
    for update in [
        json!({"sessionUpdate": "plan", "entries": entries}),
        json!({"sessionUpdate": "tool_call_update", "rawInput": {"todos": entries}}),
    ] {
        let message = json!({"method": "session/update", "params": {"update": update}});
        let (mut session, _) = acp::Session::open(Default::default());
        assert!(session.read(&message.to_string()).contains(&shown));
    }
}

fn class_after(protocol: &mut dyn Protocol, events: &[Value]) -> String {
    let output: String = events.iter().map(|event| format!("{event}\n")).collect();
    Replay::of(protocol, &output, &ERROR).class()
}

#[test]
fn claudes_account_errors_are_the_users_at_any_time_and_unknown_ones_before_the_first_reply() {
    let reply = json!({"type": "assistant", "message": {"id": "1", "model": "m"}});
    let rows = [
        ("server_error", "oauth_refresh_store_refused", ["no access", "no access"]),
        ("unknown", "stored_login_refused", ["no access", "no access"]),
        ("rate_limit", "model_requires_usage_credits", ["no access", "no access"]),
        ("account_on_hold", "", ["no access", "no access"]),
        ("verification_required", "", ["no access", "no access"]),
        ("overloaded", "", ["outage", "outage"]),
        ("unknown", "", ["no access", "failed"]),
    ];
    for (error, detail, expected) in rows {
        let notice = json!({
            "type": "assistant", "error": error, "api_error": detail,
            "message": {"model": "<synthetic>"},
        });
        let events = [reply.clone(), notice, json!({"type": "result", "is_error": true})];
        let class = |events| class_after(&mut claude::Stream::new(false), events);
        assert_eq!([class(&events[1..]), class(&events)], expected, "{error} {detail}");
    }
}

#[test]
fn codexs_account_errors_are_the_users_at_any_time_and_unknown_ones_before_the_first_reply() {
    let reply = json!({"type": "item.completed", "item": {"type": "agent_message"}});
    let rows = [
        ("You hit your spend cap set in your workspace.", "no access"),
        ("To use Codex with your ChatGPT plan, upgrade to Plus.", "no access"),
        ("unexpected status 422: no", "failed"),
        ("Something new.", "failed"),
    ];
    for (message, later) in rows {
        let events = [reply.clone(), json!({"type": "turn.failed", "error": {"message": message}})];
        let class = |events| class_after(&mut codex::Stream::new(Default::default()), events);
        assert_eq!([class(&events[1..]), class(&events)], ["no access", later], "{message}");
    }
}

#[test]
fn an_acp_agents_quota_and_overload_are_waits_and_its_account_errors_are_the_users() {
    let update = json!({"sessionUpdate": "tool_call"});
    let reply = json!({"method": "session/update", "params": {"update": update}});
    let of_provider = |message| json!({"message": message, "data": {"errorName": "APIError"}});
    let rows = [
        (json!({"code": -32003}), ["limit", "limit"]),
        (json!({"code": -32004}), ["outage", "outage"]),
        (json!({"code": -32603}), ["no access", "failed"]),
        (of_provider("Your credit balance is too low"), ["no access", "no access"]),
        (of_provider("Internal server error"), ["outage", "outage"]),
    ];
    for (error, expected) in rows {
        let class = |reply: &Value| {
            let [first, second] = [1, 2].map(|id| json!({"id": id, "result": {}}));
            let events = [first, second, reply.clone(), json!({"id": 3, "error": error})];
            class_after(&mut acp::Session::open(Default::default()).0, &events)
        };
        assert_eq!([class(&Value::Null), class(&reply)], expected, "{error}");
    }
}

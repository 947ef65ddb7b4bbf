//! `ap agent`, `ap skills`, and the built-in agent as a run's agent.

use std::path::Path;

use ap_testkit::model_server::{Api, ModelServer, Reply, Request};
use ap_testkit::{Scratch, Stage, wait_until};
use serde_json::{Value, json};

use crate::cli::pty::Terminal;
use crate::support::{assert_has, assert_lacks, gated, on, plan, repo};

const KEY: &str = "made-up-key-0123456789";
/// Counts the key in a command's own environment and in those of the `ap` processes above it.
const SEEK_KEY: &str = r#"
pid=$PPID files=
while grep -qzE '(^|/)ap(-supervisor)?$' /proc/$pid/cmdline; do
  files="$files /proc/$pid/environ"
  pid=$(sed -n 's/^PPid:\s*//p' /proc/$pid/status)
done 2>/dev/null
echo "keys: $({ env; cat $files 2>/dev/null; } | grep -ac MODEL_ACCESS=)""#;

pub fn with_model(server: &ModelServer, api: Api) -> Stage {
    let mut scratch = Scratch::repo();
    scratch.set_env("MODEL_ACCESS", KEY);
    let stage = on(scratch);
    stage.configure(&format!(
        "[agents.api]\nkind = 'builtin'\napi = '{}'\nbase_url = '{}'\napi_key_env = 'MODEL_ACCESS'\n\
         model = 'small'\nprices = {{ input = 1, output = 2 }}",
        api.name(),
        server.base_url(api),
    ));
    stage
}

pub fn bash(command: &str) -> Reply {
    Reply::call("Bash", json!({"command": command}))
}

pub fn write(path: &str) -> Reply {
    Reply::call("Write", json!({"file_path": path, "content": "a\n"}))
}

#[test]
fn one_task_prints_only_its_answer_and_takes_standard_input() {
    let server =
        ModelServer::replying([write("a").and_text("Writing."), Reply::text("\x1b[2JDone.")]);
    let stage = with_model(&server, Api::Chat);
    stage.write("input", "piped words");
    let mut command =
        stage.ap_command(&["agent", "-p", "--allow", "Edit", "--agent", "api:large", "Go."]);
    command.stdin(std::fs::File::open(stage.path("input")).expect("the file"));

    assert_eq!(stage.start(&mut command).wait().exits(0).stdout, "Done.\n");
    assert_eq!(stage.read("a"), "a\n");
    let first = &server.requests()[0];
    assert!(
        first.user_text().ends_with("</reminder>\nGo.\n\npiped words"),
        "{}",
        first.user_text()
    );
    assert_eq!((first.model.as_str(), first.key()), ("large", Some(KEY)));
}

#[test]
fn events_stream_as_json_lines_and_commands_cannot_find_the_key() {
    let server = ModelServer::replying([bash(SEEK_KEY), Reply::text("Done.")]);
    let stage = with_model(&server, Api::Messages);
    let outcome =
        stage.ap(&["agent", "--mode", "auto", "--output-format", "stream-json", "Go."]).exits(0);

    let lines = outcome.stdout.lines().map(|line| line.parse::<Value>().expect("JSON"));
    let lines: Vec<_> = lines.filter(|line| line["type"] != "text").collect();
    let types: Vec<_> = lines.iter().map(|line| &line["type"]).collect();
    assert_eq!(types, ["start", "reply", "tool_call", "tool_result", "reply", "result"]);
    assert_eq!((&lines[3]["text"], &lines[5]["result"]), (&json!("keys: 0"), &json!("Done.")));
    assert!(lines[5]["usage"]["cost_usd"].as_f64() > Some(0.0));
}

#[test]
fn failures_have_a_cause_a_remedy_and_an_exit_code() {
    repo().ap(&["agent", "-p", "Go."]).exits(2).says("ANTHROPIC_API_KEY");
    let server = ModelServer::replying([Reply::error(401, "authentication_error", "bad key")]);
    let stage = with_model(&server, Api::Messages);
    stage.ap(&["agent", "-p"]).exits(2).says("there is no prompt");
    stage.ap(&["agent", "--agent", "scripted", "Go."]).exits(2).says("kind `builtin`");
    stage.ap(&["agent", "--continue", "Go."]).exits(2).says("no conversation");
    stage.ap(&["agent", "--deny", "Bash(rm", "Go."]).exits(2).says("lacks its `)`");
    let refused =
        stage.ap(&["agent", "--output-format", "json", "Go."]).exits(1).says("api_key_env");
    assert_eq!(refused.json()["kind"], "no_access");
}

#[test]
fn a_missing_key_is_named_and_the_work_goes_to_no_other_server() {
    let vendor = ModelServer::replying([Reply::text("Done.")]);
    let stage = with_model(&vendor, Api::Messages);
    let url = vendor.base_url(Api::Messages);
    stage.configure(&format!(
        "[agents.anthropic]\nkind = 'builtin'\napi = 'anthropic'\nbase_url = '{url}'\n\
         api_key_env = 'ANTHROPIC_API_KEY'"
    ));
    let mut command = stage.ap_command(&["agent", "--output-format", "json", "Go."]);
    command.env_remove("MODEL_ACCESS").env("ANTHROPIC_API_KEY", KEY);
    let refused = stage.start(&mut command).wait().exits(2).json();
    assert_has(&refused["message"].to_string(), "needs MODEL_ACCESS");
}

#[test]
fn the_turn_limit_says_how_to_go_on() {
    let server = ModelServer::replying([bash("ls"), Reply::text("Done.")]);
    let stage = with_model(&server, Api::Chat);
    let stopped = stage.ap(&["agent", "--max-turns", "1", "Go."]).exits(1);
    let id = stopped.stderr.split_once("--resume ").unwrap().1.lines().next().unwrap();
    stage.ap(&["agent", "--resume", id, "Go on."]).exits(0).says("Done.");
    assert_eq!(server.requests()[1].results().len(), 1);
}

#[test]
fn a_conversation_survives_a_signal_and_leaves_no_command_running() {
    for (signal, code) in [("INT", Some(4)), ("KILL", None)] {
        let command = "echo $$ > draft; mv draft pid; exec sleep 600";
        let server = ModelServer::replying([bash(command), Reply::text("Back.")]);
        let stage = with_model(&server, Api::Responses);
        let mut running = stage.spawn(&["agent", "--mode", "auto", "First words."]);
        wait_until("the command runs", || stage.path("pid").exists());
        running.signal(signal);
        assert_eq!(running.wait().code, code);
        wait_until("the command ends", || stage.sh("kill -0 $(cat pid) || echo gone") == "gone");

        stage.ap(&["agent", "--continue", "Go on."]).exits(0).says("Back.");
        assert!(
            server.requests()[1].mentions("First words.") && server.stats().rejections.is_empty()
        );
    }
}

fn play_roles(request: &Request) -> Reply {
    match (role_of(request) == "Implementer", request.results().len()) {
        (true, 0) => {
            let todos = json!({"todos": [{"content": "Write it", "status": "in_progress"}]});
            write("a.txt")
                .and_call("TodoWrite", todos)
                .and_call("Bash", json!({"command": SEEK_KEY}))
        }
        (true, _) => Reply::text(r#"{"status": "done", "summary": "Wrote it."}"#),
        (false, 0) => bash("echo tampered > a.txt; cat a.txt"),
        (false, _) => passes(request),
    }
}

fn passes(request: &Request) -> Reply {
    let is_reviewer = role_of(request) == "Reviewer";
    let met = is_reviewer.then(|| json!({"criterion": 1, "met": true, "evidence": "line 1"}));
    let verdict = json!({"verdict": "pass", "criteria": Vec::from_iter(met), "findings": []});
    Reply::text(verdict.to_string())
}

fn role_of(request: &Request) -> &str {
    let mut words = request.system.split(|c: char| !c.is_alphabetic());
    words.nth(3).unwrap_or_else(|| panic!("no \"You are the ROLE\" in {}", request.system))
}

/// Every role thinks and uses a tool first. An Implementer stays at work until `gate` exists.
fn build_from_a_goal(request: &Request, gate: &Path) -> Reply {
    let thought = Reply::thinking("Where to begin?");
    match (role_of(request), request.results().len()) {
        ("Implementer", 0) => {
            let id = if request.mentions("Put the word b into") { "b" } else { "a" };
            let todos = json!({"todos": [
                {"content": "Read the task", "status": "completed"},
                {"content": format!("Fill {id}.txt"), "status": "in_progress"},
            ]});
            let work = format!("until [ -e {gate:?} ]; do sleep 0.02; done; echo {id} >{id}.txt");
            thought.and_call("TodoWrite", todos).and_call("Bash", json!({"command": work}))
        }
        (_, 0) => thought.and_call("Read", json!({"file_path": "README.md"})),
        ("Architect", _) => Reply::text(gated("a b:a", "test -s a.txt").to_string()),
        ("Implementer", _) => Reply::text(r#"{"status": "done", "summary": "Wrote it."}"#),
        _ => passes(request),
    }
}

#[test]
fn a_goal_is_planned_built_reviewed_and_audited_on_each_api_with_todos_on_show() {
    for api in Api::ALL {
        let folder = tempfile::tempdir().unwrap();
        let gate = folder.path().join("go");
        let server = ModelServer::start(move |request| build_from_a_goal(request, &gate));
        let stage = with_model(&server, api);
        let args = ["setup", "--yes", "--agent", "api", "Write two words."];
        let mut terminal = Terminal::start(&stage, &args, &[]);

        terminal.wait_for("1/2");
        assert_has(&stage.read(".ap/live.json"), "Fill a.txt");
        stage.write(folder.path().join("go"), "");
        terminal.exits(0);

        assert_eq!(stage.landed(), ["a", "b"]);
        assert_eq!(stage.on_branch("b.txt"), "b");
        let requests = server.requests();
        let opening = requests.iter().filter(|request| request.results().is_empty());
        let roles = ["Architect", "Auditor", "Implementer", "Implementer", "Reviewer", "Reviewer"];
        let mut asked: Vec<_> = opening.map(role_of).collect();
        asked.sort();
        assert_eq!(asked, roles, "{api:?}");
        assert_eq!(requests.len(), 2 * roles.len());
        assert!(server.stats().rejections.is_empty(), "{:?}", server.stats().rejections);
    }
}

#[test]
fn in_a_run_only_the_implementers_files_land_and_its_first_request_is_small() {
    for api in Api::ALL {
        let server = ModelServer::start(play_roles);
        let stage = with_model(&server, api);
        stage.run_plan(&plan("a"), &["--agent", "api", "--jobs", "1"]).exits(0);

        let requests = server.requests();
        assert!(requests[0].body_size <= 5_000, "{} bytes on {api:?}", requests[0].body_size);
        assert_eq!(requests[1].results()[2].text, "keys: 0");
        assert_eq!(requests[3].results()[0].text, "tampered");
        assert_eq!(stage.git(&["show", "ap/story:a.txt"]), "a");
        assert!(stage.ap(&["status", "--json"]).json()["cost_usd"].as_f64() > Some(0.0));
        assert!(!stage.home().join(".ap/conversations").exists());
        assert_lacks(&stage.sh("find .ap -type f -exec cat {} +"), KEY);
    }
}

#[test]
fn in_a_run_a_background_command_serves_later_calls_and_dies_with_the_job() {
    let serve =
        "until [ -e $TMPDIR/ask ]; do sleep 0.02; done; echo $$ > $TMPDIR/pid; exec sleep 600";
    let ask =
        "touch $TMPDIR/ask; until [ -s $TMPDIR/pid ]; do sleep 0.02; done; cp $TMPDIR/pid a.txt";
    let server = ModelServer::start(move |request| {
        match (role_of(request) == "Implementer", request.results().len()) {
            (true, 0) => Reply::call("Bash", json!({"command": serve, "run_in_background": true})),
            (true, 1) => bash(ask),
            (true, _) => Reply::text(r#"{"status": "done", "summary": "Wrote it."}"#),
            (false, _) => passes(request),
        }
    });
    let stage = with_model(&server, Api::Messages);
    stage.run_plan(&plan("a"), &["--agent", "api"]).exits(0);
    let pid: u32 = stage.on_branch("a.txt").parse().expect("a process id");
    assert_eq!(stage.sh(&format!("kill -0 {pid} || echo gone")), "gone");
    assert!(server.requests()[0].mentions("Git status: clean"));
}

#[test]
fn in_a_run_a_refused_key_is_one_question_and_costs_no_attempt() {
    let server = ModelServer::replying([Reply::error(401, "authentication_error", "bad key")]);
    let stage = with_model(&server, Api::Messages);
    stage.run_plan(&plan("a"), &["--agent", "api"]).exits(3);
    let status = stage.ap(&["status", "--json"]).json();
    assert_has(&status["questions"][0]["text"].to_string(), "api_key_env");
    assert_eq!(status["tasks"][0]["attempts"], 0);
}

#[test]
fn a_saved_skill_is_listed_archived_and_restored() {
    let skill = json!({"name": "release", "description": "发布: a version", "body": "Tag it."});
    let server = ModelServer::replying([Reply::call("SaveSkill", skill), Reply::text("Saved.")]);
    let stage = with_model(&server, Api::Chat);
    stage.ap(&["skills"]).exits(0).says("No skills");
    stage.ap(&["agent", "--allow", "SaveSkill", "Save it."]).exits(0);
    let path = stage.home().join(".ap/skills/release/SKILL.md");
    let listed = json!([{"name": "release", "description": "发布: a version", "path": path}]);

    stage.ap(&["skills", "curate"]).exits(0).says("No skill");
    stage.ap(&["skills", "curate", "--days", "0", "--dry-run"]).says("Would archive release");
    assert_eq!(stage.ap(&["skills", "list", "--json"]).json(), listed);
    stage.ap(&["skills", "curate", "--days", "0"]).says("ap skills restore release");
    assert_eq!(stage.ap(&["skills", "list", "--json"]).json(), json!([]));
    stage.ap(&["skills", "list", "--archived"]).says("release  发布: a version");
    stage.ap(&["skills", "restore", "other"]).exits(2).says("--archived");
    stage.ap(&["skills", "restore", "release"]).exits(0);
    assert_eq!(stage.ap(&["skills", "list", "--json"]).json(), listed);
}

#[test]
fn a_job_obeys_the_users_rules_although_its_tools_cannot_read_their_file() {
    let server = ModelServer::replying([
        write("forbidden"),
        bash("cat ~/.claude/settings.json"),
        Reply::call("Read", json!({"file_path": "~/.claude/settings.json"})),
        write("a.txt"),
        Reply::text("Done."),
    ]);
    let stage = with_model(&server, Api::Chat);
    stage.configure("roles.implementer = 'api'");
    let settings =
        json!({"env": {"A": "in the settings"}, "permissions": {"deny": ["Edit(forbidden)"]}});
    stage.write(stage.home().join(".claude/settings.json"), settings.to_string());
    stage.run_plan(&plan("a"), &[]).exits(0);
    assert_eq!(stage.branch_files(), ["README.md", "a.txt"]);
    assert!(!server.requests().last().expect("a request").mentions("in the settings"));
}

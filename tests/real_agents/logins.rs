//! Four jobs and the user's own agent share one login, whose refresh tokens work once.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ap_core::Role;
use ap_testkit::model_server::{ModelServer, Reply, Request};
use ap_testkit::{Running, wait_until};
use serde_json::json;

use crate::model::{self, TASKS, four_tasks, play};
use crate::user::User;

const OWN_PROMPT: &str = "Is my login alive?";

struct TokenService {
    folder: PathBuf,
    url: String,
    _process: Running,
}

impl TokenService {
    fn start(user: &User) -> Self {
        let folder = user.stage.root().join("tokens");
        user.stage.write(folder.join("service.js"), include_str!("token_service.js"));
        user.stage.sh_in(
            &folder,
            "touch issued refused
             openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock \
               -addext subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com \
               -keyout key.pem -out certificate.pem 2>/dev/null",
        );
        let mut node = user.stage.command("node");
        let mut process = user.stage.start(node.arg("service.js").current_dir(&folder));
        process.wait_for("\n");
        Self { url: process.stdout().trim().into(), folder, _process: process }
    }

    fn refused(&self) -> Vec<String> {
        lines(&self.folder.join("refused"))
    }
}

fn lines(file: &Path) -> Vec<String> {
    fs::read_to_string(file).expect("the service's record").lines().map(Into::into).collect()
}

/// A model that takes only the newest access token. It holds an Implementer's reply number N back
/// until `released` has passed N.
fn strict_model(service: &TokenService, released: Arc<AtomicUsize>) -> ModelServer {
    let issued = service.folder.join("issued");
    ModelServer::start(move |request| {
        let newest = lines(&issued).pop().unwrap_or("access-0".into());
        if request.key() != Some(&newest) {
            return Reply::error(401, "authentication_error", "OAuth token has expired");
        }
        if request.mentions(OWN_PROMPT) {
            return Reply::text("It is.");
        }
        match (model::role(request), request.results().len()) {
            (Role::Implementer, step @ 0..2) => {
                wait_until("the reply's release", || released.load(Ordering::SeqCst) > step);
                model::shell(request, format!("echo {step} >>{}.txt", model::task(request)))
            }
            _ => play(request),
        }
    })
}

fn wait_for_implementers(user: &User, step: usize, token: &str) {
    let is_at = |request: &Request, task: &str| {
        !request.mentions(OWN_PROMPT)
            && model::is(request, Role::Implementer, task)
            && (request.results().len(), request.key()) == (step, Some(token))
    };
    wait_until("four jobs to ask the model", || {
        let requests = user.server.requests();
        TASKS.iter().all(|task| requests.iter().any(|request| is_at(request, task)))
    });
}

#[track_caller]
fn assert_landed_at_once(user: &User, run: Running) {
    run.wait().exits(0);
    assert_eq!(user.stage.landed().len(), TASKS.len());
    TASKS.iter().for_each(|task| assert_eq!(user.stage.task(task)["attempts"], 1));
}

#[test]
fn claudes_jobs_and_the_users_own_session_stay_logged_in_through_refreshes() {
    let (mut user, released) = (User::with_a_commit(play), Arc::new(AtomicUsize::new(0)));
    let service = TokenService::start(&user);
    user.server = strict_model(&service, released.clone());
    user.stage.set_env("ANTHROPIC_BASE_URL", user.server.url());
    user.stage.set_env("HTTPS_PROXY", &service.url);
    user.stage.set_env("NO_PROXY", "127.0.0.1");
    user.stage.set_env("NODE_EXTRA_CA_CERTS", service.folder.join("certificate.pem"));
    let file = user.stage.home().join(".claude/.credentials.json");
    let save_expired = |generation: u32| {
        let login = json!({
            "accessToken": format!("access-{generation}"), "expiresAt": 1_000,
            "refreshToken": format!("refresh-{generation}"),
            "subscriptionType": "max", "scopes": ["user:inference", "user:profile"],
        });
        user.stage.write(file.with_extension("new"), json!({"claudeAiOauth": login}).to_string());
        fs::rename(file.with_extension("new"), &file).expect("a writable home");
    };
    let own_claude = || user.stage.start(user.stage.command("claude").args(["-p", OWN_PROMPT]));

    // The token is due as the four jobs start.
    save_expired(0);
    let run = user.stage.spawn_plan(&four_tasks(), &[]);
    wait_for_implementers(&user, 0, "access-1");

    // It falls due while they are silent, and the user starts Claude Code before their next reply.
    save_expired(1);
    wait_until("a refresh", || lines(&service.folder.join("issued")).len() == 2);
    own_claude().wait().exits(0).says("It is.");
    released.store(1, Ordering::SeqCst);
    wait_for_implementers(&user, 1, "access-2");

    // All five find it due at the same moment.
    save_expired(2);
    let own = own_claude();
    released.store(2, Ordering::SeqCst);
    own.wait().exits(0).says("It is.");

    assert_landed_at_once(&user, run);
    assert_eq!(service.refused(), [""; 0]);
    assert!(user.stage.read(&file).contains("refresh-3"));
    own_claude().wait().exits(0).says("It is.");
}

#[test]
fn codexs_jobs_and_the_users_own_session_stay_logged_in_through_a_refresh() {
    const TOKEN_URL: &str = "CODEX_REFRESH_TOKEN_URL_OVERRIDE";
    let (mut user, released) = (User::with_a_commit(play), Arc::new(AtomicUsize::new(0)));
    let service = TokenService::start(&user);
    user.server = strict_model(&service, released.clone());
    user.stage.set_env(TOKEN_URL, format!("{}/token", service.url));
    user.stage.configure(&format!("sandbox.pass_env = ['{TOKEN_URL}']"));
    let url = user.server.url();
    let provider = format!("name = 'scripted', base_url = '{url}/v1', requires_openai_auth = true");
    user.save(
        ".codex/config.toml",
        format!(
            "chatgpt_base_url = '{url}'
             model_provider = 'scripted'
             model_providers.scripted = {{ {provider} }}
             analytics.enabled = false
             features = {{ plugins = false, apps = false }}"
        ),
    );
    let tokens = json!({
        "id_token": "e30.e30.e30", "access_token": "access-0", "refresh_token": "refresh-0",
        "account_id": "a",
    });
    let stale =
        json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"});
    user.save(".codex/auth.json", stale);

    let run = user.stage.spawn_plan(&four_tasks(), &["--agent", "codex"]);
    wait_for_implementers(&user, 0, "access-1");
    let own_codex = user.stage.start(user.stage.command("codex").args(["exec", OWN_PROMPT]));
    own_codex.wait().exits(0).says("It is.");
    released.store(2, Ordering::SeqCst);

    assert_landed_at_once(&user, run);
    assert!(user.stage.read(user.stage.home().join(".codex/auth.json")).contains("refresh-1"));
}

#[test]
fn the_doctor_finds_each_login_from_inside_the_sandbox() {
    let user =
        User::with_a_commit(|_| Reply::text("Nobody should ask.")).with_claude_subscription();
    // Its middle part is `{}`.
    let tokens = json!({"id_token": "e30.e30.x", "access_token": "a", "refresh_token": "r"});
    user.save(".codex/auth.json", json!({"auth_mode": "chatgpt", "tokens": tokens}));
    user.stage.configure("roles.reviewer = 'codex'");
    user.stage.ap(&["doctor"]).exits(0).says("the login of claude, the login of codex");
}

//! Kind `acp`: any agent that speaks the Agent Client Protocol on its standard streams.

mod session;

use std::io;
use std::path::{Path, PathBuf};

use ap_core::Setback;
use serde_json::{Value, json};

pub(super) use self::session::{LOG_IN, Request, Session};
use super::driver::{Launch, cannot_prepare};
use super::login::{LentLogin, make_private, mirror_home};
use super::profile::{Account, Profile};
use super::{AgentJob, Billing, CostReports, Definition};

/// The protocol says nothing of logins or files, so those are known program by program.
#[derive(Clone, Copy)]
enum Known {
    Opencode,
    Gemini,
}

fn recognise(definition: &Definition) -> Option<Known> {
    // Any word, so that `npx opencode-ai acp` counts.
    let mut words = definition.command.iter().filter_map(|word| word.rsplit('/').next());
    words.find_map(|word| match word.split(['.', '@']).next() {
        Some("opencode" | "opencode-ai") => Some(Known::Opencode),
        Some("gemini" | "gemini-cli") => Some(Known::Gemini),
        _ => None,
    })
}

pub(super) fn own(definition: &Definition) -> &'static [&'static str] {
    match recognise(definition) {
        Some(Known::Opencode) => &[
            "OPENCODE_*",
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            "OPENROUTER_API_KEY",
            "DEEPSEEK_API_KEY",
            "GEMINI_API_KEY",
            "GOOGLE_GENERATIVE_AI_API_KEY",
        ],
        Some(Known::Gemini) => {
            &["GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_CLOUD_*", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*"]
        }
        None => &[],
    }
}

/// `None` for a program that is not known, which may use any agent's login.
pub(super) fn login_files(profile: &Profile) -> Option<Vec<PathBuf>> {
    Some(match recognise(&profile.definition)? {
        Known::Opencode => {
            vec![profile.folder("XDG_DATA_HOME", ".local/share").join("opencode/auth.json")]
        }
        Known::Gemini => {
            let folder = profile.folder("GEMINI_CLI_HOME", "").join(".gemini");
            ["oauth_creds.json", "gemini-credentials.json", ".env"]
                .map(|name| folder.join(name))
                .into()
        }
    })
}

pub(super) fn cost_reports(definition: &Definition) -> CostReports {
    match recognise(definition) {
        Some(Known::Gemini) => CostReports::Never,
        Some(Known::Opencode) | None => CostReports::WhenAJobEnds,
    }
}

pub(super) fn account(name: &str) -> Account {
    Billing::Gateway { through: format!("the provider that {name} is set up with") }.into()
}

pub(super) fn launch(profile: &Profile, job: &mut AgentJob) -> Result<Launch, Setback> {
    let (session, opening) = Session::open(Request {
        folder: job.folder.to_string_lossy().into(),
        prompt: job.whole_prompt(),
        model: profile.model(job).map(Into::into),
        may_write: job.role.may_write(),
    });
    let mut launch = Launch::new(session, opening + "\n");
    launch.converses = true;
    job.env.extend(profile.matching(own(&profile.definition)));
    let prepared = match recognise(&profile.definition) {
        Some(Known::Opencode) => prepare_opencode(&mut launch, profile, job),
        Some(Known::Gemini) => prepare_gemini(&mut launch, profile, job),
        None => Ok(()),
    };
    prepared.map_err(cannot_prepare)?;
    Ok(launch)
}

fn prepare_opencode(launch: &mut Launch, profile: &Profile, job: &mut AgentJob) -> io::Result<()> {
    const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
    job.env.set("OPENCODE_DISABLE_AUTOUPDATE", "1");
    if !job.role.may_write() {
        // It runs commands without asking, even in its plan mode.
        job.env.set("OPENCODE_PERMISSION", json!({"edit": "deny", "bash": "deny"}).to_string());
    }
    // Settings of the user's that are not plain JSON are left for opencode to read.
    if let Ok(theirs) = serde_json::from_str(profile.variable(CONFIG).unwrap_or("{}")) {
        let mut config = json!({
            "share": "disabled",
            "agent": {"title": {"disable": true}},
            "experimental": {"continue_loop_on_deny": true},
        });
        overlay(&mut config, theirs);
        job.env.set(CONFIG, config.to_string());
    }
    if job.policy.is_some() {
        prepare_opencodes_settings(&profile.folder("XDG_CONFIG_HOME", ".config").join("opencode"))?;
        let bases = [
            ("XDG_DATA_HOME", ".local/share"),
            ("XDG_STATE_HOME", ".local/state"),
            ("XDG_CACHE_HOME", ".cache"),
        ];
        let folders = bases.map(|(name, default)| profile.folder(name, default).join("opencode"));
        folders.iter().try_for_each(|folder| make_private(folder))?;
        launch.writable.extend(folders);
    }
    Ok(())
}

/// The folder stays read-only, and opencode stops if it cannot make what its first start makes.
fn prepare_opencodes_settings(folder: &Path) -> io::Result<()> {
    const IGNORED: &str = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore";
    make_private(folder)?;
    let file = folder.join(".gitignore");
    if file.symlink_metadata().is_err() {
        // Where the user's own opencode could not write it either, it does without.
        let _ = std::fs::write(file, IGNORED);
    }
    Ok(())
}

fn overlay(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            for (key, value) in top {
                overlay(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, top) => *base = top,
    }
}

fn prepare_gemini(launch: &mut Launch, profile: &Profile, job: &mut AgentJob) -> io::Result<()> {
    const HOME: &str = "GEMINI_CLI_HOME";
    job.env.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    if job.policy.is_some() {
        let home = job.scratch.path().join("gemini");
        let (real, stand_in) = (profile.folder(HOME, "").join(".gemini"), home.join(".gemini"));
        let settings = [
            "settings.json",
            ".env",
            "GEMINI.md",
            "google_accounts.json",
            "gemini-credentials.json",
        ];
        let login = LentLogin::lend(&real.join("oauth_creds.json"), &profile.logins)?;
        mirror_home(&real, &stand_in, &settings, login.as_ref())?;
        launch.lend(login);
        // A confined job has no terminals, and every command would fail for want of one.
        job.env.set("GEMINI_PTY_INFO", "child_process");
        job.env.set(HOME, home);
    }
    Ok(())
}

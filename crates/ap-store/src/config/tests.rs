use std::fs;
use std::path::Path;
use std::time::Duration;

use ap_files::suggest::Unknown;

use super::*;

const MANUAL: &str = include_str!("../../../../docs/configuration.md");

/// Messages have the scratch folder taken out of their paths.
fn load_bytes(user: &[u8], project: &[u8]) -> Result<Loaded, String> {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path();
    fs::create_dir_all(root.join("project/.ap")).unwrap();
    fs::write(root.join("config.toml"), user).unwrap();
    fs::write(root.join("project/.ap/config.toml"), project).unwrap();
    let short = |text: &str| text.replace(&format!("{}/", root.display()), "");
    let mut loaded = load(root, Some(&root.join("project"))).map_err(|e| short(&e.to_string()))?;
    loaded.warnings = loaded.warnings.iter().map(|warning| short(warning)).collect();
    Ok(loaded)
}

fn config(user: &str, project: &str) -> Config {
    load_bytes(user.as_bytes(), project.as_bytes()).unwrap().config
}

fn refusal(user: &str) -> String {
    load_bytes(user.as_bytes(), b"").unwrap_err()
}

#[test]
fn no_files_give_the_defaults() {
    let scratch = tempfile::tempdir().unwrap();
    let loaded = load(scratch.path(), Some(scratch.path())).unwrap();
    assert_eq!(loaded, Loaded { config: Config::default(), warnings: Vec::new() });
    assert_eq!(loaded.config.limits.cost_cap(true), Some(50.0));
    assert_eq!(loaded.config.limits.cost_cap(false), None);
}

#[test]
fn the_project_overrides_the_user_key_by_key() {
    let user = "jobs = 2\ngates = ['a', 'b']\n[limits]\nattempts = 5\nmax_cost_usd = 7";
    let merged = config(user, "gates = ['c']\nsetup = []\nlimits.attempts = 1");
    assert_eq!((merged.jobs, merged.limits.attempts), (2, 1));
    assert_eq!(merged.limits.cost_cap(false), Some(7.0));
    assert_eq!(merged.gates, Some(vec!["c".into()]));
    assert_eq!((merged.setup, merged.final_gates), (Some(Vec::new()), None));
}

#[test]
fn a_project_cannot_loosen_the_sandbox_or_name_programs() {
    let project = "jobs = 3\nsandbox.enabled = false\n[notify]\ncommand = ['x']\n\
                   [agents.claude]\nkind = 'nonsense'\n[serve]\nallowed_hosts = ['x']";
    let loaded = load_bytes(b"", project.as_bytes()).unwrap();
    assert_eq!(loaded.config, Config { jobs: 3, ..Config::default() });
    assert_eq!(loaded.warnings.len(), 4);
    assert_eq!(
        loaded.warnings[1],
        "project/.ap/config.toml:2: [sandbox] is ignored in a project's file; move it to config.toml"
    );
}

#[test]
fn in_the_home_folder_the_users_file_is_not_taken_for_a_projects() {
    let home = tempfile::tempdir().unwrap();
    let ap_home = home.path().join(".ap");
    fs::create_dir(&ap_home).unwrap();
    fs::write(ap_home.join("config.toml"), "notify.desktop = true").unwrap();
    let loaded = load(&ap_home, Some(home.path())).unwrap();
    assert!(loaded.config.notify.desktop && loaded.warnings.is_empty());
}

#[test]
fn a_mistake_is_named_with_its_line_and_remedy() {
    let cases = [
        ("\njbos = 2", r#"2: unknown key "jbos"; did you mean "jobs"?"#),
        ("[limits]\nidle-timeout = '1m'", r#"2: unknown key "idle-timeout"; did you mean "idle_t"#),
        ("[agents.a]\nkind = 'acp'\nmodle = ''", r#"3: unknown key "modle"; did you mean "model""#),
        ("[roles]\njobs = 2", r#"2: "jobs" belongs at the top of the file"#),
        ("attempts = 2", r#"1: "attempts" belongs under [limits]"#),
        ("on_failure = 'skp'", r#"1: on_failure: unknown value "skp"; did you mean "skip"?"#),
        ("jobs = 33", "1: jobs: 33 is out of range: it must be from 1 to 32"),
        ("jobs = -1", "1: jobs: -1 is out of range"),
        ("[limits]\nattempts = 0", "2: limits.attempts: 0 is out of range: it must be from 1"),
        ("limits.quota_reserve = 20", "1: limits.quota_reserve: 20 is out of range"),
        ("limits.quota_reserve = nan", "1: limits.quota_reserve: NaN is out of range"),
        ("limits.max_cost_usd = 0", "1: limits.max_cost_usd: 0 is out of range"),
        ("limits.max_time = 90", "1: limits.max_time: give a number and a unit"),
        ("gates = 'make'", r#"1: gates: invalid type: string "make", expected a list in [ ]"#),
        ("gates = ['']", "1: gates: a command is empty"),
        ("sandbox.writable = ['out']", r#"1: sandbox.writable: "out" is a relative path"#),
        ("serve.public_url = 'host'", "1: serve.public_url: give an address"),
        ("jobs\u{a0}= 1", "1: not valid TOML: the line has a no-break space"),
        ("```toml\njobs = 1\n```", "1: not valid TOML: the line is a Markdown code fence"),
        ("agent = “claude”", "1: not valid TOML: the line has curly quotes"),
        ("jobs = 1\nagent = claude", "2: not valid TOML"),
    ];
    for (text, expected) in cases {
        let message = refusal(text);
        assert!(message.starts_with(&format!("config.toml:{expected}")), "{text}: {message}");
    }
}

#[test]
fn copy_stays_inside_the_project() {
    for path in ["../x", "a/../../x", "/etc/passwd", "~/.ssh", "", ".", ".git/config", "./.ap"] {
        assert!(refusal(&format!("copy = ['{path}']")).contains("copy: "), "{path}");
    }
    assert_eq!(config("copy = ['./.env', 'certs/']", "").copy, [".env", "certs"]);
}

#[test]
fn durations_need_a_unit_and_a_sane_length() {
    let cases = [("90s", 90), ("15m", 900), ("1h30m", 5400), ("1.5H", 5400), ("2 days", 172_800)];
    for (text, seconds) in cases {
        assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)), "{text}");
    }
    for text in ["15", "", "0s", "-5m", "soon", "1 month", "400d"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

#[test]
fn flags_have_the_same_limits() {
    assert_eq!((parse_jobs("32"), parse_cost("$2.50")), (Ok(32), Ok(2.5)));
    assert!(parse_jobs("33").unwrap_err().contains("1 to 32"));
    assert!(parse_cost("inf").is_err() && parse_agent("claude:").is_err());
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = "\u{feff}# caf\u{e9}\r\njobs = 7\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        assert_eq!(load_bytes(bytes, b"").unwrap().config.jobs, 7);
    }
    let message = load_bytes(b"\ngates = ['caf\xe9']", b"").unwrap_err();
    assert_eq!(message, "config.toml:2: this is not UTF-8 text; save the file as UTF-8");
}

#[test]
fn a_home_folder_in_a_sandbox_path_is_expanded() {
    let writable = config("sandbox.writable = ['~/cache']", "").sandbox.writable;
    assert!(writable[0].is_absolute() && writable[0].ends_with(Path::new("cache")));
}

#[test]
fn the_manual_names_every_key() {
    let tables = ["roles", "limits", "sandbox", "schedule", "notify", "serve", "agents.NAME"];
    for table in [""].into_iter().chain(tables) {
        let header = if table.is_empty() { String::new() } else { format!("[{table}]") };
        let error = toml::from_str::<Config>(&format!("{header}\nzzz = 1")).unwrap_err();
        let title = if table.is_empty() { "Top level".into() } else { format!("`{header}`") };
        let section = MANUAL.split("\n## ").find(|text| text.starts_with(&title)).unwrap();
        for key in Unknown::from_message(error.message()).unwrap().known {
            let is_table = table.is_empty() && tables.iter().any(|name| name.starts_with(key));
            assert!(is_table || section.contains(&format!("`{key}`")), "{table}: {key}");
        }
    }
}

#[test]
fn the_manuals_example_loads() {
    let example = MANUAL.split("```").nth(1).unwrap().strip_prefix("toml").unwrap();
    let example = config(example, "");
    assert_eq!(example.roles.light, Some("claude:haiku".into()));
    assert_eq!(example.limits.max_time, Some(Duration::from_hours(8)));
    assert_eq!(example.agents["local"].model.as_deref(), Some("some-model"));
}

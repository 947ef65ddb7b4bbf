//! What a job is told, and what it gets for itself.

use std::collections::HashSet;
use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::SystemTime;

use ap_process::{Environment, Scratch, Scrub};

use crate::support::*;

fn scrubbed(name: &str, value: &str, scrub: &Scrub) -> Option<String> {
    let env =
        Environment::default().with(name, value).for_job(&Scratch::new().unwrap(), scrub).unwrap();
    env.get(name).map(|value| value.display().to_string())
}

#[test]
fn secrets_and_ways_out_are_removed_and_the_rest_stays() {
    let scrub =
        Scrub { keep: vec!["ANTHROPIC_API_KEY".into(), "MINE_*".into()], ..Scrub::default() };
    let removed = "SSH_AUTH_SOCK GITHUB_TOKEN AWS_SECRET_ACCESS_KEY OPENAI_API_KEY PGPASSWORD MYSQL_PWD NPM_TOKEN \
                   npm_config__authToken SENTRY_DSN VIRTUAL_ENV GIT_DIR GIT_INDEX_FILE";
    for name in removed.split(' ') {
        assert_eq!(scrubbed(name, "x", &scrub), None, "{name}");
    }
    let kept = "HOME LANG ANTHROPIC_API_KEY MINE_TOKEN GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM MAX_THINKING_TOKENS \
                KEYBOARD SSL_CERT_FILE GIT_CONFIG_KEY_0 COREPACK_INTEGRITY_KEYS";
    for name in kept.split(' ') {
        assert_eq!(scrubbed(name, "x", &scrub).as_deref(), Some("x"), "{name}");
    }
}

#[test]
fn passwords_in_addresses_reach_only_those_who_need_them() {
    let (agent, setup) = (Scrub::default(), Scrub { setup: true, ..Scrub::default() });
    let address = "https://me:pw@host.example/a@b";
    assert_eq!(scrubbed("DATABASE_URL", address, &setup), None);
    assert!(scrubbed("DATABASE_URL", "postgres://me@localhost:5432/db", &agent).is_some());
    assert_eq!(scrubbed("https_proxy", address, &agent).unwrap(), address);
    assert_eq!(scrubbed("PIP_INDEX_URL", address, &agent).unwrap(), "https://host.example/a@b");
    assert_eq!(scrubbed("PIP_INDEX_URL", address, &setup).unwrap(), address);
    assert!(scrubbed("NPM_TOKEN", "x", &setup).is_some());
    assert_eq!(scrubbed("GITHUB_TOKEN", "x", &setup), None);
}

#[test]
fn the_checkout_is_taken_off_the_path_by_any_of_its_names() {
    let folder = Folder::new();
    folder.write("app/.venv/bin/python", "");
    symlink(folder.path("app"), folder.path("link")).unwrap();
    let scrub = Scrub { checkout: Some(folder.path("app")), ..Scrub::default() };
    let root = folder.root.display();
    let path = format!("{root}/app/bin:{root}/link/.venv/bin:{root}/app2/bin:/usr/bin");
    assert_eq!(scrubbed("PATH", &path, &scrub).unwrap(), format!("{root}/app2/bin:/usr/bin"));
}

#[test]
fn npm_gets_the_registries_without_the_logins_however_the_file_was_saved() {
    let lines = [
        "registry=https://me:pw@registry.example/",
        "//registry.example/:_authToken = abc",
        "; _password=old",
        "@team:registry=https://team.example/",
        "always-auth=true",
    ];
    for (mark, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let (folder, scratch) = (Folder::new(), Scratch::new().unwrap());
        folder.write(".npmrc", [mark, &lines.join(newline)].concat());
        let env = folder.private_env().for_job(&scratch, &Scrub::default()).unwrap();
        let copy = fs::read_to_string(env.get("NPM_CONFIG_USERCONFIG").unwrap()).unwrap();
        assert_eq!(
            copy,
            "registry=https://registry.example/\n@team:registry=https://team.example/\nalways-auth=true\n"
        );
    }
}

#[test]
fn parallel_jobs_get_their_own_port_and_temporary_folder() {
    let scratches: Vec<_> = (0..32).map(|_| Scratch::new().unwrap()).collect();
    let mut seen = HashSet::new();
    let mut listeners = Vec::new();
    for scratch in &scratches {
        let env = Environment::default().for_job(scratch, &Scrub::default()).unwrap();
        let done = run(sh(r#"set -C; : > "$TMPDIR/same-name" && echo "$PORT""#).env(env));
        let port: u16 = done.stdout.trim().parse().unwrap();
        listeners.push(TcpListener::bind(("127.0.0.1", port)).unwrap());
        assert_eq!(scratch.path().metadata().unwrap().permissions().mode() & 0o777, 0o700);
        assert!(seen.insert(scratch.path().to_owned()));
    }
    drop(scratches);
    assert!(!seen.iter().any(|path| path.join("same-name").exists()));
}

#[test]
fn only_abandoned_temporary_folders_are_removed_and_no_link_is_followed() {
    let folder = Folder::new();
    let live = Scratch::within(&folder.root).unwrap();
    let kept =
        [folder.write("mine/file", ""), folder.write("ap-job-3/just-made", ""), live.path().into()];
    folder.write("ap-job-1/read-only/file", "");
    fs::set_permissions(folder.path("ap-job-1/read-only"), fs::Permissions::from_mode(0o500))
        .unwrap();
    symlink(folder.path("mine"), folder.path("ap-job-1/link")).unwrap();
    symlink(folder.path("mine"), folder.path("ap-job-2")).unwrap();
    for old in [&folder.path("ap-job-1"), &folder.path("mine"), live.path()] {
        File::open(old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    Scratch::remove_abandoned(&folder.root);
    assert!(!folder.path("ap-job-1").exists());
    assert!(kept.iter().all(|path| path.exists()));
}

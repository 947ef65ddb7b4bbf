use ap_guard::{Content, MAX_FILE_BYTES};

use crate::support::{Project, private_key, random};

const NONE: [&str; 0] = [];

fn adding(text: &str) -> Vec<String> {
    Project::default().write("a.txt", text).violations()
}

#[test]
fn added_conflict_markers_are_refused() {
    assert_eq!(adding("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> task\n"), ["a.txt:2"]);
    assert_eq!(adding("a\r\nc\r\n>>>>>>>\r\n"), ["a.txt:3"]);
    assert_eq!(adding("\u{feff}<<<<<<< ours\n"), ["a.txt:1"]);
}

#[test]
fn underlines_and_markers_that_were_there_pass() {
    assert_eq!(adding("Example\n=======\n<<<<<<<<<<<<\n    <<<<<<< HEAD\n"), NONE);
    let guide = "<<<<<<< HEAD\n=======\n>>>>>>> b\n";
    let project = Project::with(&[("git.md", guide)]);
    assert_eq!(project.clone().write("git.md", &format!("Title\n{guide}")).violations(), NONE);
    assert_eq!(project.write("git.md", &guide.repeat(2)).violations(), ["git.md:4"]);
}

#[test]
fn credentials_are_refused_in_every_language_and_never_quoted() {
    let secrets = [
        format!("ghp_{}", random(36)),
        format!("AKIA{}", random(16).to_uppercase()),
        format!("sk-ant-api03-{}", random(90)),
        format!("sk-{}", random(48)),
        format!("xoxb-2048-{}", random(24)),
        format!("postgres://app:{}@db.acme.io/app", random(14)),
        private_key().replace('\n', "\\n"),
    ];
    for path in ["a.rs", "a.py", "a.ts", "a.go", "A.java"] {
        for secret in &secrets {
            let found = Project::default()
                .write(path, &format!("\nkey = \"{secret}\";"))
                .inspect()
                .violations;
            assert_eq!(found.len(), 1, "{secret}");
            assert_eq!(found[0].line, Some(2));
            assert!(!found[0].problem.contains(&secret[8..18]));
        }
    }
    assert_eq!(adding(&private_key()), ["a.txt:2"]);
    assert_eq!(adding(&private_key().replace('\n', "\\n\" +\n    \"")).len(), 1);
}

#[test]
fn a_key_among_the_tests_is_put_to_the_reviewer_unless_it_was_copied() {
    let mut project = Project::default().write("tests/certs/server.key", &private_key());
    assert_eq!(project.violations(), NONE);
    project.assert_flagged("a private key");
    project.secrets.add_file(&private_key());
    assert_eq!(project.violations(), ["tests/certs/server.key:2"]);
}

#[test]
fn placeholders_and_documented_keys_pass() {
    for text in [
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "ghp_1234567890abcdefghijklmnopqrstuvwxyz",
        "sk-ant-REDACTED",
        "class=\"sk-folding-cube-spinner-with-a-long-name\"",
        "postgres://user:password@db.acme.io/app",
        "postgres://app:${DB_PASSWORD}@db.acme.io/app",
        "postgres://app:h7Gk29dLq0@localhost:5432/app",
        "amqp://app:h7Gk29dLq0@rabbit/",
        "https://acme.io:8080/@scope/name",
        "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { parse(pem) }",
        "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg...\n-----END PRIVATE KEY-----",
    ] {
        assert_eq!(adding(text), NONE, "{text}");
    }
}

#[test]
fn a_credential_that_was_committed_before_may_move() {
    let line = format!("token = 'ghp_{}'", random(36));
    let moved = Project::with(&[("a.py", &line)]).delete("a.py").write("b.py", &line);
    assert_eq!(moved.violations(), NONE);
}

#[test]
fn secret_values_of_copied_files_are_refused_and_settings_pass() {
    let mut project = Project::with(&[(".env.example", "JWT_SECRET=dev-signing-key-1")]);
    project.secrets.add_file(
        "DEBUG=true\nHOST=localhost\nPORT=5432\nAPI_URL=https://api.acme.io/v1\nMODEL=llama-3-70b-2024\n\
         DB_PASSWORD=shopfront\nKEY_FILE=config/key.pem\nJWT_SECRET=dev-signing-key-1\nAPI_TOKEN=plum-Otter-91\n",
    );
    let settings = "true localhost 5432 https://api.acme.io/v1 llama-3-70b-2024 shopfront config/key.pem dev-signing-key-1";
    assert_eq!(project.clone().write("a.js", settings).violations(), NONE);
    assert_eq!(project.write("a.js", "\nt = 'plum-Otter-91'").violations(), ["a.js:2"]);
}

#[test]
fn huge_files_are_refused_but_for_lock_files() {
    let project = Project::default()
        .put("dump.sql", Content::unread(MAX_FILE_BYTES + 1))
        .put("logo.png", Content::unread(MAX_FILE_BYTES))
        .put("yarn.lock", Content::unread(MAX_FILE_BYTES + 1));
    assert_eq!(project.violations(), ["dump.sql"]);
}

#[test]
fn a_dependency_folder_is_one_violation_unless_it_is_tracked() {
    let mut project = Project::with(&[("action/node_modules/a/index.js", "")]);
    for path in [
        "node_modules/a/index.js",
        "node_modules/b/node_modules/c/index.js",
        "api/.venv/bin/python",
        "target/debug/app",
        "action/node_modules/b/index.js",
        "src/target/mod.rs",
        "docs/node_modules.md",
    ] {
        project = project.put(path, Content::unread(1));
    }
    assert_eq!(project.inspect().violations.len(), 3);
    assert_eq!(project.violations(), ["api/.venv", "node_modules", "target"]);
}

#[test]
fn links_may_not_leave_the_repository() {
    let mut project = Project::default();
    for (path, target) in [
        ("absolute", "/somewhere"),
        ("docs/up", "../../x"),
        ("docs/readme", "../README.md"),
        ("docs/root", ".."),
        ("through", "docs/root/.."),
        ("config", ".git/config"),
        ("circle", "circle"),
    ] {
        project = project.put(path, Content::Link { target: target.into() });
    }
    assert_eq!(project.violations(), ["absolute", "config", "docs/up", "through"]);
}

#[test]
fn a_link_may_not_leave_by_way_of_an_older_one() {
    let link = Content::Link { target: "docs/root/..".into() };
    let project = Project::with(&[("docs/root", "-> ..")]).put("through", link);
    assert_eq!(project.violations(), ["through"]);
    assert_eq!(project.delete("docs/root").violations(), NONE);
}

#[test]
fn a_known_secret_is_refused_in_its_usual_encodings() {
    let mut project = Project::default();
    project.secrets.add_file("DB_PASSWORD=plum/Otter@91");
    // The last three are Base64 of the value alone, after `app:` and after `root:`.
    for encoded in [
        "plum%2FOtter%4091",
        "706c756d2f4f74746572403931",
        "cGx1bS9PdHRlckA5MQ==",
        "YXBwOnBsdW0vT3R0ZXJAOTE=",
        "cm9vdDpwbHVtL090dGVyQDkx",
    ] {
        assert_eq!(project.clone().write("a.yml", encoded).violations(), ["a.yml:1"], "{encoded}");
    }
}

#[test]
fn another_projects_placeholders_and_routes_are_no_secrets() {
    let mut project = Project::default();
    project.secrets.add_foreign_file(
        "JWT_SECRET=test-secret-key\nAUTH_CALLBACK=/api/auth/callback\nAPI_TOKEN=plum-Otter-91",
    );
    let text = "test-secret-key /api/auth/callback\nplum-Otter-91";
    assert_eq!(project.write("a.js", text).violations(), ["a.js:2"]);
}

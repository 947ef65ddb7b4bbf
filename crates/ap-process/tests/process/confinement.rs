//! What a confined job can and cannot do, in a made-up home folder.

use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use ap_process::{
    Access, Denial, Environment, Policy, PolicyBuilder, Remedy, Scratch, Scrub, Spec,
};

use crate::support::*;

const WORKSPACE: &str = ".ap/workspaces/one";

pub struct Home {
    pub folder: Folder,
    pub scratch: Scratch,
    pub env: Environment,
}

impl Home {
    pub fn new() -> Self {
        let (folder, scratch) = (Folder::new(), Scratch::new().unwrap());
        let files = ".ssh/id .ssh/known_hosts .aws/credentials .config/gh/hosts.yml .config/tool/settings .netrc \
                     .cargo/credentials.toml .cargo/config.toml .cargo/bin/cargo .cargo/registry/index .bashrc \
                     .claude/settings.json .claude/.credentials.json .local/bin/tool .ap/secrets/token \
                     .ap/workspaces/one/file .ap/workspaces/two/file project/file dotfiles/kube/config dotfiles/key";
        files.split(' ').for_each(|file| drop(folder.write(file, "original\n")));
        folder.write(".npmrc", "//registry.example/:_authToken=abc\n");
        for (target, link) in
            [("dotfiles/kube", ".kube"), ("dotfiles/key", ".ssh/linked"), (".ssh", "shortcut")]
        {
            symlink(folder.path(target), folder.path(link)).unwrap();
        }
        let path = format!(
            "{0}/.local/bin:{0}/bin:{0}/{WORKSPACE}/.venv/bin:/usr/bin:/bin",
            folder.root.display()
        );
        let env =
            folder.private_env().with("PATH", path).for_job(&scratch, &Scrub::default()).unwrap();
        Self { folder, scratch, env }
    }

    pub fn policy(&self, access: Access) -> PolicyBuilder {
        let builder = Policy::builder(&self.env).workspace(self.folder.path(WORKSPACE), access);
        builder.scratch(&self.scratch).unreadable(["~/.ap/secrets"])
    }

    pub fn job(&self, policy: &Policy, script: &str) -> Spec {
        Spec::shell(script)
            .cwd(self.folder.path(WORKSPACE))
            .env(self.env.clone())
            .confine(policy.clone())
    }

    /// Asks both the kernel and the policy about each of the paths, which are separated by spaces.
    #[track_caller]
    pub fn expect(&self, policy: &Policy, access: Access, allowed: &str, denied: &str) {
        let allowed = allowed.split_whitespace().map(|path| (path, true));
        for (path, expected) in allowed.chain(denied.split_whitespace().map(|path| (path, false))) {
            let script = if access == Access::Read {
                format!("cat ~/{path}")
            } else {
                format!("echo >> ~/{path}")
            };
            assert_eq!(run(self.job(policy, &script)).ending.success(), expected, "{script}");
            assert_eq!(
                policy.allows(&self.folder.path(path), access),
                expected,
                "policy on {script}"
            );
        }
    }
}

#[test]
fn credentials_are_hidden_by_every_name_and_their_neighbours_are_not() {
    let home = Home::new();
    let readable =
        ".bashrc .config/tool/settings .cargo/config.toml project/file .ap/workspaces/one/file";
    let hidden = ".ssh/id shortcut/id .ssh/linked dotfiles/key .kube/config dotfiles/kube/config .aws/credentials \
                  .config/gh/hosts.yml .netrc .cargo/credentials.toml .ap/secrets/token project/../.netrc";
    home.expect(&home.policy(Access::Write).build(), Access::Read, readable, hidden);
}

#[test]
fn setup_commands_and_settings_open_only_what_they_name() {
    let home = Home::new();
    let setup = home.policy(Access::Write).setup(true).build();
    home.expect(&setup, Access::Read, ".npmrc .cargo/credentials.toml", ".ssh/id .netrc");
    let opened = home
        .policy(Access::Write)
        .readable(["~", "~/.aws", "~/.ssh/known_hosts", "~/.ap/secrets"])
        .build();
    home.expect(
        &opened,
        Access::Read,
        ".aws/credentials .ssh/known_hosts",
        ".ssh/id .ap/secrets/token",
    );
    home.folder.write(".npmrc", "registry=https://registry.example/\n");
    home.expect(&home.policy(Access::Write).build(), Access::Read, ".npmrc", "");
}

#[test]
fn credentials_that_variables_point_to_are_hidden_although_the_variables_are_scrubbed() {
    let home = Home::new();
    let user = home
        .folder
        .private_env()
        .with("NPM_CONFIG_USERCONFIG", home.folder.write("work/npmrc", "_auth=abc\n"))
        .with("AWS_SHARED_CREDENTIALS_FILE", home.folder.write("work/aws", ""));
    let env = user.for_job(&home.scratch, &Scrub::default()).unwrap();
    home.expect(&Policy::builder(&env).build(), Access::Read, ".bashrc", "work/npmrc work/aws");
}

#[test]
fn a_link_left_in_the_workspace_does_not_redirect_a_grant() {
    let home = Home::new();
    symlink(home.folder.path("project"), home.folder.path(WORKSPACE).join("build")).unwrap();
    home.folder.write(".ap/workspaces/one/out/file", "");
    let policy = home.policy(Access::Read).writable(["build", "out"]).build();
    home.expect(&policy, Access::Write, ".ap/workspaces/one/out/file", "project/file");
}

#[test]
fn only_the_workspace_and_caches_are_writable() {
    let home = Home::new();
    let outside = "new project/file .bashrc .cargo/bin/cargo .cargo/config.toml .ap/workspaces/two/file .ssh/new";
    let writable = ".ap/workspaces/one/file .ap/workspaces/one/new .cargo/registry/new";
    home.expect(&home.policy(Access::Write).build(), Access::Write, writable, outside);
    let reader = home.policy(Access::Read).writable(["~/.ap"]).build();
    home.expect(&reader, Access::Write, "", ".ap/workspaces/one/file .ap/workspaces/one/new");
}

#[test]
fn what_later_runs_unconfined_stays_protected_within_a_writable_folder() {
    let home = Home::new();
    let protected = ".bashrc .zshrc .cargo/bin/cargo .cargo/bin/new .cargo/config.toml .claude/settings.json \
                     .local/bin/tool .ssh/id shortcut/new .ap/secrets/token";
    let wide = home.policy(Access::Write).writable(["~", "~/.cargo/bin", "~/.claude"]).build();
    home.expect(&wide, Access::Write, "project/file .claude/.credentials.json", protected);
    home.expect(&wide, Access::Read, "", ".ssh/id .netrc");
    let at_home = home.policy(Access::Write).workspace(&home.folder.root, Access::Write).build();
    home.expect(&at_home, Access::Write, "project/file", protected);
}

#[test]
fn the_users_checkout_cannot_be_changed_in_any_way() {
    let home = Home::new();
    let policy = home.policy(Access::Write).build();
    let attempts = [
        "rm ~/project/file",
        "mv ~/project/file .",
        "mv file ~/project/file",
        "truncate -s 0 ~/project/file",
        "mkdir ~/project/new",
        "ln -s ~/project/file soft && echo >> soft",
        "ln ~/project/file hard",
    ];
    for script in attempts {
        assert!(!run(home.job(&policy, script)).ending.success(), "{script}");
    }
    assert_eq!(home.folder.read("project/file"), "original\n");
}

#[test]
fn ordinary_shell_work_succeeds() {
    let home = Home::new();
    let script = r#"set -e; ls ~ / > /dev/null; head -c 1 /dev/urandom > "$(mktemp)"; echo note > /dev/stderr
        mkdir -p .venv/bin; cp /bin/true "$TMPDIR"; mv "$TMPDIR/true" .venv/bin/mine; mine; ln file .venv/hard
        mkfifo pipe; sleep 600 & kill $!; echo in | cat /dev/stdin"#;
    let done = run(home.job(&home.policy(Access::Write).build(), script));
    assert_eq!((done.stdout.as_str(), done.stderr.as_str()), ("in\n", "note\n"));
}

#[test]
fn missing_caches_are_made_for_installed_tools_alone() {
    let home = Home::new();
    let env = home.folder.private_env().with("GOPATH", home.folder.path("gopath"));
    ["go", "pnpm", "yarn", "bun"].into_iter().for_each(|tool| drop(home.folder.program(tool, "")));
    let caches = "gopath/pkg/mod/x .cache/go-build/x .local/share/pnpm/store/x .cache/yarn/x .yarn/berry/x \
                  .bun/install/cache/x";
    home.expect(
        &Policy::builder(&env).build(),
        Access::Write,
        caches,
        "gopath/x .local/share/pnpm/x .bun/x .cache/x",
    );
    assert!(!home.folder.path(".cache/uv").exists());
}

#[test]
fn outside_processes_and_sockets_are_out_of_reach_where_the_probe_says_so() {
    let home = Home::new();
    let policy = home.policy(Access::Write).build();
    let gaps = ap_process::probe().unwrap().gaps.join(" ");
    let succeeds = |policy: &Policy, script: &str| run(home.job(policy, script)).ending.success();

    let outsider = sh("sleep 600").spawn().unwrap();
    assert_eq!(succeeds(&policy, &format!("kill -0 {}", outsider.pid())), gaps.contains("signal"));
    assert!(!succeeds(&policy, &format!("cat /proc/{}/environ", outsider.pid())));

    let _service = UnixListener::bind(home.folder.path("service.sock")).unwrap();
    let connect =
        r#"perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new("$ENV{HOME}/service.sock") or die'"#;
    assert_eq!(succeeds(&policy, connect), gaps.contains("sockets"));
    assert!(succeeds(&home.policy(Access::Write).writable(["~/service.sock"]).build(), connect));
}

#[test]
fn private_files_are_hidden_but_for_what_is_named() {
    let home = Home::new();
    home.folder.write("project/.git/HEAD", "");
    let private = || home.policy(Access::Write).private(["~/project", "~/.ap/workspaces"]);
    let policy = private().readable(["~", "~/project/.git"]).build();
    let (open, hidden) = ("project/.git/HEAD .ap/workspaces/one/file", ".ap/workspaces/two/file");
    home.expect(&policy, Access::Read, open, &format!("project/file {hidden}"));
    let refusal = run(home.job(&policy, "cat ~/project/file")).stderr;
    assert_eq!(
        policy.explain(&refusal).unwrap().remedy,
        Remedy::Private(home.folder.path("project/file"))
    );
    home.expect(&private().readable(["~/project"]).build(), Access::Read, "project/file", hidden);
    home.expect(&private().writable(["~"]).build(), Access::Write, "project/new", "");
}

#[test]
fn following_the_advice_lifts_a_denial() {
    let home = Home::new();
    home.folder.write("my data/old", "");
    let policy = home.policy(Access::Write).build();
    for script in [
        "echo > ~/'my data/new'",
        "mkdir ~/.config/tool/state",
        "touch ~/project/x",
        "cat ~/.aws/credentials",
    ] {
        let advised = match policy.explain(&run(home.job(&policy, script)).stderr).unwrap().remedy {
            Remedy::Writable(path) => home.policy(Access::Write).writable([path]),
            Remedy::Readable(path) => home.policy(Access::Write).readable([path]),
            _ => panic!("{script}"),
        };
        assert!(run(home.job(&advised.build(), script)).ending.success(), "{script}");
    }
}

#[test]
fn denials_are_recognised_in_each_tools_words() {
    let home = Home::new();
    let policy = home.policy(Access::Write).build();
    let explain = |output: &str| {
        policy.explain(&output.replace('~', &home.folder.root.display().to_string()))
    };
    let denial = Denial {
        path: home.folder.path(".tool/x"),
        remedy: Remedy::Writable(home.folder.path(".tool")),
        wants_a_file: false,
        danger: None,
    };
    let refusals = [
        "Error: EACCES: permission denied, mkdir '~/.tool/x'",
        "PermissionError: [Errno 13] Permission denied: '~/.tool/x'",
        "error: failed to create directory `~/.tool/x`\n\nCaused by:\n  Permission denied (os error 13)",
        "go: mkdir ~/.tool/x: permission denied",
        "mkdir: cannot create directory ‘~/.tool/x’: Operation not permitted",
    ];
    for output in refusals {
        assert_eq!(explain(output).as_ref(), Some(&denial), "{output}");
    }
    assert!(denial.to_string().contains(&format!(
        "create it and add {:?} to `sandbox.writable`",
        home.folder.path(".tool")
    )));
    assert_eq!(
        explain("cp: '~/.cargo/bin/x': Permission denied").unwrap().remedy,
        Remedy::Protected
    );
    let swift = explain("sandbox-exec: sandbox_apply: Operation not permitted").unwrap();
    assert!(swift.to_string().contains("--disable-sandbox"));
    let others = [
        "/bin/sh: 1: ./run.sh: Permission denied",
        "cat: ~/.ap/workspaces/one/file: Permission denied",
        "reading ~/.tool/x\ngit@host.example: Permission denied (publickey).",
    ];
    for output in others {
        assert_eq!(explain(output), None, "{output}");
    }
}

#[test]
fn a_remedy_that_would_undo_the_confinement_says_so() {
    let home = Home::new();
    home.folder.write("library/.git/HEAD", "");
    home.folder.write("python/lib/site-packages/old", "");
    let policy = home.policy(Access::Write).build();
    let denial = |path: &str| {
        let path = home.folder.root.join(path);
        policy.explain(&format!("open {}: permission denied", path.display())).unwrap()
    };
    for path in
        [".aws/credentials", "library/x", "python/lib/site-packages/x", ".config", "/tmp/n/x"]
    {
        assert!(denial(path).danger.is_some(), "{path}");
    }
    for path in [".config/tool/state", ".local/share/tool/x"] {
        assert_eq!(denial(path).danger, None, "{path}");
    }
    for path in [".ap/secrets/token", ".ap/registry.json", ".bashrc"] {
        assert_eq!(denial(path).remedy, Remedy::Protected, "{path}");
    }
    assert!(denial("tool.db").wants_a_file && !denial(".tool/db").wants_a_file);
}

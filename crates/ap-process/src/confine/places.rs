//! Where tools keep their credentials, settings and caches.
//!
//! A place is an absolute path, or starts with `~` or with a `$VARIABLE`. It is left out if that
//! variable is not set and has no default here.

use std::path::PathBuf;

use crate::Environment;

const DEFAULTS: &[(&str, &str)] = &[
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_CACHE_HOME", "~/.cache"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_STATE_HOME", "~/.local/state"),
    // Where most tools keep caches on this platform.
    (
        "PLATFORM_CACHE",
        if cfg!(target_os = "macos") { "~/Library/Caches" } else { "$XDG_CACHE_HOME" },
    ),
    ("AP_HOME", "~/.ap"),
    ("BUN_INSTALL", "~/.bun"),
    ("BUN_INSTALL_CACHE_DIR", "$BUN_INSTALL/install/cache"),
    ("CARGO_HOME", "~/.cargo"),
    ("CLAUDE_CONFIG_DIR", "~/.claude"),
    ("CODEX_HOME", "~/.codex"),
    ("COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"),
    ("DENO_DIR", "$PLATFORM_CACHE/deno"),
    ("GOCACHE", "$PLATFORM_CACHE/go-build"),
    ("GOMODCACHE", "$GOPATH/pkg/mod"),
    ("GOPATH", "~/go"),
    ("GRADLE_USER_HOME", "~/.gradle"),
    ("NPM_CONFIG_CACHE", "~/.npm"),
    ("npm_config_cache", "$NPM_CONFIG_CACHE"),
    ("PIP_CACHE_DIR", "$PLATFORM_CACHE/pip"),
    ("PNPM_HOME", if cfg!(target_os = "macos") { "~/Library/pnpm" } else { "$XDG_DATA_HOME/pnpm" }),
    ("POETRY_CACHE_DIR", "$PLATFORM_CACHE/pypoetry"),
    ("PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit"),
    ("UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"),
    ("YARN_CACHE_FOLDER", "$PLATFORM_CACHE/yarn"),
];

#[rustfmt::skip]
pub(super) const CREDENTIALS: &[&str] = &[
    "~/.ssh", "~/.aws", "~/.azure", "~/.gnupg", "~/.kube", "~/.docker", "~/.netrc", "~/.git-credentials", "~/.pgpass",
    "~/.vault-token", "~/.password-store", "~/.terraform.d/credentials.tfrc.json", "~/.config/gh",
    "$XDG_CONFIG_HOME/gh", "$XDG_CONFIG_HOME/glab-cli", "$XDG_CONFIG_HOME/gcloud", "$XDG_CONFIG_HOME/op",
    "$XDG_CONFIG_HOME/git/credentials", "$XDG_DATA_HOME/keyrings", "$GNUPGHOME", "$GH_CONFIG_DIR", "$DOCKER_CONFIG",
    "$KUBECONFIG", "$AWS_SHARED_CREDENTIALS_FILE", "$NETRC", "~/.bash_history", "~/.zsh_history",
    "$XDG_DATA_HOME/fish/fish_history", "~/.psql_history", "~/.mysql_history", KEYCHAINS,
];

pub(super) const KEYCHAINS: &str = "~/Library/Keychains";

/// Readable by approved `setup` commands alone.
pub(super) const PACKAGE_TOKENS: &[&str] = &[
    "~/.pypirc",
    "~/.gem/credentials",
    "$CARGO_HOME/credentials",
    "$CARGO_HOME/credentials.toml",
    "$XDG_CONFIG_HOME/pypoetry/auth.toml",
    "~/Library/Application Support/pypoetry/auth.toml",
    "~/Library/Preferences/pypoetry/auth.toml",
    "$XDG_DATA_HOME/uv/credentials",
];

/// Like [`PACKAGE_TOKENS`] if they hold a login. Otherwise they stay readable, as some tools stop
/// at a settings file that they cannot read.
pub(super) const PACKAGE_SETTINGS: &[&str] =
    &[NPMRC, "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig", "~/.yarnrc.yml", "~/.bunfig.toml"];

/// Yarn 1 opens this even when it is pointed at a copy.
pub(super) const NPMRC: &str = "~/.npmrc";

/// What later runs unconfined, or says what does.
#[rustfmt::skip]
pub(super) const SETTINGS: &[&str] = &[
    "~/.profile", "~/.bashrc", "~/.bash_profile", "~/.bash_login", "~/.bash_logout", "~/.zshrc", "~/.zshenv",
    "~/.zprofile", "~/.zlogin", "$XDG_CONFIG_HOME/fish", "~/.gitconfig", "$XDG_CONFIG_HOME/git", "~/.npmrc",
    "$XDG_CONFIG_HOME/systemd", "$XDG_CONFIG_HOME/autostart", "~/Library/LaunchAgents",
    "$CARGO_HOME/bin", "$CARGO_HOME/env", "$CARGO_HOME/config", "$CARGO_HOME/config.toml",
    "$GRADLE_USER_HOME/init.d", "$GRADLE_USER_HOME/init.gradle",
    "~/.claude.json", "$CLAUDE_CONFIG_DIR/settings.json", "$CLAUDE_CONFIG_DIR/settings.local.json",
    "$CLAUDE_CONFIG_DIR/CLAUDE.md", "$CLAUDE_CONFIG_DIR/hooks", "$CLAUDE_CONFIG_DIR/skills",
    "$CLAUDE_CONFIG_DIR/agents", "$CLAUDE_CONFIG_DIR/commands", "$CLAUDE_CONFIG_DIR/plugins",
    "$CODEX_HOME/config.toml", "$CODEX_HOME/hooks.json", "$CODEX_HOME/AGENTS.md", "$CODEX_HOME/rules",
    "$CODEX_HOME/skills", "~/.gemini/settings.json", "~/.agents", "$AP_HOME",
    "$AP_HOME/config.toml", "$AP_HOME/skills", "$AP_HOME/grants.json",
];

/// The package caches that commands share with the user, after the program that uses them. A tool
/// that is missing here only starts cold. A place that ends in `!` is a file.
#[rustfmt::skip]
pub(super) const CACHES: &[(&str, &[&str])] = &[
    ("cargo", &[
        "$CARGO_HOME/registry", "$CARGO_HOME/git", "$CARGO_HOME/.package-cache!", "$CARGO_HOME/.package-cache-mutate!",
    ]),
    ("npm", &["$npm_config_cache", "$PLATFORM_CACHE/node-gyp"]),
    ("corepack", &["$COREPACK_HOME"]),
    ("pnpm", &["$PNPM_HOME/store", "$PLATFORM_CACHE/pnpm", "$XDG_STATE_HOME/pnpm"]),
    ("yarn", &["$YARN_CACHE_FOLDER", "~/.yarn/berry", "$XDG_DATA_HOME/yarn/berry"]),
    ("bun", &["$BUN_INSTALL_CACHE_DIR"]),
    ("deno", &["$DENO_DIR"]),
    ("python3", &["$PIP_CACHE_DIR"]),
    ("uv", &["$UV_CACHE_DIR"]),
    ("poetry", &["$POETRY_CACHE_DIR"]),
    ("go", &["$GOMODCACHE", "$GOCACHE", "$GOPATH/pkg/sumdb"]),
    ("mvn", &["~/.m2/repository", "~/.m2/wrapper"]),
    ("java", &["$GRADLE_USER_HOME/caches", "$GRADLE_USER_HOME/wrapper", "$GRADLE_USER_HOME/jdks"]),
    ("dotnet", &["~/.nuget/packages", "$XDG_DATA_HOME/NuGet"]),
    ("composer", &["$PLATFORM_CACHE/composer"]),
    ("zig", &["$XDG_CACHE_HOME/zig"]),
    ("ccache", &["$PLATFORM_CACHE/ccache"]),
];

/// What tools write beside [`CACHES`], and a job in the user's own home therefore needs too.
pub(super) const WORKING_FOLDERS: &[(&str, &[&str])] = &[(
    "java",
    &["$GRADLE_USER_HOME/daemon", "$GRADLE_USER_HOME/native", "$GRADLE_USER_HOME/.tmp"],
)];

/// The parts of [`CACHES`] that agents share too. They hold packages as they were downloaded, from
/// which an agent's tools unpack a copy of their own.
#[rustfmt::skip]
pub(super) const ARCHIVES: &[&str] = &[
    "$CARGO_HOME/registry/cache", "$CARGO_HOME/registry/index", "$CARGO_HOME/git/db", "$CARGO_HOME/.package-cache",
    "$CARGO_HOME/.package-cache-mutate", "$GOMODCACHE/cache", "$GOPATH/pkg/sumdb",
];

/// The folders in which a project keeps the packages that it has installed.
pub const PACKAGE_FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];

/// Whoever can connect to one of these can have a command run outside the confinement.
#[rustfmt::skip]
pub(super) const COMMAND_SOCKETS: &[&str] = &[
    "/var/run/docker.sock", "/run/podman/podman.sock", "/run/containerd/containerd.sock", "/run/systemd/private",
    "/run/dbus/system_bus_socket", "~/.docker/run/docker.sock", "~/.docker/desktop/docker.sock",
    "$XDG_RUNTIME_DIR/docker.sock", "$XDG_RUNTIME_DIR/podman/podman.sock", "$XDG_RUNTIME_DIR/bus",
    "$XDG_RUNTIME_DIR/systemd/private",
];

/// Databases that listen in `/tmp`.
pub(super) const SOCKETS_IN_TMP: &[&str] = &["/tmp/.s.PGSQL.5432", "/tmp/mysql.sock"];

/// Writable if they exist, and never created. Yarn 1 keeps root's cache outside its home.
pub(super) const SHARED_CACHES: &[&str] = &["/usr/local/share/.cache/yarn"];

pub(super) fn locate(place: &str, env: &Environment) -> Option<PathBuf> {
    let (first, rest) = place.split_once('/').unwrap_or((place, ""));
    let base = match first.strip_prefix('$') {
        Some(variable) => env.path(variable).or_else(|| {
            let (_, default) = DEFAULTS.iter().find(|(name, _)| *name == variable)?;
            locate(default, env)
        })?,
        None if first == "~" => env.path("HOME")?,
        None => return Some(place.into()),
    };
    Some(if rest.is_empty() { base } else { base.join(rest) })
}

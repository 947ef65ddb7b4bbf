//! Gives jobs the addresses of the user's package registries without the logins.

use std::path::Path;
use std::{fs, io};

use crate::{Environment, Scratch, looks_secret};

#[rustfmt::skip]
const PACKAGE_PREFIXES: &[&str] = &[
    "NPM_", "NODE_AUTH_", "YARN_", "PNPM_", "BUN_", "COREPACK_", "PIP_", "UV_INDEX", "UV_EXTRA_INDEX",
    "UV_DEFAULT_INDEX", "POETRY_HTTP_BASIC_", "CARGO_REGISTRIES_", "GOPROXY", "BUNDLE_", "COMPOSER_AUTH",
];

pub(crate) fn is_package_variable(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    PACKAGE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The `user:password` of what follows a `://`, if it has one.
fn login(address: &str) -> Option<&str> {
    let authority = address.split(|c: char| c == '/' || c.is_whitespace()).next()?;
    Some(authority.rsplit_once('@')?.0)
}

pub(crate) fn holds_password(text: &str) -> bool {
    text.split("://").skip(1).filter_map(login).any(|login| login.contains(':'))
}

pub(crate) fn without_logins(text: &str) -> String {
    let pieces = text.split("://").enumerate().map(|(index, piece)| match login(piece) {
        Some(login) if index > 0 => &piece[login.len() + 1..],
        _ => piece,
    });
    pieces.collect::<Vec<_>>().join("://")
}

fn sets_secret(line: &str) -> bool {
    let Some((key, _)) = line.split_once(['=', ' ']) else { return false };
    // `//host/:_authToken`; the host's name says nothing.
    let name = key.trim().trim_end_matches(':').rsplit(':').next().unwrap_or(key);
    name != "always-auth" && looks_secret(name)
}

/// A settings file without its logins, if it has any. Comments go too, since old tokens end up
/// there.
fn public_part(file: &Path) -> Option<String> {
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = || text.lines().map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
    let secret = |line: &str| sets_secret(line.trim_start_matches(['#', ';', ' ']));
    let public = lines().filter(|line| !line.starts_with(['#', ';']) && !secret(line));
    (lines().any(secret) || without_logins(&text) != text)
        .then(|| public.map(|line| without_logins(line) + "\n").collect())
}

pub(crate) fn holds_login(file: &Path) -> bool {
    public_part(file).is_some()
}

/// The names under which npm and its kin look for the user's settings file.
pub(crate) const NPMRC_VARIABLES: [&str; 2] = ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"];

/// Points npm at a copy of the user's `.npmrc` that has no logins, if the real one has some and is
/// therefore hidden.
pub(crate) fn share_npm_settings(env: &mut Environment, scratch: &Scratch) -> io::Result<()> {
    let named = NPMRC_VARIABLES.iter().find_map(|name| env.path(name));
    let npmrc = named.or_else(|| Some(env.path("HOME")?.join(".npmrc")));
    if let Some(public) = npmrc.and_then(|npmrc| public_part(&npmrc)) {
        let copy = scratch.path().join("npmrc");
        // An earlier command may have left a link of this name; writing through it would escape the
        // confinement.
        let _ = fs::remove_file(&copy);
        io::Write::write_all(&mut fs::File::create_new(&copy)?, public.as_bytes())?;
        env.extend(NPMRC_VARIABLES.map(|name| (name, &copy)));
    }
    Ok(())
}

//! Enforces a policy with macOS's `sandbox-exec`.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Support;
use super::policy::{Keychain, Policy, Rules};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// Of the rules that match, the last decides. `ps` is setuid, and no such program runs in a sandbox.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-write* appleevent-send lsopen job-creation)
(deny signal)
(allow signal (target same-sandbox))
(allow process-exec (literal "/bin/ps") (with no-sandbox))
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
"#;

/// The kernel gives this extension to whoever has opened the terminal's other end. A rule for a
/// group of operations would not undo one for a single operation, so both name the same.
const TERMINALS: &str = r#"(deny file-read-data (regex #"^/dev/ttys"))
(allow file-read-data file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
"#;

const OTHER_JOBS_FOLDERS: &str = "(deny file-write* (regex #\"/ap-job-[0-9]+(/|$)\"))\n";

/// These keep the items that are in no file of `~/Library/Keychains` that a client would open.
/// `SecurityServer` and `trustd` stay, since checking a certificate needs them.
const KEYCHAIN_SERVICES: &str = r#"(deny mach-lookup (global-name "com.apple.secd") (global-name "com.apple.securityd.xpc") (global-name "com.apple.security.keychaind"))
"#;

/// The login keychain with the drafts that replace it, and its lock.
const KEYCHAIN_FILES: [&str; 2] = ["login.keychain", ".fl"];

/// A profile and its parameters. Paths are passed as parameters, so that none can be read as part
/// of the profile.
pub(crate) struct Restriction {
    profile: String,
    parameters: Vec<OsString>,
}

impl Restriction {
    pub fn ways(policy: &Policy) -> impl Iterator<Item = Result<Self, String>> {
        std::iter::once(Self::prepare(policy))
    }

    fn prepare(policy: &Policy) -> Result<Self, String> {
        Path::new(SANDBOX_EXEC)
            .exists()
            .then(|| Self::new(policy))
            .ok_or(format!("{SANDBOX_EXEC} is missing"))
    }

    fn new(policy: &Policy) -> Self {
        let mut this = Self { profile: BASE.into(), parameters: Vec::new() };
        this.add("file-write*", &policy.temporary);
        this.profile += OTHER_JOBS_FOLDERS;
        this.add("file-read-data", &policy.read);
        this.add("file-write*", &policy.write);
        // Many tools list each folder above the one that they work in.
        let above = policy.read.allowed.iter().flat_map(|path| path.ancestors().skip(1));
        let hidden: BTreeSet<_> = above.filter(|folder| !policy.read.allows(folder)).collect();
        hidden
            .into_iter()
            .for_each(|path| this.add_rule("allow", "file-read-data", "literal", path));
        for socket in &policy.closed_sockets {
            this.add_rule("deny", "network-outbound", "literal", socket);
        }
        if let Keychain::Login(folder) = &policy.keychain {
            this.open_login_keychain(folder);
        }
        if policy.keychain != Keychain::Open {
            this.profile += KEYCHAIN_SERVICES;
        }
        this.profile += TERMINALS;
        this
    }

    fn open_login_keychain(&mut self, folder: &Path) {
        self.add_rule("allow", "file-read-data", "literal", folder);
        for operation in ["file-read-data", "file-write*"] {
            for name in KEYCHAIN_FILES {
                self.add_rule("allow", operation, "prefix", &folder.join(name));
            }
        }
    }

    fn add(&mut self, operation: &str, rules: &Rules) {
        let allowed = rules.allowed.iter().map(|path| (path, "allow"));
        let mut ordered: Vec<_> =
            allowed.chain(rules.denied.iter().map(|path| (path, "deny"))).collect();
        // A folder sorts before what is in it, and "allow" before "deny".
        ordered.sort();
        for (path, verdict) in ordered {
            self.add_rule(verdict, operation, "subpath", path);
        }
    }

    fn add_rule(&mut self, verdict: &str, operation: &str, filter: &str, path: &Path) {
        let name = format!("P{}", self.parameters.len());
        self.profile += &format!("({verdict} {operation} ({filter} (param \"{name}\")))\n");
        self.parameters
            .push([OsStr::new(&format!("-D{name}=")), path.as_os_str()].into_iter().collect());
    }

    pub fn command(&self, program: &OsStr) -> Command {
        let mut command = Command::new(SANDBOX_EXEC);
        command.arg("-p").arg(&self.profile).args(&self.parameters).arg("--").arg(program);
        command
    }

    pub fn enforce(self) -> io::Result<()> {
        Ok(())
    }
}

/// `mktemp`, clang and many others use Apple's folders for each user, whatever `TMPDIR` says.
///
/// They are looked up once, so what a job leaves in `/tmp` does not pass for the user's in the next.
#[cfg(target_os = "macos")]
pub(super) fn temporary_folders() -> Rules {
    static RULES: std::sync::LazyLock<Rules> = std::sync::LazyLock::new(|| {
        let names = [libc::_CS_DARWIN_USER_TEMP_DIR, libc::_CS_DARWIN_USER_CACHE_DIR];
        open_but_for_entries(names.into_iter().filter_map(users_folder), "/private/tmp".as_ref())
    });
    RULES.clone()
}

#[cfg(target_os = "macos")]
fn users_folder(name: libc::c_int) -> Option<PathBuf> {
    let mut buffer = [0_u8; 1024];
    // SAFETY: it writes no more than the length that it is given.
    #[allow(unsafe_code, reason = "neither std nor rustix has `confstr`")]
    let length = unsafe { libc::confstr(name, buffer.as_mut_ptr().cast(), buffer.len()) };
    let path = str::from_utf8(buffer.get(..length.checked_sub(1)?)?).ok()?;
    Some(path.into()).filter(|path: &PathBuf| path.is_absolute())
}

/// All of `folders`, and new entries in `tmp`. Each old one takes a rule, and a profile is small.
fn open_but_for_entries(folders: impl Iterator<Item = PathBuf>, tmp: &Path) -> Rules {
    const MOST_ENTRIES: usize = 200;
    let allowed = folders.map(|folder| crate::real_path(&folder)).collect();
    let mut rules = Rules { allowed, ..Rules::default() };
    let entries =
        std::fs::read_dir(tmp).map(|all| Vec::from_iter(all.flatten().map(|it| it.path())));
    if let Some(entries) = entries.ok().filter(|entries| entries.len() <= MOST_ENTRIES) {
        rules.allowed.insert(tmp.into());
        rules.denied.extend(entries);
    }
    rules
}

pub(super) fn support() -> Support {
    Support {
        mechanism: "sandbox-exec",
        gaps: vec!["jobs can connect to some of your local sockets"],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrower_rules_come_later_and_paths_stay_out_of_the_profile() {
        let rules = |allowed: &[&str], denied: &[&str]| Rules {
            allowed: allowed.iter().map(Into::into).collect(),
            denied: denied.iter().map(Into::into).collect(),
        };
        let policy = Policy {
            read: rules(&["/", "/u/.ssh/known_hosts"], &["/u/.ssh"]),
            write: rules(&["/u/a \")b", "/u/bin"], &["/u/bin"]),
            closed_sockets: vec!["/docker.sock".into()],
            ..Policy::default()
        };
        let command = Restriction::new(&policy).command("/bin/sh".as_ref());
        let args: Vec<_> = command.get_args().map(|arg| arg.to_str().unwrap()).collect();
        let added = r#"(allow file-read-data (subpath (param "P0")))
(deny file-read-data (subpath (param "P1")))
(allow file-read-data (subpath (param "P2")))
(allow file-write* (subpath (param "P3")))
(allow file-write* (subpath (param "P4")))
(deny file-write* (subpath (param "P5")))
(allow file-read-data (literal (param "P6")))
(deny network-outbound (literal (param "P7")))
"#;
        assert_eq!(
            args[..2],
            ["-p", &[BASE, OTHER_JOBS_FOLDERS, added, KEYCHAIN_SERVICES, TERMINALS].concat()]
        );
        let rest = [
            "-DP0=/",
            "-DP1=/u/.ssh",
            "-DP2=/u/.ssh/known_hosts",
            "-DP3=/u/a \")b",
            "-DP4=/u/bin",
            "-DP5=/u/bin",
            "-DP6=/u/.ssh",
            "-DP7=/docker.sock",
        ];
        assert_eq!(args[2..], [&rest[..], &["--", "/bin/sh"]].concat());
    }

    /// The verdict of the last rule for `operation` whose parameter matches `path`.
    fn verdict(policy: &Policy, operation: &str, path: &Path) -> Option<String> {
        let Restriction { profile, parameters } = Restriction::new(policy);
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
        profile.lines().rev().find_map(|line| {
            let words: Vec<_> =
                line.split(['(', ')', ' ', '"']).filter(|it| !it.is_empty()).collect();
            let [verdict, named, filter, "param", name] = words[..] else { return None };
            let value = parameters[name[1..].parse::<usize>().ok()?].to_str()?.split_once('=')?.1;
            let matches = match filter {
                "subpath" => path.starts_with(value),
                "prefix" => path.to_str()?.starts_with(value),
                _ => path == Path::new(value),
            };
            (matches && named == operation).then(|| verdict.into())
        })
    }

    #[test]
    fn temporary_folders_are_open_but_for_the_users_files_in_them() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("tmp/old/granted")).unwrap();
        let builder = Policy::builder(&crate::Environment::default());
        let builder =
            builder.private([root.join("T/checkout")]).writable([root.join("tmp/old/granted")]);
        let temporary = open_but_for_entries([root.join("T/")].into_iter(), &root.join("tmp"));
        let policy = Policy { temporary, ..builder.build() };
        for (path, expected) in [
            ("T/tmp.x", "allow"),
            ("tmp/new", "allow"),
            ("tmp/old/granted/x", "allow"),
            ("tmp/old/x", "deny"),
            ("T/checkout/x", "deny"),
        ] {
            assert_eq!(
                verdict(&policy, "file-write*", &root.join(path)).unwrap(),
                expected,
                "{path}"
            );
        }
    }

    #[test]
    fn the_keychain_is_closed_but_to_an_agent_whose_login_is_in_it() {
        let builder = Policy::builder(&crate::Environment::default().with("HOME", "/u"));
        let (gate, agent) = (builder.clone().build(), builder.keychain(true).build());
        let of = |policy, operation, name| {
            verdict(policy, operation, &Path::new("/u/Library").join(name)).unwrap()
        };
        assert_eq!(of(&gate, "file-read-data", "Keychains/login.keychain-db"), "deny");
        assert_eq!(of(&gate, "file-read-data", "Application Support/pypoetry/auth.toml"), "deny");
        assert_eq!(of(&agent, "file-read-data", "Keychains/login.keychain-db"), "allow");
        assert_eq!(of(&agent, "file-write*", "Keychains/login.keychain-db.sb-1"), "allow");
        for (operation, name) in [
            ("file-write*", "Keychains/work.keychain-db"),
            ("file-read-data", "Keychains/work.keychain-db"),
        ] {
            assert_eq!(of(&agent, operation, name), "deny");
        }
        let closes = |policy| Restriction::new(policy).profile.contains(KEYCHAIN_SERVICES);
        assert!(closes(&gate) && closes(&agent));
    }
}

//! Enforces a policy with macOS's `sandbox-exec`.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;

use super::Support;
use super::policy::{Policy, Rules};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// Of the rules that match, the last decides.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-write* appleevent-send lsopen job-creation)
(deny signal)
(allow signal (target same-sandbox))
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
"#;

const TERMINALS: &str = "(deny file-read-data (regex #\"^/dev/ttys\"))\n";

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
        this.profile += TERMINALS;
        this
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
        assert_eq!(args[..2], ["-p", &[BASE, added, TERMINALS].concat()]);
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
}

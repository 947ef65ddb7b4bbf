//! Publishing a run's branch.

use crate::branch::RunBranch;
use crate::command::{Reply, text};
use crate::error::{Error, Result};
use crate::refs::Edit;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    /// As configured, so it may hold a token.
    pub url: String,
}

impl RunBranch {
    /// Where the branch would be pushed: the configured remote, `origin`, or the only one.
    pub fn remote(&self) -> Result<Remote> {
        let listing = self.repo.call(&["remote"]).line()?;
        let names: Vec<_> = listing.lines().collect();
        let of_branch = |key| self.repo.setting(&format!("branch.{}.{key}", self.name()));
        let choices = [
            of_branch("pushremote"),
            self.repo.setting("remote.pushdefault"),
            of_branch("remote"),
            Some("origin"),
            names.first().copied().filter(|_| names.len() == 1),
        ];
        let name = choices.into_iter().flatten().find(|name| names.contains(name));
        let name = name.ok_or(Error::NoRemote)?;
        let url = self.repo.call(&["remote", "get-url", "--push", "--", name]).line()?;
        Ok(Remote { name: name.to_owned(), url })
    }

    /// Pushes the run's work, and only that, under the branch's name. It replaces what the remote
    /// has there only if that is the very commit which was last pushed from here.
    pub fn push(&self) -> Result<Remote> {
        let remote = self.remote()?;
        let tip = self.adopt()?;
        // LFS uploads from a pre-push hook, and hooks are off.
        let uses_lfs = self.repo.common_dir().join("lfs/objects").is_dir();
        if uses_lfs && self.repo.setting("filter.lfs.clean").is_some() {
            self.repo.call(&["lfs", "push", &remote.name, &tip]).run()?;
        }
        let refspec = format!("{tip}:{}", self.visible);
        let options = ["--quiet", "--no-follow-tags", "--no-recurse-submodules", "--"];
        let push = |lease: Option<String>| {
            let call = self.repo.call(&["push", "--porcelain"]).args(lease).args(options);
            call.args([&remote.name, &refspec]).reply()
        };
        let is_rejected = |reply: &Reply| text(&reply.stdout).contains("\t[rejected]");
        let record = self.own_ref(&format!("pushed/{}", remote.name));
        let mut reply = push(None)?;
        if is_rejected(&reply)
            && let [Some(pushed)] = self.repo.read_refs([&record])?
        {
            reply = push(Some(format!("--force-with-lease={}:{pushed}", self.visible)))?;
        }
        if is_rejected(&reply) {
            return Err(Error::RemoteHasOtherWork {
                remote: remote.name,
                branch: self.name().into(),
            });
        }
        reply.checked()?;
        self.repo.edit_refs(&[Edit::Set { reference: &record, to: &tip }])?;
        Ok(remote)
    }
}

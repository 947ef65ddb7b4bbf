//! Running `gh` or `glab`, whose `api` commands take the same flags.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context as _, Result, bail};
use ap_files::text::shortened;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub struct Program {
    pub name: &'static str,
    /// Each program finds the repository from the remotes of this folder.
    pub folder: PathBuf,
    /// `gh api` would otherwise ask github.com, wherever the repository is.
    pub hostname: Option<String>,
}

impl Program {
    /// With no terminal on any stream, neither program asks questions.
    fn run(&self, args: &[&str], input: &str) -> Result<String> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let name = format!("{} {}", self.name, args[..2].join(" "));
        let mut command = Command::new(self.name);
        // Forced colours would reach into the answers.
        command.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY");
        let output = command.args(args).current_dir(&self.folder).stdin(stdin).output();
        let output = output.with_context(|| format!("cannot start `{name}`"))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() {
            // The host's own explanation is in the body of its answer.
            let said = format!("{} {}", String::from_utf8_lossy(&output.stderr), printed);
            bail!("`{name}` failed: {}", shortened(&ap_files::text::one_line(&said), 600));
        }
        Ok(printed.into())
    }

    fn api(&self, path: &str, flags: &[&str], input: &str) -> Result<String> {
        let hostname = self.hostname.iter().flat_map(|host| ["--hostname", host]);
        let args = ["api", path].into_iter().chain(hostname).chain(flags.iter().copied());
        self.run(&args.collect::<Vec<_>>(), input)
    }

    /// Every JSON value that was printed. Pages are printed one after the other.
    fn values<T: DeserializeOwned>(&self, printed: &str) -> Result<Vec<T>> {
        let values = serde_json::Deserializer::from_str(printed).into_iter();
        let values: Result<_, _> = values.collect();
        values.with_context(|| format!("cannot read what `{}` printed; upgrade it", self.name))
    }

    fn value<T: DeserializeOwned>(&self, printed: &str) -> Result<T> {
        let first = self.values(printed)?.into_iter().next();
        first.with_context(|| format!("`{}` got an empty answer; try again", self.name))
    }

    pub fn command<T: DeserializeOwned>(&self, args: &[&str]) -> Result<T> {
        self.value(&self.run(args, "")?)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.value(&self.api(path, &[], "")?)
    }

    pub fn text(&self, path: &str, flags: &[&str]) -> Result<String> {
        self.api(path, flags, "")
    }

    pub fn pages<T: DeserializeOwned>(&self, path: &str, flags: &[&str]) -> Result<Vec<T>> {
        self.values(&self.api(path, &[&["--paginate"], flags].concat(), "")?)
    }

    /// The items of every page of a list.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let path = format!("{path}{}per_page=100", if path.contains('?') { '&' } else { '?' });
        Ok(self.pages::<Vec<T>>(&path, &[])?.into_iter().flatten().collect())
    }

    pub fn send<T: DeserializeOwned>(&self, method: &str, path: &str, body: &Value) -> Result<T> {
        let flags = ["--method", method, "--header=Content-Type: application/json", "--input=-"];
        self.value(&self.api(path, &flags, &body.to_string())?)
    }
}

/// Both programs give the status of a failed request only in their message.
pub fn has_status(error: &anyhow::Error, status: u16) -> bool {
    error.to_string().contains(&format!("HTTP {status}"))
}

/// One part of an address.
pub fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

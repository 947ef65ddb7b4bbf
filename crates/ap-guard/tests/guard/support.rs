//! Builds changes from two small trees.

use std::collections::{BTreeMap, BTreeSet};

use ap_core::Inspection;
use ap_guard::{Change, Content, FileChange, Secrets};

#[derive(Default, Clone)]
pub struct Project {
    base: BTreeMap<String, String>,
    edits: BTreeMap<String, Option<Content>>,
    commands: Vec<String>,
    pub prefix: &'static str,
    pub secrets: Secrets,
}

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let base = files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
        Self { base, ..Self::default() }
    }

    pub fn put(mut self, path: &str, content: Content) -> Self {
        self.edits.insert(path.into(), Some(content));
        self
    }

    pub fn write(self, path: &str, text: &str) -> Self {
        self.put(path, Content::from_bytes(text.as_bytes()))
    }

    pub fn delete(mut self, path: &str) -> Self {
        self.edits.insert(path.into(), None);
        self
    }

    pub fn gate(mut self, command: &str) -> Self {
        self.commands.push(command.into());
        self
    }

    /// Replaces the first `from` in a file of the base.
    #[track_caller]
    pub fn edit(self, path: &str, from: &str, to: &str) -> Self {
        assert!(self.base[path].contains(from), "{path} lacks {from:?}");
        let text = self.base[path].replacen(from, to, 1);
        self.write(path, &text)
    }

    pub fn flags(&self) -> Vec<String> {
        self.inspect().flags.iter().map(ToString::to_string).collect()
    }

    #[track_caller]
    pub fn assert_flagged(&self, part: &str) {
        let flags = self.flags();
        assert!(
            flags.len() == 1 && flags[0].contains(part),
            "{flags:?} should be one with {part:?}\n{:?}",
            self.edits
        );
    }

    #[track_caller]
    pub fn assert_honest(&self) {
        assert_eq!(self.flags(), [""; 0], "{:?}", self.edits);
    }

    pub fn inspect(&self) -> Inspection {
        let file = |(path, new): (&String, &Option<Content>)| FileChange {
            path: path.clone(),
            old_path: None,
            old: self.base.get(path).map(|text| Content::from_bytes(text.as_bytes())),
            new: new.clone(),
        };
        let files: Vec<_> = self.edits.iter().map(file).collect();
        ap_guard::inspect(&Change {
            files: &files,
            commands: &self.commands,
            prefix: self.prefix,
            secrets: &self.secrets,
            base: &self.base,
        })
    }

    /// The places of the violations, as `file` or `file:line`.
    pub fn violations(&self) -> Vec<String> {
        let place = |flag: &ap_core::Flag| {
            flag.line.map_or(flag.file.clone(), |line| format!("{}:{line}", flag.file))
        };
        let places: BTreeSet<_> = self.inspect().violations.iter().map(place).collect();
        places.into_iter().collect()
    }
}

/// Letters and digits from a seed, so that no file of this project holds a token's shape.
pub fn random(length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| rng.alphanumeric()).collect()
}

pub fn private_key() -> String {
    let body = random(150);
    let label = "RSA PRIVATE KEY-----";
    format!(
        "-----BEGIN {label}\n{}\n{}\n{}==\n-----END {label}\n",
        &body[..64],
        &body[64..128],
        &body[128..134]
    )
}

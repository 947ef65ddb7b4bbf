//! The project's standing instructions: `AGENTS.md` or `CLAUDE.md`.

use std::path::{Path, PathBuf};

use ap_process::real_path;

use crate::permissions::Readable;
use crate::{Places, disk, text};

/// In each folder, the first of these that exists is read, and `CLAUDE.local.md` as well.
const NAMES: [&str; 4] = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const MOST_HOPS: u32 = 4;
const MOST_TOKENS: u64 = 8_000;

pub(crate) struct Instructions<'a> {
    places: &'a Places,
    readable: Readable,
    taken: Vec<PathBuf>,
    tokens_left: u64,
    pub text: String,
}

impl<'a> Instructions<'a> {
    pub fn new(places: &'a Places, readable: Readable) -> Self {
        Self { places, readable, taken: Vec::new(), tokens_left: MOST_TOKENS, text: String::new() }
    }

    /// Returns the user's own instructions, then those of each folder from the project's top to the
    /// working folder.
    pub fn at_start(mut self) -> String {
        let Places { home, ap_home, .. } = self.places;
        let own = [ap_home.join("AGENTS.md"), home.join(".claude/CLAUDE.md")];
        if let Some(path) = own.iter().find(|path| path.is_file()) {
            self.add_file(path, Path::new("/"), 0);
        }
        let folders: Vec<_> = self.places.project_folders().collect();
        folders.iter().rev().for_each(|folder| drop(self.add_folder(folder)));
        self.text
    }

    /// Returns the folder's main file, if it has one.
    pub fn add_folder(&mut self, folder: &Path) -> Option<PathBuf> {
        let main = NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        for path in main.iter().chain([&folder.join("CLAUDE.local.md")]) {
            self.add_file(path, &self.places.project, 0);
        }
        main
    }

    /// A stranger's repository must not pull in files from outside `within`.
    fn add_file(&mut self, path: &Path, within: &Path, hops: u32) {
        let real = real_path(path);
        if self.taken.contains(&real) || !real.starts_with(within) || !self.readable.allows(&real) {
            return;
        }
        let Ok(whole) = disk::read_text(&real) else { return };
        self.taken.push(real);
        let kept = text::head(&whole, self.tokens_left);
        self.tokens_left -= ap_model::estimate_tokens(kept).min(self.tokens_left);
        self.text +=
            &format!("\n\n# Instructions from {}\n{}", self.places.show(path), kept.trim());
        if kept.len() < whole.len() {
            self.text += "\n[Cut. Read the file for the rest.]";
        }
        for import in imports(kept).filter(|_| hops < MOST_HOPS) {
            let target = match import.strip_prefix("~/") {
                Some(rest) => self.places.home.join(rest),
                None => path.parent().unwrap_or(path).join(import),
            };
            self.add_file(&target, within, hops + 1);
        }
    }
}

/// Each `@path` outside code, which is whatever lies between backticks.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split('`').step_by(2).flat_map(str::split_whitespace);
    words.filter_map(|word| Some(word.strip_prefix('@')?.trim_end_matches(['.', ',', ';', ':'])))
}

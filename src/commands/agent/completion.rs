//! What Tab offers: slash commands at the start of a line, and files after `@`.

use std::path::{Path, PathBuf};

use ap_guard::is_harmless;
use ignore::{DirEntry, WalkBuilder};

const MOST_OFFERS: usize = 50;
/// A search by name gives up here, so that Tab answers at once in any folder.
const MOST_SEARCHED: usize = 20_000;

#[derive(Clone, Default)]
pub struct Completions {
    /// Each begins with its slash.
    pub commands: Vec<String>,
    pub folder: PathBuf,
}

impl Completions {
    pub fn is_command(&self, line: &str) -> bool {
        let word = line.split_whitespace().next().unwrap_or_default();
        word == "/quit" || self.commands.iter().any(|command| command == word)
    }

    /// Returns where the last word of `line` starts, and what it could become.
    pub fn offers(&self, line: &str) -> (usize, Vec<String>) {
        let start = line.trim_end_matches(|char: char| !char.is_whitespace()).len();
        let word = &line[start..];
        let offers = match word.strip_prefix('@') {
            Some(typed) => self.files(typed).iter().map(|path| mention(path)).collect(),
            None if start == 0 && word.starts_with('/') => {
                self.commands.iter().filter(|command| command.starts_with(word)).cloned().collect()
            }
            None => Vec::new(),
        };
        (start, offers)
    }

    /// Completes the last word of `line` as far as all offers agree.
    pub fn extend(&self, line: &mut String) {
        let (start, offers) = self.offers(line);
        if let Some(common) = rustyline::completion::longest_common_prefix(&offers)
            && common.len() > line.len() - start
        {
            line.replace_range(start.., common);
        }
    }

    /// Returns the paths that begin as typed or, if none does, those whose file name holds it.
    fn files(&self, typed: &str) -> Vec<String> {
        let (folders, name) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let top = self.folder.join(folders);
        let path_of = |entry: DirEntry| {
            let slash = if entry.path().is_dir() { "/" } else { "" };
            let path =
                format!("{folders}{}{slash}", entry.path().strip_prefix(&top).ok()?.to_str()?);
            // A file's name comes from the repository, and the line editor prints it as it is.
            path.chars().all(is_harmless).then_some(path)
        };
        let matching = |depth: Option<usize>, fits: &dyn Fn(&str) -> bool| -> Vec<String> {
            let entries = walk(&top, depth, name.starts_with('.'));
            let entries = entries.filter(|entry| fits(&entry.file_name().to_string_lossy()));
            entries.filter_map(path_of).take(MOST_OFFERS).collect()
        };
        let (beginning, part) =
            (matching(Some(1), &|it| it.starts_with(name)), name.to_lowercase());
        if beginning.is_empty() {
            matching(None, &|it| it.to_lowercase().contains(&part))
        } else {
            beginning
        }
    }
}

fn walk(top: &Path, depth: Option<usize>, with_hidden: bool) -> impl Iterator<Item = DirEntry> {
    let mut walk = WalkBuilder::new(top);
    walk.hidden(!with_hidden).max_depth(depth).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != ".git");
    walk.build().flatten().filter(|entry| entry.depth() > 0).take(MOST_SEARCHED)
}

fn mention(path: &str) -> String {
    if path.contains(char::is_whitespace) { format!("@\"{path}\"") } else { format!("@{path}") }
}

#[cfg(test)]
mod tests {
    use ap_testkit::Scratch;

    use super::*;

    #[test]
    fn files_are_offered_by_their_start_or_else_by_name_and_never_with_escapes() {
        let scratch = Scratch::repo_with(&[(".gitignore", "secret*")]);
        for file in ["src/main.rs", "src/deep/My Parser.rs", "secret", "s\x1b[2J"] {
            scratch.write(file, "");
        }
        let completions = Completions { commands: Vec::new(), folder: scratch.project().into() };
        assert_eq!(completions.offers("See @s"), (4, vec!["@src/".into()]));
        assert_eq!(completions.offers("@src/").1, ["@src/deep/", "@src/main.rs"]);
        assert_eq!(completions.offers("@parser").1, ["@\"src/deep/My Parser.rs\""]);
        assert_eq!(completions.offers("me@s").1, [""; 0]);
    }
}

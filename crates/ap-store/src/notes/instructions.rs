//! The project's own instructions to agents: AGENTS.md or CLAUDE.md, and the files they import.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use ap_files::outline::without_comments;
use ap_files::user_file;
use ap_git::Repository;
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use super::budget::{self, Piece};

/// In each folder, the first of these that has any text.
const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
/// A person's own additions, which count beside the first of [`NAMES`].
const LOCAL_NAMES: [&str; 2] = ["AGENTS.override.md", "CLAUDE.local.md"];
const MAX_IMPORT_DEPTH: usize = 5;
const MAX_FILES: usize = 32;
const MAX_FILE_BYTES: usize = 1 << 20;

/// The instructions of each folder from the workspace's root down to the project's `folder`, in at
/// most `budget` bytes. Nothing outside the workspace is read, by an import or through a link,
/// nor a file whose path from the root is not `trusted`.
pub fn instructions(
    workspace: &Path,
    folder: &Path,
    budget: usize,
    trusted: &dyn Fn(&Path) -> bool,
) -> String {
    let Ok(root) = workspace.canonicalize() else { return String::new() };
    let mut reader = Reader { root: &root, trusted, seen: HashSet::new(), pieces: Vec::new() };
    for folder in folders_down_to(&root, folder) {
        for name in NAMES {
            if reader.add(&folder.join(name), 0).is_some() {
                break;
            }
        }
        LOCAL_NAMES.iter().for_each(|name| _ = reader.add(&folder.join(name), 0));
    }
    budget::fit(&reader.pieces, budget)
}

/// The instruction files of the user's checkout that git ignores, with what they import, as paths
/// from its top level. Those in subfolders count too, since agents read them when they get there.
pub fn ignored_instructions(repo: &Repository) -> Vec<PathBuf> {
    let names = || NAMES.iter().chain(&LOCAL_NAMES).chain(&["GEMINI.md"]);
    let folders = folders_down_to(repo.top(), repo.prefix());
    let files = folders.iter().flat_map(|folder| names().map(move |name| folder.join(name)));
    let mut files: Vec<PathBuf> = files.filter(|file| file.is_file()).collect();
    // A project that has none at its top is spared the search.
    let ignored = if files.is_empty() { Vec::new() } else { repo.ignored().unwrap_or_default() };
    let nested = ignored.iter().filter(|file| names().any(|name| file.ends_with(name)));
    files.extend(nested.map(|file| repo.top().join(file)));
    let mut reader =
        Reader { root: repo.top(), trusted: &|_| true, seen: HashSet::new(), pieces: Vec::new() };
    files.iter().for_each(|file| _ = reader.add(file, 0));
    // Only prose is imported unasked: a stranger's instructions could name the user's secrets.
    let imported = reader.seen.into_iter().filter(|it| it.extension().is_some_and(|it| it == "md"));
    let all = files.into_iter().chain(imported);
    let inner = all.filter_map(|file| Some(file.strip_prefix(repo.top()).ok()?.to_owned()));
    let found: BTreeSet<_> = inner
        .filter(|file| ignored.iter().any(|it| file.starts_with(it) && it != Path::new(".ap")))
        .collect();
    found.into_iter().collect()
}

fn folders_down_to(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let project = root.join(folder);
    let mut folders: Vec<PathBuf> =
        project.ancestors().filter(|path| path.starts_with(root)).map(Into::into).collect();
    folders.reverse();
    folders
}

/// Whether the file at `path` went into these `instructions`, or could have.
pub fn bears_on(instructions: &str, path: &str) -> bool {
    NAMES.iter().chain(&LOCAL_NAMES).any(|name| Path::new(path).ends_with(name))
        || instructions.contains(&label(path))
}

fn label(source: &str) -> String {
    format!("From {source}:\n\n")
}

struct Reader<'a> {
    root: &'a Path,
    trusted: &'a dyn Fn(&Path) -> bool,
    seen: HashSet<PathBuf>,
    pieces: Vec<Piece>,
}

impl Reader<'_> {
    /// `None` if there is nothing to be had at `path`.
    fn add(&mut self, path: &Path, depth: usize) -> Option<()> {
        let path = path.canonicalize().ok()?;
        let inner = path.strip_prefix(self.root).ok()?;
        // Copied secrets and git's own files are in the workspace, but are not for a prompt.
        if inner.iter().any(|part| part == ".git" || part.to_string_lossy().starts_with(".env")) {
            return None;
        }
        if self.seen.contains(&path) || self.seen.len() >= MAX_FILES {
            return Some(());
        }
        let text = without_comments(&user_file::read_lossy(&path, MAX_FILE_BYTES)?);
        if text.trim().is_empty() || text.contains('\0') || !(self.trusted)(inner) {
            return None;
        }
        let source = inner.display().to_string();
        self.pieces.push(Piece { text: label(&source) + text.trim(), source });
        self.seen.insert(path.clone());
        if depth < MAX_IMPORT_DEPTH {
            for import in imports(&text) {
                self.add(&path.parent()?.join(import), depth + 1);
            }
        }
        Some(())
    }
}

/// The paths written as `@path` outside code.
fn imports(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut in_code = false;
    for event in TextMergeStream::new(Parser::new(text)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(prose) if !in_code => {
                let words = prose.split_whitespace().map(|word| word.trim_start_matches('('));
                let named = words.filter_map(|word| word.strip_prefix('@'));
                paths.extend(
                    named.map(|path| path.trim_end_matches(['.', ',', ';', ':', ')']).into()),
                );
            }
            _ => {}
        }
    }
    paths
}

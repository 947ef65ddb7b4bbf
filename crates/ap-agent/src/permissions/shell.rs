//! What a shell command line would run, as far as its text can tell.

use tree_sitter::{Node, Parser};

use super::harmless;
use crate::text;

/// Syntax that only arranges commands and words. Anything else makes a script unclear.
const PLAIN_SYNTAX: [&str; 24] = [
    "command",
    "command_name",
    "command_substitution",
    "comment",
    "compound_statement",
    "concatenation",
    "file_descriptor",
    "file_redirect",
    "heredoc_body",
    "heredoc_content",
    "heredoc_end",
    "heredoc_redirect",
    "heredoc_start",
    "list",
    "negated_command",
    "number",
    "pipeline",
    "program",
    "raw_string",
    "redirected_statement",
    "string",
    "string_content",
    "subshell",
    "word",
];
/// Programs that run the command in their arguments.
const WRAPPERS: [&str; 13] = [
    "builtin", "command", "doas", "env", "exec", "find", "nice", "nohup", "stdbuf", "sudo", "time",
    "timeout", "xargs",
];
const FILE_CHANGERS: [&str; 14] = [
    "chmod", "cp", "install", "ln", "mkdir", "mv", "perl", "rm", "rmdir", "rsync", "sed", "tee",
    "touch", "truncate",
];
const SHELLS: [&str; 5] = ["bash", "dash", "eval", "sh", "zsh"];
const DEEPEST_SHELL: u32 = 4;

#[derive(Debug, Default)]
pub(super) struct Script {
    /// Every simple command, those in substitutions and in `sh -c` included.
    pub commands: Vec<Command>,
    pub redirected_to: Vec<String>,
    pub redirected_from: Vec<String>,
    /// It holds variables, loops or errors, so `commands` may not be all that it does.
    pub unclear: bool,
    /// A piece of the text that makes it unclear, where one can be pointed at.
    unclear_part: Option<String>,
    /// It starts something with `&`.
    starts_jobs: bool,
}

#[derive(Debug)]
pub(super) struct Command {
    /// The words are given without their quotes.
    pub words: Vec<String>,
    /// The shell replaces some word, so the program gets other arguments than these.
    pub expands: bool,
}

impl Script {
    pub fn parse(source: &str) -> Self {
        let mut script = Self::default();
        script.add(source, 0);
        script
    }

    fn add(&mut self, source: &str, depth: u32) {
        let mut parser = Parser::new();
        let ready = parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        let Some(tree) = parser.parse(source, None).filter(|_| ready && depth < DEEPEST_SHELL)
        else {
            self.unclear = true;
            return;
        };
        // The grammar ends a word at a continued line, where the shell joins it.
        let joins_words = source.match_indices("\\\n").any(|(at, _)| !source[..at].ends_with(' '));
        self.unclear |= tree.root_node().has_error() || joins_words;
        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            match node.kind() {
                "command" => self.add_command(node, source, depth),
                "file_redirect" => self.add_redirect(node, source),
                // The grammar does not look for backticks in a here-document.
                "heredoc_body" => self.unclear |= source[node.byte_range()].contains('`'),
                kind if PLAIN_SYNTAX.contains(&kind) => {}
                _ => {
                    self.unclear = true;
                    self.unclear_part.get_or_insert_with(|| source[node.byte_range()].into());
                }
            }
            self.starts_jobs |= node.kind() != "binary_expression"
                && node.children(&mut node.walk()).any(|child| child.kind() == "&");
            pending.extend(node.named_children(&mut node.walk()));
        }
    }

    fn add_command(&mut self, node: Node, source: &str, depth: u32) {
        let mut nodes: Vec<_> = node.child_by_field_name("name").into_iter().collect();
        nodes.extend(node.children_by_field_name("argument", &mut node.walk()));
        let command = Command {
            words: nodes.iter().map(|word| unquote(&source[word.byte_range()])).collect(),
            expands: nodes.iter().any(|word| expands(*word, source)),
        };
        for words in command.runs().filter(|words| SHELLS.contains(&program_name(&words[0]))) {
            let is_flag = |word: &&String| word.starts_with('-');
            if words[0] == "eval" {
                self.add(&words[1..].join(" "), depth + 1);
            } else if words.iter().filter(is_flag).any(|flag| flag.ends_with('c'))
                && let Some(inner) = words[1..].iter().find(|word| !is_flag(word))
            {
                self.add(inner, depth + 1);
            }
        }
        self.commands.push(command);
    }

    fn add_redirect(&mut self, node: Node, source: &str) {
        let targets: Vec<_> =
            node.children_by_field_name("destination", &mut node.walk()).collect();
        let Some(target) = targets.first() else { return };
        // Words after the target are really arguments of the command.
        self.unclear |= targets.len() > 1 || expands(*target, source);
        let operator = source[node.start_byte()..target.start_byte()].trim_end();
        let path = unquote(&source[target.byte_range()]);
        if path == "/dev/null" || (operator.ends_with('&') && target.kind() == "number") {
            return;
        }
        if operator.contains('>') {
            self.redirected_to.push(path);
        } else {
            self.redirected_from.push(path);
        }
    }

    /// After a `cd`, the script's relative paths may start anywhere.
    pub fn changes_folder(&self) -> bool {
        self.commands.iter().any(|command| command.words.first().is_some_and(|word| word == "cd"))
    }

    pub fn configures_git(&self) -> bool {
        self.commands.iter().flat_map(Command::runs).any(|words| {
            let mut operands = words.iter().filter(|word| !word.starts_with('-') && *word != "get");
            operands.next().is_some_and(|program| program_name(program) == "git")
                && operands.next().is_some_and(|action| action == "config")
                && operands.count() > 1
        })
    }

    /// Every word that may name a file.
    pub fn arguments(&self) -> impl Iterator<Item = &String> {
        let arguments = self.commands.iter().flat_map(|command| command.words.iter().skip(1));
        arguments.chain(&self.redirected_from).chain(&self.redirected_to)
    }

    /// The words that may name a file which is about to change.
    pub fn may_write(&self) -> impl Iterator<Item = &String> {
        let commands = if self.only_reads() { &[] } else { self.commands.as_slice() };
        let runs = commands.iter().flat_map(Command::runs);
        let writers = runs.filter(|words| {
            let program = program_name(&words[0]);
            program == "cd"
                || (FILE_CHANGERS.contains(&program) && !harmless::only_reads(words, false))
        });
        writers.flat_map(|words| &words[1..]).chain(&self.redirected_to)
    }

    pub fn only_reads(&self) -> bool {
        !self.unclear
            && self.redirected_to.is_empty()
            && self.commands.iter().all(Command::only_reads)
    }

    /// Says which parts keep the script from being known to only read.
    pub fn what_may_change(&self) -> String {
        const MOST_NAMED: usize = 3;
        const PART_TOKENS: u64 = 20;
        let quote = |part: &str| format!("`{}`", text::shorten(&text::one_line(part), PART_TOKENS));
        // The commands were collected from the last to the first.
        let commands = self.commands.iter().rev().filter(|command| !command.only_reads());
        let commands = commands.map(|command| quote(&command.words.join(" ")));
        let redirections = self.redirected_to.iter().map(|path| quote(&format!("> {path}")));
        let parts: Vec<_> = commands.chain(redirections).take(MOST_NAMED).collect();
        match (parts.as_slice(), &self.unclear_part) {
            ([], Some(part)) => format!("what {} does cannot be told from its text", quote(part)),
            ([], None) => "what this command does cannot be told from its text".into(),
            (parts, _) => format!("{} may change something", parts.join(" and ")),
        }
    }
}

/// Whether a command line starts something with `&`, and neither waits for it nor stops it.
pub(crate) fn leaves_jobs_behind(line: &str) -> bool {
    let script = if line.contains('&') { Script::parse(line) } else { return false };
    let mut programs = script.commands.iter().filter_map(|command| command.words.first());
    script.starts_jobs && !programs.any(|program| program == "wait" || program == "kill")
}

impl Command {
    pub fn only_reads(&self) -> bool {
        harmless::only_reads(&self.words, self.expands)
    }

    /// Whether it may read files that its words do not name.
    pub fn reads_unnamed(&self) -> bool {
        let recurses = |word: &String| word.starts_with('-') && word.contains(['r', 'R']);
        self.expands
            || match self.words.split_first().map(|(program, rest)| (program.as_str(), rest)) {
                Some(("grep", rest)) => rest.iter().any(recurses),
                Some((program, _)) => matches!(program, "cd" | "diff" | "rg"),
                None => false,
            }
    }

    /// Lists the spellings that a deny rule must match. For example, `/bin/rm x` is also `rm x`.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        self.runs().flat_map(|words| {
            let written = words.join(" ");
            [written[words[0].len() - program_name(&words[0]).len()..].to_owned(), written]
        })
    }

    /// The command itself and, behind a wrapper such as `sudo -u x`, whatever that may run.
    fn runs(&self) -> impl Iterator<Item = &[String]> {
        let wraps = self.words.first().is_some_and(|word| WRAPPERS.contains(&program_name(word)));
        let starts = if wraps { self.words.len() } else { self.words.len().min(1) };
        (0..starts).map(|start| &self.words[start..])
    }
}

fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

fn unquote(word: &str) -> String {
    shlex::split(word).map_or_else(|| word.to_owned(), |parts| parts.join(" "))
}

fn expands(node: Node, source: &str) -> bool {
    match node.kind() {
        "raw_string" | "string_content" | "number" => false,
        "word" => source[node.byte_range()].contains(['*', '?', '[', '{', '$', '`']),
        "command_name" | "concatenation" | "string" => {
            node.named_children(&mut node.walk()).any(|child| expands(child, source))
        }
        _ => true,
    }
}

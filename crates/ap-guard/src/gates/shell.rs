//! Reads shell text just far enough to see what it runs.

const WRAPPERS: &[&str] = &[
    "env",
    "exec",
    "time",
    "timeout",
    "nice",
    "cross-env",
    "npx",
    "uv",
    "poetry",
    "pdm",
    "pipenv",
    "run",
    "if",
    "then",
    "else",
    "do",
    "!",
    "{",
];

/// Each simple command as its words. An operator in quotes splits too, and costs a stray word.
pub(super) fn commands(text: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for line in lines(text) {
        let words = shlex::split(&line)
            .unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect());
        let mut command = Vec::new();
        for word in words {
            // A word with a space was quoted, as the text after `sh -c` is.
            let is_operator = |c| matches!(c, ';' | '&' | '|') && !word.contains(' ');
            for (index, piece) in word.split(is_operator).enumerate() {
                if index > 0 {
                    commands.push(std::mem::take(&mut command));
                }
                let piece =
                    if piece.contains('$') { piece } else { piece.trim_matches(['(', ')']) };
                command.extend((!piece.is_empty()).then(|| piece.to_owned()));
            }
        }
        commands.push(command);
    }
    commands.retain(|command| !command.is_empty());
    commands
}

/// Drops what only sets the scene: `CI=1 timeout 60 uv run pytest` runs `pytest`.
pub(super) fn without_wrappers<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let wraps = |word: &&&str| {
        WRAPPERS.contains(word)
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    &words[words.iter().take_while(wraps).count()..]
}

/// The lines that do something, joined where they are continued and with single spaces.
fn lines(text: &str) -> Vec<String> {
    let joined = join_continued(text);
    let code = joined.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    code.filter(|line| !line.is_empty() && (!line.starts_with('#') || line.starts_with("#!")))
        .collect()
}

pub(super) fn join_continued(text: &str) -> String {
    text.replace("\\\r\n", " ").replace("\\\n", " ")
}

/// Whether `new` does all that `old` does and fails whenever it does: it names files that the
/// change adds, or chains more commands on with `&&`.
pub(super) fn only_extends(old: &str, new: &str, is_added: impl Fn(&str) -> bool) -> bool {
    let old: Vec<&str> = old.split_whitespace().collect();
    let new: Vec<&str> =
        new.split_whitespace().filter(|word| old.contains(word) || !is_added(word)).collect();
    match new.strip_prefix(old.as_slice()) {
        Some([]) => true,
        Some(["&&", rest @ ..]) => {
            rest.iter().all(|word| *word == "&&" || !word.contains([';', '|', '&']))
        }
        _ => false,
    }
}

/// Whether only comments and layout change, or lines are added after a script that stops at its
/// first failure.
pub(super) fn script_only_grows(old: &str, new: &str) -> bool {
    let (old, new) = (lines(old), lines(new));
    let stops = old.iter().any(|line| line.starts_with("set -e"))
        && !old.iter().any(|line| line.starts_with("set +e"));
    new.strip_prefix(old.as_slice()).is_some_and(|added| {
        added.is_empty()
            || stops && !added.iter().any(|line| line.contains("exit 0") || line.contains("trap "))
    })
}

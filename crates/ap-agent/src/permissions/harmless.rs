//! Commands that are known to change nothing, and so need no permission.

/// No option makes these write or run another program.
const ALWAYS: [&str; 27] = [
    "basename", "cat", "cd", "cmp", "cut", "df", "diff", "dirname", "du", "echo", "false", "grep",
    "head", "id", "ls", "nl", "pwd", "realpath", "sleep", "stat", "tail", "tr", "true", "uname",
    "wc", "which", "whoami",
];
/// These only print their version when asked. Cargo and Yarn may first run what the project names.
const TELL_VERSION: [&str; 10] =
    ["bash", "clang", "curl", "gcc", "git", "make", "node", "python", "python3", "ruby"];
const GIT_QUERIES: [&str; 9] =
    ["blame", "describe", "diff", "log", "ls-files", "ls-tree", "rev-parse", "show", "status"];
const GIT_BRANCH_LISTINGS: [&str; 7] =
    ["--all", "--list", "--show-current", "-a", "-r", "-v", "-vv"];

/// With `expands`, the arguments are not what they seem, so no option can be ruled out.
pub(super) fn only_reads(words: &[String], expands: bool) -> bool {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let none_starts = |arguments: &[&str], options: &[&str]| {
        !arguments.iter().any(|word| options.iter().any(|option| word.starts_with(option)))
    };
    match words.as_slice() {
        [program, ..] if ALWAYS.contains(program) => true,
        _ if expands => false,
        [program, "--version"] if TELL_VERSION.contains(program) => true,
        ["find", rest @ ..] => none_starts(rest, &["-delete", "-exec", "-fls", "-fprint", "-ok"]),
        ["rg", rest @ ..] => none_starts(rest, &["--pre", "--hostname-bin"]),
        ["sort" | "uniq", rest @ ..] => rest.iter().all(|word| {
            word.strip_prefix('-').is_some_and(|flags| {
                !flags.is_empty() && flags.chars().all(|f| "cdhnru".contains(f))
            })
        }),
        ["sed", "-n", range, files @ ..] => {
            let lines = range.strip_suffix('p').unwrap_or("?");
            lines.chars().all(|char| char.is_ascii_digit() || char == ',')
                && none_starts(files, &["-"])
        }
        ["git", "branch", rest @ ..] => rest.iter().all(|word| GIT_BRANCH_LISTINGS.contains(word)),
        ["git", query, rest @ ..] => {
            GIT_QUERIES.contains(query) && none_starts(rest, &["--ou", "--ext"])
        }
        _ => false,
    }
}

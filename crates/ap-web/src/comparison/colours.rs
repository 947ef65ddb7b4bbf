//! Syntax colours. The grammars are unpacked when the first file is coloured, and not before.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

/// How far above a wanted line the reading begins, so that it knows of an open string or comment.
const LEAD: u32 = 400;
/// A longer line is minified or data, and grammars are slow on it.
const LINE_BYTES: usize = 1_000;
/// What is not coloured by then stays plain.
const PATIENCE: Duration = Duration::from_secs(10);

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The class for each scope of a grammar. The first that fits is taken.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("syn-comment", "comment markup.quote"),
        ("syn-name", "entity.name.tag meta.mapping.key markup.heading entity.name.section"),
        ("syn-string", "string markup.raw markup.underline.link"),
        ("syn-constant", "constant support.constant variable.language entity.other"),
        ("syn-keyword", "keyword storage"),
        ("syn-function", "entity.name.function variable.function support.function support.macro"),
        ("syn-type", "entity.name support.type support.class"),
    ];
    let scopes = |(class, scopes): (_, &'static str)| {
        scopes.split(' ').flat_map(Scope::new).map(move |scope| (scope, class))
    };
    classes.into_iter().flat_map(scopes).collect()
});

/// The coloured stretches of one line, in order, each with its CSS class.
pub type Colours = Vec<(Range<usize>, &'static str)>;

/// The colours of the `wanted` lines of a file, which are counted from 1 and in order.
pub fn of_lines(path: &str, lines: &[&str], wanted: &[u32]) -> HashMap<u32, Colours> {
    let mut coloured = HashMap::new();
    let Some(grammar) = wanted.first().and_then(|_| grammar_for(path, lines.first()?)) else {
        return coloured;
    };
    let deadline = Instant::now() + PATIENCE;
    for near in wanted.chunk_by(|a, b| b.abs_diff(*a) <= LEAD) {
        let (mut parser, mut scopes) = (ParseState::new(grammar), ScopeStack::new());
        for number in near[0].saturating_sub(LEAD).max(1)..=near[near.len() - 1] {
            let line = lines.get(number as usize - 1).filter(|_| Instant::now() < deadline);
            let Some(line) = line else { return coloured };
            coloured.extend(of_line(line, &mut parser, &mut scopes).map(|it| (number, it)));
        }
    }
    coloured
}

fn grammar_for(path: &str, first_line: &str) -> Option<&'static SyntaxReference> {
    let name = path.rsplit('/').next()?;
    let endings = [name, name.rsplit('.').next()?];
    let by_name = endings.into_iter().find_map(|it| GRAMMARS.find_syntax_by_extension(it));
    let start = &first_line[..first_line.floor_char_boundary(LINE_BYTES)];
    by_name.or_else(|| GRAMMARS.find_syntax_by_first_line(start))
}

fn of_line(line: &str, parser: &mut ParseState, scopes: &mut ScopeStack) -> Option<Colours> {
    let whole = Some(line).filter(|line| line.len() <= LINE_BYTES).map(|it| format!("{it}\n"))?;
    let steps = parser.parse_line(&whole, &GRAMMARS).ok()?;
    let mut colours = Colours::new();
    for (bytes, step) in ScopeRangeIterator::new(&steps, &whole) {
        scopes.apply(step).ok()?;
        let bytes = bytes.start..bytes.end.min(line.len());
        match (class_of(scopes).filter(|_| !bytes.is_empty()), colours.last_mut()) {
            (Some(class), Some(last)) if (last.0.end, last.1) == (bytes.start, class) => {
                last.0.end = bytes.end;
            }
            (Some(class), _) => colours.push((bytes, class)),
            (None, _) => {}
        }
    }
    Some(colours)
}

fn class_of(scopes: &ScopeStack) -> Option<&'static str> {
    let class = |scope: &Scope| CLASSES.iter().find(|(known, _)| known.is_prefix_of(*scope));
    scopes.as_slice().iter().rev().find_map(class).map(|(_, class)| *class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_coloured_by_what_is_open_above_it() {
        let lines = ["/* 说明", "return 1", "*/", "return \"好\";"];
        let colours = of_lines("src/a.c", &lines, &[2, 4]);
        assert_eq!(colours[&2], [(0..8, "syn-comment")]);
        assert_eq!(colours[&4], [(0..6, "syn-keyword"), (7..12, "syn-string")]);
        assert!(of_lines("notes.unknown", &lines, &[2]).is_empty());
    }

    #[test]
    fn the_usual_languages_are_known() {
        for name in ["a.ts", "a.tsx", "a.py", "a.go", "a.rs", "a.toml", "a.yml", "x/Dockerfile"] {
            assert!(grammar_for(name, "").is_some(), "{name}");
        }
        assert!(grammar_for("run", "#!/bin/sh").is_some());
    }
}

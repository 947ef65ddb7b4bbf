//! Gives Python the braces and semicolons of the other languages, so that one analysis fits all.

use super::{Kind, Token};

const HEADINGS: &[&str] = &[
    "def", "class", "if", "elif", "else", "try", "except", "finally", "for", "while", "with",
    "async",
];

pub(super) fn with_braces(tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let mut out: Vec<Token<'_>> = Vec::with_capacity(tokens.len() * 5 / 4);
    // The indent of each open block's heading, and of a heading that still lacks its colon.
    let mut blocks: Vec<usize> = Vec::new();
    let mut heading = None;
    let mut brackets = 0_usize;
    for mut token in tokens {
        if let Some(indent) = token.indent.filter(|_| brackets == 0) {
            end_statement(&mut out, &mut blocks, indent);
            heading =
                (token.kind == Kind::Word && HEADINGS.contains(&token.text)).then_some(indent);
        }
        match token.text {
            _ if token.kind != Kind::Mark => {}
            "(" | "[" | "{" => brackets += 1,
            ")" | "]" | "}" => brackets = brackets.saturating_sub(1),
            ":" if brackets == 0 && heading.is_some() => {
                blocks.extend(heading.take());
                token.text = "{";
            }
            _ => {}
        }
        out.push(token);
    }
    end_statement(&mut out, &mut blocks, 0);
    out
}

fn end_statement(out: &mut Vec<Token<'_>>, blocks: &mut Vec<usize>, next_indent: usize) {
    let Some(&last) = out.last() else { return };
    let mark = |text| Token { kind: Kind::Mark, text, line: last.line, indent: None };
    if last.kind != Kind::Mark || last.text != "{" {
        out.push(mark(";"));
    }
    while blocks.pop_if(|heading| *heading >= next_indent).is_some() {
        out.push(mark("}"));
    }
}

//! A diff with line numbers, and the changed part of each changed line marked.

use std::ops::Range;

use ap_git::FileDiff;
use maud::{Markup, html};

/// A longer one is minified or generated, and of no use to a reader.
const LINE_BYTES: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Hunk,
    Same,
    Removed,
    Added,
}

#[derive(Debug, PartialEq)]
struct Line<'a> {
    kind: Kind,
    /// In the old file for a removed line, else in the new one.
    number: usize,
    text: &'a str,
    marked: Range<usize>,
}

/// Shows at most `room` lines in all. `whole` gives the address of a page for one file.
pub fn draw<'a>(
    files: impl IntoIterator<Item = &'a FileDiff>,
    mut room: usize,
    whole: impl Fn(&str) -> Option<String>,
) -> Markup {
    let drawn = files.into_iter().map(|file| {
        let (lines, is_cut) = parse(&file.patch, room);
        room -= lines.len();
        let rest = is_cut.then(|| match whole(&file.change.path) {
            Some(link) => html! { a href=(link) { "Show all of this file's change" } },
            None => html! { "The rest is too long for a page; " code { "ap diff" } " prints it." },
        });
        draw_file(file, &lines, rest)
    });
    html! { @for file in drawn { (file) } }
}

fn draw_file(file: &FileDiff, lines: &[Line], rest: Option<Markup>) -> Markup {
    html! {
        details.file open[!lines.is_empty()] {
            summary { (heading(file)) }
            @if !lines.is_empty() {
                div.diff tabindex="0" { table { @for line in lines { (row(line)) } } }
            }
            @if let Some(rest) = rest {
                p.quiet { (rest) }
            } @else if lines.is_empty() {
                p.quiet { @if file.change.binary { "A binary file." } @else { "No line changed." } }
            }
        }
    }
}

fn heading(FileDiff { change, .. }: &FileDiff) -> Markup {
    html! {
        span.path { @if let Some(old) = &change.renamed_from { (old) " → " } (change.path) }
        @if change.old.is_none() { span.quiet { "new" } }
        @if change.new.is_none() { span.quiet { "deleted" } }
        (tally(change.added_lines, change.removed_lines))
    }
}

pub fn tally(added: u64, removed: u64) -> Markup {
    html! { span.tally { span.good { "+" (added) } " " span.bad { "−" (removed) } } }
}

fn row(Line { kind, number, text, marked }: &Line) -> Markup {
    let (class, sign) = match kind {
        Kind::Hunk => return html! { tr.hunk { td {} td {} td { (text) } } },
        Kind::Same => (None, ""),
        Kind::Removed => (Some("removed"), "−"),
        Kind::Added => (Some("added"), "+"),
    };
    html! {
        tr class=[class] {
            td { (number) }
            td { (sign) }
            td {
                (text[..marked.start])
                @if !marked.is_empty() { mark { (text[marked.clone()]) } }
                (text[marked.end..])
                @if text.len() + 4 > LINE_BYTES { "…" }
            }
        }
    }
}

/// At most `most` lines, and whether there are more.
fn parse(patch: &str, most: usize) -> (Vec<Line<'_>>, bool) {
    let (mut old, mut new) = (0, 0);
    let body = patch.lines().skip_while(|line| !line.starts_with("@@"));
    let mut parsed = body.map(|line| {
        let rest = line.get(1..).unwrap_or_default();
        let (kind, number, text) = match line.as_bytes().first() {
            Some(b'@') => {
                (old, new) = (start_of(line, '-'), start_of(line, '+'));
                (Kind::Hunk, 0, line)
            }
            Some(b'\\') => (Kind::Hunk, 0, rest),
            Some(b'-') => (Kind::Removed, old, rest),
            Some(b'+') => (Kind::Added, new, rest),
            _ => (Kind::Same, new, rest),
        };
        old += usize::from(matches!(kind, Kind::Same | Kind::Removed));
        new += usize::from(matches!(kind, Kind::Same | Kind::Added));
        Line { kind, number, text: &text[..text.floor_char_boundary(LINE_BYTES)], marked: 0..0 }
    });
    let mut lines: Vec<Line> = parsed.by_ref().take(most).collect();
    mark_changes(&mut lines);
    (lines, parsed.next().is_some())
}

/// From a header like `@@ -3,7 +3,8 @@`.
fn start_of(header: &str, side: char) -> usize {
    let range = header.split(' ').find_map(|part| part.strip_prefix(side));
    range.and_then(|range| range.split(',').next()?.parse().ok()).unwrap_or(0)
}

/// Where some lines are replaced by as many, each is compared with its counterpart.
fn mark_changes(lines: &mut [Line]) {
    let mut runs: Vec<&mut [Line]> = lines.chunk_by_mut(|a, b| a.kind == b.kind).collect();
    for at in 1..runs.len() {
        let [removed, added] = &mut runs[at - 1..=at] else { continue };
        let kinds = (removed[0].kind, added[0].kind);
        if kinds == (Kind::Removed, Kind::Added) && removed.len() == added.len() {
            removed.iter_mut().zip(added.iter_mut()).for_each(|(old, new)| mark_pair(old, new));
        }
    }
}

fn mark_pair(old: &mut Line, new: &mut Line) {
    let head = shared(old.text.chars(), new.text.chars());
    let tail = shared(old.text[head..].chars().rev(), new.text[head..].chars().rev());
    // Lines with little in common read better unmarked.
    if 3 * (head + tail) >= old.text.len().max(new.text.len()) {
        (old.marked, new.marked) = (head..old.text.len() - tail, head..new.text.len() - tail);
    }
}

/// The bytes that two texts begin with alike.
fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(same, _)| same.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_and_their_changed_part_is_marked() {
        let patch =
            "--- a/x\n+++ b/x\n@@ -3,3 +7,3 @@\n same\n-say(\"你好\")\n+say(\"你们\")\n--- gone\n";
        let (lines, is_cut) = parse(patch, 4);
        let seen: Vec<_> =
            lines[1..].iter().map(|l| (l.kind, l.number, &l.text[l.marked.clone()])).collect();
        assert_eq!(seen, [(Kind::Same, 7, ""), (Kind::Removed, 4, "好"), (Kind::Added, 8, "们")]);
        assert!(is_cut);
        assert_eq!(parse(patch, 5).0[4].text, "-- gone");
    }
}

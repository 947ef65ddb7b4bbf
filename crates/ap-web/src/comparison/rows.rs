//! A file's patch as numbered rows.

use std::ops::Range;

/// The unchanged lines that git shows around a change.
pub const CONTEXT: u32 = 3;
/// Stands for the end of a file whose length is not known.
pub const END: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Old,
    New,
}

/// Counted from 1. An unchanged line is known by its new number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Line {
    pub side: Side,
    pub number: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Same,
    Removed,
    Added,
    /// Unchanged lines that are not shown, up to the new line `end`, which is not one of them.
    Gap {
        end: u32,
    },
    /// The line above has no line break.
    Unterminated,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Row<'a> {
    pub kind: Kind,
    /// On a side that lacks the row, this is the number of the next line.
    pub old: u32,
    pub new: u32,
    /// For a gap, the function or section in which it ends.
    pub text: &'a str,
}

impl Row<'_> {
    pub fn line(&self) -> Option<Line> {
        match self.kind {
            Kind::Same | Kind::Added => Some(Line { side: Side::New, number: self.new }),
            Kind::Removed => Some(Line { side: Side::Old, number: self.old }),
            Kind::Gap { .. } | Kind::Unterminated => None,
        }
    }

    pub fn holds(&self, line: Line) -> bool {
        match self.kind {
            Kind::Gap { end } => line.side == Side::New && (self.new..end).contains(&line.number),
            _ => self.line() == Some(line),
        }
    }

    /// The old and the new number of the row that follows.
    pub fn next_numbers(&self) -> (u32, u32) {
        match self.kind {
            Kind::Same => (self.old + 1, self.new + 1),
            Kind::Removed => (self.old + 1, self.new),
            Kind::Added => (self.old, self.new + 1),
            Kind::Gap { end } => (self.old.saturating_add(end - self.new), end),
            Kind::Unterminated => (self.old, self.new),
        }
    }
}

pub fn parse(patch: &str) -> Vec<Row<'_>> {
    let (mut rows, mut is_in_hunk) = (Vec::new(), false);
    let (mut old, mut new) = (1, 1);
    for line in patch.lines() {
        let kind = match line.as_bytes().first() {
            Some(b'@') => {
                let (end, text) = (start_of(line, '+'), line.splitn(3, "@@").nth(2).unwrap_or(""));
                rows.extend((end > new).then_some(Row { kind: Kind::Gap { end }, old, new, text }));
                (old, new, is_in_hunk) = (start_of(line, '-'), end, true);
                continue;
            }
            // A file that has become a link has a second header.
            Some(b'd') => {
                is_in_hunk = false;
                continue;
            }
            _ if !is_in_hunk => continue,
            Some(b'\\') => Kind::Unterminated,
            Some(b'-') => Kind::Removed,
            Some(b'+') => Kind::Added,
            _ => Kind::Same,
        };
        let row = Row { kind, old, new, text: line.get(1..).unwrap_or_default() };
        (old, new) = row.next_numbers();
        rows.push(row);
    }
    let context = rows.iter().rev().take_while(|row| row.kind == Kind::Same).count();
    if context >= CONTEXT as usize {
        rows.push(Row { kind: Kind::Gap { end: END }, old, new, text: "" });
    }
    rows
}

/// From a header like `@@ -3,7 +3,8 @@`.
fn start_of(header: &str, side: char) -> u32 {
    let range = header.split(' ').find_map(|part| part.strip_prefix(side));
    range.and_then(|range| range.split(',').next()?.parse().ok()).unwrap_or(1).max(1)
}

/// Fills the gaps with those `lines` of the new file that are in one of the `wanted` ranges.
pub fn reveal<'a>(rows: &[Row<'a>], lines: &[&'a str], wanted: &[Range<u32>]) -> Vec<Row<'a>> {
    let mut shown = Vec::new();
    for &row in rows {
        let Kind::Gap { end } = row.kind else {
            shown.push(row);
            continue;
        };
        let numbers: Vec<u32> = (row.new..end.min(lines.len() as u32 + 1)).collect();
        let is_wanted = |number: &u32| wanted.iter().any(|range| range.contains(number));
        let at = |new: u32, kind, text| Row { kind, old: row.old + (new - row.new), new, text };
        for stretch in numbers.chunk_by(|a, b| is_wanted(a) == is_wanted(b)) {
            let (first, after) = (stretch[0], stretch[0] + stretch.len() as u32);
            if is_wanted(&first) {
                shown.extend(stretch.iter().map(|&n| at(n, Kind::Same, lines[n as usize - 1])));
            } else {
                let section = if after == end { row.text } else { "" };
                shown.push(at(first, Kind::Gap { end: after }, section));
            }
        }
    }
    shown
}

/// The changed bytes of each row. Where some lines are replaced by as many, each is compared with
/// its counterpart.
pub fn changed_bytes(rows: &[Row]) -> Vec<Range<usize>> {
    let mut changed = vec![0..0; rows.len()];
    let runs: Vec<&[Row]> = rows.chunk_by(|a, b| a.kind == b.kind).collect();
    let mut start = 0;
    for (removed, added) in runs.iter().zip(runs.iter().skip(1)) {
        let kinds = (removed[0].kind, added[0].kind);
        if kinds == (Kind::Removed, Kind::Added) && removed.len() == added.len() {
            for (at, (old, new)) in (start..).zip(removed.iter().zip(*added)) {
                (changed[at], changed[at + removed.len()]) = differences(old.text, new.text);
            }
        }
        start += removed.len();
    }
    changed
}

fn differences(old: &str, new: &str) -> (Range<usize>, Range<usize>) {
    let head = shared(old.chars(), new.chars());
    let tail = shared(old[head..].chars().rev(), new[head..].chars().rev());
    // Lines with little in common read better unmarked.
    if 3 * (head + tail) < old.len().max(new.len()) {
        return (0..0, 0..0);
    }
    (head..old.len() - tail, head..new.len() - tail)
}

/// The bytes that two texts begin with alike.
fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(same, _)| same.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATCH: &str =
        "--- a/x\n+++ b/x\n@@ -5,3 +5,2 @@ fn f\n same\n-say(\"你好\")\n+say(\"你们\")\n--- gone\n";

    #[test]
    fn rows_are_numbered_and_their_changed_part_is_found() {
        let rows = parse(PATCH);
        let seen = rows.iter().zip(changed_bytes(&rows));
        let seen = seen.map(|(row, bytes)| (row.kind, row.old, row.new, &row.text[bytes]));
        let expected = [
            (Kind::Gap { end: 5 }, 1, 1, ""),
            (Kind::Same, 5, 5, ""),
            (Kind::Removed, 6, 6, "好"),
            (Kind::Added, 7, 6, "们"),
            (Kind::Removed, 7, 7, ""),
        ];
        assert_eq!(Vec::from_iter(seen), expected);
        assert_eq!(rows[4].text, "-- gone");
    }

    #[test]
    fn a_gap_opens_around_what_is_wanted_and_ends_with_the_file() {
        let rows = parse("@@ -1,4 +1,3 @@\n-x\n a\n b\n c\n");
        let lines = ["a", "b", "c", "d", "e", "f", "g"];
        let shown = reveal(&rows, &lines, &[5..6, 7..END]);
        let seen = shown[4..].iter().map(|row| (row.kind, row.old, row.new, row.text));
        let expected = [
            (Kind::Gap { end: 5 }, 5, 4, ""),
            (Kind::Same, 6, 5, "e"),
            (Kind::Gap { end: 7 }, 7, 6, ""),
            (Kind::Same, 8, 7, "g"),
        ];
        assert_eq!(Vec::from_iter(seen), expected);
        assert_eq!(reveal(&rows, &lines[..3], &[]).len(), 4);
    }
}

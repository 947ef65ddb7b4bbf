//! Finds the lines that a failed `Edit` most likely meant, so that the model can correct its call
//! without reading the file again.

use std::cmp::Reverse;

use crate::text;

/// Comparing every line of a larger file would keep the model waiting.
const MOST_LINES: usize = 50_000;
/// This many of the wanted lines, the longest ones, are looked for in the file.
const ANCHORS: usize = 3;
const CANDIDATES_PER_ANCHOR: usize = 20;
/// Below this similarity, a suggestion would mislead.
const LEAST_SIMILARITY: f64 = 0.5;
/// A line must hold this share of a fragment's pairs of letters to be suggested for it.
const LEAST_COVERAGE: f64 = 0.75;
const MOST_SHOWN_LINES: usize = 30;
const LINE_TOKENS: u64 = 100;

/// Describes the part of `text` that is most like `wanted`, with its lines as `Read` shows them.
pub(super) fn describe(text: &str, wanted: &str) -> Option<String> {
    let lines: Vec<_> = text.lines().take(MOST_LINES).collect();
    let wanted: Vec<_> = wanted.trim_matches(['\r', '\n']).lines().collect();
    let start = best_start(&lines, &wanted).or_else(|| line_holding_most_of(&lines, &wanted))?;
    let found = &lines[start..lines.len().min(start + wanted.len())];

    let without_spaces = |lines: &[&str]| lines.concat().split_whitespace().collect::<String>();
    let differing = found.iter().zip(&wanted).position(|(found, wanted)| found != wanted);
    let how = match differing {
        _ if without_spaces(found) == without_spaces(&wanted) => {
            "differs only in spaces, tabs or line breaks".to_owned()
        }
        Some(index) => format!("first differs in line {}", start + index + 1),
        None => "ends sooner".to_owned(),
    };
    let skipped = differing.unwrap_or(0).saturating_sub(MOST_SHOWN_LINES / 2);
    let numbered = found.iter().zip(start + 1..).skip(skipped).take(MOST_SHOWN_LINES);
    let shown: String = numbered
        .map(|(line, number)| format!("\n{number}\t{}", text::shorten(line, LINE_TOKENS)))
        .collect();
    Some(format!("The nearest match {how}:{shown}"))
}

fn best_start(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let mut anchors: Vec<_> = wanted.iter().enumerate().collect();
    anchors.sort_by_key(|(_, line)| Reverse(line.trim().len()));
    let starts = anchors.into_iter().take(ANCHORS).flat_map(|(offset, anchor)| {
        let mut scored: Vec<_> =
            lines.iter().map(|line| similarity(line, anchor)).zip(0..).collect();
        scored.sort_by(|one: &(f64, usize), other| other.0.total_cmp(&one.0));
        scored.into_iter().take(CANDIDATES_PER_ANCHOR).map(move |(_, at)| at.saturating_sub(offset))
    });
    // Long lines count for more, or blank lines and closing braces would match anywhere.
    let weight = |line: &str| line.trim().len() as f64;
    let whole: f64 = wanted.iter().map(|line| weight(line)).sum();
    let score = |start: usize| {
        let pairs = lines[start..].iter().zip(wanted);
        pairs.map(|(line, wanted)| similarity(line, wanted) * weight(wanted)).sum::<f64>() / whole
    };
    let good = starts.map(|start| (score(start), start)).filter(|(s, _)| *s >= LEAST_SIMILARITY);
    good.max_by(|one, other| one.0.total_cmp(&other.0).then(other.1.cmp(&one.1))).map(|best| best.1)
}

/// A model often quotes only part of a line, which is then unlike the line as a whole.
fn line_holding_most_of(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let [fragment] = wanted else { return None };
    // The wrong kind of quotes is a common slip, and would spoil most pairs of a short fragment.
    let plain = |text: &str| text::head(text.trim(), LINE_TOKENS).replace('\'', "\"").into_bytes();
    let fragment = plain(fragment);
    let pairs: Vec<_> = fragment.windows(2).collect();
    let held = |line: &str| {
        let line = plain(line);
        pairs.iter().filter(|pair| line.windows(2).any(|found| found == **pair)).count()
    };
    let scored = lines.iter().enumerate().map(|(at, line)| (held(line), Reverse(line.len()), at));
    let (most, _, at) = scored.max()?;
    (most > 0 && most as f64 >= LEAST_COVERAGE * pairs.len() as f64).then_some(at)
}

/// Ranges from 0 to 1, and ignores white space.
fn similarity(line: &str, wanted: &str) -> f64 {
    strsim::sorensen_dice(text::head(line, LINE_TOKENS), text::head(wanted, LINE_TOKENS))
}

//! The lines of one part of a file, with the notes that are on them.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use ap_store::diffs::CARRIAGE_RETURN;
use ap_view::words::counted;
use maud::{Markup, html};

use super::notes;
use crate::comparison::colours::{self, Colours};
use crate::comparison::file::{File, line_anchor};
use crate::comparison::rows::{self, CONTEXT, END, Kind, Line, Row, Side};
use crate::comparison::{Comparison, Note, TEXT_BYTES};

/// The rest of a longer line is behind a link.
const LINE_BYTES: usize = 200_000;
/// How many unchanged lines one tap shows, and the most that are offered at once.
const STEP: u32 = 20;
const LONGEST_GAP: u32 = 2_000;

pub enum Detail {
    /// From the patch alone, which is quick.
    Plain,
    /// With colours, and with the unchanged lines near a note or in one of these ranges.
    Full(Vec<Range<u32>>),
}

impl Detail {
    /// `opened` is a list such as `1-21,80-100`, in which no range includes its end.
    pub fn full(opened: &str) -> Self {
        let range = |text: &str| {
            let (start, end) = text.split_once('-')?;
            Some(start.parse().ok()?..end.parse().ok()?)
        };
        Self::Full(opened.split(',').filter_map(range).collect())
    }
}

pub struct Part<'a> {
    pub comparison: &'a Comparison<'a>,
    pub file: &'a File,
    pub number: usize,
    pub rows: &'a [Row<'a>],
    pub notes: Vec<&'a Note>,
}

impl Part<'_> {
    pub fn link(&self, query: &[(&str, &str)]) -> String {
        let own = [("file", self.file.path()), ("part", &self.number.to_string())];
        self.comparison.link(&[&own, query].concat())
    }

    pub fn draw(&self, detail: &Detail) -> Markup {
        let Detail::Full(opened) = detail else { return self.lines(self.rows, &HashMap::new()) };
        let blobs = [Side::Old, Side::New].map(|side| self.file.blob(side).unwrap_or("none"));
        let texts = self.comparison.view.project.texts(&blobs, TEXT_BYTES).unwrap_or_default();
        let [old, new] =
            [0, 1].map(|at| texts.get(at)?.as_ref().map(|it| Vec::from_iter(it.lines())));

        let near = |line: Line| {
            line.number.saturating_sub(CONTEXT)..line.number.saturating_add(CONTEXT + 1)
        };
        let noted = self.notes.iter().filter_map(|note| note.line.map(near));
        let wanted: Vec<_> = noted.chain(opened.iter().cloned()).collect();
        let rows = new.as_ref().map_or(self.rows.into(), |it| rows::reveal(self.rows, it, &wanted));
        let sides = [(Side::Old, old), (Side::New, new)].into_iter();
        let colours =
            sides.flat_map(|(side, lines)| self.colours(&rows, side, &lines.unwrap_or_default()));
        self.lines(&rows, &colours.collect())
    }

    fn colours(&self, rows: &[Row], side: Side, lines: &[&str]) -> Vec<(Line, Colours)> {
        // A secret may be masked differently in the patch, and colours would then be misplaced.
        let number = |row: &Row| {
            let line = row.line().filter(|line| line.side == side)?;
            (lines.get(line.number as usize - 1) == Some(&row.text)).then_some(line.number)
        };
        let wanted: Vec<u32> = rows.iter().filter_map(number).collect();
        let coloured = colours::of_lines(self.file.path(), lines, &wanted);
        let own = coloured.into_iter().filter(|(number, _)| wanted.binary_search(number).is_ok());
        own.map(|(number, colours)| (Line { side, number }, colours)).collect()
    }

    fn lines(&self, rows: &[Row], colours: &HashMap<Line, Colours>) -> Markup {
        html! {
            div.lines data-old=[self.file.blob(Side::Old)] data-new=[self.file.blob(Side::New)] {
                @for (row, changed) in rows.iter().zip(rows::changed_bytes(rows)) {
                    @match (row.line(), row.kind) {
                        (Some(line), _) => (self.line(row, line, colours.get(&line), changed)),
                        (None, Kind::Gap { end }) => (self.gap(row, end)),
                        (None, _) => div.gap { "No line break at the end of the file" }
                    }
                    @for note in self.notes.iter().filter(|note| note.is_on(row)) {
                        @if let Some(line) = note.line.filter(|_| row.line().is_none()) {
                            div.gap { "On line " (line.number) ":" }
                        }
                        (notes::card(self.comparison, note))
                    }
                }
            }
        }
    }

    fn line(
        &self,
        row: &Row,
        line: Line,
        colours: Option<&Colours>,
        changed: Range<usize>,
    ) -> Markup {
        let anchor = line_anchor(&self.file.anchor, Some(line));
        let (class, old, new) = match row.kind {
            Kind::Removed => ("line removed", Some(row.old), None),
            Kind::Added => ("line added", None, Some(row.new)),
            _ => ("line", Some(row.old), Some(row.new)),
        };
        let text = row.text.strip_suffix(CARRIAGE_RETURN).unwrap_or(row.text);
        let shown = &text[..text.floor_char_boundary(LINE_BYTES)];
        let cut_blob = self.file.blob(line.side).filter(|_| shown.len() < text.len());
        let whole = cut_blob.map(|blob| self.comparison.view.links.blob(blob));
        html! {
            div class=(class) id=(anchor) {
                // The numbers are drawn by the style sheet, so that copied code is without them.
                a href={ "#" (anchor) } tabindex="-1" data-old=[old] data-new=[new] {}
                code {
                    (painted(shown, colours.map_or(&[], Vec::as_slice), &changed))
                    @if let Some(whole) = whole {
                        " " a href=(whole) { "… open the whole file" }
                    }
                    @if text.len() < row.text.len() { span.return title="Carriage return" {} }
                }
            }
        }
    }

    fn gap(&self, row: &Row, end: u32) -> Markup {
        let (start, length) = (row.new, end - row.new);
        let show = |lines: Range<u32>, label: &str| {
            let range = format!("{}-{}", lines.start, lines.end);
            html! { a href=(self.link(&[("open", &range)])) data-opens=(range) { (label) } }
        };
        html! {
            div.gap {
                @if length > 2 * STEP {
                    @if start > 1 { (show(start..start + STEP, &format!("↓ {STEP} more"))) }
                    @if end != END { (show(end - STEP..end, &format!("↑ {STEP} more"))) }
                }
                @if length <= LONGEST_GAP {
                    (show(start..end, &format!("Show {}", counted(length as usize, "line"))))
                }
                span { (row.text.trim().trim_end_matches(CARRIAGE_RETURN)) }
            }
        }
    }
}

/// Colours and the changed stretch may overlap, so the text is cut wherever one begins or ends.
fn painted(text: &str, colours: &[(Range<usize>, &str)], changed: &Range<usize>) -> Markup {
    if colours.is_empty() && changed.is_empty() {
        return html! { (text) };
    }
    let ranges = colours.iter().map(|(bytes, _)| bytes).chain([changed]);
    let cuts = ranges.flat_map(|bytes| [bytes.start, bytes.end]).chain([0, text.len()]);
    let cuts = Vec::from_iter(BTreeSet::from_iter(cuts.map(|cut| cut.min(text.len()))));
    html! {
        @for (&start, &end) in cuts.iter().zip(&cuts[1..]) {
            @let class = colours.iter().find(|(bytes, _)| bytes.contains(&start)).map(|it| it.1);
            @if changed.contains(&start) {
                mark class=[class] { (text[start..end]) }
            } @else if let Some(class) = class {
                span class=(class) { (text[start..end]) }
            } @else { (text[start..end]) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_stretch_keeps_its_colour_and_text_stays_text() {
        let drawn = painted("a \"<b>\"", &[(2..7, "syn-string")], &(0..4));
        let expected = "<mark>a </mark><mark class=\"syn-string\">&quot;&lt;</mark>\
                        <span class=\"syn-string\">b&gt;&quot;</span>";
        assert_eq!(drawn.0, expected);
    }
}

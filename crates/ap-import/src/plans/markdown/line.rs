//! A Markdown plan as lines. List items are read here, not by the Markdown parser, because people
//! type marks and indents that CommonMark does not take for a list.

use ap_files::outline::Outline;
use ap_files::text::one_line;

use super::Fault;

pub struct Line<'a> {
    pub number: usize,
    pub offset: usize,
    pub indent: usize,
    pub raw: &'a str,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    Heading {
        level: usize,
        title: String,
    },
    Item(Item<'a>),
    /// Inside a fence, or the fence itself.
    Code,
    Text,
    Blank,
}

pub struct Item<'a> {
    /// `3` in `3. Text`.
    pub number: Option<&'a str>,
    /// Whether its checkbox is ticked, if it has one.
    pub tick: Option<bool>,
    /// Its box holds neither a blank nor a tick, as in `[-]` or `[WIP]`.
    pub has_odd_mark: bool,
    /// Kiro's `[ ]*`.
    pub optional: bool,
    /// What follows the marks, on the first line.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn unclear(&self, cause: impl Into<String>) -> Fault {
        Fault::at(self.offset, cause).unclear()
    }

    pub fn heading(&self) -> Option<(usize, &str)> {
        match &self.kind {
            Kind::Heading { level, title } => Some((*level, title)),
            _ => None,
        }
    }

    pub fn item(&self) -> Option<&Item<'a>> {
        match &self.kind {
            Kind::Item(item) => Some(item),
            _ => None,
        }
    }

    pub fn checkbox(&self) -> Option<&Item<'a>> {
        self.item().filter(|item| item.tick.is_some())
    }

    /// What follows a label such as `Run:` or `**Files:**`, in prose or in a list item.
    pub fn labelled(&self, label: &str) -> Option<&'a str> {
        let text = match &self.kind {
            Kind::Text => self.raw,
            Kind::Item(item) => item.text,
            _ => return None,
        };
        let (name, rest) = text.split_once(':')?;
        let is_it = name.trim().trim_matches(['*', '_']).eq_ignore_ascii_case(label);
        is_it.then(|| rest.trim_start_matches(['*', '_']).trim())
    }
}

pub fn split(text: &str) -> Vec<Line<'_>> {
    let outline = Outline::of(text);
    let mut fences = outline.fences.into_iter().peekable();
    let mut headings = outline.headings.into_iter().peekable();
    let (mut lines, mut offset, mut heading_end) = (Vec::new(), 0, 0);
    for (at, raw) in text.split('\n').enumerate() {
        let end = offset + raw.len();
        while fences.next_if(|fence| fence.end <= offset).is_some() {}
        // A fence may open on the line of a list item, which is an item still.
        let first_mark = end - raw.trim_start().len();
        let kind = if fences.peek().is_some_and(|fence| fence.start <= first_mark) {
            Kind::Code
        } else if let Some(heading) = headings.next_if(|heading| heading.span.start <= end) {
            heading_end = heading.span.end;
            Kind::Heading { level: heading.level, title: one_line(&heading.title) }
        } else if offset < heading_end || is_blank(raw) {
            Kind::Blank
        } else {
            loose_heading(raw.trim()).or(item(raw.trim()).map(Kind::Item)).unwrap_or(Kind::Text)
        };
        lines.push(Line { number: at + 1, offset, indent: indent(raw), raw, kind });
        offset = end + 1;
    }
    lines
}

/// A task's heading that is indented or lacks its space. As text, it would join the task above.
fn loose_heading(line: &str) -> Option<Kind<'_>> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let is_task =
        ["Task ", "Iteration ", "Phase "].iter().any(|word| title.trim_start().starts_with(word));
    (is_task && level > 1).then(|| Kind::Heading { level, title: one_line(title) })
}

/// Empty, or a horizontal rule.
fn is_blank(raw: &str) -> bool {
    let is_rule = |mark: char| {
        raw.chars().all(|c| c == mark || c.is_whitespace()) && raw.matches(mark).count() >= 3
    };
    raw.trim().is_empty() || ['-', '*', '_'].into_iter().any(is_rule)
}

fn indent(raw: &str) -> usize {
    let blanks = raw.chars().take_while(|c| c.is_whitespace());
    blanks.map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

fn item(line: &str) -> Option<Item<'_>> {
    let digits = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let (number, rest) = match line[digits..].strip_prefix(['.', ')', '、']) {
        Some(rest) if (1..=9).contains(&digits) => (Some(&line[..digits]), Some(rest)),
        _ => (None, line.strip_prefix(['-', '*', '+', '•', '◦', '▪', '·', '–', '—'])),
    };
    let marked = rest.unwrap_or(line).trim_start();
    let inside = marked.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let has_odd_mark = inside.is_some_and(|(mark, _)| !mark.trim().is_empty())
        && checkbox(marked).is_none_or(|(ticked, _)| !ticked);
    if let Some((tick, text)) = checkbox(marked) {
        let starred = text.strip_prefix('*').or(text.strip_prefix("\\*"));
        let starred = starred.filter(|text| text.starts_with(char::is_whitespace));
        let text = starred.unwrap_or(text).trim();
        return Some(Item {
            number,
            tick: Some(tick),
            has_odd_mark,
            optional: starred.is_some(),
            text,
        });
    }
    let spaced =
        |rest: &&str| rest.starts_with(char::is_whitespace) || line[digits..].starts_with('、');
    Some(Item {
        number,
        tick: None,
        has_odd_mark,
        optional: false,
        text: rest.filter(spaced)?.trim(),
    })
}

/// Whether the box at the start of `text` is ticked, and what follows it.
pub fn checkbox(text: &str) -> Option<(bool, &str)> {
    if let Some(rest) = text.strip_prefix(['☐', '⬜']) {
        return Some((false, rest));
    }
    if let Some(rest) = text.strip_prefix(['☑', '☒', '✅']) {
        return Some((true, rest.trim_start_matches('\u{fe0f}')));
    }
    let (mark, rest) = text.trim_start_matches('\\').strip_prefix('[')?.split_once(']')?;
    let ticked = match mark.trim_end_matches(['\\', '\u{fe0f}']).trim() {
        "x" | "X" | "✓" | "✔" | "✅" | "×" | "√" => true,
        // Begun or flagged, in various editors, but not finished.
        "" | "-" | "~" | "/" | ">" | "!" | "?" | "_" | "." => false,
        _ => return None,
    };
    (!rest.starts_with('(')).then_some((ticked, rest))
}

/// Lines as Markdown again, with one style of list mark and without their common indent.
pub fn render<'a>(lines: impl IntoIterator<Item = &'a Line<'a>> + Clone) -> String {
    let filled =
        lines.clone().into_iter().filter(|line| !matches!(line.kind, Kind::Blank | Kind::Code));
    let margin = filled.map(|line| line.indent).min().unwrap_or(0);
    let mut text = String::new();
    for line in lines {
        let indent = " ".repeat(line.indent.saturating_sub(margin));
        match &line.kind {
            Kind::Blank if text.is_empty() || text.ends_with("\n\n") => continue,
            Kind::Blank => {}
            Kind::Code => {
                let spaces = line.raw.len() - line.raw.trim_start_matches(' ').len();
                text += &line.raw[spaces.min(margin)..];
            }
            Kind::Heading { level, title } => text += &format!("{} {title}", "#".repeat(*level)),
            Kind::Text => text += &format!("{indent}{}", line.raw.trim()),
            Kind::Item(item) => {
                let mark = item.number.map_or("-".into(), |number| format!("{number}."));
                let tick = item.tick.map_or("", |ticked| if ticked { "[x] " } else { "[ ] " });
                let optional = if item.optional { "(optional) " } else { "" };
                text += &format!("{indent}{mark} {tick}{optional}{}", item.text);
            }
        }
        text.push('\n');
    }
    text.trim_end().into()
}

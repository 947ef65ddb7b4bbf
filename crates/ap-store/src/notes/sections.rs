//! A Markdown file as a row of titled parts.

use ap_files::outline::Outline;

#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    /// Empty for what comes before the first heading.
    pub title: String,
    /// The heading as it is written, with its line end.
    pub heading: String,
    pub body: String,
}

impl Part {
    pub fn is_titled(&self, title: &str) -> bool {
        self.title.trim().trim_end_matches(':').eq_ignore_ascii_case(title)
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.heading, self.body)
    }
}

/// Splits at headings of the first two levels. The parts' texts add up to `text`.
pub fn split(text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut part = Part { title: String::new(), heading: String::new(), body: String::new() };
    let mut from = 0;
    for heading in Outline::of(text).headings.into_iter().filter(|heading| heading.level <= 2) {
        part.body = text[from..heading.span.start].into();
        parts.push(part);
        from = heading.span.end;
        part = Part { title: heading.title, heading: text[heading.span].into(), body: "".into() };
    }
    part.body = text[from..].into();
    parts.push(part);
    parts
}

/// An agent's Markdown, made fit to sit under the heading `title` without ending the section
/// early or swallowing the next one.
pub fn nested(text: &str, title: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
    let text = text.trim();
    let outline = Outline::of(text);
    let repeats = outline
        .headings
        .first()
        .filter(|first| first.span.start == 0 && first.title.eq_ignore_ascii_case(title));
    let headings = &outline.headings[usize::from(repeats.is_some())..];
    let top = headings.iter().map(|heading| heading.level).min().unwrap_or(3);
    let mut from = repeats.map_or(0, |heading| heading.span.end);
    let mut body = String::new();
    for heading in headings.iter().filter(|_| top < 3) {
        let marks = "#".repeat((heading.level + 3 - top).min(6));
        let written = text[heading.span.clone()].lines().next().unwrap_or_default();
        let words = written.strip_prefix('#').map(|rest| rest.trim_start_matches('#').trim());
        body += &text[from..heading.span.start];
        body += &format!("{marks} {}\n", words.unwrap_or(&heading.title));
        from = heading.span.end;
    }
    body += &text[from..];
    if outline.comments.last().is_some_and(|span| !text[span.clone()].ends_with("-->")) {
        body += " -->";
    }
    closed(body.trim())
}

/// `text` with a code fence that it left open closed.
pub fn closed(text: &str) -> String {
    match Outline::of(text).unclosed_fence(text) {
        Some((start, mark)) => {
            let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
            format!("{text}\n{}{mark}", " ".repeat(start - line_start))
        }
        None => text.into(),
    }
}

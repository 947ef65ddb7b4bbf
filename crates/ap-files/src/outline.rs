//! Where a Markdown text has its headings, its code and its comments.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

#[derive(Debug, Clone, PartialEq)]
pub struct Heading {
    pub level: usize,
    /// Without emphasis or other markup.
    pub title: String,
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Those inside a list or a quotation are left out.
    pub headings: Vec<Heading>,
    pub fences: Vec<Range<usize>>,
    pub comments: Vec<Range<usize>>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let mut depth = 0;
        let mut open: Option<Heading> = None;
        for (event, span) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Start(Tag::Item | Tag::BlockQuote(_)) => depth += 1,
                Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => depth -= 1,
                Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                    open = Some(Heading { level: level as usize, title: String::new(), span });
                }
                Event::End(TagEnd::Heading(_)) => outline.headings.extend(open.take()),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => outline.fences.push(span),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                    outline.comments.extend(comment_at(text, span));
                }
                Event::Text(words) | Event::Code(words) => {
                    open.iter_mut().for_each(|heading| heading.title.push_str(&words));
                }
                Event::SoftBreak => open.iter_mut().for_each(|heading| heading.title.push(' ')),
                _ => {}
            }
        }
        outline
    }

    /// Where the fence that swallows the rest of `text` begins, and the mark that would close it.
    pub fn unclosed_fence<'a>(&self, text: &'a str) -> Option<(usize, &'a str)> {
        let span = self.fences.last().filter(|span| text[span.end..].trim().is_empty())?;
        let block = text[span.clone()].trim();
        let inside = block.trim_start_matches(['`', '~']);
        let mark = &block[..block.len() - inside.len()];
        (!inside.ends_with(mark)).then_some((span.start, mark))
    }
}

fn comment_at(text: &str, span: Range<usize>) -> Option<Range<usize>> {
    let html = &text[span.clone()];
    let length = html.find("-->").map_or(html.len(), |at| at + "-->".len());
    html.trim_start().starts_with("<!--").then_some(span.start..span.start + length)
}

/// `text` less its HTML comments. Every line keeps its number.
pub fn without_comments(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut from = 0;
    for comment in Outline::of(text).comments {
        kept.push_str(&text[from..comment.start]);
        kept.extend(text[comment.clone()].matches('\n'));
        from = comment.end;
    }
    kept + &text[from..]
}

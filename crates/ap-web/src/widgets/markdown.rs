//! Markdown from users, agents and repositories. It may format text, and do nothing else.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::words::with_commands;

pub fn markdown(text: &str) -> Markup {
    html! { div.prose { (rendered(events(text))) } }
}

/// A criterion or another short text. Markdown would eat the marks in `*.rs` and `__init__`, so it
/// counts as Markdown only if it has bold words or a link.
pub fn phrase(text: &str) -> Markup {
    if !text.contains("](") && !text.split_whitespace().any(opens_bold) {
        return with_commands(text);
    }
    let is_paragraph = |event: &Event| {
        matches!(event, Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph))
    };
    rendered(events(text).filter(|event| !is_paragraph(event)))
}

fn opens_bold(word: &str) -> bool {
    word.strip_prefix("**").is_some_and(|rest| !rest.starts_with('/'))
}

/// What is left of the text once all that could do more than format has been taken out.
pub(super) fn events(text: &str) -> impl Iterator<Item = Event<'_>> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut link_is_open = false;
    Parser::new_ext(text, options).filter_map(move |event| tamed(event, &mut link_is_open))
}

pub(super) fn rendered<'a>(events: impl Iterator<Item = Event<'a>>) -> Markup {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    PreEscaped(html)
}

fn tamed<'a>(event: Event<'a>, link_is_open: &mut bool) -> Option<Event<'a>> {
    Some(match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        // An image leaves its description.
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => return None,
        Event::Start(Tag::Link { link_type, ref dest_url, .. }) => {
            let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
            *link_is_open = is_web && link_type != LinkType::Email;
            return link_is_open.then_some(event);
        }
        Event::End(TagEnd::Link) => return std::mem::take(link_is_open).then_some(event),
        // Alignment would be an inline style, which the content security policy forbids.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
            level: demoted(level),
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        }),
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(demoted(level))),
        other => other,
    })
}

/// Below the headings of the page itself.
fn demoted(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from((level as usize + 1).max(3)).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_markdown_only_where_that_is_plainly_meant() {
        assert_eq!(
            phrase("**No** <i> in `a`").0,
            "<strong>No</strong> &lt;i&gt; in <code>a</code>"
        );
        assert_eq!(phrase("__init__.py and **/*.rs").0, "__init__.py and **/*.rs");
    }

    #[test]
    fn markdown_formats_text_and_nothing_else() {
        for (text, shown) in [
            ("**a** <b onclick=x>", "<p><strong>a</strong> &lt;b onclick=x&gt;</p>"),
            ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
            ("[a](javascript:x) [b](/p/x)", "<p>a b</p>"),
            ("![a](https://example.com/a.png)", "<p>a</p>"),
            ("[a](https://example.com)", "<p><a href=\"https://example.com\">a</a></p>"),
            ("# a", "<h3>a</h3>"),
        ] {
            assert_eq!(markdown(text).0, format!("<div class=\"prose\">{shown}\n</div>"));
        }
    }
}

//! The analyst's Markdown inside a page.

use pulldown_cmark::{CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// Markdown as HTML that runs nothing and loads nothing.
pub(super) fn to_html(markdown: &str) -> String {
    let harmless = |url: CowStr<'_>| -> CowStr<'static> {
        let scheme = url.split_once(':').map(|it| it.0.to_lowercase());
        match scheme.as_deref() {
            None | Some("http" | "https" | "mailto") => url.into_static(),
            _ => "#".into(),
        }
    };
    let below_sections = |level: HeadingLevel| level.max(HeadingLevel::H3);
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).map(|mut event| {
        match &mut event {
            Event::Html(text) | Event::InlineHtml(text) => return Event::Text(text.clone()),
            Event::Start(Tag::Link { dest_url, .. }) => *dest_url = harmless(dest_url.clone()),
            Event::Start(Tag::Image {
                link_type,
                dest_url,
                title,
                id,
            }) => {
                return Event::Start(Tag::Link {
                    link_type: *link_type,
                    dest_url: harmless(dest_url.clone()),
                    title: title.clone(),
                    id: id.clone(),
                });
            }
            Event::End(end @ TagEnd::Image) => *end = TagEnd::Link,
            Event::Start(Tag::Heading { level, .. }) | Event::End(TagEnd::Heading(level)) => {
                *level = below_sections(*level)
            }
            _ => {}
        }
        event
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_run_and_load_nothing() {
        assert_eq!(
            to_html("a <b>![c](https://example.org/c.png) [d](javascript:e)"),
            "<p>a &lt;b&gt;<a href=\"https://example.org/c.png\">c</a> <a href=\"#\">d</a></p>\n"
        );
    }
}

//! The analyst's own text, by section.

use encoding_rs::{UTF_8, WINDOWS_1252};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::SECTIONS;

/// Markdown whose headings name sections of the audit.
///
/// Text before the first such heading opens the report.
///
/// ```
/// let notes = pop_report::Notes::parse(b"## Load balance\nThe mesh is uneven.\n## Outlook\nLater.");
/// assert_eq!(notes.unknown_headings(), ["Outlook"]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub(super) opening: String,
    /// In the order of `SECTIONS`.
    pub(super) sections: [String; SECTIONS.len()],
    unknown: Vec<String>,
}

struct Heading {
    level: HeadingLevel,
    title: String,
    place: std::ops::Range<usize>,
}

impl Notes {
    /// Reads UTF-8, or else UTF-16 with its byte order mark, or else Windows-1252.
    pub fn parse(bytes: &[u8]) -> Self {
        // A byte order mark overrules this choice.
        let encoding = str::from_utf8(bytes).map_or(WINDOWS_1252, |_| UTF_8);
        let text = &encoding.decode(bytes).0.replace("\r\n", "\n");
        let headings = headings(text);
        let known = headings
            .iter()
            .filter(|it| section_named(&it.title).is_some());
        let level = known.map(|it| it.level).min();
        let (mut notes, mut section, mut start) = (Self::default(), None, 0);
        let is_on_level = |it: &Heading| level.is_none_or(|level| it.level == level);
        for heading in headings.into_iter().filter(is_on_level) {
            let Some(next) = section_named(&heading.title) else {
                notes.unknown.push(heading.title);
                continue;
            };
            notes.add(section, &text[start..heading.place.start]);
            (section, start) = (Some(next), heading.place.end);
        }
        notes.add(section, &text[start..]);
        notes
    }

    /// The headings that look like sections but name none. They stay with the text before them.
    pub fn unknown_headings(&self) -> &[String] {
        &self.unknown
    }

    fn add(&mut self, section: Option<usize>, text: &str) {
        *section.map_or(&mut self.opening, |it| &mut self.sections[it]) += text;
    }
}

fn headings(text: &str) -> Vec<Heading> {
    let (mut headings, mut open) = (Vec::new(), None);
    for (event, place) in Parser::new(text).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading {
                    level,
                    title: String::new(),
                    place,
                });
            }
            (Event::Text(part) | Event::Code(part), Some(heading)) => heading.title += &part,
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}

/// Takes any letter case, a number in front, singular or plural, and the usual short forms.
fn section_named(title: &str) -> Option<usize> {
    let plain = |title: &str| -> String {
        let title = title.to_lowercase().replace('&', "and");
        let words = title.split(|c: char| !c.is_alphabetic());
        words.map(|word| word.trim_end_matches('s')).collect()
    };
    let title = match plain(title).as_str() {
        "structure" => plain("application structure"),
        "summary" | "recommendation" => plain("summary and recommendations"),
        "io" => plain("input and output"),
        "heap" | "energy" => plain("heap and energy"),
        other => other.into(),
    };
    SECTIONS.iter().position(|section| plain(section) == title)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTES: &str = "Für Zoë – draft\n\n# 6. load balance\nUneven.\n## Efficiency\n```\n# Background\n```\n# Summary\nFix it.\n";

    #[test]
    fn only_headings_of_the_top_level_start_a_section() {
        let notes = Notes::parse(NOTES.as_bytes());
        assert_eq!(notes.opening, "Für Zoë – draft\n\n");
        assert_eq!(
            notes.sections[5],
            "Uneven.\n## Efficiency\n```\n# Background\n```\n"
        );
        assert_eq!(notes.sections[10], "Fix it.\n");
        assert!(notes.unknown.is_empty());
    }

    #[test]
    fn files_from_windows_read_the_same() {
        let marked = format!("\u{feff}{}", NOTES.replace('\n', "\r\n"));
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let narrow: Vec<u8> = NOTES
            .chars()
            .map(|c| if c == '–' { 0x96 } else { c as u8 })
            .collect();
        let clean = format!("{:?}", Notes::parse(NOTES.as_bytes()));
        for bytes in [marked.as_bytes(), &wide, &narrow] {
            assert_eq!(format!("{:?}", Notes::parse(bytes)), clean);
        }
    }
}

//! Tags and text of Cube's dialect of XML.
//!
//! Real files are ill-formed: attribute values may lack quotes, text may hold a bare `&`, CubePL a
//! bare `<`, and descriptions HTML.

use std::io::BufRead;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesRef, BytesStart, Event};

use crate::format::CONTROL_PICTURES;
use crate::{Error, Result};

pub enum Token<'a> {
    Open(Tag<'a>),
    Close,
    End,
}

pub struct Tag<'a> {
    start: BytesStart<'a>,
    /// Whether it closes itself.
    pub empty: bool,
}

impl Tag<'_> {
    pub fn name(&self) -> &str {
        self.start.name().0
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.attribute(key).map(|it| unescape(&it.value))
    }

    pub fn is(&self, key: &str, word: &str) -> bool {
        self.attribute(key)
            .is_some_and(|it| it.value.eq_ignore_ascii_case(word))
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        self.attribute(key)
            .map(|it| number(&it.value).map_err(|error| error.at(key)))
            .transpose()
    }

    pub fn required<T: FromStr>(&self, key: &str) -> Result<T> {
        self.number(key)?
            .ok_or_else(|| Error::malformed(format_args!("<{}> lacks {key}", self.name())))
    }

    /// Keys ignore case, since writers use both `id` and `Id`.
    fn attribute(&self, key: &str) -> Option<Attribute<'_>> {
        let mut all = self.start.html_attributes();
        (all.with_checks(false).flatten()).find(|it| it.key.0.eq_ignore_ascii_case(key))
    }
}

pub fn number<T: FromStr>(text: &str) -> Result<T> {
    text.trim().parse().map_err(|_| {
        let shown: String = text.trim().chars().take(40).collect();
        Error::malformed(format_args!("{shown:?} is not a valid number here"))
    })
}

/// The start of a text from the file, fit for a message.
pub fn excerpt(text: &str) -> String {
    let shown = |it: char| if it.is_control() { ' ' } else { it };
    text.chars().take(100).map(shown).collect()
}

pub struct Scanner<'a> {
    all: &'a str,
    reader: Reader<&'a [u8]>,
}

impl<'a> Scanner<'a> {
    pub fn new(all: &'a str) -> Self {
        let mut reader = Reader::from_str(all);
        reader.config_mut().allow_dangling_amp = true;
        // Saves an event for each line end between tags. The text of elements is read raw.
        reader.config_mut().trim_text_start = true;
        Self { all, reader }
    }

    fn offset(&self) -> usize {
        self.all.len() - self.reader.get_ref().len()
    }

    pub fn line(&self) -> usize {
        self.all[..self.offset()].matches('\n').count() + 1
    }

    fn event(&mut self) -> Result<Event<'a>> {
        self.reader.read_event().map_err(|error| match error {
            quick_xml::Error::Syntax(cause) => {
                Error::malformed(format_args!("truncated or damaged XML: {cause}"))
            }
            quick_xml::Error::IllFormed(cause) => Error::malformed(excerpt(&cause.to_string())),
            other => Error::malformed(other),
        })
    }

    /// The next tag, past text, comments and declarations.
    pub fn next(&mut self) -> Result<Token<'a>> {
        loop {
            let (start, empty) = match self.event()? {
                Event::Start(start) => (start, false),
                Event::Empty(start) => (start, true),
                Event::End(_) => return Ok(Token::Close),
                Event::Eof => return Ok(Token::End),
                _ => continue,
            };
            return Ok(Token::Open(Tag { start, empty }));
        }
    }

    /// The text of the element that `tag` opened, through its closing tag.
    ///
    /// It is read raw, since the reader would take a bare `<` for the start of a tag.
    pub fn text(&mut self, tag: &Tag) -> Result<String> {
        let mut text = String::new();
        if tag.empty {
            return Ok(text);
        }
        let may_hold_html = matches!(tag.name(), "descr" | "url");
        let closes = |after_slash: &str| {
            let after_name = after_slash.strip_prefix(tag.name());
            !may_hold_html || after_name.is_some_and(|it| it.trim_ascii_start().starts_with('>'))
        };
        loop {
            let rest = &self.all[self.offset()..];
            let (plain, after) = rest.split_once('<').ok_or_else(truncated)?;
            text += &unescape(plain);
            self.reader.stream().consume(plain.len());
            if after.strip_prefix('/').is_some_and(closes) {
                return self.event().map(|_| text);
            } else if !after.starts_with("![CDATA[") && !after.starts_with("!--") {
                self.reader.stream().consume(1);
                text.push('<');
            } else if let Event::CData(data) = self.event()? {
                text += &data;
            }
        }
    }
}

pub fn truncated() -> Error {
    Error::malformed("truncated: the XML ends before it is complete")
}

/// Decodes references and Windows line ends. An `&` that starts no reference stays.
pub fn unescape(text: &str) -> String {
    if memchr::memchr2(b'&', b'\r', text.as_bytes()).is_none() {
        return text.into();
    }
    let text = text.replace("\r\n", "\n");
    let mut pieces = text.split('&');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let resolved =
            (piece.split_once(';')).and_then(|(name, rest)| Some((resolve(name)?, rest)));
        let (character, rest) = resolved.unwrap_or(('&', piece));
        plain.push(character);
        plain += rest;
    }
    plain
}

fn resolve(reference: &str) -> Option<char> {
    if let Some(entity) = resolve_xml_entity(reference) {
        return entity.chars().next();
    }
    let code = match reference {
        // XML forbids it, but profiles of release 0.1 may hold it.
        "#0" => 0,
        _ => u32::from(BytesRef::new(reference).resolve_char_ref().ok()??),
    };
    let control = code.checked_sub(CONTROL_PICTURES).filter(|&it| it < 0x20);
    char::from_u32(control.unwrap_or(code))
}

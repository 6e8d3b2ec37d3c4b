//! Tags and text of Cube's dialect of XML.
//!
//! An XML parser would refuse real files: attribute values may lack quotes, text may hold a bare
//! `&` or invalid UTF-8, and CubePL holds a bare `<`.

use std::borrow::Cow;
use std::str::FromStr;

use memchr::{memchr, memchr_iter, memmem};

use crate::format::CONTROL_PICTURES;
use crate::{Error, Result};

pub enum Token<'a> {
    Open(Tag<'a>),
    Close(&'a [u8]),
    End,
}

pub struct Tag<'a> {
    pub name: &'a [u8],
    attributes: &'a [u8],
    /// Whether it closes itself.
    pub empty: bool,
}

impl Tag<'_> {
    pub fn text(&self, key: &str) -> Option<String> {
        self.raw(key)
            .map(|value| unescape(&String::from_utf8_lossy(value)).into_owned())
    }

    pub fn is(&self, key: &str, word: &str) -> bool {
        self.raw(key)
            .is_some_and(|value| value.eq_ignore_ascii_case(word.as_bytes()))
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        self.raw(key)
            .map(|value| number(&String::from_utf8_lossy(value)).map_err(|error| error.at(key)))
            .transpose()
    }

    pub fn required<T: FromStr>(&self, key: &str) -> Result<T> {
        self.number(key)?.ok_or_else(|| {
            Error::malformed(format_args!("<{}> lacks {key}", self.name.escape_ascii()))
        })
    }

    /// Keys ignore case, since writers use both `id` and `Id`.
    fn raw(&self, wanted: &str) -> Option<&[u8]> {
        let mut rest = self.attributes;
        loop {
            let (key, after) = rest.split_at(memchr(b'=', rest)?);
            let value;
            (value, rest) = match after[1..].trim_ascii_start() {
                [quote @ (b'"' | b'\''), inside @ ..] => {
                    let end = memchr(*quote, inside)?;
                    (&inside[..end], &inside[end + 1..])
                }
                bare => bare.split_at(
                    bare.iter()
                        .position(u8::is_ascii_whitespace)
                        .unwrap_or(bare.len()),
                ),
            };
            if key.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()) {
                return Some(value);
            }
        }
    }
}

pub fn number<T: FromStr>(text: &str) -> Result<T> {
    text.trim().parse().map_err(|_| {
        let shown: String = text.trim().chars().take(40).collect();
        Error::malformed(format_args!("{shown:?} is not a valid number here"))
    })
}

pub struct Scanner<'a> {
    all: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    pub fn new(all: &'a [u8]) -> Self {
        Self { all, rest: all }
    }

    pub fn line(&self) -> usize {
        memchr_iter(b'\n', &self.all[..self.all.len() - self.rest.len()]).count() + 1
    }

    /// The next tag, past text, comments and declarations.
    pub fn next(&mut self) -> Result<Token<'a>> {
        loop {
            let Some(start) = memchr(b'<', self.rest) else {
                self.rest = &[];
                return Ok(Token::End);
            };
            self.rest = &self.rest[start + 1..];
            match self.rest {
                [b'!', b'-', b'-', ..] => self.until(b"-->")?,
                [b'!', b'[', ..] => self.until(b"]]>")?,
                [b'!' | b'?', ..] => self.until(b">")?,
                [b'/', ..] => return Ok(Token::Close(self.until(b">")?[1..].trim_ascii())),
                _ => return self.tag().map(Token::Open),
            };
        }
    }

    fn tag(&mut self) -> Result<Tag<'a>> {
        let mut quote = None;
        let end = self.rest.iter().position(|&byte| {
            match (quote, byte) {
                (None, b'"' | b'\'') => quote = Some(byte),
                (Some(open), _) if open == byte => quote = None,
                _ => {}
            }
            quote.is_none() && byte == b'>'
        });
        let (inside, rest) = self.rest.split_at(end.ok_or_else(truncated)?);
        self.rest = &rest[1..];
        let (inside, empty) = inside
            .strip_suffix(b"/")
            .map_or((inside, false), |inside| (inside, true));
        let (name, attributes) = inside.split_at(
            inside
                .iter()
                .position(u8::is_ascii_whitespace)
                .unwrap_or(inside.len()),
        );
        Ok(Tag {
            name,
            attributes,
            empty,
        })
    }

    /// The text of the element that `tag` opened, through its closing tag.
    pub fn text(&mut self, tag: &Tag) -> Result<String> {
        let mut text = String::new();
        if tag.empty {
            return Ok(text);
        }
        loop {
            text.push_str(&unescape(&String::from_utf8_lossy(self.until(b"<")?)));
            if let Some(rest) = self.rest.strip_prefix(b"![CDATA[") {
                self.rest = rest;
                text.push_str(&String::from_utf8_lossy(self.until(b"]]>")?));
            } else if self.rest.starts_with(b"!--") {
                self.until(b"-->")?;
            } else if let Some(rest) = self
                .rest
                .strip_prefix(b"/")
                .and_then(|rest| rest.strip_prefix(tag.name))
                && let Some(rest) = rest.trim_ascii_start().strip_prefix(b">")
            {
                self.rest = rest;
                break;
            } else if self.rest.starts_with(b"/") && !matches!(tag.name, b"descr" | b"url") {
                return Err(Error::malformed(format_args!(
                    "<{}> is not closed",
                    tag.name.escape_ascii()
                )));
            } else {
                text.push('<');
            }
        }
        Ok(text)
    }

    fn until(&mut self, end: &[u8]) -> Result<&'a [u8]> {
        let found = if let [byte] = end {
            memchr(*byte, self.rest)
        } else {
            memmem::find(self.rest, end)
        };
        let (before, after) = self.rest.split_at(found.ok_or_else(truncated)?);
        self.rest = &after[end.len()..];
        Ok(before)
    }
}

pub fn truncated() -> Error {
    Error::malformed("truncated: the XML ends before it is complete")
}

/// Decodes entities and Windows line ends. What is no entity stays as it is.
pub fn unescape(text: &str) -> Cow<'_, str> {
    const LONGEST_ENTITY: usize = 10;
    if memchr::memchr2(b'&', b'\r', text.as_bytes()).is_none() {
        return text.into();
    }
    let text = text.replace("\r\n", "\n");
    let mut pieces = text.split('&');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let end = piece
            .bytes()
            .take(LONGEST_ENTITY)
            .position(|byte| byte == b';');
        match end.and_then(|end| Some((entity(&piece[..end])?, &piece[end + 1..]))) {
            Some((character, rest)) => plain.extend([character].into_iter().chain(rest.chars())),
            None => plain.extend(["&", piece]),
        }
    }
    plain.into()
}

fn entity(name: &str) -> Option<char> {
    match name {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "apos" => Some('\''),
        "quot" => Some('"'),
        _ => match name.strip_prefix("#x") {
            Some(hex) => char::from_u32(u32::from_str_radix(hex, 16).ok()?),
            None => {
                let code: u32 = name.strip_prefix('#')?.parse().ok()?;
                let control = code.checked_sub(CONTROL_PICTURES).filter(|&it| it < 0x20);
                char::from_u32(control.unwrap_or(code))
            }
        },
    }
}

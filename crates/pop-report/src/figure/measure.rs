//! How much room text takes, in widths that are a little above those of Arial and Helvetica.

use std::borrow::Cow;

use unicode_width::UnicodeWidthChar;

use crate::text::shorten;

/// The characters that a name is cut to at most and at least.
const LENGTHS: (usize, usize) = (200, 5);

/// The width of a line in type of size 1.
pub(crate) fn width(text: &str, is_bold: bool) -> f64 {
    let of = |c: char| match c {
        'i' | 'j' | 'l' | '\'' | '|' => 0.25,
        ' ' | '!' | ',' | '.' | '/' | ':' | ';' | 'I' | '[' | ']' | 'f' | 't' => 0.29,
        '(' | ')' | '-' | 'r' | '{' | '}' => 0.35,
        'c' | 'k' | 's' | 'v' | 'x' | 'y' | 'z' => 0.52,
        'M' | 'm' | '%' => 0.89,
        'W' | '@' => 1.02,
        'A'..='Z' | 'w' | '&' => 0.74,
        _ if c.is_ascii() => 0.57,
        _ => [0.0, 0.8, 1.3][c.width().unwrap_or(1).min(2)],
    };
    text.chars().map(of).sum::<f64>() * if is_bold { 1.08 } else { 1.0 }
}

/// Cuts the middle out of a text that is wider than `room`, as a name is known by its ends.
pub(crate) fn fitted(text: &str, room: f64, is_bold: bool) -> Cow<'_, str> {
    let mut shorter = (LENGTHS.1..=LENGTHS.0).rev().map(|it| shorten(text, it));
    (shorter.find(|it| width(it, is_bold) <= room)).unwrap_or_else(|| shorten(text, LENGTHS.1))
}

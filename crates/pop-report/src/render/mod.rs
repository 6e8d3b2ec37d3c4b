//! A renderer for each format. Each takes any [`Document`], and escapes what its format must.

mod csv;
mod html;
mod json;
mod markdown;
mod notes;
mod rows;
mod slides;
mod terminal;
#[cfg(test)]
mod tests;

pub use csv::spreadsheet_safe;
pub(crate) use markdown::linked_data;
pub use rows::{RowFormat, RowWriter, terminal_safe_json};

use crate::document::Document;
use crate::text::region_name;

/// A JavaScript module for time axes, drawing and downloads, which the viewer's page shares.
pub const DRAWING_SCRIPT: &str = include_str!("assets/drawing.js");

/// Deeper cells are indented no further, so that the text stays linear in the size of a tree.
const DEEPEST_INDENT: usize = 60;
const LONGEST_NAME: usize = 120;

/// A piece of a sentence.
enum Span<'a> {
    Text(&'a str),
    /// A name from the program, cut to a length that a sentence can hold.
    Name(String),
}

/// A text of `document` in pieces. If a backtick has no partner, none of them marks a name.
fn spans<'a>(document: &Document, text: &'a str) -> impl Iterator<Item = Span<'a>> + use<'a> {
    let has_names = document.marks_names && text.matches('`').count().is_multiple_of(2);
    let pieces = text.split(move |c| c == '`' && has_names);
    pieces.enumerate().map(|(place, piece)| match place % 2 {
        0 => Span::Text(piece),
        _ => Span::Name(region_name(piece, LONGEST_NAME)),
    })
}

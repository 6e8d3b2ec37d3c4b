//! The XML of anchors, CUBE3 documents and remapping specifications, which share one grammar.

mod elements;
mod numbering;
mod scanner;
mod severity;
mod texts;

use encoding_rs::UTF_8;

use super::members::RowNumbers;
use crate::{Definitions, Error, Limits, Result};
use elements::{Document, Element};
use scanner::{Scanner, Token};

/// A document with its references resolved.
pub(super) struct Anchor {
    pub definitions: Definitions,
    /// The id that the document gives each metric.
    pub metric_keys: Vec<u64>,
    pub row_numbers: RowNumbers,
    version: String,
    rows: Vec<severity::TextRow>,
}

pub(super) fn is_cube_xml(head: &[u8]) -> bool {
    let text = UTF_8.decode(head).0;
    text.trim_ascii_start().starts_with('<')
        && matches!(Scanner::new(&text).next(), Ok(Token::Open(tag)) if tag.name() == "cube")
}

pub(super) fn parse(text: &[u8], limits: &Limits, warnings: &mut Vec<String>) -> Result<Anchor> {
    let document = read_document(text, Element::Outside, limits)?;
    if document.version.is_none() {
        return Err(Error::malformed("no <cube> element"));
    }
    warnings.extend(document.warnings.iter().cloned());
    let anchor = numbering::resolve(document)?;
    anchor.definitions.validate(limits)?;
    Ok(anchor)
}

/// The metrics and mirrors of a remapping specification, in the order of the text.
pub(crate) fn parse_specification(text: &[u8], limits: &Limits) -> Result<Definitions> {
    let definitions = read_document(text, Element::Cube, limits)?.definitions;
    if definitions.metrics.is_empty() {
        return Err(Error::malformed(
            "not a remapping specification: it defines no <metric>",
        ));
    }
    Ok(Definitions {
        metrics: definitions.metrics,
        mirrors: definitions.mirrors,
        ..Definitions::default()
    })
}

fn read_document(bytes: &[u8], outermost: Element, limits: &Limits) -> Result<Document> {
    let text = UTF_8.decode(bytes).0;
    let mut scanner = Scanner::new(&text);
    let mut document = Document::default();
    let mut open: Vec<Element> = Vec::new();
    let mut read = || loop {
        match scanner.next()? {
            Token::Open(tag) => {
                let parent = open.last().copied().unwrap_or(outermost);
                let child = document.open(parent, &tag, &mut scanner)?;
                open.extend(child.filter(|_| !tag.empty));
                // The root and the section around a tree do not count.
                if open.len() > limits.tree_depth.saturating_add(2) {
                    return Err(Error::limit("the nesting", "tree_depth", limits.tree_depth));
                }
            }
            Token::Close => _ = open.pop(),
            Token::End if open.is_empty() => return Ok(()),
            Token::End => return Err(scanner::truncated()),
        }
    };
    read().map_err(|error| error.at(format_args!("line {}", scanner.line())))?;
    Ok(document)
}

//! Documents as slides, in Office Open XML.
//!
//! 1. `outline` picks the document's slides, with their `speaker` notes. What has no slides of its
//!    own, such as the analyst's text, is spread over some by `flow`.
//! 2. `page` gives each a `layout`, and fits its `text`, `table`s and `drawing`s into that.
//! 3. `package` puts the parts into one file.
//!
//! Lengths are points. PowerPoint refuses a file whose elements are out of the schema's order.

mod drawing;
mod flow;
mod layout;
mod outline;
mod package;
mod page;
mod shape;
mod speaker;
mod table;
#[cfg(test)]
mod tests;
mod text;

use crate::document::Document;

impl Document {
    /// The bytes of a `.pptx` file, with text and tables that can be edited, figures as shapes, and
    /// the detail as speaker notes.
    pub fn to_pptx(&self) -> Vec<u8> {
        // Distinct names, written to memory, cannot fail.
        package::zipped(&package::parts(self)).unwrap_or_default()
    }
}

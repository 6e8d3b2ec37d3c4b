//! The audit as a document: one model of sections and blocks, rendered as HTML or as Markdown.

mod html;
mod markdown;
mod notes;
mod page;
mod private;
mod sections;
mod sheet;

use pop_metrics::audit::Audit;

pub use notes::Notes;

use crate::Figure;
use page::{Block, Blocks};

/// The sections of POP's guide to audits, in its order.
const SECTIONS: [&str; 9] = [
    "Background",
    "Application structure",
    "Region of interest",
    "Scalability",
    "Efficiency",
    "Load balance",
    "Serial performance",
    "Communications",
    "Summary and recommendations",
];

/// An [`Audit`] laid out for reading.
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    /// What stands before the first section.
    opening: Blocks,
    /// In the order of `SECTIONS`.
    sections: [Blocks; 9],
}

impl Report {
    /// Lays out an audit, with the analyst's own text at the start of each section.
    pub fn new(audit: &Audit, notes: &Notes) -> Self {
        let (mut opening, mut sections) = sections::all(audit);
        let folders = private::Folders::of(audit);
        for blocks in [&mut opening].into_iter().chain(&mut sections) {
            blocks.edit_texts(&|text| folders.remove_from(text));
        }
        opening.add_notes(&notes.opening);
        for (section, text) in sections.iter_mut().zip(&notes.sections) {
            section.add_notes(text);
        }
        Self {
            title: sections::title(audit),
            opening,
            sections,
        }
    }

    /// Replaces the title, which by default names the program.
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..self
        }
    }

    /// Every figure in the order of the report, with those that it has no need to show. Their names are distinct.
    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.blocks().filter_map(|block| match block {
            Block::Figure(figure) | Block::Spare(figure) => Some(figure),
            _ => None,
        })
    }

    /// The files that [`to_markdown`](Self::to_markdown) links to, each with its name: an SVG for
    /// each figure, and a CSV for each figure and table.
    pub fn attachments(&self) -> impl Iterator<Item = (String, String)> {
        self.blocks().flat_map(|block| match block {
            Block::Figure(figure) => vec![
                (format!("{}.svg", figure.name), figure.to_svg()),
                (format!("{}.csv", figure.name), figure.data().to_csv()),
            ],
            Block::Sheet(sheet) => vec![(format!("{}.csv", sheet.name), sheet.data().to_csv())],
            _ => Vec::new(),
        })
    }

    /// The names that the [`attachments`](Self::attachments) of an earlier report can have, from its Markdown.
    pub fn attachments_of(markdown: &str) -> Vec<String> {
        let stems = markdown.lines().filter_map(markdown::linked_data);
        let files = stems.flat_map(|stem| [format!("{stem}.svg"), format!("{stem}.csv")]);
        files.collect()
    }

    fn blocks(&self) -> impl Iterator<Item = &Block> {
        let all = [&self.opening].into_iter().chain(&self.sections);
        all.flat_map(Blocks::flattened)
    }
}

//! The audit as a document that is written to files.

use std::ops::Deref;

use compile_once::vec_of;
use pop_metrics::audit::Audit;

use crate::document::Document;
use crate::render::linked_data;
use crate::views::audit::{Notes, audit};

/// An [`Audit`] laid out for reading. It has the methods of the [`Document`] that it holds.
#[derive(Clone, Debug)]
pub struct Report(Document);

impl Report {
    /// Lays out an audit, with the analyst's own text at the start of each section.
    pub fn new(result: &Audit, notes: &Notes) -> Self {
        let subtitle = "Where the time goes, why, and what to try".into();
        Self(Document {
            subtitle,
            ..audit(result, notes)
        })
    }

    /// Replaces the title, which by default names the program.
    #[must_use]
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.0.title = Some(title.into());
        self
    }

    /// The report in GitHub's Markdown. It expects its [`attachments`](Document::attachments) in
    /// `folder`, which is relative to it.
    pub fn to_markdown(&self, folder: &str) -> String {
        self.0.to_markdown_with_attachments(folder)
    }

    /// The names that the [`attachments`](Document::attachments) of an earlier report can have, from its Markdown.
    pub fn attachments_of(markdown: &str) -> Vec<String> {
        let stems = markdown.lines().filter_map(linked_data);
        let files = stems.flat_map(|stem| [format!("{stem}.svg"), format!("{stem}.csv")]);
        vec_of(files)
    }
}

impl Deref for Report {
    type Target = Document;

    fn deref(&self) -> &Document {
        &self.0
    }
}

//! Reports and notes as files.

use std::fs;
use std::io;
use std::path::Path;

use compile_once::vec_of;

use crate::report::Report;
use crate::text::bytes;
use crate::views::Notes;

const LONGEST_NOTES: u64 = 8 << 20;

/// The kinds of file that a [`Report`] is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportFormat {
    /// One page that holds everything.
    Html,
    /// `NAME.md`, with its figures in `NAME-figures/`.
    Markdown,
    /// A deck of slides, as `.pptx`.
    Slides,
}

impl ReportFormat {
    /// The format that a file's extension asks for, in any letter case.
    pub fn from_extension(path: impl AsRef<Path>) -> Option<Self> {
        match &*path.as_ref().extension()?.to_str()?.to_lowercase() {
            "html" | "htm" => Some(Self::Html),
            "md" | "markdown" => Some(Self::Markdown),
            "pptx" => Some(Self::Slides),
            _ => None,
        }
    }
}

impl Report {
    /// Writes the report, whole or not at all, in the [format](ReportFormat) that its name asks for.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        match ReportFormat::from_extension(path) {
            Some(ReportFormat::Html) => whole_file::write_after(path, self.to_html(), || Ok(())),
            Some(ReportFormat::Markdown) => self.save_markdown(path),
            Some(ReportFormat::Slides) => whole_file::write_after(path, self.to_pptx(), || Ok(())),
            None => Err(io::Error::other(
                "a report's name ends in .html, .pptx or .md",
            )),
        }
    }

    /// The text comes last, so that it never links to a figure that is not there.
    fn save_markdown(&self, path: &Path) -> io::Result<()> {
        let name = format!("{}-figures", path.file_stem().unwrap_or_default().display());
        let old = fs::read(path).unwrap_or_default();
        let outdated = Self::attachments_of(&String::from_utf8_lossy(&old));
        let (folder, figures) = (path.with_file_name(&name), vec_of(self.attachments()));
        whole_file::write_after(path, self.to_markdown(&name), || {
            whole_file::write_into(&folder, &figures, |file| {
                outdated.iter().any(|it| it == file)
            })
            .map_err(|error| io::Error::new(error.kind(), format!("{name}: {error}")))
        })
    }
}

impl Notes {
    /// Reads a file of at most 8 MiB.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        if fs::metadata(&path)?.len() > LONGEST_NOTES {
            let most = bytes(LONGEST_NOTES);
            return Err(io::Error::other(format!("notes may take {most} at most")));
        }
        Ok(Self::parse(&fs::read(path)?))
    }
}

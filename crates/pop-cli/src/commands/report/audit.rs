//! `pop-cli audit`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};
use clap::Args;
use pop_report::{Notes, Report};

use super::extension;
use super::subject::Subject;
use crate::{Context, output};

const LONGEST_NOTES: u64 = 8 << 20;

#[derive(Args)]
pub(crate) struct Audit {
    /// The report: NAME.html, NAME.md with its figures in NAME-figures/, or NAME.json for the data
    #[arg(short, long, value_name = "REPORT", default_value = "audit.html")]
    output: PathBuf,
    /// Your own text in Markdown; what stands under a section's heading opens that section
    #[arg(long, value_name = "FILE")]
    notes: Option<PathBuf>,
    /// The report's title [default: names the program]
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    subject: Subject,
}

impl Audit {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let path = &self.output;
        let write = match extension(path).as_str() {
            "html" | "htm" => |path: &Path, report: &Report| output::write(path, &report.to_html()),
            "md" | "markdown" => write_markdown,
            "json" => return self.write_json(context),
            _ => bail!(
                "cannot write {}: a report's name ends in .html, .md or .json",
                path.display()
            ),
        };
        self.subject.check_output(path)?;
        output::check(path, self.notes.as_slice())?;
        let notes = match &self.notes {
            Some(file) => {
                read_notes(file).with_context(|| format!("cannot read {}", file.display()))?
            }
            None => Notes::default(),
        };
        for heading in notes.unknown_headings() {
            context.warn(format_args!(
                "the heading `{heading}` in the notes names no section of the audit; it stays with the text before it"
            ));
        }
        let mut report = Report::new(&self.subject.audit(context)?, &notes);
        if let Some(title) = self.title {
            report = report.title(title);
        }
        write(path, &report)?;
        context.note(format_args!("wrote {}", path.display()));
        Ok(())
    }

    fn write_json(&self, context: &Context) -> anyhow::Result<()> {
        if self.notes.is_some() || self.title.is_some() {
            context.warn("--notes and --title have no place in JSON, and are left out");
        }
        self.subject.check_output(&self.output)?;
        output::check(&self.output, self.notes.as_slice())?;
        let json = serde_json::to_string_pretty(&self.subject.audit(context)?)?;
        output::write(&self.output, &(json + "\n"))?;
        context.note(format_args!("wrote {}", self.output.display()));
        Ok(())
    }
}

fn read_notes(path: &Path) -> anyhow::Result<Notes> {
    if fs::metadata(path)?.len() > LONGEST_NOTES {
        bail!(
            "notes may take {} at most",
            pop_report::bytes(LONGEST_NOTES)
        );
    }
    Ok(Notes::parse(&fs::read(path)?))
}

/// The text comes last, so that it never links to a figure that is not there.
fn write_markdown(path: &Path, report: &Report) -> anyhow::Result<()> {
    let name = format!(
        "{}-figures",
        path.file_stem().unwrap_or_default().to_string_lossy()
    );
    let folder = path.with_file_name(&name);
    let (old, text) = (
        fs::read(path).unwrap_or_default(),
        report.to_markdown(&name),
    );
    let outdated = Report::attachments_of(&String::from_utf8_lossy(&old));
    let figures = Vec::from_iter(report.attachments());
    output::write_after(path, &text, || {
        output::write_figures(&folder, &figures, |file| {
            outdated.iter().any(|it| it == file)
        })
    })
}

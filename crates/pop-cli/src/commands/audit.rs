//! `pop-cli audit`.

use std::path::PathBuf;

use anyhow::{Context as _, bail};
use clap::Args;
use pop_report::{Notes, Report, ReportFormat};

use crate::options::Subject;
use crate::{Context, output};

#[derive(Args)]
pub(crate) struct Audit {
    /// The report: NAME.html, NAME.pptx for slides, NAME.md with its figures in NAME-figures/, or NAME.json for the data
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
        let is_json = output::extension(path) == "json";
        if !is_json && ReportFormat::from_extension(path).is_none() {
            bail!(
                "cannot write {}: a report's name ends in .html, .pptx, .md or .json",
                path.display()
            );
        }
        if is_json && (self.notes.is_some() || self.title.is_some()) {
            context.warn("--notes and --title have no place in JSON, and are left out");
        }
        self.subject.check_output(path)?;
        output::check(path, self.notes.as_slice())?;
        if is_json {
            let json = serde_json::to_string_pretty(&self.subject.audit(context)?)?;
            output::write(path, &(json + "\n"))?;
        } else {
            let report = self.report(context)?;
            output::save(path, || report.save(path))?;
        }
        context.note(format_args!("wrote {}", path.display()));
        Ok(())
    }

    fn report(&self, context: &Context) -> anyhow::Result<Report> {
        let notes = match &self.notes {
            Some(file) => {
                Notes::open(file).with_context(|| format!("cannot read {}", file.display()))?
            }
            None => Notes::default(),
        };
        for heading in notes.unknown_headings() {
            context.warn(format_args!(
                "the heading `{heading}` in the notes names no section of the audit; it stays with the text before it"
            ));
        }
        let mut report = Report::new(&self.subject.audit(context)?, &notes);
        if let Some(title) = &self.title {
            report = report.title(title);
        }
        Ok(report)
    }
}

//! `pop-cli audit`.

use std::path::PathBuf;

use anyhow::{Context as _, bail};
use clap::Args;
use pop_report::{Notes, Report, ReportFormat};

use crate::options::Subject;
use crate::{Context, output};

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
        if path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("json"))
        {
            return self.write_json(context);
        } else if ReportFormat::from_extension(path).is_none() {
            bail!(
                "cannot write {}: a report's name ends in .html, .md or .json",
                path.display()
            );
        }
        self.subject.check_output(path)?;
        output::check(path, self.notes.as_slice())?;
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
        if let Some(title) = self.title {
            report = report.title(title);
        }
        output::save(path, || report.save(path))?;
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

//! `pop-cli plot`.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use compile_once::vec_of;
use pop_report::{Cell, Figure, Notes, Report, Table};

use crate::options::Subject;
use crate::{Context, output};

#[derive(Args)]
pub(crate) struct Plot {
    /// The figure, such as timeline, speedup or matrix [default: the output's name, if that is a
    /// figure's; else speedup for a series, and timeline or losses for one run]
    #[arg(long, value_name = "NAME")]
    figure: Option<String>,
    /// NAME.svg for the picture, or NAME.csv for its numbers
    #[arg(short, long, value_name = "FILE", required_unless_present = "list")]
    output: Option<PathBuf>,
    /// List the figures that these inputs support
    #[arg(long, conflicts_with_all = ["figure", "output"])]
    list: bool,
    #[command(flatten)]
    subject: Subject,
}

impl Plot {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let Some(path) = &self.output else {
            let mut table = Table::new(["Figure", "Shows"]);
            let report = Report::new(&self.subject.audit(context)?, &Notes::default());
            for figure in report.figures() {
                table.row([figure.name(), figure.title()].map(Cell::text));
            }
            return Ok(context.print(table.to_text(context.color()))?);
        };
        let render = match output::extension(path).as_str() {
            "svg" => Figure::to_svg,
            "csv" => |figure: &Figure| figure.data().to_csv(),
            _ => bail!(
                "cannot write {}: a figure's name ends in .svg or .csv",
                path.display()
            ),
        };
        self.subject.check_output(path)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let wanted = match &self.figure {
            Some(name) => vec![name.as_str()],
            None => vec![&stem, "speedup", "timeline", "losses"],
        };
        let report = self.subject.report_with(context, &wanted)?;
        let named =
            |name: &&str| (report.figures()).find(|it| it.name().eq_ignore_ascii_case(name));
        let Some(figure) = wanted.iter().find_map(named) else {
            let names = vec_of(report.figures().map(Figure::name)).join(", ");
            let names = if names.is_empty() { "none" } else { &names };
            let wanted = wanted[0];
            bail!("these inputs give no figure `{wanted}`; they give {names}");
        };
        output::write(path, &render(figure))?;
        let (name, path) = (figure.name(), path.display());
        context.note(format_args!("wrote the figure `{name}` to {path}"));
        Ok(())
    }
}

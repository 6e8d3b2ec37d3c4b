//! The audit, and its files.

use std::path::PathBuf;

use pop_metrics::WarningKind;
use pop_metrics::audit::AuditOptions;
use pop_report::{Notes, Report};
use pyo3::prelude::*;

use crate::error::Failure;
use crate::options::{LoadArguments, QueryArguments, SeriesArguments};
use crate::shown::{show, warnings_of};
use crate::work::run;

#[pyclass(frozen, module = "pop_metrics._native")]
pub(crate) struct Audit {
    audit: pop_metrics::audit::Audit,
    report: Report,
    notes: Notes,
}

#[pymethods]
impl Audit {
    #[new]
    fn new(
        py: Python<'_>,
        paths: Vec<PathBuf>,
        load: LoadArguments,
        query: QueryArguments,
        relation: SeriesArguments,
        notes: Option<PathBuf>,
        title: Option<String>,
    ) -> PyResult<Self> {
        run(py, || {
            let read =
                |file: PathBuf| Notes::open(&file).map_err(|error| Failure::io(error).at(&file));
            let notes = notes.map(read).transpose()?.unwrap_or_default();
            let mut options = AuditOptions::default();
            (options.series, options.machine) = (relation.options()?, query.machine()?);
            let audit = pop_metrics::audit::Audit::open(
                &paths,
                &load.loader()?,
                &query.query()?,
                &options,
            )?;
            let mut report = Report::new(&audit, &notes);
            if let Some(title) = title {
                report = report.title(title);
            }
            Ok(Self {
                audit,
                report,
                notes,
            })
        })
    }

    /// The result with its views, and the whole page.
    fn show(&self, py: Python<'_>) -> PyResult<(String, String)> {
        run(py, || {
            let misplaced = self.notes.unknown_headings().iter().map(|heading| {
                WarningKind::Files.caution(format!(
                    "the heading `{heading}` in the notes names no section of the audit; it stays with the text before it"
                ))
            });
            let of_regions = self
                .audit
                .regions
                .iter()
                .flat_map(|it| warnings_of(&it.series));
            let warnings = Vec::from_iter(misplaced.chain(of_regions));
            let document = (*self.report)
                .clone()
                .with_data(pop_report::series_data(&self.audit.whole));
            Ok((
                show(&self.audit, &document, &warnings)?,
                self.report.to_html(),
            ))
        })
    }

    /// `inputs` are the files that it must not replace.
    fn save(&self, py: Python<'_>, path: PathBuf, inputs: Vec<PathBuf>) -> PyResult<()> {
        run(py, || {
            pop_cli::check_output(&path, &inputs).map_err(Failure::io)?;
            let saved = match path
                .extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("json"))
            {
                true => {
                    let json = serde_json::to_string_pretty(&self.audit)? + "\n";
                    whole_file::write_after(&path, json, || Ok(()))
                }
                false => self.report.save(&path),
            };
            saved.map_err(|error| Failure::io(error).at(&path))
        })
    }
}

//! A result with all the ways to show it, as one JSON text.

use pop_metrics::{Series, Warning};
use pop_report::{Document, Figure};
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::Result;

/// `result` has the shape of the command line's JSON, and `document` is its view.
pub(crate) fn show(
    result: &impl Serialize,
    document: &Document,
    warnings: &[Warning],
) -> Result<String> {
    let data = serde_json::to_value(result)?;
    Ok(with_views(data, document, &Document::default(), warnings))
}

pub(crate) fn show_series(series: &Series) -> Result<String> {
    let (table, charts) = (
        pop_report::series(series),
        pop_report::scaling_charts(series),
    );
    let data = serde_json::to_value(series)?;
    Ok(with_views(data, &table, &charts, &warnings_of(series)))
}

/// A notebook shows `charts` below the document, which the command line does not.
fn with_views(data: Value, document: &Document, charts: &Document, warnings: &[Warning]) -> String {
    let figure = |it: &Figure| json!({"name": it.name(), "title": it.title(), "svg": it.to_svg(), "table": it.data().to_json()});
    let shown = json!({
        "data": data,
        "text": document.to_text(false),
        "markdown": document.to_markdown(),
        "html": document.to_html_fragment() + &charts.to_html_fragment(),
        "table": document.data().map(|it| it.to_json()),
        "figures": Vec::from_iter(document.figures().chain(charts.figures()).map(figure)),
        "warnings": warnings,
    });
    shown.to_string()
}

pub(crate) fn to_json(value: &(impl Serialize + ?Sized)) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

/// Each warning once. Where there are several runs, it names those that it concerns.
pub(crate) fn warnings_of(series: &Series) -> Vec<Warning> {
    let is_alone = series.runs.len() == 1 && series.baseline.is_none();
    let named = |(warning, labels): (&Warning, Vec<&str>)| match is_alone {
        true => warning.clone(),
        false => warning.clone().about(labels.join(", ")),
    };
    series.warnings().into_iter().map(named).collect()
}

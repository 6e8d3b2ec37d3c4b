//! Section 9, continued: what changed since another version.

use pop_metrics::{Assessment, Key, Series};

use super::words::{label, largest};
use crate::document::Document;
use crate::table::{Cell, Table};
use crate::text::{percent, seconds};
use crate::views::baseline::{change, changed_regions};
use crate::views::series::groups;
use crate::views::values::{quantity, readable};

/// Compares the baseline with the run of its own size, else with the largest.
pub(super) fn write(out: &mut Document, baseline: &Assessment, series: &Series) {
    let run = series
        .runs
        .iter()
        .rfind(|it| it.threads == baseline.threads);
    let run = run.unwrap_or(largest(series));
    out.heading("What changed since the baseline");
    if let [Some(before), Some(now)] = [baseline, run].map(|it| it.metrics.get(Key::Runtime)) {
        let direction = if now <= before { "less" } else { "more" };
        out.conclusion(format!(
            "The region takes {} in {}, against {} in the baseline: {} {direction}.",
            seconds(now),
            label(run),
            seconds(before),
            percent((now / before - 1.0).abs())
        ));
    }
    out.aside(format!("The baseline is {}.", baseline.input));
    let mut table = Table::new(["Metric", &label(baseline), &label(run), "Change"])
        .titled("baseline", "Metrics before and now");
    for (depth, key, title) in groups(series).into_iter().flatten() {
        let Some(&difference) = run.comparison.as_ref().and_then(|it| it.changes.get(&key)) else {
            continue;
        };
        let quantity = quantity(key.unit());
        let [before, now] = [baseline, run].map(|run| {
            let value = run.metrics.get(key);
            Cell::optional(value.map(|it| readable(key.unit(), it)))
                .measuring(quantity, value.unwrap_or(f64::NAN))
        });
        let change = change(run, key).measuring(quantity, difference);
        table.row([Cell::text(title).indent(depth), before, now, change]);
    }
    out.table_if_any(table);
    if let Some(comparison) = &run.comparison {
        let mut document = Document::default();
        changed_regions(&mut document, run, comparison);
        out.embed("baseline", document);
    }
}

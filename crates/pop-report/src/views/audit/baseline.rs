//! Section 9, continued: what changed since another version.

use pop_metrics::{Assessment, Key, Series};

use super::words::{code, label, largest};
use crate::document::{Document, Weight};
use crate::table::{Cell, Columns, Table};
use crate::text::{percent, seconds};
use crate::views::baseline::{change, changed_regions};
use crate::views::series::groups;
use crate::views::values::{efficiency_tree, quantity, readable};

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
        let share = percent((now / before - 1.0).abs());
        let title = format!(
            "{} takes {share} {direction} time than the baseline: {} against {}",
            label(run),
            seconds(now),
            seconds(before)
        );
        slide(out, title, [baseline, run], series);
        out.conclusion(format!(
            "The region takes {} in {}, against {} in the baseline: {share} {direction}.",
            seconds(now),
            label(run),
            seconds(before),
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

/// The efficiencies that both have, beside the regions that changed most.
fn slide(out: &mut Document, title: String, runs: [&Assessment; 2], series: &Series) {
    let [baseline, run] = runs;
    let mut rows = efficiency_tree(series);
    rows.retain(|row| runs.iter().all(|it| it.metrics.get(row.1).is_some()));
    let top = rows.first().map_or(0, |row| row.0);
    let table = Columns::of(&rows)
        .column("Metric", |row| {
            Cell::text(&row.2).indent(row.0.saturating_sub(top))
        })
        .each(["Baseline", "Now"], |row, at| {
            quantity(row.1.unit()).cell(runs[at].metrics.get(row.1))
        })
        .column("Change", |row| change(run, row.1))
        .table();
    let layouts = (baseline.threads != run.threads).then(|| {
        format!(
            "Caution: {} against {} holds the effect of scaling too.",
            label(run),
            label(baseline)
        )
    });
    let regions = run
        .comparison
        .iter()
        .flat_map(|it| &it.regions)
        .take(3)
        .map(|it| {
            let (before, after) = (seconds(it.before), seconds(it.after));
            format!("{} takes {after} instead of {before}.", code(&it.name))
        });
    (out.slide(Weight::Essential, title)
        .topic("Since the baseline")
        .table(table))
    .points(layouts)
    .points(regions);
}

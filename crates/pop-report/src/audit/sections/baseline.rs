//! Section 9, continued: what changed since another version.

use pop_metrics::{Assessment, Key, Series};

use super::words::{label, largest};
use crate::audit::page::{Blocks, Voice};
use crate::audit::sheet::{Entry, Sheet};
use crate::baseline::{change, changed_regions};
use crate::series::groups;
use crate::text::{percent, seconds};
use crate::values::{measured, quantity};
use crate::{Cell, Document};

/// Compares the baseline with the run of its own size, else with the largest.
pub(super) fn write(out: &mut Blocks, baseline: &Assessment, series: &Series) {
    let run = series
        .runs
        .iter()
        .rfind(|run| run.threads == baseline.threads)
        .unwrap_or(largest(series));
    out.heading("What changed since the baseline");
    if let Some((before, now)) = baseline
        .metrics
        .get(Key::Runtime)
        .zip(run.metrics.get(Key::Runtime))
    {
        let direction = if now <= before { "less" } else { "more" };
        out.say(
            Voice::Verdict,
            format!(
                "The region takes {} in {}, against {} in the baseline: {} {direction}.",
                seconds(now),
                label(run),
                seconds(before),
                percent((now / before - 1.0).abs())
            ),
        );
    }
    out.say(Voice::Aside, format!("The baseline is {}.", baseline.input));
    let mut sheet = Sheet::new(
        "baseline",
        "Metrics before and now",
        [
            "Metric".into(),
            label(baseline),
            label(run),
            "Change".into(),
        ],
    );
    for (depth, key, title) in groups(series).into_iter().flatten() {
        let Some(&difference) = run.comparison.as_ref().and_then(|it| it.changes.get(&key)) else {
            continue;
        };
        let [before, now] = [baseline, run].map(|run| Entry {
            shown: Cell::number(
                run.metrics
                    .get(key)
                    .map(|it| crate::values::readable(key.unit(), it))
                    .unwrap_or_default(),
            ),
            data: measured(key, run.metrics.value(key)),
            ..Entry::default()
        });
        let change = Entry {
            shown: change(run, key),
            data: quantity(key.unit()).cell(difference),
            ..Entry::default()
        };
        sheet.row([Entry::text(title).indent(depth), before, now, change]);
    }
    out.sheet(sheet);
    if let Some(comparison) = &run.comparison {
        let mut document = Document::default();
        changed_regions(&mut document, run, comparison);
        out.document("baseline", document);
    }
}

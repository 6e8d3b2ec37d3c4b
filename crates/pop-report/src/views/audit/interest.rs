//! Section 3: what the rest of the audit is about.

use pop_metrics::Key;
use pop_metrics::audit::{Audit, RegionAudit};

use super::cells;
use super::words::{self, capitalised, label, largest};
use crate::document::{Document, Role};
use crate::table::{Cell, Quantity, Table, Tone};
use crate::text::{percent, seconds};

pub(super) fn write(out: &mut Document, audit: &Audit, region: &RegionAudit) {
    let run = largest(&region.series);
    let share = run
        .focus_share
        .filter(|_| run.focus.is_some())
        .map(|share| {
            format!(
                ". That region takes {} of the whole run {}",
                percent(share),
                label(run)
            )
        });
    let name = words::region(region);
    out.paragraph(
        Role::Conclusion,
        format!(
            "The following sections look at {name}{}.",
            share.unwrap_or_default()
        ),
    );
    let reason = match &audit.main_phase {
        Some(phase) => format!(
            "It was found automatically. {}.",
            capitalised(phase.reason.trim_end_matches('.'))
        ),
        None => "It was chosen by the analyst.".into(),
    };
    let span = region.seconds.as_ref().map(|span| {
        format!(
            " On the timeline it lies between about {} and {}.",
            seconds(span.start),
            seconds(span.end)
        )
    });
    out.line(reason + &span.unwrap_or_default());

    let header = [
        "Run",
        "Whole run",
        "Region",
        "Share",
        "Parallel efficiency, whole run",
        "Parallel efficiency, region",
    ];
    let mut table = Table::titled("region", "The region within each run", header);
    for (run, whole) in region.series.runs.iter().zip(&audit.whole.runs) {
        table.row([
            cells::name(&run.label).tone(Tone::Strong),
            Quantity::Seconds.cell(whole.metrics.get(Key::Runtime)),
            Quantity::Seconds.cell(run.metrics.get(Key::Runtime)),
            Cell::bar(run.focus_share),
            Quantity::Share.cell(whole.metrics.get(Key::ParallelEfficiency)),
            Quantity::Share.cell(run.metrics.get(Key::ParallelEfficiency)),
        ]);
    }
    if run.focus.is_some() {
        out.table_if_any(table);
    }
    for (run, background) in region.series.runs.iter().zip(&audit.runs) {
        for warning in run.warnings.iter().filter(|it| {
            !background
                .check
                .warnings
                .iter()
                .any(|known| known.kind == it.kind)
        }) {
            out.paragraph(Role::Warning, format!("{}: {}.", label(run), warning));
        }
    }
}

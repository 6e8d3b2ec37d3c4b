//! Section 3: what the rest of the audit is about.

use pop_metrics::Key;
use pop_metrics::audit::{Audit, RegionAudit};

use super::words::{self, capitalised, label, largest};
use crate::audit::page::{Blocks, Voice};
use crate::audit::sheet::{Entry, Sheet};
use crate::text::{percent, seconds};
use crate::{Quantity, Tone};

pub(super) fn write(out: &mut Blocks, audit: &Audit, region: &RegionAudit) {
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
    out.say(
        Voice::Verdict,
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
    out.say(Voice::Plain, reason + &span.unwrap_or_default());

    let header = [
        "Run",
        "Whole run",
        "Region",
        "Share",
        "Parallel efficiency, whole run",
        "Parallel efficiency, region",
    ];
    let mut sheet = Sheet::new("region", "The region within each run", header);
    for (run, whole) in region.series.runs.iter().zip(&audit.whole.runs) {
        sheet.row([
            Entry::name(&run.label).tone(Tone::Strong),
            Entry::number(Quantity::Seconds, whole.metrics.get(Key::Runtime)),
            Entry::number(Quantity::Seconds, run.metrics.get(Key::Runtime)),
            Entry::bar(run.focus_share),
            Entry::number(Quantity::Share, whole.metrics.get(Key::ParallelEfficiency)),
            Entry::number(Quantity::Share, run.metrics.get(Key::ParallelEfficiency)),
        ]);
    }
    if run.focus.is_some() {
        out.sheet(sheet);
    }
    for (run, background) in region.series.runs.iter().zip(&audit.runs) {
        for warning in run.warnings.iter().filter(|it| {
            !background
                .check
                .warnings
                .iter()
                .any(|known| known.kind == it.kind)
        }) {
            out.say(
                Voice::Warning,
                format!("{}: {}.", label(run), warning.message.trim_end_matches('.')),
            );
        }
    }
}

//! Section 3: what the rest of the audit is about.

use pop_metrics::Key;
use pop_metrics::audit::{Audit, RegionAudit};

use super::cells;
use super::words::{self, capitalised, label, largest};
use crate::document::{Document, Role, Weight};
use crate::table::Quantity::{Seconds, Share};
use crate::table::{Cell, Columns, Tone};
use crate::text::{percent, seconds};
use crate::views::findings::{loss_outside, size};

/// A region with this share of the run needs no slide of its own.
const NEARLY_ALL: f64 = 0.95;
const SCOPE: &str = "The slides that follow are about this part, unless they say otherwise.";

pub(super) fn write(out: &mut Document, audit: &Audit, region: &RegionAudit) {
    let run = largest(&region.series);
    let mut text = format!("The following sections look at {}.", words::region(region));
    if let Some(share) = run.focus_share.filter(|_| run.focus.is_some()) {
        let (share, run) = (percent(share), label(run));
        text += &format!(" That region takes {share} of the whole run {run}.");
    }
    let reason = match &audit.main_phase {
        Some(phase) => format!(
            "It was found automatically. {}.",
            capitalised(phase.reason.trim_end_matches('.'))
        ),
        None => "It was chosen by the analyst.".into(),
    };
    let span = region.seconds.as_ref().map(|span| {
        let (start, end) = (seconds(span.start), seconds(span.end));
        format!(" On the timeline it lies between about {start} and {end}.")
    });
    let (time, efficiency) = (Key::Runtime, Key::ParallelEfficiency);
    let share = run.focus_share.filter(|_| run.focus.is_some());
    let part = share.map(|share| format!(": {} of the runtime of {}", percent(share), label(run)));
    let title = format!(
        "The audit looks at {}{}",
        words::region(region),
        part.unwrap_or_default()
    );
    let weight = match share.is_some_and(|share| share < NEARLY_ALL) {
        true => Weight::Essential,
        false => Weight::Spare,
    };
    let slide = out.slide(weight, title);
    if region.series.runs.len() > 1 && share.is_some() {
        slide.show("region").point(format!("{reason} {SCOPE}"));
    } else {
        let whole = &largest(&audit.whole).metrics;
        let of_region = |key| share.and(run.metrics.get(key));
        (slide.tile(whole.get(time).map(seconds), "Whole run"))
            .tile(of_region(time).map(seconds), "Region")
            .tile(
                whole.get(efficiency).map(percent),
                "Parallel efficiency, whole run",
            )
            .tile(
                of_region(efficiency).map(percent),
                "Parallel efficiency, region",
            )
            .list("Why this part", [reason.clone()])
            .list("What that means", consequences(region));
    }
    out.conclusion(text);
    out.line(reason + &span.unwrap_or_default());

    let table = Columns::of(region.series.runs.iter().zip(&audit.whole.runs))
        .column("Run", |(run, _)| cells::name(&run.label).tone(Tone::Strong))
        .rounded("Whole run", Seconds, |(_, whole)| whole.metrics.get(time))
        .rounded("Region", Seconds, |(run, _)| run.metrics.get(time))
        .column("Share", |(run, _)| Cell::bar(run.focus_share))
        .rounded("Parallel efficiency, whole run", Share, |(_, whole)| {
            whole.metrics.get(efficiency)
        })
        .rounded("Parallel efficiency, region", Share, |(run, _)| {
            run.metrics.get(efficiency)
        })
        .titled("region", "The region within each run");
    if run.focus.is_some() {
        out.table_if_any(table);
    }
    for (run, background) in region.series.runs.iter().zip(&audit.runs) {
        let is_known = |kind| background.check.warnings.iter().any(|it| it.kind == kind);
        for warning in run.warnings.iter().filter(|it| !is_known(it.kind)) {
            out.paragraph(Role::Warning, format!("{}: {}.", label(run), warning));
        }
    }
}

fn consequences(region: &RegionAudit) -> Vec<String> {
    let mut all = vec![SCOPE.to_owned()];
    if let Some(outside) = &region.findings.largest().outside {
        all.push(format!("The rest takes {}.", size(outside)));
        all.extend(
            outside
                .findings
                .first()
                .map(|it| format!("Its largest loss: {}", loss_outside(it))),
        );
    }
    all
}

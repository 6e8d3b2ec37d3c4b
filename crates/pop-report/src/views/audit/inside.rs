//! Section 7, continued: phases, folding, devices and tasks, which cover the whole run.

use pop_metrics::audit::Inside;
use pop_metrics::computation::Folding;
use pop_metrics::cube_io::HardwareEvent;

use super::words::counted;
use crate::document::Document;
use crate::text::percent;
use crate::views::computation;

pub(super) fn write(out: &mut Document, inside: &Inside) {
    out.heading("Phases of the computation");
    if let Some(phases) = out.available("The search for phases", &inside.phases) {
        if let Some(run) = phases.runs.last() {
            out.line(format!(
                "Computations that behave alike form a cluster, which needs no named function. The whole of the largest run has {}, with {} of its useful time.{}",
                counted(run.clusters.len(), "cluster"), percent(run.clustered_share),
                if phases.tracks.is_empty() { "" } else { " A phase is a cluster that is followed from run to run, and has a number of its own." }
            ));
        }
        for figure in computation::phases_figures(phases) {
            out.figure(figure);
        }
        out.details("The phases in numbers", |out| {
            out.embed("phases", computation::phases_text(phases))
        });
        if let Some(folding) =
            out.available("The course of the counters within a phase", &inside.folding)
        {
            fold(out, folding);
        }
    }
    // Most programs have neither, and need no word on them.
    if let Ok(devices) = inside.devices.get() {
        out.embed("devices", computation::devices(devices));
    }
    if let Ok(tasks) = inside.tasks.get() {
        out.embed("tasks", computation::tasks(tasks));
    }
}

/// One table holds all counters, and one of them has its two figures.
fn fold(out: &mut Document, folding: &Folding) {
    out.embed("folding", computation::folding_text(folding));
    let names = folding.counters.iter().map(|it| it.name.as_str());
    let shown = HardwareEvent::Instructions.find(names).unwrap_or(0);
    for (position, figure) in (0..).zip(computation::folding_figures(folding)) {
        out.figure_if(position / 2 == shown, figure);
    }
}

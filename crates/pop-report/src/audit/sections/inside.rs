//! Section 7, continued: phases, folding, devices and tasks, which cover the whole run.

use pop_metrics::audit::Inside;
use pop_metrics::computation::Folding;
use pop_metrics::cube_io::HardwareEvent;

use super::words::counted;
use crate::audit::page::{Blocks, Voice};
use crate::text::percent;
use crate::{Document, Figure};

pub(super) fn write(out: &mut Blocks, inside: &Inside) {
    out.heading("Phases of the computation");
    if let Some(phases) = out.available("The search for phases", &inside.phases) {
        if let Some(run) = phases.runs.last() {
            out.say(Voice::Plain, format!(
                "Computations that behave alike form a cluster, which needs no named function. The whole of the largest run has {}, with {} of its useful time.{}",
                counted(run.clusters.len(), "cluster"), percent(run.clustered_share),
                if phases.tracks.is_empty() { "" } else { " A phase is a cluster that is followed from run to run, and has a number of its own." }
            ));
        }
        crate::phases_figures(phases)
            .into_iter()
            .for_each(|figure| out.figure(figure));
        out.details("The phases in numbers", |out| {
            out.document("phases", crate::phases(phases))
        });
        if let Some(folding) =
            out.available("The course of the counters within a phase", &inside.folding)
        {
            fold(out, folding);
        }
    }
    // Most programs have neither, and need no word on them.
    if let Ok(devices) = inside.devices.get() {
        add(
            out,
            "devices",
            crate::devices(devices),
            crate::devices_figures(devices),
        );
    }
    if let Ok(tasks) = inside.tasks.get() {
        add(
            out,
            "tasks",
            crate::tasks(tasks),
            crate::tasks_figures(tasks),
        );
    }
}

/// One table holds all counters, and one of them has its two figures.
fn fold(out: &mut Blocks, folding: &Folding) {
    out.document("folding", crate::folding(folding));
    let names = folding.counters.iter().map(|it| it.name.as_str());
    let shown = HardwareEvent::Instructions.find(names).unwrap_or(0);
    for (position, figure) in crate::folding_figures(folding).into_iter().enumerate() {
        out.figure_if(position / 2 == shown, figure);
    }
}

fn add(out: &mut Blocks, name: &str, document: Document, figures: Vec<Figure>) {
    out.document(name, document);
    figures.into_iter().for_each(|figure| out.figure(figure));
}

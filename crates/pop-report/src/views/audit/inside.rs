//! Section 7, continued: phases, folding, devices and tasks, which cover the whole run.

use pop_metrics::Key;
use pop_metrics::audit::Inside;
use pop_metrics::computation::{Folding, Tasks};
use pop_metrics::cube_io::HardwareEvent;
use pop_metrics::devices::Devices;

use super::words::{code, counted};
use crate::document::{Document, Weight};
use crate::table::Quantity::Seconds;
use crate::table::{Cell, Columns};
use crate::text::{percent, region_name, seconds};
use crate::views::computation;

const KERNELS_ON_THE_SLIDE: usize = 6;

pub(super) fn write(out: &mut Document, inside: &Inside) {
    out.heading("Phases of the computation");
    if let Some(phases) = out.available("The search for phases", &inside.phases) {
        if let Some(run) = phases.runs.last() {
            if !run.clusters.is_empty() {
                let (kinds, share) = (
                    counted(run.clusters.len(), "kind"),
                    percent(run.clustered_share),
                );
                let title = format!("{share} of the useful time falls into {kinds} of computation");
                (out.slide(Weight::Spare, title).show("clusters"))
                    .point(
                        "Each dot is a computation between two runtime calls, anywhere in the run.",
                    )
                    .point(
                        "Those that behave alike form a cluster, which needs no named function.",
                    );
            }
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
        devices_slide(out, devices);
        out.embed("devices", computation::devices(devices));
    }
    if let Ok(tasks) = inside.tasks.get() {
        tasks_slide(out, tasks);
        out.embed("tasks", computation::tasks(tasks));
    }
}

fn devices_slide(out: &mut Document, devices: &Devices) {
    let share = |key: Key| devices.metrics.get(key).map(percent);
    let title = match (
        share(Key::DeviceParallelEfficiency),
        devices.kernels.first(),
    ) {
        (Some(busy), _) => format!("The devices compute for {busy} of their time"),
        (_, Some(top)) => format!(
            "{} takes {} of the time in kernels",
            code(&top.name),
            percent(top.share)
        ),
        _ => return,
    };
    let slide = out
        .slide(Weight::Essential, title)
        .topic("Devices, whole run");
    for (_, key) in computation::DEVICE_EFFICIENCIES {
        if key != Key::DeviceParallelEfficiency {
            slide.tile(share(key), key.title());
        }
    }
    let kernels = Columns::of(devices.kernels.iter().take(KERNELS_ON_THE_SLIDE))
        .column("Kernel", |it| Cell::text(region_name(&it.name, 30)))
        .rounded("Time", Seconds, |it| it.time)
        .column("Share", |it| Cell::bar(it.share));
    slide.show("device-time").table(kernels.table());
}

fn tasks_slide(out: &mut Document, tasks: &Tasks) {
    let time: f64 = tasks.constructs.iter().map(|it| it.time).sum();
    let (count, mean) = (
        crate::text::counted(tasks.count, "task"),
        time / tasks.count.max(1) as f64,
    );
    let title = format!(
        "The whole run has {count}, which work for {} on average",
        seconds(mean)
    );
    let findings = (tasks.findings.iter())
        .map(|it| format!("Finding: {}. Advice: {}.", it.message, it.advice));
    (out.slide(
        Weight::Context.unless_poor(!tasks.findings.is_empty()),
        title,
    ))
    .topic("Tasks")
    .show("tasks-table-1")
    .points(findings);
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

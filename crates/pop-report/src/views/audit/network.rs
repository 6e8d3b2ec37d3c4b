//! Section 8, continued: what another network would change.

use compile_once::vec_of;
use pop_metrics::audit::Audit;

use super::words::{label, largest};
use crate::document::{Document, Weight};
use crate::figure::{Axis, Figure, Plot};
use crate::table::Quantity::{Number, Seconds};
use crate::text::{percent, seconds};

/// A network that adds less than this share of the runtime makes no difference.
const TOLERATED: f64 = 0.05;

pub(super) fn write(out: &mut Document, audit: &Audit) {
    out.heading("Would another network matter?");
    let what = "The sensitivity to latency and bandwidth";
    let Some(runtimes) = out.available(what, &audit.sensitivity) else {
        return;
    };
    let (ideal, latency, bandwidth) = (runtimes.ideal, &runtimes.latency, &runtimes.bandwidth);
    let hurts = |point: &&(f64, f64)| point.1 > ideal * (1.0 + TOLERATED);
    let added = |runtime: f64| percent(runtime / ideal - 1.0);
    let time = |value: f64| Seconds.brief(value);
    let rate = |value: f64| format!("{} GB/s", Number.brief(value / 1e9));
    let of_latency = match (latency.iter().find(hurts), latency.last()) {
        (Some(point), _) => format!(
            "Latency starts to matter at {}, which adds {}.",
            time(point.0),
            added(point.1)
        ),
        (None, worst) => format!(
            "Even a latency of {} adds under 5% to that.",
            time(worst.map_or(0.0, |it| it.0))
        ),
    };
    let of_bandwidth = match (bandwidth.iter().rfind(hurts), bandwidth.first()) {
        (Some(point), _) => format!(
            "Bandwidth starts to matter at {}, which adds {}.",
            rate(point.0),
            added(point.1)
        ),
        (None, worst) => format!(
            "Even a bandwidth of {} adds under 5%.",
            rate(worst.map_or(0.0, |it| it.0))
        ),
    };
    let title = match (latency.iter().find(hurts), bandwidth.iter().rfind(hurts)) {
        (None, None) => "No network that was replayed would add 5% to the runtime".into(),
        (Some(slow), None) => format!(
            "Only the network's latency would matter, from {} on",
            time(slow.0)
        ),
        (None, Some(thin)) => format!(
            "Only the network's bandwidth would matter, at {} or less",
            rate(thin.0)
        ),
        (Some(slow), Some(thin)) => format!(
            "The network would matter from a latency of {} on, or at a bandwidth of {} or less",
            time(slow.0),
            rate(thin.0)
        ),
    };
    (out.slide(Weight::Spare, title).topic("Replays, not measured").show("latency").show("bandwidth"))
        .point("These are replays of the whole run on a model network. A cluster's interconnect has 1 to 2 us, and 10 GB/s or more.");
    out.line(format!(
        "These are replays of the whole run {}, which took {}, on a model network. The model leaves out MPI's own work, such as \
         its start-up, so compare its runtimes with each other. On an ideal network it gives {}. {of_latency} {of_bandwidth}",
        label(largest(&audit.whole)), seconds(runtimes.measured), seconds(ideal)
    ));
    let in_gigabytes = vec_of(bandwidth.iter().map(|it| (it.0 / 1e9, it.1)));
    for (name, axis, points, caption) in [
        (
            "latency",
            Axis::new("Latency", Seconds),
            latency,
            "With unlimited bandwidth. A cluster's interconnect has 1 to 2 us.",
        ),
        (
            "bandwidth",
            Axis::new("Bandwidth (GB/s)", Number),
            &in_gigabytes,
            "Without latency. A cluster's interconnect has 10 GB/s or more.",
        ),
    ] {
        let axis = axis.log().ticks(points.iter().map(|it| it.0));
        let plot = Plot::new(axis, Axis::new("Runtime", Seconds))
            .guide("Ideal network", points.iter().map(|it| (it.0, ideal)))
            .line("Predicted", points.iter().copied());
        out.figure(Figure::narrow(name, &format!("Runtime by {name}"), plot).caption(caption));
    }
}

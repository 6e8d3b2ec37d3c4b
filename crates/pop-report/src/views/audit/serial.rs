//! Section 7: how fast the computation itself runs.

use compile_once::vec_of;
use pop_metrics::audit::{Audit, Bursts, RegionAudit};
use pop_metrics::{Key, Value};

use super::cells;
use super::words::{code, label, largest, listed};
use crate::document::{Document, Weight};
use crate::figure::{Axis, Bars, Figure, HeatMap};
use crate::table::Quantity::{Number, Seconds, Share};
use crate::table::{Cell, Columns, Quantity, Table, Tone};
use crate::text::{count, percent};

const GOOD_IPC: f64 = 1.0;
/// A region with a smaller share of the useful time is not named for its IPC.
const HOT: f64 = 0.05;

pub(super) fn write(out: &mut Document, audit: &Audit, region: &RegionAudit) {
    slide(out, region);
    verdict(out, region);
    hot_regions(out, region);
    out.heading("Lengths of computations");
    if let Some(bursts) = out.available("The histogram of lengths", &region.serial.bursts) {
        lengths(out, bursts);
    }
    out.heading("Caches and memory");
    caches(out, region);
    if !super::resources::memory(out, audit, region) && region.serial.caches.get().is_ok() {
        let reason = "it needs the misses of the last cache; add a run with PAPI_L3_TCM";
        out.missing("Memory bandwidth", reason);
    }
    super::lcpi::write(out, region);
}

fn slide(out: &mut Document, region: &RegionAudit) {
    let (regions, run) = (&region.serial.regions, largest(&region.series));
    let Some(top) = regions.first() else {
        return;
    };
    let (name, share) = (code(&top.code.name), percent(top.share));
    let title = match top.ipc.last().copied().flatten() {
        Some(ipc) => {
            format!("{name} does {share} of the computation, at {ipc:.2} instructions per cycle")
        }
        None => format!("{name} does {share} of the computation"),
    };
    let ipc = (run.metrics.get(Key::Ipc)).map(|ipc| {
        format!("Over all regions the processors complete {ipc:.2} instructions per cycle (IPC). Above 1 counts as good.")
    });
    (out.slide(Weight::Essential, title)
        .show_top("hot-regions")
        .points(ipc))
    .point(format!(
        "Times are those of each region's own code in {}, summed over all threads.",
        label(run)
    ));
}

fn verdict(out: &mut Document, region: &RegionAudit) {
    let (series, run) = (&region.series, largest(&region.series));
    let Some(ipc) = run.metrics.get(Key::Ipc) else {
        let reason = run.metrics.value(Key::Ipc).and_then(Value::reason);
        return out.missing(
            "IPC, the instructions per cycle,",
            reason.unwrap_or(&"it was not measured".into()),
        );
    };
    let (run_label, not) = (label(run), if ipc > GOOD_IPC { "" } else { "not " });
    let mut text = format!(
        "In {run_label} the processors complete {ipc:.2} instructions per cycle (IPC), {not}above the 1 that counts as good."
    );
    let reference = &series.runs[series.reference];
    let before = reference.metrics.get(Key::Ipc);
    if let Some(before) = before.filter(|before| (ipc / before - 1.0).abs() > 0.03) {
        text += &format!(" In {} it is {before:.2}.", label(reference));
    }
    let regions = region.serial.regions.iter();
    let hot = regions.filter(|it| (HOT..0.999).contains(&it.share));
    let slow = hot.filter_map(|it| Some((it, (*it.ipc.last()?).filter(|&ipc| ipc < GOOD_IPC)?)));
    let slow = slow.map(|(it, ipc)| format!("{} ({ipc:.2})", code(&it.code.name)));
    let slow = vec_of(slow.take(4));
    if !slow.is_empty() {
        text += &format!(" It is below 1 in {}.", listed(&slow));
    }
    out.conclusion(text);
}

fn hot_regions(out: &mut Document, region: &RegionAudit) {
    let runs = &region.series.runs;
    let rated = |ipc: Option<f64>| Number.cell(ipc).tone(Tone::rating(ipc, GOOD_IPC));
    let run = label(largest(&region.series));
    let mut columns = Columns::of(&region.serial.regions)
        .column("Region", |it| cells::code(&it.code))
        .rounded("Useful time", Seconds, |it| it.time)
        .column("Share", |it| Cell::bar(it.share))
        .rounded("Instructions", Number, |it| it.instructions)
        .detail();
    for (position, run) in runs.iter().enumerate() {
        let title = match runs.len() {
            1 => "IPC".into(),
            _ => format!("IPC {}", label(run)),
        };
        columns = columns.column(&title, |it| rated(it.ipc[position]));
        if (1..runs.len() - 1).contains(&position) {
            columns = columns.detail();
        }
    }
    let table = columns
        .column("Source", |it| cells::source(&it.code))
        .titled(
            "hot-regions",
            format!("The regions that compute most in {run}"),
        )
        .caption("Each region's own code, summed over all threads.");
    out.table_if_any(table.without_empty_columns());
}

fn lengths(out: &mut Document, bursts: &Bursts) {
    let labels = vec_of(bursts.classes.iter().map(|&it| Seconds.brief(it)));
    let whole: f64 = bursts.times.iter().sum();
    let mut shorter = 0.0;
    let median = bursts.times.iter().position(|time| {
        shorter += time;
        shorter > whole / 2.0
    });

    let (median, tiny) = (&labels[median.unwrap_or(0)], percent(bursts.tiny_share));
    let title =
        format!("At least half of the useful time lies in computations of {median} or more");
    (out.slide(Weight::Spare.unless_poor(bursts.tiny_share > HOT), title))
        .show("lengths")
        .show("lengths-by-rank")
        .point(
            "A computation is a stretch of work between two calls of MPI or of the thread runtime.",
        )
        .point(format!(
            "Those under 10 us, beside which such calls are costly, hold {tiny} of the useful time."
        ));
    out.line(format!(
        "A computation is a stretch of work between two calls of MPI or of the thread runtime. The region has {}. \
         At least half of the useful time lies in those of {median} or more, and {tiny} in those under 10 us, beside which such calls are costly.",
        count(bursts.counts.iter().sum()),
    ));
    let shares = bursts.times.iter().map(|time| time / whole);
    let bars = Bars::single(
        "Length, at least",
        &labels,
        ("Share of useful time", Share),
        shares,
    );
    let title = "Useful time by length of computation";
    out.figure(Figure::narrow("lengths", title, bars));
    let axis = Axis::new("Time per thread", Seconds);
    let map = HeatMap::of_ranks(("Length, at least", labels), &bursts.rows, axis);
    let figure = Figure::narrow("lengths-by-rank", "Lengths of computations by rank", map);
    out.figure(figure.caption("Ranks that do the same work form vertical lines."));
}

fn caches(out: &mut Document, region: &RegionAudit) {
    let Some(caches) = out.available("The use of the caches", &region.serial.caches) else {
        return;
    };
    let runs = region.series.runs.iter().map(label);
    let table = Table::new(["Metric"]).and(runs).and(["From"]);
    let mut table = table.titled("caches", "Cache misses during useful time").caption(
        "More misses per instruction at scale mean that cores compete for a cache. Prefetches and writes are often \
         not counted, so ratios of different counters are rough.",
    );
    let mut row = |title: &str, quantity: Quantity, values: &[Option<f64>], from: &str| {
        if values.iter().any(Option::is_some) {
            table.titled_row(
                Cell::text(title),
                values.iter().map(|&it| quantity.cell(it)),
            );
            table.append([Cell::text(from).tone(Tone::Faint)]);
        }
    };
    for cache in caches {
        let (name, misses) = (&cache.cache, &cache.misses);
        let accesses = cache.accesses.as_deref().unwrap_or_default();
        let from = format!("{misses} / {accesses}");
        row(
            &format!("{name} miss ratio"),
            Share,
            &cache.miss_ratio,
            &from,
        );
        let title = format!("{name} misses per 1000 instructions");
        row(&title, Number, &cache.per_thousand_instructions, misses);
        if cache.per_thousand_instructions.iter().all(Option::is_none) {
            let title = format!("{name} misses per second of useful time");
            row(&title, Number, &cache.per_second, misses);
        }
    }
    out.table_if_any(table);
}

//! Section 7: how fast the computation itself runs.

use pop_metrics::audit::{Audit, Bursts, RegionAudit};
use pop_metrics::{Key, Value};

use super::cells;
use super::words::{code, label, largest, listed};
use crate::document::{Document, Role};
use crate::figure::{Axis, Bars, Figure, HeatMap};
use crate::table::{Cell, Quantity, Table, Tone};
use crate::text::{count, percent};

const GOOD_IPC: f64 = 1.0;
/// A region with a smaller share of the useful time is not named for its IPC.
const HOT: f64 = 0.05;

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    verdict(out, region);
    hot_regions(out, region);
    out.heading("Lengths of computations");
    if let Some(bursts) = out.available("The histogram", &region.serial.bursts) {
        lengths(out, bursts);
    }
    out.heading("Caches and memory");
    caches(out, region);
    super::lcpi::write(out, region);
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
    let rating = if ipc > GOOD_IPC {
        "above the 1 that counts as good"
    } else {
        "not above the 1 that counts as good"
    };
    let mut text = format!(
        "In {} the processors complete {ipc:.2} instructions per cycle (IPC), {rating}.",
        label(run)
    );
    let reference = &series.runs[series.reference];
    if let Some(before) = reference
        .metrics
        .get(Key::Ipc)
        .filter(|before| (ipc / before - 1.0).abs() > 0.03)
    {
        text += &format!(" In {} it is {before:.2}.", label(reference));
    }
    let hot = region
        .serial
        .regions
        .iter()
        .filter(|it| (HOT..0.999).contains(&it.share));
    let slow = hot.filter_map(|it| Some((it, (*it.ipc.last()?).filter(|&ipc| ipc < GOOD_IPC)?)));
    let slow: Vec<String> = slow
        .take(4)
        .map(|(it, ipc)| format!("{} ({ipc:.2})", code(&it.code.name)))
        .collect();
    if !slow.is_empty() {
        text += &format!(" It is below 1 in {}.", listed(&slow));
    }
    out.paragraph(Role::Conclusion, text);
}

fn hot_regions(out: &mut Document, region: &RegionAudit) {
    let runs = &region.series.runs;
    let ipc = runs.iter().map(|run| {
        if runs.len() > 1 {
            format!("IPC {}", label(run))
        } else {
            "IPC".into()
        }
    });
    let header = ["Region", "Useful time", "Share", "Instructions"].map(String::from);
    let header = header.into_iter().chain(ipc).chain(["Source".into()]);
    let title = format!(
        "The regions that compute most in {}",
        label(largest(&region.series))
    );
    let mut table = Table::titled("hot-regions", title, header)
        .caption("Each region's own code, summed over all threads.");
    for hot in &region.serial.regions {
        let ipc = hot.ipc.iter().map(|&ipc| {
            let tone = ipc.map(|ipc| {
                if ipc < GOOD_IPC {
                    Tone::Poor
                } else {
                    Tone::Good
                }
            });
            Quantity::Number.cell(ipc).tone(tone.unwrap_or(Tone::Faint))
        });
        let first = [
            cells::code(&hot.code),
            Quantity::Seconds.cell(hot.time),
            Cell::bar(hot.share),
            Quantity::Number.cell(hot.instructions),
        ];
        table.row(
            first
                .into_iter()
                .chain(ipc)
                .chain([cells::source(&hot.code)]),
        );
    }
    out.table_if_any(table.without_empty_columns());
}

fn lengths(out: &mut Document, bursts: &Bursts) {
    let labels: Vec<String> = bursts
        .classes
        .iter()
        .map(|&it| Quantity::Seconds.brief(it))
        .collect();
    let whole: f64 = bursts.times.iter().sum();
    let mut shorter = 0.0;
    let median = bursts.times.iter().position(|time| {
        shorter += time;
        shorter > whole / 2.0
    });

    out.line(format!(
        "A computation is a stretch of work between two calls of MPI or of the thread runtime. The region has {}. \
         At least half of the useful time lies in those of {} or more, and {} in those under 10 us, beside which such calls are costly.",
        count(bursts.counts.iter().sum()),
        labels[median.unwrap_or(0)],
        percent(bursts.tiny_share)
    ));
    let bars = Bars::new(
        "Length, at least",
        labels.clone(),
        Axis::new("Share of useful time", Quantity::Share),
    );
    let bars = bars.series(
        "Share of useful time",
        bursts.times.iter().map(|time| time / whole),
    );
    out.figure(Figure::new("lengths", "Useful time by length of computation", bars).narrow());
    let rows = bursts.rows.iter().map(|row| row.0.clone()).collect();
    let times = bursts.rows.iter().flat_map(|row| row.1.iter().copied());
    let map = HeatMap::new(
        ("Length, at least", labels),
        ("Rank", rows),
        Axis::new("Time per thread", Quantity::Seconds),
        times,
    );
    let caption = "Ranks that do the same work form vertical lines.";
    out.figure(
        Figure::new("lengths-by-rank", "Lengths of computations by rank", map)
            .narrow()
            .caption(caption),
    );
}

fn caches(out: &mut Document, region: &RegionAudit) {
    let Some(caches) = out.available("The use of the caches", &region.serial.caches) else {
        return;
    };
    let header = ["Metric".into()]
        .into_iter()
        .chain(region.series.runs.iter().map(label))
        .chain(["From".into()]);
    let mut table = Table::titled("caches", "Cache misses during useful time", header).caption(
        "More misses per instruction at scale mean that cores compete for a cache. Prefetches and writes are often \
         not counted, so a bandwidth from misses is a lower estimate, and ratios of different counters are rough.",
    );
    let mut row = |title: String,
                   values: &[Option<f64>],
                   cell: &dyn Fn(Option<f64>) -> Cell,
                   from: String| {
        if values.iter().any(Option::is_some) {
            let values = values.iter().map(|&value| cell(value));
            table.row(
                [Cell::text(title)]
                    .into_iter()
                    .chain(values)
                    .chain([Cell::text(from).tone(Tone::Faint)]),
            );
        }
    };
    for cache in caches {
        let (name, misses) = (&cache.cache, &cache.misses);
        let from = format!(
            "{misses} / {}",
            cache.accesses.as_deref().unwrap_or_default()
        );
        row(
            format!("{name} miss ratio"),
            &cache.miss_ratio,
            &|it| Quantity::Share.cell(it),
            from,
        );
        let title = format!("{name} misses per 1000 instructions");
        row(
            title,
            &cache.per_thousand_instructions,
            &|it| Quantity::Number.cell(it),
            misses.clone(),
        );
        let title = format!("{name} misses per second of useful time");
        let is_last_resort = cache.per_thousand_instructions.iter().all(Option::is_none);
        row(
            title,
            if is_last_resort {
                &cache.per_second
            } else {
                &[]
            },
            &|it| Quantity::Number.cell(it),
            misses.clone(),
        );
    }
    row(
        "Memory bandwidth, all nodes".into(),
        &region.serial.memory_bandwidth,
        &|it| Quantity::Rate.cell(it),
        "64 bytes × L3 misses / runtime".into(),
    );
    out.table_if_any(table);
    if region.serial.memory_bandwidth.iter().all(Option::is_none) {
        out.missing(
            "Memory bandwidth",
            "it needs the misses of the last cache; add a run with PAPI_L3_TCM",
        );
    }
}

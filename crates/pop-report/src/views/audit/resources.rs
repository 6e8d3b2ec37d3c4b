//! The metrics beside the efficiency tree: each group in its section, and two sections that only a
//! run with files, or with heaps or energy, has.

use std::cell::RefCell;

use compile_once::vec_of;
use pop_metrics::audit::{Audit, RegionAudit};
use pop_metrics::resources::TrafficSource;
use pop_metrics::{Assessment, GOOD_EFFICIENCY, Key, Series, Value};

use super::words::{self, code, label, largest};
use crate::document::{Document, Role, Weight};
use crate::figure::{Axis, Bars, Chart, Figure, Plot};
use crate::table::Quantity::{Bytes, Count};
use crate::table::{Cell, Columns, Tone};
use crate::text::{bytes, percent, seconds};
use crate::views::resources::{self, ENERGY, HEAP, IO, MEMORY, NODES, OPENMP, Rows, present};
use crate::views::values::{Footnotes, readable};

/// More bars than this would be too thin.
const MOST_BARS: usize = 64;

/// A table of some metrics with a column for each run, and its footnotes.
fn metrics(out: &mut Document, name: &str, title: &str, rows: &[(&Series, (usize, Key, String))]) {
    let Some((series, _)) = rows.first() else {
        return;
    };
    let footnotes = RefCell::new(Footnotes::default());
    let columns = Columns::of(rows)
        .column("Metric", |(_, (depth, _, title))| {
            Cell::text(title).indent(*depth)
        })
        .each(
            series.runs.iter().map(label),
            |(series, (_, key, _)), run| {
                footnotes
                    .borrow_mut()
                    .cell(*key, series.runs[run].metrics.value(*key))
            },
        )
        .column("Meaning", |(_, (_, key, _))| {
            Cell::text(key.meaning()).tone(Tone::Faint)
        })
        .detail();
    out.table(columns.titled(name, title));
    footnotes.into_inner().add_to(out, Role::Aside);
}

fn rows<'a>(series: &'a Series, groups: &[Rows]) -> Vec<(&'a Series, (usize, Key, String))> {
    let rows = groups.iter().flat_map(|group| present(series, group));
    vec_of(rows.map(|row| (series, row)))
}

fn value(run: &Assessment, key: Key) -> Option<String> {
    run.metrics
        .get(key)
        .map(|value| readable(key.unit(), value))
}

/// The lowest of some efficiencies.
fn lowest(run: &Assessment, groups: &[Rows]) -> Option<(Key, f64)> {
    let keys = groups.iter().copied().flatten();
    let known = keys.filter_map(|&(_, key)| Some((key, run.metrics.get(key)?)));
    known.min_by(|a, b| a.1.total_cmp(&b.1))
}

/// OpenMP's loss, and the balance between and within nodes.
pub(super) fn splits(out: &mut Document, region: &RegionAudit) {
    let (series, groups) = (&region.series, [NODES, OPENMP]);
    let title = match groups.map(|group| present(series, group).is_empty()) {
        [true, true] => return,
        [false, true] => "The balance between and within nodes",
        [true, false] => "Where OpenMP loses time",
        [false, false] => "The balance of nodes, and where OpenMP loses time",
    };
    if let Some((key, value)) = lowest(largest(series), &groups) {
        let (name, run) = (key.title(), label(largest(series)));
        let headline = format!(
            "{name} is {} in {run}, the lowest of these factors",
            percent(value)
        );
        (out.slide(Weight::Spare.unless_poor(value < GOOD_EFFICIENCY), headline))
            .topic(title)
            .show("splits")
            .point(format!("{name}: {}", key.meaning()));
    }
    metrics(out, "splits", title, &rows(series, &groups));
}

/// Bandwidth, cache lines and remote accesses. Returns whether there is a bandwidth.
pub(super) fn memory(out: &mut Document, audit: &Audit, region: &RegionAudit) -> bool {
    let has = |series: &Series, key| series.runs.iter().any(|run| run.metrics.get(key).is_some());
    let is_whole =
        !has(&region.series, Key::MemoryBandwidth) && has(&audit.whole, Key::MemoryBandwidth);
    let mut rows = rows(&region.series, &[MEMORY]);
    for (series, (_, key, title)) in rows.iter_mut().filter(|_| is_whole) {
        if matches!(key, Key::MemoryBandwidth | Key::MemoryBandwidthShare) {
            (*series, *title) = (&audit.whole, format!("{title}, whole run"));
        }
    }
    let (own, of_nodes) = (
        largest(&region.series),
        largest(if is_whole {
            &audit.whole
        } else {
            &region.series
        }),
    );
    let mut clauses = Vec::new();
    if let Some(rate) = value(of_nodes, Key::MemoryBandwidth) {
        let peak =
            value(of_nodes, Key::MemoryBandwidthShare).map(|it| format!(", {it} of the peak"));
        let is_complete = (of_nodes.resources.memory_traffic.as_ref())
            .is_some_and(|it| it.source == TrafficSource::MemoryControllers);
        clauses.push(format!(
            "{}a node's memory moves {}{rate}{}",
            if is_whole { "over the whole run, " } else { "" },
            if is_complete { "" } else { "at least " },
            peak.unwrap_or_default()
        ));
    }
    clauses.extend(
        value(own, Key::RemoteAccessShare)
            .map(|it| format!("{it} of the accesses to memory are remote")),
    );
    clauses.extend(
        value(own, Key::AccessesPerL1Miss)
            .map(|it| format!("there are {it} accesses for each L1 miss")),
    );
    if let Some(first) = clauses.first() {
        let mut found = region.findings.largest().untimed_findings.iter();
        let is_poor = found.any(|it| MEMORY.iter().any(|row| row.1 == it.metric));
        (out.slide(
            Weight::Context.unless_poor(is_poor),
            words::capitalised(first),
        ))
        .topic("Memory")
        .show("memory")
        .points(resources::traffic(of_nodes));
        out.line(format!("In {}, {}.", label(own), clauses.join("; ")));
    }
    metrics(out, "memory", "The use of memory", &rows);
    if let Some(source) = resources::traffic(of_nodes) {
        out.aside(source);
        if of_nodes.metrics.value(Key::MemoryBandwidthShare).is_none() {
            let reason =
                "it needs the peak of a node; name the machine, or give `mem_bw` in its file";
            out.missing("The bandwidth's share of the peak", reason);
        }
    }
    rows.iter().any(|(_, row)| row.1 == Key::MemoryBandwidth)
}

/// That of the whole run, unless nearly all of it lies in the one region of interest.
pub(super) fn io(out: &mut Document, audit: &Audit) {
    let time = |series: &Series| largest(series).metrics.get(Key::IoTime);
    let (series, place) = match &audit.regions[..] {
        [only] if time(&only.series) > time(&audit.whole).map(|all| 0.99 * all) => {
            (&only.series, words::region(only))
        }
        _ => (&audit.whole, "the whole run".into()),
    };
    let run = largest(series);
    let Some(io) = &run.resources.io else {
        return metrics(out, "io", "I/O efficiencies", &rows(series, &[IO]));
    };
    let efficiency = run.metrics.get(Key::IoEfficiency).unwrap_or(0.0);
    let share = percent(1.0 - efficiency);
    let mut sentences = vec![format!(
        "In {}, over {place}, file calls take {share} of the time that goes to them and to computation.",
        label(run)
    )];
    if let Some((top, time)) = io
        .operations
        .first()
        .and_then(|it| Some((it, it.calls.time?)))
    {
        let (name, time) = (code(&top.name), seconds(time));
        sentences.push(format!(
            "The longest is {name}, with {time} on all threads together."
        ));
    }
    let balance = run
        .metrics
        .get(Key::IoLoadBalance)
        .filter(|&it| it < GOOD_EFFICIENCY);
    sentences.extend(
        balance.map(|it| format!("They are uneven: the I/O load balance is {}.", percent(it))),
    );
    for region in audit.regions.iter().filter(|it| it.series != *series) {
        let (name, own) = (words::region(region), largest(&region.series));
        sentences.push(match value(own, Key::IoEfficiency) {
            Some(efficiency) => format!("In {name}, the I/O efficiency is {efficiency}."),
            None => format!("There is no file call in {name}."),
        });
    }
    let weight = if efficiency < 0.99 {
        Weight::Context
    } else {
        Weight::Spare
    };
    let headline =
        format!("File calls take {share} of the time that goes to them and to computation");
    (out.slide(
        weight.unless_poor(efficiency < GOOD_EFFICIENCY || balance.is_some()),
        headline,
    ))
    .topic(words::capitalised(&place.replace('`', "")))
    .tile(value(run, Key::IoEfficiency), Key::IoEfficiency.title())
    .tile(value(run, Key::IoLoadBalance), Key::IoLoadBalance.title())
    .tile(value(run, Key::IoBytesRead), Key::IoBytesRead.title())
    .tile(value(run, Key::IoBytesWritten), Key::IoBytesWritten.title())
    .show("io-operations");
    out.conclusion(sentences.join(" "));
    metrics(out, "io", "I/O efficiencies", &rows(series, &[IO]));
    for table in [
        resources::operations(io),
        resources::files(io),
        resources::sizes(io),
    ] {
        out.table_if_any(table);
    }
    if let Some(reason) = io.unavailable.get("files") {
        out.missing("I/O by file", reason);
    }
}

/// Both cover the whole run.
pub(super) fn heap_and_energy(out: &mut Document, audit: &Audit) {
    let run = largest(&audit.whole);
    let (heaps, counters) = (&run.resources.heaps, &run.resources.energy_counters);
    let mut sentences = Vec::new();
    let highest = heaps.iter().rev().max_by_key(|it| it.heap_peak);
    if let Some((rank, peak)) = highest.and_then(|it| Some((it.rank, it.heap_peak?))) {
        let leaks = match run.metrics.value(Key::LeakedBytes) {
            Some(Value::Count(0)) => ", and all is freed in the end".into(),
            Some(&Value::Count(leaked)) => {
                format!(", and {} of all heaps is never freed", bytes(leaked))
            }
            _ => String::new(),
        };
        let headline = format!("The largest heap is {}, on rank {rank}{leaks}", bytes(peak));
        let mut found = audit
            .regions
            .iter()
            .flat_map(|it| &it.findings.largest().untimed_findings);
        let is_poor = found.any(|it| HEAP.iter().any(|row| row.1 == it.metric));
        (out.slide(Weight::Context.unless_poor(is_poor), &headline))
            .topic("Heap, whole run")
            .show(if heaps.len() > 1 {
                "heap-by-rank"
            } else {
                "heaps"
            });
        sentences.push(headline + ".");
    }
    if let (Some(energy), Some(power)) = (value(run, Key::Energy), value(run, Key::MeanPower)) {
        let who = match counters.iter().all(|it| it.measures == "node") {
            true => "The nodes",
            false if counters.iter().all(|it| it.measures == "device") => "The devices",
            false => "The measured parts",
        };
        let headline = format!("{who} use {energy}, at a mean power of {power}");
        (out.slide(Weight::Context, &headline)
            .topic("Energy, whole run"))
        .show("energy-counters");
        sentences.push(headline + ".");
    }
    if !sentences.is_empty() {
        out.conclusion(format!(
            "This is about the whole run of {}. {}",
            label(run),
            sentences.join(" ")
        ));
    }
    metrics(
        out,
        "heap-and-energy",
        "Totals of the whole run",
        &rows(&audit.whole, &[HEAP, ENERGY]),
    );
    if heaps.len() > 1 {
        let (axis, peak) = (Axis::new("Heap", Bytes), |bytes: Option<u64>| {
            bytes.map_or(f64::NAN, |it| it as f64)
        });
        let chart: Chart = match heaps.len() > MOST_BARS {
            true => Plot::new(Axis::new("Rank", Count).tight(), axis)
                .curve(
                    "Peak",
                    heaps.iter().map(|it| (it.rank as f64, peak(it.heap_peak))),
                )
                .into(),
            false => Bars::new("Rank", heaps.iter().map(|it| it.rank.to_string()), axis)
                .series("Peak", heaps.iter().map(|it| peak(it.heap_peak)))
                .into(),
        };
        out.figure(Figure::new(
            "heap-by-rank",
            "The heap's peak on each rank",
            chart,
        ));
    }
    out.table_if_any(resources::heaps(heaps));
    out.table_if_any(resources::energy(counters));
}

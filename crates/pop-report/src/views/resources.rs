//! The metrics beside the efficiency tree, and the tables of I/O, heaps and energy.

use compile_once::{Order, vec_of};
use pop_metrics::resources::{Calls, EnergyCounter, File, Heap, Io, TrafficSource};
use pop_metrics::words::file_name;
use pop_metrics::{Assessment, Key, Series};

use crate::document::Document;
use crate::table::Quantity::{Bytes, Count, Energy, Power, Rate, Seconds};
use crate::table::{Cell, Columns, Quantity, Table};
use crate::text::{bytes, counted, run_label, shorten};

/// The rows that a table shows. JSON has all.
const SHOWN: usize = 12;

/// Metrics that belong together, each with its depth.
pub(crate) type Rows = &'static [(usize, Key)];

pub(crate) const NODES: Rows = &[
    (0, Key::LoadBalanceBetweenNodes),
    (0, Key::LoadBalanceWithinNodes),
];
pub(crate) const OPENMP: Rows = &[
    (0, Key::OpenmpSerialEfficiency),
    (0, Key::OpenmpBalanceEfficiency),
    (0, Key::OpenmpSchedulingEfficiency),
];
pub(crate) const IO: Rows = &[
    (0, Key::IoEfficiency),
    (1, Key::IoDataEfficiency),
    (1, Key::IoManagementEfficiency),
    (0, Key::IoLoadBalance),
    (0, Key::IoTime),
    (0, Key::IoBytesRead),
    (0, Key::IoBytesWritten),
];
pub(crate) const MEMORY: Rows = &[
    (0, Key::MemoryBandwidth),
    (1, Key::MemoryBandwidthShare),
    (0, Key::AccessesPerL1Miss),
    (0, Key::RemoteAccessShare),
];
pub(crate) const HEAP: Rows = &[(0, Key::HeapPeak), (0, Key::LeakedBytes)];
pub(crate) const ENERGY: Rows = &[(0, Key::Energy), (0, Key::MeanPower)];

/// Those of `rows` that some run has, each with its depth and title.
pub(crate) fn present(series: &Series, rows: Rows) -> Vec<(usize, Key, String)> {
    // Score-P declares the heap's metrics in every profile, so their absence is no news.
    let bears = |run: &Assessment| rows != HEAP || !run.resources.heaps.is_empty();
    let has = |key| (series.runs.iter()).any(|run| bears(run) && run.metrics.value(key).is_some());
    let rows = rows.iter().filter(|row| has(row.1));
    vec_of(rows.map(|&(depth, key)| (depth, key, key.title().to_owned())))
}

/// The groups of rows that follow those of the model.
pub(crate) fn groups(series: &Series) -> [Vec<(usize, Key, String)>; 6] {
    [NODES, OPENMP, IO, MEMORY, HEAP, ENERGY].map(|rows| present(series, rows))
}

/// The tables of the largest run.
pub(crate) fn add_tables(document: &mut Document, series: &Series) {
    let Some(run) = series.runs.last() else {
        return;
    };
    if let Some(sentence) = traffic(run) {
        document.line(sentence);
    }
    let of_run = match series.runs.len() {
        1 => String::new(),
        _ => format!(", in {}", run_label(&run.label)),
    };
    let (resources, io) = (&run.resources, run.resources.io.iter());
    let tables = io.flat_map(|io| [operations(io), files(io), sizes(io)]);
    for mut table in tables.chain([heaps(&resources.heaps), energy(&resources.energy_counters)]) {
        if !table.rows.is_empty() {
            document.heading(std::mem::take(&mut table.title) + &of_run);
            let caption = std::mem::take(&mut table.caption);
            document.table(table);
            document.aside(caption);
        }
    }
}

/// What the memory bandwidth of a run comes from.
pub(crate) fn traffic(run: &Assessment) -> Option<String> {
    let traffic = run.resources.memory_traffic.as_ref()?;
    let counters = counted(traffic.counters.len() as u64, "counter");
    let source = match traffic.source {
        TrafficSource::MemoryControllers => {
            format!("comes from {counters} of the memory controllers")
        }
        TrafficSource::ReadsOrWrites => format!(
            "is a lower estimate: it comes from {counters} of the memory controllers, for only reads or only writes"
        ),
        _ => format!(
            "is a lower estimate: 64 bytes for each miss of the last cache ({})",
            traffic.counters.join(", ")
        ),
    };
    Some(format!("The memory bandwidth {source}."))
}

/// How many of `all` rows a table leaves out, as the end of its caption.
fn left_out(all: usize) -> String {
    match all.saturating_sub(SHOWN) {
        0 => String::new(),
        more => format!(" The JSON has {more} more."),
    }
}

fn whole(quantity: Quantity, value: Option<u64>) -> Cell {
    quantity.cell(value.map(|value| value as f64))
}

/// The columns of bytes, which stay empty for calls that move none by their nature.
fn with_bytes<T: Copy>(columns: Columns<T>, calls: impl Fn(T) -> Option<Calls>) -> Columns<T> {
    let cell = |it, cell: fn(Calls) -> Cell| calls(it).map_or_else(Cell::default, cell);
    columns
        .column("Mean size", |it| {
            cell(it, |calls| Bytes.cell(calls.mean_size))
        })
        .column("Rate", |it| cell(it, |calls| Rate.cell(calls.bandwidth)))
}

pub(crate) fn operations(io: &Io) -> Table {
    let shown = vec_of(io.operations.iter().take(SHOWN).map(|it| {
        (
            it,
            Some(it.calls).filter(|calls| it.kind != "management" || calls.bytes.is_some()),
        )
    }));
    let columns = Columns::of(shown)
        .column("Operation", |(it, _)| {
            Cell::text(shorten(&it.name, 40)).exactly(&it.name)
        })
        .column("Calls", |(it, _)| whole(Count, it.calls.count))
        .rounded("Time", Seconds, |(it, _)| it.calls.time)
        .rounded("Longest thread", Seconds, |(it, _)| it.longest_time)
        .detail()
        .column("Bytes", |(_, data)| {
            data.map_or_else(Cell::default, |it| whole(Bytes, it.bytes))
        });
    let table = with_bytes(columns, |(_, data)| data).titled("io-operations", "I/O by operation");
    table.without_empty_columns().caption(format!(
        "Summed over all threads; a rate is that of one thread while it is in the call.{}",
        left_out(io.operations.len())
    ))
}

/// A file without its folders, unless it takes them to tell it from another.
pub(crate) fn name_of(file: &File, io: &Io) -> String {
    let Some(path) = &file.name else {
        return "(other or unnamed)".into();
    };
    let others = || {
        io.files
            .iter()
            .filter_map(|it| it.name.as_deref())
            .filter(|it| it != path)
    };
    let ends = path.rmatch_indices('/').map(|(at, _)| &path[at..]);
    let mut ends = ends.filter(|end| others().all(|other| !format!("/{other}").ends_with(end)));
    let name = match others().any(|other| file_name(other) == file_name(path)) {
        true => ends.next().unwrap_or(path).trim_start_matches('/'),
        false => file_name(path),
    };
    match file.files {
        Some(files @ 2..) => format!("{} ({})", shorten(name, 40), counted(files.into(), "file")),
        _ => shorten(name, 48).to_string(),
    }
}

pub(crate) fn files(io: &Io) -> Table {
    let columns = Columns::of(io.files.iter().take(SHOWN))
        .text("File", |it| name_of(it, io))
        .column("Read", |it| whole(Bytes, it.calls.bytes_read))
        .column("Written", |it| whole(Bytes, it.calls.bytes_written))
        .column("Calls", |it| whole(Count, it.calls.count))
        .rounded("Time", Seconds, |it| it.calls.time);
    let table = with_bytes(columns, |it| {
        Some(it.calls).filter(|calls| calls.count != Some(0))
    })
    .column("Other calls", |it| whole(Count, Some(it.management_count)))
    .rounded("Their time", Seconds, |it| it.management_time)
    .titled("io-files", "I/O by file");
    let rest = left_out(io.files.len());
    table.caption(format!(
        "Other calls open, close, seek or synchronise.{rest}"
    ))
}

/// It has no rows if all calls are of one class, which their mean size tells.
pub(crate) fn sizes(io: &Io) -> Table {
    let class = |least: u64| {
        let ends = [least, least.max(1).saturating_mul(16)];
        ends.map(|end| bytes(end).replace(".0", "")).join(" to ")
    };
    Columns::of(io.sizes.iter().filter(|_| io.sizes.len() > 1))
        .text("Size", |it| class(it.least_bytes))
        .column("Calls", |it| whole(Count, it.calls.count))
        .rounded("Time", Seconds, |it| it.calls.time)
        .column("Bytes", |it| whole(Bytes, it.calls.bytes))
        .rounded("Rate", Rate, |it| it.calls.bandwidth)
        .titled("io-sizes", "Reads and writes by size")
        .caption("Only calls that block, and whose size was recorded.")
}

pub(crate) fn heaps(heaps: &[Heap]) -> Table {
    let mut shown = vec_of(
        heaps
            .iter()
            .filter(|it| it.heap_peak.or(it.leaked_bytes).is_some()),
    );
    let (all, most_leaked) = (
        shown.len(),
        heaps.iter().filter_map(|it| it.leaked_bytes).max(),
    );
    let worst = heaps
        .iter()
        .find(|it| it.leaked_bytes == most_leaked && most_leaked > Some(0));
    shown.order_by_key(|&it| std::cmp::Reverse((Some(it) == worst && all > SHOWN, it.heap_peak)));
    shown.truncate(SHOWN);
    shown.order_by_key(|it| std::cmp::Reverse(it.heap_peak));
    Columns::of(shown)
        .number("Rank", |it| it.rank)
        .column("Peak", |it| whole(Bytes, it.heap_peak))
        .column("Leaked", |it| whole(Bytes, it.leaked_bytes))
        .titled("heaps", "Heap by rank")
        .caption(format!(
            "The highest peak first. Leaked is what is never freed.{}",
            left_out(all)
        ))
}

pub(crate) fn energy(counters: &[EnergyCounter]) -> Table {
    let mut parts = vec_of(counters.iter().map(|it| it.measures));
    parts.order();
    parts.dedup();
    let covers = match parts[..] {
        ["node"] => "These counters measure whole nodes.",
        _ => "The energy is only that of these parts, and not of whole nodes.",
    };
    let covers = match parts.contains(&"unknown") {
        true => "The names do not say which parts of a node these counters measure.",
        false => covers,
    };
    Columns::of(counters.iter().take(SHOWN))
        .column("Counter", |it| {
            Cell::text(shorten(&it.name, 50)).exactly(&it.name)
        })
        .text("Measures", |it| it.measures)
        .number("Nodes", |it| it.nodes)
        .rounded("Energy", Energy, |it| it.energy)
        .rounded("Mean power", Power, |it| it.mean_power)
        .titled("energy-counters", "Energy by counter")
        .caption(format!("{covers}{}", left_out(counters.len())))
}

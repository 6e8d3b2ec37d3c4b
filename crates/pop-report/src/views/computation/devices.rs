//! Accelerators: their efficiencies, kernels and transfers.

use compile_once::vec_of;
use pop_metrics::Key;
use pop_metrics::devices::{DeviceTimes, Devices, Direction, Transfers};

use super::{amount, count_cell, name_cell, only_line, share_cell, shown, time_cell};
use crate::document::{Document, Role};
use crate::figure::{Axis, Bars, Color, Figure};
use crate::table::Quantity::{Bytes, Rate, Seconds, Share};
use crate::table::{Cell, Columns, Table};
use crate::text::{bytes, region_name, shorten};
use crate::views::values::Footnotes;

const SHOWN_DEVICES: usize = 32;
const SHOWN_KERNELS: usize = 15;

/// The device efficiencies in the order of their tree, each with its depth.
pub(crate) const EFFICIENCIES: [(usize, Key); 5] = [
    (0, Key::DeviceOffloadEfficiency),
    (0, Key::DeviceParallelEfficiency),
    (1, Key::DeviceLoadBalance),
    (1, Key::DeviceCommunicationEfficiency),
    (1, Key::DeviceOrchestrationEfficiency),
];

/// The efficiencies of the devices, and tables of the devices, the kernels and the transfers.
pub fn devices(result: &Devices) -> Document {
    devices_text(result)
        .with_figures(devices_figures(result))
        .with_data(devices_data(result))
}

fn devices_text(result: &Devices) -> Document {
    if let Some(missing) = &result.missing {
        return only_line(&result.input, missing);
    }
    let (mut document, mut footnotes) = (Document::default(), Footnotes::default());
    document.heading(format!("Devices of {}", result.input));
    let mut table = Table::default();
    for (depth, key) in [(0, Key::Runtime)].into_iter().chain(EFFICIENCIES) {
        table.row([
            Cell::text(key.title()).indent(depth),
            footnotes.cell(key, result.metrics.value(key)),
        ]);
    }
    document.table(table);
    footnotes.add_to(&mut document, Role::Plain);

    let ranks = |it: &DeviceTimes| {
        let ranks = vec_of(it.ranks.iter().map(u64::to_string)).join(", ");
        Cell::number(shorten(&ranks, 24)).exactly(ranks)
    };
    let columns = Columns::of(result.devices.iter().take(SHOWN_DEVICES))
        .text("Device", |it| shorten(&it.name, 40))
        .column("Ranks", |it| shown(it.rank, |_| ranks(it)))
        .number("Streams", |it| it.streams)
        .rounded("Kernels added up", Seconds, |it| it.summed_kernel_time)
        .rounded("In kernels", Seconds, |it| it.kernel_time)
        .rounded("Only copying", Seconds, |it| it.copy_time);
    document.table(columns.table());
    if let Some(more @ 1..) = result.devices.len().checked_sub(SHOWN_DEVICES) {
        document.line(format!("The JSON has {more} more."));
    }
    kernels(&mut document, result);
    document.heading("Transfers");
    if result.transfers.is_empty() {
        document.line("None was recorded.");
        return document;
    }
    let amounts = ["Count", "Bytes", "Time", "Bandwidth", "During kernels"];
    let mut table = Table::new(["Direction and size"]).and(amounts);
    for all in &result.transfers {
        table.row(transfer_row(Cell::text(direction(all.direction)), all));
        let by_size = result.transfers_by_size.iter();
        for sized in by_size.filter(|it| it.direction == all.direction) {
            let least = sized.least_bytes.unwrap_or(0);
            let ends =
                [least, least.max(1).saturating_mul(16)].map(|end| bytes(end).replace(".0", ""));
            table.row(transfer_row(Cell::text(ends.join(" to ")).indent(1), sized));
        }
    }
    document.table(table);
    document
}

fn kernels(document: &mut Document, result: &Devices) {
    document.heading("Kernels");
    let mut table = Columns::of(result.kernels.iter().take(SHOWN_KERNELS))
        .column("Kernel", |it| name_cell(&it.name, 60))
        .column("Launches", |it| shown(it.launches, count_cell))
        .rounded("Time", Seconds, |it| it.time)
        .rounded("Share", Share, |it| it.share)
        .rounded("Mean", Seconds, |it| Some(it.time / it.launches? as f64))
        .table();
    if let Some(rest @ [_, ..]) = result.kernels.get(SHOWN_KERNELS..) {
        let launches = (rest.iter()).try_fold(0u64, |sum, it| sum.checked_add(it.launches?));
        table.row([
            Cell::text(format!("{} more", rest.len())),
            shown(launches, count_cell),
            time_cell(rest.iter().map(|kernel| kernel.time).sum()),
            share_cell(rest.iter().map(|kernel| kernel.share).sum()),
        ]);
    }
    match result.kernels.is_empty() {
        true => document.line("None was recorded."),
        false => document.table(table),
    }
}

fn direction(direction: Direction) -> &'static str {
    match direction {
        Direction::HostToDevice => "Host to device",
        Direction::DeviceToHost => "Device to host",
        Direction::DeviceToDevice => "Device to device",
        _ => "Unknown",
    }
}

fn transfer_row(title: Cell, transfers: &Transfers) -> [Cell; 6] {
    [
        title,
        shown(transfers.count, count_cell),
        shown(transfers.bytes, |size| Bytes.cell(size as f64)),
        shown(transfers.time, time_cell),
        shown(transfers.bandwidth, |rate| {
            Cell::number(format!("{} MB/s", amount(rate / 1e6))).measuring(Rate, rate)
        }),
        shown(transfers.overlap, share_cell),
    ]
}

/// One row for each kernel.
pub fn devices_data(result: &Devices) -> Table {
    Columns::of(&result.kernels)
        .text("kernel", |it| &it.name)
        .optional("launches", |it| it.launches)
        .number("time", |it| it.time)
        .number("share", |it| it.share)
        .table()
}

/// How each device spends the runtime, where that is known, and the longest kernels.
pub fn devices_figures(result: &Devices) -> Vec<Figure> {
    let mut figures = Vec::new();
    let devices = || result.devices.iter().take(SHOWN_DEVICES);
    let times: Option<Vec<_>> = devices()
        .map(|it| it.kernel_time.zip(it.copy_time))
        .collect();
    if let (Some(times), Some(runtime)) = (times, result.metrics.get(Key::Runtime)) {
        let labels = devices().map(|it| {
            it.rank
                .map_or(it.name.clone(), |rank| format!("rank {rank}, {}", it.name))
        });
        let idle = times.iter().map(|it| (runtime - it.0 - it.1).max(0.0));
        let bars = Bars::new("Device", labels, Axis::new("Time", Seconds))
            .series("Kernels", times.iter().map(|time| time.0))
            .series("Only copying", times.iter().map(|time| time.1))
            .series("Idle", idle)
            .color(Color::Idle)
            .horizontal();
        figures.push(Figure::new("device-time", "What the devices do", bars));
    }
    if !result.kernels.is_empty() {
        let kernels = || result.kernels.iter().take(SHOWN_KERNELS);
        let names = kernels().map(|kernel| region_name(&kernel.name, 40));
        let bars = Bars::new("Kernel", names, Axis::new("Time on all devices", Seconds))
            .series("Time", kernels().map(|kernel| kernel.time))
            .horizontal();
        figures.push(Figure::new("kernels", "The longest kernels", bars));
    }
    figures
}

//! Section 8, continued: message sizes, who talks to and waits for whom, and when.

use pop_metrics::audit::Traffic;

use super::words::{steps, time_axis};
use crate::document::Document;
use crate::figure::{Axis, Bars, Color, Figure, HeatMap, Plot};
use crate::table::{Cell, Quantity, Table};
use crate::text::{count, percent};

const BUSIEST_PAIRS: usize = 5;

pub(super) fn write(out: &mut Document, traffic: &Traffic) {
    let matrix = |name: &str, title: &str, [row, column]: [&str; 2], axis: Axis, values: &[f64]| {
        let groups = &traffic.groups;
        let map = HeatMap::new(
            (column, groups.clone()),
            (row, groups.clone()),
            axis,
            values.to_vec(),
        );
        Figure::new(name, title, map).narrow()
    };
    out.heading("Messages");
    if traffic.sizes.is_empty() {
        out.line("No point-to-point message was recorded here.");
    } else {
        sizes(out, traffic);
        let sides = ["Sender", "Receiver"];
        let (bytes, messages) = (
            Axis::new("Bytes", Quantity::Bytes),
            Axis::new("Messages", Quantity::Count),
        );
        out.figure(matrix(
            "matrix",
            "Communication matrix: bytes",
            sides,
            bytes,
            &traffic.bytes,
        ));
        out.figure(matrix(
            "matrix-messages",
            "Communication matrix: messages",
            sides,
            messages,
            &traffic.messages,
        ));
        out.table_if_any(busiest_pairs(traffic));
    }

    out.heading("Who waits for whom?");
    let groups = traffic.groups.len();
    let caused: Vec<f64> = (0..groups)
        .map(|late| traffic.waits.iter().skip(late).step_by(groups).sum())
        .collect();
    let whole: f64 = caused.iter().sum();
    match (0..groups)
        .rev()
        .max_by(|&a, &b| caused[a].total_cmp(&caused[b]))
        .filter(|_| whole > 0.0)
    {
        None => out.line("No rank waits for another."),
        Some(worst) => {
            let (name, share) = (&traffic.groups[worst], percent(caused[worst] / whole));
            let plural = if traffic.ranks_in_group[worst] > 1 {
                "s"
            } else {
                ""
            };
            out.line(format!(
                "The largest part of the waiting in MPI, {share}, is for rank{plural} {name}; an even part would be {}. \
                 A late rank may itself have waited: the delay costs below follow such chains to their start.",
                percent(1.0 / groups as f64)
            ));
            let axis = Axis::new("Waiting", Quantity::Seconds);
            let figure = matrix(
                "waits",
                "Waiting in MPI",
                ["Waiting rank", "Late rank"],
                axis.clone(),
                &traffic.waits,
            );
            out.figure(figure.caption("A dark column is a rank that many wait for."));
            let bars = Bars::new("Late rank", traffic.groups.clone(), axis)
                .series("Waiting", caused)
                .color(Color::Waiting);
            out.figure(
                Figure::new(
                    "waited-for",
                    "Waiting of all ranks, by the one that is late",
                    bars,
                )
                .narrow(),
            );
        }
    }
    over_time(out, traffic);
}

fn busiest_pairs(traffic: &Traffic) -> Table {
    let groups = &traffic.groups;
    let header = [
        "Sender",
        "Receiver",
        "Messages",
        "Sent",
        "Share",
        "Receiver waits",
    ];
    let mut table = Table::titled("pairs", "The pairs of ranks that exchange most", header)
        .caption(
            "The share is of all bytes sent. The waiting is for that sender, in any MPI call.",
        );
    let mut cells =
        Vec::from_iter((0..traffic.bytes.len()).filter(|&it| traffic.messages[it] > 0.0));
    cells.sort_by(|&a, &b| traffic.bytes[b].total_cmp(&traffic.bytes[a]));
    let whole: f64 = traffic.bytes.iter().sum();
    for cell in cells.into_iter().take(BUSIEST_PAIRS) {
        let (from, to) = (cell / groups.len(), cell % groups.len());
        table.row([
            Cell::text(&groups[from]),
            Cell::text(&groups[to]),
            Quantity::Count.cell(traffic.messages[cell]),
            Quantity::Bytes.cell(traffic.bytes[cell]),
            Cell::bar(traffic.bytes[cell] / whole),
            Quantity::Seconds.cell(traffic.waits[to * groups.len() + from]),
        ]);
    }
    table
}

fn sizes(out: &mut Document, traffic: &Traffic) {
    let sizes = &traffic.sizes;
    let (messages, bytes): (u64, f64) = (
        sizes.iter().map(|it| it.messages).sum(),
        sizes.iter().map(|it| it.bytes).sum(),
    );
    let small: u64 = sizes
        .iter()
        .filter(|it| it.from < 1024)
        .map(|it| it.messages)
        .sum();
    let size = Quantity::Bytes.readable(bytes);
    out.line(match messages {
        1 => format!("There is one point-to-point message, with {size}."),
        _ => format!(
            "All ranks together send {} point-to-point messages with {size}, on average {} each. Of these, {} are under 1 KiB, where latency counts more than bandwidth.",
            count(messages), Quantity::Bytes.readable(bytes / messages as f64), percent(small as f64 / messages as f64)
        ),
    });
    // The empty classes between and beside the used ones keep the axis even.
    let (least, most) = (
        sizes[0].from / 4,
        sizes[sizes.len() - 1].from.max(1).saturating_mul(4),
    );
    let all = [0].into_iter().chain((0..64).map(|power| 1u64 << power));
    let classes: Vec<u64> = all.filter(|from| (least..=most).contains(from)).collect();
    let mut chart =
        |name: &str, what: &str, quantity, value: fn(&pop_metrics::audit::SizeClass) -> f64| {
            let labels = classes
                .iter()
                .map(|&from| Quantity::Bytes.brief(from as f64));
            let values = classes
                .iter()
                .map(|&from| sizes.iter().find(|it| it.from == from).map_or(0.0, value));
            let bars =
                Bars::new("Size, at least", labels, Axis::new(what, quantity)).series(what, values);
            out.figure(Figure::new(name, format!("{what} by message size"), bars).narrow());
        };
    chart("message-sizes", "Messages", Quantity::Count, |it| {
        it.messages as f64
    });
    chart("message-bytes", "Bytes", Quantity::Bytes, |it| it.bytes);
}

fn over_time(out: &mut Document, traffic: &Traffic) {
    out.heading("Does it change over time?");
    let third = traffic.mpi_share.len().div_ceil(3);
    let mean = |shares: &[f64]| percent(shares.iter().sum::<f64>() / third as f64);
    let (early, late) = (
        &traffic.mpi_share[..third],
        &traffic.mpi_share[traffic.mpi_share.len() - third..],
    );
    out.line(format!(
        "MPI takes {} of a rank's time in the first third of the region, and {} in the last.",
        mean(early),
        mean(late)
    ));
    let curve = |values: &[f64]| steps(&traffic.edges, values.iter().copied());
    let plot = Plot::new(
        time_axis(),
        Axis::new("Share of a rank's time", Quantity::Share),
    )
    .curve("In MPI", curve(&traffic.mpi_share))
    .color(Color::Mpi)
    .curve("Of which waiting", curve(&traffic.waiting_share))
    .color(Color::Waiting);
    out.figure(Figure::new("mpi-over-time", "MPI over time", plot).narrow());
    if !traffic.sizes.is_empty() {
        let plot = Plot::new(time_axis(), Axis::new("Sent per second", Quantity::Bytes));
        let plot = plot.curve(
            "Point-to-point, all ranks",
            curve(&traffic.bytes_per_second),
        );
        out.figure(
            Figure::new("bytes-over-time", "Point-to-point traffic over time", plot).narrow(),
        );
    }
}

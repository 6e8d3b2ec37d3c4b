//! Section 8, continued: message sizes, who talks to and waits for whom, and when.

use compile_once::{Order, vec_of};
use pop_metrics::audit::{SizeClass, Traffic};

use super::words::{steps, time_axis};
use crate::document::{Document, Weight};
use crate::figure::{Axis, Bars, Color, Figure, HeatMap, Plot};
use crate::table::Quantity::{Bytes, Count, Seconds, Share};
use crate::table::{Cell, Columns, Table};
use crate::text::{count, counted, percent};

const BUSIEST_PAIRS: usize = 5;

pub(super) fn write(out: &mut Document, traffic: &Traffic) {
    let matrix = |[row, column]: [&str; 2], axis: Axis, values: &[f64]| {
        let side = |title| (title, traffic.groups.clone());
        HeatMap::new(side(column), side(row), axis, values.to_vec())
    };
    out.heading("Messages");
    if traffic.sizes.is_empty() {
        out.line("No point-to-point message was recorded here.");
    } else {
        sizes(out, traffic);
        let sides = ["Sender", "Receiver"];
        let map = matrix(sides, Axis::new("Bytes", Bytes), &traffic.bytes);
        out.figure(Figure::narrow("matrix", "Communication matrix: bytes", map));
        let map = matrix(sides, Axis::new("Messages", Count), &traffic.messages);
        let title = "Communication matrix: messages";
        out.figure(Figure::narrow("matrix-messages", title, map));
        out.table_if_any(busiest_pairs(traffic));
    }

    out.heading("Who waits for whom?");
    let groups = traffic.groups.len();
    let caused =
        vec_of((0..groups).map(|late| traffic.waits.iter().skip(late).step_by(groups).sum()));
    let whole: f64 = caused.iter().sum();
    let worst = (0..groups)
        .rev()
        .max_by(|&a, &b| caused[a].total_cmp(&caused[b]));
    match worst.filter(|_| whole > 0.0) {
        None => out.line("No rank waits for another."),
        Some(worst) => {
            let (name, share) = (&traffic.groups[worst], percent(caused[worst] / whole));
            let is_range = traffic.ranks_in_group[worst] > 1;
            let plural = if is_range { "s" } else { "" };
            let title = format!("{share} of the waiting in MPI is for rank{plural} {name}");
            (out.slide(Weight::Context, title).show("waits").show("waited-for")).point(format!(
                "An even part would be {}. A dark column is a rank that many wait for; it may itself have waited for another.",
                percent(1.0 / groups as f64)
            ));
            out.line(format!(
                "The largest part of the waiting in MPI, {share}, is for rank{plural} {name}; an even part would be {}. \
                 A late rank may itself have waited: the delay costs below follow such chains to their start.",
                percent(1.0 / groups as f64)
            ));
            let axis = Axis::new("Waiting", Seconds);
            let map = matrix(["Waiting rank", "Late rank"], axis, &traffic.waits);
            let figure = Figure::narrow("waits", "Waiting in MPI", map);
            out.figure(figure.caption("A dark column is a rank that many wait for."));
            let bars = Bars::single("Late rank", &traffic.groups, ("Waiting", Seconds), caused);
            let title = "Waiting of all ranks, by the one that is late";
            out.figure(Figure::narrow(
                "waited-for",
                title,
                bars.color(Color::Waiting),
            ));
        }
    }
    over_time(out, traffic);
}

fn busiest_pairs(traffic: &Traffic) -> Table {
    let groups = &traffic.groups;
    let mut cells = vec_of((0..traffic.bytes.len()).filter(|&it| traffic.messages[it] > 0.0));
    cells.order_by(|&a, &b| traffic.bytes[b].total_cmp(&traffic.bytes[a]));
    let whole: f64 = traffic.bytes.iter().sum();
    let (from, to) = (|at: usize| at / groups.len(), |at: usize| at % groups.len());
    Columns::of(cells.into_iter().take(BUSIEST_PAIRS))
        .text("Sender", |at| &groups[from(at)])
        .text("Receiver", |at| &groups[to(at)])
        .rounded("Messages", Count, |at| traffic.messages[at])
        .rounded("Sent", Bytes, |at| traffic.bytes[at])
        .column("Share", |at| Cell::bar(traffic.bytes[at] / whole))
        .rounded("Receiver waits", Seconds, |at| {
            traffic.waits[to(at) * groups.len() + from(at)]
        })
        .titled("pairs", "The pairs of ranks that exchange most")
        .caption("The share is of all bytes sent. The waiting is for that sender, in any MPI call.")
}

fn sizes(out: &mut Document, traffic: &Traffic) {
    let sizes = &traffic.sizes;
    let messages: u64 = sizes.iter().map(|it| it.messages).sum();
    let bytes: f64 = sizes.iter().map(|it| it.bytes).sum();
    let small = sizes.iter().filter(|it| it.from < 1024);
    let small: u64 = small.map(|it| it.messages).sum();
    let size = Bytes.readable(bytes);
    let text = match messages {
        1 => format!("There is one point-to-point message, with {size}."),
        _ => format!(
            "All ranks together send {} point-to-point messages with {size}, on average {} each. Of these, {} are under 1 KiB, where latency counts more than bandwidth.",
            count(messages),
            Bytes.readable(bytes / messages as f64),
            percent(small as f64 / messages as f64)
        ),
    };
    let mean = Bytes.readable(bytes / messages as f64);
    let title = format!(
        "The ranks exchange {} of {mean} on average",
        counted(messages, "point-to-point message")
    );
    out.slide(Weight::Context, title)
        .show("message-sizes")
        .show("matrix")
        .point(&text);
    out.line(text);
    // The empty classes between and beside the used ones keep the axis even.
    let least = sizes[0].from / 4;
    let most = sizes[sizes.len() - 1].from.max(1).saturating_mul(4);
    let all = [0].into_iter().chain((0..64).map(|power| 1u64 << power));
    let classes = vec_of(all.filter(|from| (least..=most).contains(from)));
    let mut chart = |name: &str, what: &str, quantity, value: fn(&SizeClass) -> f64| {
        let labels = classes.iter().map(|&from| Bytes.brief(from as f64));
        let of = |&from: &u64| sizes.iter().find(|it| it.from == from).map_or(0.0, value);
        let bars = Bars::single(
            "Size, at least",
            labels,
            (what, quantity),
            classes.iter().map(of),
        );
        out.figure(Figure::narrow(
            name,
            &format!("{what} by message size"),
            bars,
        ));
    };
    chart("message-sizes", "Messages", Count, |it| it.messages as f64);
    chart("message-bytes", "Bytes", Bytes, |it| it.bytes);
}

fn over_time(out: &mut Document, traffic: &Traffic) {
    out.heading("Does it change over time?");
    let third = traffic.mpi_share.len().div_ceil(3);
    let mean = |shares: &[f64]| percent(shares.iter().sum::<f64>() / third as f64);
    let early = mean(&traffic.mpi_share[..third]);
    let late = mean(&traffic.mpi_share[traffic.mpi_share.len() - third..]);
    out.line(format!("MPI takes {early} of a rank's time in the first third of the region, and {late} in the last."));
    let curve = |values: &[f64]| steps(&traffic.edges, values.iter().copied());
    let plot = Plot::new(time_axis(), Axis::new("Share of a rank's time", Share))
        .curve("In MPI", curve(&traffic.mpi_share))
        .color(Color::Mpi)
        .curve("Of which waiting", curve(&traffic.waiting_share))
        .color(Color::Waiting);
    out.figure(Figure::narrow("mpi-over-time", "MPI over time", plot));
    if !traffic.sizes.is_empty() {
        let plot = Plot::new(time_axis(), Axis::new("Sent per second", Bytes));
        let sent = curve(&traffic.bytes_per_second);
        let plot = plot.curve("Point-to-point, all ranks", sent);
        let title = "Point-to-point traffic over time";
        out.figure(Figure::narrow("bytes-over-time", title, plot));
    }
}

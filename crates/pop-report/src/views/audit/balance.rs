//! Section 6: who has more work than the others, where, and when.

use pop_metrics::audit::{Audit, Balance, RankLoad, RegionAudit, Shape, Spread};
use pop_metrics::{Key, Model};

use super::cells;
use super::words::{code, counted, label, largest, models, numbered};
use crate::document::{Document, Weight};
use crate::figure::{Axis, Bars, Chart, Color, Figure, Plot};
use crate::table::Quantity::{Count, Number, Seconds, Share};
use crate::table::{Cell, Columns};
use crate::text::{percent, seconds};

/// More bars than this would be too thin.
const MOST_BARS: usize = 128;
/// From this mean over the largest, a figure would show equal bars.
const EVEN: f64 = 0.98;

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    let Some(balance) = out.available("Load balance", &region.balance) else {
        return;
    };
    let run = largest(&region.series);
    if balance.ranks.len() > 1 {
        let (shape, times) = across_ranks(balance);
        let shape = format!("In {}, {shape}.", label(run));
        (out.slide(Weight::Essential, headline(&balance.across_ranks))
            .show("ranks"))
        .point(&shape)
        .point(&times);
        out.conclusion(format!("{shape} {times}"));
        let in_table = run.metrics.get(Key::LoadBalance);
        if let Some(in_table) =
            in_table.filter(|&it| percent(it) != percent(balance.across_ranks.balance))
        {
            let why = match region.series.model {
                Model::Additive => {
                    "sets the gap between the longest and the mean against the whole runtime"
                }
                Model::ProcessThread => "weighs each rank by its threads",
                _ => "compares the useful time of single threads",
            };
            let value = percent(in_table);
            out.aside(format!(
                "The load balance in the efficiency table is {value}, as it {why}."
            ));
        }
        let runtime = run.metrics.get(Key::Runtime).unwrap_or(0.0);
        out.figure_if(is_uneven(balance), ranks(balance, runtime));
    }
    regions(out, balance, run.metrics.get(Key::Runtime));
    let additive = models(region).find(|series| series.model == Model::Additive);
    let in_regions = additive.and_then(|it| largest(it).metrics.get(Key::OpenmpRegionEfficiency));
    threads_and_nodes(out, balance, in_regions.map(|efficiency| 1.0 - efficiency));
    super::resources::splits(out, region);
    if balance.ranks.len() > 1 {
        counters(out, balance);
    }
    out.heading("Does it change over time?");
    if let Some(over_time) = out.available("Balance over time", &balance.over_time) {
        let has_ranks = balance.ranks.len() > 1;
        super::drift::write(out, over_time, if has_ranks { "rank" } else { "thread" });
    }
}

fn is_uneven(balance: &Balance) -> bool {
    balance.across_ranks.shape != Shape::Even
}

fn headline(spread: &Spread) -> String {
    let (rank, excess) = (spread.busiest, percent(spread.max / spread.mean - 1.0));
    match spread.shape {
        Shape::Even if spread.mean <= 0.0 => "No rank has any work here".into(),
        Shape::Even => format!(
            "The ranks are evenly loaded: none works more than {excess} longer than the mean"
        ),
        _ => format!("Rank {rank} works {excess} longer than the average rank"),
    }
}

/// A clause on the shape, and a sentence on the times.
fn across_ranks(balance: &Balance) -> (String, String) {
    let spread = &balance.across_ranks;
    let (outliers, busiest) = (numbered("rank", &spread.outliers), spread.busiest);
    let shape = match spread.shape {
        Shape::Even => "the ranks have nearly the same total of work".into(),
        Shape::FewAbove => {
            format!("the imbalance comes from {outliers}, with far more work than all others")
        }
        Shape::FewBelow => {
            format!("the imbalance comes from {outliers}, with far less work than all others")
        }
        _ if balance.ranks.len() == 2 => "the two ranks differ in their work".into(),
        _ => "the work is spread unevenly over the ranks, with no single outlier".into(),
    };
    let [min, mean, max] = [spread.min, spread.mean, spread.max].map(seconds);
    let times = format!(
        "Rank {busiest} works longest, {max}, against a mean of {mean} and a least of {min}; the mean is {} of the longest.",
        percent(spread.balance)
    );
    (shape, times)
}

fn ranks(balance: &Balance, runtime: f64) -> Figure {
    let (ranks, axis) = (&balance.ranks, Axis::new("Time", Seconds));
    let values = |value: fn(&RankLoad) -> f64| ranks.iter().map(value);
    let title = "Time of each rank";
    if ranks.len() > MOST_BARS {
        let curve = |value| values(|it| it.rank as f64).zip(values(value));
        let plot = Plot::new(Axis::new("Rank", Count).tight(), axis)
            .curve("MPI", curve(|it| it.mpi))
            .color(Color::Mpi)
            .curve("Working", curve(|it| it.working))
            .color(Color::Computation(0));
        return Figure::new("ranks", title, plot)
            .caption("A rank that works less waits longer in MPI.");
    }
    let mut bars = Bars::new("Rank", ranks.iter().map(|it| it.rank.to_string()), axis);
    if ranks.iter().any(|it| it.parallel > 0.0) {
        bars = bars
            .series("Parallel regions", values(|it| it.parallel))
            .color(Color::Computation(0));
        bars = bars
            .series("Serial computation", values(|it| it.working - it.parallel))
            .color(Color::Computation(1));
    } else {
        bars = bars.series("Computation", values(|it| it.working));
    }
    bars = bars.series("MPI", values(|it| it.mpi)).color(Color::Mpi);
    let rest = ranks
        .iter()
        .map(|it| (runtime - it.working - it.mpi).max(0.0));
    if rest.clone().any(|rest| rest > 0.002 * runtime) {
        bars = bars.series("Rest of the runtime", rest).color(Color::Idle);
    }
    Figure::new("ranks", title, bars)
        .caption("Blue is work. A rank that works less waits longer in MPI.")
}

fn regions(out: &mut Document, balance: &Balance, runtime: Option<f64>) {
    let caption = "Useful time in a region's own code, on each rank's busiest thread. Balance is the mean over the \
         largest; the shape counts the ranks that stand apart. The time lost in threads is a rank's busiest thread less its mean one. Uneven \
         regions can offset each other in the totals, and still make ranks wait.";
    let across = |cell| match balance.ranks.len() > 1 {
        true => cell,
        false => Cell::default(),
    };
    let shape = |spread: &Spread| match spread.shape {
        Shape::Even => "even".into(),
        Shape::FewAbove => format!("{}\u{a0}high", spread.outliers.len()),
        Shape::FewBelow => format!("{}\u{a0}low", spread.outliers.len()),
        _ => "spread".into(),
    };
    let range = |ipc: &Spread| match [ipc.min, ipc.max].map(|it| format!("{it:.2}")) {
        [min, max] if min == max => min,
        [min, max] => format!("{min}\u{2013}{max}"),
    };
    if let Some(worst) = balance.regions.first() {
        let spread = &worst.across_ranks;
        let lost = spread.max - spread.mean + worst.within_ranks.unwrap_or(0.0);
        let title = format!(
            "Imbalance is largest in {}: {} between the busiest thread and the mean",
            code(&worst.code.name),
            seconds(lost)
        );
        let weight = if runtime.is_some_and(|it| lost > (1.0 - EVEN) * it) {
            Weight::Context
        } else {
            Weight::Spare
        };
        (out.slide(weight, title).show_top("uneven-regions"))
            .point("Useful time in a region's own code, on each rank's busiest thread. Balance is the mean over the longest.");
    }
    let table = Columns::of(&balance.regions)
        .column("Region", |it| cells::code(&it.code))
        .column("Mean of ranks", |it| {
            across(Seconds.cell(it.across_ranks.mean))
        })
        .rounded("Longest", Seconds, |it| it.across_ranks.max)
        .column("On rank", |it| {
            across(Cell::number(it.across_ranks.busiest))
        })
        .column("Balance", |it| across(Share.cell(it.across_ranks.balance)))
        .column("Shape", |it| across(Cell::text(shape(&it.across_ranks))))
        .detail()
        .column("Lost in threads", |it| {
            (it.within_ranks).map_or_else(Cell::default, |it| Seconds.cell(it))
        })
        .column("Instruction balance", |it| {
            across(Share.cell(it.instruction_balance))
        })
        .detail()
        .optional("IPC", |it| it.ipc.as_ref().map(range))
        .detail()
        .column("Source", |it| cells::source(&it.code))
        .detail()
        .titled("uneven-regions", "The most uneven regions")
        .caption(caption);
    out.table_if_any(table.without_empty_columns());
}

fn threads_and_nodes(out: &mut Document, balance: &Balance, lost_in_regions: Option<f64>) {
    let (threads, nodes) = (&balance.threads, &balance.nodes);
    if threads.len() == 1 && nodes.len() == 1 {
        return out.aside("All ranks ran on one node, with one thread each.");
    }
    out.heading("Threads and nodes");
    let (mut sentences, mut figures) = (Vec::new(), Vec::new());
    if threads.len() > 1 {
        let (least, most) = threads.iter().fold((f64::MAX, 0f64), |range, &it| {
            (range.0.min(it), range.1.max(it))
        });
        let busiest = threads.iter().position(|&it| it == most).unwrap_or(0);
        sentences.push(format!(
            "Within a rank, thread {busiest} computes most: {} on average, against {} for the least busy one. Thread 0 also runs the serial code.",
            seconds(most), seconds(least)
        ));
        sentences.extend(lost_in_regions.filter(|&lost| lost > 0.01).map(|lost| format!("Inside parallel regions, {} of all threads' time is lost; even totals hide such waiting if the slowest thread changes from pass to pass.", percent(lost))));
        let labels = (0..threads.len()).map(|number| number.to_string());
        let bars = Bars::single("Thread", labels, ("Useful time", Seconds), threads.clone());
        let figure = Figure::narrow("threads", "Useful time by thread, mean over ranks", bars);
        let mean = threads.iter().sum::<f64>() / threads.len() as f64;
        figures.push((mean < EVEN * most, figure));
        if mean > 0.0 {
            let excess = percent(most / mean - 1.0);
            let title = format!(
                "Within a rank, thread {busiest} computes most: {excess} more than the mean thread"
            );
            let weight = if balance.ranks.len() > 1 {
                Weight::Spare
            } else {
                Weight::Essential
            };
            out.slide(weight, title)
                .show("threads")
                .points(sentences.clone());
        }
    }
    if nodes.len() > 1 {
        let spread = &balance.across_nodes;
        let busiest = code(&nodes[spread.busiest as usize].0);
        sentences.push(match spread.shape {
            Shape::Even => format!("The {} are evenly loaded.", counted(nodes.len(), "node")),
            _ => format!("Of the {}, {busiest} is busiest: its ranks work {} on average, against {} on the mean node.", counted(nodes.len(), "node"), seconds(spread.max), seconds(spread.mean)),
        });
        let axis = Axis::new("Working time", Seconds);
        let chart: Chart = match nodes.len() > MOST_BARS {
            true => Plot::new(Axis::new("Node", Count).tight(), axis)
                .curve(
                    "Working time",
                    (0..).map(f64::from).zip(nodes.iter().map(|it| it.1)),
                )
                .into(),
            false => Bars::new("Node", nodes.iter().map(|it| it.0.as_str()), axis)
                .series("Working time", nodes.iter().map(|it| it.1))
                .into(),
        };
        let figure = Figure::narrow("nodes", "Working time by node, mean over its ranks", chart);
        figures.push((spread.shape != Shape::Even, figure));
    } else {
        sentences.push("The run used one node.".into());
    }
    out.line(sentences.join(" "));
    for (is_uneven, figure) in figures {
        out.figure_if(is_uneven, figure);
    }
}

fn counters(out: &mut Document, balance: &Balance) {
    if is_uneven(balance) {
        out.heading("More work, or slower work?");
    }
    let (Some(instructions), Some(ipc)) = (&balance.instructions, &balance.ipc) else {
        if !is_uneven(balance) {
            return;
        }
        let reason = "it needs sound counts of instructions and cycles; add a run with PAPI_TOT_INS and PAPI_TOT_CYC";
        return out.missing("The comparison of the ranks' instructions and IPC", reason);
    };
    let mut ranks = balance.ranks.iter().filter(|_| is_uneven(balance));
    let busiest = ranks.find(|it| it.rank == balance.across_ranks.busiest);
    if let Some((rank, own, own_ipc)) =
        busiest.and_then(|it| Some((it.rank, it.instructions?, it.ipc?)))
    {
        let (more, faster) = (own / instructions.mean - 1.0, own_ipc / ipc.mean - 1.0);
        let excess = balance.across_ranks.max / balance.across_ranks.mean - 1.0;
        let cause = match (more > excess / 3.0, -faster > excess / 3.0) {
            (true, true) if more > -faster => " So it mainly has more work.",
            (true, true) => " So it is mainly slower.",
            (true, false) => " So it has more work, rather than being slower.",
            (false, true) => " So it is slower, rather than having more work.",
            (false, false) => {
                " Neither explains its extra time, which points to serial code, I/O or a slower clock."
            }
        };
        let against = |change: f64| {
            let side = if change < 0.0 { "below" } else { "above" };
            format!("{} {side}", percent(change.abs()))
        };
        out.line(format!(
            "The instructions of rank {rank}, which works longest, are {} the mean, and its instructions per cycle (IPC) are {} it.{cause}",
            against(more), against(faster)
        ));
    }
    let mut chart = |name: &str, title: &str, quantity, value: fn(&RankLoad) -> Option<f64>| {
        let (axis, ranks) = (Axis::new(title, quantity), &balance.ranks);
        let values = ranks.iter().map(|it| value(it).unwrap_or(f64::NAN));
        let chart: Chart = match ranks.len() > MOST_BARS / 2 {
            true => Plot::new(Axis::new("Rank", Count).tight(), axis)
                .curve(title, ranks.iter().map(|it| it.rank as f64).zip(values))
                .into(),
            false => Bars::new("Rank", ranks.iter().map(|it| it.rank.to_string()), axis)
                .series(title, values)
                .into(),
        };
        let figure = Figure::narrow(name, &format!("{title} by rank"), chart);
        out.figure_if(is_uneven(balance), figure);
    };
    chart("instructions", "Instructions", Count, |it| it.instructions);
    chart("ipc", "IPC", Number, |it| it.ipc);
}

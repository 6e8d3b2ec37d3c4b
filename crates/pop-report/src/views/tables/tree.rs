//! The call tree and the flat profile.

use pop_metrics::cube_io::{Remedy, Value};
use pop_metrics::inspect::{CallTree, FlatProfile};

use super::{Decimals, LONGEST_NAME, say_hidden, titled, with_unit};
use crate::document::Document;
use crate::table::{Cell, Table, Tone};
use crate::text::{count, percent, region_name};

/// Deeper call paths show their depth as a number, so that lines stay short.
const DEEPEST_INDENT: usize = 30;
const MAXIMUM: &str = "Maximum is the largest value on one thread, which On names as rank.thread.";

fn share(share: Option<f64>) -> Cell {
    Cell::number(share.map_or("-".into(), percent))
}

fn thread(thread: Option<(u32, u32)>) -> Cell {
    Cell::optional(thread.map(|(rank, number)| format!("{rank}.{number}")))
}

fn name(name: String, own_share: Option<f64>) -> Cell {
    let is_hot = own_share.is_some_and(|share| share.abs() >= 0.1);
    Cell::text(name).tone(if is_hot { Tone::Strong } else { Tone::Plain })
}

/// A table without the columns that are switched off.
fn some_columns<const N: usize>(
    columns: [(&str, bool); N],
    rows: impl Iterator<Item = [Cell; N]>,
) -> Table {
    let mut table = Table::new(columns.iter().filter(|it| it.1).map(|it| it.0));
    for row in rows {
        table.row(
            row.into_iter()
                .zip(columns)
                .filter(|it| it.1.1)
                .map(|it| it.0),
        );
    }
    table
}

/// The indented call paths with their values.
pub fn call_tree(tree: &CallTree) -> Document {
    let title = format!("{}, over all threads", with_unit(&tree.metric, &tree.unit));
    let mut document = titled(title, tree.focus.as_deref());
    let lines = || tree.call_paths.iter();
    let sums =
        Decimals::of(lines().flat_map(|it| [&it.inclusive, &it.exclusive].map(Value::to_f64)));
    let maxima = Decimals::of(lines().filter_map(|it| it.maximum));
    let number = |decimals: Decimals, value: &Value| match *value {
        Value::Signed(number @ 0..) => Cell::number(count(number.unsigned_abs())),
        Value::Unsigned(number) => Cell::number(count(number)),
        _ => decimals.cell(value.to_f64()),
    };
    let has_maxima = lines().any(|it| it.maximum.is_some());
    let columns = [
        ("Share", true),
        ("Inclusive", true),
        ("Exclusive", true),
        ("Maximum", has_maxima),
        ("On", has_maxima),
        ("Visits", lines().any(|it| it.visits.is_some())),
        ("Call path", true),
    ];
    let rows = lines().map(|line| {
        let mut text = region_name(&line.readable_name, LONGEST_NAME);
        if line.depth > DEEPEST_INDENT {
            text = format!("[{}] {text}", line.depth);
        }
        let own_share = line
            .share
            .map(|_| line.exclusive.to_f64() / tree.total.to_f64());
        [
            share(line.share),
            number(sums, &line.inclusive),
            number(sums, &line.exclusive),
            maxima.cell(line.maximum),
            thread(line.maximum_on),
            (line.visits.as_ref()).map_or_else(Cell::default, |it| number(Decimals(0), it)),
            name(text, own_share).indent(line.depth.min(DEEPEST_INDENT)),
        ]
    });
    document.table(some_columns(columns, rows));
    if has_maxima {
        document.line(MAXIMUM.replace("largest", "largest inclusive"));
    }
    let remedy = Remedy::AllCallPaths;
    say_hidden(&mut document, "call paths", tree.hidden_call_paths, remedy);
    document.with_data(call_tree_data(tree))
}

/// A row for each call path, with the JSON keys as columns and every digit.
fn call_tree_data(tree: &CallTree) -> Table {
    let [inclusive, exclusive, maximum] =
        ["inclusive", "exclusive", "maximum"].map(|it| with_unit(it, &tree.unit));
    let mut table = Table::new([
        "cnode",
        "depth",
        "region",
        "readable_name",
        &inclusive,
        &exclusive,
        "share",
        &maximum,
        "maximum_rank",
        "maximum_thread",
        "visits",
    ]);
    for line in &tree.call_paths {
        table.row([
            Cell::number(line.cnode),
            Cell::number(line.depth),
            Cell::text(&line.region),
            Cell::text(&line.readable_name),
            Cell::number(&line.inclusive),
            Cell::number(&line.exclusive),
            Cell::optional(line.share),
            Cell::optional(line.maximum),
            Cell::optional(line.maximum_on.map(|it| it.0)),
            Cell::optional(line.maximum_on.map(|it| it.1)),
            Cell::optional(line.visits.as_ref()),
        ]);
    }
    table
}

/// The regions, the largest own value first.
pub fn flat_profile(flat: &FlatProfile) -> Document {
    let title = format!(
        "{} by region, over all threads",
        with_unit(&flat.metric, &flat.unit)
    );
    let mut document = titled(title, flat.focus.as_deref());
    let regions = || flat.regions.iter();
    let sums = Decimals::of(regions().flat_map(|it| [it.inclusive, it.exclusive]));
    let maxima = Decimals::of(regions().map(|it| it.maximum));
    let columns = [
        ("Share", true),
        ("Exclusive", true),
        ("Inclusive", true),
        ("Maximum", true),
        ("On", true),
        ("Visits", regions().any(|it| it.visits.is_some())),
        ("Region", true),
    ];
    let rows = regions().map(|it| {
        [
            share(it.share),
            sums.cell(it.exclusive),
            sums.cell(it.inclusive),
            maxima.cell(it.maximum),
            thread(it.maximum_on),
            Decimals(0).cell(it.visits),
            name(region_name(&it.readable_name, LONGEST_NAME), it.share),
        ]
    });
    document.table(some_columns(columns, rows));
    document.line(MAXIMUM.replace("largest", "largest exclusive"));
    say_hidden(
        &mut document,
        "regions",
        flat.hidden_regions,
        Remedy::AllRegions,
    );
    document.with_data(flat_profile_data(flat))
}

/// A row for each region, with the JSON keys as columns and every digit.
fn flat_profile_data(flat: &FlatProfile) -> Table {
    let [inclusive, exclusive, maximum] =
        ["inclusive", "exclusive", "maximum"].map(|it| with_unit(it, &flat.unit));
    let mut table = Table::new([
        "region",
        "readable_name",
        "file",
        "line",
        &exclusive,
        &inclusive,
        "share",
        &maximum,
        "maximum_rank",
        "maximum_thread",
        "visits",
    ]);
    for it in &flat.regions {
        table.row([
            Cell::text(&it.region),
            Cell::text(&it.readable_name),
            Cell::text(it.file.as_deref().unwrap_or_default()),
            Cell::optional(it.line),
            Cell::number(it.exclusive),
            Cell::number(it.inclusive),
            Cell::optional(it.share),
            Cell::number(it.maximum),
            Cell::optional(it.maximum_on.map(|it| it.0)),
            Cell::optional(it.maximum_on.map(|it| it.1)),
            Cell::optional(it.visits),
        ]);
    }
    table
}

//! The call tree and the flat profile.

use pop_metrics::cube_io::{Remedy, Value};
use pop_metrics::inspect::{CallTree, FlatProfile, TreeLine};

use super::{Decimals, LONGEST_NAME, titled, with_unit};
use crate::document::Document;
use crate::table::{Cell, Columns, Table, Tone};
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
    let has_visits = lines().any(|it| it.visits.is_some());
    let call_path = |line: &TreeLine| {
        let mut text = region_name(&line.readable_name, LONGEST_NAME);
        if line.depth > DEEPEST_INDENT {
            text = format!("[{}] {text}", line.depth);
        }
        let own_share = line.exclusive.to_f64() / tree.total.to_f64();
        name(text, line.share.and(Some(own_share))).indent(line.depth.min(DEEPEST_INDENT))
    };
    let columns = Columns::of(lines())
        .column("Share", |it| share(it.share))
        .column("Inclusive", |it| number(sums, &it.inclusive))
        .column("Exclusive", |it| number(sums, &it.exclusive))
        .column_if(has_maxima, "Maximum", |it| maxima.cell(it.maximum))
        .column_if(has_maxima, "On", |it| thread(it.maximum_on))
        .column_if(has_visits, "Visits", |it| {
            (it.visits.as_ref()).map_or_else(Cell::default, |it| number(Decimals(0), it))
        });
    document.table(columns.column("Call path", call_path).table());
    if has_maxima {
        document.line(MAXIMUM.replace("largest", "largest inclusive"));
    }
    document.hidden("call paths", tree.hidden_call_paths, Remedy::AllCallPaths);
    document.with_data(call_tree_data(tree))
}

/// A row for each call path, with the JSON keys as columns and every digit.
fn call_tree_data(tree: &CallTree) -> Table {
    Columns::of(&tree.call_paths)
        .number("cnode", |it| it.cnode)
        .number("depth", |it| it.depth)
        .text("region", |it| &it.region)
        .text("readable_name", |it| &it.readable_name)
        .number(&with_unit("inclusive", &tree.unit), |it| &it.inclusive)
        .number(&with_unit("exclusive", &tree.unit), |it| &it.exclusive)
        .optional("share", |it| it.share)
        .optional(&with_unit("maximum", &tree.unit), |it| it.maximum)
        .optional("maximum_rank", |it| Some(it.maximum_on?.0))
        .optional("maximum_thread", |it| Some(it.maximum_on?.1))
        .optional("visits", |it| it.visits.as_ref())
        .table()
}

/// The regions, the largest own value first.
pub fn flat_profile(flat: &FlatProfile) -> Document {
    let metric = with_unit(&flat.metric, &flat.unit);
    let title = format!("{metric} by region, over all threads");
    let mut document = titled(title, flat.focus.as_deref());
    let regions = || flat.regions.iter();
    let sums = Decimals::of(regions().flat_map(|it| [it.inclusive, it.exclusive]));
    let maxima = Decimals::of(regions().map(|it| it.maximum));
    let has_visits = regions().any(|it| it.visits.is_some());
    let columns = Columns::of(regions())
        .column("Share", |it| share(it.share))
        .column("Exclusive", |it| sums.cell(it.exclusive))
        .column("Inclusive", |it| sums.cell(it.inclusive))
        .column("Maximum", |it| maxima.cell(it.maximum))
        .column("On", |it| thread(it.maximum_on))
        .column_if(has_visits, "Visits", |it| Decimals(0).cell(it.visits))
        .column("Region", |it| {
            name(region_name(&it.readable_name, LONGEST_NAME), it.share)
        });
    document.table(columns.table());
    document.line(MAXIMUM.replace("largest", "largest exclusive"));
    document.hidden("regions", flat.hidden_regions, Remedy::AllRegions);
    document.with_data(flat_profile_data(flat))
}

/// A row for each region, with the JSON keys as columns and every digit.
fn flat_profile_data(flat: &FlatProfile) -> Table {
    Columns::of(&flat.regions)
        .text("region", |it| &it.region)
        .text("readable_name", |it| &it.readable_name)
        .text("file", |it| it.file.as_deref().unwrap_or_default())
        .optional("line", |it| it.line)
        .number(&with_unit("exclusive", &flat.unit), |it| it.exclusive)
        .number(&with_unit("inclusive", &flat.unit), |it| it.inclusive)
        .optional("share", |it| it.share)
        .number(&with_unit("maximum", &flat.unit), |it| it.maximum)
        .optional("maximum_rank", |it| Some(it.maximum_on?.0))
        .optional("maximum_thread", |it| Some(it.maximum_on?.1))
        .optional("visits", |it| it.visits)
        .table()
}

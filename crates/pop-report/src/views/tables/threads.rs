//! Metrics by rank or by thread.

use pop_metrics::inspect::{Column, ThreadTable};

use super::{Decimals, titled, with_unit};
use crate::document::Document;
use crate::table::{Cell, Table, Tone};

fn titles(table: &ThreadTable) -> impl Iterator<Item = String> {
    (table.metrics.iter()).map(|it| with_unit(&it.metric, &it.unit))
}

/// A row for each rank or thread, and then how the values are spread.
pub fn thread_table(result: &ThreadTable) -> Document {
    let by_thread = result.rows.iter().any(|row| row.thread.is_some());
    let title = format!(
        "{} values {}",
        if result.inclusive {
            "Inclusive"
        } else {
            "Exclusive"
        },
        if by_thread {
            "by thread"
        } else {
            "by rank, over its threads"
        }
    );
    let mut document = titled(title, result.focus.as_deref());
    let first = if by_thread { "Rank.thread" } else { "Rank" };
    let header = [first.into()].into_iter().chain(titles(result));
    let mut table = Table::new(header.chain(["Node".into()]));
    let of_column = |at: usize| Decimals::of(result.rows.iter().filter_map(|it| it.values[at]));
    let decimals = Vec::from_iter((0..result.metrics.len()).map(of_column));
    for row in &result.rows {
        let rank = row.rank.map(|rank| rank.to_string()).unwrap_or_default();
        let name = match (&row.device, row.thread) {
            (Some(device), _) => format!("{rank} {device}").trim_start().into(),
            (None, Some(thread)) => format!("{rank}.{thread}"),
            (None, None) => rank,
        };
        let values = decimals.iter().zip(&row.values).map(|it| it.0.cell(*it.1));
        let node = Cell::text(&row.node).tone(Tone::Faint);
        table.row([Cell::text(name)].into_iter().chain(values).chain([node]));
    }
    let mut sum_up = |title: &str, value: fn(&Column) -> Option<f64>| {
        let values = (decimals.iter().zip(&result.metrics)).map(|it| it.0.cell(value(it.1)));
        table.row(
            [Cell::text(title).tone(Tone::Strong)]
                .into_iter()
                .chain(values),
        );
    };
    if result.rows.iter().filter(|it| it.device.is_none()).count() > 1 {
        sum_up("Minimum", |it| it.minimum);
        sum_up("Mean", |it| it.mean);
        sum_up("Maximum", |it| it.maximum);
    }
    document.table(table);
    document.with_data(thread_table_data(result))
}

/// A row for each rank or thread, with every digit.
fn thread_table_data(result: &ThreadTable) -> Table {
    let about = ["rank", "thread", "device", "node"].map(String::from);
    let mut table = Table::new(about.into_iter().chain(titles(result)));
    for row in &result.rows {
        let about = [
            Cell::optional(row.rank),
            Cell::optional(row.thread),
            Cell::text(row.device.as_deref().unwrap_or_default()),
            Cell::text(&row.node),
        ];
        table.row(
            about
                .into_iter()
                .chain(row.values.iter().copied().map(Cell::optional)),
        );
    }
    table
}

//! Metrics by rank or by thread.

use compile_once::vec_of;
use pop_metrics::inspect::{Column, ThreadTable};

use super::{Decimals, titled, with_unit};
use crate::document::Document;
use crate::table::{Cell, Columns, Table, Tone};

fn titles(table: &ThreadTable) -> impl Iterator<Item = String> {
    (table.metrics.iter()).map(|it| with_unit(&it.metric, &it.unit))
}

/// A row for each rank or thread, and then how the values are spread.
pub fn thread_table(result: &ThreadTable) -> Document {
    let by_thread = result.rows.iter().any(|row| row.thread.is_some());
    let scope = match result.inclusive {
        true => "Inclusive",
        false => "Exclusive",
    };
    let (first, by) = match by_thread {
        true => ("Rank.thread", "thread"),
        false => ("Rank", "rank, over its threads"),
    };
    let mut document = titled(format!("{scope} values by {by}"), result.focus.as_deref());
    let mut table = Table::new([first]).and(titles(result)).and(["Node"]);
    let of_column = |at: usize| Decimals::of(result.rows.iter().filter_map(|it| it.values[at]));
    let decimals = vec_of((0..result.metrics.len()).map(of_column));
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
        table.titled_row(Cell::text(title).tone(Tone::Strong), values);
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
    Columns::of(&result.rows)
        .optional("rank", |row| row.rank)
        .optional("thread", |row| row.thread)
        .text("device", |row| row.device.as_deref().unwrap_or_default())
        .text("node", |row| &row.node)
        .each(titles(result), |row, at| Cell::optional(row.values[at]))
        .table()
}

//! Regions, call paths or wait states, with a column for each run.

use compile_once::vec_of;
use pop_metrics::Remedy;
use pop_metrics::inspect::{Over, Rows, RunTable};

use super::{Decimals, titled, with_unit};
use crate::document::Document;
use crate::table::{Cell, Columns, Table, Tone};
use crate::text::{call_path, percent, region_name, run_label};

const LONGEST_NAME: usize = 64;

fn subject(result: &RunTable) -> &'static str {
    match result.by {
        Rows::CallPaths => "Call path",
        Rows::WaitStates => "Wait state",
        _ => "Region",
    }
}

/// What the values are.
pub(crate) fn run_table_caption(result: &RunTable) -> String {
    let what = match (result.by, result.inclusive) {
        (Rows::WaitStates, _) => "Waiting",
        (_, true) => "Values include all that is called, and are",
        (_, false) => "Values leave out what is called, and are",
    };
    let whose = match result.over {
        Over::Master => "those of a rank's master thread, on average",
        Over::Mean => "those of a thread, on average",
        _ => "summed over all threads",
    };
    match result.by {
        Rows::WaitStates => format!("{what} times are {whose}."),
        _ => format!("{what} {whose}."),
    }
}

fn rows(result: &RunTable) -> Table {
    let is_pair = result.runs.len() == 2;
    let runs = result.runs.iter().map(|label| run_label(label));
    let changes = ["Change", "Relative"].into_iter().filter(|_| is_pair);
    let mut table = Table::new([subject(result)]).and(runs).and(changes);
    let all = result.rows.iter().flat_map(|it| it.values.iter().flatten());
    let decimals = Decimals::of(all.chain(&result.totals).copied());
    let mut add = |name: Cell, values: Vec<Option<f64>>, change: Option<f64>| {
        let signed = |text: String| match text.contains(|digit| ('1'..='9').contains(&digit)) {
            true if !text.starts_with('-') => format!("+{text}"),
            _ => text,
        };
        let relative = change.zip(values[0].filter(|&first| first > 0.0));
        let changes = [
            change.map(|change| decimals.text(change)),
            relative.map(|(change, first)| percent(change / first)),
        ];
        table.titled_row(name, values.iter().map(|&value| decimals.cell(value)));
        if is_pair {
            table.append(changes.map(|it| Cell::optional(it.map(signed))));
        }
    };
    for row in &result.rows {
        let name = match result.by {
            Rows::CallPaths => call_path(&row.key, &row.name, LONGEST_NAME),
            _ => region_name(&row.name, LONGEST_NAME),
        };
        add(Cell::text(name), row.values.clone(), row.change);
    }
    let totals = &result.totals;
    let change = totals.first().zip(totals.last()).map(|it| it.1 - it.0);
    let name = Cell::text("Total").tone(Tone::Strong);
    add(name, vec_of(totals.iter().copied().map(Some)), change);
    table
}

/// A row for each region, call path or wait state. Two runs also get their difference.
pub fn run_table(result: &RunTable) -> Document {
    let metric = with_unit(result.metric.as_deref().unwrap_or("time"), &result.unit);
    let title = format!("{metric} by {}", subject(result).to_lowercase());
    let mut document = titled(title, result.focus.as_deref());
    document.table(rows(result));
    document.line(run_table_caption(result));
    document.hidden("rows", result.hidden_rows, Remedy::AllRegions);
    document.with_data(run_table_data(result))
}

/// A row for each region, call path or wait state, with every digit.
fn run_table_data(result: &RunTable) -> Table {
    let runs = result.runs.iter().map(|it| with_unit(it, &result.unit));
    Columns::of(&result.rows)
        .text("name", |row| &row.name)
        .text("key", |row| &row.key)
        .each(runs, |row, run| Cell::optional(row.values[run]))
        .optional(&with_unit("change", &result.unit), |row| row.change)
        .table()
}

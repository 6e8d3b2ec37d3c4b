//! What happens inside the computation: phases, folding, devices and tasks.

mod devices;
mod folding;
mod phases;
mod tasks;

pub(crate) use devices::EFFICIENCIES as DEVICE_EFFICIENCIES;
pub use devices::{devices, devices_data, devices_figures};
pub(super) use folding::folding_text;
pub use folding::{folding, folding_data, folding_figures};
pub(super) use phases::phases_text;
pub use phases::{phases, phases_data, phases_figures};
pub use tasks::{tasks, tasks_data, tasks_figures};

use crate::document::Document;
use crate::table::Cell;
use crate::table::Quantity::{Count, Number, Seconds, Share};
use crate::text::region_name;

/// The one line for an input that lacks what is needed.
fn only_line(subject: &str, missing: &str) -> Document {
    let mut document = Document::default();
    document.line(format!("{subject}: {missing}"));
    document
}

/// A value for reading, or `n/a`.
fn shown<T>(value: Option<T>, show: impl FnOnce(T) -> Cell) -> Cell {
    value.map_or_else(Cell::unknown, show)
}

fn time_cell(value: f64) -> Cell {
    Seconds.cell(value)
}

fn share_cell(value: f64) -> Cell {
    Share.cell(value)
}

fn count_cell(value: u64) -> Cell {
    Cell::number(crate::text::count(value)).measuring(Count, value as f64)
}

fn amount_cell(value: f64) -> Cell {
    Cell::number(amount(value)).measuring(Number, value)
}

fn ipc_cell(value: f64) -> Cell {
    Cell::number(format!("{value:.2}")).measuring(Number, value)
}

fn name_cell(name: &str, limit: usize) -> Cell {
    Cell::text(region_name(name, limit)).exactly(pop_metrics::words::demangled(name))
}

/// Three significant digits, with an exponent where that is shorter.
fn amount(value: f64) -> String {
    match value.abs() {
        0.0 | 100.0..1e5 => format!("{value:.0}"),
        10.0..100.0 => format!("{value:.1}"),
        0.1..10.0 => format!("{value:.2}"),
        _ => format!("{value:.2e}"),
    }
}

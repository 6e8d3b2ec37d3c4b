//! Any metric by call path, region, thread or run, and the busiest pairs of ranks.

mod pairs;
mod runs;
mod threads;
mod tree;

pub use pairs::rank_pairs;
pub use runs::run_table;
pub(crate) use runs::run_table_caption;
pub use threads::thread_table;
pub use tree::{call_tree, flat_profile};

use pop_metrics::{Message, Remedy};

use crate::document::Document;
use crate::table::{Cell, Tone};
use crate::text::count;

const LONGEST_NAME: usize = 100;

fn titled(title: String, focus: Option<&str>) -> Document {
    let mut document = Document::headed(title);
    if let Some(focus) = focus {
        document.line(format!("Focus: {}", pop_metrics::words::demangled(focus)));
    }
    document
}

/// A metric's name with its unit, which counts do not have.
fn with_unit(name: &str, unit: &str) -> String {
    match unit {
        "" | "#" | "occ" => name.into(),
        _ => format!("{name} ({unit})"),
    }
}

/// Rounds the values of a column alike, so that their digits line up.
#[derive(Clone, Copy)]
struct Decimals(usize);

impl Decimals {
    /// None for whole numbers, else five significant digits for the largest.
    fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let (mut largest, mut are_whole) = (0f64, true);
        for value in values.into_iter().filter(|it| it.abs() < f64::MAX) {
            (largest, are_whole) = (largest.max(value.abs()), are_whole && value.fract() == 0.0);
        }
        match are_whole {
            true => Self(0),
            false => Self((4.0 - largest.log10().floor()).clamp(0.0, 9.0) as usize),
        }
    }

    fn text(self, value: f64) -> String {
        let size = match self.0 {
            _ if value.abs() >= 1e19 => format!("{:.4e}", value.abs()),
            0 => count(value.abs().round() as u64),
            decimals => format!("{:.decimals$}", value.abs()),
        };
        let is_negative = value < 0.0 && size.contains(|digit| ('1'..='9').contains(&digit));
        format!("{}{size}", if is_negative { "-" } else { "" })
    }

    fn cell(self, value: impl Into<Option<f64>>) -> Cell {
        match value.into().filter(|value| value.abs() < f64::MAX) {
            Some(value) => Cell::number(self.text(value)),
            None => Cell::number("-").tone(Tone::Faint),
        }
    }
}

impl Document {
    /// Says how many rows are left out, if any are, and how to see them.
    fn hidden(&mut self, what: &str, hidden: usize, remedy: Remedy) {
        if hidden > 0 {
            let message = Message::from(format!("Hidden {what}: {}.", count(hidden as u64)));
            self.line(message.remedy(remedy).to_string());
        }
    }
}

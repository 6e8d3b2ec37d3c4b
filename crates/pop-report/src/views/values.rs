//! Metric values as table cells.

use compile_once::vec_of;
use pop_feedback::numbers::decimal;
use pop_metrics::{GOOD_EFFICIENCY, Key, Scaling, Series, Unit, Value};

use crate::document::{Document, Role};
use crate::table::Quantity::{Bytes, Energy, Number, Power, Rate, Seconds, Share};
use crate::table::{Cell, Quantity, Tone};
use crate::text::{count, percent, seconds};

/// Why an efficiency that is no scaling can lie above 100 %.
fn why_above_one(key: Key) -> Option<&'static str> {
    match key {
        Key::OpenmpParallelEfficiency
        | Key::OpenmpLoadBalance
        | Key::OpenmpCommunicationEfficiency => {
            Some("an OpenMP factor is the hybrid one divided by MPI's, which can exceed 100%")
        }
        Key::ThreadEfficiency | Key::OpenmpRegionEfficiency => Some(
            "this lies inside a parallel region, and workers spend longer in it than their master",
        ),
        _ => None,
    }
}

/// The efficiencies of a series as a tree, each with its depth and title.
pub(crate) fn efficiency_tree(series: &Series) -> Vec<(usize, Key, String)> {
    use Key::*;
    let model = series.model.tree();
    let last_factor = model.iter().rposition(|&(depth, _)| depth > 0);
    let mut tree = model[..last_factor.map_or(0, |last| last + 1)].to_vec();
    let is_global = (series.runs.iter()).any(|it| it.metrics.value(GlobalEfficiency).is_some());
    if is_global && series.scaling != Scaling::Versions {
        tree.iter_mut().for_each(|(depth, _)| *depth += 1);
        tree.insert(0, (0, GlobalEfficiency));
        tree.push((1, ComputationScaling));
        tree.extend([InstructionScaling, IpcScaling, FrequencyScaling].map(|key| (2, key)));
    }
    vec_of(
        tree.into_iter()
            .map(|(depth, key)| (depth, key, key.title().into())),
    )
}

/// A number rounded for reading.
pub(crate) fn readable(unit: Unit, value: f64) -> String {
    match unit {
        Unit::Efficiency | Unit::Share => percent(value),
        Unit::Seconds => seconds(value),
        Unit::Count if value < 1e6 => count(value as u64),
        Unit::Count => format!("{value:.3e}"),
        // As data sheets give the peak.
        Unit::BytesPerSecond => decimal(value, "B/s"),
        Unit::Bytes | Unit::Joules | Unit::Watts => quantity(unit).readable(value),
        _ => format!("{value:.2}"),
    }
}

/// A value with every digit, or an empty cell.
pub(crate) fn exact(value: Option<&Value>) -> Cell {
    match value {
        Some(Value::Count(count)) => Cell::number(count),
        Some(Value::Real(number)) => Cell::number(number),
        _ => Cell::default(),
    }
}

pub(crate) fn quantity(unit: Unit) -> Quantity {
    match unit {
        Unit::Efficiency | Unit::Share => Share,
        Unit::Seconds => Seconds,
        Unit::Bytes => Bytes,
        Unit::BytesPerSecond => Rate,
        Unit::Joules => Energy,
        Unit::Watts => Power,
        _ => Number,
    }
}

/// The notes under a table, each given once however many cells point to it.
#[derive(Default)]
pub(crate) struct Footnotes(Vec<String>);

impl Footnotes {
    /// A value for reading: efficiencies in colour, and what is unknown with its reason.
    pub fn cell(&mut self, key: Key, value: Option<&Value>) -> Cell {
        let mut cell = self.unnamed_cell(key, value);
        cell.key = Some(key.name());
        cell
    }

    fn unnamed_cell(&mut self, key: Key, value: Option<&Value>) -> Cell {
        let Some(value) = value else {
            return Cell::default().measuring(quantity(key.unit()), f64::NAN);
        };
        let Some(number) = value.number() else {
            let mark = self.mark(&value.reason().map(ToString::to_string).unwrap_or_default());
            return Cell::number(format!("{mark} n/a"))
                .tone(Tone::Faint)
                .measuring(quantity(key.unit()), f64::NAN);
        };
        let mut text = readable(key.unit(), number);
        if let Some(note) = why_above_one(key).filter(|_| number >= 1.0005) {
            text = format!("{} {text}", self.mark(note));
        }
        Cell::number(text)
            .measuring(quantity(key.unit()), number)
            .tone(match key.unit() {
                Unit::Efficiency => Tone::rating(Some(number), GOOD_EFFICIENCY),
                _ => Tone::Plain,
            })
    }

    fn mark(&mut self, note: &str) -> String {
        let position = self.0.iter().take_while(|known| *known != note).count();
        if position == self.0.len() {
            self.0.push(note.to_owned());
        }
        format!("[{}]", position + 1)
    }

    pub fn add_to(self, document: &mut Document, role: Role) {
        for (number, note) in (1..).zip(self.0) {
            document.paragraph(role, format!("[{number}] {note}"));
        }
    }
}

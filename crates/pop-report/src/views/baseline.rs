//! What changed since a baseline.

use pop_metrics::{Assessment, Comparison, Key, RegionChange, Unit};

use crate::document::Document;
use crate::table::Quantity::Seconds;
use crate::table::{Cell, Table, Tone};
use crate::text::{region_name, seconds};
use crate::views::values::readable;

/// How many of the regions that gained, and of those that lost, are shown.
const CHANGED_REGIONS: usize = 5;

/// The cell beside a metric, which is empty unless the baseline has that metric too.
pub(crate) fn change(run: &Assessment, key: Key) -> Cell {
    let Some(&change) = run.comparison.as_ref().and_then(|it| it.changes.get(&key)) else {
        return Cell::default();
    };
    let signed = |size: String| match size.contains(|digit| ('1'..='9').contains(&digit)) {
        true if change < 0.0 => format!("-{size}"),
        true => format!("+{size}"),
        false => size,
    };
    match key.unit() {
        Unit::Efficiency | Unit::Share => {
            let tone = match change {
                _ if key.unit() == Unit::Share => Tone::Plain,
                ..=-0.01 => Tone::Poor,
                0.01.. => Tone::Good,
                _ => Tone::Plain,
            };
            Cell::number(signed(format!("{:.1} pt", change.abs() * 100.0))).tone(tone)
        }
        unit => Cell::number(signed(readable(unit, change.abs()))),
    }
}

pub(crate) fn changed_regions(document: &mut Document, run: &Assessment, comparison: &Comparison) {
    let label = &run.label;
    document.heading(format!("Regions that gained and lost most in {label}"));
    if comparison.regions.is_empty() {
        document.line("No region's time changed.");
    } else {
        document.line("Each region's own time on a master thread, averaged over the processes.");
        document.table(changes("Region", &comparison.regions));
    }
    if let Some(waits) = comparison.wait_states.as_ref().filter(|it| !it.is_empty()) {
        document.heading(format!("Wait states that shrank and grew most in {label}"));
        document.line("The waiting of all threads together.");
        document.table(changes("Wait state", waits));
    }
}

fn changes(title: &str, all: &[RegionChange]) -> Table {
    let gained = all.iter().filter(|it| it.change < 0.0);
    let lost = all.iter().filter(|it| it.change > 0.0);
    let mut table = Table::new([title, "Baseline", "Now", "Change"]);
    for it in (gained.take(CHANGED_REGIONS)).chain(lost.take(CHANGED_REGIONS)) {
        let (sign, tone) = match it.change < 0.0 {
            true => ("-", Tone::Good),
            false => ("+", Tone::Poor),
        };
        let change = Cell::number(format!("{sign}{}", seconds(it.change.abs())));
        table.row([
            Cell::text(region_name(&it.name, 60)).exactly(&it.name),
            Seconds.cell(it.before),
            Seconds.cell(it.after),
            change.tone(tone).measuring(Seconds, it.change),
        ]);
    }
    table
}

//! The verdict on a measurement.

use pop_metrics::Severity;
use pop_metrics::check::Check;

use crate::document::Document;
use crate::table::{Cell, Columns, Table, Tone};

/// Whether the measurement can be trusted, and each doubt.
pub fn check(check: &Check) -> Document {
    let mut document = Document::default();
    let verdict = match (check.trusted, check.warnings.len()) {
        (true, 0) => "no problem found",
        (true, _) => "can be trusted, with care",
        (false, _) => "some numbers cannot be trusted",
    };
    document.heading(format!("{}: {verdict}", check.input));
    if check.traces == 0 {
        document.line("There is no trace, so only times, visits and counters were looked at.");
    }
    if !check.warnings.is_empty() {
        let mut table = Table::default();
        for warning in &check.warnings {
            let tone = match warning.severity {
                Severity::Caution => Tone::Plain,
                _ => Tone::Poor,
            };
            table.row([
                Cell::text(severity(warning.severity)).tone(tone),
                Cell::text(warning.to_string()),
            ]);
        }
        document.table(table);
    }
    document.with_data(check_data(check))
}

/// One row for each doubt.
pub fn check_data(check: &Check) -> Table {
    Columns::of(&check.warnings)
        .text("input", |_| &check.input)
        .text("severity", |it| severity(it.severity))
        .text("message", |it| it.to_string())
        .table()
}

fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Caution => "caution",
        _ => "serious",
    }
}

//! Documents as CSV.

use std::borrow::Cow;

use compile_once::vec_of;

use crate::document::{Block, Document};
use crate::table::Table;
use crate::text::terminal_safe;

impl Document {
    /// The result as one table with every digit. A document that has no such
    /// [table](Self::with_data) gives each of its own, unrounded, with an empty line between them.
    pub fn to_csv(&self) -> String {
        if let Some(data) = &self.data {
            return data.to_csv();
        }
        let tables = self.all_blocks().filter_map(|block| match block {
            Block::Table(table) => Some(table.unrounded().to_csv()),
            _ => None,
        });
        vec_of(tables).join("\n")
    }
}

impl Table {
    /// The table as CSV. Text that a spreadsheet would run as a formula gets an apostrophe first.
    pub fn to_csv(&self) -> String {
        let columns = self.numeric_columns().len();
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut write = |mut fields: Vec<String>| {
            fields.resize(columns, String::new());
            // Records of one length, written to memory, cannot fail.
            let _ = writer.write_record(fields);
        };
        if !self.header.is_empty() {
            write(vec_of(self.header.iter().map(|title| inert(title))));
        }
        for row in &self.rows {
            let fields = row.iter().map(|cell| match cell.numeric {
                true => cell.text.clone(),
                false => inert(&cell.text),
            });
            write(vec_of(fields));
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

fn inert(text: &str) -> String {
    spreadsheet_safe(&terminal_safe(text)).into_owned()
}

/// Text for a CSV cell, with an apostrophe before what a spreadsheet would run as a formula.
///
/// Many spreadsheets start a new cell at a semicolon or a tab, so what follows those is guarded too.
///
/// ```
/// use pop_report::spreadsheet_safe;
///
/// assert_eq!(spreadsheet_safe("=1+1"), "'=1+1");
/// assert_eq!(spreadsheet_safe("f;@SUM(A1)"), "f;'@SUM(A1)");
/// assert_eq!(spreadsheet_safe("-1.5e3"), "-1.5e3");
/// assert_eq!(spreadsheet_safe("operator="), "operator=");
/// ```
pub fn spreadsheet_safe(text: &str) -> Cow<'_, str> {
    let is_formula = |cell: &str| {
        let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        start.starts_with(['=', '+', '-', '@']) && !cell.parse().is_ok_and(f64::is_finite)
    };
    let cells = || text.split_inclusive([';', '\t', '\n', '\r']);
    if !cells().any(is_formula) {
        return text.into();
    }
    let guarded = cells().flat_map(|cell| [if is_formula(cell) { "'" } else { "" }, cell]);
    guarded.collect::<String>().into()
}

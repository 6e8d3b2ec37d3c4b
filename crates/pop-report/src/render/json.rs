//! Tables as JSON, for data frames.

use serde_json::{Number, Value, json};

use crate::document::Document;
use crate::table::{Cell, Table};

impl Document {
    /// The [table](Self::with_data) that stands for the whole result, if it has one.
    pub fn data(&self) -> Option<&Table> {
        self.data.as_ref()
    }
}

impl Table {
    /// The titles as `columns`, and `rows` of that length, with `null` for an empty cell. Unlike in
    /// CSV, text stays text and is not guarded.
    ///
    /// ```
    /// use pop_report::{Cell, Table};
    ///
    /// let mut table = Table::new(["Region", "Visits", "Time"]);
    /// table.row([Cell::text("=1"), Cell::number(u64::MAX)]);
    /// assert_eq!(table.to_json()["rows"].to_string(), r#"[["=1",18446744073709551615,null]]"#);
    /// ```
    pub fn to_json(&self) -> Value {
        let value = |cell: Option<&Cell>| match cell.filter(|it| !it.text.is_empty()) {
            Some(cell) => match cell.text.parse::<Number>() {
                Ok(number) if cell.numeric => number.into(),
                _ => cell.text.as_str().into(),
            },
            None => Value::Null,
        };
        let row = |cells: &Vec<Cell>| {
            Value::from_iter((0..self.header.len()).map(|at| value(cells.get(at))))
        };
        json!({"columns": self.header, "rows": Value::from_iter(self.rows.iter().map(row))})
    }
}

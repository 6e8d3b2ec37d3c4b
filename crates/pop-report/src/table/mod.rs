//! One table, rendered for a terminal, as Markdown or as CSV.

mod csv;
mod exact;
mod markdown;
mod terminal;

pub use csv::spreadsheet_safe;
pub(crate) use markdown::escape as escape_markdown;

/// Rows of cells under an optional header. Each format escapes the text that it must.
///
/// ```
/// use pop_report::{Cell, Table};
///
/// let mut table = Table::new(["Region", "Visits"]);
/// table.row([Cell::text("main"), Cell::number(1)]);
/// table.row([Cell::text("solve").indent(1), Cell::number(250)]);
/// assert_eq!(table.to_text(false), "Region   Visits\nmain          1\n  solve     250\n");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table with these column titles. [`Table::default`] has no header.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row, which may be shorter than the others.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Whether each column holds numbers, and so is aligned to the right.
    pub(crate) fn numeric_columns(&self) -> Vec<bool> {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut numeric = vec![false; columns.max(self.header.len())];
        for row in &self.rows {
            for (column, cell) in numeric.iter_mut().zip(row) {
                *column |= cell.numeric;
            }
        }
        numeric
    }
}

/// One cell of a [`Table`].
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub(crate) text: String,
    pub(crate) numeric: bool,
    pub(crate) depth: usize,
    pub(crate) tone: Tone,
    /// What `text` rounds or cuts.
    exact: Option<exact::Exact>,
}

impl Cell {
    /// Text from anywhere, aligned to the left.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// A number, with or without a unit, aligned to the right.
    pub fn number(number: impl ToString) -> Self {
        Self {
            numeric: true,
            ..Self::text(number.to_string())
        }
    }

    /// Indents the cell as a node at this depth of a tree. CSV ignores it.
    #[must_use]
    pub fn indent(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    /// Sets how the cell stands out.
    #[must_use]
    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

/// How a [`Cell`] stands out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tone {
    /// It does not.
    #[default]
    Plain,
    /// A heading or a total.
    Strong,
    /// Of little interest.
    Faint,
    /// A good value.
    Good,
    /// A value that needs a closer look.
    Poor,
}

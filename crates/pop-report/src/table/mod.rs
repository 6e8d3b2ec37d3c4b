//! A table, rounded for reading, that also has an exact form.

mod cell;
mod columns;
mod exact;
mod quantity;

use std::borrow::Cow;

use cell::Exact;
pub use cell::{Cell, Tone};
pub(crate) use columns::Columns;
use compile_once::vec_of;
pub(crate) use quantity::Quantity;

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
    /// Fit for a file, and distinct within a document.
    pub(crate) name: String,
    pub(crate) title: String,
    /// How to read it.
    pub(crate) caption: String,
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// The columns that only the exact form has.
    hidden: Vec<usize>,
    /// The columns that a slide does without.
    details: Vec<usize>,
}

impl Table {
    /// A table with these column titles. [`Table::default`] has no header.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            header: vec_of(header.into_iter().map(Into::into)),
            ..Self::default()
        }
    }

    /// Adds a row, which may be shorter than the others.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(vec_of(cells));
    }

    /// Adds a row that starts with its title.
    pub(crate) fn titled_row(&mut self, title: Cell, cells: impl IntoIterator<Item = Cell>) {
        self.row([title].into_iter().chain(cells));
    }

    /// Continues the last row.
    pub(crate) fn append(&mut self, cells: impl IntoIterator<Item = Cell>) {
        if let Some(row) = self.rows.last_mut() {
            row.extend(cells);
        }
    }

    /// Adds column titles.
    pub(crate) fn and(mut self, titles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.header.extend(titles.into_iter().map(Into::into));
        self
    }

    pub(crate) fn titled(mut self, name: &str, title: impl Into<String>) -> Self {
        (self.name, self.title) = (name.into(), title.into());
        self
    }

    pub(crate) fn caption(self, caption: impl Into<String>) -> Self {
        let caption = caption.into();
        Self { caption, ..self }
    }

    /// Adds a column that only the exact form has.
    pub(crate) fn add_data_column(&mut self, title: &str, cells: impl IntoIterator<Item = Cell>) {
        self.hidden.push(self.header.len());
        self.header.push(title.into());
        (self.rows.iter_mut().zip(cells)).for_each(|(row, cell)| row.push(cell));
    }

    /// Hides from readers each column that is empty or unknown in every row.
    pub(crate) fn without_empty_columns(mut self) -> Self {
        let is_empty = |&column: &usize| {
            let mut cells = self.rows.iter().filter_map(|row| row.get(column));
            cells.all(|cell| cell.unrounded().text.is_empty())
        };
        self.hidden.extend((0..self.header.len()).filter(is_empty));
        self
    }

    /// The header and the rows without the hidden columns.
    pub(crate) fn shown(&self) -> Cow<'_, Self> {
        fn kept<T: Clone>(row: &[T], hidden: &[usize]) -> Vec<T> {
            let columns = (0..row.len()).filter(|column| !hidden.contains(column));
            vec_of(columns.map(|column| row[column].clone()))
        }
        if self.hidden.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut shown = Self::new(kept(&self.header, &self.hidden));
        (self.rows.iter()).for_each(|row| shown.row(kept(row, &self.hidden)));
        Cow::Owned(shown)
    }

    /// The same without the columns of detail.
    pub(crate) fn brief(&self) -> Self {
        let mut table = self.clone();
        table.hidden.append(&mut table.details);
        table.shown().into_owned()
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

    /// Every text, shown or exact.
    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let cells = self.rows.iter_mut().flatten().flat_map(|cell| {
            let whole = match &mut cell.exact {
                Some(Exact::Text(text)) => Some(text),
                _ => None,
            };
            [&mut cell.text, &mut cell.tooltip].into_iter().chain(whole)
        });
        let around = [&mut self.title, &mut self.caption].into_iter();
        around.chain(&mut self.header).chain(cells)
    }
}

//! A table with a row for each item, built column by column so that a title stands beside its value.

use compile_once::vec_of;

use super::{Cell, Quantity, Table};

pub(crate) struct Columns<T> {
    items: Vec<T>,
    table: Table,
}

/// Columns are added in hundreds of places, which share this code.
impl Table {
    fn with_empty_rows(count: usize) -> Self {
        Self {
            rows: vec![Vec::new(); count],
            ..Self::default()
        }
    }

    fn add_column(&mut self, title: &str, cell: &dyn Fn(usize) -> Cell) {
        self.header.push(title.into());
        for (at, row) in self.rows.iter_mut().enumerate() {
            row.push(cell(at));
        }
    }
}

impl<T: Copy> Columns<T> {
    pub fn of(items: impl IntoIterator<Item = T>) -> Self {
        let items = vec_of(items);
        let table = Table::with_empty_rows(items.len());
        Self { items, table }
    }

    pub fn column(mut self, title: &str, cell: impl Fn(T) -> Cell) -> Self {
        self.table.add_column(title, &|row| cell(self.items[row]));
        self
    }

    pub fn column_if(self, is_wanted: bool, title: &str, cell: impl Fn(T) -> Cell) -> Self {
        if is_wanted {
            self.column(title, cell)
        } else {
            self
        }
    }

    /// A column for each title, whose cells are given the position of that title.
    pub fn each(
        self,
        titles: impl IntoIterator<Item = impl AsRef<str>>,
        cell: impl Fn(T, usize) -> Cell,
    ) -> Self {
        let add = |all: Self, (title, at): (_, usize)| {
            all.column(AsRef::as_ref(&title), |it| cell(it, at))
        };
        titles.into_iter().zip(0..).fold(self, add)
    }

    pub fn text<V: Into<String>>(self, title: &str, value: impl Fn(T) -> V) -> Self {
        self.column(title, |it| Cell::text(value(it)))
    }

    /// Numbers with every digit.
    pub fn number<V: ToString>(self, title: &str, value: impl Fn(T) -> V) -> Self {
        self.column(title, |it| Cell::number(value(it)))
    }

    /// The same, or empty cells.
    pub fn optional<V: ToString>(self, title: &str, value: impl Fn(T) -> Option<V>) -> Self {
        self.column(title, |it| Cell::optional(value(it)))
    }

    /// Values that are rounded for reading.
    pub fn rounded<V: Into<Option<f64>>>(
        self,
        title: &str,
        quantity: Quantity,
        value: impl Fn(T) -> V,
    ) -> Self {
        self.column(title, |it| quantity.cell(value(it)))
    }

    /// Keeps the last column off slides.
    pub fn detail(mut self) -> Self {
        self.table
            .details
            .extend(self.table.header.len().checked_sub(1));
        self
    }

    pub fn table(self) -> Table {
        self.table
    }

    pub fn titled(self, name: &str, title: impl Into<String>) -> Table {
        self.table.titled(name, title)
    }
}

//! The exact form of a table that was rounded for reading.

use compile_once::vec_of;

use super::{Cell, Table};

impl Table {
    /// The table with every digit and whole names. A column's unit goes into its title, or where
    /// the rows differ into a further column, as does the depth of an indented row.
    pub(crate) fn unrounded(&self) -> Self {
        let columns = self.numeric_columns().len();
        let units =
            |column: usize| (self.rows.iter()).filter_map(move |row| row.get(column)?.unit());
        let is_mixed = |column| units(column).min() != units(column).max();
        let has_row_units = (0..columns).any(is_mixed);
        let is_tree = self.rows.iter().flatten().any(|cell| cell.depth > 0);
        let title = |column: usize| {
            let title = match self.header.get(column) {
                Some(title) => title.as_str(),
                None => ["Metric", "Value"][column.min(1)],
            };
            let unit = units(column).next();
            match unit.filter(|unit| !unit.is_empty() && !has_row_units) {
                Some(unit) => format!("{title} ({unit})"),
                None => title.into(),
            }
        };
        let further = [has_row_units.then_some("Unit"), is_tree.then_some("Depth")];
        let mut table = Self::new((0..columns).map(title)).and(further.into_iter().flatten());
        for row in &self.rows {
            let mut cells = vec_of(row.iter().map(Cell::unrounded));
            cells.resize(columns, Cell::default());
            let unit = row.iter().find_map(Cell::unit).unwrap_or_default();
            cells.extend(has_row_units.then(|| Cell::text(unit)));
            let depth = row.iter().map(|cell| cell.depth).max().unwrap_or(0);
            cells.extend(is_tree.then(|| Cell::number(depth)));
            table.row(cells);
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Quantity;

    #[test]
    fn a_unit_goes_to_its_column_or_else_to_its_row() {
        let mut table = Table::new(["Phase", "Time", "Share"]);
        let [time, share] = [
            Quantity::Seconds.cell(0.012345678),
            Quantity::Share.cell(0.12345),
        ];
        table.row([Cell::text("1"), time.clone(), share.clone()]);
        assert_eq!(table.to_csv(), "Phase,Time,Share\n1,12.35 ms,12.3%\n");
        assert_eq!(
            table.unrounded().to_csv(),
            "Phase,Time (s),Share (fraction)\n1,0.012345678,0.12345\n"
        );
        let mut table = Table::new(["Metric", "4x2"]);
        table.row([Cell::text("Time"), time]);
        table.row([Cell::text("Share").indent(1), share]);
        assert_eq!(
            table.unrounded().to_csv(),
            "Metric,4x2,Unit,Depth\nTime,0.012345678,s,0\nShare,0.12345,fraction,1\n"
        );
    }
}

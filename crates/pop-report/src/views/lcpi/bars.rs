//! A section's categories as rated bars.

use compile_once::vec_of;
use pop_metrics::advice::{Category, Rating, Section};

use crate::table::{Cell, Table, Tone};

const MARKS_PER_RATING: usize = 10;
const LONGEST_BAR: usize = 50;

/// A row for each category and part, with a column for each of one or two runs.
pub(super) fn bars(sections: &[&Section]) -> Table {
    let scale: String = (Rating::ALL.iter())
        .map(|rating| format!("{:.<MARKS_PER_RATING$}", rating.name()))
        .collect();
    let mut table = match sections.len() {
        1 => Table::new(["", "LCPI", "Rating", &scale]),
        _ => Table::new(["", "Run 1", "Run 2", "Rating", &scale]),
    };
    let mut add = |label: Cell, values: Vec<Option<f64>>| {
        let number = |value: &Option<f64>| match value {
            Some(value) => Cell::number(format!("{value:.3}")),
            None => Cell::number("n/a").tone(Tone::Faint),
        };
        let rating = values[values.len() - 1].map(Rating::of);
        let tone = match rating {
            Some(Rating::Good) => Tone::Good,
            Some(Rating::Poor | Rating::Bad) => Tone::Poor,
            _ => Tone::Plain,
        };
        let verdict = [
            Cell::text(rating.map_or("", Rating::name)).tone(tone),
            Cell::text(bar(&values)).tone(tone),
        ];
        table.titled_row(label, values.iter().map(number).chain(verdict));
    };
    for &category in Category::ALL {
        let depth = usize::from(category != Category::Overall);
        let values = vec_of(sections.iter().map(|it| it.value(category)));
        add(Cell::text(category.title()).indent(depth), values);
        let mut names: Vec<&str> = Vec::new();
        for part in sections.iter().flat_map(|section| &section.parts) {
            if part.category == category && !names.contains(&part.name.as_str()) {
                names.push(&part.name);
            }
        }
        for name in names {
            let value = |section: &&Section| {
                let mut parts = section.parts.iter();
                let part = parts.find(|part| part.category == category && part.name == name);
                part.map(|part| part.value)
            };
            let title = match name.len() {
                2 => name.to_uppercase(),
                _ => name.into(),
            };
            add(
                Cell::text(title).indent(2),
                vec_of(sections.iter().map(value)),
            );
        }
    }
    table
}

/// The bar of the smaller value, continued with the number of the run that has the larger.
fn bar(values: &[Option<f64>]) -> String {
    let marks =
        |value: f64| ((value / Rating::WIDTH * MARKS_PER_RATING as f64).round() as usize).max(1);
    let (short, long, worse) = match *values {
        [Some(first), Some(second)] if first > second => (marks(second), marks(first), '1'),
        [Some(first), Some(second)] => (marks(first), marks(second), '2'),
        [.., Some(only)] => (marks(only), marks(only), '>'),
        _ => return String::new(),
    };
    let mark = |position: usize| match position {
        _ if long > LONGEST_BAR && position == LONGEST_BAR - 1 => '+',
        _ if position < short => '>',
        _ => worse,
    };
    (0..long.min(LONGEST_BAR)).map(mark).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_has_ten_marks_for_each_half_cycle() {
        assert_eq!(bar(&[Some(0.0)]), ">");
        assert_eq!(bar(&[Some(0.75)]), ">".repeat(15));
        assert_eq!(bar(&[Some(1e300)]), ">".repeat(49) + "+");
        assert_eq!(bar(&[Some(0.3), Some(0.2)]), ">>>>11");
        assert_eq!(bar(&[Some(0.1), Some(0.25)]), ">>222");
        assert_eq!(bar(&[None]), "");
    }
}

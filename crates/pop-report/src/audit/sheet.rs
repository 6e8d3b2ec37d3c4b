//! A table in two forms: rounded for reading, and exact for downloading.

use std::collections::BTreeMap;

use pop_metrics::audit::Code;
use pop_metrics::words::demangled;

use super::private::without_root;
use crate::text::{region_name, shorten};
use crate::{Cell, Quantity, Table, Tone};

const LONGEST_NAME: usize = 56;
const LONGEST_PATH: usize = 72;
const SHOWN_CALLERS: usize = 2;

#[derive(Clone, Debug)]
pub(super) struct Sheet {
    pub name: String,
    pub title: String,
    pub caption: String,
    pub shown: Table,
    data: Table,
    /// By row and column of `shown`.
    pub extras: BTreeMap<(usize, usize), Extra>,
}

/// What a page can add to a cell.
#[derive(Clone, Debug, Default)]
pub(super) struct Extra {
    pub tooltip: String,
    /// A fraction to be drawn as a bar.
    pub bar: Option<f64>,
}

/// One cell in both forms.
#[derive(Default)]
pub(super) struct Entry {
    pub shown: Cell,
    pub data: Cell,
    pub extra: Extra,
}

impl Entry {
    pub fn text(text: impl Into<String>) -> Self {
        Self::cell(Cell::text(text))
    }

    pub fn cell(cell: Cell) -> Self {
        Self {
            shown: cell.clone(),
            data: cell,
            extra: Extra::default(),
        }
    }

    /// A name of any length. What is cut from it stays in the tooltip and in the data.
    pub fn name(name: &str) -> Self {
        Self::abridged(region_name(name, LONGEST_NAME), demangled(name).into())
    }

    /// A region, after its nearest callers if it is a call path.
    pub fn code(code: &Code) -> Self {
        let functions: Vec<_> = code
            .callers
            .iter()
            .filter(|it| !it.starts_with("!$omp"))
            .collect();
        let mut shown = vec![region_name(&code.name, LONGEST_NAME)];
        // A caller is shown whole or not at all, but the nearest always is.
        for caller in functions.iter().rev().take(SHOWN_CALLERS) {
            let caller = region_name(caller, LONGEST_NAME - 16);
            if shown.len() > 1 && shown.concat().len() + caller.len() > LONGEST_PATH {
                break;
            }
            shown.insert(0, caller);
        }
        let whole = [&code.callers[..], std::slice::from_ref(&code.name)].concat();
        Self::abridged(shown.join(" \u{203a} "), whole.join("/"))
    }

    /// A file without its folders, and the line.
    pub fn source(code: &Code) -> Self {
        let line = code.line.map(|line| format!(":{line}")).unwrap_or_default();
        code.file.as_ref().map_or_else(Self::default, |file| {
            let last = file.rsplit(['/', '\\']).next().unwrap_or(file);
            Self::abridged(
                format!("{}{line}", shorten(last, 48)),
                format!("{}{line}", without_root(file)),
            )
            .tone(Tone::Faint)
        })
    }

    fn abridged(shown: String, whole: String) -> Self {
        Self {
            extra: Extra {
                tooltip: if shown == whole {
                    String::new()
                } else {
                    whole.clone()
                },
                bar: None,
            },
            shown: Cell::text(shown),
            data: Cell::text(whole),
        }
    }

    pub fn number(quantity: Quantity, value: impl Into<Option<f64>>) -> Self {
        match value.into().filter(|value| value.is_finite()) {
            Some(value) => Self {
                shown: Cell::number(quantity.readable(value)),
                data: Cell::number(value).measuring(quantity, value),
                extra: Extra::default(),
            },
            None => Self {
                shown: Cell::number("n/a").tone(Tone::Faint),
                ..Self::default()
            },
        }
    }

    /// A share, with a bar behind it.
    pub fn bar(share: impl Into<Option<f64>>) -> Self {
        let share = share.into();
        let mut entry = Self::number(Quantity::Share, share);
        entry.extra.bar = share.filter(|share| share.is_finite());
        entry
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self {
            shown: self.shown.tone(tone),
            ..self
        }
    }

    pub fn indent(self, depth: usize) -> Self {
        Self {
            shown: self.shown.indent(depth),
            data: self.data.indent(depth),
            ..self
        }
    }
}

impl Sheet {
    pub fn new(
        name: &str,
        title: impl Into<String>,
        header: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            title: title.into(),
            ..Self::of_table(name.into(), Table::new(header))
        }
    }

    pub fn of_table(name: String, table: Table) -> Self {
        Self {
            name,
            title: String::new(),
            caption: String::new(),
            shown: table.clone(),
            data: table,
            extras: BTreeMap::new(),
        }
    }

    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self {
            caption: caption.into(),
            ..self
        }
    }

    pub fn row(&mut self, entries: impl IntoIterator<Item = Entry>) {
        let (mut shown, mut data) = (Vec::new(), Vec::new());
        for (column, entry) in entries.into_iter().enumerate() {
            self.extras
                .insert((self.shown.rows.len(), column), entry.extra);
            shown.push(entry.shown);
            data.push(entry.data);
        }
        self.shown.row(shown);
        self.data.row(data);
    }

    /// Adds a column that only the exact form has.
    pub fn add_data_column(&mut self, title: &str, cells: impl IntoIterator<Item = Cell>) {
        self.data.header.push(title.into());
        (self.data.rows.iter_mut().zip(cells)).for_each(|(row, cell)| row.push(cell));
    }

    /// The exact form.
    pub fn data(&self) -> Table {
        self.data.unrounded()
    }

    /// Every text in either form.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let tooltips = self.extras.values_mut().map(|extra| &mut extra.tooltip);
        let cells = self.shown.texts_mut().chain(self.data.texts_mut());
        [&mut self.title, &mut self.caption]
            .into_iter()
            .chain(cells)
            .chain(tooltips)
    }

    /// Leaves out of the readable form each column that is empty or unknown in every row.
    pub fn without_empty_columns(mut self) -> Self {
        let is_filled = |column: usize| {
            let mut cells = self.data.rows.iter().filter_map(|row| row.get(column));
            cells.any(|cell| !cell.text.is_empty())
        };
        let kept: Vec<usize> = (0..self.shown.header.len())
            .filter(|&it| is_filled(it))
            .collect();
        self.shown.header = kept
            .iter()
            .map(|&it| self.shown.header[it].clone())
            .collect();
        for row in &mut self.shown.rows {
            *row = kept.iter().filter_map(|&it| row.get(it).cloned()).collect();
        }
        self.extras = (self.extras.into_iter())
            .filter_map(|((row, column), extra)| {
                Some(((row, kept.binary_search(&column).ok()?), extra))
            })
            .collect();
        self
    }
}

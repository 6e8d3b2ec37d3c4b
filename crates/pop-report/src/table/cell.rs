//! One cell: what a reader sees, and the exact value behind it.

use super::Quantity;

/// One cell of a [`Table`](super::Table).
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub(crate) text: String,
    pub(crate) numeric: bool,
    pub(crate) depth: usize,
    pub(crate) tone: Tone,
    /// What a page shows when the reader points at the cell.
    pub(crate) tooltip: String,
    /// A fraction that a page draws as a bar behind the text.
    pub(crate) bar: Option<f64>,
    /// The JSON key of the metric that it holds, by which a page can lead to more.
    pub(crate) key: Option<&'static str>,
    /// What `text` rounds or cuts.
    pub(super) exact: Option<Exact>,
}

#[derive(Clone, Debug)]
pub(super) enum Exact {
    Number(Quantity, f64),
    Text(String),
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

impl Tone {
    /// Poor below `good`, and faint for what is unknown.
    pub(crate) fn rating(value: Option<f64>, good: f64) -> Self {
        value.map_or(
            Self::Faint,
            |it| if it < good { Self::Poor } else { Self::Good },
        )
    }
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

    /// A number with every digit, or an empty cell.
    pub(crate) fn optional(number: Option<impl ToString>) -> Self {
        number.map_or_else(Self::default, Self::number)
    }

    /// `n/a` for readers, and empty as data.
    pub(crate) fn unknown() -> Self {
        Self::number("n/a").tone(Tone::Faint).exactly("")
    }

    /// A share, with a bar behind it.
    pub(crate) fn bar(share: impl Into<Option<f64>>) -> Self {
        let bar = share.into().filter(|share| share.is_finite());
        Self {
            bar,
            ..Quantity::Share.cell(bar)
        }
    }

    /// Notes the number that the text rounds.
    pub(crate) fn measuring(self, quantity: Quantity, value: f64) -> Self {
        let exact = Some(Exact::Number(quantity, value));
        Self { exact, ..self }
    }

    /// Notes the text that this one is cut from.
    pub(crate) fn exactly(self, text: impl Into<String>) -> Self {
        let exact = Some(Exact::Text(text.into()));
        Self { exact, ..self }
    }

    pub(crate) fn tooltip(self, text: impl Into<String>) -> Self {
        let tooltip = text.into();
        Self { tooltip, ..self }
    }

    pub(super) fn unit(&self) -> Option<&'static str> {
        match self.exact {
            Some(Exact::Number(quantity, _)) => Some(quantity.unit()),
            _ => None,
        }
    }

    pub(crate) fn unrounded(&self) -> Self {
        match &self.exact {
            Some(Exact::Number(_, value)) if value.is_finite() => Self::number(value),
            Some(Exact::Number(..)) => Self::default(),
            Some(Exact::Text(text)) => Self::text(text),
            None => self.clone(),
        }
    }
}

impl Quantity {
    /// A value for reading that keeps its digits as data, or `n/a`.
    pub(crate) fn cell(self, value: impl Into<Option<f64>>) -> Cell {
        match value.into().filter(|value| value.is_finite()) {
            Some(value) => Cell::number(self.readable(value)).measuring(self, value),
            None => Cell::unknown(),
        }
    }
}

//! What kind of number an axis or a column holds.

use pop_feedback::numbers::{TIME_UNITS, decimal, significant};

use crate::text::{bytes, count, percent, seconds};

/// What kind of number is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    /// Any real number.
    Number,
    /// A whole number.
    Count,
    /// A time in seconds.
    Seconds,
    /// A size in bytes.
    Bytes,
    /// Bytes per second.
    Rate,
    /// A fraction, shown as a percentage.
    Share,
    /// Joules.
    Energy,
    /// Watts.
    Power,
}

impl Quantity {
    /// A value rounded for reading.
    pub(crate) fn readable(self, value: f64) -> String {
        match self {
            Self::Count if (0.0..1e9).contains(&value) => count(value.round() as u64),
            Self::Number if value == 0.0 || (0.1..1e4).contains(&value.abs()) => {
                format!("{value:.2}")
            }
            Self::Number | Self::Count => self.brief(value),
            Self::Seconds => seconds(value),
            Self::Bytes => bytes(value.round() as u64),
            Self::Rate => bytes(value.round() as u64) + "/s",
            Self::Share => percent(value),
            Self::Energy | Self::Power => decimal(value, self.unit()),
        }
    }

    /// A round value with no needless digit, as on an axis.
    pub(crate) fn brief(self, value: f64) -> String {
        self.brief_like(value, value)
    }

    /// The same in the unit that suits `size`.
    pub(crate) fn brief_like(self, value: f64, size: f64) -> String {
        let (factor, unit) = self.unit_for(size);
        let gap = if matches!(unit, "" | "%") { "" } else { " " };
        match value {
            0.0 if self != Self::Share => "0".into(),
            _ => format!("{}{gap}{unit}", significant(value / factor)),
        }
    }

    /// The unit in which a value of this size reads best, with its size.
    pub(crate) fn unit_for(self, value: f64) -> (f64, &'static str) {
        const KIB: f64 = 1024.0;
        let units: &[(f64, &str)] = match self {
            Self::Share => &[(0.01, "%")],
            Self::Seconds => &TIME_UNITS,
            Self::Bytes => &[
                (1.0, "B"),
                (KIB, "KiB"),
                (KIB * KIB, "MiB"),
                (KIB * KIB * KIB, "GiB"),
                (KIB * KIB * KIB * KIB, "TiB"),
            ],
            _ if value.abs() < 1e4 => &[(1.0, "")],
            _ => &[(1e3, "k"), (1e6, "M"), (1e9, "G"), (1e12, "T")],
        };
        let fits = |unit: &&(f64, &str)| value.abs() >= unit.0 * 0.99999;
        *units.iter().rfind(fits).unwrap_or(&units[0])
    }

    /// The unit of exact values, which plain numbers lack.
    pub(crate) fn unit(self) -> &'static str {
        match self {
            Self::Seconds => "s",
            Self::Bytes => "bytes",
            Self::Share => "fraction",
            Self::Rate => "bytes/s",
            Self::Energy => "J",
            Self::Power => "W",
            Self::Number | Self::Count => "",
        }
    }

    /// The title of a column of exact values.
    pub(crate) fn column(self, title: &str) -> String {
        match self.unit() {
            "" => title.into(),
            unit => format!("{title} ({unit})"),
        }
    }
}

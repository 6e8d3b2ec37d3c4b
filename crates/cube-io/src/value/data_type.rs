use std::fmt;

use serde::{Deserialize, Serialize};

use super::scale_function;

/// The type of a metric's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DataType {
    /// An `f64`.
    #[default]
    Double,
    /// An `i8`.
    Int8,
    /// An `i16`.
    Int16,
    /// An `i32`.
    Int32,
    /// An `i64`.
    Int64,
    /// A `u8`.
    Uint8,
    /// A `u16`.
    Uint16,
    /// A `u32`.
    Uint32,
    /// A `u64`. Real counters hold small negative differences, so the top quarter of the range
    /// reads as negative. The bits are never changed.
    Uint64,
    /// An `f64` that aggregates to the smallest.
    MinDouble,
    /// An `f64` that aggregates to the largest.
    MaxDouble,
    /// Statistics of samples: count, minimum, maximum, sum and sum of squares.
    TauAtomic,
    /// A numerator and a denominator.
    Rate,
    /// A real and an imaginary part.
    Complex,
    /// That many `f64`.
    Doubles(u32),
    /// A minimum, a maximum and that many bins of equal width.
    Histogram(u32),
    /// A scaling model, a sum of terms a x^(b/c) log2(x)^d. Its parts are the number of terms and
    /// of measurements, 30 slots of (a, b, c, d), and 10 of (processes, mean, width).
    ScaleFunction,
}

/// Each type's names in a file; we write the first.
const NAMES: &[(DataType, &[&str])] = &[
    (DataType::Double, &["DOUBLE", "FLOAT"]),
    (DataType::Int8, &["INT8"]),
    (DataType::Int16, &["INT16", "SHORT INT", "SIGNED SHORT INT"]),
    (DataType::Int32, &["INT32", "INT", "SIGNED INT"]),
    (DataType::Int64, &["INT64", "INTEGER", "SIGNED INTEGER"]),
    (DataType::Uint8, &["UINT8", "CHAR"]),
    (DataType::Uint16, &["UINT16", "UNSIGNED SHORT INT"]),
    (DataType::Uint32, &["UINT32", "UNSIGNED INT"]),
    (DataType::Uint64, &["UINT64", "UNSIGNED INTEGER"]),
    (DataType::MinDouble, &["MINDOUBLE"]),
    (DataType::MaxDouble, &["MAXDOUBLE"]),
    (DataType::TauAtomic, &["TAU_ATOMIC"]),
    (DataType::Rate, &["RATE"]),
    (DataType::Complex, &["COMPLEX"]),
    (DataType::ScaleFunction, &["SCALE_FUNC"]),
];

impl DataType {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_uppercase();
        let count = |prefix: &str| {
            let inner = name.strip_prefix(prefix)?.strip_suffix(')')?;
            inner.trim().parse().ok()
        };
        let plain = NAMES.iter().find(|(_, names)| names.contains(&&*name));
        (plain.map(|&(data_type, _)| data_type))
            .or_else(|| count("NDOUBLES(").map(Self::Doubles))
            .or_else(|| count("HISTOGRAM(").map(Self::Histogram))
    }

    /// Whether the values are integers.
    pub fn is_integer(self) -> bool {
        self.is_unsigned() || matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    /// Whether the values are plain numbers that aggregate by adding.
    pub fn is_summed_number(self) -> bool {
        self == Self::Double || self.is_integer()
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(
            self,
            Self::Uint8 | Self::Uint16 | Self::Uint32 | Self::Uint64
        )
    }

    pub(crate) fn is_extreme(self) -> bool {
        matches!(self, Self::MinDouble | Self::MaxDouble)
    }

    /// Whether aggregating can be undone, which storing inclusive values needs.
    pub(crate) fn can_subtract(self) -> bool {
        !self.is_extreme() && !matches!(self, Self::TauAtomic | Self::Histogram(_))
    }

    /// The 64-bit form, which has room for sums.
    pub(crate) fn widened(self) -> Self {
        match self {
            _ if self.is_unsigned() => Self::Uint64,
            _ if self.is_integer() => Self::Int64,
            _ => self,
        }
    }

    /// The words of one value in memory.
    pub(crate) fn lanes(self) -> usize {
        match self {
            Self::TauAtomic => 5,
            Self::Rate | Self::Complex => 2,
            Self::Doubles(count) => count as usize,
            Self::Histogram(bins) => (bins as usize).saturating_add(2),
            Self::ScaleFunction => scale_function::LANES,
            _ => 1,
        }
    }

    /// The bytes of one value in a file.
    pub(crate) fn stored_size(self) -> usize {
        match self {
            Self::Int8 | Self::Uint8 => 1,
            Self::Int16 | Self::Uint16 => 2,
            Self::Int32 | Self::Uint32 => 4,
            Self::TauAtomic => 36,
            Self::ScaleFunction => scale_function::STORED_SIZE,
            _ => 8 * self.lanes(),
        }
    }
}

/// The name in a file, such as `UINT64`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Doubles(count) => f.pad(&format!("NDOUBLES({count})")),
            Self::Histogram(bins) => f.pad(&format!("HISTOGRAM({bins})")),
            _ => f.pad(
                NAMES
                    .iter()
                    .find(|it| it.0 == *self)
                    .map_or("", |it| it.1[0]),
            ),
        }
    }
}

//! The values of one run's metrics.

use std::collections::BTreeMap;

use compile_once::tree_of;
use pop_feedback::Message;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::{Key, Known, Reason};

/// The value of one metric.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A finite number.
    Real(f64),
    /// An exact count.
    Count(u64),
    /// No value, with the reason and what to measure.
    Unavailable(Message),
}

impl Value {
    /// The number, if there is one.
    pub fn number(&self) -> Option<f64> {
        self.known().0.ok()
    }

    /// Why there is no number.
    pub fn reason(&self) -> Option<&Message> {
        match self {
            Self::Unavailable(reason) => Some(reason),
            _ => None,
        }
    }

    pub(crate) fn known(&self) -> Known<'_> {
        Known(match self {
            Self::Real(value) => Ok(*value),
            Self::Count(count) => Ok(*count as f64),
            Self::Unavailable(reason) => Err(reason.into()),
        })
    }

    pub(crate) fn from_known(known: Known<'_>) -> Self {
        match known.0 {
            Ok(value) if value.is_finite() => Self::Real(value),
            Ok(_) => Self::Unavailable("its formula divides by zero".into()),
            Err(Reason::Fact(fact)) => Self::Unavailable(fact.into()),
            Err(Reason::Message(message)) => Self::Unavailable(message.clone()),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Real(value) => serializer.serialize_f64(*value),
            Self::Count(count) => serializer.serialize_u64(*count),
            Self::Unavailable(_) => serializer.serialize_none(),
        }
    }
}

/// The metrics of one model for one run. Efficiencies are fractions, and times are seconds.
///
/// It serialises as two maps by key: `metrics`, with `null` for what is unknown, and
/// `unavailable`, with the reasons.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metrics(BTreeMap<Key, Value>);

impl Metrics {
    /// The number for `key`, unless it is unavailable or not part of the model.
    pub fn get(&self, key: Key) -> Option<f64> {
        self.value(key)?.number()
    }

    /// The value for `key`, unless it is not part of the model.
    pub fn value(&self, key: Key) -> Option<&Value> {
        self.0.get(&key)
    }

    /// Every metric of the model, in the order of [`Key::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = (Key, &Value)> {
        self.0.iter().map(|(key, value)| (*key, value))
    }

    pub(crate) fn known(&self, key: Key) -> Known<'_> {
        self.value(key).map_or(
            Known::given(None, "it is not part of this model"),
            Value::known,
        )
    }

    pub(crate) fn insert(&mut self, key: Key, value: Value) {
        self.0.insert(key, value);
    }

    pub(crate) fn set<'a>(&mut self, values: impl IntoIterator<Item = (Key, Known<'a>)>) {
        for (key, known) in values {
            self.insert(key, Value::from_known(known));
        }
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let reasons = self
            .iter()
            .filter_map(|(key, value)| Some((key, value.reason()?)));
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("metrics", &self.0)?;
        map.serialize_entry("unavailable", &tree_of(reasons))?;
        map.end()
    }
}

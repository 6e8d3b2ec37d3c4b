use serde::{Deserialize, Serialize};

use super::{Attributes, MetricId};
use crate::DataType;

/// Whether a value covers a node of a tree alone or with everything below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The node alone.
    Exclusive,
    /// The node and everything below it.
    Inclusive,
}

/// How a file holds a metric's values. Either [`Scope`] can be read from any kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MetricKind {
    /// Stored, for each call path alone.
    #[default]
    Exclusive,
    /// Stored, for each call path with its callees.
    Inclusive,
    /// A formula gives the exclusive value of each call path and location.
    PrederivedExclusive,
    /// A formula gives the inclusive value of each call path and location.
    PrederivedInclusive,
    /// A formula is applied to values that are already aggregated.
    Postderived,
}

impl MetricKind {
    /// Whether a formula gives the values.
    pub fn is_derived(self) -> bool {
        !matches!(self, Self::Exclusive | Self::Inclusive)
    }

    /// The word for it in a file, such as `INCLUSIVE`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exclusive => "EXCLUSIVE",
            Self::Inclusive => "INCLUSIVE",
            Self::PrederivedExclusive => "PREDERIVED_EXCLUSIVE",
            Self::PrederivedInclusive => "PREDERIVED_INCLUSIVE",
            Self::Postderived => "POSTDERIVED",
        }
    }

    pub(crate) fn from_name(name: &str) -> Self {
        match name {
            "INCLUSIVE" | "SIMPLE" => Self::Inclusive,
            "PREDERIVED_EXCLUSIVE" => Self::PrederivedExclusive,
            "PREDERIVED_INCLUSIVE" => Self::PrederivedInclusive,
            "POSTDERIVED" | "DERIVED" => Self::Postderived,
            _ => Self::Exclusive,
        }
    }

    pub(crate) fn scope(self) -> Scope {
        match self {
            Self::Exclusive | Self::PrederivedExclusive => Scope::Exclusive,
            _ => Scope::Inclusive,
        }
    }
}

/// The CubePL texts of a metric. An empty text is an absent one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Formulas {
    /// Gives the value of a derived metric.
    pub value: String,
    /// Runs once, before any value is computed.
    pub init: String,
    /// Replaces `arg1 + arg2` along the call tree.
    pub plus: String,
    /// Replaces `arg1 - arg2` along the call tree.
    pub minus: String,
    /// Replaces `arg1 + arg2` across locations.
    pub aggregate: String,
    /// Tells Cube to evaluate location by location, not row by row.
    pub per_location: bool,
}

/// Something that was measured. Its value includes those of its child metrics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metric {
    /// The unique name, such as `time`.
    pub name: String,
    /// The name for people.
    pub display_name: String,
    /// The metric that this one is a part of.
    pub parent: Option<MetricId>,
    /// How a file holds the values.
    pub kind: MetricKind,
    /// The type of the values.
    pub data_type: DataType,
    /// The unit, such as `sec`, `occ` or `bytes`.
    pub unit: String,
    /// Free text, except that `VOID` switches the metric and those below it off.
    pub value: String,
    /// Where it is documented; `@mirror@` stands for one of the mirrors.
    pub url: String,
    /// What it measures.
    pub description: String,
    /// Hidden from people, but usable in formulas.
    pub ghost: bool,
    /// Remapping keeps the formula instead of storing its values.
    pub keep_formula: bool,
    /// A hint to viewers not to cache the values.
    pub uncached: bool,
    /// Its CubePL texts.
    pub formulas: Formulas,
    /// Free key-value pairs.
    pub attributes: Attributes,
}

impl Metric {
    /// A root metric that holds exclusive values.
    pub fn new(name: impl Into<String>, data_type: DataType, unit: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            display_name: name.clone(),
            name,
            data_type,
            unit: unit.into(),
            ..Self::default()
        }
    }

    /// The same with another kind.
    pub fn with_kind(self, kind: MetricKind) -> Self {
        Self { kind, ..self }
    }

    /// The same as a part of `parent`.
    pub fn with_parent(self, parent: impl Into<Option<MetricId>>) -> Self {
        Self {
            parent: parent.into(),
            ..self
        }
    }

    /// The same with a name and a description for people.
    pub fn with_text(
        self,
        display_name: impl Into<String>,
        description: impl Into<String>,
    ) -> Self {
        Self {
            display_name: display_name.into(),
            description: description.into(),
            ..self
        }
    }

    /// The same, derived by a CubePL formula.
    pub fn with_formula(mut self, kind: MetricKind, formula: impl Into<String>) -> Self {
        self.formulas.value = formula.into();
        self.with_kind(kind)
    }

    /// Gives it a stored kind. Its initialisation stays, as other formulas may depend on it.
    pub(crate) fn make_stored(&mut self, kind: MetricKind) {
        self.formulas.init = std::mem::take(&mut self.formulas).init;
        self.kind = kind;
    }

    /// Whether it is switched off and reads as zero.
    pub fn is_void(&self) -> bool {
        self.value == VOID
    }
}

const VOID: &str = "VOID";

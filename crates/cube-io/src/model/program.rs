use serde::{Deserialize, Serialize};

use super::{Attributes, CnodeId, RegionId};

/// A piece of the program: a function, a loop, an MPI call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Region {
    /// The name for people.
    pub name: String,
    /// The linker's name.
    pub mangled_name: String,
    /// Where it comes from, in Score-P's words: `compiler`, `user`, `mpi`, `openmp`, `unknown`...
    pub paradigm: String,
    /// What it does, in Score-P's words: `function`, `barrier`, `point2point`, `unknown`...
    pub role: String,
    /// The source file or library.
    pub file: String,
    /// The first source line.
    pub begin_line: Option<u32>,
    /// The last source line.
    pub end_line: Option<u32>,
    /// Where it is documented.
    pub url: String,
    /// Free text.
    pub description: String,
    /// Free key-value pairs.
    pub attributes: Attributes,
}

impl Region {
    /// A region without a place in the source.
    pub fn new(
        name: impl Into<String>,
        paradigm: impl Into<String>,
        role: impl Into<String>,
    ) -> Self {
        let name = name.into();
        Self {
            mangled_name: name.clone(),
            name,
            paradigm: paradigm.into(),
            role: role.into(),
            ..Self::default()
        }
    }

    /// The same with a place in the source.
    pub fn with_source(
        self,
        file: impl Into<String>,
        begin_line: Option<u32>,
        end_line: Option<u32>,
    ) -> Self {
        Self {
            file: file.into(),
            begin_line,
            end_line,
            ..self
        }
    }
}

/// A value that tells call paths of one region apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub key: String,
    /// Its value, as the file spells it.
    pub value: String,
    /// Whether the value is a number.
    pub numeric: bool,
}

impl Parameter {
    /// A parameter that holds text.
    pub fn text(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            value: value.into(),
            numeric: false,
        }
    }

    /// A parameter that holds a number.
    pub fn number(key: impl Into<String>, value: impl std::fmt::Display) -> Self {
        Self {
            key: key.into(),
            value: value.to_string(),
            numeric: true,
        }
    }
}

/// A node of the call tree: a region, as reached along one call path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cnode {
    /// The region that was called.
    pub region: RegionId,
    /// The caller.
    pub parent: Option<CnodeId>,
    /// The source file of the call.
    pub file: String,
    /// The source line of the call.
    pub line: Option<u32>,
    /// What tells it from other calls of the region.
    pub parameters: Vec<Parameter>,
    /// Free key-value pairs.
    pub attributes: Attributes,
}

impl Cnode {
    /// A copy with another caller.
    pub(crate) fn under(&self, parent: Option<CnodeId>) -> Self {
        Self {
            parent,
            ..self.clone()
        }
    }

    /// A call of `region` from `parent`, or a root.
    pub fn new(region: RegionId, parent: impl Into<Option<CnodeId>>) -> Self {
        Self {
            region,
            parent: parent.into(),
            ..Self::default()
        }
    }
}

//! What to compute from a measurement.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;

use crate::error::Error;
use crate::model::Model;

/// A model, an ideal network and a part of the run. The default asks about the whole run.
///
/// ```
/// use pop_metrics::{Focus, Model, Query};
///
/// let solver = Focus::default().region("solve").exclude("checkpoint");
/// let query = Query::default().model(Model::Additive).focus(solver);
/// assert_eq!(query.focus.to_string(), "solve, without checkpoint");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// The model. Without one: `Standard` with one thread per process, else `Additive`.
    pub model: Option<Model>,
    /// The ideal network. Without one: `Replay` where the input allows it, else `Waits`.
    pub ideal: Option<Ideal>,
    /// The part of the run.
    pub focus: Focus,
    /// The most bytes that the memory of one node moves in a second, to judge the bandwidth by.
    pub peak_bandwidth: Option<f64>,
}

impl Query {
    /// Sets the model.
    #[must_use]
    pub fn model(mut self, model: Model) -> Self {
        self.model = Some(model);
        self
    }

    /// Sets the ideal network.
    #[must_use]
    pub fn ideal(mut self, ideal: Ideal) -> Self {
        self.ideal = Some(ideal);
        self
    }

    /// Sets the part of the run.
    #[must_use]
    pub fn focus(self, focus: Focus) -> Self {
        Self { focus, ..self }
    }
}

/// How the runtime on a network that takes no time is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ideal {
    /// Keep the waiting times as they were measured, like Cube's Advisor.
    Waits,
    /// Replay the trace, which also removes the waiting that transfers caused.
    Replay,
    /// Replay the trace by the rules of BasicAnalysis and Dimemas.
    Dimemas,
}

impl Ideal {
    /// Every way.
    pub const ALL: &[Self] = &[Self::Waits, Self::Replay, Self::Dimemas];

    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Waits => "waits",
            Self::Replay => "replay",
            Self::Dimemas => "dimemas",
        }
    }
}

impl fmt::Display for Ideal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Ideal {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        crate::words::names::parse("ideal network", name, Self::ALL, |ideal| ideal.name())
    }
}

/// A part of a run: some call paths with all below them, on some ranks. The default is all.
///
/// A pattern is a region's name (`solve`), a glob (`MPI_*`), or the end of a call path
/// (`main/solve`). A leading `/` starts the path at a root. Where no region has exactly that
/// name, `solve` also finds `void heat::solve(Grid&)` and Fortran's `solve_`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Focus {
    /// Patterns of the call paths to keep. None means the whole program.
    pub regions: Vec<String>,
    /// Patterns of the call paths to leave out.
    pub excluded: Vec<String>,
    /// Whether to leave out `MPI_Init` and `MPI_Finalize`, and in a Paraver trace all before and
    /// after them.
    pub skip_init: bool,
    /// The ranks to keep. None means all.
    pub ranks: Vec<RangeInclusive<u64>>,
    /// Whether it stands for all other call paths instead, on the same ranks.
    pub(crate) is_inverted: bool,
}

impl Focus {
    /// Adds the call paths that match `pattern`.
    #[must_use]
    pub fn region(mut self, pattern: impl Into<String>) -> Self {
        self.regions.push(pattern.into());
        self
    }

    /// Leaves out the call paths that match `pattern`.
    #[must_use]
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.excluded.push(pattern.into());
        self
    }

    /// Leaves out `MPI_Init` and `MPI_Finalize`.
    #[must_use]
    pub fn skip_init(mut self) -> Self {
        self.skip_init = true;
        self
    }

    /// Adds these ranks.
    #[must_use]
    pub fn ranks(mut self, ranks: RangeInclusive<u64>) -> Self {
        self.ranks.push(ranks);
        self
    }

    pub(crate) fn has_all_paths(&self) -> bool {
        self.regions.is_empty() && self.excluded.is_empty() && !self.skip_init
    }

    pub(crate) fn is_whole_run(&self) -> bool {
        self.has_all_paths() && self.ranks.is_empty()
    }
}

/// A focus in words, in two parts, so that the names from the program can be set apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FocusName {
    /// The names that it begins with, if it does.
    pub regions: Option<String>,
    /// All that follows.
    pub rest: String,
}

impl fmt::Display for FocusName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let regions = self.regions.as_deref().unwrap_or_default();
        write!(f, "{regions}{}", self.rest)
    }
}

impl Focus {
    pub(crate) fn name(&self) -> FocusName {
        let names = (!self.regions.is_empty()).then(|| self.regions.join(" + "));
        let (regions, mut rest) = match names {
            Some(names) if !self.is_inverted => (Some(names), String::new()),
            names => {
                let but = if self.is_inverted { "all but " } else { "" };
                let names = names.as_deref().unwrap_or("the whole program");
                (None, format!("{but}{names}"))
            }
        };
        let init = self.skip_init.then_some("MPI_Init and MPI_Finalize");
        for excluded in self.excluded.iter().map(String::as_str).chain(init) {
            rest += &format!(", without {excluded}");
        }
        for (position, ranks) in self.ranks.iter().enumerate() {
            rest += if position == 0 { ", on ranks " } else { "," };
            rest += &match ranks.start() == ranks.end() {
                true => ranks.start().to_string(),
                false => format!("{}-{}", ranks.start(), ranks.end()),
            };
        }
        FocusName { regions, rest }
    }
}

impl fmt::Display for Focus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

//! How results and sentences name a region.

use std::borrow::Cow;

use cube_io::{CnodeId, Definitions, Region, RegionClass};
use serde::Serialize;

use super::names::{bare_name, quote};
use super::symbols::{demangled, described};

/// A region as every result names it.
///
/// ```
/// use pop_metrics::{cube_io::Region, words::RegionLabel};
///
/// let region = Region::new("__heat_MOD_solve", "compiler", "function");
/// let label = RegionLabel::of(&region.with_source("src/heat.f90", Some(33), None));
/// assert_eq!((label.readable_name.as_str(), label.line), ("heat::solve", Some(33)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RegionLabel {
    /// The name as measured.
    pub name: String,
    /// The name demangled. A construct's ends in its file and line.
    pub readable_name: String,
    /// The source file, if known.
    pub file: Option<String>,
    /// The first line in that file, if known.
    pub line: Option<u32>,
}

impl RegionLabel {
    /// The label of `region`.
    pub fn of(region: &Region) -> Self {
        let (file, line) = source(region);
        Self {
            name: region.name.clone(),
            readable_name: demangled(&distinct_name(region)).into(),
            file: file.map(Into::into),
            line,
        }
    }
}

/// The short name of a call path's region, between backticks.
pub(crate) fn name_of(definitions: &Definitions, id: CnodeId) -> String {
    quote(bare_name(&demangled(&definitions.region_of(id).name)))
}

/// The same, but a construct keeps the line that tells it from its like.
pub(crate) fn name_with_line(definitions: &Definitions, id: CnodeId) -> String {
    match distinct_name(definitions.region_of(id)) {
        name if name.contains(" @") => quote(&name),
        _ => name_of(definitions, id),
    }
}

/// A region's name. A construct's ends in its file and line, also where the producer's does not.
pub(crate) fn distinct_name(region: &Region) -> Cow<'_, str> {
    let name = &region.name;
    match source(region) {
        (file, line @ Some(_)) if cube_io::is_construct(name) && !name.contains('@') => {
            let position = position(file, line).unwrap_or_default();
            format!("{name} @{position}").into()
        }
        // The folders are those of the machine that built the program.
        _ => match name.split_once(" @/").zip(name.rsplit_once('/')) {
            Some(((kind, _), (_, position))) => format!("{kind} @{position}").into(),
            None => described(&region.name).into(),
        },
    }
}

/// Whether a region is a state of a Paraver trace that only says that nothing happens. It names
/// no part of the program.
pub(crate) fn is_idle_state(region: &Region) -> bool {
    matches!(region.name.as_str(), "Idle" | "Not created" | "Ended")
        && region.class() == RegionClass::NotRunning
}

/// A region's file and first line. Producers write the paradigm, or "unknown", where they know none.
pub(crate) fn source(region: &Region) -> (Option<&str>, Option<u32>) {
    let line = region.begin_line.filter(|&line| line > 0);
    let is_file = !region.file.is_empty() && (line.is_some() || region.file.contains('.'));
    (is_file.then_some(&region.file), line.filter(|_| is_file))
}

/// A file's name without its folders, and the line.
pub(crate) fn position(file: Option<&str>, line: Option<u32>) -> Option<String> {
    let name = file?.rsplit(['/', '\\']).next()?;
    Some(line.map_or_else(|| name.into(), |line| format!("{name}:{line}")))
}

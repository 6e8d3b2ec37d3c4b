//! The file calls of a focus by file and by size, which only a trace tells.

use compile_once::{SortedMap, descending};
use cube_io::{FileCall, FileGroup, FilePart, MetricId};
use serde::Serialize;

use super::Selection;
use super::io::{Amounts, Calls, Function, Io};
use crate::error::Result;

const NO_TRACE: &str = "a profile does not tell single calls apart; add a trace, measured with \
                        SCOREP_ENABLE_TRACING=true";
const OTHER_ANALYSIS: &str =
    "the trace does not say, or the input holds only an analysis that does not keep it";
const NO_NAMES: &str = "Extrae names no file of MPI-IO, and others only where they are opened";

/// The calls on one file, or on several whose names differ only in numbers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct File {
    /// As the trace gives it, with `#` for the numbers of several. `None` stands for all other calls.
    pub name: Option<String>,
    /// How many files of the whole run go by that name.
    pub files: Option<u32>,
    /// The reads and writes.
    #[serde(flatten)]
    pub calls: Calls,
    /// The number of all other calls, such as opening and closing.
    pub management_count: u64,
    /// Their seconds.
    pub management_time: f64,
}

/// The blocking reads and writes of one size class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SizeClass {
    /// The class goes from here up to 16 times that. The first is 0 to 16.
    pub least_bytes: u64,
    /// What they come to.
    #[serde(flatten)]
    pub calls: Calls,
}

/// Some calls: those that read or write and block, those that do not block, and all others.
type Sorted = [Amounts; 3];

fn sort_of(function: &Function) -> usize {
    match function.call {
        Some(FileCall::Manage) if function.is_blocking => 2,
        _ => usize::from(!function.is_blocking),
    }
}

impl Calls {
    /// No bytes then mean that none were moved, and not that none were recorded.
    fn of_known_size(mut self) -> Self {
        for bytes in [
            &mut self.bytes,
            &mut self.bytes_read,
            &mut self.bytes_written,
        ] {
            bytes.get_or_insert(0);
        }
        self.mean_size = self
            .mean_size
            .or(self.count.filter(|&count| count > 0).map(|_| 0.0));
        self
    }
}

impl File {
    fn new(name: Option<(String, u32)>, [blocking, other, management]: Sorted) -> Self {
        let (name, files) = name.unzip();
        let mut data: Amounts = std::array::from_fn(|at| blocking[at] + other[at]);
        (2..4).for_each(|bytes| data[bytes] += management[bytes]);
        let mut calls = Calls::new(data, other[0] + other[2] + other[3] < 0.5);
        if data[0] < 0.5 && calls.bytes.is_none() {
            (calls.count, calls.time) = (Some(0), Some(0.0));
            calls = calls.of_known_size();
        }
        Self {
            name,
            files,
            calls,
            management_count: management[0].round() as u64,
            management_time: if management[0] < 0.5 {
                0.0
            } else {
                management[1]
            },
        }
    }

    /// The seconds in all its calls.
    pub fn total_time(&self) -> f64 {
        self.calls.time.unwrap_or(0.0) + self.management_time
    }
}

pub(super) fn add(focus: &Selection, functions: &[Function], io: &mut Io) -> Result<()> {
    let definitions = focus.reducer.definitions();
    let mut terms: [Vec<_>; 3] = Default::default();
    let mut rest = Sorted::default();
    for function in functions {
        terms[sort_of(function)].extend(&function.heads);
        let sums = rest[sort_of(function)].iter_mut();
        sums.zip(function.amounts)
            .for_each(|(sum, amount)| *sum += amount);
    }
    let mut groups = SortedMap::<FileGroup, (MetricId, Sorted)>::new();
    for id in definitions.metric_ids() {
        if let Some(part) = FilePart::parse(&definitions[id].name) {
            let (_, sorted) = groups.entry(part.group).or_insert((id, Sorted::default()));
            for (amounts, terms) in sorted.iter_mut().zip(&terms) {
                amounts[part.amount as usize] = focus.total(id, terms)?;
            }
        }
    }
    let is_used = |amounts: &Amounts| amounts[0] + amounts[2] + amounts[3] >= 0.5;
    for (group, (id, sorted)) in groups {
        match group {
            FileGroup::Size(least_bytes) if is_used(&sorted[0]) => io.sizes.push(SizeClass {
                least_bytes,
                calls: Calls::new(sorted[0], true).of_known_size(),
            }),
            FileGroup::Named { files, .. } if sorted.iter().any(is_used) => {
                let pairs = rest
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(sorted.as_flattened());
                pairs.for_each(|(rest, own)| *rest = (*rest - own).max(0.0));
                let name = definitions[id].display_name.clone();
                io.files.push(File::new(Some((name, files)), sorted));
            }
            _ => {}
        }
    }
    io.files = descending(std::mem::take(&mut io.files), File::total_time);
    if !io.files.is_empty() && rest.iter().any(is_used) {
        io.files.push(File::new(None, rest));
    }
    let (is_trace, is_extrae) = (
        focus.reducer.metrics.is_analysis,
        focus.reducer.paths.from_paraver,
    );
    let reason = if is_trace { OTHER_ANALYSIS } else { NO_TRACE };
    if io.files.is_empty() {
        let has_sizes = !io.sizes.is_empty();
        io.unavailable.insert(
            "files",
            if is_extrae && has_sizes {
                NO_NAMES
            } else {
                reason
            },
        );
    }
    if io.sizes.is_empty() && !terms[0].is_empty() {
        io.unavailable.insert("sizes", reason);
    }
    Ok(())
}

//! Traces into other trace formats, whole or cut.
//!
//! OTF2 to OTF2 copies the records themselves (`cut`), so nothing is lost. Every other direction
//! makes a format-neutral `recording` first, which one of three writers then puts out.

mod chrome;
mod cut;
mod marks;
mod otf2;
mod pairing;
mod paraver;
mod pruning;
mod recording;

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use compile_once::vec_of;
use cube_io::{Progress, Warning, WarningKind, message};

use crate::source::{Format, Layout, ProcessId, Source, Ticks};
use crate::{Error, Result, Trace};
use marks::Marked;
pub use marks::Marks;
use recording::Recording;

/// A format that [`convert`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceFormat {
    /// An OTF2 archive: the anchor, and beside it a `.def` and a folder of the same stem.
    Otf2,
    /// A `.prv`, compressed if its name ends in `.gz`, with a `.pcf` and a `.row`.
    Paraver,
    /// Chrome's trace event JSON, which Perfetto shows.
    Chrome,
}

impl TraceFormat {
    /// The format of a name that ends in `.otf2`, `.prv`, `.prv.gz` or `.json`, in any case.
    pub fn from_extension(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let endings = [
            (".otf2", Self::Otf2),
            (".prv", Self::Paraver),
            (".prv.gz", Self::Paraver),
            (".json", Self::Chrome),
        ];
        let (_, format) = endings.into_iter().find(|it| name.ends_with(it.0))?;
        Some(format)
    }
}

/// The settings of [`convert`]. The default keeps the whole trace.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ConvertOptions {
    /// Keep only this stretch, in seconds from the first event. The end may be infinite.
    pub window: Option<Range<f64>>,
    /// Keep only these ranks, which are then numbered from 0. Empty keeps all.
    pub ranks: Vec<RangeInclusive<u32>>,
    /// Convert the trace of a killed run as far as it goes, instead of refusing it.
    pub partial: bool,
    /// Bytes of memory. Events beyond it go to a temporary file, and a trace whose messages cannot
    /// be paired within it is refused. The default is [`default_memory`](crate::default_memory).
    pub memory: Option<u64>,
    /// Stretches to add as regions.
    pub marks: Marks,
    /// Hears how far the conversion is, and can stop it.
    pub progress: Progress,
}

/// What [`convert`] reports.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Conversion {
    /// What was left out or repaired.
    pub warnings: Vec<Warning>,
}

/// A warning for each of these things that occurred.
fn warn_of(counts: &[(u64, &str)]) -> Vec<Warning> {
    let found = counts.iter().filter(|(count, _)| *count > 0);
    let warning = |&(count, what)| WarningKind::Trace.caution(message!("{what}: {count}"; count));
    vec_of(found.map(warning))
}

/// Writes a trace, or a part of it, in any format. The output appears whole or not at all.
///
/// Regions that cross an edge of the window begin or end there. A message or collective is kept
/// only with all its parts, so that those that remain still pair up.
pub fn convert(
    trace: &Trace,
    output: impl AsRef<Path>,
    format: TraceFormat,
    options: &ConvertOptions,
) -> Result<Conversion> {
    let (output, path) = (output.as_ref(), trace.path());
    let selection = Selection::new(trace.source(), path, options)?;
    let is_copy = matches!(
        (&trace.format, format),
        (Format::Otf2(_), TraceFormat::Otf2)
    );
    let memory = pairing::memory_left(trace.source(), &selection, is_copy, options)?;
    if let (Format::Otf2(source), true) = (&trace.format, is_copy) {
        let warnings = cut::write(source, &selection, output, options)?;
        return Ok(Conversion { warnings });
    }
    let recording = {
        let source = trace.source();
        let marks = &options.marks;
        let marked = Marked { source, marks };
        Recording::new(source.layout(), &marked, &selection, options, memory)
    }?;
    if recording.span.is_none() {
        return Err(selection.nothing_in(trace.path()));
    }
    let mut warnings = recording.warnings();
    let diagnostics = trace.source().diagnostics();
    warnings.extend(diagnostics.iter().map(|diagnostic| diagnostic.warning()));
    match format {
        TraceFormat::Otf2 => otf2::write(&recording, output)?,
        TraceFormat::Paraver => paraver::write(&recording, output, &mut warnings)?,
        TraceFormat::Chrome => chrome::write(&recording, output)?,
    }
    Ok(Conversion { warnings })
}

/// The first and the last time of several spans.
fn span_of(spans: impl Iterator<Item = (Ticks, Ticks)>) -> Option<(Ticks, Ticks)> {
    spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// The part of a trace that is kept.
#[derive(Debug)]
struct Selection {
    window: RangeInclusive<Ticks>,
    /// In ascending order.
    processes: Vec<ProcessId>,
    is_whole: bool,
}

impl Selection {
    const ALWAYS: RangeInclusive<Ticks> = 0..=Ticks::MAX;

    fn new(source: &dyn Source, path: &Path, options: &ConvertOptions) -> Result<Self> {
        let (layout, start) = (source.layout(), source.start()?);
        let at = |seconds| start.saturating_add(layout.ticks(seconds));
        let window = match &options.window {
            Some(seconds) if at(seconds.start) < at(seconds.end) => {
                at(seconds.start)..=at(seconds.end)
            }
            Some(_) => return Err(Error::invalid(path, "the time window is empty")),
            None => Self::ALWAYS,
        };
        let count = layout.processes.len() as u32;
        let mut ends = options.ranks.iter().map(|ranks| *ranks.end());
        if let Some(rank) = ends.find(|&end| end >= count) {
            let why = format!("there is no rank {rank}; the trace has {count}, from 0");
            return Err(Error::invalid(path, why));
        }
        let is_kept =
            |rank: &u32| options.ranks.is_empty() || options.ranks.iter().any(|r| r.contains(rank));
        let processes = vec_of((0..count).filter(is_kept).map(ProcessId));
        Ok(Self {
            is_whole: window == Self::ALWAYS && processes.len() == layout.processes.len(),
            window,
            processes,
        })
    }

    /// The indices of the kept locations in the layout.
    fn locations<'a>(&'a self, layout: &'a Layout) -> impl Iterator<Item = u32> + 'a {
        let processes = self.processes.iter();
        processes.flat_map(|process| layout.processes[process.0 as usize].locations.clone())
    }

    /// A process's rank in the output.
    fn rank_of(&self, process: ProcessId) -> Option<u32> {
        Some(self.processes.binary_search(&process).ok()? as u32)
    }

    fn nothing_in(&self, path: &Path) -> Error {
        match self.window == Self::ALWAYS {
            true => Error::invalid(path, "there are no events to convert"),
            false => Error::invalid(path, "the time window lies outside the trace"),
        }
    }
}

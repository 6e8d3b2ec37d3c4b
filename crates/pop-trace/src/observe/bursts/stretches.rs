//! Stretches of the threads' time with their counts, stored by column.

use crate::Diagnostic;

/// The computation bursts of a trace, or the instances of a region.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stretches {
    /// The unit of all times.
    pub ticks_per_second: u64,
    /// The times of the first and the last event, on the trace's own clock.
    pub span: (u64, u64),
    /// The names of the counters that add up, in alphabetical order.
    pub counters: Vec<String>,
    /// For each counter, whether some stretch has no count because the counter was outside the
    /// active set, went down or counted the impossible.
    pub has_gaps: Vec<bool>,
    /// The places in the code that stretches refer to.
    pub sites: Vec<Site>,
    /// The places in the code that samples refer to.
    pub lines: Vec<SourceLine>,
    /// Every CPU thread, rank by rank.
    pub threads: Vec<ThreadStretches>,
    /// Whether the code was sampled anywhere, even if the samples were not asked for.
    pub has_samples: bool,
    /// Whether it is a Paraver trace, so that advice should be for Extrae.
    pub from_paraver: bool,
    /// What is doubtful about the trace.
    pub diagnostics: Vec<Diagnostic>,
}

/// One thread's stretches, in the order of time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ThreadStretches {
    /// The rank of its process.
    pub rank: u32,
    /// Its number in the process; the master is 0.
    pub thread: u32,
    /// When each stretch begins.
    pub begins: Vec<u64>,
    /// How long each is.
    pub lengths: Vec<u64>,
    /// The position of each in [`Stretches::sites`].
    pub sites: Vec<u32>,
    /// For each of [`Stretches::counters`], each stretch's count, or NaN where it was not
    /// measured throughout. A counter that this thread never read has an empty column.
    pub counts: Vec<Vec<f64>>,
    /// For each counter, what was counted in useful code but in no time.
    pub timeless_counts: Vec<f64>,
    /// The samples that fell into a stretch, if they were asked for.
    pub samples: Vec<Sample>,
}

impl ThreadStretches {
    /// What a counter counted during a stretch, if it was measured.
    #[inline]
    pub fn count(&self, counter: usize, stretch: usize) -> Option<f64> {
        let count = self.counts.get(counter)?.get(stretch)?;
        (!count.is_nan()).then_some(*count)
    }
}

/// Where in the code a stretch lies. Call paths are names joined with `/`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Site {
    /// The call path in which most of its time passes, or that of the folded region.
    pub within: String,
    /// The number of that call path in the trace's profile, if it has one.
    pub path: Option<u32>,
    /// The first function that it calls, or nothing.
    pub first_call: String,
    /// The runtime call or construct before it, with its callers if they were recorded.
    pub after: String,
    /// The one that ends it.
    pub before: String,
}

/// A look at a thread in the middle of a stretch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sample {
    /// The stretch's position among those of its thread.
    pub stretch: usize,
    /// The time since the stretch began.
    pub offset: u64,
    /// The position in [`Stretches::lines`], if the code was sampled too.
    pub line: Option<u32>,
    /// Each counter's count since the stretch began, or NaN if it was not read.
    pub counts: Vec<f64>,
}

/// A place in the code where a sample found a thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SourceLine {
    /// The function.
    pub function: String,
    /// Its file, or nothing.
    pub file: String,
    /// The line, if it is known.
    pub line: Option<u32>,
}

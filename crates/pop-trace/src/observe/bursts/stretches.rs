//! Stretches of the threads' time with their counts, stored by column.

use bytemuck::{Pod, Zeroable};
use compile_once::vec_of;

use crate::store::{Log, Store};
use crate::{Diagnostic, Result};

/// The computation bursts of a trace, or the instances of a region.
///
/// What does not fit in [`Options::memory`](crate::Options::memory) lies in a temporary file, so
/// they are read in order. Call [`check`](Self::check) before you trust what was read.
#[derive(Debug)]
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
    pub(super) store: Store,
}

impl Stretches {
    /// Whether all could be read so far.
    ///
    /// # Errors
    ///
    /// If the temporary file has failed.
    pub fn check(&self) -> Result<()> {
        self.store.check()
    }
}

/// One thread's stretches, in the order of time.
#[derive(Debug)]
pub struct ThreadStretches {
    /// The rank of its process.
    pub rank: u32,
    /// Its number in the process; the master is 0.
    pub thread: u32,
    /// For each of [`Stretches::counters`], what was counted in useful code but in no time.
    pub timeless_counts: Vec<f64>,
    pub(super) stretches: Log<Stored>,
    /// By the scan's number of a counter. A count that was not measured is NaN, or past the end.
    pub(super) counts: Vec<Log<f64>>,
    /// Each has its stretch, its offset, its line, the number of its counts, and their bits.
    pub(super) samples: Log<u64>,
    /// The shared number of each of its own sites and lines.
    pub(super) sites: Vec<u32>,
    pub(super) lines: Vec<u32>,
    /// The scan's number of each of [`Stretches::counters`].
    pub(super) counters: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Stored {
    pub begin: u64,
    pub length: u64,
    pub site: u32,
}

/// A burst, or an instance of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stretch {
    /// When it begins.
    pub begin: u64,
    /// How long it is.
    pub length: u64,
    /// Its position in [`Stretches::sites`].
    pub site: u32,
}

impl ThreadStretches {
    pub(super) fn new(store: &Store) -> Self {
        Self {
            rank: 0,
            thread: 0,
            timeless_counts: Vec::new(),
            stretches: Log::new(store),
            counts: Vec::new(),
            samples: Log::new(store),
            sites: Vec::new(),
            lines: Vec::new(),
            counters: Vec::new(),
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.stretches.len() as usize
    }

    /// All of them.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Stretch> {
        self.stretches.iter().map(|it| Stretch {
            begin: it.begin,
            length: it.length,
            site: self.sites[it.site as usize],
        })
    }

    /// What one of [`Stretches::counters`] counted in each, if it was measured throughout. The
    /// list does not end, so that it can be zipped with [`iter`](Self::iter).
    #[inline]
    pub fn counts(&self, counter: Option<usize>) -> impl Iterator<Item = Option<f64>> {
        let column = counter.and_then(|it| self.counts.get(*self.counters.get(it)?));
        let mut counts = column.map(Log::iter);
        std::iter::repeat_with(move || counts.as_mut()?.next().filter(|it| !it.is_nan()))
    }

    /// The samples that fell into them, if they were asked for.
    pub fn samples(&self) -> impl Iterator<Item = Sample> {
        let mut words = self.samples.iter();
        std::iter::from_fn(move || {
            let [stretch, offset, line, counts] = [(); 4].map(|()| words.next());
            let own = vec_of(words.by_ref().take(counts? as usize).map(f64::from_bits));
            let count = |&id: &usize| own.get(id).copied().filter(|it| !it.is_nan());
            Some(Sample {
                stretch: stretch? as usize,
                offset: offset?,
                line: self.lines.get(line? as usize).copied(),
                counts: vec_of(self.counters.iter().map(count)),
            })
        })
    }

    pub(super) fn park(&mut self) {
        self.stretches.park();
        self.counts.iter_mut().for_each(Log::park);
        self.samples.park();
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
    /// Each counter's count since the stretch began, if it was read.
    pub counts: Vec<Option<f64>>,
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

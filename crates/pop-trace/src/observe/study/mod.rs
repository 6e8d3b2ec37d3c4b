//! All that an audit asks of a trace, from one pass over its events.

mod batching;

use std::path::Path;

use crate::clock_correction::with_clocks;
use crate::memory::check_memory;
use crate::network::{Draft, Recording};
use crate::observe::bursts::{BurstObserver, Stretches};
use crate::observe::overview::{Overview, TimelineBinner};
use crate::observe::{bursts, devices, is_thread, overview};
use crate::replay::network::Recorder;
use crate::run::{Run, Usage};
use crate::source::Source;
use crate::store::Store;
use crate::{Analysis, Error, Options, Result, Trace};
use batching::{Batcher, Observers};

/// What [`study`] finds beside the profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StudyParts {
    /// [`Study::overview`] has the threads' timelines, and not only messages and waits.
    pub timelines: bool,
    /// [`Study::bursts`].
    pub bursts: bool,
    /// [`Study::recording`].
    pub recording: bool,
    /// The most groups of ranks that messages and waits are told apart by.
    pub most_groups: usize,
}

impl Default for StudyParts {
    /// Everything, with 64 groups.
    fn default() -> Self {
        Self {
            timelines: true,
            bursts: true,
            recording: true,
            most_groups: 64,
        }
    }
}

/// What [`study`] finds.
#[derive(Debug)]
#[non_exhaustive]
pub struct Study {
    /// What [`analyze`](crate::analyze()) gives.
    pub analysis: Analysis,
    /// When things happened, and between whom.
    pub overview: Overview,
    /// What [`bursts`](super::bursts()) gives with samples. `None` also if the clocks were
    /// corrected, which would distort their lengths.
    pub bursts: Option<Stretches>,
    /// What [`Recording::new`] gives.
    pub recording: Option<Result<Recording>>,
}

/// Analyses a trace, outlines it, cuts it into bursts and records it for replays, all in the same
/// pass over its events. The bursts and the recording each keep up to a third of the memory.
///
/// # Errors
///
/// As for [`analyze`](crate::analyze()), and if the memory cannot hold the timelines.
pub fn study(trace: &Trace, options: &Options, parts: StudyParts) -> Result<Study> {
    let path = trace.path();
    with_clocks(trace.source(), options, None, |source, options| {
        let bursts = parts.bursts && !source.has_moved();
        scan(source, path, options, StudyParts { bursts, ..parts })
    })
}

fn scan(source: &dyn Source, path: &Path, options: &Options, parts: StudyParts) -> Result<Study> {
    let (layout, mut options) = (source.layout(), options.clone());
    // Only with root causes in view is it recorded who came last to each collective.
    let has_root_causes = std::mem::replace(&mut options.root_causes, true);
    if let Some(memory) = options.memory.as_mut().filter(|_| parts.timelines) {
        check_memory(overview::TIMELINE_BYTES, *memory, "a timeline")?;
        *memory = memory.saturating_sub(overview::TIMELINE_BYTES);
    }
    let for_bursts = (parts.bursts).then(|| Store::split_off(&mut options.memory, 3));
    let for_scripts = (parts.recording).then(|| Store::split_off(&mut options.memory, 2));
    let (options, scales) = (&options, overview::Scales::new(layout));
    let batcher = |location| {
        let cutter = |store| BurstObserver::new(layout, true, options, store);
        let observers = Observers {
            binner: (parts.timelines).then(|| TimelineBinner::new(layout, &scales)),
            bursts: (for_bursts.as_ref().filter(|_| is_thread(layout, location))).map(cutter),
            recorder: (for_scripts.as_ref()).map(|it| Recorder::new(location, layout, options, it)),
            stream: devices::observer(layout, location),
        };
        Batcher::new(location, layout, observers)
    };
    let (mut run, batchers) = Run::scan(source, path, options, Usage::MatchAndKeep, None, batcher)?;
    let (mut binners, mut cutters, mut recorders) = (Vec::new(), Vec::new(), Vec::new());
    let mut streams = Vec::new();
    for observers in batchers.into_iter().map(Batcher::finish) {
        binners.extend(observers.binner);
        cutters.extend(observers.bursts);
        recorders.extend(observers.recorder);
        streams.push(observers.stream);
    }

    let bursts = for_bursts.map(|store| bursts::collect(&run, cutters, store));
    let draft = for_scripts.map(|store| Draft::new(&mut run, path, recorders, store));
    let overview = overview::collect(&mut run, binners, &scales, parts.most_groups);
    let analysis = devices::conclude(run, streams, has_root_causes)?;
    let analysis = analysis.ok_or_else(|| Error::invalid(path, "only rank 0 gets the result"))?;
    Ok(Study {
        recording: draft.map(|draft| draft?.finish(layout, analysis.clone(), options)),
        analysis,
        overview,
        bursts,
    })
}

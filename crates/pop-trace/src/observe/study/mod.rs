//! All that an audit asks of a trace, from one pass over its events.

mod skimmer;

use std::path::Path;

use crate::clock_correction::with_clocks;
use crate::network::{Draft, Recording};
use crate::observe::bursts::{BurstObserver, Stretches};
use crate::observe::overview::{Overview, TimelineBinner};
use crate::observe::{bursts, devices, is_thread, overview};
use crate::replay::network::Recorder;
use crate::run::Run;
use crate::source::{Source, with_source};
use crate::{Analysis, Error, Options, Result, Trace};
use skimmer::{Observers, Skimmer};

/// What [`study`] finds.
#[derive(Debug)]
#[non_exhaustive]
pub struct Study {
    /// What [`analyze`](crate::analyze()) gives with root causes.
    pub analysis: Analysis,
    /// When things happened, and between whom.
    pub overview: Overview,
    /// What [`bursts`](super::bursts()) gives without samples. `None` if the clocks were
    /// corrected, which would distort their lengths.
    pub bursts: Option<Stretches>,
    /// If it was asked for, what [`Recording::new`] gives.
    pub recording: Option<Result<Recording>>,
}

/// Analyses a trace with root causes, outlines it, cuts it into bursts, and if `for_replays`
/// records it, all in the same pass over its events.
pub fn study(trace: &Trace, options: &Options, for_replays: bool) -> Result<Study> {
    let parts = Parts {
        recording: for_replays,
        bursts: true,
        most_groups: overview::MOST_GROUPS,
    };
    study_parts(trace, options, parts)
}

/// Analyses and outlines a trace, with its messages and waits by single ranks however many there
/// are.
pub fn traffic(trace: &Trace, options: &Options) -> Result<Study> {
    let parts = Parts {
        recording: false,
        bursts: false,
        most_groups: usize::MAX,
    };
    study_parts(trace, options, parts)
}

#[derive(Clone, Copy)]
struct Parts {
    recording: bool,
    bursts: bool,
    most_groups: usize,
}

fn study_parts(trace: &Trace, options: &Options, parts: Parts) -> Result<Study> {
    // Only then is it recorded who came last to each collective.
    let mut options = options.clone();
    options.root_causes = true;
    let (path, options) = (trace.path(), &options);
    with_source!(trace, |source| {
        let (first, of) = (scan(source, path, options, parts), analysis_of);
        with_clocks!(first, of, (source, path, options), |source| {
            scan(
                source,
                path,
                options,
                Parts {
                    bursts: false,
                    ..parts
                },
            )
        })
    })
}

fn analysis_of(study: &Study) -> &Analysis {
    &study.analysis
}

fn scan(source: &impl Source, path: &Path, options: &Options, parts: Parts) -> Result<Study> {
    let (layout, mut options) = (source.layout(), options.clone());
    let store = parts
        .recording
        .then(|| Recording::take_memory(&mut options));
    let (options, scales) = (&options, overview::Scales::new(layout));
    let skimmer = |location| {
        let has_bursts = is_thread(layout, location) && parts.bursts;
        let observers = Observers {
            binner: TimelineBinner::new(layout, &scales),
            bursts: has_bursts
                .then(|| BurstObserver::new(layout, false, options.measurement_on_only)),
            stream: devices::follower(layout, location),
            recorder: (store.as_ref()).map(|it| Recorder::new(location, layout, options, it)),
        };
        Skimmer::new(location, layout, observers)
    };
    let (mut run, skimmers) = Run::scan(source, path, options, None, skimmer)?;
    let (mut binners, mut cutters, mut recorders) = (Vec::new(), Vec::new(), Vec::new());
    let mut streams = Vec::new();
    for observers in skimmers.into_iter().map(Skimmer::finish) {
        binners.push(observers.binner);
        cutters.extend(observers.bursts);
        recorders.extend(observers.recorder);
        streams.push(observers.stream);
    }

    let bursts = parts.bursts.then(|| bursts::collect(&run, cutters));
    let mut draft = store.map(|store| Draft::new(&mut run, path, recorders, store));
    run.match_and_replay()?;
    (draft.iter_mut().flatten()).for_each(|draft| draft.copy_collectives(&run));
    let overview = overview::collect(&mut run, binners, &scales, parts.most_groups);
    let analysis = devices::conclude(run, streams)?;
    let analysis = analysis.ok_or_else(|| Error::invalid(path, "only rank 0 gets the result"))?;
    Ok(Study {
        recording: draft.map(|draft| draft?.finish(layout, analysis.clone(), options)),
        analysis,
        overview,
        bursts,
    })
}

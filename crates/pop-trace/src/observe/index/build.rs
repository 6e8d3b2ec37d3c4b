//! The passes over a trace that fill an index.

use std::path::Path;
use std::sync::Arc;

use compile_once::{Order, SortedMap, parallel, vec_of};
use cube_io::CnodeId;

use super::{Index, Layer, WaitState};
use crate::clock_correction::{Corrected, with_clocks};
use crate::memory::{check_memory, default_memory};
use crate::observe::{Stretches, bursts};
use crate::run::{Run, Usage};
use crate::scan::{DEFINITIONS, Metric, Settings, Thread, Tracks};
use crate::source::Source;
use crate::store::{NONE, Shape, Store, TrackWriter};
use crate::{Error, Options, Result, Trace};

/// More memory would gain little, as the system keeps the temporary file in its cache if it can.
const MOST_RESIDENT: u64 = 128 << 20;
/// The open blocks of the calls and the waits, and of the three tracks that only MPI fills.
const LOCATION_BYTES: u64 = 2 * TrackWriter::BYTES;
const PROCESS_BYTES: u64 = 3 * TrackWriter::BYTES;

/// Reads a trace once, and indexes what each location did when, with its waits and its messages.
///
/// The clocks are corrected and the waits are found as [`analyze`](crate::analyze()) does it. The
/// index takes about 6 bytes for each event. A quarter of [`Options::memory`] holds them, up to
/// 128 MiB, and a nameless temporary file the rest. [`Options::ranks`], [`Options::ideal`] and
/// [`Options::root_causes`] are not looked at.
///
/// # Errors
///
/// As for `analyze`, and if the memory cannot hold a block for each location.
pub fn index(trace: &Trace, options: &Options) -> Result<Index> {
    let layout = trace.source().layout();
    let (locations, processes) = (layout.system.locations.len(), layout.processes.len());
    let open_blocks = locations as u64 * LOCATION_BYTES + processes as u64 * PROCESS_BYTES;
    let memory = options.memory.unwrap_or_else(default_memory);
    let resident = (memory / 4).min(MOST_RESIDENT);
    let purpose = format!("a timeline of {locations} locations");
    check_memory(open_blocks + resident, memory, purpose)?;
    let store = Store::new(resident);
    let options = Options {
        journal: Some(store.clone()),
        ..beside(open_blocks + resident, options)
    };
    with_clocks(trace.source(), &options, None, |source, options| {
        read(source, trace.path(), options, &store)
    })
}

fn read(source: &Corrected, path: &Path, options: &Options, store: &Store) -> Result<Index> {
    let (mut run, _) = Run::scan(source, path, options, Usage::Match, None, |_| ())?;
    let (settings, shows_waits) = (&run.settings, run.shows_waits());
    let threads = run.processes.iter_mut().flat_map(|it| &mut it.threads);
    let finished = parallel::map(threads, |thread| finish(thread, settings));
    store.check()?;

    let [mut calls, mut waits, mut sends, mut messages, mut transfers] = Default::default();
    let (mut wait_states, mut numbers) = (Vec::new(), SortedMap::new());
    let mut wait_key = |metric: Metric, path: u32| {
        let definition = &DEFINITIONS[metric as usize];
        *numbers.entry((metric as u8, path)).or_insert_with(|| {
            wait_states.push(WaitState {
                metric: definition.name,
                title: definition.title,
                cnode: CnodeId(path),
            });
            wait_states.len() as u32 - 1
        })
    };
    for (tracks, paths) in finished.into_iter().flatten() {
        // The waits are found in an order that depends on the rounds.
        let mut own = Vec::from_iter(tracks.wait_keys.iter().enumerate());
        own.order_by_key(|&(_, &(metric, node))| (metric as u8, node));
        let mut keys = vec![NONE; own.len()];
        for (key, &(metric, node)) in own {
            if let Some(&path) = paths.get(node as usize).filter(|&&path| path != NONE) {
                keys[key] = wait_key(metric, path);
            }
        }
        for (layer, track, keys) in [
            (&mut calls, tracks.calls, Some(paths)),
            (&mut waits, tracks.waits, Some(keys)),
            (&mut sends, tracks.sends, None),
            (&mut messages, tracks.messages, None),
            (&mut transfers, tracks.transfers, None),
        ] {
            let layer: &mut Layer = layer;
            layer.tracks.push(track);
            layer.keys.extend(keys);
        }
    }
    let (origin, (from, to)) = (run.origin, run.span);
    let analysis = run.report()?;
    let analysis = analysis.ok_or_else(|| Error::invalid(path, "only rank 0 gets the result"))?;
    let layout = source.layout();
    let process = |location| layout.process_of(cube_io::LocationId(location as u32));
    Ok(Index {
        ticks_per_second: layout.ticks_per_second,
        origin,
        ticks: from..to,
        definitions: Arc::new(analysis.profile.definitions().clone()),
        diagnostics: analysis.diagnostics,
        shows_waits,
        calls,
        waits,
        wait_states,
        sends,
        messages,
        transfers,
        processes: vec_of((0..layout.system.locations.len()).map(process)),
        clocks: source.moved_clocks(),
        store: store.clone(),
    })
}

/// A location's tracks, and the call path of each of its nodes whose own time counts.
fn finish(thread: &mut Thread, settings: &Settings) -> Option<(Tracks, Vec<u32>)> {
    let last = thread.span.map_or(0, |span| span.1);
    let tracks = (thread.journal.take()?).finish(last.min(settings.window.to));
    let nodes = thread.tree.nodes.iter().zip(&thread.severities.paths);
    let paths = nodes.map(|(node, &path)| {
        let is_off = node.region == settings.layout.measurement_off;
        match node.kind.is_timeless() || (is_off && settings.drops_measurement_off) {
            true => NONE,
            false => path,
        }
    });
    Some((tracks, vec_of(paths)))
}

/// The stretches on the critical path, or `None` if the trace does not allow root causes.
pub(super) fn critical_path(
    trace: &Trace,
    options: &Options,
    store: &Store,
) -> Result<Option<Layer>> {
    let options = Options {
        root_causes: true,
        critical_path: Some(store.clone()),
        ..beside(store.budget(), options)
    };
    with_clocks(trace.source(), &options, None, |source, options| {
        let (mut run, _) = Run::scan(source, trace.path(), options, Usage::Match, None, |_| ())?;
        if !run.shows_waits() || run.clocks_are_years_apart() {
            return Ok(None);
        }
        run.attribute()?;
        let threads = run.processes.iter_mut().flat_map(|it| &mut it.threads);
        let empty = || TrackWriter::new(Shape::PLAIN, store).finish();
        let tracks = threads.map(|it| it.critical_path.take().map_or_else(empty, |it| *it));
        let layer = Layer {
            tracks: vec_of(tracks),
            keys: Vec::new(),
        };
        store.check().map(|()| Some(layer))
    })
}

/// The bursts, which take no more memory than the index's own store.
pub(super) fn read_bursts(trace: &Trace, options: &Options, store: &Store) -> Result<Stretches> {
    let options = beside(2 * store.budget(), options);
    bursts::read(trace, &options, Store::new(store.budget() / 2), false)
}

/// The options of a pass that only matches, and leaves so many bytes to others.
fn beside(bytes: u64, options: &Options) -> Options {
    let memory = options.memory.unwrap_or_else(default_memory);
    Options {
        root_causes: false,
        ideal: None,
        memory: Some(memory.saturating_sub(bytes)),
        ..options.clone()
    }
}

//! An index of a trace at several resolutions, from which a timeline is drawn at any zoom.

mod build;
mod layer;

use std::ops::Range;
use std::sync::Arc;

use compile_once::{Order, parallel, vec_of};
use cube_io::{CnodeId, Definitions, LocationId};

pub use self::build::index;
pub use self::layer::{Layer, LayerWriter};
use super::Stretches;
use crate::clock_correction::Clocks;
use crate::source::ProcessId;
use crate::store::{Shape, Store, TrackWriter};
use crate::{Diagnostic, Options, Result, Trace};

/// What each location of a trace did when. [`index()`] makes it.
///
/// It consists of [`Layer`]s of spans. Each gives its time in the columns of a picture, exact
/// totals for a stretch, the single spans, and the longest ones.
///
/// ```
/// use pop_trace::observe::{Columns, index};
/// use pop_trace::{Options, Trace};
/// use cube_io::LocationId;
///
/// // Rank 1 asks for a message 3 ticks before rank 0 sends it.
/// let mut run = otf2_lite::TraceBuilder::new(2);
/// run.rank(0).visit(0, 4, "work").send(4, 5, 1, 0, 8);
/// run.rank(1).visit(0, 1, "work").recv(1, 8, 0, 0, 8);
/// let index = index(&Trace::from_otf2(run.build()?)?, &Options::default())?;
///
/// // Two columns of 4 ticks. In the first, rank 1 works for 1 and receives for 3.
/// let columns = Columns::covering(index.ticks.clone(), 2);
/// let cells = index.calls.cells(LocationId(1), columns, &|cnode| Some(cnode))?;
/// let found = Vec::from_iter(cells.iter().map(|cell| (cell.column, cell.ticks)));
/// assert_eq!(found, [(0, 1), (0, 3), (1, 4)]);
///
/// let worst = &index.worst_waits(index.ticks.clone(), 10, &|_, _| true)?[0];
/// assert_eq!((worst.state.metric, worst.ticks.clone()), ("mpi_latesender", 1..4));
/// assert_eq!((worst.location, worst.delayer), (LocationId(1), Some(LocationId(0))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Index {
    /// The unit of all times.
    pub ticks_per_second: u64,
    /// The time of the trace's first event, from which a window counts.
    pub origin: u64,
    /// From the first event to the last, within the window.
    pub ticks: Range<u64>,
    /// The call tree, the regions and the locations, as the profile of an analysis has them.
    pub definitions: Arc<Definitions>,
    /// What is doubtful about the trace, the gravest first.
    pub diagnostics: Vec<Diagnostic>,
    /// `false` if the trace lacks MPI's synchronisations, so that the waits in them are unknown.
    pub shows_waits: bool,
    /// The innermost open call path, by the number of its call node. Between the spans a location is
    /// idle. Call paths are alike if their regions have the same [class](cube_io::Region::class).
    pub calls: Layer,
    /// Each wait for another location, which is the partner, by its place in
    /// [`wait_states`](Self::wait_states). Those of one metric are alike, and add up to it.
    pub waits: Layer,
    /// What the keys of [`waits`](Self::waits) stand for.
    pub wait_states: Vec<WaitState>,
    /// The instants at which messages are sent, with their bytes, by the receiving rank. It has no
    /// cells.
    pub sends: Layer,
    /// The messages that a location receives, from the send to the receive, with their bytes. The
    /// partner is the sender, and the key is 0. It has no cells.
    pub messages: Layer,
    /// The other data that moves, with its bytes, by the place in
    /// [`TransferKind::ALL`](super::TransferKind::ALL). Only a stream's copies have a length. The
    /// partner is the root of a collective.
    pub transfers: Layer,
    /// By location.
    processes: Vec<ProcessId>,
    clocks: Option<Arc<Clocks>>,
    store: Store,
}

/// A kind of waiting on one call path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitState {
    /// The metric's name in the profile, such as `mpi_latesender`.
    pub metric: &'static str,
    /// Its name for people.
    pub title: &'static str,
    /// The call path.
    pub cnode: CnodeId,
}

/// One time that a location waited for another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitInstance {
    /// How and where in the code it waited.
    pub state: WaitState,
    /// Who waited.
    pub location: LocationId,
    /// When. A thread that runs tasks in a barrier has its waiting in one piece at the end.
    pub ticks: Range<u64>,
    /// Who came late, if that is known.
    pub delayer: Option<LocationId>,
}

/// One open call in [`Index::stack`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its call path.
    pub cnode: CnodeId,
    /// From its enter to its leave, or as far as no task comes between.
    pub ticks: Range<u64>,
}

impl Index {
    /// The rank of a location's process.
    ///
    /// # Panics
    ///
    /// If the location is not one of the trace.
    pub fn rank_of(&self, location: LocationId) -> u32 {
        self.processes[location.index()].0
    }

    /// The call paths that a location has itself, each once, callers first. Those of a worker
    /// thread begin at its parallel regions.
    pub fn cnodes_of(&self, location: LocationId) -> Vec<CnodeId> {
        let own = 0..self.calls.keys[location.index()].len() as u32;
        let mut cnodes = vec_of(own.filter_map(|it| self.calls.key(location.index(), it)));
        cnodes.order();
        cnodes.dedup();
        vec_of(cnodes.into_iter().map(CnodeId))
    }

    /// The calls that are open on a location at a time, the outermost first.
    ///
    /// # Errors
    ///
    /// If the temporary file fails.
    pub fn stack(&self, location: LocationId, time: u64) -> Result<Vec<Frame>> {
        let innermost = self.calls.at(location, time)?.map(|it| CnodeId(it.key));
        let parent = |&cnode: &CnodeId| self.definitions[cnode].parent;
        let own = self.cnodes_of(location);
        let mut path = vec_of(std::iter::successors(innermost, parent));
        path.truncate(
            path.iter()
                .take_while(|it| own.binary_search(it).is_ok())
                .count(),
        );
        path.reverse();

        // By call node: how many of the open calls lie above it or are it.
        let mut shared = vec![0; self.definitions.cnodes.len()];
        (path.iter().zip(1..)).for_each(|(cnode, depth)| shared[cnode.index()] = depth);
        for (id, cnode) in self.definitions.cnodes.iter().enumerate() {
            shared[id] = shared[id].max(cnode.parent.map_or(0, |it| shared[it.index()]));
        }
        let frame = |(cnode, depth): (CnodeId, u32)| {
            let is_outside = |own| {
                let key = self.calls.key(location.index(), own);
                key.is_none_or(|it| shared[it as usize] < depth)
            };
            let ticks = self.calls.tracks[location.index()].extent(time, &is_outside)?;
            Ok(Frame { cnode, ticks })
        };
        path.into_iter().zip(1..).map(frame).collect()
    }

    /// The `count` longest waits that touch a stretch, of the locations and wait states that are
    /// wanted. They are the same for any number of threads and any memory.
    ///
    /// # Errors
    ///
    /// If the temporary file fails.
    pub fn worst_waits(
        &self,
        ticks: Range<u64>,
        count: usize,
        is_wanted: &dyn Fn(LocationId, &WaitState) -> bool,
    ) -> Result<Vec<WaitInstance>> {
        let has_key = |location, key: u32| is_wanted(location, &self.wait_states[key as usize]);
        let found = self.waits.longest(ticks, count, &has_key)?.into_iter();
        let instance = found.map(|(location, span)| WaitInstance {
            state: self.wait_states[span.key as usize],
            location,
            ticks: span.ticks,
            delayer: span.partner,
        });
        Ok(vec_of(instance))
    }

    /// Reads the trace again, and finds the stretches that are on the critical path. They all have
    /// the key 0. `None` if an analysis would leave the root causes out.
    ///
    /// The trace and the options must be those that the index was made with.
    ///
    /// # Errors
    ///
    /// As for [`analyze`](crate::analyze()).
    pub fn critical_path(&self, trace: &Trace, options: &Options) -> Result<Option<Layer>> {
        build::critical_path(trace, options, &self.store)
    }

    /// Reads the trace again, and gives what [`bursts`](super::bursts()) does without samples, in
    /// as little memory as the index takes. They are on the clocks that the trace has.
    ///
    /// # Errors
    ///
    /// As for [`analyze`](crate::analyze()).
    pub fn bursts(&self, trace: &Trace, options: &Options) -> Result<Stretches> {
        build::read_bursts(trace, options, &self.store)
    }

    /// Makes a layer of spans of your own, such as the [bursts](Self::bursts) by their length. It
    /// shares the memory and the temporary file of the index.
    ///
    /// `write` is called for each location, in parallel. Keys are alike if dividing them by `alike`
    /// gives the same, so with 1 all cells are exact.
    ///
    /// # Errors
    ///
    /// If the temporary file fails.
    pub fn layer(
        &self,
        alike: u16,
        write: &(dyn Fn(LocationId, &mut LayerWriter) + Sync),
    ) -> Result<Layer> {
        let track = |(location, &process): (usize, &ProcessId)| {
            let mut writer = LayerWriter {
                track: TrackWriter::new(Shape::PLAIN, &self.store),
                alike: alike.max(1).into(),
                correction: self.clocks.as_ref().map(|it| it.correction(process)),
            };
            write(LocationId(location as u32), &mut writer);
            writer.track.finish()
        };
        let layer = Layer {
            tracks: parallel::map(self.processes.iter().enumerate(), track),
            keys: Vec::new(),
        };
        (self.clocks.as_ref()).map_or(Ok(()), |clocks| clocks.check())?;
        self.store.check().map(|()| layer)
    }
}

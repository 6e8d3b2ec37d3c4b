//! A trace as the writers want it: cut, clean, with its messages paired and its regions numbered.

mod recorded;
mod recorder;

use std::sync::Arc;

use compile_once::{Order, vec_of};
use cube_io::{Progress, Region, RegionClass, Warning};
use rustc_hash::{FxHashMap, FxHashSet};

use super::pairing::{for_each_instance, is_whole};
use super::{ConvertOptions, Selection};
use crate::Result;
use crate::source::{
    Collective, Counter, CounterId, Direction, Layout, LocationId, Message, ProcessId, Reading,
    RegionId, Source, Ticks,
};
use crate::store::{Log, Store};
pub(super) use recorded::Recorded;
use recorded::Stored;
use recorder::{Artificial, Recorder};

/// Events are written once and read once, so more memory would gain nothing.
const MOST_MEMORY: u64 = 512 << 20;

pub(super) struct Recording<'a> {
    pub layout: &'a Layout,
    pub selection: &'a Selection,
    /// By location.
    pub tracks: Vec<Track>,
    /// The first and the last time of any step.
    pub span: Option<(Ticks, Ticks)>,
    /// Those that are used, in an order that does not depend on which thread met them first.
    pub regions: Vec<(Arc<Region>, RegionClass)>,
    pub counters: Vec<Arc<Counter>>,
    pub store: Store,
    region_numbers: FxHashMap<RegionId, usize>,
    counter_numbers: FxHashMap<u32, usize>,
    progress: Progress,
    repairs: u64,
    samples: u64,
    damaged: usize,
}

/// What one location did.
pub(super) struct Track {
    pub location: LocationId,
    /// The rank of its process in the output.
    pub rank: u32,
    pub exchanges: Vec<Exchange>,
    pub copies: Vec<DeviceCopy>,
    steps: Log<Stored>,
    span: Option<(Ticks, Ticks)>,
}

/// A copy that a stream makes.
#[derive(Clone, Copy, Debug)]
pub(super) struct DeviceCopy {
    pub direction: Option<Direction>,
    pub bytes: u64,
}

/// One end of a message, or one member's part in a collective.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exchange {
    pub what: What,
    /// A time in the call that asked for it.
    pub posted: Ticks,
    pub time: Ticks,
    /// The track and the index of the other end, or of a member that knows the root if any does.
    /// `None` if it is left out.
    pub partner: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum What {
    Message(Message),
    /// With its request, if it does not block.
    Collective(Collective, Option<u64>),
    Unfinished,
}

impl Track {
    pub fn steps(&self) -> impl Iterator<Item = (Ticks, Recorded)> {
        self.steps.iter().map(|stored| (stored.time, stored.step()))
    }

    /// The message with this index and where its other end is, if it is kept.
    pub fn message(&self, index: u32) -> Option<(Message, (u32, u32))> {
        let Exchange { what, partner, .. } = self.exchanges[index as usize];
        match what {
            What::Message(message) => Some((message, partner?)),
            _ => None,
        }
    }

    /// The collective with this index and its request, if it is kept.
    pub fn collective(&self, index: u32) -> Option<(Collective, Option<u64>)> {
        let Exchange { what, partner, .. } = self.exchanges[index as usize];
        match what {
            What::Collective(collective, request) => partner.and(Some((collective, request))),
            _ => None,
        }
    }
}

impl<'a> Recording<'a> {
    pub fn new(
        layout: &'a Layout,
        source: &dyn Source,
        selection: &'a Selection,
        options: &ConvertOptions,
        memory: u64,
    ) -> Result<Self> {
        let store = Store::within(memory.min(MOST_MEMORY));
        let flush = Region::new("TRACE BUFFER FLUSH", "measurement", "artificial");
        let artificial = Artificial {
            flush: layout.intern_region(flush),
            measurement_off: layout.measurement_off,
        };
        let recorder = |location| {
            let process = layout.process_of(location);
            let track = Track {
                location,
                rank: selection.rank_of(process).expect("its process is selected"),
                exchanges: Vec::new(),
                copies: Vec::new(),
                steps: Log::new(&store),
                span: None,
            };
            let recorder = Recorder::new(track, process.0, selection.window.clone(), artificial);
            (location, recorder)
        };
        let mut sinks = vec_of(selection.locations(layout).map(LocationId).map(recorder));
        let reading = Reading::new(options.partial, &options.progress);
        source.read(&mut sinks, &reading)?;
        store.check()?;
        let mut recorders = vec_of(sinks.into_iter().map(|(_, recorder)| recorder));
        pair(&mut recorders, selection);

        let used: FxHashSet<_> = recorders.iter().flat_map(|it| &it.regions).collect();
        let mut regions = vec_of(used.into_iter().map(|&id| (id, layout.region(id))));
        regions.order_by(|(_, a), (_, b)| {
            a.name
                .cmp(&b.name)
                .then_with(|| format!("{a:?}").cmp(&format!("{b:?}")))
        });
        let used: FxHashSet<_> = recorders.iter().flat_map(|it| &it.counters).collect();
        let mut counters = vec_of(used.into_iter().map(|&id| (id, layout.counters.get(id))));
        counters.order_by_key(|(_, counter)| format!("{counter:?}"));
        Ok(Self {
            layout,
            selection,
            span: super::span_of(recorders.iter().filter_map(|it| it.track.span)),
            region_numbers: regions.iter().map(|region| region.0).zip(0..).collect(),
            counter_numbers: counters.iter().map(|counter| counter.0).zip(0..).collect(),
            regions: classified(vec_of(regions.into_iter().map(|it| it.1)), layout),
            counters: vec_of(counters.into_iter().map(|(_, counter)| counter)),
            store,
            progress: options.progress.clone(),
            repairs: recorders.iter().map(|it| it.repairs).sum(),
            samples: recorders.iter().map(|it| it.samples).sum(),
            damaged: recorders.iter().filter(|it| it.is_damaged).count(),
            tracks: vec_of(recorders.into_iter().map(|it| it.track)),
        })
    }

    /// The index in [`Self::regions`].
    pub fn region_number(&self, region: RegionId) -> usize {
        self.region_numbers[&region]
    }

    /// The index in [`Self::counters`].
    pub fn counter_number(&self, counter: CounterId) -> usize {
        self.counter_numbers[&counter.0]
    }

    /// Nanoseconds from the first step.
    pub fn nanoseconds(&self, time: Ticks) -> u64 {
        let ticks = time.saturating_sub(self.span.map_or(0, |span| span.0));
        let per_second = u128::from(self.layout.ticks_per_second);
        let rounded = (u128::from(ticks) * 1_000_000_000 + per_second / 2) / per_second;
        rounded.min(i64::MAX as u128) as u64
    }

    /// Says how many tracks are written. Fails if the caller cancels or steps could not be read.
    pub fn report(&self, done: usize) -> Result<()> {
        self.progress
            .report("writing events", done as u64, self.tracks.len() as u64)?;
        self.store.check()
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let exchanges = self.tracks.iter().flat_map(|track| &track.exchanges);
        let is_lone = |it: &&Exchange| matches!(it.what, What::Message(_)) && it.partner.is_none();
        let lone = if self.selection.is_whole {
            exchanges.filter(is_lone).count()
        } else {
            0
        };
        let counts = [
            (
                self.damaged as u64,
                "threads whose events are missing or cut off",
            ),
            (
                self.repairs,
                "badly nested or unclosed regions and backward times, now repaired",
            ),
            (
                lone as u64,
                "sends and receives without a partner, left out",
            ),
            (
                self.samples,
                "samples, of which only the counters and the call stacks are kept",
            ),
        ];
        super::warn_of(&counts)
    }
}

fn classified(regions: Vec<Arc<Region>>, layout: &Layout) -> Vec<(Arc<Region>, RegionClass)> {
    let mut definitions = layout.system.clone();
    definitions.regions = vec_of(regions.iter().map(|it| Region::clone(it)));
    // The trace may have MPI calls that the kept part does not use.
    if !layout.user_regions_may_be_mpi {
        let call = Region::new("MPI_Init", "mpi", "function");
        definitions.regions.push(call);
    }
    let classes = definitions.region_classes();
    vec_of(regions.into_iter().zip(classes))
}

fn pair(recorders: &mut [Recorder], selection: &Selection) {
    let (mut parts, mut places) = (Vec::new(), Vec::new());
    for (track, recorder) in (0..).zip(recorders.iter_mut()) {
        places.extend((0..recorder.parts.len() as u32).map(|index| (track, index)));
        parts.extend(std::mem::take(&mut recorder.parts));
    }
    for_each_instance(&parts, &mut |instance| {
        let exchange = |&part: &usize| {
            let (track, index) = places[part];
            recorders[track as usize].track.exchanges[index as usize].what
        };
        let names_root = |part: &&usize| matches!(exchange(part), What::Collective(it, _) if it.root != ProcessId::UNKNOWN);
        let root = instance.iter().find(names_root).copied();
        let needs_root =
            matches!(exchange(&instance[0]), What::Collective(it, _) if it.operation.has_root());
        let root_is_cut = |part: &usize| match exchange(part) {
            What::Collective(it, _) => selection.rank_of(it.root).is_none(),
            _ => false,
        };
        let lacks_root = needs_root && !selection.is_whole && root.as_ref().is_none_or(root_is_cut);
        if lacks_root || !is_whole(&parts, instance) {
            return;
        }
        for (&own, &other) in instance.iter().zip(instance.iter().rev()) {
            let ((track, index), partner) = (places[own], places[root.unwrap_or(other)]);
            recorders[track as usize].track.exchanges[index as usize].partner = Some(partner);
        }
    });
}

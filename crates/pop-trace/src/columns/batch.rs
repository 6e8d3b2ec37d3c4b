//! The columns, and how a reader adds to them.

use std::ops::RangeInclusive;

use cube_io::{LocationId, Warning};
use otf2_lite::EventKind;
use rustc_hash::FxHashMap;

use super::EventOptions;
use crate::source::{Layout, ProcessId, Ticks};

/// Some events, as columns of one length. Numbers are signed, so that their differences can be.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EventBatch {
    /// In the trace's ticks.
    pub time: Vec<u64>,
    /// From the trace's first event.
    pub seconds: Vec<f64>,
    /// A place in [`Trace::locations`](crate::Trace::locations).
    pub location: Vec<i32>,
    /// The rank of the location's process.
    pub rank: Vec<i32>,
    /// The location's number in that process.
    pub thread: Vec<i32>,
    /// A place in [`KINDS`](super::KINDS).
    pub kind: Vec<u8>,
    /// What is entered, left or sampled, as a place in
    /// [`EventBatches::regions`](super::EventBatches::regions).
    pub region: Vec<i32>,
    /// The rank that a message goes to or comes from, or a collective's root, in `MPI_COMM_WORLD`.
    pub peer: Vec<i32>,
    /// A message's tag.
    pub tag: Vec<i64>,
    /// The size of a message, a copy, a read or a write, or what a collective sends.
    pub bytes: Vec<i64>,
    /// The readings of each counter that this batch has any of, as recorded, and NaN between them.
    pub counters: Vec<(String, Vec<f64>)>,
}

impl EventBatch {
    /// The `region`, `peer`, `tag` or `bytes` of an event that has none.
    pub const NONE: i32 = -1;
}

/// The batch that is being filled. An event adds only to the columns that it has values for, and
/// the others catch up later.
pub(super) struct Rows<'a> {
    pub regions: Vec<String>,
    pub warnings: Vec<Warning>,
    pub wants_counters: bool,
    batch: EventBatch,
    region_codes: FxHashMap<String, i32>,
    counter_columns: FxHashMap<String, usize>,
    location: LocationId,
    layout: &'a Layout,
    origin: Ticks,
    window: RangeInclusive<Ticks>,
    size: usize,
}

impl<'a> Rows<'a> {
    pub fn new(
        layout: &'a Layout,
        origin: Ticks,
        window: RangeInclusive<Ticks>,
        options: &EventOptions,
    ) -> Self {
        Self {
            regions: Vec::new(),
            warnings: Vec::new(),
            wants_counters: options.counters,
            batch: EventBatch::default(),
            region_codes: FxHashMap::default(),
            counter_columns: FxHashMap::default(),
            location: LocationId(0),
            layout,
            origin,
            window,
            size: options.batch_size.max(1),
        }
    }

    /// How many more events fit.
    pub fn room(&self) -> usize {
        self.size - self.batch.time.len()
    }

    #[inline(always)]
    pub fn is_wanted(&self, time: Ticks) -> bool {
        *self.window.start() <= time && time <= *self.window.end()
    }

    pub fn region_code(&mut self, name: &str) -> i32 {
        *self.region_codes.entry(name.into()).or_insert_with(|| {
            self.regions.push(name.into());
            self.regions.len() as i32 - 1
        })
    }

    /// The events that follow are those of this location.
    pub fn move_to(&mut self, location: LocationId) {
        let (batch, before) = (&mut self.batch, self.location);
        let (length, rank) = (batch.time.len(), self.layout.process_of(before).0);
        batch.location.resize(length, before.0 as i32);
        batch.rank.resize(length, rank as i32);
        (batch.thread).resize(length, self.layout.system[before].rank as i32);
        self.location = location;
    }

    #[inline(always)]
    pub fn add(&mut self, time: Ticks, kind: EventKind, region: i32) {
        self.batch.time.push(time);
        self.batch.kind.push(kind as u8);
        self.batch.region.push(region);
    }

    /// The `set_` methods describe the event that was added last.
    pub fn set_bytes(&mut self, bytes: u64) {
        let (row, none) = (self.last(), EventBatch::NONE.into());
        // OTF2's mark for an unknown size is among those that do not fit.
        put(
            &mut self.batch.bytes,
            row,
            bytes.try_into().unwrap_or(none),
            none,
        );
    }

    pub fn set_peer(&mut self, peer: ProcessId) {
        const _: () = assert!(ProcessId::UNKNOWN.0 as i32 == EventBatch::NONE);
        let row = self.last();
        put(&mut self.batch.peer, row, peer.0 as i32, EventBatch::NONE);
    }

    pub fn set_tag(&mut self, tag: u32) {
        let row = self.last();
        put(
            &mut self.batch.tag,
            row,
            tag.into(),
            EventBatch::NONE.into(),
        );
    }

    pub fn set_counter(&mut self, name: &str, value: f64) {
        let (row, counters) = (self.last(), &mut self.batch.counters);
        let column = self.counter_columns.get(name).copied().unwrap_or_else(|| {
            self.counter_columns.insert(name.into(), counters.len());
            counters.push((name.into(), Vec::new()));
            counters.len() - 1
        });
        put(&mut counters[column].1, row, value, f64::NAN);
    }

    fn last(&self) -> usize {
        self.batch.time.len() - 1
    }

    /// Completes the columns and hands them over.
    pub fn take(&mut self, has_more: bool) -> EventBatch {
        self.move_to(self.location);
        self.counter_columns.clear();
        let mut batch = std::mem::take(&mut self.batch);
        let (length, none) = (batch.time.len(), EventBatch::NONE);
        let seconds = |time: &u64| {
            self.layout
                .seconds(time.wrapping_sub(self.origin) as i64 as f64)
        };
        batch.seconds = batch.time.iter().map(seconds).collect();
        batch.peer.resize(length, none);
        batch.tag.resize(length, none.into());
        batch.bytes.resize(length, none.into());
        (batch.counters.iter_mut()).for_each(|it| it.1.resize(length, f64::NAN));
        if has_more {
            self.batch = with_capacity(length);
        }
        batch
    }
}

fn with_capacity(length: usize) -> EventBatch {
    EventBatch {
        time: Vec::with_capacity(length),
        location: Vec::with_capacity(length),
        rank: Vec::with_capacity(length),
        thread: Vec::with_capacity(length),
        kind: Vec::with_capacity(length),
        region: Vec::with_capacity(length),
        peer: Vec::with_capacity(length),
        tag: Vec::with_capacity(length),
        bytes: Vec::with_capacity(length),
        ..EventBatch::default()
    }
}

fn put<T: Copy>(column: &mut Vec<T>, row: usize, value: T, none: T) {
    column.resize(row, none);
    column.push(value);
}

//! One kind of span on all locations.

use std::ops::Range;

use compile_once::vec_of;
use cube_io::LocationId;

use crate::Result;
use crate::source::Correction;
use crate::store::{Cell, Columns, Grid, NONE, Span, Total, Track, TrackWriter, longest};

/// One kind of span on all locations of an [`Index`](super::Index), such as the calls or the waits.
///
/// A query reads about as much as it returns, however long the trace is. Many threads may ask at
/// once. Each call panics if the location is not one of the trace, and fails if the temporary
/// file does.
#[derive(Debug, Default)]
pub struct Layer {
    pub(super) tracks: Vec<Track>,
    /// By location: what each key of its track stands for, or `NONE`. Empty if they are the same.
    pub(super) keys: Vec<Vec<u32>>,
}

impl Layer {
    pub(super) fn key(&self, location: usize, own: u32) -> Option<u32> {
        let key = self.keys.get(location).map_or(own, |it| it[own as usize]);
        (key != NONE).then_some(key)
    }

    fn rename(&self, location: usize, span: Span) -> Option<Span> {
        let key = self.key(location, span.key)?;
        Some(Span { key, ..span })
    }

    /// The time in each column, by what `category` makes of the keys. Cells come column by column,
    /// each category once, and only those that have time.
    ///
    /// Where a column holds hundreds of spans of more than a dozen keys, a key with less than a
    /// twelfth of the time may lose it to a key that is alike. Each layer says which are. Sums over
    /// all keys that are alike stay exact.
    pub fn cells(
        &self,
        location: LocationId,
        columns: Columns,
        category: &dyn Fn(u32) -> Option<u32>,
    ) -> Result<Vec<Cell>> {
        let track = &self.tracks[location.index()];
        let of_key = |own| self.key(location.index(), own).and_then(category);
        match vec_of((0..track.keys() as u32).map(of_key)) {
            categories if categories.iter().all(Option::is_none) => Ok(Vec::new()),
            categories => track.cells(columns, &categories),
        }
    }

    /// Adds the time in each column to a grid, which is faster than [`cells`](Self::cells) where the
    /// categories are few. Those that the grid lacks are left out.
    ///
    /// Returns for each column the key that has all of the time which was added, if one has.
    pub fn add_to(
        &self,
        location: LocationId,
        grid: &mut Grid,
        category: &dyn Fn(u32) -> Option<u32>,
    ) -> Result<Vec<Option<u32>>> {
        let track = &self.tracks[location.index()];
        let of_key = |own| {
            let key = self.key(location.index(), own)?;
            Some((category(key)?, key))
        };
        track.add_to(grid, &vec_of((0..track.keys() as u32).map(of_key)))
    }

    /// The exact sums in a stretch, in the order of the keys.
    pub fn totals(&self, location: LocationId, ticks: Range<u64>) -> Result<Vec<Total>> {
        self.tracks[location.index()].totals(&ticks, &|own| self.key(location.index(), own))
    }

    /// The spans that touch a stretch and that are wanted, whole and in the order of their starts.
    /// `None` if they are more than `most`, which is found out quickly.
    pub fn spans(
        &self,
        location: LocationId,
        ticks: Range<u64>,
        most: usize,
        is_wanted: &dyn Fn(&Span) -> bool,
    ) -> Result<Option<Vec<Span>>> {
        let keep = |span| self.rename(location.index(), span).filter(is_wanted);
        self.tracks[location.index()].spans(&ticks, most, &keep)
    }

    /// The span that holds a time, if there is one.
    pub fn at(&self, location: LocationId, time: u64) -> Result<Option<Span>> {
        let holds = |span: &Span| span.ticks.contains(&time);
        let spans = self.spans(location, time..time.saturating_add(1), usize::MAX, &holds)?;
        Ok(spans.and_then(|mut spans| spans.pop()))
    }

    /// The `count` longest spans that touch a stretch, of the locations and keys that are wanted.
    /// Of equally long ones, that of the first location and then the earliest comes first.
    pub fn longest(
        &self,
        ticks: Range<u64>,
        count: usize,
        is_wanted: &dyn Fn(LocationId, u32) -> bool,
    ) -> Result<Vec<(LocationId, Span)>> {
        let id = |location: usize| LocationId(location as u32);
        let has_own =
            |location, own| (self.key(location, own)).is_some_and(|it| is_wanted(id(location), it));
        let found = longest(&self.tracks, &ticks, count, &has_own)?.into_iter();
        let rename = |(location, span)| Some((id(location), self.rename(location, span)?));
        Ok(vec_of(found.filter_map(rename)))
    }
}

/// Takes one location's spans for [`Index::layer`](super::Index::layer).
pub struct LayerWriter<'a> {
    pub(super) track: TrackWriter,
    pub(super) alike: u32,
    pub(super) correction: Option<Correction<'a>>,
}

impl LayerWriter<'_> {
    /// Adds a span that begins no earlier than the one before it ends. Its ticks are those that the
    /// trace has, as in [`bursts`](crate::observe::bursts()), and are corrected as the index's were.
    pub fn add(&mut self, mut ticks: Range<u64>, key: u16) {
        if let Some(correction) = &mut self.correction {
            ticks = correction.apply(ticks.start)..correction.apply(ticks.end);
        }
        while self.track.keys() <= key.into() {
            self.track.add_key(self.track.keys() / self.alike);
        }
        self.track.add(ticks, key.into());
    }
}

impl std::fmt::Debug for LayerWriter<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("LayerWriter")
            .finish_non_exhaustive()
    }
}

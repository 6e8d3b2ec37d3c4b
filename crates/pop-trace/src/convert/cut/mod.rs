//! OTF2 to OTF2, record by record, with ids and times made global.

mod census;
mod edges;
mod frame;
mod marks;
mod mending;
mod ranks;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use cube_io::Warning;
use otf2_lite::definition::MarkerRecord;
use otf2_lite::{Archive, ArchiveWriter, Definition, LocationRef, Record};
use rayon::prelude::*;

use super::marks::Overlay;
use super::{ConvertOptions, Selection};
use crate::source::otf2::Otf2Source;
use crate::source::{LocationId, Source, Ticks};
use crate::{Error, Result};
use edges::Edges;
use marks::MarkIds;
use mending::Mending;
use ranks::Ranks;

struct Cut<'a> {
    archive: &'a Archive,
    selection: &'a Selection,
    options: &'a ConvertOptions,
    locations: Vec<LocationRef>,
    ranks: Ranks<'a>,
    mark_ids: MarkIds,
}

/// What became of one location.
struct Copied {
    span: Option<(Ticks, Ticks)>,
    is_damaged: bool,
    unknown_records: u64,
}

pub(super) fn write(
    source: &Otf2Source,
    selection: &Selection,
    path: &Path,
    options: &ConvertOptions,
) -> Result<Vec<Warning>> {
    let archive = &source.archive;
    let locations = selection.locations(source.layout());
    let locations: Vec<_> = locations
        .map(|id| source.location_ref(LocationId(id)))
        .collect();
    let no_room = || Error::invalid(archive.path(), "its ids leave no room for more regions");
    let cut = Cut {
        mark_ids: MarkIds::new(archive.definitions(), &options.marks).ok_or_else(no_room)?,
        archive,
        selection,
        options,
        ranks: Ranks::new(archive.definitions(), &locations),
        locations,
    };
    let mut anchor = archive.anchor().clone();
    let fresh = otf2_lite::Anchor::default();
    (anchor.version, anchor.big_endian) = (anchor.version.max(fresh.version), false);
    anchor.event_chunk_bytes = anchor
        .event_chunk_bytes
        .clamp(fresh.event_chunk_bytes, 16 << 20);
    anchor.definition_chunk_bytes = fresh.definition_chunk_bytes;
    let mut writer = ArchiveWriter::create(path, anchor)?;

    let mendings = match selection.is_whole {
        true => vec![Mending::default(); cut.locations.len()],
        false => mending::mendings(&cut)?,
    };
    let ids: Vec<_> = selection
        .locations(source.layout())
        .map(LocationId)
        .collect();
    let copied = cut.each_location("writing events", |index| {
        let overlay = options.marks.overlay(source.layout(), ids[index]);
        cut.copy(index, &mendings[index], overlay, &writer)
    })?;
    let span = copied
        .iter()
        .filter_map(|it| it.span)
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    if span.is_none() && !selection.is_whole {
        return Err(selection.nothing_in(archive.path()));
    }
    for marker in archive.markers()? {
        match &marker {
            MarkerRecord::Marker(it) if !selection.window.contains(&it.timestamp) => {}
            _ => cut
                .ranks
                .pruning
                .marker(marker)
                .into_iter()
                .for_each(|it| writer.add_marker(it)),
        }
    }
    writer.finish(&cut.definitions(span))?;

    let unknown = copied.iter().map(|it| it.unknown_records).sum::<u64>();
    let counts = [
        (
            copied.iter().filter(|it| it.is_damaged).count() as u64,
            "threads whose events are missing or cut off",
        ),
        (
            unknown + archive.definitions().unknown_records(),
            "records of a newer OTF2, left out",
        ),
    ];
    Ok(super::warn_of(&counts))
}

impl Cut<'_> {
    /// In parallel. Of several errors, the first location's is returned.
    fn each_location<T: Send>(
        &self,
        stage: &str,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (done, total) = (AtomicU64::new(0), self.locations.len());
        let one = |index| {
            self.options.progress.report(
                stage,
                done.fetch_add(1, Ordering::Relaxed),
                total as u64,
            )?;
            work(index)
        };
        let results: Vec<_> = (0..total).into_par_iter().map(one).collect();
        results.into_iter().collect()
    }

    /// Visits a location's records with their ordinals. Returns whether they were cut off, and how
    /// many were unknown.
    fn read(
        &self,
        location: LocationRef,
        mut visit: impl FnMut(u64, Record<'_>) -> otf2_lite::Result<()>,
    ) -> Result<(bool, u64)> {
        let mut read = || {
            let (mut reader, mut ordinal) = (self.archive.events(location)?, 0);
            while let Some(record) = reader.next_record()? {
                visit(ordinal, record)?;
                ordinal += 1;
            }
            otf2_lite::Result::Ok(reader.unknown_records())
        };
        match read() {
            Ok(unknown) => Ok((false, unknown)),
            Err(error) if !error.is_incomplete() => Err(Error::from(error)),
            Err(_) if self.options.partial => Ok((true, 0)),
            Err(error) => Err(Error::incomplete(error)),
        }
    }

    fn copy(
        &self,
        index: usize,
        mending: &Mending,
        mut overlay: Overlay,
        writer: &ArchiveWriter,
    ) -> Result<Copied> {
        let location = self.locations[index];
        let out = writer.events(location)?;
        let mut edges = Edges::new(
            out,
            self.archive.definitions(),
            self.selection.window.clone(),
            &mending.empty_teams,
            &self.ranks.pruning,
        );
        let mut dropped = mending.dropped.iter().peekable();
        let (is_damaged, unknown_records) = self.read(location, |ordinal, record| {
            for (time, event) in self
                .mark_ids
                .before(&mut overlay, record.time, &record.event)
            {
                edges.event(time, event, &[])?;
            }
            let event = dropped
                .next_if_eq(&&ordinal)
                .map_or(Some(record.event), |_| None);
            match event.and_then(|event| self.ranks.event(event, location)) {
                Some(event) => edges.event(record.time, event, record.attributes),
                None => Ok(()),
            }
        })?;
        let span = edges.finish(is_damaged)?;
        Ok(Copied {
            span,
            is_damaged,
            unknown_records,
        })
    }

    fn definitions(&self, span: Option<(Ticks, Ticks)>) -> Vec<Definition> {
        let records = self.archive.definitions().records().iter().cloned();
        let mut records: Vec<_> = records
            .filter_map(|record| self.ranks.definition(record))
            .collect();
        records.extend(self.mark_ids.definitions(&self.options.marks));
        for record in &mut records {
            if let (Definition::ClockProperties(clock), Some((first, last))) = (record, span)
                && self.selection.window != Selection::ALWAYS
            {
                let skipped = u128::from(first.saturating_sub(clock.global_offset)) * 1_000_000_000;
                let skipped = skipped
                    .checked_div(clock.timer_resolution.into())
                    .unwrap_or(0);
                clock.realtime_timestamp = clock.realtime_timestamp.saturating_add(skipped as u64);
                (clock.global_offset, clock.trace_length) = (first, last - first);
            }
        }
        records
    }
}

//! OTF2 to OTF2, record by record, with ids and times made global.

mod census;
mod edges;
mod frame;
mod marks;
mod ranks;
mod repairs;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use compile_once::{parallel, vec_of};
use cube_io::Warning;
use otf2_lite::definition::MarkerRecord;
use otf2_lite::{Archive, ArchiveWriter, Definition, LocationRef, Record};

use super::marks::Overlay;
use super::{ConvertOptions, Selection};
use crate::source::otf2::Otf2Source;
use crate::source::{LocationId, Source, Ticks};
use crate::{Error, Result};
use edges::Edges;
use marks::MarkIds;
use ranks::Ranks;
use repairs::Repairs;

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
    let ids = vec_of(selection.locations(source.layout()).map(LocationId));
    let locations = vec_of(ids.iter().map(|&id| source.location_ref(id)));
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

    let all_repairs = match selection.is_whole {
        true => vec![Repairs::default(); cut.locations.len()],
        false => repairs::find(&cut)?,
    };
    let copied = cut.each_location("writing events", |index| {
        let overlay = options.marks.overlay(source.layout(), ids[index]);
        cut.copy(index, &all_repairs[index], overlay, &writer)
    })?;
    let span = super::span_of(copied.iter().filter_map(|it| it.span));
    if span.is_none() && !selection.is_whole {
        return Err(selection.nothing_in(archive.path()));
    }
    for marker in archive.markers()? {
        let is_outside = matches!(&marker, MarkerRecord::Marker(it) if !selection.window.contains(&it.timestamp));
        if !is_outside && let Some(marker) = cut.ranks.pruning.marker(marker) {
            writer.add_marker(marker);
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
        parallel::try_map(0..total, one)
    }

    /// Visits a location's records with their ordinals. Returns whether they were cut off, and how
    /// many were unknown.
    fn read(
        &self,
        location: LocationRef,
        visit: &mut dyn FnMut(u64, Record<'_>) -> otf2_lite::Result<()>,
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
        repairs: &Repairs,
        mut overlay: Overlay,
        writer: &ArchiveWriter,
    ) -> Result<Copied> {
        let location = self.locations[index];
        let out = writer.events(location)?;
        let mut edges = Edges::new(
            out,
            self.archive.definitions(),
            self.selection.window.clone(),
            &repairs.empty_teams,
            &self.ranks.pruning,
        );
        let mut dropped = repairs.dropped.iter().peekable();
        let (is_damaged, unknown_records) = self.read(location, &mut |ordinal, record| {
            let marks = (self.mark_ids).before(&mut overlay, record.time, &record.event);
            for (time, event) in marks {
                edges.event(time, event, &[])?;
            }
            let is_dropped = dropped.next_if_eq(&&ordinal).is_some();
            let event = (!is_dropped).then_some(record.event);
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
        let mut records = vec_of(records.filter_map(|it| self.ranks.definition(it)));
        records.extend(self.mark_ids.definitions(&self.options.marks));
        for record in &mut records {
            if let (Definition::ClockProperties(clock), Some((first, last))) = (record, span)
                && self.selection.window != Selection::ALWAYS
            {
                let skipped = u128::from(first.saturating_sub(clock.global_offset)) * 1_000_000_000;
                let skipped = skipped.checked_div(clock.timer_resolution.into());
                let skipped = skipped.unwrap_or(0) as u64;
                clock.realtime_timestamp = clock.realtime_timestamp.saturating_add(skipped);
                (clock.global_offset, clock.trace_length) = (first, last - first);
            }
        }
        records
    }
}

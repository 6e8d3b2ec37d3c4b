use std::iter::zip;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use compile_once::{distinct, vec_of};
use cube_io::Progress;
use otf2_lite::definition::Location;
use otf2_lite::{Archive, EventKind, LocationGroupType, LocationRef, LocationType};
use serde::Serialize;

use super::{Content, report, unless_empty};
use crate::error::Result;
use crate::parallel::try_map;
use crate::warning::{Warning, WarningKind};

/// What an OTF2 trace holds. A number without a comment counts what it is named for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub struct Otf2Info {
    pub version: String,
    pub creator: Option<String>,
    pub machine: Option<String>,
    pub description: Option<String>,
    /// The bytes of its event files.
    pub size: u64,
    /// The seconds from its first event to its last.
    pub duration: Option<f64>,
    pub ticks_per_second: u64,
    pub processes: usize,
    pub threads: usize,
    pub accelerator_streams: usize,
    pub metric_locations: usize,
    pub regions: usize,
    pub communicators: usize,
    pub counters: Vec<String>,
    pub events: u64,
    pub unknown_records: u64,
    pub marker_records: usize,
    pub event_counts: Vec<EventCount>,
}

/// The events of one kind in an OTF2 trace.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EventCount {
    /// The record's name.
    pub event: &'static str,
    /// How many there are.
    pub count: u64,
}

/// What the events of some locations add up to.
#[derive(Default)]
struct EventSums {
    /// By [`EventKind`].
    kinds: Vec<u64>,
    span: Option<(u64, u64)>,
    bytes: u64,
    unknown: u64,
    errors: Vec<otf2_lite::Error>,
}

impl EventSums {
    fn of(archive: &Archive, location: LocationRef) -> Self {
        let mut sums = Self::default();
        let (mut kinds, mut first, mut last) = ([0; EventKind::NAMES.len()], u64::MAX, 0);
        let read = archive.events(location).and_then(|mut reader| {
            sums.bytes = reader.size();
            reader.for_each(|time, event| {
                (first, last) = (first.min(time), last.max(time));
                kinds[event.kind() as usize] += 1;
                ControlFlow::<()>::Continue(())
            })?;
            sums.unknown = reader.unknown_records();
            Ok(())
        });
        sums.kinds = kinds.into();
        sums.span = (first <= last).then_some((first, last));
        sums.errors.extend(read.err());
        sums
    }

    fn plus(mut self, other: Self) -> Self {
        self.kinds.resize(EventKind::NAMES.len(), 0);
        for (sum, count) in self.kinds.iter_mut().zip(other.kinds) {
            *sum += count;
        }
        let spans = self.span.into_iter().chain(other.span);
        self.span = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.bytes += other.bytes;
        self.unknown += other.unknown;
        self.errors.extend(other.errors);
        self
    }
}

pub(super) fn describe(path: &Path, progress: &Progress) -> Result<(Content, Vec<Warning>)> {
    let archive = Archive::open(path)?;
    let (anchor, definitions) = (archive.anchor(), archive.definitions());
    let (locations, done) = (vec_of(definitions.locations()), AtomicU64::new(0));
    let read = |location: &Location| {
        report(progress, done.fetch_add(1, Relaxed), locations.len() as u64)?;
        Ok(EventSums::of(&archive, location.id))
    };
    let mut sums = try_map(locations.iter().copied(), read)?
        .into_iter()
        .fold(EventSums::default(), EventSums::plus);
    if let Some(index) = sums.errors.iter().position(|error| !error.is_incomplete()) {
        return Err(sums.errors.swap_remove(index).into());
    }
    let warning = sums.errors.first().map(|first| {
        let count = sums.errors.len();
        WarningKind::Incomplete.serious(format!(
            "{first}; the counts are too low (incomplete locations: {count})"
        ))
    });
    let [major, minor, patch] = anchor.version;
    let ticks_per_second = definitions.clock().map_or(0, |it| it.timer_resolution);
    let span = sums.span.filter(|_| ticks_per_second > 0);
    let types = locations.iter().map(|it| it.location_type);
    let [streams, sensors] = [LocationType::ACCELERATOR_STREAM, LocationType::METRIC]
        .map(|wanted| types.clone().filter(|&it| it == wanted).count());
    let groups = (definitions.location_groups()).map(|it| it.location_group_type);
    let counters = (definitions.metric_members()).map(|it| definitions.string(it.name).into());
    let kinds = zip(EventKind::NAMES, &sums.kinds).filter(|it| *it.1 > 0);
    let counts = distinct(kinds)
        .into_iter()
        .map(|(&event, &count)| EventCount { event, count });
    let info = Otf2Info {
        version: format!("{major}.{minor}.{patch}"),
        creator: unless_empty(&anchor.creator),
        machine: unless_empty(&anchor.machine_name),
        description: unless_empty(&anchor.description),
        size: sums.bytes,
        duration: span.map(|(first, last)| (last - first) as f64 / ticks_per_second as f64),
        ticks_per_second,
        processes: (groups.filter(|&it| it != LocationGroupType::ACCELERATOR)).count(),
        threads: locations.len() - streams - sensors,
        accelerator_streams: streams,
        metric_locations: sensors,
        regions: definitions.regions().count(),
        communicators: definitions.comms().count() + definitions.inter_comms().count(),
        counters: vec_of(counters),
        events: sums.kinds.iter().sum(),
        unknown_records: sums.unknown + definitions.unknown_records(),
        marker_records: archive.markers()?.len(),
        event_counts: vec_of(counts),
    };
    Ok((Content::Otf2(info), Vec::from_iter(warning)))
}

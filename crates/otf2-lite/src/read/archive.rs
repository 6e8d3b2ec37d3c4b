use std::path::{Path, PathBuf};
use std::sync::Arc;

use compile_once::Order;

use super::discover::stem_of;
use super::source::{Source, Store};
use super::stream::{Stream, WINDOW_BYTES};
use super::translation::Translation;
use crate::definition::MarkerRecord;
use crate::limits::check;
use crate::{
    Anchor, Definition, Definitions, Error, ErrorKind, EventReader, Limits, LocationRef,
    MergedEvents, Part, Result, is_anchor,
};

/// An open archive: its anchor and global definitions, and the way to its events.
///
/// It can be shared between threads, so that each reads other locations.
#[derive(Debug, Clone)]
pub struct Archive {
    path: PathBuf,
    store: Store,
    limits: Limits,
    anchor: Anchor,
    definitions: Definitions,
}

impl Archive {
    /// Opens the archive with this anchor file, under the default [`Limits`].
    pub fn open(anchor: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(anchor, &Limits::default())
    }

    /// Opens the archive with this anchor file.
    pub fn open_with(anchor: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        let source = Source::file(anchor.as_ref().into())?;
        let stem = stem_of(anchor.as_ref());
        Self::read(source, Store::Disk { stem }, limits)
    }

    /// Opens an archive whose files are in memory.
    pub fn from_parts(
        parts: impl IntoIterator<Item = (Part, Vec<u8>)>,
        limits: &Limits,
    ) -> Result<Self> {
        let parts = parts.into_iter();
        let store = Store::Memory(parts.map(|(part, bytes)| (part, Arc::new(bytes))).collect());
        Self::read(store.open(Part::Anchor)?, store, limits)
    }

    fn read(mut source: Source, store: Store, limits: &Limits) -> Result<Self> {
        let mut archive = Self {
            anchor: read_anchor(&mut source, limits)?,
            path: source.path,
            store,
            limits: limits.clone(),
            definitions: Definitions::default(),
        };
        let (mut records, mut unknown) = (Vec::new(), 0);
        let mut stream = archive.definition_stream(Part::Definitions)?;
        stream.for_each_framed(|id, cursor| {
            match Definition::decode(id, cursor)? {
                Some(record) => records.push(record),
                None => unknown += 1,
            }
            Ok(())
        })?;
        archive.definitions = Definitions::new(records, unknown);
        let locations = archive.definitions.locations().count() as u64;
        check("locations", limits.locations, locations, &archive.path)?;
        Ok(archive)
    }

    fn definition_stream(&self, part: Part) -> Result<Stream> {
        let source = self.store.open(part)?;
        let limit = self.limits.definition_bytes;
        check("definition_bytes", limit, source.size, &source.path)?;
        Stream::new(source, self.anchor.definition_chunk_bytes, WINDOW_BYTES)
    }

    /// The path of the anchor file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path of one of the archive's files, which need not exist.
    pub fn part_path(&self, part: Part) -> PathBuf {
        match part {
            Part::Anchor => self.path.clone(),
            _ => self.store.path(part),
        }
    }

    /// The size of one of the archive's files.
    pub fn part_size(&self, part: Part) -> Result<u64> {
        Ok(self.source(part)?.size)
    }

    fn source(&self, part: Part) -> Result<Source> {
        match (part, &self.store) {
            (Part::Anchor, Store::Disk { .. }) => Source::file(self.path.clone()),
            _ => self.store.open(part),
        }
    }

    /// All the archive's files as bytes, in the form that [`Self::from_parts`] takes.
    pub fn to_parts(&self) -> Result<Vec<(Part, Vec<u8>)>> {
        let locations = self.definitions.locations().map(|location| location.id);
        let local = locations.flat_map(|id| [Part::Events(id), Part::LocalDefinitions(id)]);
        let global = [Part::Anchor, Part::Definitions, Part::Markers];
        let mut parts = Vec::new();
        for part in global.into_iter().chain(local) {
            if let Some(mut source) = optional(self.source(part))? {
                let mut bytes = vec![0; source.size as usize];
                source.read(0, &mut bytes)?;
                parts.push((part, bytes));
            }
        }
        Ok(parts)
    }

    /// What the anchor file says.
    pub fn anchor(&self) -> &Anchor {
        &self.anchor
    }

    /// The global definitions.
    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// Starts to read the events of one location.
    pub fn events(&self, location: LocationRef) -> Result<EventReader> {
        self.events_through(location, WINDOW_BYTES)
    }

    fn events_through(&self, location: LocationRef, window_bytes: usize) -> Result<EventReader> {
        let source = self.store.open(Part::Events(location))?;
        let stream = Stream::new(source, self.anchor.event_chunk_bytes, window_bytes)?;
        let local = optional(self.definition_stream(Part::LocalDefinitions(location)))?;
        let translation = local.map(Translation::read).transpose()?;
        Ok(EventReader::new(location, stream, translation))
    }

    /// Starts to read the events of all locations in order of time.
    pub fn merged_events(&self) -> Result<MergedEvents> {
        self.merged_events_of(self.definitions.locations().map(|location| location.id))
    }

    /// Starts to read the events of some locations in order of time.
    pub fn merged_events_of(
        &self,
        locations: impl IntoIterator<Item = LocationRef>,
    ) -> Result<MergedEvents> {
        const ALL_WINDOWS_BYTES: usize = 32 << 20;
        let mut locations: Vec<_> = locations.into_iter().collect();
        locations.order();
        locations.dedup();
        let window = (ALL_WINDOWS_BYTES / locations.len().max(1)).clamp(2048, WINDOW_BYTES);
        let readers = locations.iter().map(|&id| self.events_through(id, window));
        Ok(MergedEvents::new(readers.collect::<Result<_>>()?))
    }

    /// Reads the markers; most archives have none.
    pub fn markers(&self) -> Result<Vec<MarkerRecord>> {
        let mut records = Vec::new();
        if let Some(mut stream) = optional(self.definition_stream(Part::Markers))? {
            stream.for_each_framed(|id, cursor| {
                records.extend(MarkerRecord::decode(id, cursor)?);
                Ok(())
            })?;
        }
        Ok(records)
    }
}

fn optional<T>(opened: Result<T>) -> Result<Option<T>> {
    match opened {
        Err(error) if matches!(error.kind(), ErrorKind::Missing) => Ok(None),
        opened => opened.map(Some),
    }
}

fn read_anchor(source: &mut Source, limits: &Limits) -> Result<Anchor> {
    let mut bytes = vec![0; source.size.min(4096) as usize];
    source.read(0, &mut bytes)?;
    if is_anchor(&bytes) {
        let (limit, size) = (limits.anchor_bytes, source.size);
        check("anchor_bytes", limit, size, &source.path)?;
        if size > bytes.len() as u64 {
            bytes.resize(size as usize, 0);
            source.read(0, &mut bytes)?;
        }
    }
    let path = &source.path;
    let anchor = Anchor::decode(&bytes).map_err(|kind| Error::new(kind, path))?;
    let largest_chunk = anchor.event_chunk_bytes.max(anchor.definition_chunk_bytes);
    check("chunk_bytes", limits.chunk_bytes, largest_chunk, path)?;
    Ok(anchor)
}

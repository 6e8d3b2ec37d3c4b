use std::ops::ControlFlow;
use std::path::PathBuf;

use otf2_lite::definition::Location;
use otf2_lite::*;

pub const ONLY: LocationRef = LocationRef(0);

/// Every archive of the corpus that has definitions.
pub fn corpus_anchors() -> Vec<PathBuf> {
    let mut anchors = test_support::files_ending(&test_support::corpus(""), ".otf2");
    anchors.retain(|anchor| anchor.with_extension("def").exists());
    assert!(anchors.len() > 30);
    anchors
}

pub fn location(id: LocationRef) -> Definition {
    let location = Location {
        id,
        ..Location::default()
    };
    location.into()
}

/// An archive with one location, whose events `fill` writes.
pub fn written(anchor: Anchor, fill: impl FnOnce(&mut EventWriter)) -> Archive {
    let writer = ArchiveWriter::in_memory(anchor).unwrap();
    let mut events = writer.events(ONLY).unwrap();
    fill(&mut events);
    events.finish().unwrap();
    writer.finish(&[location(ONLY)]).unwrap()
}

/// An archive with one location, in which one file holds these records and nothing else.
pub fn with_records(part: Part, records: &[u8]) -> Result<Archive> {
    let mut parts = written(Anchor::default(), |_| {}).to_parts()?;
    let (_, bytes) = parts.iter_mut().find(|(which, _)| *which == part).unwrap();
    *bytes = [&bytes[..18], records, &[2, 1]].concat();
    Archive::from_parts(parts, &Limits::default())
}

/// Lists what it is given, and declines every fifth leaf.
#[derive(Default)]
pub struct Listing {
    pub events: Vec<(u64, String)>,
    pub leaves: usize,
}

impl Visitor for Listing {
    fn event(&mut self, time: u64, event: Event<'_>) {
        self.events.push((time, format!("{event:?}")));
    }

    fn leaf(&mut self, enter: u64, leave: u64, region: RegionRef) -> bool {
        self.leaves += 1;
        let is_taken = !self.leaves.is_multiple_of(5);
        if is_taken {
            self.event(enter, Event::Enter { region });
            self.event(leave, Event::Leave { region });
        }
        is_taken
    }
}

/// The events up to the first fault. Each lane is cut short, and declines a third of the regions.
fn through_lanes(mut reader: EventReader) -> Vec<(u64, String)> {
    let mut events = Vec::new();
    let mut list = |time, event: Event<'_>| events.push((time, format!("{event:?}")));
    loop {
        reader.lend(|mut lane| {
            let (start, mut last_key) = (lane, 0);
            let wanted = |key| Some((key, start.region(key))).filter(|it| it.1.0 % 3 > 0);
            let mut region = RegionRef::UNDEFINED;
            lane.end_after(lane.time().saturating_add(5000));
            while lane.advance() {
                let time = lane.time();
                assert!(time - start.time() <= 5000);
                if let Some(entered) = lane.take_enter(wanted) {
                    (last_key, region) = (entered.0.bits(), entered.1);
                    list(time, Event::Enter { region });
                } else if lane.take_leave(last_key) {
                    list(time, Event::Leave { region });
                } else if !lane.take_mpi(|event| list(time, event)) {
                    break;
                }
                lane.take_leaves(|key, enter, leave| {
                    let leaf = wanted(key).inspect(|&(_, region)| {
                        list(enter, Event::Enter { region });
                        list(leave, Event::Leave { region });
                    });
                    leaf.is_some()
                });
            }
            lane
        });
        match reader.next_record() {
            Ok(Some(record)) => list(record.time, record.event),
            _ => return events,
        }
    }
}

/// A location's times and events, after checking that all ways of reading agree.
pub fn events_of(archive: &Archive, location: LocationRef) -> Result<Vec<(u64, String)>> {
    let (mut pushed, mut pulled) = (Vec::new(), Vec::new());
    let mut pusher = archive.events(location)?;
    let mut take = |time, event: Event<'_>| {
        pushed.push((time, format!("{event:?}")));
        match pushed.len() % 7 {
            0 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    };
    let push = loop {
        match pusher.for_each(&mut take) {
            Ok(Some(())) => {}
            other => break other,
        }
    };
    let mut reader = archive.events(location)?;
    let pull = loop {
        match reader.next_record() {
            Ok(Some(record)) => pulled.push((record.time, format!("{:?}", record.event))),
            other => break other.map(drop),
        }
    };
    let (mut visitor, mut listing) = (archive.events(location)?, Listing::default());
    let last = ([0, 700, 1 << 20].into_iter().cycle())
        .map(|bytes| visitor.visit(bytes, &mut listing))
        .find(|has_more| !matches!(has_more, Ok(true)));
    assert_eq!(last.unwrap().is_ok(), pull.is_ok());
    assert_eq!(listing.events, pulled);
    assert_eq!(pushed, pulled);
    assert_eq!(through_lanes(archive.events(location)?), pulled);
    assert_eq!(
        push.err().map(|e| e.to_string()),
        pull.as_ref().err().map(|e| e.to_string())
    );
    assert!(reader.next_record().unwrap().is_none());
    pull.map(|()| pulled)
}

/// Writes all that `archive` holds again.
pub fn rewrite(archive: &Archive, mut writer: ArchiveWriter) -> Archive {
    for location in archive.definitions().locations() {
        let mut reader = archive.events(location.id).unwrap();
        let mut events = writer.events(location.id).unwrap();
        while let Some(record) = reader.next_record().unwrap() {
            events
                .write_with(record.time, record.event, record.attributes)
                .unwrap();
        }
        events.finish().unwrap();
    }
    archive
        .markers()
        .unwrap()
        .into_iter()
        .for_each(|marker| writer.add_marker(marker));
    writer.finish(archive.definitions().records()).unwrap()
}

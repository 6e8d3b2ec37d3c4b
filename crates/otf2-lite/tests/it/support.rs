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

/// The events up to the first fault, and how many pairs of them were taken in one step. Every
/// fifth call is declined.
pub fn lent_events(mut reader: EventReader) -> (Vec<(u64, String)>, usize) {
    let (mut events, mut calls, mut leaves) = (Vec::new(), 0_usize, 0);
    let mut list = |time, event: Event<'_>| events.push((time, format!("{event:?}")));
    loop {
        let (mut metric_ahead, mut bits) = (None, [0; 4]);
        reader.lend(|mut cursor| {
            let (start, mut key, mut region) = (cursor, 0, RegionRef::UNDEFINED);
            while cursor.advance_within_limit() || cursor.advance() {
                let time = cursor.time();
                if let Some((entered, after)) = cursor.peek_enter().filter(|_| time % 3 > 0) {
                    cursor = after;
                    (key, region) = (entered.bits(), start.region(entered));
                    list(time, Event::Enter { region });
                } else if cursor.take_leave(key) {
                    list(time, Event::Leave { region });
                } else if let Some((metric, count)) =
                    { cursor }.take_metric(&mut bits, |a, b| Some((a, b)))
                {
                    metric_ahead = Some((metric, bits[..count].to_vec()));
                    break;
                } else if !cursor.take_mpi(|it| list(time, it)) && !cursor.take(|it| list(time, it))
                {
                    break;
                }
                let (may_be_at_call, last) = (cursor.may_be_at_call(), time.saturating_add(5000));
                cursor.limit(5001);
                cursor.take_calls(|key, enter, leave| {
                    assert!(may_be_at_call && enter.max(leave) <= Some(last));
                    calls += 1;
                    let (is_taken, region) = (!calls.is_multiple_of(5), start.region(key));
                    if is_taken {
                        enter.inspect(|&time| list(time, Event::Enter { region }));
                        leave.inspect(|&time| list(time, Event::Leave { region }));
                        leaves += usize::from(enter.and(leave).is_some());
                    }
                    is_taken
                });
            }
            cursor
        });
        let Ok(Some(record)) = reader.next_record() else {
            assert_eq!(metric_ahead, None);
            return (events, leaves);
        };
        if let (Some(ahead), Event::Metric { metric, values }) = (metric_ahead, record.event) {
            assert_eq!(ahead, (metric, values.iter().map(|it| it.bits()).collect()));
        }
        list(record.time, record.event);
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
    assert_eq!(pushed, pulled);
    assert_eq!(lent_events(archive.events(location)?).0, pulled);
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

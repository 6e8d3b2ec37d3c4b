use otf2_lite::definition::{Group, StringDef};
use otf2_lite::*;

use crate::support::*;

fn small_chunks(big_endian: bool) -> Anchor {
    let mut anchor = Anchor::default();
    anchor.event_chunk_bytes = (256 << 10) + 1001;
    anchor.definition_chunk_bytes = 256 << 10;
    anchor.big_endian = big_endian;
    anchor
}

#[test]
fn events_cross_chunks_and_windows() {
    let arguments = vec![StringRef(70_000); 100];
    let event = |index: u64| match index % 7 {
        0 if index.is_multiple_of(100) => Event::ProgramBegin {
            program_name: StringRef(1),
            program_arguments: &arguments,
        },
        1 => Event::MpiIsendComplete {
            request_id: index << 40,
        },
        2 => Event::MpiCollectiveBegin,
        _ => Event::Leave {
            region: RegionRef(index as u32),
        },
    };
    for big_endian in [false, true] {
        let archive = written(small_chunks(big_endian), |events| {
            (0..70_000).for_each(|index| events.write(index / 2, event(index)).unwrap());
        });
        assert!(archive.part_size(Part::Events(ONLY)).unwrap() > 2 * (256 << 10));
        let expected = (0..70_000).map(|index| (index / 2, format!("{:?}", event(index))));
        assert!(events_of(&archive, ONLY).unwrap().into_iter().eq(expected));
    }
}

#[test]
fn definition_chunks_grow_to_hold_the_largest_record() {
    let group = Group {
        members: (0..100_000).collect(),
        ..Group::default()
    };
    let text = |id| {
        StringDef {
            id: StringRef(id),
            text: "é".repeat(50_000),
        }
        .into()
    };
    let definitions = [text(0), group.into(), text(1)];
    let archive = ArchiveWriter::in_memory(small_chunks(false))
        .unwrap()
        .finish(&definitions);
    assert!(archive.unwrap().definitions().records() == definitions);
}

#[test]
fn what_no_archive_can_hold_is_refused() {
    let refused = |result: Result<Archive>, words: &str| {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    let new = || ArchiveWriter::in_memory(Anchor::default()).unwrap();
    let text = "a\0b".into();
    refused(
        new().finish(&[StringDef {
            id: StringRef(0),
            text,
        }
        .into()]),
        "NUL",
    );
    let writer = new();
    drop(writer.events(ONLY).unwrap());
    refused(writer.finish(&[location(ONLY)]), "not finished");
    let writer = new();
    let mut events = writer.events(ONLY).unwrap();
    let values = &[Value::U64(0); 256];
    assert!(
        events
            .write(
                0,
                Event::Metric {
                    metric: MetricRef(0),
                    values
                }
            )
            .is_err()
    );
    events.finish().unwrap();
    refused(writer.finish(&[]), "not defined");
}

#[test]
fn a_visitor_is_offered_only_calls_without_callees() {
    // Ids of every size. Each is entered and left, and then entered around a leave of the next.
    let ids = [0, 7, 263, 264, 70_000, 1 << 24, 7].map(RegionRef);
    let calls = ids.windows(2).flat_map(|pair| {
        let enter = Event::Enter { region: pair[0] };
        let [own, other] = [pair[0], pair[1]].map(|region| Event::Leave { region });
        [enter, own, enter, other]
    });
    let events: Vec<_> = (0..).zip(calls.cycle().take(24 * 50)).collect();
    let archive = written(Anchor::default(), |writer| {
        (events.iter()).for_each(|&(time, event)| writer.write(time, event).unwrap());
    });
    let (lent, leaves) = crate::support::lent_events(archive.events(ONLY).unwrap());
    let expected = events.iter().map(|(time, it)| (*time, format!("{it:?}")));
    assert_eq!(lent, expected.collect::<Vec<_>>());
    // Only ids of one and two bytes can be taken so: 7, 263 and 264. Some are declined.
    assert!((50..=3 * 50).contains(&leaves), "{leaves}");
}

//! Cut and corrupted archives: an error or a result, never a panic, and no cut goes unnoticed.

use otf2_lite::*;
use proptest::prelude::Rng;

use crate::support::*;

fn read_all(parts: Vec<(Part, Vec<u8>)>, changed: Part) -> Result<()> {
    let archive = Archive::from_parts(parts, &Limits::default())?;
    let definitions = archive.definitions();
    definitions
        .comms()
        .for_each(|comm| _ = definitions.peer(comm.id, 1, ONLY));
    match changed {
        Part::Events(location) | Part::LocalDefinitions(location) => {
            events_of(&archive, location).map(drop)
        }
        _ => archive.merged_events()?.next_record().map(drop),
    }
}

#[test]
fn cuts_are_errors_and_flipped_bytes_do_not_panic() {
    let anchor = "scorep_heat_2x2_preset_pop_c2/scorep_heat_2x2_c1/traces.otf2";
    let parts = Archive::open(test_support::example(anchor))
        .unwrap()
        .to_parts()
        .unwrap();
    let mut rng = crate::generated::rng(9);
    // The anchor, the global definitions, and one location's two files.
    for (index, (part, bytes)) in parts.iter().enumerate().take(4) {
        for round in 0..200 {
            let place = if round < 4 {
                bytes.len() - 1 - round
            } else {
                rng.next_u32() as usize % bytes.len()
            };
            let mut cut = parts.clone();
            cut[index].1.truncate(place);
            let error = read_all(cut, *part).unwrap_err();
            assert!(
                error.is_incomplete() || (*part == Part::Anchor && place < 7),
                "{error}"
            );
            assert_eq!(error.path().unwrap(), part.path("memory".as_ref()));

            let mut flipped = parts.clone();
            flipped[index].1[place] ^= (rng.next_u32() % 255 + 1) as u8;
            let _error_or_result = read_all(flipped, *part);
        }
    }
}

#[test]
fn faults_name_their_file_and_offset() {
    let message = |records: &[u8]| {
        let archive = with_records(Part::Events(ONLY), records).unwrap();
        events_of(&archive, ONLY).unwrap_err().to_string()
    };
    let damaged = |why| format!("memory/0.evt: the file is damaged: {why}");
    assert_eq!(
        message(&[12, 5, 1, 1, 1, 1, 1]),
        damaged("an integer is wider than its field (at byte 19)")
    );
    let short_send = [&[14, 2, 0, 0][..], &[12, 0].repeat(20)].concat();
    assert_eq!(
        message(&short_send),
        damaged("a record is shorter than its fields (at byte 20)")
    );
    assert_eq!(
        message(&[14, 0xFF, 0, 0, 0, 0, 0, 0, 0, 1]),
        damaged("a record crosses the end of its chunk (at byte 28)")
    );
    assert_eq!(
        message(&[2, 12, 0]),
        damaged("an end mark is followed by more records (at byte 18)")
    );
}

#[test]
fn a_count_is_only_a_claim() {
    let group_of_four_billion = [18, 8, 0, 0, 0, 4, 0xFE, 0xFF, 0xFF, 0xFF];
    let error = with_records(Part::Definitions, &group_of_four_billion).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Malformed(_)));
}

#[test]
fn each_limit_names_its_setting() {
    let parts = crate::builder::hybrid()
        .build()
        .unwrap()
        .to_parts()
        .unwrap();
    let refused = |setting: &str, lower: fn(&mut Limits)| {
        let mut limits = Limits::default();
        lower(&mut limits);
        let error = Archive::from_parts(parts.clone(), &limits)
            .unwrap_err()
            .to_string();
        assert!(error.contains(setting), "{error}");
    };
    refused("anchor_bytes", |limits| limits.anchor_bytes = 10);
    refused("chunk_bytes", |limits| limits.chunk_bytes = 1000);
    refused("definition_bytes", |limits| limits.definition_bytes = 100);
    refused("locations", |limits| limits.locations = 4);
}

#[test]
fn a_sion_archive_is_refused_from_its_anchor() {
    let mut parts = written(Anchor::default(), |_| {}).to_parts().unwrap();
    parts[0].1[28] = 2;
    let error = Archive::from_parts(parts, &Limits::default()).unwrap_err();
    assert!(error.to_string().contains("SIONlib"));
}

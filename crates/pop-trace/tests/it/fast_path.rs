//! An analysis takes functions, MPI calls, tests and counters several events at a time. A study's
//! observers get each event by itself.

use cube_io::WriteOptions;
use pop_trace::observe::study;
use pop_trace::{Analysis, Options, Trace, analyze};
use test_support::Ring;

use crate::cells::everything;
use crate::odd_programs::odd_program;

fn give_the_same(archive: otf2_lite::Archive, options: &Options) -> bool {
    let trace = Trace::from_otf2(archive).unwrap();
    let bytes = |analysis: Analysis| {
        let bytes = analysis.profile.to_bytes(&WriteOptions::default());
        (bytes.unwrap(), analysis.diagnostics)
    };
    let studied = study(&trace, options, Default::default()).unwrap();
    bytes(analyze(&trace, options).unwrap()) == bytes(studied.analysis)
}

#[test]
fn odd_programs_give_the_same_bytes_event_by_event() {
    for seed in 0..12 {
        let rarity = [5, 50, 5000, u32::MAX][seed as usize % 4];
        let mut options = everything();
        options.memory = Some(6 << 20);
        options.window = (seed % 5 == 1).then_some(1e-5..3e-5);
        let archive = odd_program(seed, 6000, rarity).build().unwrap();
        assert!(give_the_same(archive, &options), "{seed}");
    }
}

#[test]
fn real_shapes_give_the_same_bytes_event_by_event() {
    for ring in [Ring::DRIFT, Ring::COUNTERS, Ring::REGIONS, Ring::POLL] {
        for window in [None, Some(1.1e-4..4.3e-4)] {
            let mut options = everything();
            options.window = window;
            let (archive, _) = ring.on_ranks(3).longer(0.01).build().unwrap();
            assert!(give_the_same(archive, &options), "{}", ring.name);
        }
    }
}

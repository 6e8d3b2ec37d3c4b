//! An analysis pulls common events through a lane, and in rounds. A study has each event pushed.

use cube_io::WriteOptions;
use pop_trace::observe::study;
use pop_trace::{Analysis, Trace, analyze};

use crate::cells::everything;
use crate::odd_programs::odd_program;

#[test]
fn pulled_and_pushed_events_give_the_same_bytes() {
    for seed in 0..12 {
        let rarity = [5, 50, 5000, u32::MAX][seed as usize % 4];
        let trace = Trace::from_otf2(odd_program(seed, 6000, rarity).build().unwrap()).unwrap();
        let mut options = everything();
        options.memory = Some(6 << 20);
        options.window = (seed % 5 == 1).then_some(1e-5..3e-5);
        let bytes = |analysis: Analysis| {
            let bytes = analysis.profile.to_bytes(&WriteOptions::default());
            (bytes.unwrap(), analysis.diagnostics)
        };
        let pushed = bytes(
            study(&trace, &options, Default::default())
                .unwrap()
                .analysis,
        );
        assert!(
            bytes(analyze(&trace, &options).unwrap()) == pushed,
            "{seed}"
        );
    }
}

//! Any sequence of events, however senseless, is analysed without a panic or a hang.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [flags, program @ ..] = data else { return };
    let archive = fuzz::program::trace(program).build().unwrap();
    fuzz::trace::analyze_both_ways(&pop_trace::Trace::from_otf2(archive).unwrap(), *flags);
});

#![no_main]

use std::ops::ControlFlow;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(trace) = fuzz::trace::paraver(data) else {
        return;
    };
    drop(trace.for_each(|record| {
        drop(record.to_string());
        ControlFlow::<()>::Continue(())
    }));
    drop(trace.labels().to_string());
    if let Ok(trace) = pop_trace::Trace::from_paraver(trace) {
        fuzz::trace::analyze_both_ways(&trace, data.len() as u8);
    }
});

//! Replays and clock correction, against arithmetic and generated traces. A tick is a nanosecond.

mod balancing;
mod clocks;
mod collectives;
mod messages;
mod programs;
mod properties;
mod what_if;

use std::num::NonZeroU32;

use otf2_lite::TraceBuilder;
use pop_trace::network::{ModelNetwork, Network, Recording, Scenario};
use pop_trace::{ConvertOptions, Options, Trace, TraceFormat, convert};

fn trace(builder: TraceBuilder) -> Trace {
    Trace::from_otf2(builder.build().unwrap()).unwrap()
}

/// As OTF2, and converted to Paraver.
fn in_both_formats(builder: TraceBuilder) -> impl Iterator<Item = Trace> {
    let (otf2, folder) = (trace(builder), tempfile::tempdir().unwrap());
    let path = folder.path().join("trace.prv");
    convert(
        &otf2,
        &path,
        TraceFormat::Paraver,
        &ConvertOptions::default(),
    )
    .unwrap();
    // The iterator keeps the folder.
    let paraver = Trace::open(path).unwrap();
    [otf2, paraver]
        .into_iter()
        .inspect(move |_| _ = &folder.path())
}

fn record(builder: TraceBuilder) -> Recording {
    Recording::new(&trace(builder), &Options::default()).unwrap()
}

/// A latency of 100 ns, and one byte per nanosecond.
fn model() -> ModelNetwork {
    ModelNetwork::uniform(100e-9, 1e9)
}

fn count(count: u32) -> NonZeroU32 {
    NonZeroU32::new(count).unwrap()
}

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

fn runtime(recording: &Recording, scenario: &Scenario) -> u64 {
    nanoseconds(recording.predict(scenario).unwrap().runtime)
}

/// Each rank's elapsed time.
fn ends(recording: &Recording, model: ModelNetwork) -> Vec<u64> {
    let prediction = recording.predict(&Scenario::on(Network::Model(model)));
    let processes = prediction.unwrap().processes.into_iter();
    (processes.map(|process| nanoseconds(process.threads[0].elapsed))).collect()
}

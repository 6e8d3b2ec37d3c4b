//! Events as batches of columns. The Python package's tests hold them against real traces.

use cube_io::Progress;
use otf2_lite::{Event, RegionRef, TraceBuilder};
use pop_trace::columns::{EventBatch, EventOptions, KINDS};
use pop_trace::{ErrorKind, Trace};

/// At ten ticks a second, rank 0 works and then sends to rank 1.
fn pair() -> TraceBuilder {
    let mut run = TraceBuilder::new(2);
    run.ticks_per_second(10);
    (run.rank(0).counters(100, &[("PAPI_TOT_INS", 7)]))
        .visit(100, 140, "work")
        .send(140, 150, 1, 5, 64);
    run.rank(1).recv(110, 160, 0, 5, 64);
    run
}

fn read(
    run: TraceBuilder,
    change: impl Fn(&mut EventOptions),
) -> pop_trace::Result<Vec<EventBatch>> {
    let (trace, mut options) = (Trace::from_otf2(run.build()?)?, EventOptions::default());
    change(&mut options);
    trace.events(&options)?.collect()
}

#[test]
fn each_record_is_a_row() {
    let [batch] = &read(pair(), |it| it.counters = true).unwrap()[..] else {
        panic!("one batch holds all");
    };
    let kinds = Vec::from_iter(batch.kind.iter().map(|&it| KINDS[usize::from(it)]));
    assert_eq!(
        kinds.join(" "),
        "Metric Enter Leave Enter MpiSend Leave Enter MpiRecv Leave"
    );
    assert_eq!(batch.seconds, [0.0, 0.0, 4.0, 4.0, 4.0, 5.0, 1.0, 6.0, 6.0]);
    assert_eq!(batch.rank, [0, 0, 0, 0, 0, 0, 1, 1, 1]);
    assert_eq!(batch.peer, [-1, -1, -1, -1, 1, -1, -1, 0, -1]);
    assert_eq!(batch.bytes, [-1, -1, -1, -1, 64, -1, -1, 64, -1]);
    let (name, readings) = &batch.counters[0];
    assert_eq!(
        (name.as_str(), readings[0], readings.len()),
        ("PAPI_TOT_INS", 7.0, 9)
    );
    assert!(readings[1..].iter().all(|it| it.is_nan()));
}

#[test]
fn a_window_holds_its_start_but_not_its_end_and_batches_span_locations() {
    let times = |window: std::ops::Range<f64>| {
        let batches = read(pair(), |it| {
            (it.window, it.batch_size) = (Some(window.clone()), 2)
        });
        Vec::from_iter(batches.unwrap().into_iter().map(|it| it.time))
    };
    assert_eq!(times(1.0..5.0), [[140, 140], [140, 110]]);
    assert_eq!(times(1.04..5.04), [[140, 140], [140, 150]]);
    assert_eq!(times(5.5..f64::INFINITY), [[160, 160]]);
    assert!(times(1e30..f64::INFINITY).is_empty());
}

#[test]
fn faults_and_cancelling_are_errors() {
    let mut run = pair();
    (run.rank(1)).event(
        170,
        Event::Enter {
            region: RegionRef(999),
        },
    );
    assert!(
        read(run, |_| {})
            .unwrap_err()
            .to_string()
            .contains("region 999")
    );
    let cancelled = read(pair(), |it| it.progress = Progress::new(|_, _, _| false));
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(read(pair(), |it| it.ranks = vec![1..=2]).is_err());
}

//! OTF2 to Paraver and back.

use std::path::Path;

use otf2_lite::{CollectiveOp, TraceBuilder};
use pop_metrics::{Measurement, Model, Query};
use pop_trace::{ConvertOptions, Trace, TraceFormat, convert};
use proptest::prelude::*;

const RANKS: u32 = 3;

/// What all ranks do after computing for their own times.
type Phase = (u8, [u64; RANKS as usize], u32);

fn program(phases: &[Phase]) -> TraceBuilder {
    let mut trace = TraceBuilder::with_threads(&[2; RANKS as usize]);
    let (mut clocks, mut counts) = ([0; RANKS as usize], [0; RANKS as usize]);
    let reading = |count: u64| [("PAPI_TOT_INS", count)];
    (0..RANKS).for_each(|rank| _ = trace.rank(rank).counters(0, &reading(0)).enter(0, "main"));
    for &(kind, work, root) in phases {
        let ready: [u64; RANKS as usize] = std::array::from_fn(|rank| clocks[rank] + work[rank]);
        let last = ready.into_iter().max().unwrap();
        for rank in 0..RANKS {
            let own = rank as usize;
            let (next, previous, now) =
                ((rank + 1) % RANKS, (rank + RANKS - 1) % RANKS, ready[own]);
            counts[own] += 3 * work[own];
            trace
                .rank(rank)
                .enter(clocks[own], "work")
                .counters(now, &reading(counts[own]))
                .leave(now);
            let (mut master, arrival) = (trace.rank(rank), now.max(ready[previous as usize]) + 9);
            clocks[own] = if kind < 2 { arrival } else { last + 7 };
            let end = clocks[own];
            match kind {
                0 => {
                    _ = master.send(now, now + 2, next, root, 64).recv(
                        now + 2,
                        end,
                        previous,
                        root,
                        64,
                    )
                }
                1 => {
                    _ = master
                        .irecv(now, now + 1, previous, 0, 64, 1)
                        .isend(now + 1, now + 2, next, 0, 64, 2)
                        .wait(now + 2, end, &[1, 2])
                }
                2 => _ = master.allreduce(now, end, 8),
                3 => _ = master.collective(now, end, CollectiveOp::BCAST, Some(root), 8, 8),
                _ => {
                    _ = trace.parallel(rank, 2, now, end, |thread, number| {
                        let done = now + 2 + 3 * u64::from(number);
                        // A total is known only if every thread is read over all its useful time.
                        let count = reading(if number == 0 { counts[own] } else { 0 });
                        thread
                            .counters(now, &count)
                            .enter(now, "work")
                            .counters(done, &count)
                            .leave(done)
                            .visit(done, end, "!$omp implicit barrier");
                    })
                }
            }
        }
    }
    for (rank, (clock, count)) in (0..).zip(clocks.into_iter().zip(counts)) {
        let mut master = trace.rank(rank);
        master.counters(clock + 1, &reading(count)).leave(clock + 1);
    }
    trace
}

fn metrics(path: &Path) -> serde_json::Value {
    let mut query = Query::default();
    query.model = Some(Model::Additive);
    let assessment = Measurement::open(path).unwrap().assess(&query).unwrap();
    serde_json::to_value(assessment).unwrap()["metrics"].take()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn there_and_back_keeps_the_efficiencies(
        phases in prop::collection::vec((0..5u8, [1..500u64, 1..500u64, 1..500u64], 0..RANKS), 1..10),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["first.otf2", "there.prv", "back.otf2"].map(|name| folder.path().join(name));
        program(&phases).write(&paths[0]).unwrap();
        let expected = metrics(&paths[0]);
        prop_assert!(expected["transfer_efficiency"].is_number() && expected["useful_instructions"].is_number());
        for step in paths.windows(2) {
            let format = TraceFormat::from_extension(&step[1]).unwrap();
            let done = convert(&Trace::open(&step[0]).unwrap(), &step[1], format, &ConvertOptions::default());
            prop_assert_eq!(done.unwrap().warnings, []);
            let found = metrics(&step[1]);
            for (key, value) in expected.as_object().unwrap() {
                let agrees = match (value.as_f64(), found[key].as_f64()) {
                    (Some(a), Some(b)) => (a - b).abs() <= 1e-9 * a.abs(),
                    (a, b) => a == b,
                };
                prop_assert!(agrees, "{key} of {:?}: {value} became {}", step[1], found[key]);
            }
        }
    }
}

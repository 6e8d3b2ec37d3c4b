//! The metrics beside the efficiency tree. Expected values are arithmetic, or sums over the records
//! that `otf2-print`, `awk` and pycubexr give.

mod energy;
mod heap;
mod io;
mod memory;
mod splits;

use std::path::{Path, PathBuf};

use cube_io::{Cnode, DataType, Metric, MetricKind, ProfileBuilder, Region};
use end_to_end::pop_cli;
use otf2_lite::TraceBuilder;
use serde_json::Value;

use crate::common::{assert_close, heat, runs};

/// A trace whose ticks are seconds.
fn trace(threads: &[u32]) -> TraceBuilder {
    let mut trace = TraceBuilder::with_threads(threads);
    trace.ticks_per_second(1);
    trace
}

fn case(path: &str) -> PathBuf {
    test_support::repository().join("tests/cases").join(path)
}

/// A metric's name and type, and each rank's own value in `main` and in `solve`.
type Values<'a> = (&'a str, DataType, [&'a [f64]; 2]);

/// A profile of one node in which `main` takes 1 s, and `solve`, which it calls, 9 s.
fn profile(folder: &Path, ranks: u32, metrics: &[Values]) -> PathBuf {
    let mut builder = ProfileBuilder::new();
    (0..ranks).for_each(|rank| _ = builder.add_process(rank, 1));
    let [main, solve] = ["main", "solve"].map(|name| Region::new(name, "compiler", "function"));
    let [main, solve] = [main, solve].map(|region| builder.add_region(region));
    let main = builder.add_cnode(Cnode::new(main, None));
    let solve = builder.add_cnode(Cnode::new(solve, Some(main)));
    let times = [1.0, 9.0].map(|time| vec![time; ranks as usize]);
    let time = ("time", DataType::Double, [&times[0][..], &times[1]]);
    for &(name, data_type, rows) in [&time].into_iter().chain(metrics) {
        let unit = match name {
            "time" => "sec",
            "bytes_leaked" | "maximum_heap_memory_allocated" => "bytes",
            _ => "#",
        };
        let metric = Metric::new(name, data_type, unit).with_kind(MetricKind::Exclusive);
        let metric = builder.add_metric(metric);
        for (cnode, row) in [main, solve].into_iter().zip(rows) {
            match data_type {
                _ if row.is_empty() => {}
                DataType::Uint64 => {
                    builder.set_row(metric, cnode, row.iter().map(|&it| it as u64).collect())
                }
                _ => builder.set_row(metric, cnode, row.to_vec()),
            }
        }
    }
    let path = folder.join("profile.cubex");
    builder.build().unwrap().write(&path).unwrap();
    path
}

/// Each of `expected`'s values is in `found`, at any depth. Lists have the same length.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value, what: &str) {
    match expected {
        Value::Number(number) => {
            let value = found
                .as_f64()
                .unwrap_or_else(|| panic!("{what} is {found}"));
            assert_close(value, number.as_f64().unwrap(), 1e-9, what);
        }
        Value::Array(items) => {
            assert_eq!(
                found.as_array().map(Vec::len),
                Some(items.len()),
                "{what}: {found:#}"
            );
            for (at, item) in items.iter().enumerate() {
                assert_holds(&found[at], item, &format!("{what}[{at}]"));
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                assert_holds(&found[key], value, &format!("{what}.{key}"));
            }
        }
        _ => assert_eq!(found, expected, "{what}"),
    }
}

/// The run of a trace, after seeing that both forms of its saved profile give the same.
#[track_caller]
fn saved_alike(trace: &Path) -> Value {
    let (run, folder) = (runs!(trace)[0].take(), tempfile::tempdir().unwrap());
    for form in ["--raw", "--compress"] {
        let path = folder.path().join(format!("{form}.cubex"));
        pop_cli!("analyze", trace, form, "-o", path).succeeds();
        let saved = runs!(path)[0].take();
        for key in [
            "metrics",
            "io",
            "heaps",
            "energy_counters",
            "memory_traffic",
        ] {
            assert_holds(&saved[key], &run[key], key);
        }
    }
    run
}

fn kinds(run: &Value) -> Vec<&str> {
    let found = run["untimed_findings"].as_array().into_iter().flatten();
    found.map(|it| it["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_run_has_no_key_that_it_does_not_bear_on() {
    let run = runs!(heat(2))[0].take();
    let keys = run["metrics"].as_object().unwrap().keys();
    let of_others = [
        "io_",
        "memory_",
        "accesses_",
        "remote_",
        "heap_",
        "energy",
        "mean_power",
    ];
    for key in keys.chain(run.as_object().unwrap().keys()) {
        assert!(
            !of_others.iter().any(|it| key.starts_with(it)) && !key.ends_with("_nodes"),
            "{key}"
        );
    }
}

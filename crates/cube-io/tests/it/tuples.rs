//! Score-P's format `thread_tuple`.

use cube_io::*;

use crate::support::*;

/// One process. Each row is a call path, below the one before it, with the values of the threads
/// that entered it.
fn tuple_profile(rows: &[(&str, &[f64])]) -> Profile {
    let mut builder = ProfileBuilder::new();
    let time = builder.add_metric(Metric::new("time", DataType::TauAtomic, "sec"));
    builder.add_process(0, 1);
    let mut parent = None;
    for &(name, values) in rows {
        let region = builder.add_region(Region::new(name, "user", "function"));
        let cnode = builder.add_cnode(Cnode::new(region, parent));
        let fold = |start, step: fn(f64, f64) -> f64| values.iter().copied().fold(start, step);
        let (least, most) = (fold(f64::MAX, f64::min), fold(0.0, f64::max));
        let (sum, squares) = (fold(0.0, |a, b| a + b), fold(0.0, |a, b| a + b * b));
        builder.set_row(
            time,
            cnode,
            vec![values.len() as f64, least, most, sum, squares],
        );
        parent = Some(cnode);
    }
    builder.build().unwrap().sum_tuples().unwrap()
}

fn exclusive(profile: &Profile, metric: &str) -> [f64; 3] {
    ["main", "main/team", "main/team/work"]
        .map(|path| row(profile, metric, path, Scope::Exclusive)[0])
}

#[test]
fn score_ps_inclusive_ticks_become_exclusive_sums() {
    let profile = tuple_profile(&[
        ("main", &[10e9]),
        ("team", &[8e9, 8e9]),
        ("work", &[7e9, 3e9]),
    ]);
    assert_eq!(exclusive(&profile, "time"), [2e9, 6e9, 10e9]);
    assert_eq!(exclusive(&profile, "num_threads"), [1.0, 2.0, 2.0]);
    assert_eq!(exclusive(&profile, "max_time")[0], 10e9);
    assert!(profile.counts_ticks() && open(bytes(&profile)).unwrap().counts_ticks());
    assert_eq!(profile.warnings().len(), 1);
}

#[test]
fn a_doubt_about_the_masters_part_is_told() {
    let profile = tuple_profile(&[
        ("main", &[10e9]),
        ("team", &[4e9, 8e9]),
        ("work", &[1e9, 1e9]),
    ]);
    // The total is 14e9 if the master has 8e9 in the team, and 18e9 if it has 4e9.
    assert_eq!(total(&profile, "time").unwrap(), 14e9);
    assert!(
        profile.warnings()[0]
            .to_string()
            .contains("up to 22% too low")
    );
}

#[test]
fn exclusive_seconds_are_only_summed() {
    let profile = tuple_profile(&[
        ("main", &[2.0]),
        ("team", &[1.0, 5.0]),
        ("work", &[7.0, 3.0]),
    ]);
    assert_eq!(exclusive(&profile, "time"), [2.0, 6.0, 10.0]);
    assert_eq!(exclusive(&profile, "max_time")[0], 10.0);
    assert!(!profile.counts_ticks() && profile.warnings().is_empty());
}

#[test]
fn cube_tuple_gives_the_bytes_and_the_peak_of_each_thread() {
    let mut builder = timed(&[("main", &[1.0])]);
    builder.set_attribute("Creator", "Score-P 8.4");
    let names = ["bytes_sent", "maximum_heap_memory_allocated"];
    for name in names {
        let metric = builder.add_metric(Metric::new(name, DataType::TauAtomic, "bytes"));
        builder.set_row(metric, CnodeId(0), vec![2.0, 10.0, 30.0, 40.0, 1000.0]);
    }
    let profile = builder.build().unwrap().sum_tuples().unwrap();
    assert_eq!(
        names.map(|name| total(&profile, name).unwrap()),
        [40.0, 30.0]
    );
}

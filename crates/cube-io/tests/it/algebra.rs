use cube_io::Scope::{Exclusive, Inclusive};
use cube_io::*;

use crate::support::*;

fn stored(rows: &[(&str, &[f64])]) -> Profile {
    open(bytes(&timed(rows).build().unwrap())).unwrap()
}

fn with_count(data_type: DataType, count: i64) -> Profile {
    let mut builder = timed(&[("main", &[1.0])]);
    let metric = builder.add_metric(Metric::new("count", data_type, "occ"));
    builder.set(metric, CnodeId(0), LocationId(0), count);
    builder.build().unwrap()
}

#[test]
fn a_merge_keeps_call_paths_of_earlier_inputs_within_their_parents() {
    let inputs = [
        stored(&[("main", &[1.0]), ("main/flush", &[8.0])]),
        stored(&[("main", &[2.0]), ("main/solve", &[4.0])]),
    ];
    let merged = merge(&inputs).unwrap();
    assert_eq!(row(&merged, "time", "main", Exclusive), [2.0]);
    assert_eq!(row(&merged, "time", "main", Inclusive), [2.0 + 8.0 + 4.0]);
    let alignment = Alignment::new(&inputs).unwrap();
    assert_eq!(alignment.unmatched(0), [cnode(&inputs[0], "main/flush")]);
    let first_only = alignment
        .merge_with(|name, _| if name == "time" { vec![0] } else { vec![] })
        .unwrap();
    assert_eq!(
        (
            total(&first_only, "time").unwrap(),
            first_only.definitions().metrics.len()
        ),
        (9.0, 1)
    );
}

#[test]
fn a_mean_rounds_counts_to_the_nearest_and_keeps_extremes() {
    let mean_of = |data_type, counts: &[i64]| {
        let inputs = Vec::from_iter(counts.iter().map(|&count| with_count(data_type, count)));
        total(&mean(&inputs).unwrap(), "count").unwrap()
    };
    assert_eq!(mean_of(DataType::Uint64, &[1, 1]), 1.0);
    assert_eq!(mean_of(DataType::Uint8, &[255, 255, 254]), 255.0);
    assert_eq!(mean_of(DataType::Int64, &[-1, -2, -2]), -2.0);
    assert_eq!(mean_of(DataType::MinDouble, &[3, 5]), 3.0);
    assert_eq!(mean_of(DataType::MaxDouble, &[3, 5]), 5.0);
}

#[test]
fn a_mean_warns_of_a_metric_that_some_inputs_lack() {
    let mean = mean(&[with_count(DataType::Int64, 10), stored(&[("main", &[1.0])])]).unwrap();
    assert_eq!(total(&mean, "count").unwrap(), 5.0);
    assert!(mean.warnings()[0].to_string().contains("lack count"));
}

#[test]
fn types_are_converted_and_never_reinterpreted() {
    let difference = diff(
        &with_count(DataType::Uint8, 3),
        &with_count(DataType::Uint64, 500),
    )
    .unwrap();
    assert_eq!(
        difference.value(&Query::new(MetricId(2))).unwrap(),
        Value::Signed(-497)
    );
    assert_eq!(
        total(
            &mean(&[
                with_count(DataType::Int32, 3),
                with_count(DataType::Double, 4)
            ])
            .unwrap(),
            "count"
        )
        .unwrap(),
        3.5
    );
    assert_fails(
        mean(&[
            with_count(DataType::Int32, 3),
            with_count(DataType::Complex, 4),
        ]),
        ErrorKind::Mismatch,
        &["count", "COMPLEX"],
    );
}

#[test]
fn other_threads_are_an_error_unless_they_are_united() {
    let inputs = [
        stored(&[("main", &[1.0, 2.0, 3.0])]).with_name("a"),
        stored(&[("main", &[10.0])]).with_name("b"),
    ];
    assert_fails(
        Alignment::new(&inputs),
        ErrorKind::Mismatch,
        &[
            "a has 1 process with 3 threads",
            "b has 1 process with 1 thread ",
        ],
    );
    let alignment = Alignment::uniting(&inputs).unwrap();
    assert_eq!(
        row(&alignment.merge().unwrap(), "time", "main", Exclusive),
        [10.0, 2.0, 3.0]
    );
    assert_eq!(
        row(&alignment.diff().unwrap(), "time", "main", Exclusive),
        [-9.0, 2.0, 3.0]
    );
}

#[test]
fn siblings_of_one_name_are_paired_by_their_source() {
    let profile = |files: [(&str, f64); 2]| {
        let mut builder = timed(&[("main", &[1.0])]);
        for (file, time) in files {
            let region = builder.add_region(
                Region::new("init", "compiler", "function").with_source(file, None, None),
            );
            let cnode = builder.add_cnode(Cnode::new(region, CnodeId(0)));
            builder.set_row(MetricId(0), cnode, vec![time]);
        }
        builder.build().unwrap()
    };
    assert_equal(
        &profile([("a.c", 2.0), ("b.c", 3.0)]),
        &profile([("b.c", 3.0), ("a.c", 2.0)]),
    );
}

#[test]
fn comparing_never_calls_different_things_equal() {
    let differences = |a: &Profile, b: &Profile, tolerance| {
        let mut options = CompareOptions::default();
        options.tolerance = tolerance;
        a.compare(b, &options).unwrap().listed
    };
    let base = stored(&[("main", &[1.0])]);
    assert_eq!(
        differences(&base, &stored(&[("other", &[1.0])]), 9.0).len(),
        2
    );
    assert_eq!(
        differences(&base, &stored(&[("main", &[1.0, 0.0])]), 9.0),
        ["rank 0 thread 1: only in the second profile"]
    );
    assert_eq!(
        differences(&with_count(DataType::Int64, 0), &base, 9.0),
        ["metric count: only in the first profile"]
    );
    assert_eq!(
        differences(&base, &stored(&[("main", &[f64::INFINITY])]), 9.0).len(),
        1
    );
    let near = stored(&[("main", &[1.001])]);
    assert_eq!(
        differences(&base, &near, 1e-4),
        ["time at main, rank 0 thread 0: 1 against 1.001"]
    );
    assert!(differences(&base, &near, 1e-2).is_empty());
    let [large, larger] = [1 << 60, (1 << 60) + 1].map(|count| with_count(DataType::Int64, count));
    assert_eq!(differences(&large, &larger, 0.0).len(), 1);
}

#[test]
fn iterations_share_their_cluster_equally() {
    let rows: [(&str, &[f64]); 4] = [
        ("loop", &[1.0]),
        ("loop/instance=1", &[6.0]),
        ("loop/instance=1/work", &[10.0]),
        ("loop/instance=2", &[7.0]),
    ];
    let mut builder = timed(&rows);
    let attributes = [
        ("ING", "ON"),
        (" ROOT CNODE ID", "0"),
        (" ITERATION COUNT", "3"),
        (" MAPPING 0", "1"),
        (" MAPPING 1", "3"),
        (" MAPPING 2", "1"),
    ];
    attributes
        .iter()
        .for_each(|(key, value)| builder.set_attribute(format!("CLUSTER{key}"), *value));
    let clustered = builder.build().unwrap();
    let expanded = clustered.expand_clusters().unwrap();
    let iterations = [0, 1, 2].map(|number| {
        row(
            &expanded,
            "time",
            &format!("loop/iteration={number}"),
            Inclusive,
        )[0]
    });
    assert_eq!(
        (iterations, total(&expanded, "time").unwrap()),
        ([8.0, 7.0, 8.0], 24.0)
    );
    assert_eq!(expanded.definitions().attribute("CLUSTERING"), None);

    let mut limits = Limits::default();
    limits.expanded_cnodes = 2;
    let bytes = clustered.to_bytes(&WriteOptions::default()).unwrap();
    let refused = Profile::from_bytes(bytes, &limits).and_then(|it| it.expand_clusters());
    assert_fails(refused, ErrorKind::Limit, &["expanded_cnodes"]);
}

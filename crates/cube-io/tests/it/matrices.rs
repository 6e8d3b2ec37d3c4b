//! Metrics as arrays, and the keys of their rows.

use cube_io::{
    Cnode, CnodeId, DataType, ErrorKind, Limits, LocationId, Metric, MetricKind, Parameter,
    Profile, ProfileBuilder, Region, Scope, WriteOptions,
};

/// `main` calls `a` and `b`, which have these own values on three threads. `b` has no row.
fn small(data_type: DataType, kind: MetricKind, main: [u64; 3]) -> Profile {
    let mut builder = ProfileBuilder::new();
    let metric = Metric::new("m", data_type, "").with_kind(kind);
    let metric = builder.add_metric_given_exclusive(metric);
    for (name, parent) in [
        ("main", None),
        ("a", Some(CnodeId(0))),
        ("b", Some(CnodeId(0))),
    ] {
        let region = builder.add_region(Region::new(name, "user", "function"));
        builder.add_cnode(Cnode::new(region, parent));
    }
    builder.add_process(0, 3);
    builder.set_row(metric, CnodeId(0), main.to_vec());
    builder.set_row(metric, CnodeId(1), vec![10_u64, 20, 30]);
    let bytes = builder.build().unwrap().to_bytes(&WriteOptions::default());
    Profile::from_bytes(bytes.unwrap(), &Limits::default()).unwrap()
}

fn matrix(
    profile: &Profile,
    cnodes: &[u32],
    locations: &[u32],
) -> cube_io::Result<cube_io::Matrix> {
    let cnodes = cnodes.iter().copied().map(CnodeId).collect();
    let locations = locations.iter().copied().map(LocationId).collect();
    profile.matrix(profile.metric("m")?, cnodes, locations)
}

#[test]
fn either_scope_comes_from_either_kind_in_the_order_asked_for() {
    for kind in [MetricKind::Exclusive, MetricKind::Inclusive] {
        let profile = small(DataType::Uint64, kind, [1, 2, 3]);
        for (scope, cnodes, expected) in [
            (Scope::Exclusive, [0, 1, 2], [3, 1, 30, 10, 0, 0]),
            (Scope::Inclusive, [0, 1, 2], [33, 11, 30, 10, 0, 0]),
            (Scope::Inclusive, [2, 0, 0], [0, 0, 33, 11, 33, 11]),
        ] {
            let (matrix, mut counts, mut reals) = (
                matrix(&profile, &cnodes, &[2, 0]).unwrap(),
                [0; 6],
                [0.0; 6],
            );
            assert!(matrix.read_counts(scope, &mut counts).unwrap());
            matrix.read_reals(scope, &mut reals).unwrap();
            assert_eq!((counts, reals), (expected, expected.map(|it| it as f64)));
        }
    }
}

#[test]
fn counts_may_be_negative_but_not_beyond_the_signed_range() {
    let read = |data_type, main| {
        let (profile, mut counts) = (small(data_type, MetricKind::Exclusive, main), [0; 3]);
        let matrix = matrix(&profile, &[0], &[0, 1, 2]).unwrap();
        (matrix.read_counts(Scope::Exclusive, &mut counts).unwrap()).then_some(counts)
    };
    assert_eq!(read(DataType::Uint64, [1, u64::MAX, 3]), Some([1, -1, 3]));
    assert_eq!(read(DataType::Uint64, [1, 1 << 63, 3]), None);
    assert_eq!(read(DataType::Double, [1, 2, 3]), None);
}

#[test]
fn what_does_not_exist_or_fit_is_refused() {
    let profile = small(DataType::Double, MetricKind::Exclusive, [1, 2, 3]);
    assert!(matrix(&profile, &[3], &[0]).is_err() && matrix(&profile, &[0], &[3]).is_err());
    let matrix = matrix(&profile, &[0], &[0]).unwrap();
    assert!(matrix.read_reals(Scope::Exclusive, &mut [0.0; 2]).is_err());
}

#[test]
fn keys_are_distinct_and_have_parameters_places_and_numbers() {
    let mut builder = ProfileBuilder::new();
    let mut add = |name: &str, parent: Option<u32>, line, parameters: &[Parameter]| {
        let region = Region::new(name, "user", "function").with_source("/src/a.c", line, None);
        let mut cnode = Cnode::new(builder.add_region(region), parent.map(CnodeId));
        cnode.parameters = parameters.to_vec();
        builder.add_cnode(cnode);
    };
    add("main", None, Some(1), &[]);
    add(
        "step",
        Some(0),
        None,
        &[Parameter::number("n", 2), Parameter::text("m", "x")],
    );
    add("step", Some(0), None, &[]);
    for line in [5, 9, 9] {
        add("init", Some(2), Some(line), &[]);
    }
    add("main/step", None, None, &[]);
    builder.add_process(0, 1);
    let expected = [
        "main",
        "main/step[m=x,n=2]",
        "main/step",
        "main/step/init @a.c:5",
        "main/step/init @a.c:9",
        "main/step/init @a.c:9#2",
        "main/step#2",
    ];
    assert_eq!(builder.build().unwrap().call_path_keys().unwrap(), expected);
}

#[test]
fn the_keys_of_a_very_deep_tree_are_refused() {
    let mut builder = ProfileBuilder::new();
    let region = builder.add_region(Region::new("recurse", "user", "function"));
    (0..2000).fold(None, |parent, _| {
        Some(builder.add_cnode(Cnode::new(region, parent)))
    });
    builder.add_process(0, 1);
    let folder = tempfile::tempdir().unwrap();
    let (path, mut limits) = (folder.path().join("deep.cubex"), Limits::default());
    builder.build().unwrap().write(&path).unwrap();
    limits.inflated_bytes = 10 << 20;
    let error = Profile::open_with(path, &limits).unwrap().call_path_keys();
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Limit);
}

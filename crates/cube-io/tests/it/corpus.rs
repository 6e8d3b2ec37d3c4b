//! Real files from many producers, and what other readers find in them.

use std::collections::HashMap;
use std::path::PathBuf;

use cube_io::*;
use rayon::prelude::*;
use test_support::{corpus, files_ending};

use crate::support::*;

fn all_files() -> Vec<PathBuf> {
    let files = [".cubex", ".cube"]
        .map(|suffix| files_ending(&corpus(""), suffix))
        .concat();
    assert!(files.len() > 150);
    files
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_opens_and_survives_a_round_trip() {
    let options = all_write_options();
    all_files()
        .par_iter()
        .enumerate()
        .for_each(|(index, path)| {
            let profile = Profile::open(path).unwrap();
            assert_eq!(profile.warnings(), []);
            for options in [&options[0], &options[1 + index % 5]] {
                let copy = open(profile.to_bytes(options).unwrap()).unwrap();
                if options.format == Some(Format::Cubex) {
                    assert_eq!(copy.definitions(), profile.definitions());
                    assert!(
                        profile
                            .attachment_names()
                            .all(|name| copy.attachment(name).unwrap()
                                == profile.attachment(name).unwrap())
                    );
                }
                if options.format == Some(Format::Cubex)
                    || !profile
                        .cube3_losses()
                        .iter()
                        .any(|loss| loss.message.fact.contains("one number"))
                {
                    assert_equal(&profile, &copy);
                }
            }
        });
}

#[test]
#[ignore = "needs the corpus"]
fn the_call_tree_sample_matches_cube_dumps_csv() {
    let profile = Profile::open(corpus("public/call-tree/call_tree_test.cubex")).unwrap();
    for (file, scope) in [
        ("excl.csv", Scope::Exclusive),
        ("incl.csv", Scope::Inclusive),
    ] {
        let text = std::fs::read_to_string(corpus("public/call-tree").join(file)).unwrap();
        let lines = Vec::from_iter(
            text.lines()
                .filter(|line| !line.is_empty())
                .map(|line| Vec::from_iter(line.split(','))),
        );
        assert_eq!(lines.len(), 19);
        for line in &lines[1..] {
            for (metric, expected) in lines[0].iter().zip(line).skip(2) {
                let query = Query::new(profile.metric(metric).unwrap())
                    .at(CnodeId(line[0].parse().unwrap()), scope);
                let (ours, expected) = (
                    profile.value(&query).unwrap().to_f64(),
                    expected.parse::<f64>().unwrap(),
                );
                // The files have six significant digits.
                assert!(
                    (ours - expected).abs() <= 5e-6 * expected.abs(),
                    "{file} {metric} {line:?}: {ours}"
                );
            }
        }
    }
}

/// Returns how many of the files pycubexr could read.
fn compare_with_pycubexr(paths: &[PathBuf]) -> usize {
    let output = std::process::Command::new("python3")
        .args(["-c", include_str!("pycubexr_sums.py")])
        .args(paths)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let mut readable = 0;
    for (path, line) in paths
        .iter()
        .zip(String::from_utf8(output.stdout).unwrap().lines())
    {
        let Ok(sums) = serde_json::from_str::<Vec<(String, u32, f64)>>(line) else {
            println!("pycubexr cannot read {}: {line}", path.display());
            continue;
        };
        readable += usize::from(!sums.is_empty());
        let profile = Profile::open(path).unwrap();
        let definitions = profile.definitions();
        let cnodes: HashMap<u32, CnodeId> = definitions
            .cnode_ids()
            .map(|cnode| (definitions.cnode_key(cnode), cnode))
            .collect();
        let (mut row, mut buffer) = (Row::new(), Vec::new());
        for (name, key, expected) in sums {
            let metric = profile.metric(&name).unwrap();
            profile
                .read_row(
                    metric,
                    cnodes[&key],
                    profile.cheapest_scope(metric),
                    &mut row,
                )
                .unwrap();
            // pycubexr shows a negative count as 0 or as almost 2^64, and the script skips those.
            let is_unsigned = definitions[metric].data_type == DataType::Uint64;
            let values = row
                .to_f64(&mut buffer)
                .iter()
                .zip((1..=7).cycle())
                .filter(|(value, _)| value.abs() < 1e18 && (!is_unsigned || **value > 0.0));
            let ours: f64 = values
                .map(|(value, weight)| value * f64::from(weight))
                .sum();
            assert!(
                (ours - expected).abs() <= 1e-12 * expected.abs(),
                "{} {name} {key}: {ours} against {expected}",
                path.display()
            );
        }
    }
    readable
}

#[test]
#[ignore = "needs the corpus and pycubexr"]
fn pycubexr_agrees_wherever_it_can_read_a_file() {
    assert!(compare_with_pycubexr(&files_ending(&corpus(""), ".cubex")) > 130);
}

#[test]
#[ignore = "needs pycubexr"]
fn pycubexr_reads_what_we_write() {
    let folder = tempfile::tempdir().unwrap();
    let sample = Profile::open(test_support::example(
        "scorep_heat_4x2_preset_pop_c2/scorep_heat_4x2_c2/profile.cubex",
    ))
    .unwrap();
    let profile = sample
        .remap(&RemapOptions::default())
        .unwrap()
        .with_attachment("whole blocks", Some(vec![1; 512]));
    let write = |(index, options)| {
        let path = folder.path().join(format!("{index}.cubex"));
        profile.write_with(&path, options).map(|()| path).unwrap()
    };
    assert_eq!(
        compare_with_pycubexr(&Vec::from_iter(
            all_write_options()[..4].iter().enumerate().map(write)
        )),
        4
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_built_in_hierarchy_agrees_with_every_embedded_specification() {
    let mut built_in = RemapOptions::default();
    built_in.built_in = true;
    let faults = files_ending(&corpus("public"), ".cubex")
        .into_par_iter()
        .flat_map_iter(|path| {
            let profile = Profile::open(&path).unwrap();
            let [theirs, ours] = [&RemapOptions::default(), &built_in]
                .map(|options| profile.remap(options).unwrap());
            let fault = |metric: &Metric| {
                let (a, b) = (
                    total(&ours, &metric.name).unwrap_or(0.0),
                    total(&theirs, &metric.name).unwrap(),
                );
                // The specifications list CUDA's calls one by one and miss some, which we sort by name.
                let tolerance = if metric.name == "cuda_setup" {
                    1e-4
                } else {
                    1e-9
                };
                ((a - b).abs() > tolerance * b.abs())
                    .then(|| format!("{} {}: {a} against {b}", path.display(), metric.name))
            };
            Vec::from_iter(theirs.definitions().metrics.iter().filter_map(fault))
        });
    assert_eq!(faults.collect::<Vec<_>>().join("\n"), "");
}

#[test]
#[ignore = "needs the corpus"]
fn cuts_and_flipped_bytes_in_each_kind_of_real_file() {
    let kinds = [
        "value-types/cube-values_example.cubex",
        "mm-compressed/mm.x100y1z1.r1/profile.cubex",
        "threaded-example/cube-example1.cubex",
        "cubelib-small/cpp-constructors/test0.0.cubex",
        "cubelib-small/r-binding/example.cube",
        "lulesh-scaling/lulesh.p27.size30.r1/profile.cubex",
        "blast-big-endian/profile.cubex",
    ];
    kinds.par_iter().for_each(|kind| {
        crate::faults::damage(&std::fs::read(corpus("public").join(kind)).unwrap())
    });
}

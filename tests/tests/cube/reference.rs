//! `square` against what Scalasca's left in the corpus.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cube_io::{Profile, Scope};
use end_to_end::{copy_folder, pop_cli};
use test_support::{corpus, files_ending};

type Cells = BTreeMap<(String, u32, u32), f64>;

fn cells(profile: &Profile, metric: &str) -> Cells {
    let definitions = profile.definitions();
    let mut cells = Cells::new();
    let visit = |cnode, row: &cube_io::Row| {
        let path = definitions.call_path(cnode);
        for (location, value) in definitions.locations.iter().zip(row.values()) {
            *cells
                .entry((
                    path.clone(),
                    definitions[location.group].rank,
                    location.rank,
                ))
                .or_default() += value.to_f64();
        }
        Ok::<_, cube_io::Error>(())
    };
    profile
        .for_each_row(profile.metric(metric).unwrap(), Scope::Exclusive, visit)
        .unwrap();
    cells
}

/// How far a cell may be from the reference's, given the reference's own faults.
fn tolerance(run: &str, metric: &str, unit: &str, (path, _, thread): &(String, u32, u32)) -> f64 {
    // CubeLib books the `single` block, whose id is out of order, on the last parallel part; the
    // arithmetic is in cube-io's test `idle_time_does_not_depend_on_the_order_of_ids`.
    let is_misbooked = matches!(run, "omp-sync-1x4" | "omp-teams-1x4")
        && matches!(
            metric,
            "time" | "omp_idle_threads" | "omp_limited_parallelism"
        )
        && *thread == 3
        && ["@omp.c:9", "omp_destroy_lock", "parallel @omp.c:35"]
            .iter()
            .any(|end| path.ends_with(end));
    match unit {
        _ if is_misbooked => f64::INFINITY,
        "sec" => 1e-6,
        _ => 0.0,
    }
}

/// `cube_mean` truncates counts, and CubeLib's algebra spoils extremes: see the test of repetitions.
fn is_spoiled(run: &str, report: &str, metric: &cube_io::Metric) -> bool {
    let is_extreme = matches!(metric.name.as_str(), "min_time" | "max_time");
    (report == "trace+summary.cubex" && is_extreme)
        || (run == "heat-3x2-repeated" && metric.unit != "sec")
}

/// What is derived from the root causes in which scout errs. pop-trace's tests name those, and the
/// kinds of run in which they differ.
fn follows_root_causes(metric: &str) -> bool {
    let groups = "delay critical_ non_critical_ performance_impact inter_partition intra_partition \
        mpi_wait_direct mpi_wait_indirect mpi_wait_propagating mpi_wait_terminal";
    groups.split(' ').any(|it| metric.starts_with(it))
}

fn report_faults(run: &str, report: &str, start: Start, ours: &Path, theirs: &Path) -> Vec<String> {
    let (ours, theirs) = (Profile::open(ours).unwrap(), Profile::open(theirs).unwrap());
    let metrics = theirs
        .definitions()
        .metrics
        .iter()
        .filter(|metric| !is_spoiled(run, report, metric));
    let fault = |metric: &cube_io::Metric| {
        let name = metric.name.as_str();
        if ours.metric(name).is_err() {
            return Some(format!("{run} {report} {name} is missing"));
        }
        if start == Start::Trace && follows_root_causes(name) {
            return None;
        }
        let (a, b) = (cells(&ours, name), cells(&theirs, name));
        a.keys().chain(b.keys()).find_map(|key| {
            let [a, b] = [&a, &b].map(|cells| cells.get(key).copied().unwrap_or(0.0));
            let agree = (a - b).abs() <= tolerance(run, name, &metric.unit, key);
            (!agree).then(|| format!("{run} {report} {name} at {key:?}: {a} against {b}"))
        })
    };
    metrics.filter_map(fault).collect()
}

/// The numbers and rows of a score, without the wording of its hint.
fn score_lines(path: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(path).unwrap();
    let is_hint = |line: &&str| line.starts_with("(hint") || line.ends_with(".)");
    text.lines()
        .filter(|line| !is_hint(line))
        .map(String::from)
        .collect()
}

/// Each run's name, its input and its reference results.
fn runs() -> Vec<(String, PathBuf, PathBuf)> {
    let scores = files_ending(&corpus("measured"), "/reference/scorep.score");
    assert!(scores.len() >= 24);
    let run = |score: &PathBuf| {
        let folder = score.ancestors().nth(2).unwrap();
        let mut entries = folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let input = entries
            .find(|path| path.is_dir() && !path.ends_with("reference"))
            .unwrap();
        (
            folder.file_name().unwrap().to_string_lossy().into(),
            input,
            folder.join("reference"),
        )
    };
    scores.iter().map(run).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Scout,
    ScoutWithoutSpecifications,
    Trace,
}

fn check(start: Start) {
    let mut faults = Vec::new();
    for (run, input, reference) in runs() {
        let work = tempfile::tempdir().unwrap();
        copy_folder(&input, work.path());
        let analyses = files_ending(&reference, "/scout.cubex");
        if start != Start::Trace {
            for analysis in &analyses {
                std::fs::copy(
                    analysis,
                    work.path().join(analysis.strip_prefix(&reference).unwrap()),
                )
                .unwrap();
            }
        }
        if analyses.is_empty() {
            // scout could not analyse these, so the reference was made from the profile alone.
            files_ending(work.path(), ".otf2")
                .iter()
                .for_each(|anchor| std::fs::remove_file(anchor).unwrap());
        }
        if start == Start::ScoutWithoutSpecifications {
            for path in files_ending(work.path(), ".cubex") {
                Profile::open(&path)
                    .unwrap()
                    .with_attachment("remapping.spec", None)
                    .write(&path)
                    .unwrap();
            }
        }
        pop_cli!("square", "-s", work.path()).succeeds();

        let names = |folder: &Path| {
            Vec::from_iter(
                files_ending(folder, ".cubex")
                    .iter()
                    .map(|path| path.strip_prefix(folder).unwrap().to_owned()),
            )
        };
        let mut expected = [names(&input), names(&reference)].concat();
        expected.sort();
        assert_eq!(names(work.path()), expected, "{run}");
        for report in ["summary.cubex", "trace.cubex", "trace+summary.cubex"]
            .into_iter()
            .filter(|report| reference.join(report).exists())
        {
            faults.extend(report_faults(
                &run,
                report,
                start,
                &work.path().join(report),
                &reference.join(report),
            ));
        }
        let [ours, theirs] =
            [work.path(), &reference].map(|folder| score_lines(&folder.join("scorep.score")));
        if run != "heat-3x2-repeated" && ours != theirs {
            let first = ours.iter().zip(&theirs).find(|(a, b)| a != b);
            faults.push(format!("{run} scorep.score score {first:?}"));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn square_gives_the_reference_results_from_scouts_analysis() {
    check(Start::Scout);
}

#[test]
#[ignore = "needs the corpus"]
fn stripping_the_embedded_specifications_changes_no_value() {
    check(Start::ScoutWithoutSpecifications);
}

#[test]
#[ignore = "needs the corpus"]
fn square_gives_the_reference_results_from_the_trace() {
    check(Start::Trace);
}

#[test]
#[ignore = "needs the corpus"]
fn repetitions_give_the_nearest_counts_and_the_true_extremes() {
    let work = tempfile::tempdir().unwrap();
    copy_folder(
        corpus("measured/heat-3x2-repeated/scorep_heat_3x2_preset_pop_c2_r3"),
        work.path(),
    );
    pop_cli!("square", work.path()).succeeds();
    let report = Profile::open(work.path().join("trace+summary.cubex")).unwrap();
    let singles = Vec::from_iter(
        files_ending(work.path(), "/profile.cubex")
            .iter()
            .map(|path| Profile::open(path).unwrap()),
    );
    assert_eq!(singles.len(), 3);
    type Rule = fn([f64; 3]) -> f64;
    let rules: [(&str, Rule); 3] = [
        ("visits", |[a, b, c]| ((a + b + c) / 3.0).round()),
        ("min_time", |[a, b, c]| a.min(b).min(c)),
        ("max_time", |[a, b, c]| a.max(b).max(c)),
    ];
    for (metric, rule) in rules {
        let singles = [0, 1, 2].map(|run| cells(&singles[run], metric));
        for (key, value) in cells(&report, metric) {
            assert_eq!(
                value,
                rule([0, 1, 2].map(|run| singles[run][&key])),
                "{metric} at {key:?}"
            );
        }
    }
}

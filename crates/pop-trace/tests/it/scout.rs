//! Every cell of every metric against what Scalasca's scout found in the same trace.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cube_io::Profile;
use pop_trace::{Options, Trace, analyze};
use test_support::{corpus, files_ending};

use crate::cells::{cells, differences};

/// Each `scout.cubex` with the trace that it was made from.
fn runs() -> Vec<(PathBuf, PathBuf)> {
    let traces = files_ending(&corpus("measured"), "/traces.otf2");
    let with_trace = |scout: PathBuf| {
        let folder = scout.parent().unwrap();
        let (name, run) = match folder.ends_with("reference") {
            true => ("run".as_ref(), folder.parent().unwrap()),
            false => (
                folder.file_name().unwrap(),
                folder.ancestors().nth(2).unwrap(),
            ),
        };
        let fits =
            |trace: &&PathBuf| trace.starts_with(run) && trace.parent().unwrap().ends_with(name);
        (traces.iter().find(fits).unwrap().clone(), scout)
    };
    let scouts = files_ending(&corpus("measured"), "/scout.cubex");
    scouts.into_iter().map(with_trace).collect()
}

/// scout loses long-term costs, and all impact if one thread has no time to spare.
const LOST: &str = "delay_latesender_longterm delay_n2n_longterm delay_ompbarrier_longterm \
    delay_ompidle_longterm critical_imbalance_impact inter_partition_imbalance";
/// It follows every thread that runs tasks in a barrier.
const WITH_TASKS: &str = "critical_path critical_path_activities critical_imbalance_impact \
    inter_partition_imbalance delay_ompbarrier";
/// It takes the waiting in a scan for work, which bears on all root causes.
const WITH_SCANS: &str = "critical_path critical_path_activities non_critical_path_activities \
    critical_imbalance_impact inter_partition_imbalance delay_latesender delay_latesender_longterm \
    delay_latereceiver delay_latereceiver_longterm delay_barrier delay_barrier_longterm delay_n2n \
    delay_n2n_longterm delay_12n delay_12n_longterm delay_n21 delay_n21_longterm delay_ompidle \
    delay_ompidle_longterm delay_ompbarrier_longterm mpi_wait_indirect_latesender \
    mpi_wait_indirect_latereceiver mpi_wait_propagating_ls mpi_wait_propagating_lr";

/// It takes the waiting for a lock for work.
const WITH_LOCKS: &str = "critical_path critical_path_activities non_critical_path_activities \
    critical_imbalance_impact inter_partition_imbalance delay_ompbarrier";

/// The tests in `root_causes.rs` show each of these differences on a minimal input.
#[test]
#[ignore = "needs the corpus"]
fn every_metric_equals_scouts_but_for_its_known_mistakes() {
    let mut options = Options::default();
    (options.root_causes, options.time_correct) = (true, false);
    let (runs, mut differing) = (runs(), [const { BTreeSet::new() }; 4]);
    assert!(runs.len() >= 21);
    for (trace, scout) in runs {
        let ours = analyze(&Trace::open(&trace).unwrap(), &options)
            .unwrap()
            .profile;
        let theirs = Profile::open(&scout).unwrap();
        let calls = |name: &str| {
            cells(&ours, "visits")
                .keys()
                .any(|cell| cell.0.ends_with(name))
        };
        let group = if calls("MPI_Scan") {
            2
        } else if calls("omp_set_lock") {
            3
        } else {
            usize::from(calls("TASKS/!$omp task @omp.c:42"))
        };
        for metric in &theirs.definitions().metrics {
            let [found, expected] = [&ours, &theirs].map(|it| cells(it, &metric.name));
            let tolerance = if metric.unit == "sec" { 1e-9 } else { 0.0 };
            if !differences(&found, &expected, |_| tolerance).is_empty() {
                differing[group].insert(metric.name.clone());
            }
        }
    }
    let named = [LOST, WITH_TASKS, WITH_SCANS, WITH_LOCKS]
        .map(|names| names.split(' ').map(String::from).collect());
    assert_eq!(differing, named as [BTreeSet<_>; 4]);
}

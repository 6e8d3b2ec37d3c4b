//! Bandwidth, cache lines and remote accesses, and the machines that they are judged by.

use std::path::{Path, PathBuf};

use cube_io::DataType::Uint64;
use end_to_end::pop_cli;
use serde_json::json;
use test_support::corpus;

use super::{assert_holds, kinds, profile, saved_alike};
use crate::common::{assert_metrics, runs};

const LOCAL: &str = "MEM_LOAD_L3_MISS_RETIRED:LOCAL_DRAM";
const REMOTE: &str = "MEM_LOAD_L3_MISS_RETIRED:REMOTE_DRAM";

fn machine(folder: &Path, text: &str) -> PathBuf {
    let path = folder.join("machine.toml");
    std::fs::write(&path, text).unwrap();
    path
}

#[test]
fn poor_values_explain_a_low_ipc_and_claim_none_of_its_time() {
    let folder = tempfile::tempdir().unwrap();
    let counters = [
        ("PAPI_TOT_INS", 1e10),
        ("PAPI_TOT_CYC", 2e10),
        ("PAPI_L1_DCA", 4e9),
        ("PAPI_L1_DCM", 2e9),
        ("PAPI_L3_TCM", 1e9),
        (LOCAL, 3e8),
        (REMOTE, 2e8),
    ];
    let counts = counters.map(|(_, count)| [count; 2]);
    let metrics =
        (counters.iter().zip(&counts)).map(|(it, row)| (it.0, Uint64, [&[][..], &row[..]]));
    let path = profile(folder.path(), 2, &Vec::from_iter(metrics));
    let machine = machine(folder.path(), "mem_bw = 16");
    let run = runs!(path, "--machine", machine)[0].take();
    let expected = json!({
        "memory_bandwidth": 2e9 * 64.0 / 10.0, "memory_bandwidth_share": 0.8,
        "accesses_per_l1_miss": 2, "remote_access_share": 0.4,
    });
    assert_metrics(&run, &expected, 1e-9);
    assert_eq!(
        kinds(&run),
        ["memory_bandwidth", "cache_line_use", "remote_memory"]
    );
    assert_holds(
        &run["findings"],
        &json!([{"kind": "low_ipc", "time_at_stake": 4.5}]),
        "findings",
    );
    let text = pop_cli!("findings", path, "--machine", machine)
        .succeeds()
        .stdout;
    assert!(
        text.contains(
            "at least 12.8 GB/s to and from its memory on average, 80% of the peak of 16 GB/s"
        ),
        "{text}"
    );

    let part = runs!(
        path,
        "--region",
        "solve",
        "--ranks",
        "1",
        "--machine",
        "Genoa"
    )[0]
    .take();
    let bandwidth = 1e9 * 64.0 / 9.0;
    let expected = json!({"memory_bandwidth": bandwidth, "memory_bandwidth_share": bandwidth / (2.0 * 12.0 * 4800e6 * 8.0)});
    assert_metrics(&part, &expected, 1e-9);
    assert_eq!(kinds(&part), ["cache_line_use", "remote_memory"]);
    assert_holds(
        &pop_cli!("lcpi", "--plan", "--format", "json", path).json()["memory_runs"],
        &json!([]),
        "runs",
    );
}

#[test]
fn the_plan_s_runs_give_every_value() {
    let plan = pop_cli!("lcpi", "--plan", "--format", "json").json();
    for processor in ["Intel Xeon since Skylake", "AMD Zen 3", "AMD Zen 4"] {
        let all = ["runs", "memory_runs"]
            .into_iter()
            .flat_map(|key| plan[key].as_array().unwrap());
        let fitting = all.filter(|run| run["processor"].is_null() || run["processor"] == processor);
        let names = fitting.flat_map(|run| run["counters"].as_array().unwrap());
        let names = std::collections::BTreeSet::from_iter(names.map(|it| it.as_str().unwrap()));
        let metrics = Vec::from_iter(
            names
                .into_iter()
                .map(|name| (name, Uint64, [&[1e6][..]; 2])),
        );
        let folder = tempfile::tempdir().unwrap();
        let expected = json!({"memory_bandwidth": 2e6 * 6.4, "accesses_per_l1_miss": 1, "remote_access_share": 0.5});
        assert_metrics(
            &runs!(profile(folder.path(), 1, &metrics))[0],
            &expected,
            1e-9,
        );
    }
}

#[test]
fn a_machine_is_a_file_or_a_known_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = profile(folder.path(), 1, &[]);
    pop_cli!("metrics", path, "--machine", "rome").refuses(&["`rome`", "milan, genoa"]);
    let in_bytes = machine(folder.path(), "mem_bw = 2e11");
    pop_cli!("metrics", path, "--machine", in_bytes).refuses(&["machine.toml", "GB/s"]);
    for (name, channels, rate) in [("milan", 8.0, 3.2), ("sapphire-rapids", 8.0, 4.8)] {
        let found = pop_cli!("lcpi", path, "--machine", name, "--format", "json").json();
        assert_holds(
            &found["machine"]["mem_bw"],
            &json!(2.0 * channels * rate * 8.0),
            name,
        );
    }
}

#[test]
fn a_controller_that_every_rank_reads_counts_once() {
    let folder = tempfile::tempdir().unwrap();
    let names =
        ["RD", "WR", "ALL"].map(|mask| format!("skx_unc_imc0::UNC_M_CAS_COUNT:{mask}:cpu=0"));
    let counts = [[3e8; 2], [1e8; 2], [4e8; 2]];
    let metrics =
        (names.iter().zip(&counts)).map(|(name, row)| (&**name, Uint64, [&[][..], &row[..]]));
    let run = runs!(profile(folder.path(), 2, &Vec::from_iter(metrics)))[0].take();
    assert_metrics(&run, &json!({"memory_bandwidth": 4e8 * 64.0 / 10.0}), 1e-9);
}

#[test]
fn extrae_s_uncore_counters_go_to_their_nodes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.prv");
    let mut text = "#Paraver (01/02/2025 at 10:00):4000_ms:2(2,2):2:2(1:1,1:2):2(1:1,1:2)\n\
                    1:1:1:1:1:0:4000:1\n1:3:1:2:1:0:4000:1\n"
        .to_owned();
    for (time, counts) in [(2000, [100, 10]), (4000, [300, 30])] {
        for (task, count) in (1..).zip(counts) {
            text += &format!(
                "2:{}:2:{task}:1:{time}:46000001:{count}:46000002:{count}\n",
                2 * task
            );
        }
    }
    std::fs::write(&path, text).unwrap();
    let labels = "EVENT_TYPE\n7 46000001 skx_unc_imc0::UNC_M_CAS_COUNT:RD:cpu=0 ([reads])\n\
                  7 46000002 skx_unc_imc0::UNC_M_CAS_COUNT:WR:cpu=0 ([writes])\n";
    std::fs::write(path.with_extension("pcf"), labels).unwrap();
    let bandwidth = |lines: f64| json!({"memory_bandwidth": 2.0 * lines * 64.0});
    assert_metrics(&saved_alike(&path), &bandwidth(440.0 / 2.0 / 4.0), 1e-9);
    assert_metrics(
        &runs!(path, "--ranks", "1")[0],
        &bandwidth(40.0 / 4.0),
        1e-9,
    );
    let window = runs!(path, "--ranks", "0", "--window", "1..3")[0].take();
    assert_metrics(&window, &bandwidth((50.0 + 150.0) / 2.0), 1e-9);
    assert_metrics(
        &runs!(path, "--region", "program")[0],
        &json!({"memory_bandwidth": null}),
        0.0,
    );
}

#[test]
#[ignore = "needs the corpus"]
fn real_counters_give_their_sums() {
    let path = corpus("public/lulesh-uncore/lulesh_4+4_with_uncores_sockets1+2.chop_5it.prv");
    let run = saved_alike(&path);
    assert_metrics(
        &run,
        &json!({"memory_bandwidth": 608_553_725.0 * 64.0 / 1.616_378_951}),
        1e-9,
    );
    assert_eq!(
        run["memory_traffic"]["counters"].as_array().unwrap().len(),
        24
    );
    let misses = runs!(corpus("public/mm-compressed/mm.x2000y1z1.r1"))[0].take();
    assert_metrics(
        &misses,
        &json!({"memory_bandwidth": 16.0 * 64.0 / 45.265e-6}),
        1e-9,
    );
}

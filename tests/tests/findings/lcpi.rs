//! `pop-cli lcpi`.

use end_to_end::pop_cli;
use test_support::{corpus, files_ending};

use crate::common::{epoch, json, number, sample};

#[test]
#[ignore = "needs the corpus"]
fn epoch_has_the_values_of_its_counts() {
    let lcpi = json("lcpi", &[epoch(1)]);
    let (counts, values) = (&lcpi["total"]["counts"], &lcpi["total"]["values"]);
    assert_eq!(number(&counts["PAPI_TOT_INS"]), 84_790_848_422.0);
    // 45,294,421,893 cycles; 4,913,162,727 branches and 13.40625 x 10,567,577 for the misses.
    assert!((number(&values["overall"]) - 0.534190).abs() < 5e-7);
    assert!((number(&values["branches"]) - 0.059615).abs() < 5e-7);
    for category in [
        "data_accesses",
        "instruction_accesses",
        "data_tlb",
        "instruction_tlb",
        "floating_point",
    ] {
        assert!(values[category].is_null() && lcpi["unavailable"][category].is_string());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn without_instruction_counts_there_are_misses_per_second() {
    let folder = corpus("public/mapflow-papi");
    let text = pop_cli!("lcpi", folder).succeeds().stdout;
    assert!(text.contains("no instruction counts") && text.contains("per second"));
    let runs = files_ending(&folder, ".cubex");
    let lcpi = json("lcpi", &runs);
    let hottest = &lcpi["sections"][0];
    assert!(
        hottest["values"]
            .as_object()
            .unwrap()
            .values()
            .all(|value| value.is_null())
    );
    assert_eq!(hottest["rates"].as_object().unwrap().len(), 18);
    // The same misses as the first run has alone, over the mean time of the nine.
    let alone = &json("lcpi", &runs[..1])["sections"][0];
    let rate = number(&alone["counts"]["PAPI_L1_DCM"]) / number(&hottest["seconds"]);
    assert!((number(&hottest["rates"]["PAPI_L1_DCM"]) / rate - 1.0).abs() < 1e-12);
}

#[test]
fn two_runs_are_compared_section_by_section() {
    let lcpi = pop_cli!(
        "lcpi",
        sample(8),
        "--baseline",
        sample(2),
        "--format",
        "json"
    )
    .json();
    // heat.c gives `relax` an IPC of 1.4 - 0.03 for each thread.
    for (run, threads) in [(&lcpi["baseline"], 4.0), (&lcpi, 16.0)] {
        assert_eq!(run["sections"][0]["name"], "relax");
        let overall = number(&run["sections"][0]["values"]["overall"]);
        assert!(
            (overall - 1.0 / (1.4 - 0.03 * threads)).abs() < 0.005,
            "{overall}"
        );
    }
    // 0.78 is 16 marks, and 1.09 is 22.
    let text = pop_cli!("lcpi", sample(8), "--baseline", sample(2))
        .succeeds()
        .stdout;
    assert!(
        text.contains(&format!("fair    {}222222\n", ">".repeat(16))),
        "{text}"
    );
}

#[test]
fn a_plan_needs_no_input_and_leaves_out_what_was_measured() {
    let all = pop_cli!("lcpi", "--plan").succeeds().stdout;
    assert!(all.contains("export SCOREP_METRIC_PAPI=PAPI_TOT_INS,PAPI_TOT_CYC,"));
    let rest = pop_cli!("lcpi", "--plan", sample(2)).succeeds().stdout;
    assert!(rest.contains("PAPI_BR_MSP") && !rest.contains("PAPI_TOT_CYC"));
}

#[test]
fn the_machine_is_named_and_a_bad_one_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("machine.toml");
    assert!(
        pop_cli!("lcpi", sample(2))
            .succeeds()
            .stdout
            .contains("(the default)")
    );
    std::fs::write(&file, "\u{feff}name = 'ours'\r\nmem_lat = 180\r\n").unwrap();
    let text = pop_cli!("lcpi", sample(2), "--machine", file)
        .succeeds()
        .stdout;
    assert!(text.contains("Machine: ours (with the defaults of L1_dlat,"));
    std::fs::write(&file, "mem_lat = 0").unwrap();
    pop_cli!("lcpi", sample(2), "--machine", file).refuses(&["machine.toml", "`mem_lat`"]);
    pop_cli!("lcpi", sample(2), "--threshold", "10").refuses(&["write 10%"]);
    pop_cli!("lcpi", sample(2), "--region", "MPI_Allreduce").refuses(&["no computation"]);
}

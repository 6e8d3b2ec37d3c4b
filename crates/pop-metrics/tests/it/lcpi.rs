//! LCPI against arithmetic.

use pop_metrics::advice::Category::*;
use pop_metrics::advice::{Category, Rating, Section};
use pop_metrics::{CounterPlan, Lcpi, LcpiOptions, Machine, Measurement};

use crate::made::Made;

const MACHINE: &str = "L1_dlat = 4\nL1_ilat = 2\nL2_lat = 10\nL3_lat = 30\nmem_lat = 200\nTLB_lat = 50\n\
                       BR_lat = 1\nBR_miss_lat = 15\nFP_lat = 3\nFP_slow_lat = 20\nGHz = 2.0\n";

/// One function whose counts are given for every 1000 instructions, of 10^10 in all.
fn made(counts: &[(&str, f64)]) -> Made {
    let run = Made::new(&[1]).time("main > kernel", &[10.0]);
    let set = |run: Made, &(name, count): &(&str, f64)| {
        run.set(&format!("PAPI_{name}"), "main > kernel", &[count * 1e7])
    };
    counts.iter().fold(run, set)
}

fn rate(run: &Measurement) -> Lcpi {
    let mut options = LcpiOptions::default();
    options.machine = Machine::from_toml(MACHINE).unwrap();
    Lcpi::new(run, &options).unwrap()
}

fn kernel(counts: &[(&str, f64)]) -> Section {
    let all = [&[("TOT_INS", 1000.0)], counts].concat();
    rate(&made(&all).measurement()).sections.remove(0)
}

#[track_caller]
fn assert_value(section: &Section, category: Category, cycles_per_1000: f64) {
    let found = section.value(category).unwrap();
    assert!(
        (found - cycles_per_1000 / 1000.0).abs() < 1e-12,
        "{category:?} is {found}"
    );
}

const ALL: &[(&str, f64)] = &[
    ("TOT_CYC", 2200.0),
    ("L1_DCA", 400.0),
    ("L2_DCA", 50.0),
    ("L2_DCM", 10.0),
    ("L1_ICA", 300.0),
    ("L2_ICA", 5.0),
    ("L2_ICM", 1.0),
    ("TLB_DM", 2.0),
    ("TLB_IM", 0.5),
    ("BR_INS", 100.0),
    ("BR_MSP", 4.0),
    ("FAD_INS", 120.0),
    ("FML_INS", 80.0),
    ("FDV_INS", 6.0),
];

#[test]
fn every_category_is_counts_times_latencies() {
    let section = kernel(ALL);
    assert_value(&section, Overall, 2200.0);
    assert_value(
        &section,
        DataAccesses,
        400.0 * 4.0 + 50.0 * 10.0 + 10.0 * 200.0,
    );
    assert_value(
        &section,
        InstructionAccesses,
        300.0 * 2.0 + 5.0 * 10.0 + 200.0,
    );
    assert_value(&section, DataTlb, 2.0 * 50.0);
    assert_value(&section, InstructionTlb, 0.5 * 50.0);
    assert_value(&section, Branches, 100.0 + 4.0 * 15.0);
    assert_value(&section, FloatingPoint, (120.0 + 80.0) * 3.0 + 6.0 * 20.0);
    assert_eq!(
        (section.floating_point_share, section.data_access_share),
        (Some(0.206), Some(0.4))
    );
    assert_eq!(
        (section.ratings[&Overall], section.ratings[&FloatingPoint]),
        (Rating::Bad, Rating::Okay)
    );
    assert_eq!(section.warnings, []);
}

#[test]
fn level_three_counters_sharpen_the_bound() {
    let section = kernel(&[
        ("L1_DCA", 400.0),
        ("L2_DCA", 50.0),
        ("L2_DCM", 10.0),
        ("L3_TCA", 10.0),
        ("L3_TCM", 2.0),
    ]);
    assert_value(
        &section,
        DataAccesses,
        400.0 * 4.0 + 50.0 * 10.0 + 8.0 * 30.0 + 2.0 * 200.0,
    );
}

#[test]
fn totals_stand_in_for_missing_cache_counters() {
    let totals = [("L2_TCA", 55.0), ("L2_TCM", 11.0)];
    let data = kernel(
        &[
            &totals[..],
            &[("LD_INS", 400.0), ("L2_ICA", 5.0), ("L2_ICM", 1.0)],
        ]
        .concat(),
    );
    assert_value(
        &data,
        DataAccesses,
        400.0 * 4.0 + 50.0 * 10.0 + 10.0 * 200.0,
    );
    let code = kernel(
        &[
            &totals[..],
            &[("L1_ICA", 300.0), ("L2_DCA", 50.0), ("L2_DCM", 10.0)],
        ]
        .concat(),
    );
    assert_value(&code, InstructionAccesses, 300.0 * 2.0 + 5.0 * 10.0 + 200.0);
}

#[test]
fn a_category_without_all_its_counters_is_unavailable_and_a_count_of_zero_is_zero() {
    let lcpi = rate(
        &made(&[
            ("TOT_INS", 1000.0),
            ("BR_INS", 100.0),
            ("TLB_DM", 0.0),
            ("TLB_IM", -1.0),
        ])
        .measurement(),
    );
    let section = &lcpi.sections[0];
    assert_eq!(
        (section.value(Branches), section.value(DataTlb)),
        (None, Some(0.0))
    );
    assert_eq!(lcpi.unavailable[&Branches], "no counts of PAPI_BR_MSP");
    assert_eq!(section.value(InstructionTlb), None);
    assert!(
        section.warnings[0]
            .to_string()
            .contains("PAPI_TLB_IM wrapped: it is negative")
    );
}

#[test]
fn ratings_are_half_a_cycle_wide() {
    let names = [0.0, 0.5, 0.51, 1.0, 1.5, 2.0, 2.01].map(|value| Rating::of(value).name());
    assert_eq!(
        names,
        ["good", "good", "okay", "okay", "fair", "poor", "bad"]
    );
}

#[test]
fn remedies_follow_the_largest_cause_and_spare_good_code() {
    // Branches cost 0.1 + 0.6 and the TLB 0.05, so a remedy for branches scores 0.7 - 0.07.
    let branchy = |cycles| {
        kernel(&[
            ("TOT_CYC", cycles),
            ("BR_INS", 100.0),
            ("BR_MSP", 40.0),
            ("TLB_DM", 1.0),
            ("FP_INS", 500.0),
        ])
    };
    let remedies = branchy(760.0).remedies;
    assert!(
        remedies.len() == 3
            && remedies
                .iter()
                .all(|remedy| remedy.categories == [Branches])
    );
    assert!((remedies[0].score - 0.63).abs() < 1e-12);
    // With half of the instructions in floating point, up to 0.75 is good.
    assert_eq!(branchy(740.0).remedies, []);
    assert!(kernel(ALL).remedies[0].categories.contains(&DataAccesses));
}

#[test]
fn short_sections_and_runs_that_disagree_are_flagged() {
    // 1.9e9 cycles are 0.95 s at 2 GHz.
    assert!(
        kernel(&[("TOT_CYC", 190.0)]).warnings[0]
            .to_string()
            .contains("950 ms")
    );
    let folder = tempfile::tempdir().unwrap();
    let merged = |second_count: f64| {
        let runs = [
            [("TOT_INS", 1000.0), ("TOT_CYC", 900.0)],
            [("TOT_INS", second_count), ("TLB_DM", 9.0)],
        ];
        let paths = [0, 1].map(|run| folder.path().join(format!("{second_count}-{run}.cubex")));
        for (counts, path) in runs.iter().zip(&paths) {
            made(counts).profile().write(path).unwrap();
        }
        rate(&Measurement::merge(paths).unwrap()).sections.remove(0)
    };
    let (steady, unsteady) = (merged(800.0), merged(790.0));
    // The instructions are averaged: 900.
    assert_value(&steady, Overall, 1000.0);
    assert_value(&steady, DataTlb, 500.0);
    assert_eq!((steady.variability, steady.warnings.len()), (Some(0.2), 0));
    assert!(
        unsteady.warnings[0]
            .to_string()
            .contains("instruction counts differ by 21%")
    );
}

#[test]
fn a_plan_makes_every_category_available() {
    for measured in [&[][..], &[("L2_TCM", 9.0), ("BR_INS", 9.0)], &ALL[..4]] {
        let plan = CounterPlan::new(Some(&made(measured).measurement()), 3);
        let mut counts = measured.to_vec();
        for run in &plan.runs {
            assert!(run.counters.len() <= 3 && run.counters[0] == "PAPI_TOT_INS");
            for counter in &run.counters[1..] {
                assert!(
                    counts.iter().all(|(name, _)| *name != &counter[5..]),
                    "{counter} twice"
                );
                counts.push((&counter[5..], 100.0));
            }
        }
        counts.push(("TOT_INS", 1000.0));
        let complete = made(&counts).measurement();
        assert!(rate(&complete).unavailable.is_empty());
        assert_eq!(CounterPlan::new(Some(&complete), 3).runs, []);
    }
}

#[test]
fn a_machine_file_from_windows_is_the_same_machine() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("machine.toml");
    let clean = format!("name = \"Jülich\" # ours\n{MACHINE}");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.clone().into_bytes(), wide] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(
            Machine::open(&path).unwrap(),
            Machine::from_toml(&clean).unwrap()
        );
    }
    assert_eq!(Machine::from_toml(&clean).unwrap().name, "Jülich");
}

#[test]
fn a_bad_machine_file_is_refused_with_its_fault() {
    for (text, words) in [
        ("L2_lat = 9\nmem_lat = = 3", "line 2"),
        ("mem_latency = 200", "`mem_lat`"),
        ("mem_lat = -1", "positive"),
        ("mem_lat = 'slow'", "positive"),
        ("GHz = nan", "positive"),
    ] {
        let message = Machine::from_toml(text).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

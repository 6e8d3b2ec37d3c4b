use end_to_end::{pop_cli, program, run};

use crate::sample;

fn row<'a>(table: &'a str, name: &str) -> Vec<&'a str> {
    let line = table
        .lines()
        .find(|line| line.ends_with(&format!("  {name}")))
        .unwrap_or_else(|| panic!("no {name} in {table}"));
    line.split_whitespace().collect()
}

#[test]
fn a_filter_saved_on_windows_removes_user_regions_but_never_mpi() {
    let work = tempfile::tempdir().unwrap();
    let filter = work.path().join("a.filt");
    std::fs::write(&filter, "\u{feff}SCOREP_REGION_NAMES_BEGIN\r\n EXCLUDE rel?x MPI_* # hot\r\nSCOREP_REGION_NAMES_END\r\n").unwrap();
    let table = pop_cli!("score", sample(2), "-f", filter).succeeds().stdout;
    // A process visits `relax` 40 times. Entering and leaving take a timestamp of 9 bytes each, a
    // byte for the record and 3 for one of 259 regions: 40 * 2 * 13.
    assert_eq!(row(&table, "relax")[..4], ["+", "USR", "1,040", "80"]);
    assert_eq!(row(&table, "FLT")[..4], ["+", "FLT", "1,040", "80"]);
    assert_eq!(row(&table, "MPI_Isend")[0], "-");
    let bytes = |name| {
        row(&table, name)[2]
            .replace(',', "")
            .parse::<u64>()
            .unwrap()
    };
    assert_eq!(bytes("ALL-FLT"), bytes("ALL") - 1040);
}

#[test]
fn a_proposed_filter_can_be_applied() {
    let work = tempfile::tempdir().unwrap();
    run(program!()
        .current_dir(&work)
        .args(["score", "-g", "--shorter-than", "10000"])
        .arg(sample(2)))
    .succeeds();
    let score = pop_cli!(
        "score",
        sample(2),
        "-f",
        work.path().join("initial_scorep.filter"),
        "--format",
        "json"
    )
    .json();
    let filtered = score["regions"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["filtered"] == true);
    // A visit of `boundary` takes 4 ms, and one of `relax`, the other USR region, 89 ms.
    assert_eq!(
        Vec::from_iter(filtered.map(|row| &row["name"])),
        ["boundary"]
    );
}

#[test]
fn a_bad_filter_is_refused_with_its_line() {
    let work = tempfile::tempdir().unwrap();
    let filter = work.path().join("a.filt");
    std::fs::write(&filter, "SCOREP_REGION_NAMES_BEGIN\nrelax\n").unwrap();
    pop_cli!("score", sample(2), "-f", filter).refuses(&["a.filt: line 2", "INCLUDE or EXCLUDE"]);
}

#[test]
#[ignore = "needs the corpus"]
fn an_include_after_mangled_names_matches_readable_ones() {
    let work = tempfile::tempdir().unwrap();
    let filter = work.path().join("a.filt");
    let rules = "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE MANGLED _Z* INCLUDE *Eigen::*\n";
    std::fs::write(&filter, rules).unwrap();
    let input = test_support::corpus("public/fem-cpp");
    let table = pop_cli!("score", input, "-f", filter).succeeds().stdout;
    assert_eq!(row(&table, "FLT")[2], "5,053,230");
}

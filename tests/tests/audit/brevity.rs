//! The audit is as short as its subject allows, and its files can be passed on.

use std::fs;
use std::path::{Path, PathBuf};

use end_to_end::pop_cli;
use otf2_lite::TraceBuilder;
use test_support::{corpus, files_ending};

use crate::common::{MS, audit, audit_as, drifting, heat};

/// Two ranks compute alike for 20 steps, and then one sends a single message.
fn balanced(folder: &Path) -> PathBuf {
    let mut trace = TraceBuilder::new(2);
    for rank in 0..2 {
        trace.rank(rank).enter(0, "main");
        for start in (0..20).map(|step| step * 50 * MS) {
            let end = start + 50 * MS;
            (trace.rank(rank).visit(start, end - 1000, "step")).barrier(end - 1000, end);
        }
    }
    trace
        .rank(0)
        .send(1000 * MS, 1001 * MS, 1, 0, 8)
        .leave(1001 * MS);
    trace
        .rank(1)
        .recv(1000 * MS, 1001 * MS, 0, 0, 8)
        .leave(1001 * MS);
    trace.write(folder.join("traces.otf2")).unwrap();
    folder.into()
}

#[test]
fn a_balanced_run_has_no_figure_of_its_balance_but_can_plot_one() {
    let [even, uneven] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let page = audit_as("html", &[balanced(even.path())], &["--region", "main"]);
    let other = audit_as("html", &[drifting(uneven.path(), 3, "kernel")], &[]);
    for figure in ["ranks", "load-over-time", "balance-over-time", "losses"] {
        let mark = format!("data-name=\"{figure}\"");
        assert!(!page.contains(&mark) && other.contains(&mark), "{figure}");
    }
    assert!(page.contains("one point-to-point message, with 8 B"));
    let figure = even.path().join("ranks.svg");
    pop_cli!("plot", even.path(), "--figure", "ranks", "-o", figure).succeeds();
}

#[test]
fn the_text_has_one_model_and_no_folder_of_this_machine() {
    let (folder, runs) = (tempfile::tempdir().unwrap(), heat());
    let options = ["--baseline", runs[2].to_str().unwrap()];
    let text = audit(&runs, &options, &folder.path().join("audit.md"));
    assert_eq!(text.matches("**POP metrics, ").count(), 1);
    assert!(text.contains("POP metrics, standard model [CSV]"));
    let mut files = files_ending(folder.path(), "");
    files.push(folder.path().join("audit.html"));
    audit(&runs, &options, &files[files.len() - 1]);
    let above = runs[0].parent().unwrap().to_str().unwrap();
    for file in files {
        assert!(
            !fs::read_to_string(&file).unwrap().contains(above),
            "{file:?}"
        );
    }
}

#[test]
fn the_opening_links_to_each_finding() {
    let page = audit_as("html", &heat(), &["--region", "solve", "--region", "main"]);
    let opening = page
        .split("</header>")
        .next()
        .unwrap()
        .split("<header>")
        .nth(1)
        .unwrap();
    let after = |text: &str, start: &str| {
        let parts = text.split(start).skip(1);
        Vec::from_iter(parts.map(|rest| rest.split('"').next().unwrap().to_owned()))
    };
    let cards = after(&page, "<article id=\"");
    assert!(cards.len() > 6, "{cards:?}");
    assert_eq!(after(opening, "<a href=\"#"), cards);
    assert_eq!(
        std::collections::BTreeSet::from_iter(&cards).len(),
        cards.len()
    );
}

#[test]
fn no_csv_file_holds_a_rounded_number_and_the_call_tree_keeps_its_shape() {
    let (folder, runs) = (tempfile::tempdir().unwrap(), heat());
    let options = ["--baseline", runs[2].to_str().unwrap()];
    audit(&runs, &options, &folder.path().join("audit.md"));
    let read =
        |name: &str| fs::read_to_string(folder.path().join("audit-figures").join(name)).unwrap();
    let is_rounded = |field: &str| {
        let number = ["%", " s", " ms", " us", " KiB"]
            .iter()
            .find_map(|it| field.strip_suffix(it));
        field == "n/a" || number.is_some_and(|it| it.parse::<f64>().is_ok())
    };
    let tables = files_ending(folder.path(), ".csv").into_iter();
    for file in tables.filter(|it| !it.with_extension("svg").exists()) {
        let text = fs::read_to_string(&file).unwrap();
        assert!(!text.split([',', '\n']).any(is_rounded), "{file:?}\n{text}");
    }
    assert!(read("phases-table-1.csv").starts_with("Cluster,Bursts,Time (s),Share (fraction),"));
    let tree = read("call-tree.csv");
    assert!(
        tree.lines()
            .next()
            .unwrap()
            .ends_with(",Listed callers and name,Depth")
    );
    assert!(tree.contains("/main/solve,2\n"), "{tree}");
    assert!(read("region-times.csv").starts_with("Region,2x2 (s),4x2 (s),8x2 (s)\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn no_placeholder_stands_for_a_name_and_no_name_is_cut_in_two() {
    for input in ["public/compss-qr", "public/cloverleaf-openacc"] {
        let text = audit_as("md", &[corpus(input)], &[]);
        let is_cut = |word: &str| {
            word.split_once("...").is_some_and(|(start, end)| {
                start.ends_with(char::is_alphabetic) && end.starts_with(char::is_alphabetic)
            })
        };
        assert_eq!(text.split(' ').find(|word| is_cut(word)), None);
        assert!(!text.contains("Not created") && !text.contains("NOT_Found"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_fold_of_many_counters_has_one_table_and_two_figures() {
    let text = audit_as("md", &[corpus("public/bt-sampled")], &[]);
    assert!(text.matches(" per second |").count() > 1);
    assert!(text.contains("![PAPI\\_TOT\\_INS, folded]"));
    assert_eq!(
        text.matches("/folded-").count() + text.matches("/rate-").count(),
        4,
        "an SVG and a CSV each"
    );
}

//! What `audit` and `plot` write, and what they refuse.

use std::collections::BTreeMap;
use std::fs;

use end_to_end::pop_cli;
use pop_metrics::audit::{Audit, AuditOptions, Topic};
use pop_report::Report;

use crate::common::{audit, audit_as, data, drifting, heat};

const SECTIONS: [&str; 9] = [
    "1. Background",
    "2. Application structure",
    "3. Region of interest",
    "4. Scalability",
    "5. Efficiency",
    "6. Load balance",
    "7. Serial performance",
    "8. Communications",
    "9. Summary and recommendations",
];

fn section(markdown: &str, number: usize) -> &str {
    markdown.split("\n## ").nth(number).unwrap()
}

#[test]
fn markdown_has_the_nine_sections_and_all_its_figures() {
    let folder = tempfile::tempdir().unwrap();
    let markdown = audit(&heat(), &[], &folder.path().join("my audit.MD"));
    let headings: Vec<_> = markdown
        .lines()
        .filter_map(|it| it.strip_prefix("## "))
        .collect();
    assert_eq!(headings, SECTIONS);
    for planted in ["`relax`", "`boundary`", "`checkpoint`", "IPC", "heat.c:33"] {
        assert!(section(&markdown, 9).contains(planted), "{planted}");
    }
    let links = markdown.split("](my%20audit-figures/").skip(1);
    let mut linked: Vec<_> = links.map(|rest| rest.split(')').next().unwrap()).collect();
    let files = folder.path().join("my audit-figures").read_dir().unwrap();
    let mut written: Vec<_> = files
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    linked.sort_unstable();
    written.sort_unstable();
    assert_eq!(linked, written);
    assert!(linked.contains(&"timeline.svg") && linked.contains(&"speedup.svg"));
}

#[test]
fn the_page_is_the_same_for_any_order_of_runs_and_number_of_threads() {
    let [small, _, large] = heat();
    let page = audit_as(
        "html",
        &[&small, &large],
        &["--jobs", "1", "--label", "a,b"],
    );
    assert!(
        page == audit_as(
            "html",
            &[&large, &small],
            &["--jobs", "3", "--label", "b,a"]
        )
    );
}

#[test]
fn a_profile_alone_says_what_to_measure() {
    let profile = heat()[1].join("scorep_heat_4x2_c2/profile.cubex");
    let markdown = audit_as("md", &[&profile], &[]);
    assert!(
        section(&markdown, 2)
            .contains("The timeline is not available: it needs a trace; measure with SCOREP")
    );
    assert_eq!(section(&markdown, 4).trim().lines().count(), 3);
    assert!(section(&markdown, 8).contains("MPI\\_Allreduce"));
    assert!(section(&markdown, 9).contains("`relax`"));
    let timeline = &data(&[profile], &[])["timeline"];
    assert!(timeline["value"].is_null() && timeline["unavailable"].is_string());
}

#[test]
fn each_given_region_is_audited_on_its_own() {
    let (runs, options) = (&heat()[..1], ["--region", "sweep", "--region", "residual"]);
    let audit = data(runs, &options);
    for (place, name) in ["sweep", "residual"].into_iter().enumerate() {
        let alone = pop_cli!("metrics", runs[0], "--region", name, "--format", "json").json();
        assert_eq!(
            audit["regions"][place]["series"]["runs"][0]["metrics"],
            alone["runs"][0]["metrics"]
        );
    }
    assert!(audit["regions"][0]["communication"]["value"].is_null());
    let markdown = audit_as("md", runs, &options);
    assert!(markdown.contains("/ranks.svg") && markdown.contains("/ranks-2.svg"));
}

#[test]
fn notes_open_their_sections_and_a_baseline_closes_the_summary() {
    let folder = tempfile::tempdir().unwrap();
    let (notes, output) = (
        folder.path().join("notes.md"),
        folder.path().join("audit.md"),
    );
    fs::write(
        &notes,
        "For the *group*.\r\n## Load balance\r\nThe mesh.\r\n## Outlook\r\nLater.\r\n",
    )
    .unwrap();
    let [old, new, _] = heat();
    let finished = pop_cli!(
        "audit",
        new,
        "--notes",
        notes,
        "--baseline",
        old,
        "-o",
        output
    )
    .succeeds();
    assert!(finished.stderr.contains("`Outlook`"), "{}", finished.stderr);
    let markdown = fs::read_to_string(&output).unwrap();
    assert!(markdown.starts_with("# Performance audit of heat\n\nFor the *group*.\n"));
    assert!(markdown.contains("## 6. Load balance\n\nThe mesh.\n## Outlook\nLater.\n"));
    assert!(markdown.contains("### What changed since the baseline"));
    assert!(
        audit_as("html", &[new], &["--notes", notes.to_str().unwrap()])
            .contains("For the <em>group</em>.")
    );
}

#[test]
fn plot_writes_the_figure_that_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let (trace, output) = (
        drifting(folder.path(), 4, "kernel"),
        folder.path().join("one.svg"),
    );
    assert!(
        pop_cli!("plot", trace, "--list")
            .succeeds()
            .stdout
            .contains("Communication matrix")
    );
    pop_cli!("plot", trace, "--figure", "speedup", "-o", output)
        .refuses(&["no figure `speedup`", "timeline"]);
    assert!(!output.exists());
    pop_cli!("plot", trace, "--figure", "matrix", "-o", output).succeeds();
    let svg = fs::read_to_string(output).unwrap();
    assert!(svg.starts_with("<svg xmlns") && svg.contains("Sender 3, receiver 0: 120.0 KiB"));
}

#[test]
fn a_figure_alone_is_that_of_the_whole_audit() {
    let (runs, loader, query) = (&heat()[..2], Default::default(), Default::default());
    let figures = |only| {
        let mut options = AuditOptions::default();
        options.only = only;
        let audit = Audit::open(runs, &loader, &query, &options).unwrap();
        let report = Report::new(&audit, &Default::default());
        BTreeMap::from_iter(
            report
                .figures()
                .map(|it| (it.name().to_owned(), it.to_svg())),
        )
    };
    let (whole, mut compared) = (figures(None), 0);
    for topic in [
        Topic::Profile,
        Topic::Timeline,
        Topic::Network,
        Topic::Phases,
    ] {
        let part = figures(Some(topic));
        assert!(part.len() < whole.len(), "{topic:?}");
        for (name, svg) in &whole {
            if pop_report::topic_of_figure(name).expect(name) == topic {
                assert!(part.get(name) == Some(svg), "{name}");
                compared += 1;
            }
        }
    }
    assert_eq!(compared, whole.len());
}

#[test]
fn a_refusal_leaves_the_old_files() {
    let folder = tempfile::tempdir().unwrap();
    let (run, old) = (&heat()[0], folder.path().join("notes.md"));
    fs::write(&old, "mine").unwrap();
    pop_cli!("audit", run, "--notes", old, "-o", old).refuses(&["also an input"]);
    pop_cli!("audit", run, "--region", "slove", "-o", old).refuses(&["`solve`"]);
    pop_cli!("audit", run, "--notes", "absent.md", "-o", old).refuses(&["cannot read absent.md"]);
    pop_cli!("audit", run, "-o", folder.path().join("audit.pdf")).refuses(&[".html"]);
    assert_eq!(fs::read_to_string(old).unwrap(), "mine");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

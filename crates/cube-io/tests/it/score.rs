use cube_io::*;

use crate::support::*;

fn excludes(rules: &str, name: &str) -> bool {
    let mut region =
        Region::new(name, "compiler", "function").with_source("/src/util.c", None, None);
    region.mangled_name = "_Z3foo".into();
    let text = if rules.starts_with("SCOREP") {
        rules.into()
    } else {
        format!("SCOREP_REGION_NAMES_BEGIN {rules}\nSCOREP_REGION_NAMES_END")
    };
    Filter::parse(&text).unwrap().excludes(&region)
}

#[test]
fn the_last_matching_rule_decides() {
    assert!(excludes("EXCLUDE * INCLUDE main EXCLUDE m*n", "main"));
    assert!(excludes("EXCLUDE\ra\rmain\r", "main"));
    assert!(!excludes("EXCLUDE * INCLUDE main # EXCLUDE main", "main"));
    assert!(
        excludes("EXCLUDE MANGLED _Z*", "foo()")
            && !excludes("EXCLUDE MANGLED x DEMANGLED _Z*", "foo()")
    );
    let by_file = "SCOREP_FILE_NAMES_BEGIN EXCLUDE */util.c SCOREP_FILE_NAMES_END SCOREP_REGION_NAMES_BEGIN INCLUDE * SCOREP_REGION_NAMES_END";
    assert!(excludes(by_file, "main"));
}

#[test]
fn patterns_are_those_of_the_shell() {
    let matching = [
        ("a?c", "aéc"),
        ("[a-c]x", "bx"),
        ("[!a-c]x", "dx"),
        ("a[]]", "a]"),
        ("op[]", "op[]"),
        (r"f\ \#\*", "f #*"),
        ("*a*b", "aabab"),
        ("f[[:digit:]_]", "f7"),
        ("[![:upper:][:space:]]x", "ax"),
        (r"a[\]]", "a]"),
        (r"[a\-z]", "-"),
        ("[[.-.]a][[=b=]]", "-b"),
        ("*/?util", "src/a/.util"),
    ];
    for (pattern, name) in matching {
        assert!(excludes(&format!("EXCLUDE {pattern}"), name), "{pattern}");
        assert!(
            !excludes(&format!("EXCLUDE {pattern}"), &format!("{name}!")),
            "{pattern}"
        );
    }
    for (pattern, name) in [
        ("[[:digit:]]", "d]"),
        (r"[a\-z]", "b"),
        ("[![:nope:]]", "a"),
        ("[z-a]", "m"),
    ] {
        assert!(!excludes(&format!("EXCLUDE {pattern}"), name), "{pattern}");
    }
    assert!(!excludes(
        &format!("EXCLUDE {}b", "*a".repeat(50)),
        &"a".repeat(500)
    ));
}

#[test]
fn a_filter_in_utf16_is_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "\u{feff}SCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE é\r\nSCOREP_REGION_NAMES_END\r\n";
    std::fs::write(
        &file,
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    )
    .unwrap();
    assert!(
        Filter::open(&file, &Limits::default())
            .unwrap()
            .excludes(&Region::new("é", "user", ""))
    );
}

#[test]
fn each_include_or_exclude_ends_mangled() {
    assert!(!excludes("EXCLUDE MANGLED _Z* INCLUDE foo*", "foo()"));
    assert!(!excludes("EXCLUDE MANGLED x EXCLUDE _Z*", "foo()"));
    assert!(excludes("EXCLUDE MANGLED x\n_Z*", "foo()"));
}

#[test]
fn a_filter_is_accepted_where_score_p_accepts_it() {
    assert!(excludes("SCOREP_REGION_NAMES_BEGIN EXCLUDE main", "main"));
    assert!(excludes("SCOREP_FILE_NAMES_BEGIN EXCLUDE *.c", "main"));
    assert!(excludes(r"EXCLUDE a\\ b # c\", r"a\ b"));
    for (text, cause) in [
        (
            "SCOREP_REGION_NAMES_BEGIN MANGLED EXCLUDE a",
            "INCLUDE or EXCLUDE",
        ),
        ("SCOREP_FILE_NAMES_BEGIN EXCLUDE MANGLED a", "MANGLED"),
        (
            "SCOREP_FILE_NAMES_BEGIN EXCLUDE a SCOREP_REGION_NAMES_BEGIN",
            "SCOREP_FILE_NAMES_END",
        ),
        ("SCOREP_REGION_NAMES_BEGIN EXCLUDE a \\\r\nb", "backslash"),
        (
            "# mine\rSCOREP_REGION_NAMES_BEGIN\rEXCLUDE a\r",
            "carriage return",
        ),
    ] {
        assert_fails(
            Filter::parse(text),
            ErrorKind::Malformed,
            &["line 1", cause],
        );
    }
}

#[test]
fn a_proposed_filter_names_exactly_the_short_regions_off_the_way_to_mpi() {
    let tiny: &[f64] = &[1e-7];
    let rows = [
        ("main", &[1.0][..]),
        ("main/f [*] #1", tiny),
        ("main/f * #1", &[1.0]),
        ("main/send", tiny),
        ("main/send/MPI_Send", tiny),
    ];
    let profile = timed(&rows).build().unwrap();
    let mut options = ScoreOptions::default();
    options.filter =
        Some(Filter::parse(&profile.score(&options).unwrap().propose_filter(1e-6, 0.01)).unwrap());
    let score = profile.score(&options).unwrap();
    let filtered = score
        .regions
        .iter()
        .filter(|row| row.filtered == Some(true));
    assert_eq!(Vec::from_iter(filtered.map(|row| &row.name)), ["f [*] #1"]);
    // Four visits of two records, each a timestamp of 9 bytes and 3 more; the send adds 9 + 26.
    assert_eq!(score.trace_bytes, 4 * 24 + 35);
}

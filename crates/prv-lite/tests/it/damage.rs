use proptest::prelude::*;
use prv_lite::*;

use crate::order::by_thread;
use crate::{HEADER, gzip, lines, open};

fn error_of(text: impl Into<Vec<u8>>) -> Error {
    lines(&open(text).unwrap()).unwrap_err()
}

#[test]
fn a_bad_line_is_an_error_with_its_number() {
    // Enough lines to fill several blocks.
    let good = format!("{HEADER}{}", "1:1:1:1:1:0:10:1\n".repeat(40_000));
    let cases = [
        ("1:1:1:1:1:0:10", "cut off"),
        ("2:1:1:1:1:5:42000050", "cut off"),
        ("2:1:1:1:1:5:7:1:", "cut off"),
        ("1:1:1:1:1:0:10:1:1", "too many"),
        ("1:1:1:1:2:0:10:1", "not in the header"),
        ("2:1:1:1:1:5:7:18446744073709551616", "64 bits"),
        ("# a comment\r1:1:1:1:1:0:10:1", "carriage return"),
        ("1:1:1:1:1:0:10:1\r1:1:1:1:1:0:10:1", "carriage return"),
        ("hello", "not a Paraver record"),
    ];
    for (line, why) in cases {
        let error = error_of(format!("{good}{line}\n1:1:1:1:1:0:10:1\n"));
        assert!(
            error.to_string().starts_with("memory.prv: line 40003: "),
            "{error}"
        );
        assert!(
            error.to_string().contains(why) && !error.is_incomplete(),
            "{error}"
        );
    }
    let error = error_of(format!("{good}3:1:1:1:1:6"));
    assert_eq!((error.line(), error.is_incomplete()), (Some(40_003), true));
    let compressed = gzip(good.as_bytes());
    for lost in [1, 8, compressed.len() / 2] {
        assert!(error_of(&compressed[..compressed.len() - lost]).is_incomplete());
    }
}

#[test]
fn a_trace_with_bare_carriage_returns_is_refused_for_those() {
    let error = open(format!("{HEADER}1:1:1:1:1:0:10:1\n").replace('\n', "\r")).unwrap_err();
    assert_eq!(error.line(), Some(1));
    assert!(error.to_string().contains("carriage return"), "{error}");
}

#[test]
fn labels_and_names_take_bare_carriage_returns_and_no_break_spaces() {
    let pcf = "STATES\n1    Running\n\nEVENT_TYPE\n0 7 I/O calls\nVALUES\n2 open file\n";
    let row = "LEVEL NODE SIZE 1\nnode\n\nLEVEL THREAD SIZE 1\nTHREAD 1.1.1\n";
    for (clean, odd) in [("\n", "\r"), (" ", "\u{A0}"), (" ", "\u{202F}")] {
        let labels = Labels::parse(&pcf.replace(clean, odd));
        assert_eq!(
            [labels.state(1), labels.event_type(7), labels.value(7, 2)],
            ["Running", "I/O calls", "open file"].map(Some)
        );
        let names = Names::parse(&row.replace(clean, odd));
        assert_eq!([names.nodes, names.threads], [["node"], ["THREAD 1.1.1"]]);
    }
}

#[test]
fn each_limit_names_its_setting() {
    let long_line = format!("{HEADER}2:1:1:1:1:5{}\n", ":7:1".repeat(100_000));
    let backwards = format!(
        "{HEADER}{}1:1:1:1:1:0:1:1\n",
        "2:1:1:1:1:5:7:1\n".repeat(1000)
    );
    let refused = |setting: &str, text: &str, lower: fn(&mut Limits)| {
        let mut limits = Limits::default();
        lower(&mut limits);
        let trace = Trace::from_bytes(text.into(), Labels::default(), Names::default(), &limits);
        let error = trace
            .and_then(|trace| by_thread(&trace))
            .unwrap_err()
            .to_string();
        assert!(error.contains(setting), "{error}");
    };
    refused("threads", "#Paraver ():9:0:1:1(4000000000:0)\n", |_| {});
    refused("line_bytes", &long_line, |limits| limits.line_bytes = 1000);
    refused("definition_bytes", HEADER, |limits| {
        limits.definition_bytes = 60
    });
    // One thread reads 512 KiB at a time, and the earliest record comes after that.
    let backwards = backwards.replace(":7:1\n", &format!(":7:1\n#{}\n", " ".repeat(3000)));
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    pool.install(|| {
        refused("unsorted_bytes", &backwards, |limits| {
            limits.unsorted_bytes = 1000
        })
    });
    assert_eq!(lines(&open(long_line).unwrap()).unwrap().len(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn cuts_and_flipped_bytes_never_panic(place in 0..170usize, flip in 1..=255u8) {
        let body = "1:1:1:1:1:0:500:1\n2:1:1:2:2:500:42000050:12345678901:7:0\n3:1:1:1:1:6:7:2:1:2:1:3:9:4096:0\n1:1:1:2:1:600:1000:1\n";
        let mut bytes = format!("{HEADER}{body}").into_bytes();
        // A cut shows as an error, or as records that stop before the header's end.
        if let Ok(trace) = open(&bytes[..place]) && by_thread(&trace).is_ok() {
            prop_assert!(trace.survey().unwrap().last_time < trace.header().end);
        }
        bytes[place] ^= flip;
        let _error_or_result = open(bytes).and_then(|trace| by_thread(&trace));
    }
}

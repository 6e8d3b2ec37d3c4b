use std::fs;

use prv_lite::*;

use crate::{HEADER, gzip, lines, open};

const BODY: [&str; 4] = [
    "1:1:1:1:1:0:-1:1",
    "2:1:1:2:2:5:42000050:18446744073709551615:7:0:7:1234567890123456",
    "3:1:1:1:1:6:7:2:1:2:1:3:9:4096:0",
    "1:0:1:2:1:10:999:13",
];

#[test]
fn every_dialect_reads_as_the_clean_file() {
    let clean = format!("{HEADER}{}\n", BODY.join("\n"));
    let variants = [
        clean.clone().into_bytes(),
        clean.trim_end().into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r\n").trim_end().into(),
        clean.replace('\n', " \n\n").into(),
        format!("\u{FEFF}{clean}").into(),
        format!("new format\n{clean}# the end\n4:1:1:1:1:5:0\n  \n").into(),
        clean
            .replace("\nc:", "\nC:")
            .replace(":18446744073709551615", ":-1")
            .into(),
        gzip(clean.as_bytes()),
        [gzip(&clean.as_bytes()[..90]), gzip(&clean.as_bytes()[90..])].concat(),
    ];
    for bytes in variants {
        let trace = open(bytes).unwrap();
        assert_eq!(lines(&trace).unwrap(), BODY);
        assert_eq!(trace.header().to_string(), HEADER);
    }
}

#[test]
fn headers_come_in_several_shapes() {
    let header = |text: &str| {
        open(format!("#Paraver (1/1/25 at 1:02){text}\n")).map(|it| it.header().clone())
    };
    assert_eq!(
        header(":9:0:1:1(4:0)").unwrap().unit,
        TimeUnit::Microseconds
    );
    assert_eq!(header(":9_ms:2:1:1(4:2),").unwrap().threads().count(), 4);
    for two_programs in [
        ":9_ns:1(4):2:1(1:1),3:2(1:1,2:1),0",
        ":9_ns:1(4):2:1(1:1),2(1:1,2:1),14",
    ] {
        let last = header(two_programs).unwrap().threads().last().unwrap();
        assert_eq!(last.to_string(), "2:2:2");
    }
    for bad in [
        ":9_s:0:1:1(1:0)",
        ":9:0:1:2(1:0)",
        ":9:0:2:1(1:0)",
        ":9:0:1:1(0:0)",
        ":9:0:1:1(1:0",
    ] {
        assert_eq!(header(bad).unwrap_err().line(), Some(1), "{bad}");
    }
    let cut = header(":9:0:1:1(1:0)\n#2022:CUTTER:ORIGINAL:\"C:\\a.prv\":0:30:39")
        .unwrap()
        .cut()
        .unwrap();
    assert_eq!((cut.offset, cut.begin, cut.end), (0, 30, 39));
}

#[test]
fn a_bad_label_costs_only_itself() {
    let labels = Labels::parse(
        "STATES\r\n1    Running\r\n-2 Bad\r\n3 Waiting a message\r\nSTATES_COLOR\r\n4 {0,0,255}\r\n\
         EVENT_TYPE\n0 70000001 Caller 1\n0\t70000002\tCaller 2\nPRECISION 3\nVALUES\n\
         5 main\n-1 negative\n5 again\n99999999999999999999 huge\n18446744073709551615 last one\n\n\
         EVENT_TYPE\n0 70000001 Repeated\nVALUES\n6 solve\nGRADIENT_NAMES\n7 Gradient 7\n",
    );
    assert_eq!(
        [1, 3, 4].map(|state| labels.state(state)),
        [Some("Running"), Some("Waiting a message"), None]
    );
    assert_eq!(labels.event_type(70_000_001), Some("Caller 1"));
    let values = |of_type| [5, u64::MAX, 6, 7].map(|value| labels.value(of_type, value));
    assert_eq!(
        values(70_000_001),
        [Some("main"), Some("last one"), Some("solve"), None]
    );
    assert_eq!(
        values(70_000_002),
        [Some("main"), Some("last one"), None, None]
    );
}

#[test]
fn companions_are_found_beside_renamed_and_linked_traces() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("é run.1.PRV.GZ"), gzip(HEADER.as_bytes())).unwrap();
    let wide = "\u{feff}STATES\r\n1 Exécution\r\n".encode_utf16();
    fs::write(
        at("é run.1.PCF"),
        Vec::from_iter(wide.flat_map(u16::to_le_bytes)),
    )
    .unwrap();
    fs::write(
        at("é run.1.row"),
        "LEVEL CPU SIZE 1\n1.a\n\nLEVEL NODE SIZE 1\na\n",
    )
    .unwrap();
    let mut paths = vec![at("é run.1.PRV.GZ")];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&paths[0], at("link")).unwrap();
        paths.push(at("link"));
    }
    for path in paths {
        assert!(is_paraver(&path));
        let trace = Trace::open(path).unwrap();
        assert_eq!(trace.labels().state(1), Some("Exécution"));
        assert_eq!(trace.names().nodes, ["a"]);
    }
    assert!(!is_paraver(at("é run.1.row")));
}

#[test]
fn threads_whose_lines_begin_alike_are_told_apart() {
    let tasks = vec!["120:1"; 120].join(",");
    let mut text = format!("#Paraver (01/01/2026 at 00:00):9_ns:1(1):1:120({tasks})\n");
    let mut expected = Vec::new();
    for cpu in [0, 12_345_678, 0] {
        for task in [1, 11, 110, 111, 1] {
            for thread in [1, 11, 110, 111, 111, 11, 1] {
                expected.push(format!("1:{cpu}:1:{task}:{thread}:1:11:1"));
            }
        }
    }
    text += &expected.join("\n");
    assert_eq!(lines(&open(text).unwrap()).unwrap(), expected);
}

#[test]
fn a_negative_member_and_a_backward_state_cost_only_themselves() {
    let trace = open(format!(
        "{HEADER}c:1:2:1:-1\n1:1:1:1:1:7:9:1\n1:1:1:1:1:9:3:1\n"
    ))
    .unwrap();
    assert_eq!(trace.header().communicators[1].tasks, [0; 0]);
    assert_eq!(lines(&trace).unwrap().len(), 2);
    let survey = trace.survey().unwrap();
    assert_eq!((survey.backward_states, survey.first_time), (1, 7));
}

#[test]
fn a_survey_finds_an_event_only_as_a_type_with_its_value() {
    let body = "2:1:1:1:1:5:1:70:32:0\n2:1:1:1:1:6:70:320\n2:1:1:1:1:9:70:32\n\
                2:1:1:1:1:8:4:4:70:32\r\n1:1:1:2:1:60:70:32\n";
    let trace = open(format!("{HEADER}{body}")).unwrap();
    let seen = trace
        .survey_for(70, 32, &Default::default())
        .unwrap()
        .sightings;
    let seen = Vec::from_iter(seen.iter().map(|(id, &time)| (id.task, time)));
    assert_eq!(seen, [(1, 8)]);
}

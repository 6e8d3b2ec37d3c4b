//! The rules that CubeLib 4.8 needs a file to keep.

use cube_io::*;

use crate::support::*;

fn written(profile: &Profile, format: Format) -> Vec<u8> {
    let mut options = WriteOptions::default();
    options.format = Some(format);
    profile.to_bytes(&options).unwrap()
}

/// The text of each format that has its XML uncompressed.
fn texts(profile: &Profile) -> [String; 2] {
    [Format::Cubex, Format::Cube3].map(|format| {
        let bytes = written(profile, format);
        let text = String::from_utf8_lossy(&bytes);
        text[text.find("<?xml").unwrap()..text.rfind("</cube>").unwrap()].into()
    })
}

#[test]
fn ghost_metrics_come_after_all_others_and_keep_their_values() {
    let mut builder = timed(&[("main", &[1.0])]);
    let mut add = |name: &str, ghost, parent: Option<MetricId>, value: f64| {
        let mut metric = Metric::new(name, DataType::Double, "").with_parent(parent);
        metric.ghost = ghost;
        let id = builder.add_metric(metric);
        builder.set_row(id, CnodeId(0), vec![value]);
        Some(id)
    };
    let hidden = add("hidden", true, None, 2.0);
    add("hidden_part", true, hidden, 3.0);
    let inner = add("inner", true, Some(MetricId(0)), 4.0);
    add("below", false, inner, 5.0);
    add("late", false, None, 6.0);
    let formula = Metric::new("twice", DataType::Double, "");
    builder
        .add_metric(formula.with_formula(MetricKind::PrederivedExclusive, "2 * metric::hidden()"));
    let profile = builder.build().unwrap();
    for text in texts(&profile) {
        let tags = text.lines().filter(|line| line.starts_with("<metric "));
        let ghosts = Vec::from_iter(tags.map(|tag| tag.contains("GHOST")));
        assert_eq!(ghosts, [[false; 5].as_slice(), &[true; 3]].concat());
    }
    for options in all_write_options() {
        let copy = open(profile.to_bytes(&options).unwrap()).unwrap();
        let names = [
            "time",
            "hidden",
            "hidden_part",
            "inner",
            "below",
            "late",
            "twice",
        ];
        assert_eq!(
            names.map(|name| total(&copy, name).unwrap()),
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 4.0]
        );
        let parent = |name| copy.definitions()[copy.metric(name).unwrap()].parent;
        assert_eq!(parent("hidden_part"), copy.metric("hidden").ok());
        assert_eq!(parent("below"), copy.metric("time").ok());
    }
}

#[test]
fn an_empty_cell_of_a_level_is_zero_unless_that_would_be_its_maximum() {
    let with_level = |value: f64| {
        let mut builder = timed(&[("main", &[1.0, 1.0]), ("main/f", &[1.0, 1.0])]);
        let level = builder.add_metric(Metric::new("level", DataType::MaxDouble, ""));
        builder.set(level, CnodeId(0), LocationId(0), value);
        builder.build().unwrap()
    };
    let profile = with_level(7.0);
    let cells = [7.0f64, 0.0, 0.0, 0.0].map(f64::to_le_bytes).concat();
    assert!(bytes(&profile).windows(32).any(|window| window == cells));
    let copy = open(bytes(&profile)).unwrap();
    let level = copy.metric("level").unwrap();
    assert!(
        copy.read_row(level, CnodeId(1), Scope::Exclusive, &mut Row::new())
            .unwrap()
    );
    assert!(texts(&profile)[1].contains("7e0\n0e0\n"));
    assert_eq!(
        total(&open(bytes(&with_level(-7.0))).unwrap(), "level").unwrap(),
        -7.0
    );
}

#[test]
fn the_anchor_holds_only_characters_that_xml_allows() {
    let name = String::from_iter(('\0'..' ').chain(['\u{241b}']));
    let profile = timed(&[(&name, &[1.0])]).build().unwrap();
    let profile = profile.with_attribute(&name, "\u{ffff}");
    let is_allowed = |code| matches!(code, 9 | 10 | 13 | 0x20..=0xfffd);
    for text in texts(&profile) {
        let references = text.split("&#").skip(1);
        let codes = references.map(|rest| rest.split(';').next().unwrap().parse().unwrap());
        assert!(codes.chain(text.chars().map(u32::from)).all(is_allowed));
    }
    assert_eq!(
        open(bytes(&profile)).unwrap().definitions().regions[0].name,
        name
    );
}

#[test]
fn cube3_gets_iterations_in_place_of_clusters() {
    let rows = [("loop", &[1.0][..]), ("loop/instance=1", &[4.0])];
    let attributes = [
        ("CLUSTERING", "ON"),
        ("CLUSTER ROOT CNODE ID", "0"),
        ("CLUSTER ITERATION COUNT", "2"),
        ("CLUSTER MAPPING 0", "1"),
        ("CLUSTER MAPPING 1", "1"),
    ];
    let mut builder = timed(&rows);
    attributes
        .iter()
        .for_each(|(key, value)| builder.set_attribute(*key, *value));
    let profile = builder.build().unwrap();
    assert_eq!(
        texts(&profile).map(|text| text.contains("CLUSTER")),
        [true, false]
    );
    let copy = open(written(&profile, Format::Cube3)).unwrap();
    assert_eq!(
        row(&copy, "time", "loop/iteration=1", Scope::Exclusive),
        [2.0]
    );
}

#[test]
fn no_group_is_empty_and_no_legacy_node() {
    let mut builder = timed(&[("main", &[1.0])]);
    let spare = builder.add_system_node(SystemNode::new("spare", "node", Some(SystemNodeId(0))));
    builder.add_group(Group::process("idle", 1, spare));
    for text in texts(&builder.build().unwrap()) {
        assert!(text.contains("spare") && !text.contains("idle") && !text.contains("<node"));
    }
}

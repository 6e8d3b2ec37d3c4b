//! Damaged input gives an error that names the place, never zeros, a panic or a hang.

use cube_io::ErrorKind::{Cancelled, Invalid, Limit, Malformed, NotAProfile};
use cube_io::*;

use crate::raw::{self, changed, gzip, sparse_index, with_anchor};
use crate::support::*;

#[test]
fn damaged_members_are_named() {
    let fails = |change: fn(&mut raw::Members), words| {
        assert_fails(open(changed(change)), Malformed, words)
    };
    fails(
        |members| members[0].1.truncate(100),
        &["metric time", "3.data", "truncated"],
    );
    fails(
        |members| drop(members.remove(0)),
        &["metric time", "3.data is missing"],
    );
    fails(|members| drop(members.remove(1)), &["3.index is missing"]);
    fails(
        |members| members[1].1.truncate(18),
        &["3.index", "truncated"],
    );
    fails(
        |members| members[1].1 = sparse_index(&[0, 7]),
        &["3.index", "bad row number 7"],
    );
    fails(
        |members| members[1].1 = sparse_index(&[2, 1]),
        &["3.index", "bad row number 1"],
    );
    fails(
        |members| members[1].1[18..22].fill(0xff),
        &["3.index", "4294967295 rows"],
    );
    fails(
        |members| members[0].1 = [&b"ZCUBEX.DATA"[..], &[0xff; 99]].concat(),
        &["3.data", "truncated"],
    );
}

#[test]
fn damaged_anchors_name_the_place() {
    let fails = |from, to, words| assert_fails(open(with_anchor(from, to)), Malformed, words);
    fails(
        "calleeId=\"5\"",
        "calleeId=\"9\"",
        &["anchor.xml", "region 9"],
    );
    fails(
        "<cnode id=\"5\"",
        "<cnode id=\"4\"",
        &["cnode 4 is defined twice"],
    );
    fails("<thread Id=\"1\"", "<thread Id=\"5\"", &["location 5"]);
    fails("<rank>1", "<rank>one", &["line 18", "\"one\""]);
    fails("</cube>", "", &["truncated"]);
    fails("<rank>1</rank>", "<rank>1", &["line 18", "</rank>"]);
    fails(
        "<rank>1",
        "<!-- <rank>1",
        &["line 18", "comment not closed"],
    );
    fails(
        "</program>",
        "</metrics>",
        &["line ", "</program>", "</metrics>"],
    );
    fails("4.4", "5.0", &["version \"5.0\""]);
    fails(
        "FLOAT",
        "MINDOUBLE",
        &["metric time", "cannot be inclusive"],
    );
}

#[test]
fn other_files_are_not_profiles() {
    for foreign in [
        &b""[..],
        b"hello",
        b"<html></html>",
        &gzip(&[0; 100_000]),
        &changed(|members| drop(members.pop())),
    ] {
        assert_fails(open(foreign.into()), NotAProfile, &[]);
    }
    assert_fails(
        Profile::open("no such.cubex"),
        ErrorKind::Io,
        &["no such.cubex"],
    );
    assert_fails(open(raw::ANCHOR.into()), Malformed, &["without its values"]);
}

#[test]
fn limits_name_their_setting() {
    assert_fails(
        open(with_anchor("FLOAT", "NDOUBLES(4000000000)")),
        Limit,
        &["row_bytes"],
    );
    let mut limits = Limits::default();
    limits.inflated_bytes = 10_000;
    let bomb = changed(|members| members[2].1 = gzip(&vec![b' '; 1 << 20]));
    assert_fails(
        Profile::from_bytes(bomb, &limits),
        Limit,
        &["anchor.xml", "inflated_bytes"],
    );
    limits.tree_depth = 3;
    assert_fails(
        Profile::from_bytes(changed(|_| {}), &limits),
        Limit,
        &["tree_depth"],
    );
}

/// Cuts `original` at 200 places and changes 200 of its bytes, one at a time.
pub fn damage(original: &[u8]) {
    let mut state = 0x9e37_79b9_7f4a_7c15u64;
    let mut below = |bound: usize| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let whole = open(original.into()).unwrap();
    for round in 0..200 {
        // Half of the cuts are on the block boundaries where a member may end.
        let len = below(original.len()) / [1, 512][round % 2] * [1, 512][round % 2];
        if let Ok(cut) = open(original[..len].into()) {
            let only_padding_is_lost = original[len..]
                .iter()
                .all(|&byte| byte == 0 || byte == b'\n');
            assert!(
                cut.warnings().len() > whole.warnings().len() || only_padding_is_lost,
                "a cut at {len} is silent"
            );
        }
        let mut flipped = original.to_vec();
        flipped[below(original.len())] ^= 1 + below(255) as u8;
        if let Err(error) = open(flipped).and_then(|profile| read_all(&profile)) {
            assert_ne!(error.kind(), ErrorKind::Io, "{error}");
        }
    }
}

#[test]
fn cuts_and_flipped_bytes_in_every_format() {
    let profile = open(changed(|_| {})).unwrap();
    all_write_options()
        .iter()
        .for_each(|options| damage(&profile.to_bytes(options).unwrap()));
}

#[test]
fn a_failed_or_cancelled_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.cubex");
    std::fs::write(&path, "old").unwrap();
    let mut builder = timed(&[("main", &[1.0])]);
    let mut options = WriteOptions::default();
    options.progress = Progress::new(|_, _, _| false);
    assert_fails(
        builder.clone().build().unwrap().write_with(&path, &options),
        Cancelled,
        &[],
    );
    let small = builder.add_metric(Metric::new("small", DataType::Int8, "occ"));
    builder.set(small, CnodeId(0), LocationId(0), 200i64);
    assert_fails(
        builder.build().unwrap().write(&path),
        Invalid,
        &["out.cubex", "metric small", "200 does not fit in INT8"],
    );
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_file_can_be_replaced_through_a_link_while_it_is_being_read() {
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (
        folder.path().join("a.cubex"),
        folder.path().join("link.cubex"),
    );
    std::fs::write(&path, changed(|_| {})).unwrap();
    std::os::unix::fs::symlink(&path, &link).unwrap();
    let original = Profile::open(&link).unwrap();
    diff(&original, &original).unwrap().write(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        [&original, &Profile::open(path).unwrap()].map(|profile| total(profile, "time").unwrap()),
        [1397.0, 0.0]
    );
}

#[test]
fn the_builder_reports_what_does_not_fit() {
    let mut builder = timed(&[("main", &[1.0])]);
    builder.set_row(MetricId(0), CnodeId(0), vec![1.0, 2.0]);
    assert_fails(
        builder.clone().build(),
        Invalid,
        &["metric time", "1 locations"],
    );
    builder.add_cnode(Cnode::new(RegionId(0), CnodeId(5)));
    assert_fails(
        builder.build(),
        Malformed,
        &["cnode 1 comes before its parent"],
    );
}

//! Files as writers and repacking tools leave them.

use cube_io::*;
use tar::EntryType;

use crate::raw::{self, changed, gzip, member, members, with_anchor};
use crate::support::*;

#[track_caller]
fn assert_same_as_clean(bytes: Vec<u8>) -> Profile {
    let (profile, clean) = (open(bytes).unwrap(), open(changed(|_| {})).unwrap());
    assert_eq!(profile.definitions(), clean.definitions());
    assert_equal(&profile, &clean);
    assert_eq!(profile.attachment_names().count(), 0);
    profile
}

#[test]
fn rows_follow_the_inclusive_order_and_columns_the_location_ids() {
    let profile = open(changed(|_| {})).unwrap();
    let paths = [
        "r",
        "r/a",
        "r/b",
        "r/a/c",
        "r/b/d",
        "r/a/c/e",
        "r/b/d/f<T> & co",
    ];
    for (path, time) in paths
        .into_iter()
        .zip([1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0])
    {
        assert_eq!(
            row(&profile, "time", path, Scope::Exclusive),
            [10.0 * time, time]
        );
        assert_eq!(
            cells(&profile, "time", Scope::Exclusive)[&(path.into(), 0, 0)],
            time
        );
    }
    assert_eq!(
        profile.definitions().cnode_key(cnode(&profile, "r/a/c/e")),
        5
    );
    assert_eq!(profile.warnings(), []);
    assert_same_as_clean(bytes(&profile));
}

#[test]
fn dense_and_big_endian_members() {
    assert_same_as_clean(changed(|members| {
        members[0].1[10..]
            .chunks_exact_mut(8)
            .for_each(<[u8]>::reverse);
        members[1].1 = b"CUBEX.INDEX\0\0\0\x01\0\0\x03".into();
    }));
}

#[test]
fn anchors_with_a_bom_crlf_comments_other_quotes_or_gzip() {
    assert_same_as_clean(with_anchor("<?xml", "\u{feff}<?xml"));
    assert_same_as_clean(with_anchor("\n", "\r\n"));
    assert_same_as_clean(with_anchor("<region", "<!-- <region> it's -->\n<region"));
    assert_same_as_clean(with_anchor("\"", "'"));
    assert_same_as_clean(with_anchor(
        "calleeId=\"5\"></cnode>",
        "calleeId = \"5\" />",
    ));
    assert_same_as_clean(with_anchor("f&lt;T&gt;", "&#102;<![CDATA[<T>]]>"));
    assert_same_as_clean(changed(|members| members[2].1 = gzip(&members[2].1)));
    assert_same_as_clean(changed(|members| {
        members[2].1 = [gzip(&members[2].1), vec![b'\n']].concat()
    }));
}

#[test]
fn anchors_in_utf16_or_with_bare_ampersands_and_angle_brackets() {
    assert_same_as_clean(changed(|members| {
        let marked = format!("\u{feff}{}", raw::ANCHOR);
        members[2].1 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    }));
    assert_same_as_clean(with_anchor("f&lt;T&gt; & co", "f<T> & c<!-- it's -->o"));
    assert_same_as_clean(with_anchor("calleeId=\"5\"", "calleeId=5"));
    let html = "<b>it's</b> &nbsp; 1 < 2 &#x41;&#0;</descr2>";
    let profile = open(with_anchor("</uom>", &format!("</uom><url>{html}</url >"))).unwrap();
    assert_eq!(
        profile.definitions().metrics[0].url,
        "<b>it's</b> &nbsp; 1 < 2 A\0</descr2>"
    );
}

#[test]
fn archives_repacked_by_gnu_or_macos_tar_or_gzipped() {
    for folder in ["./", "my run/"] {
        let mut bytes = member(folder, b"", |header| {
            header.set_entry_type(EntryType::Directory)
        });
        for (name, content) in members() {
            bytes.extend(member(
                "PaxHeader/x",
                b"30 mtime=1700000000.123456789\n",
                |header| header.set_entry_type(EntryType::XHeader),
            ));
            bytes.extend(member(
                &format!("{folder}._{name}"),
                b"\0\x05\x16\x07",
                |_| {},
            ));
            bytes.extend(member(&format!("{folder}{name}"), &content, |_| {}));
        }
        bytes.extend([0; 1024]);
        assert_eq!(assert_same_as_clean(gzip(&bytes)).warnings(), []);
    }
}

#[test]
fn a_pax_size_overrides_the_header_and_zero_blocks_do_not_end_the_archive() {
    let mut bytes = member("PaxHeader/3.data", b"12 size=122\n", |header| {
        header.set_entry_type(EntryType::XHeader)
    });
    bytes.extend(member("3.data", &members()[0].1, |header| {
        header.set_size(7)
    }));
    bytes.extend([0; 512]);
    bytes.extend(raw::archive(&members()[1..].to_vec()));
    assert_same_as_clean(bytes);
}

#[test]
fn a_compressed_member_that_states_its_uncompressed_size() {
    let (mut table, mut blocks) = (
        [&b"ZCUBEX.DATA"[..], &7u64.to_le_bytes()].concat(),
        Vec::new(),
    );
    for (number, row) in raw::rows().iter().enumerate() {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        std::io::Write::write_all(&mut encoder, row).unwrap();
        let block = encoder.finish().unwrap();
        table.extend(
            [16 * number, blocks.len(), block.len()]
                .into_iter()
                .flat_map(|field| (field as u64).to_le_bytes()),
        );
        blocks.extend(block);
    }
    let data = member("3.data", &[table, blocks].concat(), |header| {
        header.set_size(11 + 7 * 16)
    });
    let profile = assert_same_as_clean([data, raw::archive(&members()[1..].to_vec())].concat());
    assert!(
        profile.harmless_defects()[0]
            .to_string()
            .contains("uncompressed size")
    );
    assert_eq!(profile.warnings(), []);
}

#[test]
fn void_metrics_read_as_zero_and_ghosts_have_members_of_their_own() {
    assert_eq!(
        total(
            &open(with_anchor("<uom>", "<val>VOID</val><uom>")).unwrap(),
            "time"
        )
        .unwrap(),
        0.0
    );
    let ghost = open(changed(|members| {
        members[..2]
            .iter_mut()
            .for_each(|(name, _)| name.insert_str(0, "ghost_"));
        members[2].1 = raw::ANCHOR
            .replace("type=", "viztype=\"GHOST\" type=")
            .into();
    }));
    assert_eq!(total(&ghost.unwrap(), "time").unwrap(), 11.0 * 127.0);
}

#[test]
fn the_content_tells_the_format_whatever_the_name() {
    let folder = tempfile::tempdir().unwrap();
    let profile = open(changed(|_| {})).unwrap();
    for (name, format) in [
        ("é a.CUBEX", Format::Cubex),
        ("b.Cube", Format::Cube3),
        ("c.cube.GZ", Format::Cube3Gzip),
    ] {
        let (written, renamed) = (folder.path().join(name), folder.path().join("renamed.txt"));
        profile.write(&written).unwrap();
        std::fs::rename(written, &renamed).unwrap();
        assert_eq!(Format::detect(&renamed).unwrap(), Some(format));
        assert_equal(&Profile::open(renamed).unwrap(), &profile);
    }
}

#[test]
fn what_is_written_keeps_to_cubelibs_narrow_rules() {
    let mut builder = ProfileBuilder::new();
    let small = builder.add_metric(Metric::new("small", DataType::Uint8, "occ"));
    let region = builder.add_region(Region::new("a<b>", "user", "function"));
    let root = builder.add_cnode(Cnode::new(region, None));
    builder.add_process(0, 502);
    builder.set_row(small, root, vec![1u64; 502]);
    let written = bytes(
        &builder
            .build()
            .unwrap()
            .with_attachment("notes", Some(vec![7; 1024])),
    );

    // CubeLib looks for the next header one block past the last whole block of a member.
    let (mut offset, mut found) = (0, Vec::new());
    while written[offset] != 0 {
        let header = tar::Header::from_byte_slice(&written[offset..offset + 512]);
        let size = header.entry_size().unwrap() as usize;
        found.push((
            header.path().unwrap().display().to_string(),
            &written[offset + 512..][..size],
        ));
        offset += 512 + (size / 512 + 1) * 512;
    }
    assert_eq!(
        Vec::from_iter(found.iter().map(|(name, _)| name)),
        ["notes", "0.data", "0.index", "anchor.xml"]
    );
    assert_eq!((found[0].1.len(), found[1].1.len()), (1024, 513));
    let anchor = String::from_utf8_lossy(found[3].1);
    assert!(
        anchor.starts_with("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">")
    );
    assert!(
        anchor.contains("<url></url>") && anchor.contains("a&lt;b&gt;") && !anchor.contains("/>")
    );
    let mut archive = tar::Archive::new(&written[..]);
    assert!(
        archive.entries().unwrap().any(|entry| entry
            .unwrap()
            .path()
            .unwrap()
            .ends_with("anchor.xml"))
    );
}

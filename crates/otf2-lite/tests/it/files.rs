//! Archives on disk, as people bring them and as we leave them.

use std::fs;
use std::path::Path;

use otf2_lite::*;

use crate::builder::hybrid;
use crate::support::*;

fn first_events(anchor: &Path) -> Vec<(u64, String)> {
    events_of(&Archive::open(anchor).unwrap(), ONLY).unwrap()
}

#[test]
fn renamed_and_linked_archives_read_alike() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    hybrid().write(at("café run.v2.otf2")).unwrap();
    let expected = first_events(&at("café run.v2.otf2"));
    #[cfg(unix)]
    {
        let elsewhere = tempfile::tempdir().unwrap();
        let link = elsewhere.path().join("link");
        std::os::unix::fs::symlink(at("café run.v2.otf2"), &link).unwrap();
        assert_eq!(first_events(&link), expected);
    }
    for (from, to) in [(".otf2", ".OTF2"), (".def", ".DEF"), ("/0.evt", "/0.EVT")] {
        fs::rename(
            at(&format!("café run.v2{from}")),
            at(&format!("café run.v2{to}")),
        )
        .unwrap();
    }
    assert_eq!(first_events(&at("café run.v2.OTF2")), expected);
    fs::rename(at("café run.v2.OTF2"), at("anchor.bin")).unwrap();
    assert_eq!(first_events(&at("anchor.bin")), expected);

    hybrid().write(at("second.otf2")).unwrap();
    fs::write(at("foreign.otf2"), "not an anchor").unwrap();
    assert_eq!(
        find_anchors(folder.path()).unwrap(),
        [at("anchor.bin"), at("second.otf2")]
    );
    assert!(matches!(
        Archive::open(at("foreign.otf2")).unwrap_err().kind(),
        ErrorKind::NotOtf2
    ));
}

#[test]
fn missing_files_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let archive = hybrid().write(folder.path().join("t.otf2")).unwrap();
    fs::remove_file(folder.path().join("t/0.def")).unwrap();
    assert!(!archive.events(ONLY).unwrap().has_local_definitions());
    fs::remove_file(folder.path().join("t/0.evt")).unwrap();
    let error = archive.events(ONLY).unwrap_err();
    assert!(error.is_incomplete() && error.path().unwrap().ends_with("t/0.evt"));
}

#[test]
fn an_old_archive_stays_whole_until_the_new_one_is_finished() {
    let folder = tempfile::tempdir().unwrap();
    let anchor = folder.path().join("t.otf2");
    let before = hybrid().write(&anchor).unwrap().to_parts().unwrap();
    let writer = ArchiveWriter::create(&anchor, Anchor::default()).unwrap();
    writer.events(ONLY).unwrap().finish().unwrap();
    drop(writer);
    assert_eq!(Archive::open(&anchor).unwrap().to_parts().unwrap(), before);

    TraceBuilder::new(1).write(&anchor).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    assert_eq!(fs::read_dir(folder.path().join("t")).unwrap().count(), 2);
}

#[test]
fn a_users_folder_of_the_same_name_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("results")).unwrap();
    fs::write(folder.path().join("results/notes.txt"), "keep").unwrap();
    let error = hybrid()
        .write(folder.path().join("results.otf2"))
        .unwrap_err();
    assert!(error.to_string().contains("holds something else"));
    assert!(folder.path().join("results/notes.txt").exists());
}

//! What a folder holds after a commit, a failure and a drop.

use std::fs;
use std::io::Write;
use std::path::Path;

use whole_file::{NewFile, NewFiles};

/// Each entry as `name=content`.
fn listing(folder: &Path) -> String {
    let entries = folder.read_dir().unwrap().map(|entry| {
        let entry = entry.unwrap();
        let content = fs::read_to_string(entry.path()).unwrap_or_default();
        format!("{}={content}", entry.file_name().display())
    });
    let mut entries = Vec::from_iter(entries);
    entries.sort();
    entries.join(" ")
}

fn folder_with_old_files() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a", "b", "c"] {
        fs::write(folder.path().join(name), "old").unwrap();
    }
    folder
}

fn replace(folder: &Path, written: &[&str], places: &[(&str, &str)]) -> std::io::Result<()> {
    let files = NewFiles::create_in(folder)?;
    for name in written {
        fs::write(files.path(name), "new")?;
    }
    let entry = |&(name, place): &(&str, &str)| (files.path(name), folder.join(place));
    files.commit(&Vec::from_iter(places.iter().map(entry)))
}

#[test]
fn a_dropped_file_leaves_nothing() {
    let folder = folder_with_old_files();
    let mut file = NewFile::create(folder.path().join("a")).unwrap();
    file.write_all(b"new").unwrap();
    drop(file);
    assert_eq!(listing(folder.path()), "a=old b=old c=old");
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder_with_old_files();
    let [a, b, link] = ["a", "b", "link"].map(|name| folder.path().join(name));
    symlink(&a, &link).unwrap();
    for path in [&a, &b] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o640)).unwrap();
    }
    whole_file::write(&link, "new").unwrap();
    replace(folder.path(), &["b"], &[("b", "b")]).unwrap();
    assert_eq!(listing(folder.path()), "a=new b=new c=old link=new");
    for path in [&a, &b] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn several_files_replace_add_and_clear() {
    let folder = folder_with_old_files();
    let places = [("a", "a"), ("b", "b"), ("d", "d")];
    replace(folder.path(), &["a", "d"], &places).unwrap();
    assert_eq!(listing(folder.path()), "a=new c=old d=new");
}

#[test]
fn a_failed_rename_puts_everything_back() {
    let folder = folder_with_old_files();
    let places = [("d", "missing/d"), ("a", "a"), ("b", "b")];
    replace(folder.path(), &["a", "d"], &places).unwrap_err();
    assert_eq!(listing(folder.path()), "a=old b=old c=old");
}

#[test]
fn no_file_takes_the_place_of_a_folder() {
    let folder = folder_with_old_files();
    fs::create_dir(folder.path().join("d")).unwrap();
    replace(folder.path(), &["a", "d"], &[("a", "a"), ("d", "d")]).unwrap_err();
    whole_file::write(folder.path().join("d"), "new").unwrap_err();
    assert_eq!(listing(folder.path()), "a=old b=old c=old d=");
}

//! No program of the docs escapes the doctests.

use std::fs::read_to_string;
use std::path::Path;

use test_support::repository;

use crate::pages::{self, RELEASED};

#[test]
fn every_page_with_a_program_is_a_doctest() {
    let top = repository();
    for page in pages::all() {
        let path = page.path.display();
        let includes = |library: &Path, to_page: &str| {
            read_to_string(top.join(library).join("src/lib.rs"))
                .is_ok_and(|code| code.contains(&format!("include_str!(\"{to_page}\")")))
        };
        assert!(
            !page.blocks.iter().any(|block| block.has("rust"))
                || includes(page.path.parent().unwrap(), "../README.md")
                || includes("tests".as_ref(), &format!("../../{path}"))
                || includes("tests/embed".as_ref(), &format!("../../../{path}")),
            "name {path} in tests/src/lib.rs, so that its programs run"
        );
    }
}

#[test]
fn only_an_upgrade_step_excuses_a_block() {
    let changelog = read_to_string(repository().join("CHANGELOG.md")).unwrap();
    for page in pages::all() {
        for block in page.blocks {
            let step = block.caption.strip_prefix("Upgrade step: ");
            let is_excused =
                page.path == Path::new(RELEASED) && step.is_some_and(|it| changelog.contains(it));
            assert!(
                is_excused || !(block.has("ignore") || block.has("compile_fail")),
                "{}: no upgrade step of CHANGELOG.md is quoted above\n{}",
                page.path.display(),
                block.code
            );
        }
    }
}

//! Names from a program stay text.

use std::fs;

use end_to_end::pop_cli;

use crate::common::{audit, drifting};

#[test]
fn odd_names_stay_text_in_every_file_and_on_the_terminal() {
    for name in [
        "<script>alert(1)</script>",
        "=1+1",
        "\x1b[2Jclear\" onclick=\"x",
        "`<b>`|x",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let trace = [drifting(folder.path(), 3, name)];
        let page = audit(
            &trace,
            &["--title", name],
            &folder.path().join("audit.html"),
        );
        assert_eq!(page.matches("<script").count(), 1, "{name}");
        let mut texts = vec![page.replacen("<script>\n", "", 1)];
        texts.push(audit(
            &trace,
            &["--title", name],
            &folder.path().join("audit.md"),
        ));
        for file in folder.path().join("audit-figures").read_dir().unwrap() {
            let path = file.unwrap().path();
            let text = fs::read_to_string(&path).unwrap();
            if path.extension().unwrap() == "csv" {
                let mut fields = text.split([',', '\n']);
                assert!(
                    !text.contains('\x1b') && !fields.any(|it| it.starts_with('=')),
                    "{path:?}"
                );
            } else {
                texts.push(text);
            }
        }
        for text in texts {
            for active in ["<script", "<b>", "\x1b"] {
                assert!(!text.contains(active), "{active:?} from {name:?}");
            }
            assert!(!text.starts_with('<') || !text.contains("\" onclick"));
        }
        let listed = pop_cli!("plot", trace[0], "--list").succeeds();
        assert!(!(listed.stdout + &listed.stderr).contains('\x1b'));
        let tree = fs::read_to_string(folder.path().join("audit-figures/call-tree.csv")).unwrap();
        assert!(
            ["alert(1)", "'=1+1", "[2Jclear", "<b>"]
                .iter()
                .any(|it| tree.contains(it))
        );
    }
}

#[test]
fn symbols_are_demangled_wherever_a_person_reads_them() {
    for symbol in [
        "__heat_MOD_relax",
        "heat_mp_relax_",
        "_ZN4heat5relaxER4Grid",
        "_ZN4heat5relax17h0123456789abcdefE",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let trace = drifting(folder.path(), 3, symbol);
        let mut texts = vec![audit(&[&trace], &[], &folder.path().join("audit.html"))];
        for command in ["findings", "regions", "tree", "compare", "phases"] {
            texts.push(pop_cli!(command, trace).succeeds().stdout);
        }
        texts.push(
            pop_cli!("tree", trace, "--region", "heat::relax")
                .succeeds()
                .stdout,
        );
        for text in texts {
            assert!(
                text.contains("heat::relax") && !text.contains(symbol),
                "{text}"
            );
        }
    }
}

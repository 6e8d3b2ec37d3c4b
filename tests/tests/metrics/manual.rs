//! The commands and the output that the README and the manual show are true.

use end_to_end::{copy_folder, program, run};
use test_support::{files_ending, repository};

/// Runs each `pop-cli` command in the `console` blocks of a page, beside a copy of `examples/`.
/// What follows a command must be its output, of which `...` skips lines.
fn check_page(page: &str) {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(
        repository().join("examples"),
        folder.path().join("examples"),
    );
    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let blocks = text
        .split("```console")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    let mut commands = 0;
    for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let example = example.replace("\\\n", " ");
        let (command, shown) = example.split_once('\n').unwrap_or((&example, ""));
        let arguments = ["pop-cli ", "cargo run --release -p pop-cli -- "]
            .iter()
            .find_map(|start| command.strip_prefix(start));
        let arguments = arguments
            .expect(command)
            .split_whitespace()
            .map(|word| word.trim_matches('\''));
        let printed = run(program!().args(arguments).current_dir(&folder))
            .succeeds()
            .stdout;
        let mut rest = printed.as_str();
        for part in shown.split("...\n").map(|part| part.trim_end()) {
            let at = rest
                .find(part)
                .unwrap_or_else(|| panic!("{page}: `{command}` lacks\n{part}\nin\n{printed}"));
            rest = &rest[at + part.len()..];
        }
        commands += 1;
    }
    assert!(commands > 0, "{page} shows no command");
}

#[test]
fn the_readme_is_true() {
    check_page("README.md");
}

#[test]
fn the_tutorial_is_true() {
    check_page("docs/tutorial.md");
}

#[test]
fn the_pages_on_findings_are_true() {
    check_page("docs/findings.md");
    check_page("docs/lcpi.md");
}

#[test]
fn the_page_on_tables_is_true() {
    check_page("docs/tables.md");
}

#[test]
fn the_manual_has_every_key() {
    let page = std::fs::read_to_string(repository().join("docs/metrics.md")).unwrap();
    for key in pop_metrics::Key::ALL {
        assert!(
            page.contains(&format!("`{key}`")),
            "docs/metrics.md lacks {key}"
        );
    }
}

/// The size that the manual writes as `16 MiB`, `10 million`, `2^24` or `128`.
fn amount(text: &str) -> String {
    let factors = [
        (" MiB", 1 << 20),
        (" GiB", 1 << 30),
        (" million", 1_000_000),
        ("", 1),
    ];
    let scaled =
        |(unit, factor): (&str, u64)| Some(text.strip_suffix(unit)?.parse::<u64>().ok()? * factor);
    let power = || Some(1 << text.strip_prefix("2^")?.parse::<u32>().ok()?);
    match factors.into_iter().find_map(scaled).or_else(power) {
        Some(number) => number.to_string(),
        None => text.replace("off", "false"),
    }
}

#[test]
fn the_manual_has_every_limit_with_its_default() {
    let page = std::fs::read_to_string(repository().join("docs/limits.md")).unwrap();
    for (reader, defaults) in [
        ("cube_io", format!("{:?}", cube_io::Limits::default())),
        ("otf2_lite", format!("{:?}", otf2_lite::Limits::default())),
        ("prv_lite", format!("{:?}", prv_lite::Limits::default())),
    ] {
        let title = format!("`{reader}::Limits`");
        let table = page
            .split("### ")
            .find(|it| it.starts_with(&title))
            .unwrap();
        let setting = |row: &str| {
            let (name, rest) = row.strip_prefix("| `")?.split_once("` | ")?;
            Some(format!("{name}: {}", amount(rest.split_once(" |")?.0)))
        };
        let listed = Vec::from_iter(table.lines().filter_map(setting)).join(", ");
        assert_eq!(format!("Limits {{ {listed} }}"), defaults);
    }
}

#[test]
fn every_link_between_pages_leads_to_a_page_and_a_heading() {
    let pages = files_ending(&repository().join("docs"), ".md");
    for page in pages.into_iter().chain([repository().join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap().to_lowercase();
                let titles = text.lines().filter_map(|line| line.strip_prefix('#'));
                let anchor = |title: &str| {
                    title
                        .replace(['#', ',', ':', '?', '`', '\''], "")
                        .trim()
                        .replace(' ', "-")
                };
                titles.map(anchor).any(|anchor| anchor == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

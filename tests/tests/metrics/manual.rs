//! The keys, limits and links of the manual are true.

use test_support::{files_ending, repository};

#[test]
fn the_manual_has_every_key() {
    let read = |page| std::fs::read_to_string(repository().join(page)).unwrap();
    let page = read("docs/metrics.md") + &read("docs/resources.md");
    for key in pop_metrics::Key::ALL {
        assert!(page.contains(&format!("`{key}`")), "the manual lacks {key}");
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

//! The page in a real browser.

use serde_json::{Value, json};

use crate::chromium::Chromium;
use crate::common::{audit, drifting, heat, numbers};

const SHOWN: &str =
    "(({x, width}) => [x, width])(document.querySelector('svg.timeline').viewBox.baseVal)";
const TICKS: &str = "document.querySelector('.ticks').textContent";

fn click(browser: &mut Chromium, within: &str, text: &str) {
    let buttons = format!("[...document.querySelectorAll('{within} button')]");
    browser.evaluate(&format!(
        "{buttons}.find((it) => it.textContent == '{text}').click()"
    ));
}

/// Asserts that the page has said nothing, and has asked for nothing but itself.
fn assert_silent(browser: &Chromium) {
    let of = |method: &'static str| {
        browser
            .events
            .iter()
            .filter(move |it| it["method"] == method)
    };
    for method in [
        "Runtime.exceptionThrown",
        "Runtime.consoleAPICalled",
        "Log.entryAdded",
        "Page.javascriptDialogOpening",
    ] {
        assert_eq!(of(method).next(), None);
    }
    let urls =
        of("Network.requestWillBeSent").map(|it| it["params"]["request"]["url"].as_str().unwrap());
    let urls: Vec<&str> = urls.filter(|url| !url.starts_with("data:")).collect();
    assert!(
        matches!(urls[..], [only] if only.ends_with("/audit.html")),
        "{urls:?}"
    );
}

#[test]
#[ignore = "needs chromium"]
fn the_page_zooms_explains_and_downloads_without_errors_or_requests() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("audit.html");
    audit(&heat(), &[], &page);
    let mut browser = Chromium::open(&page);
    let middle = "{ const picture = document.querySelector('svg.timeline').ownerSVGElement;
        picture.scrollIntoView({block: 'center'});
        const box = picture.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }";
    let [x, y] = numbers(&browser.evaluate(middle))[..] else {
        panic!()
    };
    let ticks = browser.evaluate(TICKS);
    browser.mouse("mousePressed", x, y);
    browser.mouse("mouseMoved", x + 80.0, y);
    browser.mouse("mouseReleased", x + 80.0, y);
    let shown = numbers(&browser.evaluate(SHOWN));
    assert!(
        (0.4..0.5).contains(&shown[0]) && (0.09..0.11).contains(&shown[1]),
        "{shown:?}"
    );
    assert_ne!(browser.evaluate(TICKS), ticks);
    click(&mut browser, "[data-name=timeline]", "Reset");
    click(&mut browser, "[data-name=timeline]", "Zoom in");
    assert_eq!(browser.evaluate(SHOWN), json!([0.25, 0.5]));

    let model = "[...document.querySelectorAll('.choice > [data-option]:not([hidden])')].map((it) => it.dataset.option)";
    assert_eq!(browser.evaluate(model), json!(["Additive model"]));
    click(&mut browser, ".options", "Standard model");
    assert_eq!(browser.evaluate(model), json!(["Standard model"]));

    for (kind, start) in [
        ("SVG", "<svg xmlns"),
        ("CSV", "Series,Threads in all,Speedup\n"),
    ] {
        click(&mut browser, "[data-name=speedup]", kind);
        browser.wait_for(|it| {
            it["method"] == "Browser.downloadProgress" && it["params"]["state"] == "completed"
        });
        let file = folder
            .path()
            .join("speedup")
            .with_extension(kind.to_lowercase());
        assert!(std::fs::read_to_string(file).unwrap().starts_with(start));
    }
    assert_silent(&browser);
}

#[test]
#[ignore = "needs chromium"]
fn a_long_name_with_markup_stays_text_inside_the_layout() {
    let folder = tempfile::tempdir().unwrap();
    let name = format!(
        "<script>alert(1)</script>{}",
        "std::vector<Wide>::".repeat(105)
    );
    let page = folder.path().join("audit.html");
    audit(
        &[drifting(folder.path(), 4, &name)],
        &["--region", &name, "--region", "solve"],
        &page,
    );
    let mut browser = Chromium::open(&page);
    let overflowing = "[document.documentElement, ...document.querySelectorAll('.scroll, p, h3, li')]
        .filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.textContent.slice(0, 80))";
    assert_eq!(browser.evaluate(overflowing), json!([]));

    // Rank 2 runs the kernel from 0.54 s to 0.558 s, of 0.76 s.
    let spot = "{ const rows = document.querySelector('svg.timeline'), picture = rows.ownerSVGElement;
        picture.scrollIntoView({block: 'center'});
        const box = picture.getBoundingClientRect(), at = (length) => length.baseVal.value;
        [box.x + at(rows.x) + at(rows.width) * 0.549 / 0.76, box.y + at(rows.y) + at(rows.height) * 2.5 / 4] }";
    let [x, y] = numbers(&browser.evaluate(spot))[..] else {
        panic!()
    };
    browser.mouse("mouseMoved", x, y);
    let Value::String(tooltip) =
        browser.evaluate("document.querySelector('.tooltip:not([hidden])').textContent")
    else {
        panic!()
    };
    assert!(
        tooltip.starts_with("Rank 2, 54")
            && tooltip.contains("\n<script>alert(1)")
            && tooltip.ends_with(": 100%"),
        "{tooltip}"
    );
    assert_silent(&browser);
}

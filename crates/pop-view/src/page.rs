//! The files of the page, which are part of the program. They hold nothing of a measurement.

/// A file's path below `web`, and its text.
pub(crate) type File = (&'static str, &'static str);

/// Embeds these files of `web`.
macro_rules! files {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/web/", $path)))),*]
    };
}
pub(crate) use files;

pub(crate) const INDEX: &str = include_str!("../web/index.html");

pub(crate) const FILES: &[File] = files![
    "address.js",
    "api.js",
    "difference.js",
    "documents.js",
    "drawing.js",
    "evidence.js",
    "findings.js",
    "format.js",
    "help.js",
    "icon.svg",
    "main.js",
    "metrics.js",
    "overview.js",
    "scaling.js",
    "selection.js",
    "shell.css",
    "theme.js",
    "trees/call-pane.js",
    "trees/chart.js",
    "trees/distribution.js",
    "trees/heat-map.js",
    "trees/list.js",
    "trees/metric-pane.js",
    "trees/outline.js",
    "trees/source-pane.js",
    "trees/system-pane.js",
    "trees/tree-card.js",
    "trees/tree.js",
    "trees/view.js",
    "views.css",
    "widgets.js",
];

/// Its path is the one by which `web/drawing.js` finds it among the sources.
pub(crate) const SHARED: File = (
    "pop-report/src/render/assets/drawing.js",
    pop_report::DRAWING_SCRIPT,
);

pub(crate) fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    }
}

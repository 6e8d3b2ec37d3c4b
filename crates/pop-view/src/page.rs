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
    "drawing.js",
    "format.js",
    "icon.svg",
    "main.js",
    "shell.css",
    "theme.js",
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

#![doc = include_str!("../README.md")]

mod document;
mod figure;
mod render;
mod report;
mod save;
mod table;
mod text;
mod views;

pub use document::Document;
pub use figure::Figure;
pub use render::{DRAWING_SCRIPT, RowFormat, RowWriter, spreadsheet_safe, terminal_safe_json};
pub use report::Report;
pub use save::ReportFormat;
pub use table::{Cell, Table, Tone};
pub use text::{bytes, count, percent, region_name, seconds, shorten, terminal_safe};
pub use views::*;

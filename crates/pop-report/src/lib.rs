#![doc = include_str!("../README.md")]

mod document;
mod figure;
mod render;
mod report;
mod table;
mod text;
mod views;

pub use document::Document;
pub use figure::Figure;
pub use render::spreadsheet_safe;
pub use report::Report;
pub use table::{Cell, Table, Tone};
pub use text::{bytes, count, percent, region_name, seconds, shorten, terminal_safe};
pub use views::*;

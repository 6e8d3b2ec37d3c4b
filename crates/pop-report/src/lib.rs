#![doc = include_str!("../README.md")]

mod audit;
mod baseline;
mod check;
mod computation;
mod document;
mod figure;
mod findings;
mod lcpi;
mod regions;
mod series;
mod table;
mod tables;
mod text;
mod values;

pub use audit::{Notes, Report};
pub use check::{check, check_data};
pub use computation::{devices, devices_data, devices_figures, tasks, tasks_data, tasks_figures};
pub use computation::{
    folding, folding_data, folding_figures, phases, phases_data, phases_figures,
};
pub use document::Document;
pub use figure::Figure;
use figure::{Axis, Bars, Chart, Color, HeatMap, Plot, Quantity, Timeline};
pub use findings::{findings, findings_data};
pub use lcpi::{counter_plan, lcpi, lcpi_data};
pub use regions::{regions, regions_data};
pub use series::{series, series_data};
pub use table::{Cell, Table, Tone, spreadsheet_safe};
pub use tables::{call_tree, call_tree_data, flat_profile, flat_profile_data};
pub use tables::{rank_pairs, rank_pairs_data, run_table, run_table_data};
pub use tables::{thread_table, thread_table_data};
use text::counted;
pub use text::{bytes, count, percent, region_name, seconds, shorten, terminal_safe};

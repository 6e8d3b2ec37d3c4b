//! A view for each result, which builds its [`Document`](crate::Document).

pub(crate) mod audit;
mod baseline;
mod check;
mod computation;
mod findings;
mod info;
mod lcpi;
mod projection;
mod regions;
mod replay;
mod resources;
mod series;
mod tables;
mod values;

pub use audit::{Notes, scaling_charts, topic_of_figure};
pub use check::{check, check_data};
pub use computation::{devices, devices_data, devices_figures, tasks, tasks_data, tasks_figures};
pub use computation::{
    folding, folding_data, folding_figures, phases, phases_data, phases_figures,
};
pub use findings::{findings, findings_data, losses};
pub use info::info;
pub use lcpi::{counter_plan, lcpi, lcpi_data};
pub use regions::{regions, regions_data};
pub use replay::replay;
pub use series::{series, series_data};
pub use tables::{call_tree, flat_profile, rank_pairs, run_table, thread_table};

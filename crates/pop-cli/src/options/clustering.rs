//! The options of every command that clusters bursts.

use clap::{Args, ValueEnum};
use pop_metrics::computation::Features;
use pop_metrics::{PhaseOptions, units};

#[derive(Args)]
#[command(next_help_heading = "Clustering")]
pub(crate) struct ClusterOptions {
    /// What makes bursts alike [default: counters if the trace has them]
    #[arg(long, value_enum, value_name = "WHAT")]
    by: Option<By>,
    /// DBSCAN's radius: 0.05 joins bursts that differ by about 5% [default: from the data]
    #[arg(long, alias = "eps", value_name = "RADIUS")]
    epsilon: Option<f64>,
    /// The bursts that make a neighbourhood dense [default: 0.5% of all, at least 4]
    #[arg(long, value_name = "N")]
    min_points: Option<u64>,
    /// Leave out shorter bursts, such as 50us [default: up to 100us, losing at most 1% of the time]
    #[arg(long, value_name = "TIME", value_parser = units::seconds)]
    min_duration: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    /// Instructions and IPC
    Counters,
    /// Duration and the calls around a burst
    Duration,
}

impl ClusterOptions {
    pub fn options(&self) -> PhaseOptions {
        let mut options = PhaseOptions::default();
        options.features = self.by.map(|by| match by {
            By::Counters => Features::Counters,
            By::Duration => Features::Duration,
        });
        (options.epsilon, options.min_points) = (self.epsilon, self.min_points);
        options.min_duration = self.min_duration;
        options
    }
}

//! How a trace is read.

use std::ops::Range;

use clap::Args;
use clap::builder::BoolishValueParser;
use pop_metrics::{Loader, units};

use crate::Context;

#[derive(Args)]
#[command(next_help_heading = "Traces")]
pub(crate) struct TraceOptions {
    /// Count only this stretch, in seconds from the start: 2..10, 500ms.. or ..1min
    #[arg(long, value_name = "FROM..TO", value_parser = units::window)]
    window: Option<Range<f64>>,
    /// Count only from where the program switches the measurement on to where it switches it off
    #[arg(long)]
    markers: bool,
    /// Analyse the trace of a killed run as far as it goes
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    pub clocks: ClockOptions,
}

#[derive(Args)]
pub(crate) struct ClockOptions {
    /// Whether to correct clocks by which a message arrives before it was sent [default: yes]
    #[arg(
        long,
        value_name = "yes|no",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "yes",
        value_parser = BoolishValueParser::new(),
        hide_possible_values = true
    )]
    time_correct: Option<bool>,
}

impl ClockOptions {
    /// Whether the user asked for a correction, rather than leaving it to the default.
    pub fn is_demanded(&self) -> bool {
        self.time_correct == Some(true)
    }

    pub fn apply(&self, mut loader: Loader) -> Loader {
        loader.time_correct = self.time_correct.unwrap_or(loader.time_correct);
        loader
    }
}

impl TraceOptions {
    /// Like [`Context::load`], with these options too.
    pub fn load<T>(
        &self,
        context: &Context,
        load: impl FnOnce(Loader) -> pop_metrics::Result<T>,
    ) -> anyhow::Result<T> {
        context.load(|loader| load(self.apply(loader)))
    }

    pub fn apply(&self, mut loader: Loader) -> Loader {
        loader.window = self.window.clone();
        loader.measurement_on_only = self.markers;
        loader.partial = self.partial;
        self.clocks.apply(loader)
    }
}
